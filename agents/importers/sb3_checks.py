"""Rejects a model whose zip shows that it was trained on other inputs than the matched env's."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from agents.importers.matching import SpaceMatch
from agents.importers.sb3_archive import Sb3Model
from agents.importers.sb3_normalization import NormalizationDetector
from agents.importers.sb3_statistics import NO_STATISTICS
from agents.policies.preprocessing import NO_KEY
from agents.specs.spaces import format_space
from game.core.errors import ArenaError


def validate_unnormalized(match: SpaceMatch, model: Sb3Model) -> None:
    """Raise ArenaError if the last inputs of `model` came through `VecNormalize`."""
    detector, is_off_policy = NormalizationDetector(match), model.family.is_off_policy
    for key, original in model.original_observations.items():
        last = model.last_observations.get(key)
        if (
            not is_off_policy
            if last is None
            else detector.is_normalized(key, last, original, is_off_policy=is_off_policy)
        ):
            raise ArenaError(
                f"{match.request.path} was trained behind VecNormalize, whose statistics are not "
                "in the zip. Give the file that VecNormalize.save() wrote: --vecnormalize FILE. "
                f"If its observations were not normalized, give --vecnormalize {NO_STATISTICS}."
            )


def validate_one_hot(match: SpaceMatch, model: Sb3Model) -> None:
    """Raise ArenaError if `model` takes a Discrete observation as a Box that is not one-hot."""
    path, game = match.request.path, match.base.game
    is_plain = not match.wrappers and not match.request.overrides.get("observation")
    source_env = game.source_env_id and is_plain and game.make_source_env(match.base.rules)
    last = model.last_observations.get(NO_KEY)
    if (
        last is not None
        and source_env
        and isinstance(source_env.observation_space, Discrete)
        and isinstance(model.observation_space, Box)
        and not (
            np.isin(last, (0, 1)).all()
            and np.isin(last.sum(axis=1), range(1, match.request.frame_stack + 1)).all()
        )
    ):
        raise ArenaError(
            f"{path} was trained on another game: its {format_space(model.observation_space)} "
            f"observations are not one-hot, as those of {game.id}'s "
            f"{source_env.observation_space} are."
        )
