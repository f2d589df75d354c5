from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from game.core.match import find_winner
from game.snake.duel.batched import BatchedDuelEnv
from game.snake.duel.spec import DUEL
from tests.support.snake_boards import (
    DOWN,
    LEFT,
    RIGHT,
    UP,
    get_body_positions,
    get_neighbor,
    make_duel_simulation,
    parse_duel_state,
)

COLLISIONS = {
    "equal lengths collide head-on": (">>A.B<<", RIGHT, LEFT, "head", "head"),
    "the longer snake wins a head-on collision": (">>>A.B<<", RIGHT, LEFT, "survived", "head"),
    "equal lengths swap cells": (">>AB<<", RIGHT, LEFT, "head", "head"),
    "the longer snake wins a swap": (">>AB<<<", RIGHT, LEFT, "head", "survived"),
    "equal lengths collide on an apple": (">>A*B<<", RIGHT, LEFT, "head", "head"),
    "the longer snake wins a collision on an apple": (">>A*B<<<", RIGHT, LEFT, "head", "survived"),
    "a previous head cell is a body cell": (">>>AB<<", RIGHT, DOWN, "rival", "survived"),
    "the tail of an eating snake does not move": (">>A>>B*", RIGHT, RIGHT, "rival", "survived"),
    "both collide with a wall": (">>A..B<<", UP, UP, "wall", "wall"),
    "one collides with a wall": (">>A..B<<", UP, DOWN, "wall", "survived"),
    "self-collision": (
        """
        >>v..B<<
        .A<.....
        """,
        UP,
        LEFT,
        "self",
        "survived",
    ),
    "head-on collision in a body cell": (
        """
        >>v.....
        .AvB<<..
        .^<.....
        """,
        RIGHT,
        LEFT,
        "self",
        "rival",
    ),
    "head-on collision in a vacated tail cell": (
        """
        AvB<<
        ^<...
        """,
        RIGHT,
        LEFT,
        "survived",
        "head",
    ),
}


@pytest.mark.parametrize("has_swapped_seats", [False, True])
@pytest.mark.parametrize("case", COLLISIONS)
def test_collision_endings(case, has_swapped_seats):
    diagram, *fields = COLLISIONS[case]
    actions, endings = fields[:2], fields[2:]
    if has_swapped_seats:
        diagram = diagram.translate(str.maketrans("AB", "BA"))
        actions, endings = actions[::-1], endings[::-1]
    simulation = make_duel_simulation(diagram)
    simulation.step(dict(enumerate(actions)))
    assert simulation.finished
    assert [outcome.ending for outcome in simulation.get_outcomes()] == endings
    assert find_winner(simulation.get_outcomes()) == (
        endings.index("survived") if "survived" in endings else None
    )


def test_the_survivor_of_a_collision_on_an_apple_grows():
    simulation = make_duel_simulation(">>A*B<<<")
    simulation.step({0: RIGHT, 1: LEFT})
    assert str(simulation.get_state()).startswith("aaABbbbb")
    assert [outcome.score for outcome in simulation.get_outcomes()] == [0, 5]


@pytest.mark.parametrize(
    ("diagram", "actions", "expected"),
    [
        (">>A>>B..", (RIGHT, RIGHT), ".aaAbbB."),
        (">>B>>A..", (RIGHT, RIGHT), ".bbBaaA."),
        (">>A..... B<<.....", (DOWN, UP), "Baa..... bbA....."),
        ("vA..B<<. >^......", (LEFT, LEFT), "Aa.Bbb.. aa......"),
        (">>A...B< .......^", (LEFT, RIGHT), ".aaA.Bbb ........"),
    ],
    ids=["opponent tail", "swapped seats", "both tails", "same snake", "reversing action"],
)
def test_a_head_may_follow_a_tail(diagram, actions, expected):
    simulation = make_duel_simulation(diagram + " ." * 5 + " **")
    simulation.step(dict(enumerate(actions)))
    assert not simulation.finished
    assert str(simulation.get_state()).split()[: len(expected.split())] == expected.split()


@pytest.mark.parametrize(("diagram", "expected_winner"), [(">>A. >>>B", 1), (">>A >>B", None)])
def test_the_longer_snake_wins_at_the_move_limit(diagram, expected_winner):
    simulation = make_duel_simulation(diagram, move_count=998)
    simulation.step({0: RIGHT, 1: RIGHT})
    assert not simulation.finished
    simulation.step({0: RIGHT, 1: RIGHT})
    assert [outcome.ending for outcome in simulation.get_outcomes()] == ["time", "time"]
    assert find_winner(simulation.get_outcomes()) == expected_winner


def test_apples_respawn_only_while_cells_are_empty():
    simulation = make_duel_simulation("""
        >>>>>>>v
        v<<<<<<<
        >>>>>>>v
        **A<<<<<
        .B<<<<<<
        >>>>>>>^
        ^<<<<<<<
        >>>>>>>^
    """)
    simulation.step({0: LEFT, 1: LEFT})
    assert set(simulation.get_state().apples) == {(0, 3), (0, 7)}
    simulation.step({0: LEFT, 1: DOWN})
    assert simulation.get_state().apples == ((0, 7),)


def test_masks_allow_every_survivable_move():
    simulation = make_duel_simulation(">>A>>B*")
    assert simulation.get_turn(0).legal.tolist() == [False, True, True, False]
    assert make_duel_simulation("A<< B<<").get_turn(0).legal.all()


@pytest.mark.parametrize("size", [8, 9, 12, 64])
def test_the_initial_state_is_rotationally_symmetric(size):
    env = BatchedDuelEnv(300, size=size, observation="grid")
    planes = env.reset(seed=0)[0].astype(bool)
    assert (planes[:, 0] == planes[:, 1, :, ::-1, ::-1]).all()
    assert (planes.sum(axis=(3, 4)) == [1, 2, 1, 2, 2]).all()


def test_respawned_apples_are_uniform():
    counts = Counter()
    simulation = make_duel_simulation(">>A*B<<")
    for seed in range(2000):
        simulation.reset(seed)
        simulation.batch.load_state(parse_duel_state(">>A*B<<. . . . . . . *"))
        simulation.step({0: RIGHT, 1: DOWN})
        counts.update(set(simulation.get_state().apples) - {(0, 7)})
    assert len(counts) == 64 - 4 - 3 - 1
    assert 15 < min(counts.values()) <= max(counts.values()) < 60


def compute_next_bodies(state, actions):
    """Return each snake's next body, or None if it dies. This is a list-based reference."""
    bodies = [get_body_positions(snake) for snake in state.snakes]
    next_bodies = []
    for body, snake, action in zip(bodies, state.snakes, actions, strict=True):
        direction = snake.heading if action == snake.heading ^ 1 else action
        head = get_neighbor(body[0], direction)
        next_bodies.append([head, *(body if head in state.apples else body[:-1])])

    def survives_move(seat, opponent_seat):
        head = next_bodies[seat][0]
        if (
            not all(0 <= coordinate < state.size for coordinate in head)
            or head in next_bodies[0][1:] + next_bodies[1][1:]
        ):
            return False
        return head != next_bodies[opponent_seat][0] or len(bodies[seat]) > len(
            bodies[opponent_seat]
        )

    return [next_bodies[seat] if survives_move(seat, 1 - seat) else None for seat in range(2)]


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(8, 11))
def test_transitions_match_a_reference_implementation(seed, size):
    rng = np.random.default_rng(seed)
    simulation = DUEL.make_simulation({"size": size}, [{"observation": "window"}] * 2)
    for episode_index in range(2):
        simulation.reset(seed + episode_index)
        while not simulation.finished:
            previous_state = simulation.get_state()
            seat_weights = [simulation.get_turn(seat).legal + 0.01 for seat in range(2)]
            actions = [rng.choice(4, p=weights / weights.sum()) for weights in seat_weights]
            simulation.step(dict(enumerate(actions)))
            state, bodies = simulation.get_state(), compute_next_bodies(previous_state, actions)
            assert [snake.crashed for snake in state.snakes] == [not body for body in bodies]
            assert str(state).count("*") == 2
            if all(bodies):
                assert [get_body_positions(snake) for snake in state.snakes] == bodies
