import sys
from dataclasses import replace
from pathlib import Path

import pytest

import agents
from agents.loading import find_rule_mismatch
from agents.storage import paths
from agents.storage.agent_file import open_agent_file
from agents.storage.versions import select_variant
from game.catalog import GAMES
from game.core.match import Entrant, Match
from game.core.options import Option
from game.snake.spec import SNAKE


class StraightBot:
    options = {"controls": "relative"}  # noqa: RUF012

    def act(self, turn):
        assert len(turn.choices) == 3
        return turn.choices[1]


def play_game(entrant):
    return Match(SNAKE, SNAKE.rules({"size": 8}), 1_000_000, [entrant]).play_out()[0]


def test_a_learned_agent_supplies_its_options():
    player = agents.load("snake", "expert")
    outcome = play_game(Entrant("expert", "agent", player))
    assert outcome == play_game(Entrant("expert", "agent", player, player.options))
    assert outcome.score > 10


def test_a_bot_supplies_its_options():
    assert play_game(Entrant("bot", "agent", StraightBot())).ending == "wall"


def test_a_learned_agent_rejects_other_controls():
    player = agents.load("snake", "expert")
    with pytest.raises(ValueError, match="needs the options"):
        play_game(Entrant("expert", "agent", player, {"controls": "absolute"}))


@pytest.mark.parametrize(
    ("game", "agent", "rules", "expected"),
    [
        ("snake", "expert", {}, None),
        ("snake", "expert", {"size": 8}, "expert was trained with size=12, but plays with size=8."),
        ("snake", "champion", {"size": 20}, None),  # in its recipe's mix
        ("snake", "solver", {"size": 8}, None),
        ("snake", "bot.py:Bot", {"size": 8}, None),
        ("frozenlake", "champion", {"is_slippery": False}, None),  # it has a variant
        ("park", "champion", {"level": "classic", "wrap": True}, None),  # in its `varied_rules`
        ("park", "rookie", {"level": "daily-2027-01-04"}, None),
        ("park", "ddqn", {}, "ddqn was trained with wrap=true, but plays with wrap=false."),
    ],
)
def test_a_rule_mismatch_is_described(game, agent, rules, expected):
    assert find_rule_mismatch(GAMES[game], agent, GAMES[game].rules(rules)) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/maps")
def test_an_open_agent_file_is_not_memory_mapped():
    path = paths.get_shipped_directory(SNAKE) / "rookie.safetensors"
    with open_agent_file(path):
        assert str(path.resolve()) not in Path("/proc/self/maps").read_text()


def test_a_new_rule_option_selects_the_same_variant():
    lake = GAMES["frozenlake"]
    extended = replace(lake, rule_options=(*lake.rule_options, Option("wind", bool, False, "")))
    path = paths.get_shipped_directory(lake) / "champion.safetensors"
    expected = select_variant(lake, path, lake.rules({"map_name": "8x8"}))
    assert select_variant(extended, path, extended.rules({"map_name": "8x8"})) == expected != path


def test_one_mlp_player_can_play_concurrent_episodes():
    entrant = Entrant("expert", "agent", agents.load("snake", "expert"))
    match = Match(SNAKE, SNAKE.rules({"size": 8}), 1_000_000, [entrant, entrant])
    while not match.finished:
        match.try_step()
    assert match.get_outcomes() == [play_game(entrant)] * 2
