import copy
import random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.snake.solver.player import SnakeSolver
from game.core.player import Explainable
from game.snake.oracle import SnakeOracle
from game.snake.spec import SNAKE
from game.snake.state import SnakeState
from tests.support.snake_boards import (
    DOWN,
    LEFT,
    RIGHT,
    UP,
    get_body_directions,
    get_body_positions,
    get_neighbor,
)


def start_simulation(size, seed, **options):
    rules = SNAKE.rules({"size": size, **options})
    simulation = SNAKE.make_simulation(rules, [{"observation": "window"}])
    simulation.reset(seed)
    return simulation


def run_solver(simulation, solver, should_stop=lambda state: False):
    """Step `simulation` until it ends or `should_stop(state)` is true, and return the actions."""
    actions = []
    while not simulation.finished and not should_stop((turn := simulation.get_turn(0)).state):
        actions.append(solver.act(turn))
        simulation.step({0: actions[-1]})
    return actions


def get_lane_directions(position, is_reversed):
    x, y = position
    return (LEFT, RIGHT)[y % 2 != is_reversed], (DOWN, UP)[x % 2 != is_reversed]


def get_safe_lane_directions(size, body, is_reversed):
    return [
        direction
        for direction in get_lane_directions(body[0], is_reversed)
        if (head := get_neighbor(body[0], direction)) not in body[:-1]
        and 0 <= min(head) <= max(head) < size
    ]


def assert_plan_follows_lanes(state, is_reversed):
    """Assert that the solver's plan for `state` is a safe path along the lanes to the apple."""
    plan = SnakeSolver().analyze_turn(SimpleNamespace(state=state)).plan
    assert 0 < len(plan) <= state.size**2
    body = get_body_positions(state)
    for direction in plan:
        assert body[0] != state.apple
        assert direction in get_safe_lane_directions(state.size, body, is_reversed)
        body = [get_neighbor(body[0], direction), *body[:-1]]
    assert body[0] == state.apple


@given(st.sampled_from([6, 8, 10]), st.booleans(), st.floats(0, 1), st.integers(0, 10**6))
def test_every_plan_preserves_the_lane_invariant(size, is_reversed, occupancy, seed):
    """The inductive step, over apples, of the proof that the solver never loses."""
    rng, positions = random.Random(seed), list(np.ndindex(size, size))
    body, length = [rng.choice(positions)], 3 + int(occupancy * (size * size - 4))
    while len(body) < length or rng.random() < 0.95:
        heading = rng.choice(get_safe_lane_directions(size, body, is_reversed))  # raises if empty
        head = get_neighbor(body[0], heading)
        should_grow = len(body) < length and head not in body and rng.random() < 0.3
        body = [head, *(body if should_grow else body[:-1])]

    for apple in set(positions) - set(body):
        assert_plan_follows_lanes(
            SnakeState(size, np.array(body, np.int16), heading, apple), is_reversed
        )


@pytest.mark.parametrize("size", range(6, 65, 2))
def test_every_game_starts_in_lane(size):
    """The base case: the initial body and the first plan follow the same lane orientation."""
    state = start_simulation(size, 0).get_state()
    body = get_body_positions(state)
    is_reversed = size % 4 == 0  # the snake starts rightwards in row size / 2
    for position, direction in zip(body[1:], get_body_directions(body), strict=True):
        assert direction in get_lane_directions(position, is_reversed)
    assert_plan_follows_lanes(state, is_reversed)


@pytest.mark.parametrize(
    ("size", "episode_count", "max_mean_moves"),
    [(6, 20, 165), (7, 30, 390), (8, 5, 460), (10, 20, 900), (11, 20, 1550), (20, 1, 9600)],
)
def test_solver_fills_boards_within_a_move_bound(size, episode_count, max_mean_moves):
    solver = SnakeSolver()
    simulations = [start_simulation(size, seed) for seed in range(episode_count)]
    move_counts = [len(run_solver(simulation, solver)) for simulation in simulations]
    assert np.mean(move_counts) < max_mean_moves
    assert {simulation.get_outcomes()[0].ending for simulation in simulations} == {"won"}


@pytest.mark.parametrize("size", [63, 64])
def test_solver_supports_the_largest_boards(size):
    simulation = start_simulation(size, 0, moves=3000)
    run_solver(simulation, SnakeSolver())
    assert simulation.get_outcomes()[0].ending == "time"
    assert simulation.get_outcomes()[0].score > 45


def test_previous_episodes_and_analyses_do_not_affect_actions():
    solver, simulation, other_simulation = (
        SnakeSolver(),
        start_simulation(8, 1),
        start_simulation(8, 2),
    )
    run_solver(other_simulation, solver, should_stop=lambda state: state.moves == 40)
    actions = []
    while not simulation.finished:
        solver.analyze_turn(other_simulation.get_turn(0))
        actions.append(solver.act(simulation.get_turn(0)))
        simulation.step({0: actions[-1]})
    assert actions == run_solver(start_simulation(8, 1), SnakeSolver())


def test_the_reported_plan_matches_the_actions():
    solver, simulation = SnakeSolver(), start_simulation(6, 3)
    assert isinstance(solver, Explainable)
    plan = ()
    while not simulation.finished:
        turn = simulation.get_turn(0)
        plan = plan or solver.analyze_turn(turn).plan
        assert solver.analyze_turn(turn).plan == plan
        assert solver.act(turn) == plan[0]
        simulation.step({0: plan[0]})
        plan = plan[1:]
        assert (simulation.get_state().hunger == 0) == (not plan)
    assert solver.analyze_turn(simulation.get_turn(0)).plan == ()


def test_solver_replans_for_a_different_body_with_the_same_head():
    def make_turn(body, move_count):
        state = SnakeState(6, np.array(body, np.int16), RIGHT, (5, 3), moves=move_count)
        return SimpleNamespace(state=state)

    solver = SnakeSolver()
    assert solver.act(make_turn([(2, 3), (1, 3), (0, 3), (0, 2), (0, 1)], 9)) == RIGHT
    assert solver.act(make_turn([(3, 3), (2, 3), (1, 3), (0, 3), (0, 2)], 10)) == RIGHT
    blocked_turn = make_turn([(3, 3), (2, 3), (2, 4), (3, 4), (4, 4), (4, 3), (4, 2)], 10)
    assert solver.act(blocked_turn) == UP


@pytest.mark.parametrize("size", [8, 9])
@pytest.mark.parametrize("seed", range(12))
def test_solver_recovers_from_another_players_lane_violations(size, seed):
    solver, simulation, rng = SnakeSolver(), start_simulation(size, seed), random.Random(seed)
    run_solver(simulation, solver, should_stop=lambda state: state.score == 4 * seed)
    for _ in range(12):
        values = SnakeOracle().move_values(simulation.get_state())
        simulation.step({0: rng.choice(np.flatnonzero(values == 0))})
    run_solver(simulation, solver)
    assert simulation.get_outcomes()[0].ending == "won"


def test_solver_selects_a_best_action_after_random_moves():
    lost_state_count = 0
    for seed in range(20):
        solver, simulation, rng = (
            SnakeSolver(),
            start_simulation(6 + seed % 2, seed),
            random.Random(seed),
        )
        run_solver(simulation, solver, should_stop=lambda state: state.score == 15)
        while not simulation.finished:
            turn = simulation.get_turn(0)
            values = SnakeOracle().move_values(turn.state)
            assert values[copy.copy(solver).act(turn)] == values.max()
            lost_state_count += values.max() < 0
            simulation.step({0: rng.choice(np.flatnonzero(turn.legal))})
    assert lost_state_count > 10
