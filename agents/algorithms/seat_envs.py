"""Vector envs over a multiplayer game, in which each env is one seat of one board."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from agents.policies.mlp import MlpPolicy
from agents.policies.player import PolicyPlayer
from game.core.match import Entrant, hash_turn
from game.core.options import Options
from game.core.player import Player, Turn
from game.core.spec import GameSpec
from game.envs.batch import Batch
from game.envs.function_batch import apply_user_functions
from game.envs.game_record import RUNNING


class SeatVectorEnv(VectorEnv, ABC):
    """A board is reset in the step that ends the episode of any of its learner seats.

    That truncates the board's other learner seat, if it is still active. The move limit decides a
    result, so it counts as termination.
    """

    def __init__(
        self, spec: GameSpec, is_learner: np.ndarray, seat_options: Sequence[Options]
    ) -> None:
        """`is_learner` is a (boards, seats) mask. The learner has the first of `seat_options`."""
        make_batch = resolve_name(str(spec.batched_env)).make_batch
        self.batch: Batch = apply_user_functions(make_batch(len(is_learner), *seat_options))
        self._is_learner = is_learner
        self._board_by_env = is_learner.nonzero()[0]
        self.num_envs = len(self._board_by_env)
        self.single_observation_space = self.batch.observation_space
        self.single_action_space = self.batch.action_space
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, Any]:
        batch = self.batch
        if seed is not None:
            batch.set_seeds(batch.all_indices, (seed + batch.all_indices).tolist())
        batch.reset(batch.all_indices)
        return self._update_observations(), {}

    def step(self, actions: np.ndarray) -> tuple[Any, ...]:
        batch, is_learner = self.batch, self._is_learner
        joint_actions = np.zeros(is_learner.shape, np.int64)
        joint_actions[is_learner] = actions
        self._write_opponent_actions(joint_actions)
        rewards = batch.step_all(joint_actions)[is_learner]
        has_ended = (batch.get_endings() != RUNNING) & is_learner
        is_finished = has_ended.any(axis=1)
        terminated = has_ended[is_learner]
        truncated = is_finished[self._board_by_env] & ~terminated
        final_info = {"score": batch.convert_points(batch.get_points()[is_learner])}
        final_observations = self._update_observations() if truncated.any() else None
        batch.reset(is_finished.nonzero()[0])
        observations = self._update_observations()
        # Learners read `final_obs` only to bootstrap the value of a truncated episode.
        info = {
            "final_obs": observations if final_observations is None else final_observations,
            "final_info": final_info,
        }
        return observations, rewards, terminated, truncated, info

    @abstractmethod
    def action_masks(self) -> np.ndarray: ...

    @abstractmethod
    def _update_observations(self) -> np.ndarray:
        """Observe the current boards, and return the observations of the learner seats."""

    @abstractmethod
    def _write_opponent_actions(self, joint_actions: np.ndarray) -> None:
        """Fill in the other seats of (boards, seats) `joint_actions`."""


class SelfPlayEnv(SeatVectorEnv):
    """`pool_share` of the envs are the only learner seat of their board; the rest are paired.

    Policies in `pool` take the other seats. The caller may modify `pool` at any time. Its policies
    must have the learner's `options`.
    """

    def __init__(
        self,
        spec: GameSpec,
        env_count: int,
        pool_share: float,
        pool: list[MlpPolicy],
        options: Options,
    ) -> None:
        seat_count = spec.seat_count(spec.resolve_options(options))
        pair_count = int(env_count * (1 - pool_share) / 2) if seat_count > 1 else 0
        # The game is symmetric, so the learner can always take the first seats.
        is_learner = np.zeros((env_count - pair_count, seat_count), bool)
        is_learner[:, 0] = is_learner[:pair_count, :2] = True
        super().__init__(spec, is_learner, [options])
        self._pool = pool
        self._pool_seats = np.argwhere(~is_learner)  # rows of (board, seat)

    def action_masks(self) -> np.ndarray:
        return self._joint_masks[self._is_learner]

    def _update_observations(self) -> np.ndarray:
        batch = self.batch
        self._joint_observations = batch.get_joint_observations(batch.all_indices)
        self._joint_masks = batch.get_joint_masks(batch.all_indices)
        return self._joint_observations[self._is_learner]

    def _write_opponent_actions(self, joint_actions: np.ndarray) -> None:
        # Snapshots are appended to the pool, so each one's range of boards shifts only slightly.
        partitions = np.array_split(self._pool_seats, len(self._pool))
        for opponent, rows in zip(self._pool, partitions, strict=True):
            if len(rows):
                seats = tuple(rows.T)
                joint_actions[seats] = opponent.predict(
                    self._joint_observations[seats], self._joint_masks[seats]
                ).actions


class FixedOpponentEnv(SeatVectorEnv):
    """The learner has seat 0 of each board, and each of `opponents` has one of the others.

    All boards share the opponents, so these must be stateless.
    """

    def __init__(
        self, spec: GameSpec, env_count: int, opponents: Sequence[Entrant], options: Options
    ) -> None:
        rules, _ = spec.split_options(spec.resolve_options(options))
        is_learner = np.zeros((env_count, 1 + len(opponents)), bool)
        is_learner[:, 0] = True
        super().__init__(spec, is_learner, [options, *({**o.options, **rules} for o in opponents)])
        self._players = [opponent.player for opponent in opponents]

    def action_masks(self) -> np.ndarray:
        return self.batch.get_action_masks(self.batch.all_indices)

    def _update_observations(self) -> np.ndarray:
        return self.batch.get_observations(self.batch.all_indices)

    def _write_opponent_actions(self, joint_actions: np.ndarray) -> None:
        for seat, player in enumerate(self._players, 1):
            if len(indices := np.flatnonzero(self.batch.get_endings()[:, seat] == RUNNING)):
                joint_actions[indices, seat] = self._select_actions(player, indices, seat)

    def _select_actions(self, player: Player, indices: np.ndarray, seat: int) -> Any:
        """Return the actions of `player`, in its own controls, on the boards at `indices`."""
        batch = self.batch
        observations = batch.get_observations(indices, seat)
        if isinstance(player, PolicyPlayer) and player.is_batchable:
            masks = batch.get_action_masks(indices, seat)
            return player.policy.predict(observations, masks).actions
        actions = []
        for observation, legal, state, choices, (seed, move) in zip(
            observations,
            batch.get_legal_actions(indices)[:, seat],
            batch.get_states(indices),
            batch.get_choices(indices, seat).tolist(),
            batch.games[["seed", "moves"]][indices].tolist(),
            strict=True,
        ):
            luck = hash_turn(seed, seat, move)
            turn = Turn(seat, observation, legal, state, tuple(choices), move, luck)
            actions.append(choices.index(player.act(turn)))
        return actions
