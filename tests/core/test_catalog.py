import subprocess
import sys
from dataclasses import replace

import gymnasium
import pytest

from agents.catalog import get_agent_specs
from game.catalog import ENTRY_POINT_GROUP, GameRegistry
from game.core.errors import ArenaError
from game.core.spec import GameSpec
from game.snake.spec import SNAKE
from tests.support.plugins import write_distribution

PLUGIN_SOURCE = """
from game.core.spec import GameSpec

VALID = GameSpec.from_gymnasium("Acrobot-v1")
MISSING_ENV = GameSpec.from_gymnasium("Missing-v0")
AMBIGUOUS = GameSpec.from_gymnasium("Acrobot-v1", id="snake2")
WRONG_TYPE = 3
"""


@pytest.fixture
def registry():
    registry = GameRegistry()
    registry.register_game(replace(SNAKE, gym_id=None))
    return registry


@pytest.fixture
def plugin_directory(tmp_path, monkeypatch):
    (tmp_path / "sample_plugin.py").write_text(PLUGIN_SOURCE)
    (tmp_path / "invalid_syntax.py").write_text("def")
    (tmp_path / "exits_on_import.py").write_text("raise SystemExit(1)")
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("sample_plugin", None)


@pytest.mark.parametrize("game_id", ["snake", "snake2", "sn"])
def test_an_id_with_ambiguous_challenge_codes_is_refused(registry, game_id):
    with pytest.raises(ArenaError, match=f"'{game_id}' and the registered id 'snake'"):
        registry.register_game(replace(SNAKE, id=game_id))


@pytest.mark.parametrize("game_id", ["", "Cliff", "cliff-walk", "cliff_walk", "2048"])
def test_an_id_outside_the_allowed_pattern_is_refused(registry, game_id):
    with pytest.raises(ArenaError, match="id must match"):
        registry.register_game(replace(SNAKE, id=game_id))


def test_plugins_load_only_when_needed(registry, plugin_directory):
    write_distribution(plugin_directory, "a", {ENTRY_POINT_GROUP: {"a": "sample_plugin:VALID"}})
    assert registry["snake"].id == "snake" and "sample_plugin" not in sys.modules
    assert registry["acrobot"].title == "Acrobot"


@pytest.mark.parametrize(
    ("entry_point", "expected_cause"),
    [
        ("missing_module:GAME", "ModuleNotFoundError"),
        ("invalid_syntax:GAME", "SyntaxError"),
        ("exits_on_import:GAME", "SystemExit"),
        ("sample_plugin:WRONG_TYPE", "expected a GameSpec"),
        ("sample_plugin:MISSING_ENV", "NameNotFound"),
        ("sample_plugin:AMBIGUOUS", "ambiguous"),
    ],
)
def test_a_broken_plugin_is_reported_once_and_skipped(
    registry, plugin_directory, capsys, entry_point, expected_cause
):
    entry_points = {"broken": entry_point, "valid": "sample_plugin:VALID"}
    write_distribution(plugin_directory, "a", {ENTRY_POINT_GROUP: entry_points})
    assert list(registry) == list(registry) == ["snake", "acrobot"]
    (line,) = capsys.readouterr().err.splitlines()
    assert entry_point in line and expected_cause in line


def test_a_game_with_missing_or_broken_agent_specs_has_the_default(plugin_directory, capsys):
    write_distribution(plugin_directory, "a", {"kiko_arena.agents": {"broken": "missing:SPECS"}})
    for game_id in ("unlisted", "broken"):
        specs = get_agent_specs.__wrapped__(game_id)
        assert specs.recipes == specs.scripted_agents == ()
    assert "missing:SPECS" in capsys.readouterr().err


def test_an_adapted_game_registers_its_gym_id(registry, monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "Test/Cliff-v0", None)  # removed at teardown
    del gymnasium.registry["Test/Cliff-v0"]
    registry.register_game(GameSpec.from_gymnasium("CliffWalking-v1", gym_id="Test/Cliff-v0"))
    assert gymnasium.make("Test/Cliff-v0").reset(seed=0)[0].shape == (48,)


def test_listing_games_and_agents_imports_no_slow_library():
    script = """
import sys, agents, agents.catalog, game.catalog
for game_id in game.catalog.GAMES:
    assert agents.catalog.get_agent_specs(game_id).recipes
print(*{"numba", "torch", "pygame"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
