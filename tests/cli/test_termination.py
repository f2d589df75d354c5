"""SIGTERM leaves no process running and no temporary file on disk."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from game.video.renderer import VideoRenderer
from tests.support.replays import FIXTURE_DIRECTORY

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

TIMEOUT_SECONDS = 120
BLOCKING_BOT = """
import pathlib, time

class Bot:
    def act(self, turn):
        if turn.move:
            pathlib.Path("started").touch()
            time.sleep(600)
        return turn.legal.argmax()
"""


def test_sigterm_stops_workers_and_bots(tmp_path):
    (tmp_path / "bot.py").write_text(BLOCKING_BOT)
    command = [sys.executable, "-m", "arena", "tournament", "snake", "--jobs", "2"]
    command += ["--agent", "random", "--agent", f"{tmp_path}/bot.py:Bot", "--move-timeout", "600"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while not (tmp_path / "started").exists():
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            process.terminate()
            # Every descendant inherits stderr, so it closes only when all of them have exited.
            _, errors = process.communicate(timeout=TIMEOUT_SECONDS)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    assert (process.returncode, errors) == (128 + signal.SIGTERM, b"")


def test_sigterm_deletes_the_temporary_video_file(arena, tmp_path, monkeypatch):
    def terminate_process(renderer, index):
        assert list((tmp_path / "videos").iterdir())
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(VideoRenderer, "render_frame", terminate_process)
    result = arena(
        "replay", FIXTURE_DIRECTORY / "snake.json", "--video", tmp_path / "videos" / "a.webm"
    )
    assert result.status == 128 + signal.SIGTERM
    assert not list((tmp_path / "videos").iterdir())
