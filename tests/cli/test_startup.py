"""Short commands must not import slow libraries that they do not use."""

import subprocess
import sys
from pathlib import Path

import pytest

import arena


def list_imported_modules(*arguments):
    command = [sys.executable, "-X", "importtime", Path(arena.__file__), *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_listing_games_imports_no_slow_library():
    modules = list_imported_modules("games")
    assert "gymnasium" in modules
    assert not modules & {"pydantic", "rich.progress", "numba", "pygame", "torch"}


@pytest.mark.parametrize("arguments", [["--help"], ["train", "--help"]])
def test_help_imports_no_game(arguments):
    modules = list_imported_modules(*arguments)
    assert "typer" in modules
    assert not modules & {"pydantic", "game", "numpy"}
