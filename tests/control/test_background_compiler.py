"""Compilation ahead of use, and the markers that make it unnecessary."""

import sys
from types import SimpleNamespace

import pytest

from agents.services.provider import LocalAgentProvider
from game.catalog import GAMES
from game.control import background_compiler
from game.control.background_compiler import has_valid_marker, start_compiling, write_marker
from game.runtime import kernel_cache

GAME_IDS = ["snake", "park"]


@pytest.fixture
def started_jobs(tmp_path, monkeypatch):
    """Return the (job, *arguments) of each worker that would start, with an empty cache."""
    jobs = []
    monkeypatch.setattr(background_compiler, "get_kernel_directory", lambda: tmp_path / "cache")
    monkeypatch.setattr(background_compiler, "WorkerProcess", lambda *job: jobs.append(job))
    return jobs


@pytest.fixture
def marker(started_jobs, tmp_path, monkeypatch):
    """Write a marker for GAME_IDS that lists a source file and a cache file under `tmp_path`."""
    for name in ("source.py", "kernel.nbc"):
        (tmp_path / name).write_text("content")
    module = SimpleNamespace(__file__=str(tmp_path / "source.py"))
    monkeypatch.setitem(sys.modules, "game.source", module)
    monkeypatch.setattr(kernel_cache, "loaded_paths", {tmp_path / "kernel.nbc"})
    assert not has_valid_marker(GAME_IDS)
    write_marker(GAME_IDS)
    assert has_valid_marker(GAME_IDS)


def test_only_the_first_launch_starts_workers_and_they_cover_every_game(started_jobs, monkeypatch):
    calls = []
    monkeypatch.setattr(background_compiler, "lower_priority", lambda: calls.append("priority"))
    monkeypatch.setattr(background_compiler, "compile_game", lambda _, spec: calls.append(spec.id))
    start_compiling(LocalAgentProvider())
    for job, *arguments in started_jobs:
        job(None, *arguments)
    assert calls[:2] == ["priority", "snake"]
    assert set(calls[1:]) >= {spec.id for spec in GAMES.values() if not spec.is_gym_game}
    assert start_compiling(LocalAgentProvider()) == []


def test_no_worker_starts_where_no_cache_can_be_written(started_jobs, tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    directory = tmp_path / "a file" / "cache"
    monkeypatch.setattr(background_compiler, "get_kernel_directory", lambda: directory)
    assert start_compiling(LocalAgentProvider()) == []


def test_a_marker_applies_only_to_its_games_and_python_version(marker, monkeypatch):
    assert not has_valid_marker(GAME_IDS[:1])
    monkeypatch.setattr(sys, "version", "99.0")
    assert not has_valid_marker(GAME_IDS)


def test_a_marker_lists_numba_so_that_an_upgrade_invalidates_it(marker, tmp_path):
    [path] = tmp_path.glob("**/markers/*")
    assert "numba" in path.read_text()


@pytest.mark.parametrize("pattern", ["source.py", "kernel.nbc", "**/markers/*"])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_changing_a_source_cache_or_marker_file_invalidates_the_marker(
    marker, tmp_path, pattern, is_deleted
):
    [path] = tmp_path.glob(pattern)
    path.unlink() if is_deleted else path.write_bytes(b"")
    assert not has_valid_marker(GAME_IDS)
