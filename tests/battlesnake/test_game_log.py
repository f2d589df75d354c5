"""Logs in the format of the official engine's `--output`."""

import pytest

from game.battlesnake.state import RULESETS
from game.cli.sharing import find_replay
from game.records.playback import Playback
from tests.support.battlesnake_logs import play_logged_game


@pytest.mark.parametrize("ruleset", RULESETS)
def test_log_replays_every_board(tmp_path, ruleset):
    lines, states = play_logged_game(ruleset)
    (tmp_path / "game.jsonl").write_text("\r\n".join(lines))
    replay = find_replay(str(tmp_path / "game.jsonl"))
    assert [player.name for player in replay.players] == ["\ufffd[31m", "Unnamed", "b", "b"]
    playback = Playback(replay)
    playback.build_keyframes(60)
    assert [str(playback.seek(turn)[0].after) for turn in range(len(states))] == [*map(str, states)]


@pytest.mark.parametrize(
    ("edit_lines", "message"),
    [
        (lambda lines: lines[:1], "one line for each turn"),
        (lambda lines: lines[:2] + lines[3:], "one line for each turn"),
        (lambda lines: [*lines[:2], lines[2][:50]], "Line 3"),
        (lambda lines: [*lines[:2], lines[2].replace('"health":99', '"health":7')], "Turn 1"),
    ],
)
def test_damaged_log_is_an_error(arena, tmp_path, edit_lines, message):
    (tmp_path / "game.jsonl").write_text("\n".join(edit_lines(play_logged_game("standard")[0])))
    result = arena("replay", tmp_path / "game.jsonl", "--verify")
    assert result.status == 2 and message in result.err


def test_a_log_is_added_to_the_scores_once(arena, tmp_path):
    (path := tmp_path / "game.jsonl").write_text("\n".join(play_logged_game("standard")[0]))
    assert "Added 1 replay" in arena("replay", path, "--add").out
    assert "already here" in arena("replay", path, "--add").out


def test_head_on_collisions_are_inferred(tmp_path):
    endings = []
    for seed in range(6):
        lines, states = play_logged_game("standard", seed)
        (tmp_path / "game.jsonl").write_text("\n".join(lines))
        players = find_replay(str(tmp_path / "game.jsonl")).players
        endings += [
            player.outcome.ending
            for player, snake in zip(players, states[-1].snakes, strict=True)
            if snake.ending == "head"
        ]
    assert endings.count("head") > 0.9 * len(endings)  # a log can fit several causes
