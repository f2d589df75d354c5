import gc
import os
import sys
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest
from hypothesis import settings

from arena import main

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `main` does, but before NumPy is imported
# Without cached bytecode, each of the tests' subprocesses would take seconds longer to start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_AUDIODRIVER"] = "dummy"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # tests import onnxruntime themselves
# Tests that are parametrized over the games must not collect a developer's added ones.
os.environ["ARENA_HOME"] = (_collection_home := TemporaryDirectory()).name
os.environ["SB3_LOGDIR"] = _collection_home.name  # or else each `learn` leaves a directory in /tmp

gc.set_threshold(50_000)  # as `main` does. Collecting the tests imports much, with little garbage.

settings.register_profile("arena", deadline=None, derandomize=True, max_examples=30, database=None)
settings.load_profile("arena")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Set ARENA_HOME to a temporary directory for each test, and return it."""
    monkeypatch.setenv("ARENA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def restore_audio_driver(monkeypatch):
    """Undo the change that a test makes to SDL_AUDIODRIVER by importing PettingZoo."""
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")


@pytest.fixture
def arena(monkeypatch, capsys):
    """Return a function that runs a command in-process and returns `status`, `out` and `err`."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["arena", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        captured = capsys.readouterr()
        return SimpleNamespace(status=exit_info.value.code or 0, out=captured.out, err=captured.err)

    return run_command


@pytest.fixture
def no_workers(monkeypatch):
    """Make joblib run tasks in this process, which saves the start-up time of workers."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """Change to a temporary directory, and return it."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
