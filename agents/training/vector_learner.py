"""The base class of learners that step several envs at once."""

from collections.abc import Sequence

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv

from agents.training.learner import Learner
from game.core.errors import ArenaError
from game.core.options import Options


class VectorEnvLearner(Learner):
    def make_vector_env(self, env_count: int, options: Options) -> VectorEnv:
        return self.spec.make_vector_env(env_count, options, AutoresetMode.SAME_STEP)

    def make_variant_envs(self, env_count: int, variants: Sequence[Options]) -> list[VectorEnv]:
        """Divide `env_count` envs among `variants`, each of which overrides some options."""
        if env_count < len(variants):
            raise ArenaError(
                f"boards must be at least {len(variants)}, the length of mix, not {env_count}."
            )
        partitions = np.array_split(range(env_count), len(variants))
        envs = [
            self.make_vector_env(len(partition), {**self.options, **variant})
            for partition, variant in zip(partitions, variants, strict=True)
        ]
        if len({env.single_observation_space.shape for env in envs}) > 1:
            raise ArenaError("This observation differs in shape across the mix. Add --set mix=")
        if self.settings.is_masked and isinstance(envs[0].single_action_space, Box):
            raise ArenaError("masked=true does not apply to Box actions. Add --set masked=false.")
        return envs

    def has_action_rows(self, env: VectorEnv) -> bool:
        """Return whether the actor maps each action's feature row to that action's score."""
        shape = env.single_observation_space.shape or ()
        if self.options.get("observation") != "features" or len(shape) != 2:
            return False
        return not self.initial_policy or self.initial_policy.actor.input_size == shape[1]
