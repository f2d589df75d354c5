"""Invariants of the shipped agents."""

import json
import shlex
from itertools import pairwise
from statistics import fmean

import pytest

from agents.catalog import get_agent_specs
from agents.evaluation import evaluate as evaluation
from agents.loading import find_source
from agents.services.provider import LocalAgentProvider
from agents.storage.agent_file import read_card
from agents.storage.names import validate_agent_name
from game.analysis.ladder import (
    find_shipped_measurements,
    get_shipped_versions,
    read_shipped_ladders,
)
from game.catalog import GAMES
from game.control.opponents import list_opponents
from game.draw.faces import FACE_COLORS
from game.runtime.paths import get_asset_path
from game.snake.spec import SNAKE

PROVIDER = LocalAgentProvider()
AGENT_PATHS = sorted(get_asset_path("agents").glob("*/*.safetensors"))
SEEDS = range(7_000_000, 7_000_020)


@pytest.mark.parametrize("spec", GAMES.values(), ids=GAMES)
def test_each_ladder_is_measured_and_increasing(spec):
    ladder = [agent for agent in PROVIDER.list_agents(spec, spec.rules()) if agent.is_on_ladder]
    assert {"random", "rookie", "champion", "solver"} <= {agent.name for agent in ladder}
    assert not any(agent.incompatibility for agent in ladder)
    assert None not in [agent.score for agent in PROVIDER.list_agents(spec, spec.rules())]
    scores = [agent.score for agent in ladder if agent.name != "solver"]
    assert scores == sorted(set(scores))


@pytest.mark.parametrize("spec", GAMES.values(), ids=GAMES)
def test_each_rating_is_of_the_shipped_version(spec):
    """If this fails: python benchmarks/ship.py GAME --rate"""
    rows = json.loads(get_asset_path("ratings", f"{spec.id}.json").read_bytes())["ratings"]
    rated_versions = {row["agent"]: row["version"] for row in rows if "version" in row}
    agents = PROVIDER.list_agents(spec, spec.rules())
    assert rated_versions.items() <= get_shipped_versions(agents).items()


@pytest.mark.parametrize("spec", GAMES.values(), ids=GAMES)
def test_each_agent_has_its_own_face_and_tagline(spec):
    agents = PROVIDER.list_agents(spec, spec.rules())
    assert len({agent.tagline for agent in agents} - {""}) == len(agents)
    sprites = {get_asset_path("sprites", "faces", f"{a.face}.svg").read_bytes() for a in agents}
    assert len(sprites) == len({FACE_COLORS[agent.face] for agent in agents}) == len(agents)


@pytest.mark.parametrize(
    "mode",
    [{"wrap": True}, {"walls": True}, {"portals": True}, {"apples": 5}, {"goal": 25}],
    ids=str,
)
def test_each_mode_has_a_shipped_ladder_with_its_own_opponents(mode):
    rules = SNAKE.rules(mode)
    ladder = [agent for agent in PROVIDER.list_agents(SNAKE, rules) if agent.is_on_ladder]
    assert find_shipped_measurements(SNAKE, rules, ladder)
    assert all(a.rating <= b.rating + 1 for a, b in pairwise(ladder))
    assert {"scout", "ranger", "explorer"} <= {a.name for a in ladder if not a.untrained_modes}
    assert "scout" not in [
        a.name for a in list_opponents(PROVIDER.list_agents(SNAKE, SNAKE.rules()))
    ]


def test_each_shipped_mode_ladder_is_of_the_shipped_versions():
    """If this fails: python benchmarks/ship.py snake --rate"""
    assert read_shipped_ladders(SNAKE.id)
    for rules in (SNAKE.rules(entry["rules"]) for entry in read_shipped_ladders(SNAKE.id)):
        assert find_shipped_measurements(SNAKE, rules, PROVIDER.list_agents(SNAKE, rules)), rules


@pytest.mark.parametrize(
    ("name", "rules", "expected"),
    [
        ("champion", {"size": 12}, "champion"),
        ("champion", {"size": 7}, "champion.odd"),
        ("champion", {"size": 21, "moves": 200}, "champion.odd"),
        ("champion@0.1.0", {"size": 7}, "champion"),
        ("expert", {"size": 7}, "expert"),
        ("explorer", {"portals": True, "wrap": True}, "explorer.portals"),
        ("explorer", {"apples": 4}, "explorer.open"),
        ("explorer", {"walls": True, "wrap": True}, "explorer"),
    ],
)
def test_the_rules_select_an_agents_variant(name, rules, expected):
    assert find_source(SNAKE, name, SNAKE.rules(rules))[1].stem == expected


@pytest.mark.parametrize("path", AGENT_PATHS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_each_card_names_a_recipe_that_exists(path):
    card = read_card(path)
    assert card.game == path.parent.name
    recipes = get_agent_specs(card.game).recipes
    assert (card.recipe, card.about) in [(recipe.name, recipe.about) for recipe in recipes]
    assert shlex.split(card.command)[:5] == ["arena", "train", card.game, "--recipe", card.recipe]
    assert "--resume" not in card.command


def test_all_shipped_agents_total_under_ten_megabytes():
    assert 0 < sum(path.stat().st_size for path in AGENT_PATHS) < 10_000_000


def test_workers_give_the_serial_results(monkeypatch):
    expected = evaluation.evaluate_agent(SNAKE, "random", SNAKE.rules(), SEEDS)
    monkeypatch.setattr(evaluation, "_MAX_SERIAL_RANDOM_EPISODES", 0)
    assert evaluation.evaluate_agent(SNAKE, "random", SNAKE.rules(), SEEDS) == expected


@pytest.mark.parametrize(
    ("name", "min_score", "max_score"),
    [
        ("rookie", 5, 17),
        ("apprentice", 11, 20),
        ("amateur", 18, 27),
        ("skilled", 25, 48),
        ("seasoned", 37, 52),
        ("veteran", 52, 69),
        ("expert", 70, 110),
        ("champion", 140, 141),
        ("raw", 125, 141),
    ],
)
def test_snake_agents_score_in_range_and_do_not_starve(name, min_score, max_score):
    outcomes = PROVIDER.evaluate_agent(SNAKE, name, SNAKE.rules(), SEEDS)
    assert min_score <= fmean(outcome.score for outcome in outcomes) <= max_score
    assert "starved" not in {outcome.ending for outcome in outcomes}


def test_shipped_names_are_reserved():
    for path in AGENT_PATHS:
        with pytest.raises(ValueError, match=r"shipped|cannot name"):
            validate_agent_name(GAMES[path.parent.name], path.stem)
