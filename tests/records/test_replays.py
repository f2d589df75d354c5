import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from game.catalog import GAMES
from game.core.errors import ArenaError
from game.core.match import FORFEIT
from game.records.replay import record_replay, verify_replay
from game.records.replay_file import (
    MAX_FILE_BYTES,
    format_replay_json,
    get_replay_file_name,
    load_replay,
    parse_replay,
    save_replay,
)
from tests.support.replays import (
    FIXTURE_DIRECTORY,
    SPECIAL_CHARACTER_NAMES,
    make_match,
    record_par_game,
    record_random_round,
)


def load_fixture_fields(game="park"):
    return json.loads((FIXTURE_DIRECTORY / f"{game}.json").read_bytes())


def get_endings(replay):
    return [player.outcome.ending for player in replay.players]


@pytest.mark.parametrize("game", GAMES)
def test_each_games_fixture_still_verifies(game):
    """If this fails, the game's rules have changed: raise its rules_version."""
    verify_replay(load_replay(FIXTURE_DIRECTORY / f"{game}.json"))


@pytest.mark.parametrize("game", GAMES)
def test_every_kind_of_round_round_trips_through_the_ledger_and_a_file(game, ledger):
    rounds = [
        record_random_round(game, "Ada", "random"),
        record_random_round(game, "Ada", "Bo"),
        record_random_round(game, "a", "b"),
    ]
    if not GAMES[game].is_multiplayer:
        rounds.append(record_random_round(game, "Ada"))
    for moves, ending in ((0, None), (1, None), (1, "quit"), (1, FORFEIT)):
        match = make_match(game, "Ada", "random")
        for _ in range(moves):
            match.try_step()
        match.episodes[0].is_assisted = moves == 1
        if ending:
            match.episodes[0].resign_seat(0, ending)
        rounds.append(record_replay(match))
    for replay in rounds:
        verify_replay(replay)
        assert ledger.get_replay(ledger.store_replays(replay)[-1]) == replay
        assert parse_replay(format_replay_json(replay)) == replay


def test_the_manuals_example_verifies():
    page = (FIXTURE_DIRECTORY.parents[2] / "docs" / "formats.md").read_text("utf-8")
    verify_replay(parse_replay(page.split("```json")[1].split("```")[0]))


def test_quitting_a_race_is_a_loss_and_unranked():
    replay = record_replay(make_match("mountaincar", "Ada", "random"))
    assert get_endings(replay) == ["quit", "walkover"]
    assert replay.winner_index == 1
    assert not any(player.is_ranked for player in replay.players)


def test_a_replay_embeds_its_level(tmp_path):
    level = tmp_path / "level.txt"
    level.write_text("D.B\n..X\n")
    text = format_replay_json(record_random_round("park", "Ada", rules={"level": str(level)}))
    level.unlink()
    verify_replay(parse_replay(text))


def test_a_replay_cannot_reference_a_level_file(tmp_path):
    (tmp_path / "level.txt").write_text("D.B\n..X\n")
    with pytest.raises(ArenaError):
        parse_replay(
            json.dumps(load_fixture_fields() | {"options": {"level": f"{tmp_path}/level.txt"}})
        )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"score": 99}, "states score 99, but its moves give 21.7"),
        ({"moves": 3}, "states moves 3"),
        ({"tiebreak": 5}, "states tiebreak 5"),
        ({"ending": "caught"}, "states ending caught"),
        ({"ending": "quit"}, "states ending quit"),
        ({"actions": [3], "moves": 1, "score": -0.3}, "not over"),
        ({"actions": [3], "moves": 1, "score": -0.3, "ending": "walkover"}, "not over"),
    ],
)
def test_an_edited_result_is_refused(changes, message):
    fields = json.loads(format_replay_json(record_par_game()))
    fields["players"][0] |= changes
    with pytest.raises(ArenaError, match=message):
        verify_replay(parse_replay(json.dumps(fields)))


def test_moves_after_the_end_are_refused():
    replay = record_par_game()
    longer = replace(replay.players[0], actions=replay.players[0].actions + b"\0")
    with pytest.raises(ArenaError, match="over after move 23"):
        verify_replay(replace(replay, players=(longer,)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 3}, "format 3.*Update"),
        ({"rules_version": 99, "options": {"new": 1}}, "version 99 of the rules.*Update"),
        ({"game": "chess"}, "Unknown game"),
        ({"seed": -1}, "seed"),
        ({"seed": float("nan")}, '"seed" must be a whole number, not nan'),
        ({"seed": "7"}, '"seed" must be a whole number'),
        ({"round": 0}, '"round" must be a whole number >= 1, not 0'),
        ({"players": [{}]}, r'"players\[0\].name" is missing'),
        ({"players": []}, "0 players"),
        ({"played_at": "yesterday"}, "played_at"),
        ({"\ud800": 1}, "not valid Unicode"),
        ({"format": None}, "not a replay"),
    ],
)
def test_an_invalid_field_is_named(changes, message):
    with pytest.raises(ArenaError, match=message):
        parse_replay(json.dumps(load_fixture_fields() | changes))


def test_a_replay_saved_again_on_windows_is_the_same(tmp_path):
    replay, path = record_par_game("Zoë"), tmp_path / "game.json"
    text = json.dumps(json.loads(format_replay_json(replay)), indent="\t", ensure_ascii=False)
    path.write_text(f"\n{text}  \n\n", "utf-8-sig", newline="\r\n")
    assert load_replay(path) == replay


def test_parsing_tolerates_letter_case_and_integral_floats():
    replay = record_par_game()
    fields = json.loads(format_replay_json(replay)) | {"game": " Park", "seed": 7.0, "version": 1.0}
    player = fields["players"][0]
    player |= {"kind": "HUMAN", "moves": 23.0, "ending": player["ending"].title()}
    assert format_replay_json(parse_replay(json.dumps(fields))) == format_replay_json(replay)


@pytest.mark.parametrize("score", [float("nan"), float("inf"), 1e300, 2**53 + 1, True, "1"])
def test_an_invalid_score_is_rejected(score):
    fields = load_fixture_fields()
    fields["players"][0]["score"] = score
    with pytest.raises(ArenaError, match=r'"players\[0\].score" must be a'):
        parse_replay(json.dumps(fields))


def test_a_truncated_or_oversized_file_is_refused_with_the_cause(tmp_path):
    text, path = format_replay_json(record_par_game()).rstrip(), tmp_path / "game.json"
    for length in range(1, len(text)):
        with pytest.raises(ArenaError, match="cut short"):
            parse_replay(text[:length])
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(ArenaError, match="too large"):
        load_replay(path)


@pytest.mark.parametrize("text", ["", "[" * 100_000, "1" * 10_000, "null", "{}"], ids=len)
def test_other_text_is_refused(text):
    with pytest.raises(ArenaError):
        parse_replay(text)


def test_saving_replaces_a_file_only_with_overwrite(tmp_path):
    path = tmp_path / "game.json"
    path.write_text("mine")
    with pytest.raises(ArenaError, match="exists already"):
        save_replay(record_par_game(), path)
    assert path.read_text() == "mine"
    save_replay(record_par_game(), path, overwrite=True)
    assert load_replay(path).players[0].outcome.score == 21.7


@pytest.mark.parametrize("name", [*SPECIAL_CHARACTER_NAMES, "李" * 200])
def test_the_file_name_is_portable_for_any_player_name(name):
    file_name = get_replay_file_name(record_par_game(name))
    assert not set(file_name) & set('/\\:*?"<>|') and len(file_name.encode()) < 255


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=200)
@given(st.sampled_from(sorted(GAMES)), st.data(), JSON_VALUES)
def test_any_field_value_parses_or_raises_a_one_line_error(game, data, value):
    fields = load_fixture_fields(game)
    containers = fields, fields["options"], fields["players"][0], fields["players"][0]["actions"]
    container = data.draw(st.sampled_from([container for container in containers if container]))
    keys = range(len(container)) if isinstance(container, list) else sorted(container)
    container[data.draw(st.sampled_from(keys))] = value
    try:
        replay = parse_replay(json.dumps(fields))
        verify_replay(replay)
    except ArenaError as error:
        assert "\n" not in str(error)
    else:
        assert parse_replay(format_replay_json(replay)) == replay
