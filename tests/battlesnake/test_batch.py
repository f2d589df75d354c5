"""Whole games: initial positions, spawning, observations, scripts and the envs."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from game.battlesnake import parallel_env
from game.battlesnake.batch import BattlesnakeBatch
from game.battlesnake.batched import BatchedBattlesnakeEnv
from game.battlesnake.observation_layout import Feature, Plane
from game.battlesnake.script import encode_script
from game.battlesnake.spec import BATTLESNAKE
from game.battlesnake.state import MOVE_VECTORS, RULESETS
from game.core.errors import ArenaError
from tests.support.markers import requires_pettingzoo


def create_batch(board_count, **options):
    batch = BattlesnakeBatch(board_count, options)
    batch.set_seeds(batch.all_indices, batch.all_indices)
    batch.reset(batch.all_indices)
    return batch


def sample_safe_actions(batch, rng):
    masks = batch.get_legal_actions(batch.all_indices)
    return (rng.random(masks.shape) + masks).argmax(axis=2)


@pytest.mark.parametrize("size", [7, 8, 11, 25])
@pytest.mark.parametrize("snake_count", [1, 2, 4, 5, 8])
def test_initial_positions(size, snake_count):
    batch = create_batch(20, size=size, snakes=snake_count)
    middle = (size - 1) // 2
    has_own_food = snake_count <= 4 or size >= 11
    for state in batch.get_states(batch.all_indices):
        heads = [tuple(snake.body[0].tolist()) for snake in state.snakes]
        assert all(s.body.tolist() == [[*h]] * 3 for s, h in zip(state.snakes, heads, strict=True))
        assert len({*heads}) == snake_count
        assert {*np.ravel(heads)} <= {1, middle, size - 2}
        assert len({middle in head for head in heads[:4]}) == 1  # all corners, or all sides
        assert (middle, middle) in state.food
        assert len(state.food) == 1 + has_own_food * snake_count
        for x, y in {*state.food} - {(middle, middle)}:
            assert any(abs(x - hx) == abs(y - hy) == 1 for hx, hy in heads)
            assert not {x, y} <= {0, size - 1}


@pytest.mark.parametrize(("setting", "expected"), [(1, 0), (15, 0.14), (100, 0.99)])
def test_the_food_chance_is_one_point_under_the_setting(setting, expected):
    batch = create_batch(20_000, food_spawn_chance=setting)
    batch.step_all(np.zeros((20_000, 2), int))
    assert (batch.games["food_count"] - 3).mean() == pytest.approx(expected, abs=0.006)


def test_food_fills_every_cell_but_those_next_to_a_head():
    batch = create_batch(10, size=7, minimum_food=100)
    batch.step_all(np.zeros((10, 2), int))
    for state in batch.get_states(batch.all_indices):
        excluded = {tuple(p) for snake in state.snakes for p in snake.body.tolist()}
        excluded |= {tuple(snake.body[0] + v) for snake in state.snakes for v in MOVE_VECTORS}
        assert {*np.ndindex(7, 7)} - excluded <= {*state.food}
        assert len({*state.food} & excluded) <= 2  # from the initial position


def test_royale_removes_one_edge_line_per_interval():
    batch, rng = create_batch(1, ruleset="royale", shrink_interval=3), np.random.default_rng(0)
    previous_hazards = set()
    for turn in range(1, 13):
        batch.step_all(sample_safe_actions(batch, rng))
        hazards = {*batch.get_state(0).hazards}
        columns, rows = map(set, zip(*{*np.ndindex(11, 11)} - hazards, strict=True))
        assert len(columns) + len(rows) == 22 - turn // 3
        assert len(hazards) == 121 - len(columns) * len(rows)
        assert hazards >= previous_hazards
        previous_hazards = hazards


@pytest.mark.parametrize("ruleset", RULESETS)
def test_random_games_keep_cells_observations_and_rewards_consistent(ruleset):
    batch = create_batch(4, ruleset=ruleset, size=7, snakes=4, observation="grid")
    rng, returns = np.random.default_rng(0), np.zeros((4, 4))
    while not batch.games["ending"].all():
        returns += batch.step_all(sample_safe_actions(batch, rng))
        grids = batch.get_joint_observations(batch.all_indices)
        for index, state in enumerate(batch.get_states(batch.all_indices)):
            owners = np.full((7, 7), -1)
            for seat, snake in enumerate(state.snakes):
                if snake.is_alive:
                    x, y = snake.body.T
                    owners[y, x] = seat
                    assert grids[index, seat, Plane.HEAD, y[0], x[0]] == snake.health
                    assert grids[index, seat, Plane.BODY, y[0], x[0]] == len(x)
            assert (batch.boards.cells["owner"][index] == owners.ravel()).all()
            assert (grids[index, 1, Plane.RIVAL_BODIES] > 0).sum() == np.isin(
                owners, (0, 2, 3)
            ).sum()
            assert grids[index, 3, Plane.FOOD].sum() == len(state.food)
    for scores, board_returns in zip(batch.get_points(), returns, strict=True):
        is_best = scores == scores.max()
        best_return = -1 if ruleset == "solo" else int(is_best.sum() == 1)
        assert board_returns.tolist() == np.where(is_best, best_return, -1).tolist()


def test_features_describe_safe_moves():
    batch, rng = create_batch(50, size=7, snakes=3), np.random.default_rng(0)
    for _ in range(12):
        features = batch.get_observations(batch.all_indices)
        actions, health = sample_safe_actions(batch, rng), batch.boards.snakes["health"][:, 0]
        chosen = features[batch.all_indices, actions[:, 0]]
        is_certain = (chosen[:, Feature.IS_SAFE] > chosen[:, Feature.MAY_LOSE]) & (
            batch.games["ending"] == 0
        )
        batch.step_all(actions)
        assert is_certain.any()
        assert (batch.get_points()[is_certain, 0] == batch.games["moves"][is_certain]).all()
        assert chosen[is_certain, Feature.HEALTH] * 100 == pytest.approx(health[is_certain])


def test_a_script_reproduces_a_game_under_any_seed():
    rules = {"ruleset": "royale", "snakes": 3, "shrink_interval": 4}
    batch, rng = create_batch(1, **rules), np.random.default_rng(0)
    states, actions = [batch.get_state(0)], []
    while not batch.games["ending"].all():
        actions.append(sample_safe_actions(batch, rng))
        batch.step_all(actions[-1])
        states.append(batch.get_state(0))
    scripted = BattlesnakeBatch(1, {**rules, "script": encode_script(states)})
    for state, joint_action in zip(states, actions, strict=False):
        assert str(scripted.get_state(0)) == str(state)
        scripted.step_all(joint_action)
    assert scripted.get_points().tolist() == batch.get_points().tolist()


@pytest.mark.parametrize(
    "script",
    [
        "",
        "[]",
        '{"heads":[0,0],"food":[[0,[]]],"hazards":[[0,[]]]}',
        '{"heads":[0,121],"food":[[0,[]]],"hazards":[[0,[]]]}',
        '{"heads":[0,1],"food":[],"hazards":[[0,[]]]}',
        '{"heads":[0,1],"food":[[0,[-1]]],"hazards":[[0,[]]]}',
    ],
)
def test_an_invalid_script_is_rejected(script):
    with pytest.raises(ArenaError, match="script"):
        BATTLESNAKE.rules({"script": script})


def test_the_move_limit_truncates_with_a_draw():
    env = BatchedBattlesnakeEnv(1, move_limit=1)
    env.reset(seed=0)
    _, rewards, terminated, truncated, info = env.step(np.zeros((1, 2), int))
    assert (terminated[0], truncated[0], rewards.tolist()) == (False, True, [[0, 0]])
    assert info["ending"].tolist() == [["time", "time"]]


def test_the_seat_count_follows_the_players_unless_given():
    assert BATTLESNAKE.fit_rules({}, 4) == {"snakes": 4}
    assert BATTLESNAKE.fit_rules({"snakes": 6}, 4) == {"snakes": 6}
    assert BATTLESNAKE.fit_rules({}, 1) == {}


@requires_pettingzoo
@pytest.mark.parametrize("snake_count", [1, 4])
def test_parallel_env_passes_the_api_test(snake_count):
    from pettingzoo.test import parallel_api_test

    parallel_api_test(parallel_env(snakes=snake_count), num_cycles=200)


def test_opponent_env_passes_the_checker():
    check_env(gymnasium.make("Arena/Battlesnake-v0").unwrapped, skip_render_check=True)


def test_opponent_env_ends_when_the_learner_is_eliminated():
    env = gymnasium.make("Arena/Battlesnake-v0", opponents=["rookie"] * 2)
    env.reset(seed=0)
    env.step(0)
    _, reward, terminated, _, info = env.step(1)
    assert (reward, terminated, info) == (-1, True, {"score": 1, "ending": "self"})
    assert [snake.is_alive for snake in env.unwrapped.state.snakes] == [False, True, True]


@pytest.mark.parametrize("keywords", [{"opponents": 3}, {"opponents": ["random"] * 2, "snakes": 2}])
def test_opponent_env_rejects_opponents_that_do_not_fit(keywords):
    with pytest.raises(ArenaError, match="opponents"):
        gymnasium.make("Arena/Battlesnake-v0", **keywords)
