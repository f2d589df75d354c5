"""Adapts any Gymnasium env to the arena's env and simulation interfaces, with unchanged rules."""

import math
import time
import zlib
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, cast

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from game.core.env_errors import EnvError
from game.core.options import Options
from game.core.player import Action, Turn
from game.core.seeds import validate_seed
from game.core.simulation import Outcome, Simulation
from game.core.spaces import ObservationFlattener, describe_env, flatten_mask, get_mask_slices
from game.core.spec import STEP_LIMIT_ENDING, GameSpec
from game.envs.episode_functions import EpisodeFunctions
from game.envs.key_map import KeyMap, build_absolute_key_map
from game.envs.rendering import RENDER_MODES, EnvRenderer, disable_pygame_quit
from game.envs.validation import EpisodeNotRunningError, validate_action, validate_reset_options
from game.runtime.env_guard import guard_env, raise_env_error


@dataclass(frozen=True, slots=True, eq=False)
class GymnasiumState:
    """The default state of an adapted env."""

    observation: Any  # as the wrapped env returned it
    moves: int
    ending: str | None
    frame: Any = None  # the wrapped env's RGB array or ANSI text, if the game has no view

    def __str__(self) -> str:
        return self.frame if isinstance(self.frame, str) else str(self.observation)


class GymnasiumAdapter(gymnasium.Env[np.ndarray, Any]):
    """Wraps `game.source_env_id`. The score is the undiscounted return.

    A subclass can override `get_ending`, `get_state` and `get_observation`.
    """

    # True if `deepcopy` preserves the wrapped env's state. It resets an `EzPickle` env, and fails
    # on native handles, so by default a simulation is copied by replaying its seed and actions.
    supports_deepcopy: ClassVar[bool] = False

    def __init__(self, game: GameSpec, /, render_mode: str | None = None, **options: Any) -> None:
        self.game = game
        options = game.resolve_options(options)
        self.rules = game.split_options(options)[0]
        self._functions = EpisodeFunctions(game, options)
        needs_frames = render_mode and game.view is None
        frame_mode = game.describe_source_env(self.rules).render_mode if needs_frames else None
        self.wrapped_env = game.make_source_env(self.rules, frame_mode)
        description = describe_env(self.wrapped_env)
        self.observation_space = description.observation_space
        if self._functions.observation_function:
            self.observation_space = game.observation_space(options)
        self.action_space = description.action_space
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": game.watching_pace}
        self.render_mode = render_mode
        self.is_running = False
        self._renderer = EnvRenderer(render_mode)
        self.info: Mapping[str, Any] = {}  # the wrapped env's latest
        self._has_mask_method = self.wrapped_env.has_wrapper_attr("action_masks")
        self._flatten_observation = ObservationFlattener(self.wrapped_env.observation_space)
        space = self.wrapped_env.action_space
        self._mask_slices = get_mask_slices(space)
        self._mask_size = self._mask_slices[-1].stop if self._mask_slices else 0
        self._action_count, self._action_offset = (
            (int(space.n), int(space.start)) if isinstance(space, Discrete) else (0, 0)
        )

    @property
    def state(self) -> Any:
        """A snapshot of the game. Modifying it has no effect on the env."""
        return self.get_state()

    def get_ending(self, terminated: bool) -> str:
        """Return the key in `game.endings` for the episode that has just ended."""
        if terminated:
            return "terminated"
        if not self.game.has_own_step_limit and self.moves == self.rules["max_episode_steps"]:
            return STEP_LIMIT_ENDING
        return "truncated"

    def get_state(self) -> Any:
        """Return a snapshot that later steps do not modify."""
        return GymnasiumState(deepcopy(self.observation), self.moves, self.ending)

    def get_observation(self) -> np.ndarray:
        """Return `self.observation` as a new element of `observation_space`."""
        try:
            return self._flatten_observation(self.observation)
        except Exception as error:
            raise_env_error(error, self.game.title, self._describe_move("to observe"))

    def get_rendered_state(self) -> Any:
        """Return `get_state()`, with the frame that the default view displays."""
        state = self.get_state()
        if isinstance(state, GymnasiumState) and self.wrapped_env.render_mode:
            with guard_env(self.game.title, self._describe_move("in render()")):
                return replace(state, frame=deepcopy(self.wrapped_env.render()))
        return state

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        validate_reset_options(options)
        seed = None if seed is None else validate_seed(seed)
        super().reset(seed=seed)
        self._seed, self.moves, self.is_running = seed, 0, False
        with guard_env(self.game.title, self._describe_move("in reset()")):
            result = self.wrapped_env.reset(seed=seed)
            if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
                raise TypeError(f"reset() must return (observation, info), got {result!r:.60}.")
        self.observation, self.info = result
        self.previous_observation = self.observation
        self.action: Action | None = None
        self.ending: str | None = None
        self.score, self.is_running = 0.0, True
        self._functions.start_episode(seed, self.get_state)
        return self._render_and_observe(), {"score": self.score}

    def step(self, action: Action) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self.is_running:
            raise EpisodeNotRunningError
        action = self.action = validate_action(action, self.action_space)
        self.previous_observation = self.observation
        try:  # `guard_env` would slow down every step
            self.observation, reward, terminated, truncated, self.info = self.wrapped_env.step(
                action + self._action_offset if self._action_count else deepcopy(action)
            )
            reward = float(reward.item() if isinstance(reward, np.ndarray) else reward)
            terminated, truncated = bool(terminated), bool(truncated)
            if not isinstance(self.info, dict):
                raise TypeError(f"info must be a dict, got {self.info!r:.40}.")
            if not math.isfinite(reward):
                raise ValueError(f"the reward must be finite, got {reward}.")
        except (Exception, SystemExit) as error:
            self.is_running = False
            raise_env_error(error, self.game.title, self._describe_move("in step()"))
        self.score += reward
        self.moves += 1
        info: dict[str, Any] = {"score": self.score}
        if terminated or truncated:
            self.is_running = False
            self.ending = info["ending"] = self.get_ending(terminated)
        if self._functions.reward_function:
            reward = self._functions.compute_reward(action, self.get_state())
        return self._render_and_observe(), reward, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        """Return `info["action_mask"]`, or else the env's `action_masks()`, or else all true.

        A MultiDiscrete mask concatenates those of the components, as in sb3-contrib, and a Box has
        an empty mask. A component's mask that allows no action is ignored.
        """
        has_mask = "action_mask" in self.info or (self._has_mask_method and self.is_running)
        if has_mask and self._mask_size:
            with guard_env(self.game.title, self._describe_move("to give an action mask")):
                source_mask = self.info.get("action_mask")
                if source_mask is None:
                    source_mask = self.wrapped_env.get_wrapper_attr("action_masks")()
                mask = flatten_mask(source_mask).reshape(self._mask_size)
            for component in self._mask_slices:
                if not mask[component].any():
                    mask[component] = True
            return mask
        return np.ones(self._mask_size, bool)

    def get_keys_to_action(self) -> KeyMap:
        """Return the key map that `gymnasium.utils.play` uses."""
        return build_absolute_key_map(self.game)

    def render(self) -> Any:
        return self._renderer.render(self.game, self.get_rendered_state())

    def close(self) -> None:
        self._renderer.close()
        with disable_pygame_quit(), guard_env(self.game.title, "in close()"):
            self.wrapped_env.close()

    def _describe_move(self, location: str) -> str:
        seed = "" if self._seed is None else f"seed {self._seed}, "
        return f"{location} ({seed}after move {self.moves})"

    def _render_and_observe(self) -> np.ndarray:
        if self.render_mode == "human":
            self.render()
        if self._functions.observation_function:
            return self._functions.compute_observation(self.get_state)
        return self.get_observation()


class GymnasiumSimulation(Simulation):
    """A one-seat simulation over the game's `GymnasiumAdapter`."""

    def __init__(
        self, game: GameSpec, rules: Options, seat_options: Sequence[Options] = ()
    ) -> None:
        self.env = cast(GymnasiumAdapter, game.make_env({**rules, "render_mode": "rgb_array"}))
        # `get_turn` calls the observation function, so that its error is the player's forfeit.
        self._seat_options = seat_options
        observation = seat_options[0].get("observation") if seat_options else None
        options = game.resolve_options({**rules, "observation": observation}) if observation else {}
        self._functions = EpisodeFunctions(game, options)
        self.active_seats: tuple[int, ...] = ()
        space = self.env.action_space
        self._choices = tuple(range(space.n)) if isinstance(space, Discrete) else ()
        self._seed: int | None = None
        self._action_history: list[Action] = []
        self._checksums: list[int] = []  # of the observation and the outcome, by move

    def reset(self, seed: int) -> None:
        self._checksums = []
        self._append_checksum(self.env.reset(seed=seed)[0])
        self.active_seats, self._seed, self._action_history = (0,), seed, []
        self._functions.start_episode(seed, self.env.get_state)

    def get_turn(self, seat: int) -> Turn:
        """Return the turn. Its state has no frame, because rendering would slow evaluation."""
        env = self.env
        if self._functions.observation_function:
            observation = self._functions.compute_observation(env.get_state)
        else:
            observation = env.get_observation()
        return Turn(seat, observation, env.action_masks(), env.get_state(), self._choices)

    def step(self, actions: Mapping[int, Action]) -> None:
        observation = self.env.step(actions[0])[0]
        self.active_seats = (0,) if self.env.is_running else ()
        if not self.env.supports_deepcopy:
            self._action_history.append(deepcopy(actions[0]))
            self._append_checksum(observation)

    def get_state(self) -> Any:
        return self.env.get_rendered_state()

    def get_outcomes(self) -> tuple[Outcome, ...]:
        return (Outcome(self.env.score, self.env.moves, self.env.ending),)

    def detect_divergence(self, timeout: float) -> bool:
        """Return whether a new env departs from this episode, within `timeout` seconds."""
        other = type(self)(self.env.game, self.env.rules)
        deadline = time.monotonic() + timeout
        with suppress(EnvError, EpisodeNotRunningError), closing(other.env):
            other.reset(cast(int, self._seed))
            for action in self._action_history:
                if time.monotonic() > deadline:
                    break
                other.step({0: action})
            return other._checksums != self._checksums[: len(other._checksums)]
        return True

    def _append_checksum(self, observation: np.ndarray) -> None:
        outcome = repr((self.env.score, self.env.ending)).encode()
        self._checksums.append(zlib.crc32(observation.tobytes(), zlib.crc32(outcome)))

    def copy(self) -> Self:
        if self.env.supports_deepcopy:
            return deepcopy(self)
        simulation = type(self)(self.env.game, self.env.rules, self._seat_options)
        if self._seed is not None:
            simulation.reset(self._seed)
        for action in self._action_history:
            simulation.step({0: action})
        return simulation
