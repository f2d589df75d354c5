from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from game.snake.env import BatchedSnakeEnv, SnakeEnv
from game.snake.movement import follows_lane
from tests.support.snake_boards import DOWN, LEFT, RIGHT, UP, make_snake_env, normalize_diagram

STRAIGHT_BODY = """
......
......
.>>@..
......
......
*.....
"""
CYCLIC_BODY = """
......
.@v...
.^<...
......
......
*.....
"""


def test_initial_state():
    env = SnakeEnv(size=7)
    env.reset(seed=5)
    state = env.batch.get_state(0)
    assert state.body.tolist() == [[3, 3], [2, 3], [1, 3]]
    assert state.heading == RIGHT


def test_a_move_keeps_the_length():
    env = make_snake_env(STRAIGHT_BODY)
    assert env.step(UP)[1:] == (0, False, False, {"score": 0})
    assert env.render() == normalize_diagram("""
        ......
        ...@..
        ..oo..
        ......
        ......
        *.....""")


def test_a_reversing_action_keeps_the_heading():
    env = make_snake_env(STRAIGHT_BODY)
    env.step(LEFT)
    assert env.render().split()[2] == "..oo@."


@pytest.mark.parametrize(("action", "expected_head"), [(0, [3, 1]), (1, [4, 2]), (2, [3, 3])])
def test_relative_controls(action, expected_head):
    env = make_snake_env(STRAIGHT_BODY, controls="relative")
    env.step(action)
    assert env.batch.get_state(0).body[0].tolist() == expected_head


def test_eating_increases_the_length_on_the_same_step():
    env = make_snake_env(
        "...... ...... .>>@*. ...... ...... ......", apple_reward=5, step_reward=-1
    )
    assert env.step(RIGHT)[1:] == (4, False, False, {"score": 1})
    assert env.render().replace("*", ".").split()[2] == ".ooo@."
    assert env.render().count("*") == 1


def test_the_head_may_enter_the_cell_that_the_tail_vacates():
    env = make_snake_env(CYCLIC_BODY)
    assert env.action_masks().tolist() == [True, True, False, True]
    assert not env.step(RIGHT)[2]
    assert env.render().split()[1:3] == [".o@...", ".oo..."]


def test_a_self_collision_terminates():
    env = make_snake_env("..v... .@v... .^<... ...... ...... *.....", death_reward=-7)
    assert env.action_masks().tolist() == [True, False, False, True]
    assert env.step(RIGHT)[1:] == (-7, True, False, {"score": 0, "ending": "self"})


@pytest.mark.parametrize(("action", "move_count"), [(RIGHT, 3), (UP, 3), (DOWN, 4)])
def test_a_wall_collision_terminates(action, move_count):
    env = make_snake_env(STRAIGHT_BODY)
    infos = [env.step(action)[4] for _ in range(move_count)]
    assert [info.get("ending") for info in infos] == [None] * (move_count - 1) + ["wall"]


def test_no_action_is_masked_if_all_are_fatal():
    assert make_snake_env("@<.... >^.... ^..... ^..... ...... *.....").action_masks().all()


def test_a_full_board_wins():
    env = make_snake_env("v<<<<< >>>>>v v<<<<< >>>>>v v<<<<< >>>>@*", win_reward=10)
    assert env.step(RIGHT)[1:] == (11, True, False, {"score": 1, "ending": "won"})
    assert "*" not in env.render()


@pytest.mark.parametrize(
    ("move_limit", "move_count", "ending"), [(None, 72, "starved"), (9, 9, "time")]
)
def test_an_endless_cycle_is_truncated(move_limit, move_count, ending):
    env = make_snake_env(CYCLIC_BODY, moves=move_limit)
    steps = [env.step([RIGHT, DOWN, LEFT, UP][move % 4]) for move in range(move_count)]
    assert steps[-1][1:] == (0, False, True, {"score": 0, "ending": ending})


def test_a_lane_violation_receives_stray_reward():
    rewards = [
        make_snake_env(STRAIGHT_BODY, stray_reward=-1).step(action)[1]
        for action in (RIGHT, DOWN, UP)
    ]
    assert rewards == [-1, -1, 0]


def test_first_apples_are_uniform_over_the_free_cells():
    env = BatchedSnakeEnv(6600, size=6)
    env.reset(seed=0)
    counts = np.array(list(Counter(env.batch.games["apple"]).values()))
    assert len(counts) == 33
    assert (
        (counts - 200) ** 2 / 200
    ).sum() < 62.5  # chi-square with 32 degrees of freedom, at p = 0.001


def test_apples_do_not_depend_on_the_route():
    def get_second_apple(seed, is_vertical_first):
        env = SnakeEnv(size=40)
        env.reset(seed=seed)
        while (state := env.batch.get_state(0)).score == 0:
            dx, dy = np.subtract(state.apple, state.body[0])
            preferred = [[LEFT] * int(dx < 0) + [RIGHT] * int(dx > 0)]
            preferred.insert(1 - is_vertical_first, [UP] * int(dy < 0) + [DOWN] * int(dy > 0))
            directions = [*preferred[0], *preferred[1], *range(4)]
            env.step(next(direction for direction in directions if env.action_masks()[direction]))
        return state.apple

    assert all(get_second_apple(seed, True) == get_second_apple(seed, False) for seed in range(10))


@given(st.integers(0, 10**9), st.sampled_from([6, 8, 10]))
def test_a_snake_that_follows_the_lanes_never_collides(seed, size):
    env, rng = SnakeEnv(size=size, observation="window"), np.random.default_rng(seed)
    env.reset(seed=seed)
    info = {}
    while "ending" not in info:
        x, y = env.batch.get_state(0).body[0].tolist()
        directions = [
            direction
            for direction in np.flatnonzero(env.action_masks())
            if follows_lane(x, y, direction)
        ]
        info = env.step(rng.choice(directions))[4]
    assert info["ending"] in ("won", "starved")
