"""Measures the CPU time, memory and file size of `arena replay --video`, start-up included.

python -m benchmarks.video [SUFFIX]...
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.ledger import ARENA_SCRIPT_PATH, record_long_game
from game.records.replay_file import load_replay, save_replay
from game.video.export import FORMATS
from game.video.renderer import VideoRenderer

PARK_RACE_PATH = Path(__file__).parents[1] / "tests" / "records" / "fixtures" / "park.json"


def measure_export(replay_path: Path, video_path: Path) -> str:
    replay, video_format = load_replay(replay_path), FORMATS[video_path.suffix]
    renderer = VideoRenderer(
        replay, video_format.frame_rate, video_format.max_frame_count, video_format.scale
    )
    play_seconds = renderer.frame_count / renderer.frame_rate
    command = [sys.executable, ARENA_SCRIPT_PATH, "replay", replay_path, "--video", video_path]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, _, usage = os.wait4(process.pid, 0)  # Linux reports ru_maxrss in kilobytes
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return (
        f"{replay.setup.game:5} {replay.move_count:7,} moves, {video_path.suffix:5} "
        f"{cpu_seconds:4.1f} s of CPU for {play_seconds:2.0f} s of video "
        f"({play_seconds / cpu_seconds:3.1f} ×), {usage.ru_maxrss / 1e3:3.0f} MB peak, "
        f"{video_path.stat().st_size / 1e6:4.1f} MB file"
    )


def main(suffixes: list[str]) -> None:
    with tempfile.TemporaryDirectory() as directory:
        replay_paths = [PARK_RACE_PATH]
        for move_count in (2_000, 20_000, 300_000):
            replay_paths.append(Path(directory, f"{move_count}.json"))
            save_replay(record_long_game(move_count), replay_paths[-1])
        for replay_path in replay_paths:
            for suffix in suffixes:
                print(measure_export(replay_path, Path(directory, f"{replay_path.stem}.{suffix}")))


if __name__ == "__main__":
    main(sys.argv[1:] or ["gif", "webm", "mp4"])
