import random
from datetime import date

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from game.analysis.classroom import (
    get_challenge_standings,
    get_next_seed,
)
from game.analysis.hand_ins import (
    create_hand_in,
    import_replays,
    save_challenge_replays,
)
from game.catalog import GAMES
from game.core.errors import ArenaError
from game.core.seeds import FIRST_TEST_SEED, MAX_SEED
from game.records.challenge import _ALPHABET, Challenge, _compute_check_character, parse_code
from game.records.ledger import Ledger
from game.records.replay_file import format_replay_json, save_replay
from game.records.setup import Setup
from tests.support.replays import SNAKE_SETUP, make_replay, record_par_game

SOLO_GAMES = [spec for spec in GAMES.values() if not spec.is_multiplayer]
CODE = Challenge(Setup.from_spec(GAMES["snake"], {"size": 20}, "slow"), 34_918_995, 3).code


@st.composite
def generate_challenges(draw):
    spec = draw(st.sampled_from(SOLO_GAMES))
    rules = {o.name: draw(st.sampled_from([o.default, *o.menu])) for o in spec.rule_options}
    try:
        setup = Setup.from_spec(spec, rules, draw(st.sampled_from([None, *spec.paces])))
    except ArenaError:  # an invalid combination, such as a goal above the board's capacity
        reject()
    return Challenge(setup, draw(st.integers(0, MAX_SEED - 50)), draw(st.integers(1, 50)))


@settings(max_examples=100)
@given(generate_challenges())
def test_a_code_round_trips(challenge):
    assert parse_code(challenge.code) == challenge


def test_a_released_code_decodes_unchanged():
    challenge = parse_code("SNAKE-8YSY9-99D43-VRJ")
    assert challenge == Challenge(Setup.from_spec(GAMES["snake"], {"size": 20}), 34_918_995, 3)


def test_a_code_encodes_the_largest_level():
    rng = random.Random(0)
    rows = ["".join(rng.choices(".RB#", k=32)) for _ in range(31)]
    level = "\n".join(["D" + "." * 30 + "X", *rows])
    challenge = Challenge(Setup.from_spec(GAMES["park"], {"level": level}), 1)
    assert parse_code(challenge.code) == challenge


def test_parsing_ignores_case_separators_and_homoglyphs():
    game, rest = Challenge(SNAKE_SETUP, 1_000_011).code.split("-", 1)
    rest = rest.replace("0", "o").replace("1", "l").replace("-", " – ")
    assert parse_code(f" {game.lower()} {rest.lower()}.\r\n") == Challenge(SNAKE_SETUP, 1_000_011)


def test_every_substitution_transposition_and_deletion_is_detected():
    symbols = CODE.removeprefix("SNAKE").replace("-", "")
    typos = set()
    for index in range(len(symbols)):
        before, after = symbols[:index], symbols[index + 1 :]
        typos |= {before + substitute + after for substitute in ("", *_ALPHABET)}
        typos |= {before, before + after[:1] + symbols[index] + after[1:]}
    for typo in typos - {symbols}:
        with pytest.raises(ArenaError, match="mistake"):
            parse_code(f"SNAKE-{typo}")


@settings(max_examples=200)
@given(generate_challenges(), st.text(_ALPHABET, max_size=40), st.text())
def test_any_text_parses_or_raises_a_one_line_error(challenge, symbols, text):
    spec = challenge.setup.spec
    # A valid prefix and check character let the random symbols reach the field decoders.
    symbols = challenge.code.partition("-")[2][:3] + symbols
    checked_symbols = symbols + _compute_check_character(spec.id, symbols)
    for code in (text, spec.id + text, spec.id + checked_symbols):
        try:
            parsed = parse_code(code)
        except ArenaError as error:
            assert "\n" not in str(error)
        else:
            assert parse_code(parsed.code) == parsed


def test_daily_seeds_are_disjoint_and_outside_the_training_range():
    setup = Setup.from_spec(GAMES["frozenlake"])
    today, tomorrow = (Challenge.create_daily(setup, date(2027, 1, day)).seeds for day in (4, 5))
    assert today[0] == 2027010400 > FIRST_TEST_SEED and not set(today) & set(tomorrow)


def test_importing_a_directory_is_idempotent_and_skips_invalid_files(ledger, tmp_path):
    directory, valid_text = tmp_path / "class", format_replay_json(record_par_game("Ada"))
    save_replay(record_par_game("Bo"), directory / "Bo's work" / "game.JSON.txt")
    files = {
        "a.json": valid_text,
        "copied.json": valid_text.replace("Ada", "Cy"),
        "truncated.json": valid_text[:300],
        "edited.json": format_replay_json(record_par_game("Di")).replace("21.7", "25.0"),
        ".hidden": "",
    }
    for name, text in files.items():
        (directory / name).write_text(text)
    imports = import_replays(ledger, directory)
    assert {file.path.name for file in imports if file.error_message} == {
        "truncated.json",
        "edited.json",
    }
    assert all(file.path.name in file.error_message for file in imports if file.error_message)
    assert ledger.get_game_counts() == {"Ada": 1, "Bo": 1, "Cy": 1}
    ledger.rename_player("Bo", "Bob")
    assert not any(file.is_new for file in import_replays(ledger, directory))
    assert ledger.get_game_counts() == {"Ada": 1, "Bob": 1, "Cy": 1}


def test_the_same_actions_unassisted_are_not_a_duplicate(ledger):
    replays = (
        make_replay(Ada=1, assisted=True),
        make_replay(Ada=1),
        make_replay(Ada=1),
        make_replay(Bo=1),
    )
    assert [ledger.store_if_new(replay)[1] for replay in replays] == [True, True, False, True]


def test_standings_sum_each_players_best_score_per_seed(ledger):
    challenge = Challenge(SNAKE_SETUP, 10, 2)
    ledger.store_replays(
        make_replay(seed=10, Ada=3), make_replay(seed=10, Ada=5), make_replay(seed=11, Ada=1)
    )
    ledger.store_replays(
        make_replay(seed=10, Bo=50),
        make_replay(seed=11, Bo=9, assisted=True),
        make_replay(seed=12, Cy=9),
    )
    rows = [
        (e.rank, e.player, e.scores, e.total) for e in get_challenge_standings(ledger, challenge)
    ]
    assert rows == [(1, "Ada", (5, 1), 6), (2, "Bo", (50, None), 50)]
    assert [get_next_seed(ledger, challenge, name) for name in ("Ada", "Bo", "Cy")] == [
        None,
        11,
        10,
    ]


def test_exported_challenge_replays_import_into_another_ledger(ledger, tmp_path):
    challenge = Challenge(Setup.from_spec(GAMES["park"]), 10, 2)
    student = Ledger(tmp_path / "student.sqlite")
    student.store_replays(
        record_par_game("../x", 10), record_par_game("../x", 11), record_par_game("../x", 12)
    )
    for _ in range(2):
        save_challenge_replays(create_hand_in(student, challenge, "../x"), tmp_path / "in", False)
    assert len(import_replays(ledger, tmp_path / "in")) == 2
    assert [(e.player, e.total) for e in get_challenge_standings(ledger, challenge)] == [
        ("../x", 43.4)
    ]


@pytest.mark.parametrize(
    "content", [b"", b"{}", format_replay_json(record_par_game("Bo")).encode()]
)
def test_saving_rejects_a_path_with_other_content(content, arena, ledger, tmp_path):
    challenge = Challenge(Setup.from_spec(GAMES["park"]), 10, 2)
    ledger.store_replays(record_par_game("Ada", 10), record_par_game("Ada", 11))
    first, second = save_challenge_replays(
        create_hand_in(ledger, challenge, "Ada"), tmp_path / "in", False
    )
    expected = second.read_bytes()
    first.unlink()
    second.write_bytes(content)
    command = "challenge", challenge.code, "--save", tmp_path / "in", "--player", "Ada"
    output = arena(*command)
    assert output.status == 2 and "--overwrite" in output.err and "Saved" not in output.out
    assert second.read_bytes() == content and not first.exists()
    assert arena(*command, "--overwrite").status == 0 and second.read_bytes() == expected


def test_the_parks_daily_level_changes_every_day():
    park = Setup.from_spec(GAMES["park"])
    levels = [
        Challenge.create_daily(park, date(2027, 1, d)).setup.rules["level"] for d in range(1, 15)
    ]
    assert len(set(levels)) == len(levels)
    random_park = Setup.from_spec(GAMES["park"], {"level": "random"})
    assert Challenge.create_daily(random_park).setup == random_park


def test_the_daily_lake_is_slippery():
    setup = Setup.from_spec(GAMES["frozenlake"], {"map_name": "8x8", "is_slippery": False})
    rules = Challenge.create_daily(setup).setup.canonical_rules
    assert rules == {"map_name": "8x8", "is_slippery": True}


def test_daily_refuses_only_an_option_that_would_repeat_the_game(arena):
    for game, option in (("park", "level=hedges"), ("frozenlake", "is_slippery=false")):
        output = arena("challenge", game, "--daily", "-o", option)
        assert output.status == 2 and "same game every day" in output.err
    expected = Challenge.create_daily(Setup.from_spec(GAMES["park"], {"wrap": True}))
    assert expected.code in arena("challenge", "park", "--daily", "-o", "wrap=true").out
