import json
from dataclasses import replace
from itertools import combinations

import pygame
import pytest

from game.catalog import GAMES
from game.core.errors import ArenaError
from game.records.challenge import Challenge
from game.records.ledger import Ledger
from game.records.settings import Settings
from game.records.setup import Setup
from game.runtime.worker import WorkerProcess
from game.ui.scenes.setup import SetupScene
from game.ui.widgets import preview
from game.ui.widgets.base import Panel
from game.ui.widgets.plot import save_plot

EDGE_CASE_NAMES = ["=1+1", "[bold]x", "O'Neil", "../x", "Zoë", "李雷", "W" * 200]


def finish_park_game(driver):
    """Lose a park game from the home screen, where the park must be selected, and return there."""
    return (
        driver.click("Free play")
        .press_keys("enter")
        .wait_for_tasks()
        .press_keys("down down right right")
        .advance_time(0.1)
        .press_keys("esc esc")
    )


def assert_valid_layout(driver):
    driver.render_frame()
    bounds = driver.context.painter.bounds.inflate(1, 1)
    widgets = [
        widget
        for widget in driver.scene.get_widgets() + driver.stack.build_footer()
        if not isinstance(widget, Panel)
    ]
    assert all(bounds.contains(widget.area) and min(widget.area.size) > 0 for widget in widgets)
    for first, second in combinations(widgets, 2):
        assert not first.area.inflate(-1, -1).colliderect(second.area), (
            driver.screen_name,
            first,
            second,
        )


@pytest.mark.parametrize("size", [(800, 600), (1920, 1080), (3840, 2160), (900, 1600)])
def test_menu_widgets_are_disjoint_and_inside_window(open_window, size):
    driver = open_window(size=size, player="W" * 200)
    for _ in driver.scene.specs:
        home = driver.scene
        assert_valid_layout(driver)
        for mode in [*home.get_primary_modes(), *home.get_secondary_modes(), "Settings"]:
            assert_valid_layout(driver.click(mode).wait_for_tasks())
            assert driver.click("Back").scene is home
        home.focus = "card"
        driver.press_keys("right")


@pytest.mark.parametrize("game", GAMES)
def test_race_and_result_widgets_are_disjoint(open_window, game):
    driver = open_window("versus", game, agents=("random",), player="W" * 200, rounds=3, seed=1)
    assert_valid_layout(driver.press_keys("left down").advance_time(0.1))
    assert_valid_layout(driver.press_keys("esc"))
    assert_valid_layout(driver.press_keys("l"))
    assert_valid_layout(driver.wait_until("Results"))
    assert_valid_layout(driver.click("Replay").wait_for_tasks())


def test_arrow_keys_reach_every_menu_control(open_window):
    driver = open_window()
    home = driver.scene
    for mode in [None, *home.get_primary_modes(), *home.get_secondary_modes(), "Settings"]:
        scene = driver.click(mode).wait_for_tasks().scene if mode else home
        expected = {widget.name for widget in scene.get_widgets() if widget.name}
        visited, unvisited = set(), [scene.focus or min(expected, default=None)]
        while expected and unvisited:
            visited.add(start := unvisited.pop())
            for key in ("up", "down", "left", "right"):
                scene.focus = start
                if driver.press_keys(key).scene is not scene:  # the Modes row opens a screen
                    driver.press_keys("esc")
                unvisited += {scene.focus} - visited
        assert visited == expected, mode
        driver.press_keys("esc" if mode else "")


@pytest.mark.parametrize("name", EDGE_CASE_NAMES)
def test_entered_name_is_persisted_and_stored_with_games(open_window, get_stored_results, name):
    driver = open_window().press_keys("right n").type_text(name).press_keys("enter")
    assert_valid_layout(finish_park_game(driver).press_keys("5"))
    assert [game.player for game in get_stored_results()] == [name]
    assert open_window().context.player == name


def test_name_prompt_ignores_shortcuts_and_rejects_empty_name(open_window):
    driver = open_window().press_keys("n m w 1 backspace enter")
    assert (driver.screen_name, driver.context.settings.is_muted) == ("Prompt", False)
    assert "A name has 1 to" in driver.scene.error_message


def test_renaming_and_deleting_player_require_confirmation(open_window):
    driver = finish_park_game(open_window().press_keys("right"))
    driver.click("Settings").click("Rename or delete players").press_keys("r").type_text("Ada")
    driver.press_keys("enter enter")
    assert Ledger().get_game_counts() == {"Player": 1}
    driver.press_keys("r").type_text("Ada").press_keys("enter right enter")
    assert (Ledger().get_game_counts(), driver.context.player) == ({"Ada": 1}, "Ada")
    driver.press_keys("x enter")
    assert Ledger().get_game_counts() == {"Ada": 1}
    driver.press_keys("x right enter")
    assert Ledger().get_game_counts() == {}


def test_setup_choices_are_persisted_and_stored_with_score(open_window, get_stored_results):
    open_window().press_keys("1 right down down down right")
    open_window().press_keys("1 enter").wait_for_tasks().press_keys("up").wait_until("Results")
    assert get_stored_results()[0].setup == Setup.from_spec(GAMES["snake"], {"size": 15}, "fast")


def test_incompatible_agent_is_unselectable_and_has_reason(open_window):
    driver = open_window()
    driver.scene.context.update_settings(setup_values={"frozenlake.map_name": "8x8"})
    driver.stack.push(SetupScene(driver.scene.context, GAMES["frozenlake"], "watch"))
    selectable_names = {
        driver.press_keys("right").scene.agents[0] for _ in driver.scene.agent_infos
    }
    assert "champion" in selectable_names
    assert "q-learning" not in selectable_names
    assert "another shape" in next(
        info.incompatibility for info in driver.scene.agent_infos if info.name == "q-learning"
    )


def test_challenge_code_fixes_seeds_and_replays_round_trip(open_window, home, get_stored_results):
    challenge = Challenge(Setup.from_spec(GAMES["snake"], {"size": 8}), 1_234_567, 2)
    driver = (
        open_window()
        .click("Daily challenge")
        .click("Type a code")
        .type_text(challenge.code.lower())
    )
    driver.press_keys("enter").click("Play").wait_for_tasks().press_keys("up").wait_until("Results")
    driver.press_keys("enter up").wait_until("Results").press_keys("esc").click(
        "Save my file to hand in"
    ).type_text("student1").press_keys("enter").click("Close")
    assert [game.seed for game in get_stored_results()] == [1_234_567, 1_234_568]
    Ledger().delete_player("Player")
    driver.click("Add students' files").type_text(str(home / "hand-ins")).press_keys(
        "enter"
    ).wait_for_tasks()
    (row,) = driver.scene.board.rows
    assert row.cells[1] == "student1" and all(map(str.isdecimal, row.cells[2:4]))


def test_comparison_uses_player_seeds_and_saves_plot(open_window, get_stored_results, tmp_path):
    driver = open_window("play", "snake", {"size": 6})
    driver.press_keys("up").wait_until("Results").press_keys("r")
    comparison = (
        driver.press_keys("up")
        .wait_until("Results")
        .click("Compare with agents")
        .wait_for_tasks()
        .scene.comparison
    )
    assert comparison.seeds == tuple(game.seed for game in get_stored_results())
    save_plot(comparison, tmp_path / "chart.PNG")
    assert pygame.image.load(tmp_path / "chart.PNG").size == (1600, 1200)
    with pytest.raises(ArenaError, match=r"\.png"):
        save_plot(comparison, tmp_path / "chart.pdf")


def test_scores_are_exported(open_window, home):
    finish_park_game(open_window().press_keys("right")).press_keys("5 x j").wait_for_tasks()
    [row] = json.loads((home / "exports" / "park-scores.json").read_text())
    assert row["ending"] == "caught"
    assert "caught" in (home / "exports" / "park-scores.csv").read_text()


def test_idle_menu_needs_no_redraw(open_window):
    assert not open_window().advance_time(0.1).stack.update(1 / 60)


@pytest.mark.parametrize(
    "content", ["", "{", "[]", '{"version": 1, "muted": "no"}', '{"version": 1, "player": ""}']
)
def test_corrupt_settings_fall_back_to_defaults_with_notice(open_window, home, content):
    home.mkdir()
    (home / "settings.json").write_text(content)
    context = open_window().context
    assert context.settings == Settings()
    assert "default settings" in "".join(context.notices)


def test_newer_settings_file_is_not_overwritten(open_window, home):
    home.mkdir()
    (home / "settings.json").write_text('{"version": 2}')
    assert "newer" in "".join(open_window().press_keys("m").context.notices)
    assert (home / "settings.json").read_text() == '{"version": 2}'


def test_invalid_stored_choice_falls_back_to_default(open_window):
    Settings(last_game_id="chess", setup_values={"snake.size": [3], "snake.pace": "warp"}).save()
    assert open_window().press_keys("1").scene.setup == Setup.from_spec(GAMES["snake"])


def test_unwritable_data_directory_does_not_end_game(open_window, home, optimal_park_keys):
    home.write_text("a file instead of a directory")
    driver = (
        open_window()
        .press_keys("right")
        .click("Free play")
        .press_keys("enter")
        .wait_for_tasks()
        .press_keys(optimal_park_keys)
        .wait_until("Results")
    )
    assert "Cannot write the scores" in "".join(driver.context.notices)
    assert driver.press_keys("enter").screen_name == "Play"


def test_corrupt_ledger_is_backed_up_with_notice(open_window, home):
    home.mkdir()
    (home / "ledger.sqlite").write_text("not a database" * 100)
    assert "The original is kept" in "".join(
        open_window().press_keys("5").wait_for_tasks().context.notices
    )


@pytest.mark.parametrize("audio_driver", ["dummy", "no-such-device"])
def test_sounds_play_or_are_skipped_without_stderr_output(
    open_window, monkeypatch, capfd, audio_driver
):
    pygame.mixer.quit()
    monkeypatch.setenv("SDL_AUDIODRIVER", audio_driver)
    open_window("play", "park").press_keys("down down right right")
    assert bool(pygame.mixer.get_init() and pygame.mixer.get_busy()) == (audio_driver == "dummy")
    assert capfd.readouterr().err == ""


def test_mouse_coordinates_are_scaled_by_pixel_density(open_window):
    driver = open_window(size=(1600, 1200))
    driver.stack.resize(driver.context.painter.surface, density=2)
    settings = next(widget for widget in driver.scene.get_widgets() if widget.name == "Settings")
    driver.click_pixel(pygame.Vector2(settings.area.center) * driver.context.painter.scale / 2)
    assert driver.screen_name == "Settings"


def test_comparison_that_completes_during_frame_is_applied_once(open_window, monkeypatch):
    driver = open_window("play", "snake", {"size": 6}).press_keys("up").wait_until("Results")
    poll = WorkerProcess.poll
    monkeypatch.setattr(WorkerProcess, "poll", lambda worker: worker.wait() or poll(worker))
    assert driver.click("Compare with agents").wait_for_tasks().scene.subtitle.count("mean") == 1


def test_duel_setup_links_to_training_and_scores(open_window):
    driver = open_window(game="snake").click("Duel")
    assert (driver.click("Train").screen_name, driver.scene.spec.id) == ("Train", "duel")
    assert "Clone me" not in [key.binding.caption for key in driver.stack.build_footer()]
    assert (driver.press_keys("esc l").screen_name, driver.scene.setup.game) == ("Scores", "duel")


def test_train_scene_offers_only_valid_rewards(open_window):
    widgets = open_window(game="park").click("Train").scene.get_widgets()
    selector = next(widget for widget in widgets if widget.name == "Step reward")
    assert selector.values == [-2, -1, -0.3, -0.1]


def test_challenge_code_can_be_copied_and_pasted(open_window):
    driver = open_window(game="snake").click("Daily challenge").click("Make a new challenge")
    copied_challenge = driver.press_keys("c").scene.challenge
    driver.click("Make a new challenge").click("Type a code")
    driver.send_key_event(pygame.KEYDOWN, "v", mod=pygame.KMOD_LCTRL)
    assert driver.press_keys("enter").scene.challenge == copied_challenge


def test_broken_view_leaves_its_card_blank_and_prints_one_traceback(
    open_window, monkeypatch, capsys
):
    spec = replace(GAMES["park"], id="broken", view="missing:View")
    monkeypatch.setitem(GAMES._specs, spec.id, spec)
    monkeypatch.setattr(preview, "_failed_game_ids", set())
    driver = open_window()
    assert_valid_layout(driver)
    driver.render_frame((1024, 768))
    assert capsys.readouterr().err.count("No module named 'missing'") == 1


def test_a_stationary_pointer_does_not_move_the_focus(open_window):
    driver = open_window()
    initial_focus = driver.scene.focus
    area = next(widget.area for widget in driver.scene.get_widgets() if widget.name == "Settings")
    position = [round(value * driver.context.painter.scale) for value in area.center]
    driver.post_event(pygame.MOUSEMOTION, pos=position, rel=(0, 0), buttons=(0, 0, 0))
    assert driver.scene.focus == initial_focus
    driver.post_event(pygame.MOUSEMOTION, pos=position, rel=(1, 0), buttons=(0, 0, 0))
    assert driver.scene.focus == "Settings"
