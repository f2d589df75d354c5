from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from agents.park.solver import ParkSolver
from agents.services.provider import LocalAgentProvider
from game.core.errors import ArenaError
from game.core.simulation import Outcome
from game.park.campaign import get_campaign_levels
from game.park.coach import ParkCoach, Solution
from game.park.levels import get_built_in_levels, starting_state
from game.park.solver import NEGATIVE_INFINITY
from game.park.spec import PARK
from game.park.state import REWARD_TENTHS, Cell, Event
from tests.support.park_boards import (
    DOWN,
    DOWN_LEFT,
    DOWN_RIGHT,
    KAY,
    LEFT,
    RIGHT,
    UP,
    UP_RIGHT,
    make_level_text,
    make_park_simulation,
)


@st.composite
def generate_small_simulation(draw):
    symbols = draw(st.text("BR#.", min_size=6, max_size=6)) + draw(st.sampled_from("C.")) + "DX"
    cells = "".join(draw(st.permutations(symbols)))
    try:
        return make_park_simulation(
            f"{cells[:3]} {cells[3:6]} {cells[6:]}", wrap=draw(st.booleans())
        )
    except ArenaError:
        assume(False)


def compute_reference_values(simulation):
    """Return each first action's Q-value, by value iteration over the real simulation."""
    transitions, stack = {}, [simulation]
    while stack:
        current = stack.pop()
        if (key := str(previous_state := current.get_state())) in transitions:
            continue
        transitions[key] = []
        for action in range(16):
            successor = current.copy()
            successor.batch.games["moves"] = 0
            successor.step({0: action})
            state = successor.get_state()
            transitions[key].append(
                (state.tenths - previous_state.tenths, None if state.ending else str(state))
            )
            stack += [] if state.ending else [successor]
    values = dict.fromkeys([None, *transitions], 0)
    for _ in range(99):  # the remaining horizon
        values |= {
            key: max(reward + values[next_key] for reward, next_key in transitions[key])
            for key in transitions
        }
    return [
        (reward + values[next_key]) / 10
        for reward, next_key in transitions[str(simulation.get_state())]
    ]


@pytest.mark.parametrize(
    ("diagram", "wrap"),
    [
        ("DCB .R. B.X", False),
        ("DCB .R. B.X", True),
        ("D#B #R. C.X", False),
        ("DC.X #B## #R.#", False),
        ("R.DR .B#. R.X.", False),
        ("D..X #### #B.C", True),
        ("D.X. .### #R#B ##.#", False),
        ("X.D# ..#R ###B", False),
    ],
)
def test_q_values_match_reference_value_iteration(diagram, wrap):
    simulation = make_park_simulation(diagram, wrap=wrap)
    assert ParkCoach().move_values(simulation.get_state()).tolist() == compute_reference_values(
        simulation
    )


@pytest.mark.parametrize(("wrap", "par"), [(False, 21.7), (True, 22.6)])
def test_solver_follows_its_plan_and_scores_par_on_classic(wrap, par):
    simulation, solver = make_park_simulation("classic", wrap=wrap), ParkSolver({})
    analysis = solver.analyze_turn(simulation.get_turn(0))
    for planned_action in analysis.plan:
        assert solver.act(simulation.get_turn(0)) == planned_action
        simulation.step({0: planned_action})
    assert analysis.value == simulation.get_outcomes()[0].score == par
    assert simulation.get_outcomes()[0].ending == "escaped"


def collect_regrets(simulation, choose_action):
    """Play to the end with `choose_action`, and return each move's regret in tenths."""
    oracle, regrets = ParkCoach(), []
    while not simulation.finished:
        state = simulation.get_state()
        values = np.rint(10 * oracle.move_values(state))
        simulation.step({0: (action := choose_action(state))})
        regrets.append(values.max() - values[action])
    return regrets


@given(generate_small_simulation(), st.integers(0, 999), st.sampled_from([0, 0.7, 1]))
def test_regrets_sum_to_par_minus_score(simulation, seed, legal_probability):
    rng = np.random.default_rng(seed)
    par = round(10 * ParkCoach().move_values(simulation.get_state()).max())

    def choose_action(state):
        is_legal_only = state.legal and rng.random() < legal_probability
        return int(rng.choice(list(state.legal) if is_legal_only else 16))

    total_regret = sum(collect_regrets(simulation, choose_action))
    # On truncation the last move incurs the residual.
    residual = par - simulation.get_state().tenths - total_regret
    assert residual >= 0 if simulation.get_state().ending == "time" else residual == 0


@pytest.mark.parametrize(
    ("diagram", "residual"),
    [
        ("D.X .## #R. ##B", 0),
        # No walk is legal, so each of 98 moves costs 0.5 instead of the assumed 0.3.
        ("D.X .## #R# ###", 98 * 2),
    ],
)
def test_move_that_makes_exit_unreachable_has_largest_regret(diagram, residual):
    simulation = make_park_simulation(diagram)
    actions = iter([DOWN, DOWN_RIGHT, RIGHT, DOWN, *[UP, LEFT, RIGHT, DOWN] * 24])
    regrets = collect_regrets(simulation, lambda state: next(actions))
    assert simulation.get_state().ending == "time"
    assert np.argmax(regrets) == 1
    assert sum(regrets) + residual == 97 - simulation.get_state().tenths


def test_oracle_recomputes_after_undo_or_level_change():
    oracle = ParkCoach()
    simulations = [
        make_park_simulation("DB. ..X", RIGHT),
        make_park_simulation("DB. ..X"),
        make_park_simulation("DR. ..X"),
    ]
    assert [oracle.move_values(simulation.get_state()).max() for simulation in simulations] == [
        9.7,
        10.7,
        11.4,
    ]


def test_par_is_none_when_optimal_plan_exceeds_move_limit(monkeypatch):
    state = make_park_simulation("DB..X").get_state()
    monkeypatch.setattr(type(state), "move_limit", 3)
    assert ParkCoach().move_values(state) is None


@pytest.mark.parametrize("diagram", ["D.......X" + " ........." * 7, "D.BBBBBB BBBBBBBB B......X"])
def test_park_beyond_solver_limits_is_playable_without_par(diagram):
    simulation = make_park_simulation(diagram, RIGHT)
    assert ParkCoach().move_values(simulation.get_state()) is None
    rules = PARK.rules({"level": make_level_text(diagram)})
    with pytest.raises(ArenaError, match="64 cells and 14 items"):
        LocalAgentProvider().load_entrant(PARK, "solver", rules)


def test_campaign_covers_all_levels_except_classic_with_exact_par():
    assert {level.level for level in get_campaign_levels()} == set(get_built_in_levels()) - {
        "classic"
    }
    for level in get_campaign_levels():
        actions = ParkCoach().plan(level.start_state)
        (outcome,) = make_park_simulation(level.level, *actions).get_outcomes()
        assert (outcome.score, level.count_stars(outcome)) == (level.par, 3), level.level


def test_star_count_thresholds():
    level = get_campaign_levels()[0]
    scores = [level.par - 0.1, level.par - 1, level.par - 1.1]
    assert [level.count_stars(Outcome(score, 9, "escaped")) for score in scores] == [2, 2, 1]
    assert level.count_stars(Outcome(level.par, 9, "caught")) == 0


def compute_escape_value(state, **reward_overrides):
    rewards = (
        {event.name: REWARD_TENTHS[event] for event in Event}
        | {"CAUGHT": NEGATIVE_INFINITY}
        | reward_overrides
    )
    return Solution(state, tuple(rewards.values())).compute_action_values(state.cells).max()


def replace_cells(state, old, new):
    return replace(state, cells=np.where(state.cells == old, np.uint8(new), state.cells))


ABLATIONS = {
    "bones": lambda state: compute_escape_value(state, BONE=NEGATIVE_INFINITY),
    "pouncing": lambda state: compute_escape_value(state, ATTACK=NEGATIVE_INFINITY),
    "moving Kay": lambda state: compute_escape_value(replace_cells(state, Cell.KAY, Cell.HEDGE)),
    "hedges": lambda state: compute_escape_value(replace_cells(state, Cell.HEDGE, Cell.GRASS)),
    "robots": lambda state: compute_escape_value(replace_cells(state, Cell.ROBOT, Cell.GRASS)),
}


@pytest.mark.parametrize(
    ("mechanic", "levels"),
    [
        ("bones", "bone-trail worth-the-walk"),
        ("hedges", "hedges"),
        ("robots", "mind-the-robot"),
        ("pouncing", "pounce chain through-the-gap no-way-back leave-it"),
        ("moving Kay", "meet-kay after-you open-the-door one-way-trip share-the-work"),
    ],
)
def test_par_depends_on_each_levels_mechanic(mechanic, levels):
    for state in map(starting_state, levels.split()):
        assert ABLATIONS[mechanic](state) != compute_escape_value(state)


@pytest.mark.parametrize(
    ("level", "actions"),
    [
        ("no-way-back", [DOWN, DOWN, DOWN, RIGHT, RIGHT, UP, RIGHT, RIGHT, UP_RIGHT]),
        ("leave-it", [KAY + DOWN_LEFT]),
    ],
)
def test_greedy_attack_makes_exit_unreachable(level, actions):
    state = make_park_simulation(level, *actions).get_state()
    assert state.last_event == Event.ATTACK
    assert compute_escape_value(state) < NEGATIVE_INFINITY / 2


def test_optimal_plan_skips_distant_bone():
    simulation = make_park_simulation(
        "worth-the-walk", *ParkCoach().plan(starting_state("worth-the-walk"))
    )
    assert str(simulation.get_state()).count("B") == 1
