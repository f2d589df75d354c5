"""A run's budget and progress, which are stored in the metadata of checkpoint.safetensors."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import safetensors.numpy
from msgspec import Meta, field

from agents.training.job import make_corruption_error
from game.core.errors import ArenaError
from game.runtime.files import write_atomically

_METADATA_KEY = "tally"


class RunState(msgspec.Struct):
    """A run's budget and progress. A field's `name` is its stored key, and must never change.

    One of the two limits is infinite, which `json` can encode and `msgspec.json` cannot.
    """

    max_steps: Annotated[float, Meta(gt=0)] = field(name="step_limit")
    max_seconds: Annotated[float, Meta(gt=0)] = field(name="second_limit")
    step_count: Annotated[int, Meta(ge=0)] = field(name="steps", default=0)
    elapsed_seconds: Annotated[float, Meta(ge=0)] = field(name="seconds", default=0.0)
    latest_score: float = field(name="score", default=-math.inf)
    best_score: float = field(name="best", default=-math.inf)

    @property
    def progress(self) -> float:
        """The fraction of the budget that is used."""
        fraction = max(self.step_count / self.max_steps, self.elapsed_seconds / self.max_seconds)
        return min(fraction, 1.0)


def write_checkpoint_file(path: Path, state: RunState, tensors: dict[str, np.ndarray]) -> None:
    tensors = {key: np.array(array, order="C") for key, array in tensors.items()}
    metadata = {_METADATA_KEY: json.dumps(msgspec.to_builtins(state))}
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(safetensors.numpy.save(tensors, metadata))


@contextmanager
def open_checkpoint_file(path: Path) -> Iterator[tuple[RunState, Any]]:
    """Yield the state and the tensor reader. A parse error in the block becomes an ArenaError."""
    try:
        with safetensors.safe_open(path, "numpy", backend="pread") as file:
            yield msgspec.convert(json.loads(file.metadata()[_METADATA_KEY]), RunState), file
    except OSError as error:
        raise ArenaError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise make_corruption_error(path, " ".join(str(error).split())) from None
