from dataclasses import replace
from types import SimpleNamespace

import pytest

from game.runtime.paths import get_data_directory
from game.video import export, export_job
from tests.support.replays import record_par_game


@pytest.fixture
def driver(open_window, monkeypatch):
    """Return a window that shows the export dialog. Its videos are small, and so fast."""
    for suffix, video_format in export.FORMATS.items():
        small_format = replace(video_format, frame_rate=5, max_frame_count=20, scale=0.25)
        monkeypatch.setitem(export.FORMATS, suffix, small_format)
    return open_window("replay", replay=record_par_game()).press_keys("x")


def list_videos():
    return sorted((get_data_directory() / "videos").glob("*"))


def test_export_reports_progress_and_never_overwrites(driver):
    job = driver.press_keys("enter").scene.job
    job._preferred_path.parent.mkdir(parents=True)
    job._preferred_path.write_text("another video")
    driver.render_frame()
    driver.wait_for_tasks().render_frame()
    assert job.percent == 100 and b"avc1" in job.path.read_bytes()
    assert set(list_videos()) == {job.path, job._preferred_path}
    assert job._preferred_path.read_text() == "another video"
    assert driver.press_keys("enter").screen_name == "Replay"


@pytest.mark.parametrize("closes_window", [False, True])
def test_cancelled_export_ends_its_worker_and_leaves_no_file(driver, closes_window):
    job = driver.click("GIF").scene.job
    if closes_window:
        driver.close()
    else:
        assert driver.press_keys("esc").screen_name == "Replay"
    job._worker.wait()
    assert job._worker.result is None and not list_videos()


def test_write_error_is_displayed_and_another_format_can_be_chosen(driver, monkeypatch):
    finished_worker = SimpleNamespace(poll=list, kill=list, error_message=None, result=b"GIF89a")
    monkeypatch.setattr(export_job, "WorkerProcess", lambda *_: finished_worker)
    get_data_directory().mkdir(parents=True, exist_ok=True)
    (get_data_directory() / "videos").write_text("a file in place of the directory")
    driver.click("GIF").wait_for_tasks().render_frame()
    assert "Cannot write" in driver.scene.job.error_message
    assert driver.press_keys("enter").screen_name == "Export" and driver.scene.job is None
