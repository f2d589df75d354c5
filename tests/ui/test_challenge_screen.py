import json
import time
from dataclasses import replace

import pygame

from game.catalog import GAMES
from game.records.challenge import Challenge
from game.records.hand_in import HandIn, load_shared_file, save_hand_in
from game.records.ledger import Ledger
from game.records.setup import Setup
from tests.support.replays import SNAKE_SETUP, make_replay, record_par_game

CHALLENGE = Challenge(Setup.from_spec(GAMES["park"]), 10, 5)


def write_hand_in(path, name, challenge=CHALLENGE):
    save_hand_in(HandIn(challenge, (record_par_game(name, challenge.first_seed),)), path)
    return path


def test_dropped_files_give_the_board_and_a_cause_for_each_refusal(open_window, tmp_path):
    first = write_hand_in(tmp_path / "class" / "a.json", "student1")
    (tmp_path / "class" / "b.json").write_text(first.read_text().replace("student1", "student2"))
    forged = write_hand_in(tmp_path / "forged.json", "student3")
    forged.write_text(forged.read_text().replace("21.7", "25.0"))
    driver = open_window()
    for path in (tmp_path / "class", forged, tmp_path / "missing.json"):
        driver.post_event(pygame.DROPFILE, file=str(path))
    driver.wait_for_tasks().render_frame()
    results = dict(row.cells for row in driver.scene.rows)
    assert "Round 1" in results["forged.json"] and "states score 25" in results["forged.json"]
    assert results["missing.json"].startswith("Refused. Cannot read missing.json")
    assert results["a.json"] == "Added: 1 game by student1"
    driver.press_keys("enter").render_frame()
    assert driver.scene.challenge == CHALLENGE
    assert {row.cells[1]: row.cells[2:] for row in driver.scene.board.rows} == {
        name: ["21.7", *"····", "21.7", "same game"] for name in ("student1", "student2")
    }


def test_saving_replaces_only_an_earlier_version_of_the_hand_in(open_window, home):
    def save_file():
        driver.click("Save my file to hand in").click("Close")
        return {path.name: path for path in (home / "hand-ins").iterdir()}

    driver = open_window("challenge", code=CHALLENGE.code, player="student1")
    for seed in (10, 11):
        Ledger().store_replays(record_par_game("student1", seed))
        (path,) = save_file().values()
    assert [replay.seed for replay in load_shared_file(path).replays] == [10, 11]
    Ledger().delete_player("student1")
    Ledger().store_replays(record_par_game("student1", 12))
    assert len(save_file()) == 2 and len(load_shared_file(path).replays) == 2


def test_made_and_played_challenges_are_listed(open_window, arena):
    made_code = arena("challenge", "snake", "--rounds", 2).out.split()[0]
    played = Challenge(SNAKE_SETUP, 40, 3)  # as the release stored it, without its code
    replay = make_replay(seed=41, round_count=3, Player=1)
    Ledger().store_replays(replace(replay, round_number=2, played_at="2026-01-01T00:00:00+00:00"))
    driver = open_window(game="snake").click("Daily challenge").click("Make a new challenge")
    driver.scene.focus = "Rounds"
    draft_code = driver.press_keys("right right").scene.challenge.code
    driver.click("All challenges").wait_for_tasks().render_frame()
    assert [row.cells[0] for row in driver.scene.rows] == [draft_code, made_code, played.code]
    driver.press_keys("x enter").wait_for_tasks()
    assert [row.cells[0] for row in driver.scene.rows] == [made_code, played.code]
    assert driver.press_keys("down enter").scene.challenge == played


def test_every_round_is_reachable_on_a_small_board(open_window):
    challenge = Challenge(SNAKE_SETUP, 0, 20)
    Ledger().store_replays(*(make_replay(seed=seed, Player=seed + 1) for seed in range(20)))
    driver, shown = open_window("challenge", code=challenge.code), {}
    for _ in range(20):
        table = next(widget for widget in driver.scene.get_widgets() if widget.name == "table")
        shown |= {c.title: cell for c, cell in zip(table.columns, table.rows[0].cells, strict=True)}
        driver.press_keys("r")
    assert [shown[f"R{number}"] for number in range(1, 21)] == [str(n) for n in range(1, 21)]


def test_the_board_shows_the_ladder_on_the_same_seeds(open_window, arena):
    challenge = Challenge(Setup.from_spec(GAMES["mountaincar"]), 7, 2)
    driver = open_window("challenge", code=challenge.code)
    while driver.scene.board.is_ladder_playing:
        driver.run_frame()
        time.sleep(0.01)
    flags = "--agent", "rookie", "--seed", 7, "--episodes", 2, "--json"
    episodes = json.loads(arena("eval", "mountaincar", *flags).out)["episodes"]
    rows = {row.cells[1]: row.cells[2:4] for row in driver.scene.board.rows}
    assert rows["rookie"] == [f"−{-episode['score']:.0f}" for episode in episodes]
    assert set(rows) == {"random", "rookie", "champion", "solver"}


def test_resumed_challenge_continues_round_count(open_window):
    Ledger().store_replays(
        *(replace(record_par_game("Player"), seed=seed) for seed in (10, 11, 12))
    )
    scene = open_window("challenge", code=CHALLENGE.code).click("Play").wait_for_tasks().scene
    assert (scene.seed, scene.series.format_standing(scene.round_number)) == (13, "Round 4 of 5")


def test_clipboard_error_keeps_window_open(open_window, monkeypatch):
    def raise_clipboard_error(text):
        raise pygame.error("Couldn't open clipboard")

    monkeypatch.setattr(pygame.scrap, "put_text", raise_clipboard_error)
    driver = open_window("challenge", code=CHALLENGE.code).press_keys("c")
    (notice,) = driver.context.notices
    assert "clipboard" in notice and driver.scene.challenge == CHALLENGE
