"""Runs a user's wrappers as in training, over an episode that the arena steps.

A wrapper's `step` calls its env's `step` and expects the result at once, but the arena has that
result only at the next turn. So the wrappers run as a coroutine, on a thread that blocks inside
`SeatEnv.step`. Only one of the two threads runs at a time.
"""

import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple, Self

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, Space, unflatten

from agents.specs.card import Card
from game.core.errors import PlayerError
from game.core.options import Options, resolve_options
from game.core.player import Action, Turn
from game.core.simulation import Simulation
from game.core.spec import GameSpec
from game.runtime.user_code import format_code_name, load_code, report_user_errors

_STOP = object()


@dataclass(frozen=True)
class BaseEnvSpec:
    """The env under an agent's wrappers."""

    game: GameSpec
    options: Options  # rule and learner options
    uses_source_env: bool  # the Gymnasium env that `game` adapts, instead of `game.make_env`

    @classmethod
    def from_card(cls, game: GameSpec, card: Card, rules: Options) -> Self:
        options = resolve_options(game.learner_options, card.options, read_files=False)
        return cls(game, {**game.rules(), **options, **rules}, card.uses_source_env)

    def get_observation_space(self) -> Space:
        if self.uses_source_env:
            return self.game.describe_source_env(self.rules).source_observation_space
        return self.game.observation_space(self.options)

    def get_action_space(self) -> Space:
        if self.uses_source_env:
            return self.game.describe_source_env(self.rules).source_action_space
        if isinstance(space := self.game.action_space(self.rules), Discrete):
            return Discrete(self.game.count_choices(*self.game.split_options(self.options)))
        return space

    @property
    def rules(self) -> Options:
        return self.game.split_options(self.options)[0]

    def get_observation(self, turn: Turn) -> Any:
        """Return the observation of this env that corresponds to `turn`."""
        if not self.uses_source_env or isinstance(space := self.get_observation_space(), Box):
            return turn.observation
        if hasattr(turn.state, "observation"):
            return turn.state.observation
        return unflatten(space, turn.observation)

    def make_simulation(self, seed: int) -> Simulation:
        seat_options = [self.game.split_options(self.options)[1]] * self.game.seat_count(self.rules)
        simulation = self.game.make_simulation(self.rules, seat_options)
        simulation.reset(seed)
        return simulation

    def make_replica(self) -> gymnasium.Env | None:
        """Return a private copy of the env, or None if the game has several seats."""
        if self.game.seat_count(self.rules) > 1:
            return None
        if not self.uses_source_env:
            return self.game.make_env({**self.options, "render_mode": "rgb_array"})
        render_mode = self.game.describe_source_env(self.rules).render_mode
        return self.game.make_source_env(self.rules, render_mode)


class SeatEnv(gymnasium.Env):
    """One seat of an episode. Observations come from its turns.

    A replica of the env, stepped with the same actions, supplies rewards, infos and `unwrapped`.
    """

    def __init__(self, base: BaseEnvSpec, turn: Turn, seed: int, exchange: Callable) -> None:
        self.observation_space = deepcopy(base.get_observation_space())
        self.action_space = deepcopy(base.get_action_space())
        self.has_diverged = False  # whether the replica has had another observation than a turn
        self._base, self._turn, self._seed, self._exchange = base, turn, seed, exchange
        self._info: dict | None = None  # of the last step
        self._replica = base.make_replica()
        if self._replica:
            self.metadata, self.render_mode = self._replica.metadata, self._replica.render_mode
            self.spec = self._replica.spec
        else:
            simulation: Any = base.make_simulation(0)  # a `BatchSimulation`
            self._orient_states = simulation.batch.orient_states

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not self._replica:
            raise AttributeError(f"the env has no attribute {name!r}")
        return self._get_replica().get_wrapper_attr(name)

    @property
    def unwrapped(self) -> Any:
        return self._get_replica().unwrapped if self._replica else self

    @property
    def state(self) -> Any:
        if self._replica:
            return self.unwrapped.state
        return self._orient_states([self._turn.state], self._turn.seat)[0]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        if options:
            raise ValueError(f"a wrapper cannot pass the reset options {options!r:.60}")
        if self._info is not None:  # a wrapper has ended its episode, but the game continues
            return deepcopy(self._base.get_observation(self._turn)), self._info
        super().reset(seed=self._seed)
        observation, info = self._replica.reset(seed=self._seed) if self._replica else (None, {})
        return self._observe_turn(observation), info

    def step(self, action: Action) -> tuple[Any, Any, bool, bool, dict]:
        self._turn, played_action = self._exchange(InnerAction(action))
        observation, reward, info = None, 0.0, dict[str, Any]()
        if self._replica and not self.has_diverged:
            observation, reward, _, _, info = self._replica.step(played_action)  # type: ignore[assignment]
        self._info = info
        return self._observe_turn(observation), reward, False, False, info

    def render(self) -> Any:
        return self._replica and self._get_replica().render()

    def action_masks(self) -> np.ndarray:
        return self._turn.get_action_mask()

    def _observe_turn(self, replica_observation: Any) -> Any:
        observation = self._base.get_observation(self._turn)
        if self._replica and self._turn.history and not _is_equal(observation, replica_observation):
            self.has_diverged = True
        return deepcopy(observation)  # a wrapper may modify it in place

    def _get_replica(self) -> Any:
        if self.has_diverged:
            raise RuntimeError(
                "env.unwrapped is unavailable, because the env does not reproduce from its seed "
                "or a wrapper has modified it"
            )
        return self._replica


class InnerAction(NamedTuple):
    """The innermost wrapper has called `SeatEnv.step(action)`."""

    action: Action


class OuterObservation(NamedTuple):
    """The outermost wrapper has returned `observation`."""

    observation: Any
    masks: np.ndarray


class WrappedEnv:
    """`event` is what the wrappers wait on: answer it with `send_action` or `send_turn`."""

    def __init__(self, base: BaseEnvSpec, wrappers: Sequence[str], turn: Turn, seed: int) -> None:
        requests, events = self._requests, self._events = SimpleQueue[Any](), SimpleQueue[Any]()

        def exchange(event: Any) -> Any:
            events.put(event)
            if (request := requests.get()) is _STOP:
                raise GeneratorExit
            return request

        self.seat_env = SeatEnv(base, turn, seed, exchange)
        self.label = ", ".join(map(format_code_name, wrappers))
        self.outer_env = apply_wrappers(self.seat_env, wrappers)
        Thread(target=_run_episode, args=(self.outer_env, seed, exchange), daemon=True).start()
        weakref.finalize(self, requests.put, _STOP)
        self._receive_event()

    def send_action(self, action: Action) -> None:
        """Answer an `OuterObservation`."""
        self._requests.put(action)
        self._receive_event()

    def send_turn(self, turn: Turn, played_action: Action) -> None:
        """Answer an `InnerAction` with the action that was played, and the turn that followed."""
        self._requests.put((turn, played_action))
        self._receive_event()

    def _receive_event(self) -> None:
        event = self._events.get()
        if isinstance(event, BaseException):
            with report_user_errors(self.label):
                raise event
        self.event: InnerAction | OuterObservation = event


def make_wrapped_env(base: BaseEnvSpec, wrappers: Sequence[str]) -> gymnasium.Env:
    """Return the outermost wrapper for its spaces. It cannot be stepped."""
    turn = base.make_simulation(0).get_turn(0)
    return apply_wrappers(SeatEnv(base, turn, 0, lambda event: (turn, event.action)), wrappers)


def apply_wrappers(env: gymnasium.Env, wrappers: Sequence[str]) -> gymnasium.Env:
    for reference in wrappers:
        wrap_env, name = load_code(reference), format_code_name(reference)
        with report_user_errors(name):
            inner_env, env = env, wrap_env(env)
        if not isinstance(env, gymnasium.Env):
            raise PlayerError(f"{name} must return a Gymnasium env, got {env!r:.60}.")
        if inner_env not in list_layers(env):
            raise PlayerError(f"{name} must wrap the env that it receives, not create another.")
    return env


def list_layers(env: gymnasium.Env) -> list[gymnasium.Env]:
    """Return `env` and the envs that it wraps, the outermost first."""
    inner_env = vars(env).get("env")
    return [env, *(list_layers(inner_env) if isinstance(inner_env, gymnasium.Env) else ())]


def _run_episode(env: Any, seed: int, exchange: Callable) -> None:
    with suppress(GeneratorExit):
        try:
            observation, _ = env.reset(seed=seed)
            while True:
                masks = np.ravel(env.get_wrapper_attr("action_masks")()).astype(bool)
                action = exchange(OuterObservation(observation, masks))
                observation, _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    observation, _ = env.reset()
        except (Exception, SystemExit) as error:
            while True:
                exchange(error)


def _is_equal(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return all(_is_equal(value, second.get(key)) for key, value in first.items())
    if isinstance(first, tuple) and isinstance(second, tuple):
        return all(map(_is_equal, first, second, strict=False))
    if isinstance(first, np.ndarray) and second is not None:
        second = np.asarray(second, first.dtype)
    return np.array_equal(first, second)
