import json

from game.records.settings import Settings


def read_json(path):
    return json.loads(path.read_bytes())


def test_the_ledger_exports_the_same_rows_and_each_game_verifies(arena, release_directory):
    expected = read_json(release_directory / "scores.json")
    rows = json.loads(arena("scores", "--json").out)
    assert [{key: row[key] for key in expected[0]} for row in rows] == expected
    assert {arena("replay", row["id"], "--verify").status for row in rows} == {0}


def test_replay_files_verify_and_match_their_ledger_rows(arena, release_directory):
    paths = sorted((release_directory / "replays").iterdir())
    assert [arena("replay", path, "--verify").status for path in paths] == [0] * 5
    row_count = len(read_json(release_directory / "scores.json"))
    assert arena("replay", release_directory / "replays", "--add").status == 0
    assert len(json.loads(arena("scores", "--json").out)) == row_count


def test_challenge_codes_decode_and_encode_as_released(arena, release_directory):
    for expected in read_json(release_directory / "challenge-codes.json"):
        challenge = json.loads(arena("challenge", expected["code"], "--json").out)
        assert {key: challenge[key] for key in expected} == expected


def test_settings_survive_loading_and_saving(release_directory, home):
    settings = Settings.load()
    assert (settings.player, settings.notice) == ("Zoë", None)
    (home / "settings.json").unlink()
    settings.save()
    expected = read_json(release_directory / "home/settings.json") | {"volume": 100}
    assert read_json(home / "settings.json") == expected
