"""A Gymnasium env over a batch of one board."""

from typing import Any, ClassVar

import gymnasium
import numpy as np

from game.core.seeds import validate_seed
from game.envs.batch import Batch
from game.envs.function_batch import apply_user_functions
from game.envs.key_map import KeyMap, build_absolute_key_map
from game.envs.rendering import RENDER_MODES, EnvRenderer
from game.envs.validation import EpisodeNotRunningError, validate_action, validate_reset_options


class SingleEnv(gymnasium.Env[np.ndarray, Any]):
    make_batch: ClassVar[Any]  # the game's subclass of Batch
    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.batch: Batch = apply_user_functions(self.make_batch(1, options))
        self.observation_space = self.batch.observation_space
        self.action_space = self.batch.action_space
        self.metadata = {**self.metadata, "render_fps": self.batch.spec.watching_pace}
        self.render_mode = render_mode
        self._renderer = EnvRenderer(render_mode)
        self._is_running = False

    @property
    def state(self) -> Any:
        """A snapshot of the game. Modifying it has no effect on the env."""
        return self.batch.get_state(0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        validate_reset_options(options)
        batch = self.batch
        if seed is not None:
            super().reset(seed=validate_seed(seed))
            batch.set_seeds(batch.all_indices, [seed])
        batch.reset(batch.all_indices)
        self._is_running = True
        if self.render_mode == "human":
            self.render()
        return batch.get_observations(batch.all_indices)[0], {"score": batch.convert_points(0)}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._is_running:
            raise EpisodeNotRunningError
        batch = self.batch
        reward, points, ending = batch.step_first(validate_action(action, batch.action_space))
        observation = batch.get_observations(batch.all_indices)[0]
        info = {"score": batch.convert_points(points)}
        if self.render_mode == "human":
            self.render()
        if not ending:
            return observation, reward, False, False, info
        self._is_running = False
        info["ending"] = batch.ending_names[ending]
        truncated = ending >= batch.first_truncation
        return observation, reward, not truncated, truncated, info

    def action_masks(self) -> np.ndarray:
        """Return the mask of legal, non-fatal actions. It is all true if there are none."""
        return self.batch.get_action_masks(self.batch.all_indices)[0]

    def get_keys_to_action(self) -> KeyMap:
        """Return the key map that `gymnasium.utils.play` uses."""
        return build_absolute_key_map(self.batch.spec)

    def render(self) -> Any:
        return self._renderer.render(self.batch.spec, self.state)

    def close(self) -> None:
        self._renderer.close()
