"""The steps of the proof, in docs/solvers.md, that the solver fills odd boards."""

import random
from collections import defaultdict
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.snake.solver.endgame import find_winning_route
from agents.snake.solver.lanes import TWIN_POSITIONS, build_lane_graph
from agents.snake.solver.player import SnakeSolver
from game.snake.movement import get_cell
from game.snake.spec import SNAKE
from game.snake.state import SnakeState
from tests.support.snake_boards import get_body_directions, get_body_positions, get_neighbor

ODD_SIZES = range(7, 64, 2)


@cache
def get_exits(size, is_reversed):
    """Return the lane graph without walls, as a list of positions for each position."""
    positions = {get_cell(size, *position): position for position in np.ndindex(size, size)}
    successors = build_lane_graph(size, is_reversed).tolist()
    return {
        position: [positions[successor] for successor in successors[cell] if successor in positions]
        for cell, position in positions.items()
    }


def make_state(size, body, apple, move_count=0):
    heading = get_body_directions(body)[0]
    return SnakeState(size, np.array(body, np.int16), heading, apple, 0, move_count, move_count)


def move_snake(size, body, action, apple):
    head = get_neighbor(body[0], action)
    assert head not in body[:-1]
    assert 0 <= min(head) <= max(head) < size
    return [head, *(body if head == apple else body[:-1])]


def walk_randomly(size, exits, length, rng):
    """Return a body of `length` segments that follows `exits` and covers at most one twin."""
    body = [(size - 1, size - 1)]
    while len(body) < length or rng.random() < 0.95:
        head = rng.choice([cell for cell in exits[body[0]] if cell not in (body[:-1] or body)])
        can_grow = len(body) < 3 or (head not in (*body, *TWIN_POSITIONS) and rng.random() < 0.5)
        body = [head, *(body if can_grow and len(body) < length else body[:-1])]
    return body


def assert_forced_win(size, body, apple):
    route = find_winning_route(make_state(size, body, apple))
    for action in route:
        body = move_snake(size, body, action, apple)
    assert body[0] == apple
    for next_apple in set(np.ndindex(size, size)) - set(body):
        assert_forced_win(size, body, next_apple)


@pytest.mark.parametrize("size", ODD_SIZES)
def test_without_one_twin_the_graph_consists_of_switches(size):
    exits, reversed_exits = get_exits(size, False), get_exits(size, True)
    edges = {(source, target) for source in exits for target in exits[source]}
    assert edges == {(source, target) for target in exits for source in reversed_exits[target]}
    for twin in TWIN_POSITIONS:
        sources_by_targets = defaultdict(list)
        for source in exits.keys() - {twin}:
            sources_by_targets[frozenset(exits[source]) - {twin}].append(source)
        assert all(len(targets) == len(sources) for targets, sources in sources_by_targets.items())
        assert len(frozenset().union(*sources_by_targets)) == size * size - 1


@pytest.mark.parametrize("size", ODD_SIZES)
def test_every_game_starts_in_lane(size):
    simulation = SNAKE.make_simulation(SNAKE.rules({"size": size}), [{"observation": "window"}])
    simulation.reset(0)
    head, neck, tail = get_body_positions(simulation.get_state())
    graphs = (get_exits(size, False), get_exits(size, True))
    assert any(head in exits[neck] and neck in exits[tail] for exits in graphs)


@given(st.sampled_from([7, 9]), st.booleans(), st.integers(0, 10**6))
def test_every_apple_is_eaten_in_lane_or_in_a_forced_win(size, is_reversed, seed):
    """The inductive step, over apples."""
    exits, rng = get_exits(size, is_reversed), random.Random(seed)
    length = rng.choice([rng.randrange(3, size * size), size * size - rng.randint(1, 8)])
    initial_body = walk_randomly(size, exits, length, rng)
    for apple in exits.keys() - set(initial_body):
        solver, body, move_count = SnakeSolver(), initial_body, 0
        while body[0] != apple:
            state = make_state(size, body, apple, move_count)
            if find_winning_route(state):
                assert_forced_win(size, body, apple)
                break
            body = move_snake(size, body, solver.act(SimpleNamespace(state=state)), apple)
            move_count += 1
            assert body[0] in exits[body[1]]
            assert move_count < 2 * size * size
        assert len(body) == size * size or not set(TWIN_POSITIONS) <= set(body)


def test_the_solver_does_not_eat_on_one_twin_while_its_tail_is_on_the_other():
    body = [(1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1), (0, 0)]
    action = SnakeSolver().act(SimpleNamespace(state=make_state(7, body, apple=(1, 1))))
    assert get_neighbor(body[0], action) == (0, 0)
