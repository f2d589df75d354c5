"""Detects an optional extra without importing it, and formats the command that installs it."""

import sys
from importlib.util import find_spec
from pathlib import Path

from game.core.errors import ArenaError
from game.runtime.shell_quoting import format_command

_PACKAGE_ROOT = Path(__file__).resolve().parents[2]  # a clone, or site-packages


def require_extra(extra: str, feature: str, *module_names: str) -> None:
    """Raise ArenaError, with the install command of `extra`, if a module is missing."""
    missing_names = [name for name in module_names if not find_spec(name)]
    if "onnxruntime" in missing_names and sys.version_info >= (3, 15):
        raise ArenaError(
            f"{feature} needs onnxruntime, which has no build for Python 3.15. "
            f"Install Kiko Arena with the {extra} extra on Python 3.14."
        )
    if missing_names:
        raise ArenaError(f"{feature} needs the {extra} extra. Run: {format_install_command(extra)}")


def format_install_command(extra: str) -> str:
    """Return a command that adds `extra` to this interpreter, from any working directory."""
    if find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:  # uv creates virtual envs without pip
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return format_command(*installer, *_list_install_arguments(extra))


def _list_install_arguments(extra: str) -> list[str]:
    """Return the clone with `extra`, or for an installed copy, the requirements of `extra`.

    An installed copy's source is not named: its wheel file may have been deleted, and its git
    branch may have moved to another version.
    """
    from importlib.metadata import distributions

    from packaging.requirements import Requirement

    distribution = next(iter(distributions(name="kiko-arena", path=[str(_PACKAGE_ROOT)])), None)
    if distribution is None:
        return ["-e", f"{_PACKAGE_ROOT}[{extra}]"]
    return [
        f"{requirement.name}{requirement.specifier}"
        for requirement in map(Requirement, distribution.requires or ())
        if (marker := requirement.marker)
        and marker.evaluate({"extra": extra})
        and not marker.evaluate({"extra": ""})
    ]


def require_pettingzoo(alternative: str) -> None:
    """Raise ArenaError, which recommends the class `alternative`, if PettingZoo is missing."""
    if find_spec("pettingzoo") is None:
        raise ArenaError(
            "parallel_env() requires PettingZoo, which is not installed and has no build for "
            "Python 3.15. Install this project on Python 3.14, or use "
            f"{alternative}, which does not require PettingZoo."
        )
