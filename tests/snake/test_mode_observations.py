"""Compares each observation with a direct computation from the state, in Snake's modes."""

import numpy as np
import pytest

from game.snake.observation_layout import GLOBAL_START, PATCH_START, GlobalFeature, MoveFeature
from game.snake.state import Cell
from tests.support.snake_boards import (
    RIGHT,
    get_body_positions,
    make_snake_env,
    play_random_game,
)

MODES = [
    {"wrap": True},
    {"apples": 4, "walls": True},
    {"wrap": True, "apples": 2, "walls": True, "portals": True},
]


def list_samples(size, **options):
    return [
        (env.state, env.batch.get_observations(env.batch.all_indices)[0])
        for env in play_random_game(size, size=size, moves=150, **options)
    ][:-1:3]


def read_window(state, radius):
    board = np.zeros((state.size, state.size), int)
    for value, positions in ((Cell.APPLE, state.apples), (Cell.WALL, state.blocks)):
        for x, y in positions:
            board[y, x] = value
    board[state.body[:, 1], state.body[:, 0]] = [Cell.HEAD, *np.add(state.directions, Cell.BODY)]
    padding = {"mode": "wrap"} if state.modes.wrap else {"constant_values": Cell.WALL}
    x, y = state.body[0]
    return np.pad(board, radius, **padding)[y : y + 2 * radius + 1, x : x + 2 * radius + 1]


def find_passable_positions(state):
    offsets = np.abs(state.body - state.body[0])
    distances = (np.minimum(offsets, state.size - offsets) if state.modes.wrap else offsets).sum(1)
    is_blocked = np.arange(len(state.body))[::-1] >= distances
    blocked = {*state.blocks, *map(tuple, state.body[is_blocked].tolist())}
    return {*np.ndindex(state.size, state.size)} - blocked


def compute_distances(state, sources):
    passable, distances = find_passable_positions(state), dict.fromkeys(sources, 0)
    for position in (queue := list(sources)):
        for neighbor in {state.get_neighbor(position, d) for d in range(4)} & passable:
            if neighbor not in distances:
                distances[neighbor] = distances[position] + 1
                queue.append(neighbor)
    return distances


@pytest.mark.parametrize("options", MODES, ids=str)
def test_windows_show_blocks_and_continue_across_the_edge(options):
    for state, window in list_samples(6, observation="window", **options):
        np.testing.assert_array_equal(window, read_window(state, 5))
    for state, raw in list_samples(7, observation="raw", **options):
        np.testing.assert_array_equal(raw[:121] > 0, read_window(state, 5).ravel() >= Cell.WALL)
    for state, features in list_samples(7, **options):
        is_wall = read_window(state, 3).ravel() == Cell.WALL
        np.testing.assert_array_equal(features[PATCH_START:] == 1, is_wall)


@pytest.mark.parametrize("size", [6, 16, 17])  # part of a bitboard, all of it, and a wider one
@pytest.mark.parametrize("options", MODES, ids=str)
def test_path_features_match_a_plain_search(options, size):
    for state, features in list_samples(size, **options):
        moves, head = features[:GLOBAL_START].reshape(4, -1), get_body_positions(state)[0]
        distances = compute_distances(state, state.apples)
        targets = {d: state.get_neighbor(head, d) for d in np.flatnonzero(moves[:, 0])}
        shortest = min((distances[t] for t in targets.values() if t in distances), default=-1)
        for direction, target in targets.items():
            move = moves[direction]
            assert move[MoveFeature.STARTS_SHORTEST_PATH] == (distances.get(target) == shortest)
            assert move[MoveFeature.EATS_APPLE] == (target in state.apples)
            if not state.modes.portals:
                area = len(compute_distances(state, [target]))
                expected = area / len(find_passable_positions(state))
                assert move[MoveFeature.REACHABLE_FRACTION] == pytest.approx(expected)


def test_the_room_of_a_portal_move_is_measured_at_its_exit():
    env = make_snake_env("1v<<<< v<...^ v....^ >>>@1^ .....^ .....^")
    features = env.batch.get_observations(env.batch.all_indices)[0]
    move = features[:GLOBAL_START].reshape(4, -1)[RIGHT]
    assert move[MoveFeature.EATS_APPLE] and not move[MoveFeature.REACHES_TAIL]
    assert move[MoveFeature.REACHABLE_PER_LENGTH] * len(env.state.body) == pytest.approx(1)


def test_offsets_take_the_shorter_way_around():
    diagram = "...... ...... *..>>@ ...... ...... ......"
    features, history = (
        env.batch.get_observations(env.batch.all_indices)[0]
        for env in (
            make_snake_env(diagram, wrap=True, observation=o) for o in ("features", "history")
        )
    )
    assert features[GLOBAL_START + GlobalFeature.APPLE_OFFSET] == pytest.approx(1 / 6)
    assert not features[GLOBAL_START + GlobalFeature.WALL_PROXIMITY :][:4].any()
    assert history[2:4].tolist() == [10, 0]


def test_the_grid_shows_blocks_and_pairs():
    env = make_snake_env("1.2... .>>@.. ...... ...#.. ...... 2....1", observation="grid")
    _, obstacles, apples = env.batch.get_observations(env.batch.all_indices)[0]
    assert obstacles[3, 3] == 5
    assert apples[[0, 5]].tolist() == [[1, 0, 2, 0, 0, 0], [2, 0, 0, 0, 0, 1]]
