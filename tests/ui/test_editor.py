import random

import pygame
import pytest

from game.park.spec import PARK
from game.records.challenge import Challenge, parse_code
from game.records.level_drafts import list_draft_paths, read_draft
from game.records.level_files import get_level_directory
from game.records.setup import Setup
from game.ui.scenes import editor
from game.ui.scenes.challenge import ChallengeScene
from game.ui.scenes.setup import SetupScene


@pytest.fixture
def level_path(tmp_path):
    (path := tmp_path / "mine.txt").write_text("D...\n...X\n")
    return path


@pytest.fixture
def driver(open_window, level_path):
    return open_window("edit", "park", level_source=str(level_path))


def format_board(driver):
    return " ".join(driver.scene.editor.grid)


def get_cell_pixel(driver, position):
    canvas = driver.scene.get_widgets()[0]
    rect = canvas.get_rect(driver.context.painter)
    return tuple(map(round, canvas.fit_grid(rect).centre(position) + rect.topleft))


def press_control_key(driver, key_name, modifiers=0):
    driver.send_key_event(pygame.KEYDOWN, key_name, pygame.KMOD_LCTRL | modifiers)
    driver.send_key_event(pygame.KEYUP, key_name)
    return driver


def save_level(driver, name=""):
    driver.press_keys("f").wait_until("Prompt")
    return (driver.type_text(name) if name else driver).press_keys("enter")


def test_mouse_paints_drags_and_erases(driver):
    driver.click("Bone").click_pixel(get_cell_pixel(driver, (1, 0)))
    driver.post_event(pygame.MOUSEMOTION, pos=get_cell_pixel(driver, (3, 0)), buttons=(1, 0, 0))
    assert format_board(driver) == "DBBB ...X" and driver.scene.report is None
    assert driver.wait_for_tasks().scene.report.analysis.heading == "Par 13.0"
    assert format_board(driver.press_keys("left down")) == "DBBB ...X"
    driver.post_event(
        pygame.MOUSEBUTTONDOWN, pos=get_cell_pixel(driver, (2, 0)), button=pygame.BUTTON_RIGHT
    )
    assert format_board(driver.click("Height +")) == "DB.B ...X ...."
    assert format_board(driver.click("Undo").click("Undo").click("Undo")) == "D... ...X"
    assert format_board(press_control_key(driver, "z", pygame.KMOD_LSHIFT)) == "DBBB ...X"


def test_arrows_and_enter_reach_the_palette_and_the_buttons(driver):
    driver.press_keys("left down enter right")
    driver.send_key_event(pygame.KEYDOWN, "enter")
    driver.press_keys("right right right").send_key_event(pygame.KEYUP, "enter")
    assert format_board(driver) == "DBBB ...X"
    assert driver.press_keys("right").scene.focus == "Play"
    assert format_board(driver.press_keys("up up enter")) == "DBB ..X"
    assert driver.press_keys("left").scene.focus == "board"


def test_gamepad_alone_paints_and_saves(driver, level_path):
    driver.press_pad("left down a right a").wait_for_tasks()
    assert format_board(driver) == "DB.. ...X"
    driver.press_pad("right right right down down a start")
    assert level_path.read_text() == "DB..\n...X\n"


def test_setup_screen_offers_a_saved_level(driver):
    save_level(driver, "Short walk").stack.push(SetupScene(driver.context, PARK, "play"))
    selector = next(w for w in driver.wait_for_tasks().scene.get_widgets() if w.name == "Level")
    assert selector.format_value(selector.values[-1]) == "Short walk"
    selector.on_change(selector.values[-1])
    assert driver.click("Start").wait_for_tasks().scene.setup.rules["level"] == "D...\n...X\n"


def test_held_arrow_stops_at_the_edge_of_the_board(driver):
    for _ in range(9):
        driver.send_key_event(pygame.KEYDOWN, "right")
    assert (driver.scene.focus, driver.scene.editor.cursor) == ("board", (3, 0))


def test_play_waits_for_the_analysis_and_returns_to_the_editor(driver):
    driver.press_keys("3 right enter p").wait_until("Play").play_as_solver()
    assert driver.scene.setup.rules["level"] == "DB..\n...X\n"
    driver.wait_until("Results").press_keys("esc")
    assert format_board(driver.press_keys("u")) == "D... ...X"


def test_agent_is_watched_on_the_level(driver):
    driver.press_keys("v").wait_for_tasks().render_frame()
    config = driver.press_keys("enter").wait_for_tasks().scene.config
    assert (config.agent_names, config.setup.rules["level"]) == (("solver",), "D...\n...X\n")
    assert driver.press_keys("esc").screen_name == "Editor"


@pytest.mark.parametrize("key_name", "pvfc")
def test_unplayable_level_is_refused_with_its_reason(driver, key_name):
    driver.press_keys(f"right enter down enter {key_name}").wait_for_tasks().render_frame()
    assert driver.screen_name == "Editor"
    assert any("Hedges shut Kiko off" in notice for notice in driver.context.notices)


def test_copied_code_holds_the_level(driver, monkeypatch):
    monkeypatch.setattr(editor, "write_clipboard", (codes := []).append)
    driver.press_keys("c c")
    assert codes[0] == codes[1] and parse_code(codes[0]).setup.rules["level"] == "D...\n...X\n"
    driver.stack.push(ChallengeScene(driver.context, Challenge(Setup.from_spec(PARK), 1)))
    driver.click("Type a code").type_text(codes[0][:-2]).press_keys("enter").wait_for_tasks()
    assert "mistake" in driver.scene.error_message
    driver.type_text(codes[0][-2:]).press_keys("enter").wait_for_tasks()
    assert driver.scene.challenge == parse_code(codes[0])


def test_save_replaces_its_own_file_and_asks_before_replacing_another(driver, level_path):
    save_level(driver.press_keys("3 right enter"))
    assert level_path.read_text() == "DB..\n...X\n"
    other_path = get_level_directory(PARK) / "Other.txt"
    other_path.write_text("DX\n")
    assert save_level(driver, "other").screen_name == "Confirm"
    driver.press_keys("enter")  # Cancel has the focus
    assert other_path.read_text() == "DX\n"
    save_level(driver, "other").click("Replace")
    assert other_path.read_text() == "DB..\n...X\n"


@pytest.mark.parametrize("names_file", [False, True])
def test_closing_the_window_keeps_the_draft_and_its_history(
    driver, open_window, level_path, names_file
):
    driver.press_keys("x").close()
    driver = open_window("edit", "park", level_source=str(level_path) if names_file else None)
    assert format_board(driver) == ".... ...X"
    driver.render_frame()
    assert format_board(driver.press_keys("u")) == "D... ...X"


def test_draft_is_autosaved_while_the_editor_is_open(driver, open_window):
    driver.press_keys("right enter").advance_time(1.1).wait_for_tasks()
    assert format_board(open_window("edit", "park")) == "D#.. ...X"


def test_opening_another_level_keeps_unsaved_work_as_a_draft(driver, tmp_path):
    (dropped_path := tmp_path / "closed.txt").write_text("A title\n\nd # x\n")
    driver.press_keys("right enter").post_event(pygame.DROPFILE, file=str(dropped_path))
    assert format_board(driver) == "D#X"
    driver.post_event(pygame.DROPFILE, file=str(tmp_path))
    assert format_board(driver) == "D#X"
    driver.press_keys("o").wait_for_tasks().press_keys("down").render_frame()
    assert format_board(driver.press_keys("enter")) == "D#.. ...X"
    driver.close()
    assert len(list_draft_paths(PARK)) == 1


def test_picker_deletes_a_saved_level_and_opens_a_campaign_level(driver):
    save_level(driver, "Short-lived").press_keys("o").wait_for_tasks()
    driver.press_keys("down x").click("Delete")
    assert not list(get_level_directory(PARK).glob("*.txt"))
    draft = driver.press_keys("down enter").scene.editor.draft
    assert (draft.name, draft.grid) == (
        "First steps",
        driver.scene.level_format.find_built_in_grid("first-steps"),
    )


def test_leaving_asks_if_the_draft_cannot_be_written(open_window, home):
    home.mkdir(exist_ok=True)
    (home / "drafts").write_text("a file in place of the directory")
    driver = open_window("edit", "park").press_keys("right enter esc")
    assert driver.screen_name == "Confirm"
    assert driver.click("Leave anyway").screen_name == "Home"


def test_damaged_draft_is_reported_and_left_untouched(open_window, home):
    (directory := home / "drafts" / "park").mkdir(parents=True)
    (directory / "a.json").write_text("{")
    driver = open_window("edit", "park")
    assert any("damaged" in notice for notice in driver.context.notices)
    driver.press_keys("right enter").close()
    assert (directory / "a.json").read_text() == "{"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["snake"], "has no level editor"), (["park", "pounse"], "no level file")],
)
def test_command_refuses_what_it_cannot_edit(arena, arguments, message):
    result = arena("edit", *arguments)
    assert result.status == 2 and message in result.err


def test_random_events_raise_no_exception_and_lose_no_edit(driver):
    rng, scene, grids = random.Random(0), driver.scene, set()
    for _ in range(300):
        if scene not in driver.stack.scenes:
            draft = scene.editor.draft
            driver.stack.push(scene := editor.EditorScene(driver.context, PARK))
            if draft.is_modified:
                assert draft in [read_draft(PARK, path) for path in list_draft_paths(PARK)]
        if driver.stack.scenes[-1] is not scene and rng.random() < 0.2:
            driver.stack.pop()
        driver.send_random_event(rng)
        driver.run_frame()
        grids.add(scene.editor.grid)
    assert len(grids) > 3
