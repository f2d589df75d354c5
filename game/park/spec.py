"""The park's game specification."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from game.core.daily import DAILY, DailyPuzzles
from game.core.options import Option, Options
from game.core.spec import GameSpec
from game.envs.user_functions import add_function_options
from game.park.feature_layout import MAX_MAGNITUDE
from game.park.levels import (
    RANDOM,
    count_cells,
    normalize_level,
    read_level,
    starting_state,
    validate_reachability,
)
from game.park.route_layout import ROW_SIZES
from game.park.state import MOVES_PER_ANIMAL, REWARD_TENTHS, Cell, Event, format_points

ACTION_COUNT = 2 * MOVES_PER_ANIMAL


def get_observation_space(options: Options) -> Box:
    if row_size := ROW_SIZES.get(options["observation"]):
        return Box(-MAX_MAGNITUDE, MAX_MAGNITUDE, (ACTION_COUNT * row_size,), np.float32)
    return Box(0, max(Cell), (count_cells(options["level"]),), np.uint8)


def compute_score_bounds(rules: Options) -> tuple[float, float]:
    """Return the score of only illegal moves, and of all items and the exit with no step cost."""
    state = starting_state(rules["level"])
    minimum = (state.move_limit - 1) * REWARD_TENTHS[Event.ILLEGAL] + REWARD_TENTHS[Event.CAUGHT]
    maximum = (
        REWARD_TENTHS[Event.ESCAPE]
        + REWARD_TENTHS[Event.BONE] * int((state.cells == Cell.BONE).sum())
        + REWARD_TENTHS[Event.ATTACK] * int((state.cells == Cell.ROBOT).sum())
    )
    return minimum / 10, maximum / 10


PARK = GameSpec(
    id="park",
    title="Kiko and Kay",
    goal="Get Kiko to the gate with the most points. Pounce on robots, but never walk into one.",
    rules_version=1,
    action_space=lambda rules: Discrete(ACTION_COUNT),
    endings={
        "escaped": "Kiko got out!",
        "caught": "Caught by a robot",
        "time": "Out of moves",
    },
    scoring={
        "A bone": format_points(Event.BONE),
        "A diagonal pounce on a robot": format_points(Event.ATTACK),
        "Kiko at the gate": format_points(Event.ESCAPE),
        "A step on grass": format_points(Event.WALK),
        "A blocked move": format_points(Event.ILLEGAL),
        "Walking into a robot": "the end",
    },
    score_unit="points",
    score_decimals=1,
    score_bounds=compute_score_bounds,
    is_deterministic=lambda rules: rules["level"] != RANDOM,
    has_exact_solver=lambda rules: True,
    base_rule_names=("level", "wrap"),
    rule_options=(
        Option(
            "level",
            str,
            "classic",
            "a built-in name, random, daily, daily-YYYY-MM-DD, or a level file",
            label="Level",
            menu=("classic", RANDOM, DAILY),
            read_value=read_level,
            normalize_value=normalize_level,
        ),
        Option(
            "wrap",
            bool,
            False,
            "join the left and right edges, as first published",
            label="Joined edges",
            menu=(False, True),
        ),
    ),
    validate_rules=validate_reachability,
    learner_options=(
        Option("observation", str, "board", "what a learner sees", choices=("board", *ROW_SIZES)),
    ),
    observation_space=get_observation_space,
    watching_pace=3,
    simulation="game.park.env:make_simulation",
    view="game.park.view:ParkView",
    env="game.park.env:ParkEnv",
    batched_env="game.park.env:BatchedParkEnv",
    oracle="game.park.coach:ParkCoach",
    campaign="game.park.campaign:get_campaign_levels",
    daily_puzzles=DailyPuzzles(
        title="Daily park",
        tip="Par takes both animals, and grabbing the nearest prize will not reach it.",
        option_name="level",
        solved_ending="escaped",
    ),
    level_format="game.park.level_format:ParkLevelFormat",
    gym_id="Arena/Park-v0",
)
PARK = add_function_options(PARK)
