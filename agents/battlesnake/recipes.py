"""Battlesnake's recipes and scripted agents. `opponents` has the latter's weights and limits."""

from agents.battlesnake.generic_recipes import GENERIC_RECIPES
from agents.battlesnake.settings import SEARCH_POLICY_TYPE, ValueSettings
from agents.specs.agent_specs import AgentSpecs, Recipe, ScriptedAgentSpec

_DESCRIPTIONS = {
    "rookie": "Scripted: looks one turn ahead, heads for food, and prefers tight spaces.",
    "skilled": "Scripted: looks one turn ahead, heads for food, and avoids dead ends.",
    "expert": "Scripted: the solver's search and evaluation, limited to two turns.",
    "solver": "Alpha-beta search with a scripted evaluation of territory, length and food.",
}

_CHAMPION = Recipe(
    name="champion",
    about="The solver's alpha-beta search and evaluation, plus a value network that self-play "
    "trained on scripted features of territory, length, health and food.",
    learner="agents.battlesnake.value_learner:ValueLearner",
    # The last checkpoint is the best by less than a validation can measure, so there is only one.
    settings=ValueSettings(steps=4_000_000, checkpoint_steps=10**9, validation_episode_count=20),
    varied_rules=("ruleset", "size", "snakes"),
)

AGENT_SPECS = AgentSpecs(
    recipes=(*GENERIC_RECIPES, _CHAMPION),
    scripted_agents=tuple(
        ScriptedAgentSpec(
            name=name,
            about=about,
            player_class=f"agents.battlesnake.opponents:create_{name}",
            options={"observation": "features"},  # the cheapest; the agents read `turn.state`
        )
        for name, about in _DESCRIPTIONS.items()
    ),
    http_player_class="agents.battlesnake.client:HttpBot",
    player_loaders={SEARCH_POLICY_TYPE: "agents.battlesnake.opponents:load_search_player"},
)
