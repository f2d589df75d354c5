"""Snake's GameSpec. Importing this module loads no compiled code."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from game.core.errors import ArenaError
from game.core.options import Option, Options
from game.core.spec import GameSpec, Preset
from game.envs.user_functions import add_function_options
from game.snake import observation_layout as layout
from game.snake.state import MAX_APPLE_COUNT, START_LENGTH, Cell, Direction, Modes

REWARD_BOUNDS = (-1_000_000, 1_000_000)
MAX_SIZE = 64
SPRINT_GOAL = 25


def get_modes(rules: Options) -> Modes:
    return Modes(**{name: rules[name] for name in Modes._fields if name in rules})


def get_observation_space(options: Options) -> Box:
    size = options["size"]
    match options["observation"]:
        case "grid":
            modes = get_modes(options)
            block_value = layout.GRID_BLOCK_VALUE if modes.walls else 0
            high = max(len(Direction), block_value, modes.apples if modes.portals else 0)
            return Box(0, high, (3, size, size), np.uint8)
        case "window":
            return Box(0, Cell.BODY + max(Direction), (layout.WINDOW_SIDE,) * 2, np.uint8)
        case "raw":
            return Box(-1, 1, (layout.RAW_SIZE,), np.float32)
        case "history":
            bound = max(layout.HISTORY_UNITS_PER_CELL * size, size * size)
            return Box(
                -bound,
                bound,
                (layout.HISTORY_ACTION_START + layout.HISTORY_ACTION_COUNT,),
                np.float32,
            )
        case _:
            return Box(-1, 1, (layout.FEATURE_COUNT,), np.float32)


def get_max_score(size: int) -> int:
    return size**2 - START_LENGTH


def compute_score_bounds(rules: Options) -> tuple[float, float]:
    limits = get_max_score(rules["size"]), rules["moves"], rules.get("goal")
    return 0, min(filter(None, limits))


def validate_rules(rules: Options) -> None:
    goal, size = rules["goal"], rules["size"]
    if goal and goal > get_max_score(size):
        raise ArenaError(
            f"goal must be at most {get_max_score(size):,} with size={size}, not {goal:,}: "
            "the board is full by then."
        )


def has_exact_solver(rules: Options) -> bool:
    """Return whether the solver always fills the board, and no rule rewards speed."""
    modes = get_modes(rules)
    has_safe_lanes = not (modes.walls or modes.portals or (modes.apples > 1 and rules["size"] % 2))
    return has_safe_lanes and rules["moves"] is None and modes.goal is None


def get_env_keywords(rules: Options) -> Options:
    """Omit the modes that are off. As a lambda, this would make `SNAKE` pickle recursively."""
    return SNAKE.get_canonical_rules(rules)


def describe_goal(rules: Options) -> str:
    modes = get_modes(rules)
    task = "Eat apples to grow."
    if modes.goal:
        task = f"Eat {modes.goal:,} apple{'s' * (modes.goal > 1)} in as few moves as you can."
    obstacles = ["the walls"] * (not modes.wrap) + ["the blocks"] * modes.walls
    listed = f"{', '.join(obstacles)} and " if obstacles else ""
    return f"{task} Keep clear of {listed}your own tail."


def describe_scoring(rules: Options) -> dict[str, str]:
    modes = get_modes(rules)
    obstacle = (
        "A wall, or your" if not modes.wrap else "A block, or your" if modes.walls else "Your"
    )
    rows = {
        "An apple": "+1",
        "Into one apple": modes.portals and "out of its twin",
        "Every second apple": modes.walls and "a new block",
        "The edge": modes.wrap and "wraps around",
        f"{obstacle} own body": "the end",
        f"First to {modes.goal}": bool(modes.goal) and "wins",
    }
    return {event: effect for event, effect in rows.items() if effect}


SNAKE: GameSpec = GameSpec(
    id="snake",
    title="Snake",
    goal=describe_goal({}),
    rules_version=1,
    action_space=lambda rules: Discrete(len(Direction)),
    endings={
        "wall": "Hit the wall",
        "self": "Ran into its own body",
        "won": "Filled the board!",
        "goal": "Reached the goal!",
        "starved": "Too long without an apple",
        "time": "Out of moves",
    },
    scoring=describe_scoring({}),
    score_unit="apples",
    has_monotonic_score=True,
    score_bounds=compute_score_bounds,
    has_exact_solver=has_exact_solver,
    sprint_goal=lambda rules: rules.get("goal"),
    presets=(Preset("Sprint", f"First to {SPRINT_GOAL} apples", {"goal": SPRINT_GOAL}),),
    mode_names=Modes._fields,
    mode_goal=describe_goal,
    mode_scoring=describe_scoring,
    validate_rules=validate_rules,
    env_keywords=get_env_keywords,
    base_rule_names=("size", "moves"),
    rule_options=(
        Option(
            "size",
            int,
            12,
            "cells along each side",
            label="Board",
            bounds=(6, MAX_SIZE),
            menu=(6, 8, 10, 12, 15, 20, 30, 50),
        ),
        Option(
            "moves",
            int,
            None,
            "a cap on moves",
            label="Move limit",
            bounds=(1, 100_000_000),
            menu=(None, 200, 500, 1000),
        ),
        Option(
            "goal",
            int,
            None,
            "a sprint to this many apples, ranked by fewest moves",
            label="Sprint to",
            bounds=(1, get_max_score(MAX_SIZE)),
            menu=(None, 10, SPRINT_GOAL, 50, 100),
        ),
        Option(
            "apples",
            int,
            1,
            "apples on the board at once; pairs, with portals",
            label="Apples",
            bounds=(1, MAX_APPLE_COUNT),
            menu=tuple(range(1, MAX_APPLE_COUNT + 1)),
        ),
        *(
            Option(name, bool, False, help_text, label=label, menu=(False, True))
            for name, label, help_text in (
                ("wrap", "Wrap around", "each edge leads to the opposite one"),
                ("walls", "Blocks", "every second apple adds a block"),
                ("portals", "Portals", "apples come in pairs, and the head leaves by the other"),
            )
        ),
    ),
    learner_options=(
        Option(
            "observation",
            str,
            "features",
            "what a learner sees",
            choices=("features", "grid", "window", "history", "raw"),
        ),
        Option(
            "controls",
            str,
            "absolute",
            "four ways or three turns",
            choices=("absolute", "relative"),
        ),
        Option("odd_lanes", bool, False, "on an odd board, lanes that keep it fillable"),
        Option("apple_reward", float, 1.0, "paid for an apple", bounds=REWARD_BOUNDS),
        Option("death_reward", float, -1.0, "paid for a crash", bounds=REWARD_BOUNDS),
        Option("starve_reward", float, 0.0, "paid for starving", bounds=REWARD_BOUNDS),
        Option("step_reward", float, 0.0, "paid for every move", bounds=REWARD_BOUNDS),
        Option("win_reward", float, 0.0, "paid for a full board or the goal", bounds=REWARD_BOUNDS),
        Option("stray_reward", float, 0.0, "paid for a move against a lane", bounds=REWARD_BOUNDS),
    ),
    observation_space=get_observation_space,
    observation_version=2,
    paces={"slow": 5, "normal": 7, "fast": 11},
    watching_pace=14,
    simulation="game.snake.env:make_simulation",
    view="game.snake.view:SnakeView",
    env="game.snake.env:SnakeEnv",
    batched_env="game.snake.env:BatchedSnakeEnv",
    oracle="game.snake.oracle:SnakeOracle",
    gym_id="Arena/Snake-v0",
)
SNAKE = add_function_options(SNAKE)
