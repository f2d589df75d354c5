"""`release-0.1.0` holds files written by that release, and the values that it read from them.

Never regenerate or edit them: a later release adds a directory of its own.
"""

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def release_directory(home):
    """Copy the release's data directory to ARENA_HOME, and return its fixture directory."""
    directory = Path(__file__).parent / "release-0.1.0"
    shutil.copytree(directory / "home", home)
    return directory
