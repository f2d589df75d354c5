"""Exports a replay for the window, without blocking it."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from game.core.errors import ArenaError
from game.records.replay import Replay
from game.records.replay_file import get_replay_file_name
from game.runtime.files import find_unused_path, write_new_file
from game.runtime.paths import get_data_directory
from game.runtime.worker import WorkerContext, WorkerProcess
from game.video.export import FORMATS, VideoFormat, encode_replay


class ExportJob:
    """A worker process encodes in memory, and a thread of this process writes the file.

    Killing the worker therefore leaves no partial file, and the interpreter waits for the thread.
    """

    def __init__(self, replay: Replay, suffix: str) -> None:
        self.percent = 0
        self.path: Path | None = None  # set on success
        self.error_message: str | None = None  # set on failure
        directory = (get_data_directory() / "videos").absolute()
        self._preferred_path = (directory / get_replay_file_name(replay)).with_suffix(suffix)
        self._worker = WorkerProcess(_encode_in_worker, replay, FORMATS[suffix])
        self._write_future: Future[Path] | None = None

    @property
    def is_running(self) -> bool:
        return not (self.path or self.error_message)

    def poll(self) -> bool:
        """Update `percent`, `path` and `error_message`, and return whether any has changed."""
        previous_status = self.percent, self.is_running
        self.percent = max([self.percent, *self._worker.poll()])
        if self._write_future:
            try:
                self.path = self._write_future.result() if self._write_future.done() else None
            except ArenaError as error:
                self.error_message = str(error)
        elif self._worker.error_message:
            self.error_message = self._worker.error_message
        elif self._worker.result is not None:
            executor = ThreadPoolExecutor(1)
            self._write_future = executor.submit(self._write_file, self._worker.result)
            executor.shutdown(wait=False)
        return (self.percent, self.is_running) != previous_status

    def cancel(self) -> bool:
        """Stop the export, and return False if it is too late: the whole file is then written."""
        self._worker.kill()
        return self._write_future is None

    def _write_file(self, content: bytes) -> Path:
        path = find_unused_path(self._preferred_path)
        with write_new_file(path, overwrite=False) as temporary_path:
            temporary_path.write_bytes(content)
        return path


def _encode_in_worker(context: WorkerContext, replay: Replay, video_format: VideoFormat) -> bytes:
    return encode_replay(
        replay,
        video_format,
        lambda completed_count, total_count: context.report_progress(
            100 * completed_count // total_count
        ),
    )
