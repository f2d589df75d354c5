import random

import numpy as np
import pytest

from game.snake.oracle import SearchResult, SnakeOracle, search_escape
from game.snake.state import SnakeState
from tests.support.snake_boards import LEFT, get_body_positions, get_neighbor, parse_snake_state

SIZE = 6
HORIZON = 40
ENCLOSURE = """
    ..@...
    ..^...
    >>^...
    ^.....
    ^<<<..
    *.....
"""


def apply_move(body, apple, direction):
    """Return the next body and apple, or None after a collision. The apple does not respawn."""
    head = get_neighbor(body[0], direction)
    segments = body if head == apple else body[:-1]
    if head in segments or not all(0 <= coordinate < SIZE for coordinate in head):
        return None
    return (head, *segments), None if head == apple else apple


def can_survive(body, apple, direction, move_count):
    """Return whether exhaustive search finds `move_count` safe moves, starting with `direction`."""
    successor = apply_move(body, apple, direction)
    return bool(successor) and (
        move_count == 1 or any(can_survive(*successor, move, move_count - 1) for move in range(4))
    )


def make_random_state(seed):
    """Return a state whose body is a self-avoiding random walk."""
    rng = random.Random(seed)
    body = ((rng.randrange(SIZE), rng.randrange(SIZE)),)
    for _ in range(rng.randrange(12, 26)):
        moves = [move for move in range(4) if apply_move(body, get_neighbor(body[0], move), move)]
        if not moves:
            break
        heading = rng.choice(moves)
        body = (get_neighbor(body[0], heading), *body)
    apple = rng.choice([position for position in np.ndindex(SIZE, SIZE) if position not in body])
    return SnakeState(SIZE, np.array(body, np.int16), heading, apple)


def test_entering_a_closed_region_is_trapped():
    values = SnakeOracle().move_values(parse_snake_state(ENCLOSURE.replace("^<<<..", "^<<<<<")))
    assert values.tolist() == [-1, 0, -1, -1]


def test_a_region_is_safe_if_its_boundary_is_released_in_time():
    state = parse_snake_state(ENCLOSURE.replace("^<<<..", "......"))
    assert SnakeOracle().move_values(state)[LEFT] == 0


def test_an_apple_in_the_region_delays_the_release():
    diagram = "..@... ..^... >>^... ^..... ^<.... *....."
    assert search_escape(parse_snake_state(diagram), LEFT)[0] == SearchResult.ESCAPES
    longer_body = diagram.replace("^<....", "^<<...")
    assert search_escape(parse_snake_state(longer_body), LEFT)[0] == SearchResult.TRAPPED
    apple_inside = diagram.replace("*", ".").replace("..@", ".*@")
    assert search_escape(parse_snake_state(apple_inside), LEFT)[0] == SearchResult.TRAPPED


@pytest.mark.parametrize(
    ("move_limit", "expected"), [(4, SearchResult.ESCAPES), (5, SearchResult.TRAPPED)]
)
def test_reaching_the_move_limit_is_an_escape(move_limit, expected):
    assert search_escape(parse_snake_state(ENCLOSURE, move_limit=move_limit), LEFT)[0] == expected


def test_a_winning_move_is_not_trapped():
    state = parse_snake_state("*@<<<< >>>>>^ ^<<<<< >>>>>^ ^<<<<< >>>>>^")
    assert SnakeOracle().move_values(state)[LEFT] == 0


def test_an_exhausted_node_budget_returns_unknown():
    state = parse_snake_state(ENCLOSURE.replace("^<<<..", "^<...."))
    assert search_escape(state, LEFT, node_budget=1) == (SearchResult.UNKNOWN, ())


def test_results_match_exhaustive_search():
    results = []
    for seed in range(150):
        state = make_random_state(seed)
        body = get_body_positions(state)
        for direction in set(range(4)) - {state.heading ^ 1}:
            result, escape = search_escape(state, direction)
            survives = can_survive(body, state.apple, direction, HORIZON)
            assert result == (SearchResult.ESCAPES if survives else SearchResult.TRAPPED), str(
                state
            )
            if apply_move(body, state.apple, direction):
                results.append(result)
            if survives:
                assert escape[0] == direction
                successor = body, state.apple
                for move in escape[:-1]:
                    successor = apply_move(*successor, move)
                assert can_survive(*successor, escape[-1], HORIZON)
    assert min(results.count(SearchResult.ESCAPES), results.count(SearchResult.TRAPPED)) > 20
