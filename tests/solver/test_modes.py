from functools import cache

import pytest

from agents.loading import load_entrant
from game.core.match import Episode
from game.snake.oracle import SearchResult, search_escape
from game.snake.spec import SNAKE
from game.snake.state import Modes
from tests.support.snake_boards import (
    LEFT,
    RIGHT,
    get_body_positions,
    parse_snake_state,
    play_random_game,
)

HORIZON = 45  # exceeds the time to close any cycle on these boards
POCKET = "..@... ..^... >>^... ^..... ^<<<.. *....."


def make_survival_test(state):
    """Return an exhaustive search from `state`, in which no apple or block is added."""

    @cache
    def can_survive(body, heading, apples, direction, move_count, forced_actions=()):
        target = state.get_neighbor(body[0], direction)
        segments = body if target in apples else body[:-1]
        is_inside = 0 <= min(target) <= max(target) < state.size
        if direction == heading ^ 1 or not is_inside or target in (*segments, *state.blocks):
            return False
        head = state.portals.get(target, target) if target in apples else target
        successor = (head, *segments), direction, apples - {target, head}
        return move_count == 1 or any(
            can_survive(*successor, action, move_count - 1, forced_actions[1:])
            for action in forced_actions[:1] or range(4)
        )

    body, apples = tuple(get_body_positions(state)), frozenset(state.apples)
    return lambda actions: can_survive(
        body, state.heading, apples, actions[0], HORIZON + len(actions), actions[1:]
    )


def play_solver(seed, **options):
    rules = SNAKE.rules(options)
    return Episode(SNAKE, rules, seed, [load_entrant(SNAKE, "solver", rules)]).play_out()[0]


@pytest.mark.parametrize(
    "options",
    [
        {"wrap": True},
        {"apples": 4},
        {"walls": True},
        {"portals": True},
        {"wrap": True, "apples": 2, "walls": True, "portals": True},
    ],
    ids=str,
)
def test_the_oracle_matches_exhaustive_search(options):
    results = []
    for seed in range(25):
        for state in [env.state for env in play_random_game(seed, size=6, **options)][-7:-1]:
            if len(state.body) + len(state.blocks) > 30:  # the next apples could fill the board
                continue
            can_survive = make_survival_test(state)
            for direction in set(range(4)) - {state.heading ^ 1}:
                result, escape = search_escape(state, direction)
                results.append(result)
                assert can_survive(escape or (direction,)) == (result == SearchResult.ESCAPES)
    assert results.count(SearchResult.ESCAPES) > 10 < results.count(SearchResult.TRAPPED)


def test_a_portal_leads_out_of_a_pocket():
    diagram = "1.@..1 ..^... >>^... ^..... ^<<<.. ......"
    assert search_escape(parse_snake_state(diagram), LEFT)[0] == SearchResult.ESCAPES
    assert search_escape(parse_snake_state(POCKET), LEFT)[0] == SearchResult.TRAPPED


def test_an_edge_leads_out_of_a_pocket():
    state = parse_snake_state(POCKET, modes=Modes(wrap=True))
    assert search_escape(state, LEFT)[0] == SearchResult.ESCAPES


@pytest.mark.parametrize(
    ("goal", "expected"),
    [(1, SearchResult.ESCAPES), (2, SearchResult.UNKNOWN), (9, SearchResult.TRAPPED)],
)
def test_reaching_the_goal_is_an_escape(goal, expected):
    state = parse_snake_state(
        POCKET.replace("*", ".").replace("..@", "*.@"), modes=Modes(goal=goal)
    )
    assert search_escape(state, LEFT)[0] == expected
    assert search_escape(state, RIGHT)[0] == SearchResult.ESCAPES


@pytest.mark.parametrize(
    "options", [{"size": 7, "wrap": True}, {"size": 6, "apples": 9}, {"size": 8, "apples": 3}]
)
def test_the_solver_fills_the_board_where_it_is_exact(options):
    assert SNAKE.has_exact_solver(SNAKE.rules(options))
    assert {play_solver(seed, **options).ending for seed in range(3)} == {"won"}


@pytest.mark.parametrize("options", [{"walls": True}, {"portals": True, "wrap": True}], ids=str)
def test_the_solver_plans_without_lanes(options):
    assert not SNAKE.has_exact_solver(SNAKE.rules(options))
    assert sum(play_solver(seed, size=8, **options).score for seed in range(2)) >= 2 * 25


def test_the_solver_takes_shortest_paths_in_a_sprint():
    outcomes = [play_solver(seed, goal=10) for seed in range(5)]
    assert {outcome.ending for outcome in outcomes} == {"goal"}
    assert sum(outcome.moves for outcome in outcomes) < 5 * 10 * 9.5  # the mean distance is 8
