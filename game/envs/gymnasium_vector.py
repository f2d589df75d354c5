"""The vector env of a game that has no compiled batch."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv


class MaskedVectorEnv(SyncVectorEnv):
    """A `SyncVectorEnv` with action masks, and a faster step under same-step autoreset."""

    def action_masks(self) -> np.ndarray:
        return np.array([env.get_wrapper_attr("action_masks")() for env in self.envs])

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Under same-step autoreset, the info describes only the episodes that have ended."""
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            return super().step(actions)
        actions = np.asarray(actions)
        actions = actions.tolist() if actions.ndim == 1 else actions  # an int validates faster
        results = [env.step(action) for env, action in zip(self.envs, actions, strict=True)]
        observations, rewards, terminated, truncated, infos = map(list, zip(*results, strict=True))
        vector_info: dict[str, Any] = {}
        for index, env in enumerate(self.envs):
            if terminated[index] or truncated[index]:
                final = {"final_obs": observations[index], "final_info": infos[index]}
                self._add_info(vector_info, final, index)
                observations[index] = env.reset()[0]
        self._env_obs = observations  # a partial reset reads it
        return (
            np.array(observations),
            np.array(rewards),
            np.array(terminated),
            np.array(truncated),
            vector_info,
        )
