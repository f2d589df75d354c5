"""Battlesnake's GameSpec. Importing this module loads no compiled code."""

import numpy as np
from gymnasium.spaces import Box

from game.battlesnake.observation_layout import Feature, Plane
from game.battlesnake.script import decode_script
from game.battlesnake.state import MAX_SNAKES, MOVE_NAMES, RULESETS, Settings
from game.core.options import Option, Options
from game.core.spec import GameSpec, Preset
from game.envs.user_functions import add_function_options
from game.snake.spec import SNAKE

_DEFAULTS = Settings()
_RULESET_GOALS = {
    "solo": "Survive as long as you can. Eat before your health runs out.",
    "wrapped": "Be the last snake alive. Each edge leads to the opposite one.",
    "constrictor": "Be the last snake alive. You grow with every move.",
    "wrapped_constrictor": "Be the last snake alive. You grow with every move, and edges wrap.",
    "royale": "Be the last snake alive. Hazards close in and drain your health.",
}


def get_settings(rules: Options) -> Settings:
    """Return the Settings in resolved `rules`."""
    return Settings(*(rules[name] for name in Settings._fields))


def _get_observation_space(options: Options) -> Box:
    if options["observation"] == "grid":
        return Box(0, 255, (len(Plane), options["size"], options["size"]), np.uint8)
    return Box(0, 1, (len(MOVE_NAMES), len(Feature)), np.float32)


def _describe_goal(rules: Options) -> str:
    ruleset = get_settings(rules).ruleset
    if rules["snakes"] == 1:
        is_growing = get_settings(rules).is_constrictor
        return "Survive as long as you can." if is_growing else _RULESET_GOALS["solo"]
    return _RULESET_GOALS.get(ruleset, BATTLESNAKE.goal)


def _describe_scoring(rules: Options) -> dict[str, str]:
    settings = get_settings(rules)
    scoring = {"A move": "-1 health", "Food": "full health, grow"}
    if settings.is_constrictor:
        scoring = {"A move": "you grow"}
    if settings.ruleset == "royale":
        scoring["A hazard"] = f"{-settings.hazard_damage:+} health"
    obstacles = "Any body" if settings.is_wrapped else "A wall, or any body"
    head_on_result = "both are out" if settings.is_constrictor else "longer wins"
    return scoring | {obstacles: "you are out", "Heads meet": head_on_result}


def _validate_rules(rules: Options) -> None:
    decode_script(rules)


BATTLESNAKE: GameSpec = GameSpec(
    id="battlesnake",
    title="Battlesnake",
    goal="Be the last snake alive. Eat before your health runs out.",
    rules_version=1,
    action_space=SNAKE.action_space,
    endings={
        "wall": "Hit the wall",
        "self": "Ran into its own body",
        "rival": "Ran into another snake",
        "head": "Crashed head-on",
        "starved": "Starved",
        "hazard": "Worn out by a hazard",
        "survived": "Last snake alive",
        "time": "Out of moves",
    },
    scoring=_describe_scoring(_DEFAULTS._asdict()),
    mode_goal=_describe_goal,
    mode_scoring=_describe_scoring,
    score_unit="turns",
    score_bounds=lambda rules: (0, rules["move_limit"]),
    rating_unit="rating",
    seat_count=lambda rules: rules.get("snakes", 2),
    seat_option="snakes",
    variant_of=SNAKE.id,
    presets=(Preset("Battlesnake", "Up to eight snakes"),),
    mode_names=("food_spawn_chance", "minimum_food", "hazard_damage", "shrink_interval"),
    validate_rules=_validate_rules,
    rule_options=(
        Option(
            "ruleset",
            str,
            _DEFAULTS.ruleset,
            "the official game mode",
            label="Rules",
            choices=RULESETS,
            menu=RULESETS,
        ),
        Option(
            "size",
            int,
            11,
            "cells along each side",
            label="Board",
            bounds=(7, 25),
            menu=(7, 11, 19, 25),
        ),
        Option(
            "snakes",
            int,
            2,
            "snakes on the board",
            label="Snakes",
            bounds=(1, MAX_SNAKES),
            menu=tuple(range(1, MAX_SNAKES + 1)),
        ),
        Option(
            "food_spawn_chance",
            int,
            _DEFAULTS.food_spawn_chance,
            "the percent chance of new food each turn, plus one",
            label="Food chance",
            bounds=(0, 100),
            menu=(0, 5, 15, 25, 50, 100),
        ),
        Option(
            "minimum_food",
            int,
            _DEFAULTS.minimum_food,
            "food kept on the board",
            label="Minimum food",
            bounds=(0, 625),
            menu=(0, 1, 3, 5, 10),
        ),
        Option(
            "hazard_damage",
            int,
            _DEFAULTS.hazard_damage,
            "extra health that a move into a hazard costs",
            label="Hazard damage",
            bounds=(-100, 100),
            menu=(0, 5, 14, 25, 50, 100),
        ),
        Option(
            "shrink_interval",
            int,
            _DEFAULTS.shrink_interval,
            "turns between new lines of hazards, in royale",
            label="Shrink every",
            bounds=(1, 10_000),
            menu=(5, 10, 25, 50),
        ),
        # The upper bound keeps trail indices within int16.
        Option(
            "move_limit",
            int,
            10_000,
            "turns until the survivors draw",
            bounds=(1, 30_000),
            is_advanced=True,
        ),
        Option("script", str, None, "the start, food and hazards of an imported game"),
    ),
    learner_options=(
        Option("observation", str, "features", "what a learner sees", choices=("features", "grid")),
    ),
    observation_space=_get_observation_space,
    paces=SNAKE.paces,
    watching_pace=10,
    simulation="game.battlesnake.batch:make_simulation",
    view="game.battlesnake.view:BattlesnakeView",
    env="game.battlesnake:parallel_env",
    http_protocol="game.battlesnake.protocol",
    log_format="game.battlesnake.game_log",
    batched_env="game.battlesnake.batched:BatchedBattlesnakeEnv",
)
BATTLESNAKE = add_function_options(BATTLESNAKE)
