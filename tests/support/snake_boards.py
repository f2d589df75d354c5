"""Builds Snake and duel states from diagrams, whose rows are separated by whitespace.

`@` is Snake's head, `A` and `B` are the duel's heads, and `*` is an apple. Each of `< > v ^` is a
segment that points to the next one towards the head. In Snake, `#` is a block, and two equal digits
are a pair of portals.
"""

import random
from itertools import pairwise

import numpy as np

from game.snake.duel.spec import DUEL
from game.snake.duel.state import DuelSnake, DuelState
from game.snake.env import SnakeEnv
from game.snake.observation_layout import GLOBAL_START, MoveFeature
from game.snake.state import STEP_X, STEP_Y, Modes, SnakeState

LEFT, RIGHT, DOWN, UP = range(4)
DUEL_SIZE = 8
_ARROWS = "<>v^"
_GUIDING_FEATURES = [MoveFeature.STARTS_SHORTEST_PATH, MoveFeature.REACHES_TAIL]

# The apple that is nearest to A is on its left, in a dead end.
DUEL_DEAD_END = """
    .*A.....
    >>^.....
    ^<<<<...
    ........
    ........
    ........
    .......*
    ....B<<.
"""


def get_neighbor(position, direction):
    return position[0] + STEP_X[direction], position[1] + STEP_Y[direction]


def get_body_positions(snake):
    return [tuple(position) for position in snake.body.tolist()]


def get_body_directions(body):
    """Return the direction from each segment of `body[1:]` to the next one towards the head."""
    return [
        next(direction for direction in range(4) if get_neighbor(segment, direction) == successor)
        for successor, segment in pairwise(body)
    ]


def normalize_diagram(diagram):
    return "\n".join(diagram.split())


def _find_positions(diagram, symbol):
    rows = diagram.split()
    return [(x, y) for y, row in enumerate(rows) for x in range(len(row)) if row[x] == symbol]


def _parse_snake(diagram, head_symbol):
    """Return the body and the heading of the snake whose head is `head_symbol`."""
    predecessors = {
        get_neighbor(position, direction): position
        for direction, arrow in enumerate(_ARROWS)
        for position in _find_positions(diagram, arrow)
    }
    body = _find_positions(diagram, head_symbol)
    while body[-1] in predecessors:
        body.append(predecessors[body[-1]])
    return np.array(body, np.int16), get_body_directions(body)[0]


def parse_snake_state(diagram, **fields):
    """Return the state of `diagram`. Blocks, digits and several apples turn their modes on."""
    body, heading = _parse_snake(diagram, "@")
    paired_apples = [p for digit in "123456789" for p in _find_positions(diagram, digit)]
    apples, blocks = paired_apples or _find_positions(diagram, "*"), _find_positions(diagram, "#")
    modes = fields.pop("modes", Modes())._replace(
        apples=len(apples) // (2 if paired_apples else 1), portals=bool(paired_apples)
    )
    modes = modes._replace(walls=modes.walls or bool(blocks))
    state = SnakeState(len(diagram.split()), body, heading, apples[0], modes=modes, **fields)
    if modes.changes_board:
        state.blocks, state.apple_slots = tuple(blocks), tuple(apples)
        state.directions = tuple(get_body_directions(get_body_positions(state)))
    return state


def make_snake_env(diagram, score=0, **options):
    modes = Modes(**{name: options.pop(name) for name in Modes._fields if name in options})
    state = parse_snake_state(diagram, modes=modes, score=score)
    env = SnakeEnv(size=state.size, render_mode="ansi", **state.modes._asdict(), **options)
    env.reset(seed=0)
    env.batch.load_state(state)
    return env


def parse_duel_state(diagram, move_count=0):
    """Return the state of `diagram`, which may cover only the top left of the board."""
    snakes = tuple(DuelSnake(*_parse_snake(diagram, head_symbol)) for head_symbol in "AB")
    return DuelState(DUEL_SIZE, snakes, tuple(_find_positions(diagram, "*")), move_count)


def make_duel_simulation(diagram, move_count=0, **options):
    simulation = DUEL.make_simulation({"size": DUEL_SIZE}, [options, options])
    simulation.reset(0)
    simulation.batch.load_state(parse_duel_state(diagram, move_count))
    return simulation


def play_random_game(seed, **options):
    """Yield the env before each move and after the last. Its safe moves mostly follow a path."""
    env, rng = SnakeEnv(**options), random.Random(seed)
    env.reset(seed=seed)
    guide = SnakeEnv(**options | {"observation": "features"})
    observation, _ = guide.reset(seed=seed)
    yield env
    while not env.state.ending:
        moves = observation[:GLOBAL_START].reshape(4, -1)
        preferences = moves[:, _GUIDING_FEATURES].sum(axis=1) + [rng.random() for _ in moves]
        action = int((preferences * guide.action_masks()).argmax())
        observation = guide.step(action)[0]
        env.step(action)
        yield env
