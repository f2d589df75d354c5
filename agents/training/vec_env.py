"""Stable-Baselines3's VecEnv over Gymnasium vector envs."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from agents.training.training_env import assign_next_seeds, reset_episodes
from game.core.errors import ArenaError
from game.envs.validation import validate_reset_options


def make_vec_env(env_id: str, n_envs: int, seed: int | None = None, **options: Any) -> ArenaVecEnv:
    """Return a VecEnv of `n_envs` boards of "Arena/Snake-v0" or "Arena/Park-v0"."""
    env = ArenaVecEnv(
        gymnasium.make_vec(env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
    )
    if seed is not None:
        env.seed(seed)
    return env


class ArenaVecEnv(VecEnv):
    """Concatenates vector envs that have equal spaces and same-step autoreset.

    An env's info is empty until its episode ends. Then it holds `terminal_observation`,
    `TimeLimit.truncated`, `score`, `ending` and, as from SB3's Monitor, `episode`.
    """

    def __init__(self, *vector_envs: VectorEnv) -> None:
        if any(
            env.metadata.get("autoreset_mode") is not AutoresetMode.SAME_STEP for env in vector_envs
        ):
            raise ArenaError("SB3 needs envs made with autoreset_mode=AutoresetMode.SAME_STEP.")
        self.vector_envs = vector_envs
        stops = np.cumsum([env.num_envs for env in vector_envs]).tolist()
        self._slices = [
            slice(stop - env.num_envs, stop) for env, stop in zip(vector_envs, stops, strict=True)
        ]
        self._env_by_index = [env for env in vector_envs for _ in range(env.num_envs)]
        super().__init__(
            stops[-1], vector_envs[0].single_observation_space, vector_envs[0].single_action_space
        )
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, int)
        self._start_time = time.monotonic()

    def reset(self) -> np.ndarray:
        pending_options = self._options
        self._reset_options()
        for options in pending_options:
            validate_reset_options(options)
        observations = [
            self.reset_vector_env(env, self._seeds[env_slice.start])
            for env, env_slice in zip(self.vector_envs, self._slices, strict=True)
        ]
        self._reset_seeds()
        self._returns[:] = self._lengths[:] = 0
        return np.concatenate(observations)

    def reset_vector_env(self, env: VectorEnv, seed: int | None) -> np.ndarray:
        """Reset one of `vector_envs` and return its observations."""
        return env.reset(seed=seed)[0]

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        results = []
        for env, env_slice in zip(self.vector_envs, self._slices, strict=True):
            observations, rewards, terminated, truncated, info = env.step(self._actions[env_slice])
            done = terminated | truncated
            for index in done.nonzero()[0]:
                final_info = info["final_info"]
                infos[env_slice.start + index] = {
                    "terminal_observation": info["final_obs"][index],
                    "TimeLimit.truncated": bool(truncated[index] and not terminated[index]),
                    **{
                        key: final_info[key][index]
                        for key in ("score", "ending")
                        if key in final_info and final_info[key][index] is not None
                    },
                }
            results.append((observations, rewards, done))
        observations, rewards, dones = map(np.concatenate, zip(*results, strict=True))
        self._returns += rewards
        self._lengths += 1
        for index in dones.nonzero()[0]:
            infos[index]["episode"] = {
                "r": round(float(self._returns[index]), 6),
                "l": int(self._lengths[index]),
                "t": round(time.monotonic() - self._start_time, 6),
            }
            self._returns[index] = self._lengths[index] = 0
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> np.ndarray:
        return np.concatenate([env.unwrapped.action_masks() for env in self.vector_envs])  # type: ignore[attr-defined]

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        """Call `action_masks` or `render`, the only per-env methods of a vector env."""
        if method_name == "action_masks":
            masks = self.action_masks()
            return masks if indices is None else masks[list(self._get_indices(indices))]
        if method_name == "render":
            frames = self.get_images()
            return [frames[index] for index in self._get_indices(indices)]
        raise AttributeError(f"method_name must be action_masks or render, not {method_name!r}.")

    def get_images(self) -> Sequence[np.ndarray | None]:
        return [
            frame  # type: ignore[misc]
            for env in self.vector_envs
            for frame in env.render() or [None] * env.num_envs
        ]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return the attribute as a single env would have it."""
        return [self._get_env_attribute(attr_name, i) for i in self._get_indices(indices)]

    def _get_env_attribute(self, name: str, index: int) -> Any:
        if name in ("action_masks", "render"):
            return lambda: self.env_method(name, indices=index)[0]
        if name in ("observation_space", "action_space"):
            name = f"single_{name}"
        return getattr(self._env_by_index[index].unwrapped, name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"Cannot set {attr_name!r}: options are fixed at construction.")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Report only Monitor, so that SB3's evaluation reads the `episode` info."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def close(self) -> None:
        for env in self.vector_envs:
            env.close()


class TrainingVecEnv(ArenaVecEnv):
    """Seeds episodes as `TrainingEnv` does. Call `seed` before `reset`, as SB3's algorithms do."""

    def seed(self, seed: int | None = None) -> Sequence[None]:
        self._rng = np.random.default_rng(seed)
        return [None] * self.num_envs

    def reset(self) -> np.ndarray:
        observations = super().reset()
        self._assign_next_seeds()
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        result = super().step_wait()
        self._assign_next_seeds()
        return result

    def reset_vector_env(self, env: VectorEnv, seed: int | None) -> np.ndarray:
        return reset_episodes(env, self._rng)

    def _assign_next_seeds(self) -> None:
        for env in self.vector_envs:
            assign_next_seeds(env, self._rng)
