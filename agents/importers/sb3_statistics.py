"""Finds and reads the statistics that `VecNormalize.save` wrote for a model."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agents.importers.sb3_archive import Sb3Model, report_parse_errors
from agents.importers.sb3_pickle import convert_array, read_records
from agents.importers.torch_file import MAX_BYTES
from agents.policies.preprocessing import NO_KEY, Arrays, get_statistic_names
from game.core.errors import ArenaError

NO_STATISTICS = Path("none")  # the value of --vecnormalize for unnormalized observations
# Removed from file names before they are compared, as in `ppo_vecnormalize_100_steps.pkl`.
_NAME_FILLER = re.compile(r"vec[_-]?norm(alize)?|stat(istic)?s|[\W_]")


@dataclass(frozen=True)
class Statistics:
    path: Path
    means: Arrays  # by key of the observation; empty for `norm_obs=False`
    variances: Arrays
    clip: float
    epsilon: float

    def get_tensors(self) -> Arrays:
        return {
            name: tensor
            for key, mean in self.means.items()
            for name, tensor in zip(
                get_statistic_names(key), (mean, self.variances[key]), strict=True
            )
        }


def read_statistics(path: Path) -> Statistics:
    with report_parse_errors(path, "a file from VecNormalize.save()"):
        if path.stat().st_size > MAX_BYTES:
            raise OverflowError(path)
        record = read_records(path.read_bytes())
        if record.class_name != "VecNormalize":
            raise ArenaError(
                f"it holds a {record.class_name!r:.60}, not a VecNormalize. Nothing in it was run"
            )
        fields = record.state
        moments = fields["obs_rms"] if fields["norm_obs"] else {}
        moments = moments if isinstance(moments, dict) else {NO_KEY: moments}
        means, variances = (
            {key: convert_array(value.state[name]) for key, value in moments.items()}
            for name in ("mean", "var")
        )
        for key, mean in means.items():
            if mean.shape != variances[key].shape or not np.isfinite(mean + variances[key]).all():
                raise ValueError(f"the statistics of {key!r} are invalid")
        clip, epsilon = (float(convert_array(fields[name])) for name in ("clip_obs", "epsilon"))
        return Statistics(path, means, variances, clip, epsilon)


def find_statistics(model_path: Path, model: Sb3Model) -> Statistics | None:
    """Return the statistics beside `model_path` that belong to `model`, or None.

    Files named after the model come first, then a generic name such as `vecnormalize.pkl`, then
    the only pickle beside the only zip.
    """
    if model.last_observations and not model.original_observations:
        return None  # it was trained without `VecNormalize`
    paths, model_paths = (sorted(model_path.parent.glob(name)) for name in ("*.pkl", "*.zip"))
    candidates = [
        *(path for path in paths if _reduce_name(path) == _reduce_name(model_path)),
        *model_path.with_suffix("").glob("vecnormalize.pkl"),  # the RL Zoo's layout
        *(path for path in paths if not _reduce_name(path)),
        *(paths if len(paths) == len(model_paths) == 1 and model.last_observations else ()),
    ]
    for path in candidates:
        with suppress(ArenaError):  # it is another pickle, such as a replay buffer
            if _fits_last_observations(statistics := read_statistics(path), model):
                return statistics
    return None


def _reduce_name(path: Path) -> str:
    return _NAME_FILLER.sub("", path.stem.lower())


def _fits_last_observations(statistics: Statistics, model: Sb3Model) -> bool:
    """Return False if the zip's last observations show that `statistics` are another model's."""
    if not model.family.is_off_policy:  # its two stored observations are from different steps
        return True
    for key, last in model.last_observations.items():
        original = model.original_observations[key].astype(float)
        if original.shape != last.shape:  # frames were stacked after normalization
            continue
        if key not in statistics.means:
            continue
        if statistics.means[key].shape != last.shape[1:]:
            return False
        scale = np.sqrt(statistics.variances[key] + statistics.epsilon)
        expected = ((original - statistics.means[key]) / scale).clip(
            -statistics.clip, statistics.clip
        )
        if np.abs(expected - last).sum() > np.abs(original - last).sum():
            return False
    return True
