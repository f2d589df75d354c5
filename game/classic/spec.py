"""The specs of CartPole, MountainCar and FrozenLake."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from game.classic.lake_maps import (
    BUILT_IN_MAPS,
    get_map_rows,
    get_move_limit,
    normalize_map,
    read_map,
)
from game.classic.state import (
    CAR_POSITION_BOUNDS,
    MAX_CAR_SPEED,
    MAX_CART_POSITION,
    MAX_POLE_ANGLE,
)
from game.core.options import Option, Options
from game.core.spec import GameSpec
from game.envs.user_functions import add_function_options

_CARTPOLE_BOUNDS = np.array([2 * MAX_CART_POSITION, np.inf, 2 * MAX_POLE_ANGLE, np.inf], np.float32)

# The spaces are explicit, so that listing games creates no env.
CARTPOLE = GameSpec.from_gymnasium(
    "CartPole-v1",
    id="cartpole",
    title="CartPole",
    goal="Push the cart towards the side that the pole leans to. Keep it up for 500 steps.",
    rules_version=1,
    action_space=lambda rules: Discrete(2),
    endings={
        "fell": "The pole leaned too far",
        "track": "Ran out of track",
        "balanced": "Balanced to the end!",
    },
    scoring={"Each step": "+1", "The pole at a red line": "the end", "A buffer": "the end"},
    score_unit="steps",
    has_monotonic_score=True,
    score_bounds=lambda rules: (1, 500),
    observation_space=lambda options: Box(-_CARTPOLE_BOUNDS, _CARTPOLE_BOUNDS),
    # Gymnasium's physics runs at 50 Hz, which is faster than human reaction time allows.
    paces={"slow": 6, "normal": 10, "fast": 20},
    watching_pace=50,
    view="game.classic.cartpole_view:CartPoleView",
    env="game.classic.env:CartPoleEnv",
)

MOUNTAINCAR = GameSpec.from_gymnasium(
    "MountainCar-v0",
    id="mountaincar",
    title="MountainCar",
    goal="The engine is too weak for the hill. Rock back and forth to reach the flag quickly.",
    rules_version=1,
    action_space=lambda rules: Discrete(3),
    endings={"flag": "Reached the flag!", "time": "Out of time"},
    scoring={"Each step": "−1", "The flag, or 200 steps": "the end"},
    score_unit="points",
    score_bounds=lambda rules: (-200, -1),
    learner_options=(
        Option(
            "speed_reward",
            float,
            0.0,
            "paid for each move, in proportion to the speed, and in full at the top speed",
            bounds=(-1000, 1000),
        ),
    ),
    observation_space=lambda options: Box(
        *np.array([CAR_POSITION_BOUNDS, (-MAX_CAR_SPEED, MAX_CAR_SPEED)], np.float32).T
    ),
    paces={"slow": 12, "normal": 18, "fast": 30},
    watching_pace=30,
    view="game.classic.mountaincar_view:MountainCarView",
    env="game.classic.env:MountainCarEnv",
)


def _get_lake_keywords(rules: Options) -> Options:
    """Return the keywords with which `gymnasium.make("FrozenLake-v1")` applies `rules`."""
    rows = get_map_rows(rules)
    # Gymnasium misreads a list of one-letter strings as a single row.
    desc = [row if len(row) > 1 else [row] for row in rows]
    return {
        **({"desc": desc} if rules.get("map") else {"map_name": rules["map_name"]}),
        "is_slippery": rules["is_slippery"],
        "max_episode_steps": get_move_limit(rows),
    }


def _is_lake_deterministic(rules: Options) -> bool:
    """With several start cells, the seed selects one."""
    return not rules["is_slippery"] and "".join(get_map_rows(rules)).count("S") == 1


FROZENLAKE = GameSpec.from_gymnasium(
    "FrozenLake-v1",
    id="frozenlake",
    title="FrozenLake",
    goal="Fetch the frisbee and keep out of the holes. On slippery ice, most steps slide sideways.",
    rules_version=1,
    action_space=lambda rules: Discrete(4),
    endings={
        "frisbee": "Got the frisbee!",
        "hole": "Fell through the ice",
        "time": "Out of moves",
    },
    scoring={"The frisbee": "+1", "A hole": "the end"},
    score_unit="frisbees",
    score_bounds=lambda rules: (0, 1),
    is_deterministic=_is_lake_deterministic,
    has_exact_solver=lambda rules: True,
    rounds=5,  # a single episode has high variance
    base_rule_names=("map_name", "is_slippery"),
    rule_options=(
        Option(
            "map_name",
            str,
            "4x4",
            "which lake",
            label="Lake",
            choices=tuple(BUILT_IN_MAPS),
            menu=tuple(BUILT_IN_MAPS),
        ),
        Option(
            "is_slippery",
            bool,
            True,
            "two steps in three go to one side",
            label="Slippery ice",
            menu=(True, False),
        ),
        Option(
            "map",
            str,
            None,
            "a file with your own map, in place of map_name",
            label="Map",
            read_value=read_map,
            normalize_value=normalize_map,
            replaces="map_name",
        ),
    ),
    observation_space=lambda options: Box(0, 1, (len("".join(get_map_rows(options))),)),
    env_keywords=_get_lake_keywords,
    watching_pace=4,
    view="game.classic.frozenlake_view:FrozenLakeView",
    env="game.classic.env:FrozenLakeEnv",
    oracle="game.classic.lake_oracle:LakeOracle",
)

CARTPOLE, MOUNTAINCAR, FROZENLAKE = map(add_function_options, (CARTPOLE, MOUNTAINCAR, FROZENLAKE))
