"""The duel's review: the oracle on board diagrams, and the losing move of recorded games."""

from dataclasses import replace

import pytest

from game.analysis.grading import list_reviewable_players, review_game
from game.snake.duel import oracle as oracle_module
from game.snake.duel.oracle import DuelOracle
from game.snake.duel.state import MOVE_LIMIT
from tests.support.duel_replays import record_duel
from tests.support.replays import record_random_round
from tests.support.snake_boards import DOWN, DUEL_DEAD_END, LEFT, RIGHT, UP, parse_duel_state

HEAD_ON = ". . . >>A*B<<< . . . *"
# A confines B to the top row, which ends in four moves.
WALL_SQUEEZE = """
    ....B<<.
    ....A<<<
    .......^
    ........
    *......*
"""
# B has two cells to choose from, and the longer A can meet it on either.
CORNER_GUESS = """
    ..B<<...
    .A......
    .^......
    .^......
    .^......
    *......*
"""
# The region on A's left has more cells than the minimax search has moves.
LARGE_DEAD_END = """
    .......A....
    .......^....
    .......^....
    >>>>>>>^....
    ^<<<<<<<....
    >>>>>>>^....
    ^<<<<<<<....
    >>>>>>>^....
    ............
    ............
    *..........*
    B<<.........
"""


@pytest.fixture(autouse=True)
def reduce_search_budget(monkeypatch):
    monkeypatch.setattr(oracle_module, "WORD_BUDGET", 30_000)


def create_position(diagram, seat=0, move_count=0):
    """Return an oracle, and the state of `diagram` with snake A in `seat`."""
    size = max(8, len(diagram.split()))
    state = replace(parse_duel_state(diagram, move_count), size=size)
    state.snakes = state.snakes[::-1] if seat else state.snakes
    return DuelOracle({"size": size}), state


def review_duel(replay, seat):
    return review_game(DuelOracle(replay.setup.full_rules), replay, seat).moves


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("diagram", [DUEL_DEAD_END, LARGE_DEAD_END], ids=["small", "large"])
def test_entering_a_dead_end_loses(diagram, seat):
    oracle, state = create_position(diagram, seat)
    analysis = oracle.analyze_move(state, seat, LEFT)
    assert analysis.values[[LEFT, UP, RIGHT]].tolist() == [-1, -1, 0]
    assert analysis.alternative == RIGHT
    assert not oracle.is_lost(state, seat)


@pytest.mark.parametrize("seat", [0, 1])
def test_a_contested_cell_is_safe_only_for_the_longer_snake(seat):
    oracle, state = create_position(HEAD_ON, seat)
    assert oracle.analyze_move(state, seat, RIGHT).values[RIGHT] == -1
    assert oracle.analyze_move(state, 1 - seat, LEFT).values[LEFT] == 0


def test_a_forced_loss_has_no_alternative():
    oracle, state = create_position(WALL_SQUEEZE)
    assert oracle.analyze_move(state, 1, LEFT).alternative is None
    assert oracle.is_lost(state, 1)
    assert not oracle.is_lost(state, 0)


def test_a_loss_that_depends_on_a_guess_is_not_certain():
    oracle, state = create_position(CORNER_GUESS)
    assert (oracle.analyze_move(state, 1, LEFT).values == -1).all()
    assert not oracle.is_lost(state, 1)


def test_a_reversal_is_analyzed_as_the_current_heading():
    oracle, state = create_position(HEAD_ON)
    analysis = oracle.analyze_move(state, 0, LEFT)
    assert (analysis.action, analysis.values[LEFT]) == (RIGHT, -1)


def test_the_reported_depth_follows_the_budget_and_the_move_limit(monkeypatch):
    def get_depth(move_count=0):
        oracle, state = create_position(DUEL_DEAD_END, move_count=move_count)
        return oracle.analyze_move(state, 0, LEFT).depth

    assert get_depth(MOVE_LIMIT - 3) == 3
    full_depth = get_depth()
    monkeypatch.setattr(oracle_module, "WORD_BUDGET", 300)
    assert 0 < get_depth() < full_depth


@pytest.mark.parametrize("seat", [0, 1])
def test_a_crash_with_a_safe_alternative_is_the_losing_move(seat):
    replay = record_duel(*([RIGHT] * 3, [DOWN] * 3) if seat else ([UP] * 3, [LEFT] * 3))
    [graded] = review_duel(replay, seat)
    assert (graded.move, graded.grade) == (2, "Crashed")
    assert graded.best_action in (LEFT, RIGHT)
    assert review_duel(replay, 1 - seat) == []
    assert list_reviewable_players(replay) == [seat, 1 - seat]


def test_a_draw_has_no_losing_move():
    replay = record_duel([UP] * 3, [DOWN] * 3)
    assert review_duel(replay, 0) == review_duel(replay, 1) == []


@pytest.mark.parametrize("seed", range(6))
def test_the_losing_move_is_the_last_with_a_safe_alternative(seed):
    replay = record_random_round("duel", "Ada", "Bo", seed=seed, rules={"size": 8})
    seat, oracle = list_reviewable_players(replay)[0], DuelOracle({"size": 8})
    moves = review_duel(replay, seat)
    assert len(moves) == (replay.verdicts[seat] == "loss")
    simulation = replay.make_simulation()
    for graded in moves:
        for move, actions in enumerate(zip(*(p.actions for p in replay.players), strict=True)):
            if move == graded.move:
                for reply in range(4):
                    successor = simulation.copy()
                    successor.step({seat: graded.best_action, 1 - seat: reply})
                    snakes = successor.get_state().snakes
                    assert not snakes[seat].crashed or snakes[1 - seat].crashed
            elif move > graded.move:
                state = simulation.get_state()
                assert oracle.analyze_move(state, seat, actions[seat]).alternative is None
            simulation.step(dict(enumerate(actions)))
