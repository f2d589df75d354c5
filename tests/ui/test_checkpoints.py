"""The checkpoint slider, the overlay of runs, and the list of the user's agents."""

import random
import shutil

import pytest

from agents.services.trainer import SubprocessTrainer
from agents.storage import paths, sweep_paths
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.catalog import GAMES
from game.ui.play import score_loader
from game.ui.scenes.train import TrainScene
from tests.support.user_agents import TINY_PPO, copy_shipped_agent

SNAKE = GAMES["snake"]


class SynchronousWorker:
    """Runs a job at once, in this process."""

    is_running, error_message = False, None

    def __init__(self, job, *arguments):
        self._messages = []
        job(self, *arguments)

    def report_progress(self, message):
        self._messages.append(message)

    def poll(self):
        return self._messages

    def kill(self):
        pass


class SteppedTrainer(SubprocessTrainer):
    """Starts nothing, and is also the handle, whose reports the test supplies."""

    name, error_message, is_running = "mine", None, True

    def start_training(self, spec, recipe, settings, seconds, name):
        self.settings, self.reports = settings, []
        return self

    def poll(self):
        reports, self.reports = self.reports, []
        return reports

    def stop(self):
        self.is_running = False


@pytest.fixture(autouse=True)
def fast_measurement(monkeypatch):
    monkeypatch.setattr(score_loader, "WorkerProcess", SynchronousWorker)
    monkeypatch.setattr("game.analysis.user_scores.SCORE_GAME_COUNT", 3)


def train_agent(name, on_progress=lambda progress: None, **changes):
    job = plan_job(SNAKE, "ppo", TINY_PPO | changes, name=name, steps=2048)
    TrainingRun(job).train(on_progress)


def get_playing_step_count(driver):
    controller = driver.wait_for_tasks().wait_for_tasks().scene.player.controller
    return controller.match.episodes[0].entrants[0].player.policy.card.steps


def get_rows(driver):
    return [row.cells for row in driver.wait_for_tasks().scene.get_widgets()[-1].rows]


def test_the_slider_follows_a_live_run_until_a_checkpoint_is_selected(open_window):
    trainer, step_counts = SteppedTrainer(), []
    driver = open_window(trainer=trainer).press_keys("4 enter")
    keys_by_step_count = {512: "left", 1024: "end"}

    def show_report(progress):
        trainer.reports.append(progress)
        driver.wait_for_tasks().press_keys(keys_by_step_count.get(progress.step_count, ""))
        step_counts.append(get_playing_step_count(driver))

    train_agent("mine", show_report)
    assert step_counts == [0, 256, 256, 256, 1024, 1280, 1536, 1792, 2048]
    trainer.is_running = False
    assert get_playing_step_count(driver) == driver.scene.browser.run.best_step_count
    notes = driver.wait_for_tasks().advance_time(0.5).scene.get_widgets()[2].paragraphs
    assert notes[1].text.endswith("apples on average in 3 games")


def test_an_earlier_run_is_played_by_keys_and_mouse_and_overlaid(open_window):
    train_agent("first")
    train_agent("second", gamma=0.5)
    sweep_directory = sweep_paths.get_sweep_directory("discount")
    run_directory = sweep_paths.get_sweep_run_directory(sweep_directory, 0, 0)
    shutil.copytree(paths.get_run_directory(SNAKE, "second"), run_directory)
    (sweep_directory / sweep_paths.RECORD_FILE).touch()
    driver = open_window().press_keys("4 y").wait_for_tasks().press_keys("c")
    assert get_playing_step_count(driver.press_keys("home")) == 0
    seed = driver.scene.player.controller.match.episodes[0].seed
    assert get_playing_step_count(driver.press_keys("right right")) == 512
    assert get_playing_step_count(driver.click("Checkpoint")) == 1024
    assert (
        driver.scene.player.controller.match.episodes[0].seed,
        driver.scene.setup.rules["size"],
    ) == (
        seed,
        8,
    )
    rows = get_rows(driver.press_keys("o"))
    assert [row[0] for row in rows] == ["second", "discount/config1-seed0", "No overlay"]
    assert driver.press_keys("enter").scene.browser.overlay.changes["gamma"] == 0.5
    for _ in range(3):
        driver.press_keys("x").render_frame()
    assert (
        driver.press_keys("o").wait_for_tasks().press_keys("down down enter").scene.browser.overlay
        is None
    )
    rng = random.Random(0)
    for _ in range(150):
        driver.send_random_event(rng)
        if driver.wait_for_tasks().screen_name not in ("Run", "RunPicker", "UserAgents"):
            driver.return_to_menu().press_keys("4 y").wait_for_tasks().press_keys("c")


def test_an_agent_is_measured_renamed_and_deleted_in_the_window(open_window):
    copy_shipped_agent(SNAKE, "rookie", "mine")
    driver = open_window().press_keys("4 y")
    assert get_rows(driver)[0][:3] == ["mine", "Measuring…", ""]
    assert get_rows(driver.advance_time(0.5))[0][2] == "3"
    driver.press_keys("r").type_text("champion").press_keys("enter")
    assert "shipped agent" in driver.scene.error_message
    driver.type_text(" 2").press_keys("enter")
    assert get_rows(driver.wait_for_tasks())[0][::2][:2] == ["champion 2", "3"]
    assert get_rows(driver.press_keys("delete enter"))  # Cancel has the focus
    driver.press_keys("enter").click("Delete").click("Delete").wait_for_tasks()
    assert get_rows(driver) == list(paths.get_user_directory(SNAKE).iterdir()) == []


def test_the_setup_screen_measures_the_users_agents(open_window):
    copy_shipped_agent(SNAKE, "rookie", "mine")
    driver = open_window().click("Watch").wait_for_tasks().advance_time(0.5)
    assert driver.scene.agent_infos[-1].score_game_count == 3


def test_a_hyperparameter_chosen_in_the_window_is_valid_for_a_run(open_window, tmp_path):
    trainer = SteppedTrainer()
    driver = open_window(trainer=trainer).press_keys("4 down down right")
    driver.scene.focus = "Layers"
    driver.press_keys("left up up left enter")
    job = plan_job(SNAKE, "ppo", options=trainer.settings, directory=tmp_path)
    job.release_names()
    assert job.changes == {"layers": "64", "gamma": 0.95}


def test_every_recipe_of_every_game_can_be_selected(open_window):
    driver = open_window()
    for spec in GAMES.values():
        driver.context.navigator.push(scene := TrainScene(driver.context, spec))
        names = [driver.press_keys("right").scene.recipe.name for _ in scene.recipes]
        assert sorted(names) == sorted(scene.recipes)
