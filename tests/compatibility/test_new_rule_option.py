"""Adding a rule option to a game does not affect data stored before the option existed."""

import json
from dataclasses import replace

import pytest

from agents.services.provider import LocalAgentProvider
from game.analysis import ladder
from game.analysis.leaderboard import get_leaderboard, list_setups
from game.catalog import GAMES
from game.core.errors import ArenaError
from game.core.options import Option
from game.records.challenge import Challenge, parse_code
from game.records.ledger import Ledger
from game.records.replay_file import format_replay_json, load_replay, parse_replay
from game.records.setup import Setup
from tests.support.replays import make_replay

NEW_OPTIONS = (
    Option("mirrors", bool, False, "A boolean."),
    Option("apple_count", int, 1, "An integer.", bounds=(-9, 9)),
    Option("decay", float, None, "A nullable float."),
    Option("terrain", str, "grass", "A choice.", choices=("grass", "ice")),
)


@pytest.fixture
def add_options(monkeypatch):
    """Return a function that inserts options before each game's existing rule options."""

    def patch_specs(options=NEW_OPTIONS):
        specs = {
            id: replace(s, rule_options=(*options, *s.rule_options)) for id, s in GAMES.items()
        }
        monkeypatch.setattr(GAMES, "_specs", specs)

    return patch_specs


def test_released_codes_decode_and_encode_unchanged(add_options, release_directory):
    add_options()
    defaults = {option.name: option.default for option in NEW_OPTIONS}
    for expected in json.loads((release_directory / "challenge-codes.json").read_bytes()):
        challenge = parse_code(expected["code"])
        assert challenge.setup.rules.items() >= defaults.items()
        assert challenge.setup.canonical_rules == expected["options"]
        assert challenge.code == expected["code"]


def test_released_leaderboards_are_not_split(add_options, release_directory):
    ledger = Ledger()
    expected = [get_leaderboard(ledger, setup) for setup in list_setups(ledger)]
    add_options()
    setups = list_setups(ledger)
    assert [get_leaderboard(ledger, setup) for setup in setups] == expected and any(expected)
    assert all(setup.rules == setup.spec.rules(setup.rules) for setup in setups)
    stored_setup = next(s for s in setups if s.game == "snake" and get_leaderboard(ledger, s))
    setup = Setup.from_spec(stored_setup.spec, stored_setup.canonical_rules, stored_setup.pace)
    previous_names = {row.player for row in get_leaderboard(ledger, setup)}
    ledger.store_replays(make_replay(setup, Newcomer=1))
    assert {row.player for row in get_leaderboard(ledger, setup)} > previous_names != set()
    assert len(list_setups(ledger)) == len(setups)


def test_released_replays_keep_their_options_and_fingerprints(add_options, release_directory):
    add_options()
    for path in (release_directory / "replays").iterdir():
        replay = load_replay(path)
        assert replay.setup.rules["apple_count"] == 1
        assert json.loads(format_replay_json(replay)) == json.loads(path.read_bytes())
        assert not Ledger().store_if_new(replay)[1]


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("snake", {}),
        ("snake", {"moves": 200}),
        ("frozenlake", {"map_name": "8x8"}),
        ("frozenlake", {"is_slippery": False}),
    ],
)
def test_agent_variants_and_ladder_caches_are_unchanged(game, rules, add_options):
    def describe_agents():
        spec = GAMES[game]
        agents = LocalAgentProvider().list_agents(spec, spec.rules(rules))
        versions = ladder.get_shipped_versions(agents)
        return agents, ladder.get_cache_path(spec, spec.rules(rules), versions)

    expected = describe_agents()
    add_options()
    assert describe_agents() == expected  # an agent's version is the digest of its variant's file


@pytest.mark.parametrize(
    "overrides",
    [{"mirrors": True}, {"apple_count": -3}, {"decay": 0.1}, {"terrain": "ice", "mirrors": True}],
)
def test_a_non_default_value_round_trips_and_has_a_separate_leaderboard(overrides, add_options):
    add_options()
    default_setup = Setup.from_spec(GAMES["snake"], {"size": 20})
    setup = Setup.from_spec(GAMES["snake"], {"size": 20} | overrides)
    challenge = Challenge(setup, 5, 3)
    assert parse_code(challenge.code) == challenge
    assert challenge.code != Challenge(default_setup, 5, 3).code

    ledger, replay = Ledger(), make_replay(setup, Ada=2)
    id, _ = ledger.store_replays(replay, make_replay(default_setup, Bo=1))
    assert parse_replay(format_replay_json(replay)) == ledger.get_replay(id) == replay
    assert list_setups(ledger) == [default_setup, setup]
    assert [row.player for row in get_leaderboard(ledger, setup)] == ["Ada"]
    assert [row.player for row in get_leaderboard(ledger, default_setup)] == ["Bo"]


def test_a_named_pair_survives_later_options_and_is_rejected_without_its_option(
    add_options, monkeypatch
):
    with monkeypatch.context() as context:
        spec = replace(GAMES["snake"], rule_options=(*GAMES["snake"].rule_options, NEW_OPTIONS[0]))
        context.setitem(GAMES._specs, "snake", spec)
        code = Challenge(Setup.from_spec(spec, {"mirrors": True}), 5).code
    with pytest.raises(ArenaError, match=r"another version.*mirrors"):
        parse_code(code)
    add_options()
    assert parse_code(code).setup.rules["mirrors"] and parse_code(code).code == code
