"""A run's TensorBoard log."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

SCORE_TAG = "validation/score"


class ScalarLog:
    """Writes nothing without a `directory`, or without TensorBoard, from the `train` extra."""

    def __init__(self, directory: Path | None) -> None:
        self._writer = None
        if directory and find_spec("tensorboard"):
            from tensorboard.summary import Writer

            self._writer = Writer(str(directory))

    def write_scalars(self, scalars: Mapping[str, float], step: int) -> None:
        if self._writer:
            for tag, value in scalars.items():
                self._writer.add_scalar(tag, float(value), step)
            self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()
