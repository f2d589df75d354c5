"""The editing model, its analysis and its files. A diagram is a level's rows, space-separated."""

import random
import subprocess
import sys

import pytest

from game.control import saved_levels
from game.control.campaign import get_campaign_levels
from game.control.level_analysis import LevelAnalyzer, analyze_level
from game.control.level_editor import MAX_UNDO_COUNT, LevelEditor
from game.core.errors import ArenaError
from game.core.level_format import format_grid, load_level_format
from game.park.spec import PARK
from game.records import level_files
from game.records.level_drafts import Draft, DraftFile, list_draft_paths, read_draft

FORMAT = load_level_format(PARK)
TILES = {tile.symbol: tile for tile in FORMAT.tiles}


def make_grid(diagram):
    return tuple(diagram.split())


def make_editor(diagram):
    return LevelEditor(FORMAT, Draft.from_grid(make_grid(diagram)))


def draw_stroke(editor, symbol, start, *positions):
    editor.move_cursor(start)
    editor.begin_stroke(TILES[symbol])
    for position in positions:
        editor.move_cursor(position)
    editor.end_stroke()
    return " ".join(editor.grid)


@pytest.mark.parametrize(
    ("symbol", "positions", "expected"),
    [
        ("B", [(1, 0)], "DB.. .R.. ...X"),
        ("#", [(0, 1), (3, 1)], "D... #### ...X"),  # fills the cells that the mouse skipped
        ("#", [(3, 0), (0, 0)], "D### .R.. ...X"),  # passes over Kiko
        ("#", [(0, 0)], "#... .R.. ...X"),  # a click replaces her
        (".", [(1, 1)], "D... .... ...X"),
        ("D", [(2, 0)], "..D. .R.. ...X"),
        ("D", [(0, 0), (1, 1), (2, 1)], ".... .RD. ...X"),  # the robot is crossed, and stays
        ("X", [(2, 0), (0, 0)], "DX.. .R.. ...."),  # stops short of Kiko
        ("C", [(0, 2), (9, 2)], "D... .R.. ..CX"),
    ],
)
def test_stroke_paints_cells_and_is_one_undo_step(symbol, positions, expected):
    editor = make_editor(initial := "D... .R.. ...X")
    assert draw_stroke(editor, symbol, *positions) == expected
    editor.undo_edit()
    assert editor.grid == make_grid(initial) and not editor.draft.undo_stack
    editor.redo_edit()
    assert editor.grid == make_grid(expected)


def test_edit_clears_redo_stack_unless_it_changes_nothing():
    editor = make_editor("D..X")
    draw_stroke(editor, "B", (1, 0))
    editor.undo_edit()
    draw_stroke(editor, ".", (1, 0))
    assert editor.draft.redo_stack == (("DB.X",),)
    draw_stroke(editor, "R", (2, 0))
    assert not editor.draft.redo_stack


def test_undo_stack_is_bounded():
    editor = make_editor("D.X")
    for index in range(MAX_UNDO_COUNT + 10):
        draw_stroke(editor, "BR"[index % 2], (1, 0))
    assert len(editor.draft.undo_stack) == MAX_UNDO_COUNT


def test_shrinking_moves_unique_tiles_inside_and_growing_restores_the_rest():
    editor = make_editor("D.B .#R C.X")
    editor.move_cursor((2, 2))
    editor.resize_grid(2, 3)
    assert editor.grid == make_grid("D. .# CX") and editor.cursor == (1, 2)
    editor.resize_grid(2, 2)
    assert editor.grid == make_grid("DX C#")
    editor.resize_grid(4, 3)
    assert editor.grid == make_grid("D.B. .#R. C.X.")
    editor.resize_grid(0, 99)
    assert editor.size == (1, 32)


@pytest.mark.parametrize("seed", range(10))
def test_random_edits_undo_exactly_and_give_files_that_parse(seed):
    rng, editor = random.Random(seed), make_editor(" ".join(FORMAT.blank_grid))
    history = [editor.grid]
    for _ in range(80):
        if rng.random() < 0.3:
            editor.resize_grid(rng.randrange(10), rng.randrange(10))
        else:
            positions = [(rng.randrange(9), rng.randrange(9)) for _ in range(rng.randint(1, 3))]
            draw_stroke(editor, rng.choice([*TILES, "#", "D", "X"]), *positions)
        text = format_grid(editor.grid)
        assert max(map(text.count, "DCX")) <= 1 and editor.contains_position(editor.cursor)
        if "D" in text and "X" in text:
            assert FORMAT.parse_grid(text, "level") == editor.grid
        history += [editor.grid] * (editor.grid != history[-1])
    for expected in reversed(history):
        assert editor.grid == expected
        editor.undo_edit()


@pytest.mark.parametrize(
    ("diagram", "heading", "detail", "is_playable"),
    [
        ("DB.X", "Par 10.7", "3 moves", True),
        ("D#. #RX", "Par 12.0", "2 moves", True),
        ("..X", "Kiko is missing", "Put Kiko", False),
        ("D..", "The gate is missing", "get out", False),
        ("D#X", "No way out", "Hedges", False),
        ("DRX", "No way out", "A robot", False),
        ("DCX", "No way out", "Kay", False),
        (f"D{'B' * 15}X", "Too big for par", "14 robots and bones, and this park has 15", True),
        (f"D{'.' * 20}X {'.' * 22} {'.' * 22}", "Too big for par", "this park has 66", True),
    ],
)
def test_analysis_gives_par_or_the_reason_for_none(diagram, heading, detail, is_playable):
    report = analyze_level(PARK, make_grid(diagram))
    assert report.analysis.heading == heading and detail in report.analysis.detail
    assert bool(report.setup) == is_playable


def test_campaign_level_has_its_par_and_setup():
    level = get_campaign_levels("park")[9]
    report = analyze_level(PARK, saved_levels.create_setup_entry(level.setup).draft.grid)
    assert (report.analysis.heading, report.setup) == (f"Par {level.definition.par}", level.setup)


def test_analyzer_runs_one_task_at_a_time_and_never_reports_another_grid():
    tasks = []
    analyzer = LevelAnalyzer(PARK, lambda *task: tasks.append(task))
    for grid in (("D.X",), ("DBX",), ("D#X",)):
        analyzer.request_report(grid)
    ((function, on_result),) = tasks
    on_result(function())
    assert analyzer.get_report(("D#X",)) is None
    analyzer.request_report(("D#X",))
    function, on_result = tasks[1]
    on_result(function())
    assert analyzer.get_report(("D#X",)).analysis.heading == "No way out"


@pytest.mark.parametrize(
    "name", ["Why not?", "../up", ".hidden", "CON", "50%25", "李雷 a/b", "x.y"]
)
def test_any_name_is_saved_in_the_level_directory_and_is_playable(name):
    path = level_files.resolve_save_path(PARK, name)
    level_files.write_level_file(PARK, path, ("DBX",))
    assert path.parent == level_files.get_level_directory(PARK)
    assert level_files.resolve_save_path(PARK, name.swapcase()) == path
    assert saved_levels.load_level_menu(PARK) == {"level": {"DBX\n": name}}
    assert PARK.rules({"level": str(path)})["level"] == "DBX\n"


@pytest.mark.parametrize("name", ["", " ", "x" * 51, "\0", "/\0"])
def test_unusable_name_is_refused(name):
    with pytest.raises(ArenaError, match="name"):
        level_files.resolve_save_path(PARK, name)


def test_menu_lists_external_files_and_skips_unplayable_ones(tmp_path):
    level_files.write_level_file(PARK, path := tmp_path / "my park.txt", ("DBX",))
    for name, text in {"closed": "D#X", "essay": "Not a level"}.items():
        (level_files.get_level_directory(PARK) / f"{name}.txt").write_text(text)
    assert saved_levels.load_level_menu(PARK) == {"level": {"DBX\n": "my park"}}
    level_files.remove_level_file(PARK, path)
    assert path.exists() and saved_levels.load_level_menu(PARK) == {}


@pytest.mark.parametrize(
    ("text", "is_own_file", "expected"),
    [
        ("D.X\r\n", True, False),
        ("DBX\n", False, False),
        ("D.X\n", False, True),
        ("DR\n.X\n", True, True),  # changed by another program
        ("My title\n\nD.X\n", True, True),
    ],
)
def test_save_needs_confirmation_if_it_would_lose_text(text, is_own_file, expected, tmp_path):
    (path := tmp_path / "a.txt").write_text(text, newline="")
    draft = Draft(("DBX",), ("D.X",), "a", str(path) if is_own_file else None)
    assert saved_levels.would_lose_file(path, draft) == expected


def test_two_windows_that_resume_one_draft_keep_both_edits():
    first_file = DraftFile(PARK, Draft.from_grid(("DX",)))
    first_file.draft = Draft(("D..X",), ("DX",))
    first_file.flush()
    entry = saved_levels.read_latest_entry(PARK)
    draft_files = {row: DraftFile(PARK, entry.draft, entry.draft_path) for row in ("DB.X", "D.BX")}
    for row, draft_file in draft_files.items():
        draft_file.draft = Draft((row,), entry.draft.grid)
        draft_file.flush()
    assert {read_draft(PARK, path).grid[0] for path in list_draft_paths(PARK)} == set(draft_files)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged"),
        ('{"version": 2}', "newer"),
        ('{"version": 1, "rows": [], "base_rows": ["DX"]}', "damaged"),
        ('{"version": 1, "rows": ["DX"], "base_rows": ["DX"], "undo": [["D?", "X"]]}', "damaged"),
    ],
)
def test_unreadable_draft_is_refused(text, message, tmp_path):
    (path := tmp_path / "draft.json").write_text(text)
    with pytest.raises(ArenaError, match=message):
        read_draft(PARK, path)


def test_model_imports_neither_pygame_nor_numba():
    script = (
        "import sys, game.control.level_editor, game.control.saved_levels, game.park.level_format\n"
        "assert not {'pygame', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
