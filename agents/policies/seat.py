"""An agent's state in one seat of one episode: its wrappers, stacked frames and LSTM state."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, Space
from gymnasium.vector.utils import concatenate, create_empty_array

from agents.policies.policy import Policy, Prediction
from agents.policies.wrapped_env import BaseEnvSpec, InnerAction, OuterObservation, WrappedEnv
from agents.specs.spaces import format_space
from game.core.errors import PlayerError
from game.core.match import hash_turn
from game.core.player import Action, History, Turn
from game.core.simulation import replay_actions
from game.core.spec import GameSpec
from game.envs.validation import validate_action
from game.runtime.user_code import report_user_errors

_MAX_STEPS_PER_TURN = 100  # of wrappers that return without stepping their env


class SeatState:
    """`observations`, `input_state` and `prediction` describe the policy's latest decision."""

    def __init__(self, policy: Policy, game: GameSpec, history: History, sample: bool) -> None:
        self.history = history
        self.turn: Turn | None = None
        self._policy, self._card, self._sample = policy, policy.card, sample
        self._base = BaseEnvSpec.from_card(game, self._card, history.rules)
        self._wrapped_env: WrappedEnv | None = None
        self._recorded_turns: Iterator[Turn] | None = None
        self._next_state: Any = None

    def catch_up(self, turn: Turn) -> None:
        """Observe `turn`, after recomputing any turns since the last observed one."""
        actions = self.history.seat_actions[turn.seat]
        while (move := self.turn.move + 1 if self.turn else 0) <= turn.move:
            next_turn = turn if move == turn.move else self._recompute_turn(turn, move)
            self.observe_turn(next_turn, actions[move - 1] if move else None)

    def observe_turn(self, turn: Turn, played_action: Action | None = None) -> None:
        """Advance to `turn`. `played_action` led to it, and defaults to the agent's own."""
        if not self._card.wrappers:
            self.turn = turn
            self._predict(self._base.get_observation(turn), turn.get_action_mask())
            return
        if env := self._wrapped_env:
            action = self._to_env_action(
                self.get_action() if played_action is None else played_action
            )
            if isinstance(env.event, OuterObservation) and not self._card.wrappers_change_actions:
                env.send_action(action)  # the wrappers see a human's action after a take-over
            self.get_action()
            env.send_turn(turn, action)
        else:
            env = WrappedEnv(self._base, self._card.wrappers, turn, self.history.seed)
        self.turn, self._wrapped_env = turn, env
        if isinstance(env.event, OuterObservation):
            self._predict(*env.event)

    def get_action(self) -> Action:
        """Return the absolute action for the last observed turn."""
        assert self.turn
        action = self.prediction.actions[0]
        if env := self._wrapped_env:
            action = self._step_wrappers(env)
        return self.turn.choices[action] if self.turn.choices else action

    def _step_wrappers(self, env: WrappedEnv) -> Action:
        for _ in range(_MAX_STEPS_PER_TURN):
            if isinstance(env.event, InnerAction):
                return convert_inner_action(env)
            space = env.outer_env.action_space
            env.send_action(self.prediction.actions[0] + _get_start(space))
            if isinstance(env.event, OuterObservation):
                self._predict(*env.event)
        raise PlayerError(f"{env.label} does not call env.step for the agent's action.")

    def _to_env_action(self, absolute_action: Action) -> Action:
        assert self.turn and self._wrapped_env
        if not (choices := self.turn.choices):
            return absolute_action
        # Relative controls cannot turn back, which has the effect of the middle action, straight.
        index = choices.index(absolute_action) if absolute_action in choices else len(choices) // 2
        return index + _get_start(self._wrapped_env.seat_env.action_space)

    def _predict(self, observation: Any, masks: np.ndarray) -> None:
        assert self.turn
        if space := self._card.decoded_observation_space:
            self.observations = batch_observation(space, observation)
        else:
            self.observations = observation[None]
        self.input_state = self._next_state
        self.prediction: Prediction = self._policy.predict(
            self.observations,
            masks[None] if masks.size == self._policy.action_count else None,
            self.input_state,
            np.random.default_rng(self.turn.luck) if self._sample else None,
        )
        self._next_state = self.prediction.state

    def _recompute_turn(self, current_turn: Turn, move: int) -> Turn:
        if not self._recorded_turns:
            self._recorded_turns = _replay_turns(self._base, self.history, current_turn.seat)
        turns = (turn for turn in self._recorded_turns if turn.move == move)
        # An env that does not reproduce from its seed may end before `move`.
        return next(turns, None) or replace(current_turn, move=move)


def _replay_turns(base: BaseEnvSpec, history: History, seat: int) -> Iterator[Turn]:
    simulation = base.make_simulation(history.seed)
    for move in replay_actions(simulation, history.seat_actions):
        turn = simulation.get_turn(seat)
        turn.move, turn.luck, turn.history = move, hash_turn(history.seed, seat, move), history
        yield turn


def convert_inner_action(env: WrappedEnv) -> Action:
    """Return the pending `InnerAction` of `env`, validated. A Discrete one is an index from 0."""
    assert isinstance(env.event, InnerAction)
    space, action = env.seat_env.action_space, env.event.action
    with report_user_errors(env.label):
        if isinstance(space, Box):  # rescaling can exceed a bound by a rounding error
            action = (
                np.asarray(action, space.dtype).reshape(space.shape).clip(space.low, space.high)
            )
        return validate_action(action, space) - _get_start(space)


def batch_observation(space: Space, observation: Any) -> Any:
    """Return a batch of one `observation` in the dtypes of `space`, as SB3's `DummyVecEnv` does."""
    try:
        if isinstance(space, Dict):
            return {key: batch_observation(space[key], observation[key]) for key in space}
        if space.shape is None:
            batch: Any = create_empty_array(space)
            return concatenate(space, [observation], batch)
        if np.isnan(array := np.asarray(observation, float)).any():
            raise ValueError("it contains NaN")
        axes = tuple(size for size in space.shape if size != 1)
        if min(array.ndim, len(axes)) > 1 and array.squeeze().shape != axes:
            raise ValueError(f"its shape is {array.shape}")  # reshaping would reorder its elements
        return array.astype(space.dtype).reshape(1, *space.shape)
    except (LookupError, TypeError, ValueError) as error:
        raise PlayerError(
            f"The agent's observation is not in {format_space(space)}: {error}."
        ) from None


def _get_start(space: Space) -> int:
    return int(space.start) if isinstance(space, Discrete) else 0
