"""Detects the `train` extra without importing it."""

from importlib.util import find_spec

from game.core.errors import ArenaError
from game.runtime.extras import format_install_command


def require_train_extra(subject: str = "Cloning") -> None:
    if not all(find_spec(name) for name in ("stable_baselines3", "sb3_contrib")):
        raise ArenaError(
            f"{subject} needs PyTorch, from the train extra. Run: {format_install_command('train')}"
        )
