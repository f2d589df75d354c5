"""One turn of the rules, as board pictures.

A snake is a lowercase path that ends in its uppercase head. The top row has the highest y.
"""

from copy import deepcopy

import numpy as np
import pytest

from game.battlesnake import simulate_turn
from game.battlesnake.boards import export_state, import_state
from game.battlesnake.rules import step_board
from game.battlesnake.state import MOVE_NAMES, MOVE_VECTORS, BattlesnakeState, Settings, SnakeState
from game.core.errors import ArenaError


def parse_picture(picture, ruleset="standard", hazard_damage=14):
    rows = picture.split()[::-1]
    symbols = {(x, y): symbol for y, row in enumerate(rows) for x, symbol in enumerate(row)}

    def find_positions(symbol):
        return tuple(position for position in symbols if symbols[position] == symbol)

    def trace_body(body, remaining):
        """Return a path from the head through all of `remaining`, or None."""
        if not remaining:
            return body
        neighbors = [(body[-1][0] + dx, body[-1][1] + dy) for dx, dy in MOVE_VECTORS]
        paths = (trace_body([*body, p], remaining - {p}) for p in neighbors if p in remaining)
        return next(filter(None, paths), None)

    snakes = tuple(
        SnakeState(np.array(trace_body([*heads], {*find_positions(letter)})), health=50)
        for letter in "abc"
        if (heads := find_positions(letter.upper()))
    )
    settings = Settings(ruleset, hazard_damage=hazard_damage)
    food, hazards = find_positions("*"), find_positions("~")
    return BattlesnakeState(len(rows[0]), len(rows), snakes, food, hazards, settings=settings)


def play_turns(state, *turns):
    boards = import_state(state)
    for moves in turns:
        step_board(*boards, 0, np.array([MOVE_NAMES.index(move) for move in moves.split()]))
    return export_state(boards, 0, state.settings)


def get_endings(state):
    return [(snake.ending, snake.eliminated_by) for snake in state.snakes]


WON, RUNNING = ("survived", None), (None, None)


@pytest.mark.parametrize(
    ("picture", "moves", "expected"),
    [
        ("aaA ... bbB", "right up", [("wall", None), WON]),
        ("aaA. .... bbB.", "left right", [("self", 0), WON]),
        ("aaA. bbbB", "down up", [("rival", 1), WON]),
        ("aaA.Bbb", "right left", [("head", 1), ("head", 0)]),
        ("aaA.Bbbb", "right left", [("head", 1), WON]),
        ("aaA*Bbb", "right left", [("head", 1), ("head", 0)]),
        # Heads that swap cells land on each other's neck, whatever their lengths.
        ("aaABbbb", "right left", [("rival", 1), ("rival", 0)]),
        # A tail leaves its cell even when its owner eats.
        ("aaAbbB*", "right right", [RUNNING, RUNNING]),
        ("Aa. aa. bbB", "down up", [RUNNING, RUNNING]),
        # A snake that leaves the board is no obstacle, but one that collides still is.
        ("aaA. .bbB", "down right", [WON, ("wall", None)]),
        ("aaA. .bbB", "down left", [("rival", 1), ("self", 1)]),
        # The longest rival gets the credit.
        ("aaA.Bbbb ...Ccccc", "right left up", [("head", 2), ("head", 2), WON]),
        ("aaA.Bbb. ...Ccc..", "right left down", [("head", 1), ("head", 0), ("wall", None)]),
        ("aaA... bbB... ccC...", "up right right", [("wall", None), RUNNING, RUNNING]),
    ],
)
def test_eliminations(picture, moves, expected):
    assert get_endings(play_turns(parse_picture(picture), moves)) == expected


def test_up_increases_y_and_food_stacks_the_new_tail():
    state = play_turns(parse_picture("..*. aaA."), "up")
    assert str(state).split() == ["..A.", ".aa."]
    assert state.snakes[0].body.tolist() == [[2, 1], [2, 0], [1, 0], [1, 0]]
    assert (state.snakes[0].health, state.food) == (100, ())


def test_a_stacked_tail_blocks_on_the_turn_after_eating():
    state = play_turns(parse_picture("aaAbbB*."), "right right", "right right")
    assert get_endings(state) == [("rival", 1), WON]


@pytest.mark.parametrize(
    ("picture", "health", "damage", "expected"),
    [
        ("aaA.", 2, 14, (1, None)),
        ("aaA.", 1, 14, (0, "starved")),
        ("aaA", 1, 14, (0, "starved")),
        ("aaA*", 1, 14, (100, None)),
        ("aaA~", 16, 14, (1, None)),
        ("aaA~", 15, 14, (0, "hazard")),
        ("aaA~", 95, -20, (100, None)),
    ],
)
def test_health(picture, health, damage, expected):
    state = parse_picture(picture, hazard_damage=damage)
    state.snakes[0].health = health
    (snake,) = play_turns(state, "right").snakes
    assert (snake.health, snake.ending) == expected


def test_hazards_stack_and_food_cancels_them():
    state = parse_picture("aaA~*")
    state.hazards = ((3, 0), (3, 0), (4, 0))
    assert play_turns(state, "right").snakes[0].health == 50 - 1 - 2 * 14
    assert play_turns(state, "right", "right").snakes[0].health == 100


def test_a_snake_that_starves_is_no_obstacle():
    state = parse_picture("aaA.. .bbB.")
    state.snakes[1].health = 1
    assert get_endings(play_turns(state, "down right")) == [WON, ("starved", None)]


def test_an_eliminated_snake_keeps_its_last_body_and_frees_its_cells():
    state = play_turns(parse_picture("aaA.. bbB.. ccC.."), "up right right")
    assert state.snakes[0].body.tolist() == [[2, 3], [2, 2], [1, 2]]
    state = play_turns(parse_picture("aaA.. bbB.. ccC.."), "up right right", "up up right")
    assert str(state).split() == ["...B.", "..bb.", "..ccC"]


def test_solo_continues_with_one_snake():
    state = play_turns(parse_picture("aaA. bbB.", "solo"), "up right")
    assert get_endings(state) == [("wall", None), RUNNING]


def test_wrapped_edges():
    state = play_turns(parse_picture("..aaA ..... .bB..", "wrapped"), "right down")
    assert str(state).split() == ["A.Baa", ".....", "..b.."]


def test_constrictor_grows_heals_and_removes_food():
    state = play_turns(parse_picture("aaA...*", "constrictor"), "right", "right")
    assert str(state) == ".aaaA.."
    assert (len(state.snakes[0].body), state.snakes[0].health) == (5, 100)


def build_request(picture):
    state = parse_picture(picture)

    def build_points(positions):
        return [{"x": int(x), "y": int(y)} for x, y in positions]

    snakes = [
        {"id": snake_id, "name": snake_id.upper(), "health": 50, "shout": "hello"}
        | {"body": (body := build_points(snake.body)), "head": body[0], "length": len(body)}
        for snake_id, snake in zip("abc", state.snakes, strict=False)
    ]
    board = {"width": state.width, "height": state.height, "snakes": snakes}
    board |= {"food": build_points(state.food), "hazards": build_points(state.hazards)}
    game = {"id": "game", "ruleset": {"name": "standard"}, "timeout": 500}
    return {"game": game, "turn": 7, "board": board, "you": snakes[0]}


def test_simulate_turn_returns_the_next_board_and_keeps_the_request():
    request = build_request("aaA*. bbB.~ ccC.*")
    original = deepcopy(request)
    board = simulate_turn(request, {"a": "right", "b": "right", "c": "down"})
    expected = build_request(".aaA. .bbB~ ....*")["board"]
    first, second = expected["snakes"]
    first |= {"health": 100, "length": 4, "body": [*first["body"], first["body"][-1]]}
    second |= {"health": 49}
    assert (board, request) == (expected, original)


@pytest.mark.parametrize("moves", [{}, {"a": "UP"}, {"a": None}])
def test_simulate_turn_repeats_the_last_move_for_a_missing_or_unknown_one(moves):
    (snake,) = simulate_turn(build_request(".... aaA."), moves)["snakes"]
    assert snake["head"] == {"x": 3, "y": 0}


def test_simulate_turn_rejects_unknown_ids_and_points_outside_the_board():
    request = build_request("aaA.")
    with pytest.raises(ArenaError, match="'z'"):
        simulate_turn(request, {"z": "up"})
    request["board"]["food"] = [{"x": 4, "y": 0}]
    with pytest.raises(ArenaError):
        simulate_turn(request, {})
