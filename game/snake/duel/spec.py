"""The duel's GameSpec. Importing this module loads no compiled code."""

import numpy as np
from gymnasium.spaces import Box

from game.core.options import Option, Options
from game.core.spec import GameSpec, Preset
from game.envs.user_functions import add_function_options
from game.snake.duel.observation_layout import FEATURE_BOUND, FEATURE_COUNT, OPPONENT_CELL_OFFSET
from game.snake.duel.state import COLLISION_ENDINGS, MOVE_LIMIT
from game.snake.observation_layout import WINDOW_SIDE
from game.snake.spec import REWARD_BOUNDS, SNAKE
from game.snake.state import Cell, Direction


def get_observation_space(options: Options) -> Box:
    match options["observation"]:
        case "grid":
            return Box(0, len(Direction), (5, options["size"], options["size"]), np.uint8)
        case "window":
            return Box(
                0,
                Cell.BODY + max(Direction) + OPPONENT_CELL_OFFSET,
                (WINDOW_SIDE, WINDOW_SIDE),
                np.uint8,
            )
        case _:
            action_count = 3 if options["controls"] == "relative" else 4
            return Box(-FEATURE_BOUND, FEATURE_BOUND, (action_count, FEATURE_COUNT), np.float32)


DUEL = GameSpec(
    id="duel",
    title="Snake duel",
    goal="Outlive the other snake. When heads meet, the longer snake wins.",
    rules_version=1,
    action_space=SNAKE.action_space,
    endings={
        "wall": "Hit the wall",
        "self": "Ran into its own body",
        "rival": "Ran into the other snake",
        "head": "Crashed head-on",
        "survived": "Last snake alive",
        "time": "Out of moves",
    },
    scoring={
        "An apple": "you grow",
        "A wall, or any body": "you lose",
        "Heads meet": "longer wins",
        f"After {MOVE_LIMIT:,} moves": "longer wins",
    },
    score_unit="cells long",
    unscored_endings=COLLISION_ENDINGS,
    rating_unit="rating",
    seat_count=lambda rules: 2,
    variant_of=SNAKE.id,
    rounds=3,
    presets=(Preset("Duel", "Last snake alive"),),
    base_rule_names=("size",),
    rule_options=(
        Option(
            "size",
            int,
            12,
            "cells along each side",
            label="Board",
            bounds=(8, 64),
            menu=(8, 10, 12, 15, 20, 30),
        ),
    ),
    learner_options=(
        Option(
            "observation",
            str,
            "features",
            "what a learner sees",
            choices=("features", "grid", "window"),
        ),
        *(option for option in SNAKE.learner_options if option.name == "controls"),
        Option("foresight", int, 1, "moves that `features` looks ahead", bounds=(1, 4)),
        Option(
            "mask",
            str,
            "fatal",
            "the moves that masks hide: fatal after every reply, or after any",
            choices=("fatal", "risky"),
        ),
        Option(
            "apple_reward", float, 0.0, "taken from the rival for an apple", bounds=REWARD_BOUNDS
        ),
        Option("draw_reward", float, 0.0, "paid to both for a draw", bounds=REWARD_BOUNDS),
    ),
    observation_space=get_observation_space,
    paces=SNAKE.paces,
    watching_pace=10,
    simulation="game.snake.duel.batch:make_simulation",
    view="game.snake.duel.view:DuelView",
    oracle="game.snake.duel.oracle:DuelOracle",
    env="game.snake.duel:parallel_env",
    batched_env="game.snake.duel.batched:BatchedDuelEnv",
)
DUEL = add_function_options(DUEL)
