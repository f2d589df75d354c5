import copy
from itertools import combinations, pairwise, product

import gymnasium as gym
import numpy as np
import pytest

from game.core.errors import ArenaError
from game.core.match import rank_outcomes
from game.core.simulation import Outcome
from game.records.setup import Setup
from game.snake.env import SnakeEnv
from game.snake.spec import SNAKE
from tests.support.snake_boards import (
    DOWN,
    LEFT,
    RIGHT,
    UP,
    get_body_positions,
    make_snake_env,
    play_random_game,
)

COMBINATIONS = [
    {"wrap": wrap, "apples": apples, "walls": walls, "portals": portals}
    for wrap, apples, walls, portals in product((False, True), (1, 4), (False, True), (False, True))
]
AT_THE_EDGE = "...... ...... ...>>@ ...... ...... *....."
BEFORE_A_PORTAL = "...... >>@1.. ...... ...... ...1.. ......"


def get_distance(state, first, second):
    offsets = np.abs(np.subtract(first, second))
    return (np.minimum(offsets, state.size - offsets) if state.modes.wrap else offsets).sum()


def count_components(state, positions):
    remaining, component_count = set(positions), 0
    while remaining:
        component_count += 1
        queue = [remaining.pop()]
        for position in queue:
            neighbors = {state.get_neighbor(position, d) for d in range(4)} & remaining
            remaining -= neighbors
            queue += neighbors
    return component_count


def test_wrap_leads_to_the_opposite_edge():
    env = make_snake_env(AT_THE_EDGE, wrap=True)
    assert env.action_masks().tolist() == [False, True, True, True]
    env.step(RIGHT)
    assert env.render().split()[2] == "@...oo"
    assert make_snake_env(AT_THE_EDGE).step(RIGHT)[4]["ending"] == "wall"


def test_a_block_is_a_wall():
    env = make_snake_env("...... .>>@#. ...... ...... ...... *.....", wrap=True)
    assert not env.action_masks()[RIGHT]
    assert env.step(RIGHT)[1:] == (-1, True, False, {"score": 0, "ending": "wall"})


def test_the_head_leaves_by_the_other_apple():
    env = make_snake_env(BEFORE_A_PORTAL)
    assert env.state.portals == {(3, 1): (3, 4), (3, 4): (3, 1)}
    assert env.step(RIGHT)[1] == 1
    assert get_body_positions(env.state) == [(3, 4), (2, 1), (1, 1), (0, 1)]
    for action in (UP, UP, UP):
        env.step(action)
    assert get_body_positions(env.state)[3] == (3, 4)


def test_a_reversal_after_a_portal_is_masked_and_goes_straight():
    env = make_snake_env(BEFORE_A_PORTAL)
    env.step(RIGHT)
    assert env.action_masks().tolist() == [False, True, True, True]
    env.step(LEFT)
    assert env.state.directions[0] == RIGHT


def test_the_last_free_cell_gets_an_unpaired_apple():
    env = make_snake_env("11@<<< >>>>>^ ^<<<<< >>>>>^ ^<<<<< >>>>>^")
    env.step(LEFT)
    assert (env.render().split()[0], env.state.portals) == ("@*oooo", {})


def test_a_board_is_full_when_only_blocks_remain():
    env = make_snake_env("#*@<<< >>>>>^ ^<<<<< >>>>>^ ^<<<<< >>>>>^", goal=33)
    assert env.step(LEFT)[4]["ending"] == "won"
    assert env.state.apple is None


def test_the_goal_ends_the_game_and_pays_the_win_reward():
    env = make_snake_env("...... .>>@*. ...... ...... ...... ......", 4, goal=5, win_reward=2)
    assert env.step(RIGHT)[1:] == (3, True, False, {"score": 5, "ending": "goal"})


def test_a_sprint_ranks_by_fewest_moves():
    rules, outcomes = SNAKE.rules({"goal": 3}), []
    for options in ({"goal": 3}, {"goal": 3, "wrap": True}):
        *_, env = play_random_game(1, **options)
        outcomes.append(env.batch.get_outcome(0))
    slow, fast = sorted(outcomes, key=lambda outcome: -outcome.moves)
    assert slow.moves > fast.moves
    assert rank_outcomes([slow, Outcome(2, 5, "wall", -4), fast]) == (2, 3, 1)
    assert SNAKE.format_result(rules, fast.score, fast.moves) == f"{fast.moves} moves"
    assert SNAKE.format_result(rules, 2, 5) == "2"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 6, "goal": 34}, "goal must be at most 33 with size=6"),
        ({"goal": 0}, "goal must be a whole number"),
        ({"apples": 10}, "from 1 to 9"),
        ({"portals": "maybe"}, "true or false"),
    ],
)
def test_invalid_options_are_refused(options, message):
    with pytest.raises(ArenaError, match=message):
        SnakeEnv(**options)


def test_default_modes_are_not_stored_or_described():
    setup = Setup.from_spec(SNAKE, {"wrap": False, "apples": 1})
    assert setup.canonical_rules == {"size": 12, "moves": None}
    assert setup.description == "size 12, normal pace"
    assert SNAKE.score_bounds(SNAKE.rules({"goal": 25, "moves": 40})) == (0, 25)


@pytest.mark.parametrize("options", COMBINATIONS, ids=str)
def test_every_move_follows_the_rules(options):
    group_size = 2 if options["portals"] else 1
    for seed in range(4):
        states = [env.state for env in play_random_game(seed, size=6 + seed % 2, **options)]
        for before, after in pairwise(states):
            body = get_body_positions(before)
            target = before.get_neighbor(body[0], after.heading)
            if after.ending in ("wall", "self"):
                is_inside = 0 <= min(target) <= max(target) < before.size
                assert target in (*body[:-1], *before.blocks) or not is_inside
                continue
            is_eating, head = target in before.apples, before.portals.get(target, target)
            assert get_body_positions(after) == [head, *(body if is_eating else body[:-1])]
            assert after.score == before.score + is_eating
            assert {*before.apples} - {target, head} <= {*after.apples}
            pieces = [*get_body_positions(after), *after.apples, *after.blocks]
            assert len(set(pieces)) == len(pieces)
            free_count = after.size**2 - len(after.body) - len(after.blocks)
            expected_count = min(options["apples"], free_count // group_size) * group_size
            assert len(after.apples) == (expected_count or free_count)
            assert (after.ending == "won") == (free_count == 0)
            distances = [get_distance(after, head, apple) for apple in after.apples]
            assert not distances or get_distance(after, head, after.apple) == min(distances)


@pytest.mark.parametrize("options", [{}, {"wrap": True}, {"portals": True, "apples": 3}], ids=str)
def test_blocks_neither_kill_at_once_nor_cut_the_board(options):
    for seed in range(3):
        states = [env.state for env in play_random_game(seed, size=9, walls=True, **options)]
        for before, after in pairwise(states):
            if after.score <= 6:
                assert len(after.blocks) == after.score // 2
            for block in {*after.blocks} - {*before.blocks}:
                assert after.score > before.score and after.score % 2 == 0
                assert get_distance(after, block, after.body[0]) >= 4
                free = {*np.ndindex(9, 9)} - {*after.blocks, *get_body_positions(after)}
                assert count_components(after, free) <= count_components(after, {*free, block})
        board = {*np.ndindex(9, 9)} - {*states[-1].blocks}
        assert all(count_components(states[-1], board - {position}) == 1 for position in board)


@pytest.mark.parametrize("options", [{"apples": 3}, {"portals": True}, {"walls": True}], ids=str)
def test_boards_on_one_seed_get_the_same_apples_and_blocks(options):
    histories = []
    for first_actions in ([], [UP, UP, LEFT], [DOWN]):
        env, spawns = SnakeEnv(size=40, **options), {}
        observation, _ = env.reset(seed=3)
        while env.state.score < 6:
            spawns |= dict.fromkeys((*env.state.apples, *env.state.blocks))
            action = first_actions.pop(0) if first_actions else observation[4:40:10].argmax()
            observation = env.step(action)[0]
        histories.append(set(spawns))
    assert all(first == second for first, second in combinations(histories, 2))


@pytest.mark.parametrize("observation", ["features", "grid", "window", "raw", "history"])
def test_a_batch_matches_single_envs_in_every_mode(observation):
    options = {"size": 6, "wrap": True, "apples": 5, "walls": True, "portals": True, "goal": 12}
    batched, singles = (
        gym.make_vec("Arena/Snake-v0", 3, mode, observation=observation, **options)
        for mode in ("vector_entry_point", "sync")
    )
    batched.reset(seed=0), singles.reset(seed=0)
    for actions in np.random.default_rng(0).integers(0, 4, (150, 3)):
        observations = batched.step(actions)[0]
        assert observations in batched.observation_space
        np.testing.assert_array_equal(observations, singles.step(actions)[0])
        states = [env.unwrapped.state for env in singles.envs]
        assert [*map(str, batched.unwrapped.states)] == [*map(str, states)]


def test_a_copy_and_a_loaded_state_continue_identically():
    options = {"size": 8, "wrap": True, "apples": 2, "walls": True, "portals": True}
    env = next(env for env in play_random_game(0, **options) if env.state.score == 8)
    loaded = SnakeEnv(**options)
    loaded.reset(seed=0)
    loaded.batch.load_state(env.state)
    envs = [env, copy.deepcopy(env), loaded]
    for _ in range(30):
        action = env.action_masks().argmax()
        observations = [other.step(action)[0].tolist() for other in envs]
        assert observations[0] == observations[1] == observations[2]
        if env.state.ending:
            break
