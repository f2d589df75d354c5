"""The video formats, and the export of a replay in one of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from game.core.errors import ArenaError
from game.records.replay import Replay
from game.runtime.files import write_new_file
from game.video.encoders import encode_gif, encode_video
from game.video.renderer import VideoRenderer

type ProgressCallback = Callable[[int, int], None]  # the completed and total frame counts


@dataclass(frozen=True)
class VideoFormat:
    encode_frames: Callable[[VideoRenderer, Iterable[int]], bytes]
    frame_rate: int
    max_frame_count: int  # a longer replay is sped up to fit
    scale: float  # pixels per layout unit


# Flat colors on a static background compress well even at each encoder's fastest setting. x264's
# fastest preset is also the Constrained Baseline profile, which every H.264 decoder supports.
_H264_OPTIONS = {"preset": "ultrafast", "qp": "22", "threads": "2", "thread_type": "frame"}
_VP8_OPTIONS = {
    "deadline": "realtime",
    "cpu-used": "-16",
    "crf": "10",
    "b": "3M",
    "static-thresh": "1000",
    "threads": "1",  # further threads busy-wait
}

FORMATS = {
    ".webm": VideoFormat(partial(encode_video, "webm", "libvpx", _VP8_OPTIONS), 30, 1_350, 1.25),
    ".mp4": VideoFormat(partial(encode_video, "mp4", "libx264", _H264_OPTIONS), 30, 1_350, 1.25),
    ".gif": VideoFormat(encode_gif, 25, 500, 0.8),
}


def export_video(
    replay: Replay, path: Path, overwrite: bool = False, on_progress: ProgressCallback | None = None
) -> None:
    """Write `replay` in the format of `path`'s suffix."""
    if not (video_format := FORMATS.get(path.suffix.lower())):
        raise ArenaError(f"Unknown video format for {path}. Use the suffix {' or '.join(FORMATS)}.")
    with write_new_file(path, overwrite) as temporary_path:
        temporary_path.touch()  # an unwritable directory fails before the slow part
        temporary_path.write_bytes(encode_replay(replay, video_format, on_progress))


def encode_replay(
    replay: Replay, video_format: VideoFormat, on_progress: ProgressCallback | None = None
) -> bytes:
    """Return the content of a video file, which `max_frame_count` keeps to a few megabytes."""
    renderer = VideoRenderer(
        replay, video_format.frame_rate, video_format.max_frame_count, video_format.scale
    )

    def generate_indices() -> Iterator[int]:
        for index in range(renderer.frame_count):
            yield index
            if on_progress:
                on_progress(index + 1, renderer.frame_count)

    return video_format.encode_frames(renderer, generate_indices())
