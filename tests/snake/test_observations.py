import numpy as np
import pytest

from game.snake.env import SnakeEnv
from game.snake.observation_layout import (
    GLOBAL_START,
    MOVE_FEATURE_COUNT,
    PATCH_START,
    GlobalFeature,
    MoveFeature,
)
from tests.support.snake_boards import (
    DOWN,
    LEFT,
    RIGHT,
    UP,
    get_body_positions,
    get_neighbor,
    make_snake_env,
)

BENT_BODY = """
*.....
......
..v...
..>@..
......
......
"""


def get_observation(env):
    return env.batch.get_observations(env.batch.all_indices)[0]


def test_grid_encodes_the_head_body_directions_and_apple():
    head, body, apple = get_observation(make_snake_env(BENT_BODY, observation="grid"))
    assert np.argwhere(head).tolist() == [[3, 3]]
    assert np.argwhere(apple).tolist() == [[0, 0]]
    assert body[2:4, 2].tolist() == [1 + DOWN, 1 + RIGHT]
    assert np.count_nonzero(body) == 2


def test_window_is_centered_on_the_head():
    rows = [
        "".join(".*#@<>v^"[cell] for cell in row)
        for row in get_observation(make_snake_env(BENT_BODY, observation="window"))
    ]
    assert rows == ["#" * 11] * 2 + [f"##{row}###" for row in BENT_BODY.split()] + ["#" * 11] * 3


def test_history_matches_the_tutorial_encoding():
    env = make_snake_env(BENT_BODY, observation="history")
    env.step(UP)
    assert env.step(RIGHT)[0].tolist() == [40, 20, -40, -20, 3] + [-1] * 28 + [UP, RIGHT]


def test_features_detect_a_dead_end():
    env = make_snake_env("""
        ..@.*.
        ..^...
        >>^...
        ^<<<<<
        .>>>>^
        ......""")
    move_features = get_observation(env)[:GLOBAL_START].reshape(4, MOVE_FEATURE_COUNT)
    assert move_features[:, MoveFeature.IS_SAFE].tolist() == [1, 1, 0, 0]
    assert move_features[:, MoveFeature.STARTS_SHORTEST_PATH].tolist() == [0, 1, 0, 0]
    assert move_features[:, MoveFeature.REACHES_APPLE].tolist() == [0, 1, 0, 0]
    assert move_features[:, MoveFeature.FOLLOWS_LANE].tolist() == [1, 0, 0, 0]
    assert move_features[LEFT, MoveFeature.REACHABLE_PER_LENGTH] == pytest.approx(4 / 16)
    assert (
        move_features[RIGHT, MoveFeature.REACHABLE_PER_LENGTH] == 1
    )  # the body vacates the right edge in time


def test_relative_features_are_rotation_invariant():
    heading_up = get_observation(
        make_snake_env("*..... ...... ...@.. ..>^.. ...... ......", controls="relative")
    )
    heading_right = get_observation(
        make_snake_env(".....* ...... ..v... ..>@.. ...... ......", controls="relative")
    )
    assert heading_up[GLOBAL_START + GlobalFeature.APPLE_OFFSET :][:2] == pytest.approx(
        [-3 / 6, -2 / 6]
    )
    assert heading_up[GLOBAL_START:].tolist() == heading_right[GLOBAL_START:].tolist()
    assert heading_up[PATCH_START:].reshape(7, 7)[0].tolist() == [1] * 7


def compute_distances(start, passable):
    distances, queue = {start: 0}, [start]
    for position in queue:
        for cell in (get_neighbor(position, direction) for direction in range(4)):
            if cell in passable and cell not in distances:
                distances[cell] = distances[position] + 1
                queue.append(cell)
    return distances


@pytest.mark.parametrize(("size", "move_count"), [(6, 150), (8, 250), (11, 400), (63, 5), (64, 5)])
def test_bitboard_search_matches_a_reference_bfs(size, move_count):
    env = SnakeEnv(size=size)
    observation, _ = env.reset(seed=size)
    for _ in range(move_count):
        state = env.batch.get_state(0)
        body = get_body_positions(state)
        x, y = body[0]
        blocked = {
            cell
            for tail_distance, cell in enumerate(body[::-1])
            if tail_distance >= abs(cell[0] - x) + abs(cell[1] - y)
        }
        passable = set(np.ndindex(size, size)) - blocked
        move_features = observation[:GLOBAL_START].reshape(4, MOVE_FEATURE_COUNT)
        apple_distances = compute_distances(state.apple, passable)
        targets = [get_neighbor(body[0], direction) for direction in range(4)]
        min_distance = min(apple_distances.get(target, np.inf) for target in targets)
        for features, target in zip(move_features, targets, strict=True):
            region = compute_distances(target, passable) if target in passable else {}
            assert features[MoveFeature.REACHABLE_FRACTION] == pytest.approx(
                len(region) / len(passable)
            )
            assert features[MoveFeature.REACHES_TAIL] == (body[-1] in region)
            assert features[MoveFeature.STARTS_SHORTEST_PATH] == (
                apple_distances.get(target) == min_distance
            )
        observation, *_, info = env.step(
            (
                move_features[:, MoveFeature.STARTS_SHORTEST_PATH]
                + 2 * move_features[:, MoveFeature.REACHABLE_PER_LENGTH]
            ).argmax()
        )
        if "ending" in info:
            observation, _ = env.reset()
