"""What Gymnasium, pygame, `copy` and `pickle` expect of every game's single and batched env."""

import copy
import pickle
import sys

import gymnasium as gym
import numpy as np
import pygame
import pytest
from gymnasium.utils.play import play
from gymnasium.vector import AutoresetMode, VectorEnv

from game.catalog import GAMES
from game.core.errors import ArenaError
from game.draw.view_loading import load_view
from game.envs.batch import Batch
from game.snake.duel import parallel_env
from tests.support.comparison import convert_to_lists
from tests.support.markers import requires_pettingzoo

BATCHED_SPECS = [spec for spec in GAMES.values() if spec.batched_env]
SINGLE_SEAT_SPECS = [spec for spec in GAMES.values() if not spec.is_multiplayer]
parametrize_batched_specs = pytest.mark.parametrize("spec", BATCHED_SPECS, ids=lambda spec: spec.id)
parametrize_env_ids = pytest.mark.parametrize(
    "env_id", [s.gym_id for s in GAMES.values() if s.gym_id]
)


@pytest.fixture(
    params=[
        pytest.param(
            (spec, is_batched),
            id=f"{spec.id}-{'batched' if is_batched else 'single'}",
            marks=requires_pettingzoo if spec.is_multiplayer and not is_batched else (),
        )
        for spec in GAMES.values()
        for is_batched in (False, True)
    ]
)
def make_env(request):
    """Return a factory of reset envs of one game and kind, and close them after the test."""
    (spec, is_batched), envs = request.param, []

    def create_env(render_mode=None):
        options = {"render_mode": render_mode}
        mode = AutoresetMode.NEXT_STEP
        envs.append(
            spec.make_vector_env(2, options, mode) if is_batched else spec.make_env(options)
        )
        envs[-1].reset(seed=0)
        return envs[-1]

    yield create_env
    for env in envs:
        env.close()


def step_env(env):
    """Take action 1 on every board and seat, and return the result as comparable lists."""
    if isinstance(env, VectorEnv):
        return convert_to_lists(env.step(np.ones(env.action_space.shape, int)))
    return env.step(1 if isinstance(env, gym.Env) else dict.fromkeys(env.agents, 1))


@pytest.mark.parametrize("render_mode", ["rgb_array", "human"])
def test_copies_of_a_rendered_env_continue_identically(make_env, render_mode, monkeypatch):
    monkeypatch.setattr("pygame.Clock", FreeRunningClock)
    env = make_env(render_mode)
    env.render()
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = [step_env(env), env.render(), env.reset()]
    for env_copy in copies:
        np.testing.assert_equal([step_env(env_copy), env_copy.render(), env_copy.reset()], expected)
        env_copy.close()


class FreeRunningClock:
    """Replaces `pygame.Clock`, so that human mode does not sleep between frames."""

    def tick(self, frame_rate):
        return 0


def test_human_mode_keeps_events_queued_and_survives_pygame_quit(make_env, monkeypatch):
    monkeypatch.setattr("pygame.Clock", FreeRunningClock)
    env = make_env("human")
    other_env = gym.make("CartPole-v1", render_mode="human")
    other_env.reset()
    other_env.close()  # calls pygame.quit()
    env.render()
    event_types = [pygame.KEYDOWN, pygame.USEREVENT, pygame.QUIT, pygame.WINDOWCLOSE]
    pygame.event.clear()
    for event_type in event_types:
        pygame.event.post(pygame.Event(event_type))
    step_env(env)
    assert [event.type for event in pygame.event.get(event_types)] == event_types


@pytest.mark.parametrize("key", ["size", "sise"])
def test_reset_refuses_options_that_it_does_not_apply(make_env, key):
    env = make_env()
    env.reset(options={})
    with pytest.raises(ArenaError, match=f"does not accept the option '{key}'"):
        env.reset(options={key: 8})


@pytest.mark.parametrize(
    ("game_id", "options", "key", "expected_action"),
    [
        ("snake", {}, pygame.K_UP, 3),
        ("snake", {"controls": "relative"}, pygame.K_d, 2),
        ("park", {}, pygame.K_l, 9),
        ("mountaincar", {}, pygame.K_RIGHT, 2),
    ],
)
def test_gymnasium_play_turns_a_key_into_its_action(game_id, options, key, expected_action):
    actions = []

    def record_action(previous_observation, observation, action, *_):
        actions.append(action)
        pygame.event.post(pygame.Event(pygame.QUIT))

    pygame.display.init()
    pygame.event.clear()
    pygame.event.post(pygame.Event(pygame.KEYDOWN, key=key))
    play(GAMES[game_id].make_env(options | {"render_mode": "rgb_array"}), callback=record_action)
    assert actions == [expected_action]


@pytest.mark.parametrize("spec", SINGLE_SEAT_SPECS, ids=lambda spec: spec.id)
def test_every_action_has_a_key_or_is_the_idle_action(spec):
    env, view = spec.make_env({}), load_view(spec)
    actions = {
        *env.get_keys_to_action().values(),
        view.get_idle_action(view.get_preview_state(), 0),
    } - {None}
    assert actions == set(range(env.action_space.n))
    assert isinstance(env.metadata["render_fps"], int)  # `play` refuses a float


@parametrize_env_ids
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_max_episode_steps_and_partial_seeds_match_sync_vector_env(env_id, mode):
    options = {"max_episode_steps": 6} | ({"size": 6} if "Snake" in env_id else {})
    batched = gym.make_vec(env_id, 3, autoreset_mode=mode, **options)
    sync = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **options)
    for seed in (0, [1, None, 7]):
        np.testing.assert_equal(batched.reset(seed=seed), sync.reset(seed=seed))
    truncation_count = 0
    for actions in np.random.default_rng(0).integers(batched.single_action_space.n, size=(200, 3)):
        result = batched.step(actions)
        np.testing.assert_equal(convert_to_lists(result), convert_to_lists(sync.step(actions)))
        truncation_count += result[3].sum()
    assert truncation_count


@parametrize_batched_specs
def test_a_board_at_max_episode_steps_is_frozen_until_its_reset(spec):
    env = spec.make_vector_env(2, {"max_episode_steps": 1}, AutoresetMode.DISABLED)
    env.reset(seed=[1, None])
    observations = step_env(env)[0]
    env.reset(options={"reset_mask": [True, False]})
    next_observations, rewards, terminated, truncated, _ = step_env(env)
    assert np.array_equal(next_observations[1], observations[1])
    assert not rewards[1].any() and not terminated.any() and truncated.all()
    assert env.batch.games["moves"].tolist() == [1, 1]


@parametrize_batched_specs
def test_invalid_step_limits_and_reset_masks_are_refused(spec):
    with pytest.raises(ArenaError, match="max_episode_steps must be"):
        spec.make_vector_env(2, {"max_episode_steps": 0}, AutoresetMode.DISABLED)
    with pytest.raises(ArenaError, match="reset_mask must have shape"):
        spec.make_vector_env(2, {}, AutoresetMode.DISABLED).reset(options={"reset_mask": [True]})


@parametrize_batched_specs
def test_same_step_final_values_are_indexed_by_board(spec):
    options = {"level": "D.RX\n....\n"} if spec.id == "park" else {}
    env = spec.make_vector_env(8, options, AutoresetMode.SAME_STEP)
    env.reset(seed=0)
    env.action_space.seed(0)
    reference = spec.make_vector_env(8, options, AutoresetMode.DISABLED)
    reference.reset(seed=0)
    partial_reset_count = 0
    for _ in range(60):
        actions = env.action_space.sample()
        observations, _, terminated, truncated, info = env.step(actions)
        expected_observations, *_, expected_info = reference.step(actions)
        if (done := terminated | truncated).any():
            partial_reset_count += not done.all()
            assert np.array_equal(info["_final_obs"], done)
            assert all(observation is None for observation in info["final_obs"][~done])
            assert np.array_equal(np.stack(info["final_obs"][done]), expected_observations[done])
            for key in ("score", "ending"):
                assert np.array_equal(info["final_info"][key][done], expected_info[key][done])
            assert np.array_equal(observations, reference.reset(options={"reset_mask": done})[0])
    assert partial_reset_count


@parametrize_batched_specs
def test_overridden_batch_methods_match_the_base_implementations(spec):
    env = spec.make_vector_env(1, {}, AutoresetMode.DISABLED)
    env.reset(seed=0)
    batch, base_batch = env.batch, copy.deepcopy(env.batch)
    if not spec.is_multiplayer:
        assert batch.step_first(1) == Batch.step_first(base_batch, 1)
    for name in ("get_joint_observations", "get_joint_masks"):
        expected = getattr(Batch, name)(base_batch, batch.all_indices)
        assert expected.shape[:2] == (1, spec.seat_count(spec.rules()))
        assert np.array_equal(getattr(batch, name)(batch.all_indices), expected)


def test_parallel_env_names_the_missing_dependency(monkeypatch):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    with pytest.raises(ArenaError, match=r"requires PettingZoo.*Python 3\.14.*BatchedDuelEnv"):
        parallel_env()
