"""A Gymnasium vector env that steps all its boards in one compiled call."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from game.core.errors import ArenaError
from game.core.options import Option
from game.core.seeds import validate_seed
from game.envs.batch import Batch
from game.envs.function_batch import apply_user_functions
from game.envs.rendering import RENDER_MODES, EnvRenderer
from game.envs.validation import EpisodeNotRunningError, validate_actions, validate_reset_options

Info = dict[str, Any]

_MAX_EPISODE_STEPS = Option("max_episode_steps", int, None, "step limit", bounds=(1, 2**31 - 1))


class BatchedEnv(VectorEnv):
    """Produces the same episodes as a `SyncVectorEnv` of single envs.

    For a game with several seats, actions, observations, rewards, action masks, `score` and
    `ending` have a seat axis after the board axis. `max_episode_steps` acts as Gymnasium's
    `TimeLimit`. With autoreset disabled, a finished board is frozen until `reset_mask`
    resets it.
    """

    make_batch: ClassVar[Any]  # the game's subclass of Batch
    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.batch: Batch = apply_user_functions(self.make_batch(num_envs, options))
        batch, seat_count = self.batch, self.batch.seat_count
        self.num_envs = num_envs
        self.max_episode_steps = _MAX_EPISODE_STEPS.parse_value(max_episode_steps)
        self._has_seat_axis = seat_count > 1
        # Indexing the batch's seat axis with an integer removes it.
        self._seat_index = slice(None) if self._has_seat_axis else 0
        self._action_shape = batch.get_points()[:, self._seat_index].shape
        self._action_count = int(batch.action_space.n)
        self.single_observation_space, self.single_action_space = (
            batch_space(space, seat_count) if self._has_seat_axis else space
            for space in (batch.observation_space, batch.action_space)
        )
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._get_observations = (
            batch.get_joint_observations if self._has_seat_axis else batch.get_observations
        )
        self.render_mode = render_mode
        self._autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {
            **self.metadata,
            "render_fps": batch.spec.watching_pace,
            "autoreset_mode": self._autoreset_mode,
        }
        self._renderer = EnvRenderer(render_mode)
        self._all_true = np.ones(num_envs, bool)
        self._ending_names = np.array([None, *batch.ending_names.values()], object)
        self._finished_indices: np.ndarray | None = None  # None until the first reset

    @property
    def states(self) -> list[Any]:
        """A snapshot of each board. Modifying them has no effect on the env."""
        return self.batch.get_states(self.batch.all_indices)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        validate_reset_options(options, accepted_keys=["reset_mask"])
        batch = self.batch
        indices = batch.all_indices
        if options:
            mask = np.asarray(options["reset_mask"], bool)
            if mask.shape != indices.shape:
                raise ArenaError(f"reset_mask must have shape {indices.shape}, got {mask.shape}.")
            indices = indices[mask]
        if seed is not None:
            seeds = self._expand_seeds(seed)
            seed_by_index = {i: value for i in indices.tolist() if (value := seeds[i]) is not None}
            batch.set_seeds(np.array(list(seed_by_index), int), list(seed_by_index.values()))
        batch.reset(indices)
        self._finished_indices = batch.games["ending"].nonzero()[0]
        return self._render_and_observe(), self._get_score_info()

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        if self._finished_indices is None:
            raise EpisodeNotRunningError
        batch, step_limit = self.batch, self.max_episode_steps
        actions = validate_actions(actions, self._action_shape, self._action_count)
        if step_limit is None:
            rewards = batch.step_all(actions)
        else:
            at_limit = (batch.games["moves"] >= step_limit).nonzero()[0]
            rewards = batch.step_except(actions, at_limit)
            self._finished_indices = np.union1d(self._finished_indices, at_limit)
        if self._autoreset_mode is AutoresetMode.NEXT_STEP:
            batch.reset(self._finished_indices)
        endings = batch.games["ending"].copy()
        done = endings.astype(bool)
        truncated = endings >= batch.first_truncation
        terminated = done ^ truncated
        info = self._get_score_info()
        finished = done.nonzero()[0]
        if len(finished):
            seat_endings = batch.get_endings()[:, self._seat_index]
            info["ending"] = np.empty(self._action_shape, object)
            info["ending"][finished] = self._ending_names[seat_endings[finished]]
            info["_ending"] = done
        if step_limit is not None:
            truncated |= batch.games["moves"] >= step_limit
            done = terminated | truncated
            finished = done.nonzero()[0]
        self._finished_indices = finished
        if len(finished) and self._autoreset_mode is AutoresetMode.SAME_STEP:
            info = self._reset_same_step(finished, done, info)
        return self._render_and_observe(), rewards, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        """Return each board's mask of legal, non-fatal actions."""
        batch = self.batch
        get_masks = batch.get_joint_masks if self._has_seat_axis else batch.get_action_masks
        return get_masks(batch.all_indices)

    def render(self) -> tuple[Any, ...] | None:
        """Return a frame per board. The `human` mode displays only the first board."""
        batch, render = self.batch, self._renderer.render
        if self.render_mode in ("human", None):
            return render(batch.spec, batch.get_state(0))
        return tuple(render(batch.spec, batch.get_state(i)) for i in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def _expand_seeds(self, seed: Any) -> list[int | None]:
        if np.ndim(seed) == 0:
            seed = range(validate_seed(seed), validate_seed(seed) + self.num_envs)
        if len(seed) != self.num_envs:
            raise ArenaError(f"seed must be one integer or {self.num_envs} seeds, got {len(seed)}.")
        return [None if value is None else validate_seed(value) for value in seed]

    def _render_and_observe(self) -> np.ndarray:
        if self.render_mode == "human":
            self.render()
        return self._get_observations(self.batch.all_indices)

    def _get_score_info(self) -> Info:
        points = self.batch.get_points()[:, self._seat_index].astype(np.int64)
        return {"score": self.batch.convert_points(points), "_score": self._all_true.copy()}

    def _reset_same_step(self, finished: np.ndarray, done: np.ndarray, final_info: Info) -> Info:
        final_info["score"] *= done[:, None] if self._has_seat_axis else done
        final_info["_score"] = done
        final_observations = np.empty(self.num_envs, object)
        final_observations[finished] = np.fromiter(self._get_observations(finished), object)
        self.batch.reset(finished)
        return self._get_score_info() | {
            "final_obs": final_observations,
            "_final_obs": done,
            "final_info": final_info,
            "_final_info": done,
        }
