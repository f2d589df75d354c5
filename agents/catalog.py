"""Maps a game id to its recipes and scripted agents, which are imported on first use."""

from functools import cache
from pkgutil import resolve_name

from agents.specs.agent_specs import AgentSpecs, Recipe
from game.core.options import Options
from game.core.spec import GameSpec
from game.runtime.plugins import find_plugins, load_plugin

ENTRY_POINT_GROUP = "kiko_arena.agents"

_BUILT_IN_ENTRY_POINTS = {
    "snake": "agents.snake.recipes:AGENT_SPECS",
    "park": "agents.park.recipes:AGENT_SPECS",
    "cartpole": "agents.classic.recipes:CARTPOLE",
    "mountaincar": "agents.classic.recipes:MOUNTAINCAR",
    "frozenlake": "agents.classic.recipes:FROZENLAKE",
    "duel": "agents.duel.recipes:AGENT_SPECS",
    "battlesnake": "agents.battlesnake.recipes:AGENT_SPECS",
}
_GENERIC_ENTRY_POINT = "agents.algorithms.recipes:list_generic_recipes"


@cache
def get_agent_specs(game_id: str) -> AgentSpecs:
    """Return the specs of `game_id`. They are empty if it registers none, or they fail to load."""
    if game_id in _BUILT_IN_ENTRY_POINTS:
        return resolve_name(_BUILT_IN_ENTRY_POINTS[game_id])
    entry_point = find_plugins(ENTRY_POINT_GROUP).get(game_id)
    return (entry_point and load_plugin(entry_point, AgentSpecs)) or AgentSpecs()


def list_recipes(spec: GameSpec, options: Options) -> list[Recipe]:
    """Return the game's own recipes, then the generic ones. `options` determine its spaces."""
    recipes = {recipe.name: recipe for recipe in get_agent_specs(spec.id).recipes}
    if not spec.is_multiplayer:  # the generic learners have no opponent
        for recipe in resolve_name(_GENERIC_ENTRY_POINT)(spec, spec.resolve_options(options)):
            recipes.setdefault(recipe.name, recipe)
    return list(recipes.values())
