import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
import numpy as np
import pygame
import pytest
from PIL import Image

from benchmarks.ledger import record_long_game
from game.catalog import GAMES
from game.core.errors import ArenaError
from game.draw import theme
from game.records.replay_file import load_replay
from game.video import export
from game.video.encoders import encode_video
from game.video.export import export_video
from game.video.renderer import VideoRenderer
from tests.support.replays import FIXTURE_DIRECTORY, record_par_game


@pytest.fixture(autouse=True)
def small_formats(monkeypatch):
    """Reduce the frame count and resolution of every format, because encoding is slow."""
    for suffix, video_format in export.FORMATS.items():
        small_format = replace(video_format, frame_rate=5, max_frame_count=20, scale=0.25)
        monkeypatch.setitem(export.FORMATS, suffix, small_format)


@pytest.mark.parametrize(("suffix", "codec"), [(".webm", "vp8"), (".MP4", "h264")])
def test_video_has_expected_codec_duration_and_colors(suffix, codec, tmp_path, capfd):
    path, reports = tmp_path / f"game{suffix}", []
    export_video(record_par_game(), path, on_progress=lambda *report: reports.append(report))
    assert not capfd.readouterr().err
    with av.open(path) as container:
        assert container.streams.video[0].cctx.name == codec
        frames = list(container.decode(video=0))
    assert reports[-1] == (len(frames), len(frames))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(len(frames)) / 5)
    assert {frame.format.name for frame in frames} == {"yuv420p"}
    renderer = VideoRenderer(record_par_game(), frame_rate=5, max_frame_count=20, scale=0.25)
    for index, frame in enumerate(frames):
        expected = pygame.surfarray.array3d(renderer.render_frame(index)).swapaxes(0, 1)
        errors = np.abs(frame.to_ndarray(format="rgb24").astype(int) - expected)
        assert np.median(errors, axis=(0, 1)).max() <= 4


@pytest.mark.parametrize("game", ["park", "snake", "duel"])
def test_incremental_frames_equal_frames_rendered_from_scratch(game):
    replay = load_replay(FIXTURE_DIRECTORY / f"{game}.json")
    create_renderer = partial(VideoRenderer, replay, frame_rate=10, max_frame_count=50, scale=0.5)
    renderer, skipped_count = create_renderer(), 0
    for index in range(renderer.frame_count):
        if renderer.is_rendered(index):
            skipped_count += 1
        else:
            pixels = pygame.surfarray.array3d(renderer.render_frame(index))
        if index % 7 == 0 or index == renderer.frame_count - 1:
            expected = pygame.surfarray.array3d(create_renderer().render_frame(index))
            assert np.array_equal(pixels, expected), f"frame {index}"
    assert skipped_count > 10


def test_relative_path_may_contain_colon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export_video(record_par_game(), Path("10:30/a.webm"))
    assert b"V_VP8" in (tmp_path / "10:30" / "a.webm").read_bytes()


def test_gif_is_animated_and_preserves_colors(tmp_path):
    export_video(record_par_game(), tmp_path / "game.gif")
    with Image.open(tmp_path / "game.gif") as gif:
        assert 5 < gif.n_frames <= 20
        assert gif.convert("RGB").getpixel((1, 1)) == pytest.approx(theme.FRAME, abs=6)


def test_long_replay_is_sped_up_to_fit_max_frame_count():
    renderer = VideoRenderer(
        record_long_game(5_000), frame_rate=25, max_frame_count=500, scale=0.25
    )
    assert 450 < renderer.frame_count <= 500


@pytest.mark.parametrize("game", GAMES)
def test_every_game_renders_first_and_last_frame(game):
    replay = load_replay(FIXTURE_DIRECTORY / f"{game}.json")
    players = tuple(replace(player, name="李雷 [bold]" * 20) for player in replay.players)
    renderer = VideoRenderer(
        replace(replay, players=players), frame_rate=10, max_frame_count=50, scale=0.5
    )
    first, last = (
        pygame.surfarray.array3d(renderer.render_frame(i)) for i in (0, renderer.frame_count - 1)
    )
    assert np.any(first != last)
    for frame in (first, last):
        assert np.all(frame[[0, -1]] == theme.FRAME), "content overlaps the frame's edge"


def test_existing_file_is_not_overwritten_by_default(tmp_path):
    path = tmp_path / "game.gif"
    path.write_text("existing content")
    with pytest.raises(ArenaError, match="exists already"):
        export_video(record_par_game(), path)
    assert path.read_text() == "existing content"


def test_missing_codec_raises_and_leaves_no_file(tmp_path, monkeypatch):
    encode_frames = partial(encode_video, "mp4", "no-such-codec", {})
    monkeypatch.setitem(
        export.FORMATS, ".mp4", replace(export.FORMATS[".mp4"], encode_frames=encode_frames)
    )
    with pytest.raises(ArenaError, match="cannot encode no-such-codec"):
        export_video(record_par_game(), tmp_path / "out" / "game.mp4")
    assert not list((tmp_path / "out").iterdir())


def test_missing_pyav_is_explained_and_gif_still_works(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ArenaError, match="adds PyAV"):
        export_video(record_par_game(), tmp_path / "out" / "game.mp4")
    export_video(record_par_game(), tmp_path / "out" / "game.gif")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["game.gif"]


def test_unknown_format_is_rejected(tmp_path):
    with pytest.raises(ArenaError, match=r"\.webm or \.mp4 or \.gif"):
        export_video(record_par_game(), tmp_path / "game.avi")
