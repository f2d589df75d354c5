"""The Train screens, with a fake trainer whose reports the tests supply."""

import shutil

import pytest

from agents.services.trainer import SubprocessTrainer
from game.core.errors import ArenaError
from game.runtime.paths import get_asset_path
from game.services.training import TrainingProgress


class FakeTraining:
    def __init__(self):
        self.name, self.error_message, self.is_running = "mine", None, True
        self.reports, self.is_stop_requested = [], False

    def poll(self):
        reports, self.reports = self.reports, []
        return reports

    def stop(self):
        self.is_stop_requested, self.is_running = True, False


class FakeTrainer(SubprocessTrainer):
    def start_training(self, spec, recipe, settings, seconds, name):
        self.request, self.training = (spec.id, settings, seconds), FakeTraining()
        return self.training

    def start_cloning(self, spec, player, name):
        self.request, self.training = (spec.id, player), FakeTraining()
        return self.training


@pytest.fixture
def trainer():
    return FakeTrainer()


def get_displayed_text(driver):
    driver.render_frame()
    notes = [
        note for widget in driver.scene.get_widgets() for note in getattr(widget, "paragraphs", [])
    ]
    return " ".join(note.text for note in notes)


def test_the_chosen_time_and_rewards_reach_the_trainer(open_window, trainer):
    driver = open_window(trainer=trainer).press_keys("4 down right")
    driver.scene.focus = "Step reward"
    driver.press_keys("left enter")
    assert trainer.request == ("snake", {"step_reward": -0.01}, 120)


def test_recipe_specific_rewards_are_offered(open_window, trainer):
    driver = open_window(trainer=trainer).press_keys("right 4")
    driver.scene.focus = "Bone reward"
    driver.press_keys("right enter")
    assert trainer.request == ("park", {"bone_reward": 2.0}, 60)


def test_the_latest_checkpoint_plays_and_the_result_can_be_raced(open_window, trainer, home):
    (home / "agents" / "snake").mkdir(parents=True)
    shutil.copy(
        get_asset_path("agents", "snake", "champion.safetensors"),
        home / "agents/snake/mine.safetensors",
    )
    driver = open_window(trainer=trainer).press_keys("4 enter").wait_for_tasks()
    trainer.training.reports.append(TrainingProgress(2, 1_000, 0.1, 3.5, 3.5, "champion"))
    driver.wait_for_tasks().advance_time(1)
    assert driver.scene.player.board.outcomes[0].moves > 10
    assert "Scores 3.5" in get_displayed_text(driver)
    driver.click("Race it").wait_until("Play")
    assert trainer.training.is_stop_requested
    assert [entrant.name for entrant in driver.scene.controller.match.entrants] == [
        "Player",
        "mine",
    ]


def test_leaving_stops_the_training(open_window, trainer):
    open_window(trainer=trainer).press_keys("4 enter esc")
    assert trainer.training.is_stop_requested


@pytest.mark.parametrize("key", ["enter", "c"])
def test_a_failure_is_shown_with_its_cause(open_window, trainer, key):
    driver = open_window(trainer=trainer).press_keys(f"4 {key}")
    trainer.training.is_running, trainer.training.error_message = False, "Play 5 more games first."
    assert "Play 5 more games first." in get_displayed_text(driver.wait_for_tasks())
    assert driver.press_keys("enter").screen_name == "Train"


def test_a_clone_reports_its_agreement(open_window, trainer):
    driver = open_window(trainer=trainer, player="Ada").press_keys("4 c")
    trainer.training.reports.append(
        TrainingProgress(0, 0, 1, 0, 0, "champion", "Agrees on 93% of moves.")
    )
    assert trainer.request == ("snake", "Ada")
    assert "Agrees on 93% of moves." in get_displayed_text(driver.wait_for_tasks())


def test_a_recipe_that_needs_the_train_extra_shows_the_install_instruction(open_window, trainer):
    def refuse_training(*arguments):
        raise ArenaError("Install the train extra.")

    trainer.start_training = refuse_training
    driver = open_window(trainer=trainer).press_keys("4 enter")
    assert (driver.screen_name, list(driver.context.notices)) == (
        "Train",
        ["Install the train extra."],
    )
