from collections import Counter

import numpy as np
import pytest

from game.park.env import ParkEnv
from game.park.feature_layout import (
    DISPERSION_OFFSET,
    ITEMS_OFFSET,
    ROW_SIZE,
    Dispersion,
    ItemFeature,
    MoveFeature,
)
from tests.support.park_boards import (
    DOWN,
    DOWN_LEFT,
    DOWN_RIGHT,
    KAY,
    LEFT,
    RIGHT,
    UP,
    UP_LEFT,
    UP_RIGHT,
    format_board,
    make_park_simulation,
)

DIAGONAL_ROBOTS = "R.R. .D.. R.RX"


@pytest.mark.parametrize(
    ("diagram", "action", "expected_diagram", "score", "ending"),
    [
        ("D.. ..X", RIGHT, ".D. ..X", -0.3, None),
        ("D.. B.X", DOWN, "... D.X", 1, None),
        ("DC. .BX", KAY + DOWN, "D.. .CX", 1, None),
        (DIAGONAL_ROBOTS, DOWN_RIGHT, "R.R. .... R.DX", 2, None),
        (DIAGONAL_ROBOTS, DOWN_LEFT, "R.R. .... D.RX", 2, None),
        (DIAGONAL_ROBOTS, UP_LEFT, "D.R. .... R.RX", 2, None),
        (DIAGONAL_ROBOTS, UP_RIGHT, "R.D. .... R.RX", 2, None),
        ("D#. #RX", DOWN_RIGHT, ".#. #DX", 2, None),
        ("..D ..X", DOWN, "... ..D", 10, "escaped"),
        ("DR. ..X", RIGHT, "DR. ..X", -0.8, "caught"),
        ("DCR ..X", KAY + RIGHT, "DCR ..X", -0.8, "caught"),
    ],
)
def test_move_updates_board_score_and_ending(diagram, action, expected_diagram, score, ending):
    simulation = make_park_simulation(diagram, action)
    (outcome,) = simulation.get_outcomes()
    assert (format_board(simulation), outcome.score, outcome.ending) == (
        expected_diagram,
        score,
        ending,
    )


@pytest.mark.parametrize(
    ("diagram", "action"),
    [
        pytest.param("D.. ..X", UP, id="off the top"),
        pytest.param("..D .X.", RIGHT, id="off the side"),
        pytest.param("D#. ..X", RIGHT, id="into a hedge"),
        pytest.param("DC. ..X", RIGHT, id="into Kay"),
        pytest.param("DC. ..X", KAY + LEFT, id="into Kiko"),
        pytest.param("D.C ..X", KAY + DOWN, id="Kay onto the exit"),
        pytest.param("D.. ..X", KAY + DOWN, id="Kay when there is none"),
        pytest.param("D.. ..X", DOWN_RIGHT, id="attack on grass"),
        pytest.param("D.. .BX", DOWN_RIGHT, id="attack on a bone"),
        pytest.param(".D. ..X", DOWN_RIGHT, id="attack on the exit"),
    ],
)
def test_illegal_move_costs_half_a_point_and_leaves_board_unchanged(diagram, action):
    assert not make_park_simulation(diagram).get_turn(0).legal[action]
    simulation = make_park_simulation(diagram, action)
    assert (format_board(simulation), simulation.get_outcomes()[0].score, simulation.finished) == (
        diagram,
        -0.5,
        False,
    )


def test_wrap_joins_the_end_of_a_row_to_the_start_of_the_next():
    assert format_board(make_park_simulation("..D .X.", RIGHT, wrap=True)) == "... DX."


def test_state_maps_legal_actions_to_destinations():
    assert make_park_simulation("DC. RRX").get_state().legal == {
        DOWN_RIGHT: (1, 1),
        KAY + RIGHT: (2, 0),
        KAY + DOWN_LEFT: (0, 1),
    }


@pytest.mark.parametrize(
    ("diagram", "move_limit"), [("D.X", 100), ("D.......X" + " ........." * 8, 162)]
)
def test_episode_truncates_at_move_limit(diagram, move_limit):
    assert not make_park_simulation(diagram, *[UP] * (move_limit - 1)).finished
    assert make_park_simulation(diagram, *[UP] * move_limit).get_outcomes()[0].ending == "time"


@pytest.mark.parametrize(
    ("wrap", "actions", "score"),
    [
        (True, "11 3 0 5 0 12 11 8 3 8 12 3 1 1 10 5 3 1", 19.3),
        (True, "3 0 5 3 2 0 5 3 3 3 0 0 7 2 1 1 4 1 11 3", 22.6),
        (False, "3 3 3 3 3 7 1 2 0 7 1 1 1 2 2 5 0 3 3 4 1 11 3", 21.7),
    ],
)
def test_reference_episodes_on_classic(wrap, actions, score):
    (outcome,) = make_park_simulation(
        "classic", *map(int, actions.split()), wrap=wrap
    ).get_outcomes()
    assert (outcome.score, outcome.ending) == (score, "escaped")


def test_random_parks_vary_by_seed_with_fixed_animals_exit_and_item_counts():
    parks = [format_board(make_park_simulation("random", seed=seed)) for seed in range(50)]
    assert len(set(parks)) == 50
    assert parks[7] == format_board(make_park_simulation("random", seed=7))
    for park in parks:
        assert park.startswith("DC") and park.endswith("X")
        assert (Counter(park)["R"], Counter(park)["B"]) == (4, 7)


def get_feature_rows(diagram, *actions):
    return (
        make_park_simulation(diagram, *actions, observation="features")
        .get_turn(0)
        .observation.reshape(-1, ROW_SIZE)
    )


def test_features_describe_each_legal_move():
    rows = get_feature_rows("DB..B .R... ....X")
    assert np.flatnonzero(rows.any(axis=1)).tolist() == [RIGHT, DOWN, DOWN_RIGHT]
    assert rows[[RIGHT, DOWN, DOWN_RIGHT], :3].tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1]]
    assert rows[RIGHT, DISPERSION_OFFSET + Dispersion.KIKO_TO_EXIT] == 4 / 4
    nearest_item = rows[RIGHT, ITEMS_OFFSET:]
    assert (nearest_item[ItemFeature.ROBOT], nearest_item[ItemFeature.DISTANCE]) == (1, 1 / 4)


def test_visit_count_resets_when_an_item_is_collected():
    assert get_feature_rows("D.B ..X", RIGHT, LEFT, RIGHT)[LEFT, MoveFeature.VISIT_COUNT] == 2
    assert (
        get_feature_rows("D.B ..X", RIGHT, LEFT, RIGHT, RIGHT)[LEFT, MoveFeature.VISIT_COUNT] == 0
    )


def test_features_are_mirror_invariant():
    assert np.array_equal(
        get_feature_rows("D.B. .R.. C..X")[RIGHT], get_feature_rows(".B.D ..R. X..C")[LEFT]
    )


@pytest.mark.parametrize(
    "level", ["DX\n", "DC" + "B" * 30 + "\n" + ("BR" * 16 + "\n") * 30 + "X" + "." * 31]
)
def test_features_have_one_shape_and_range_on_any_level(level):
    env = ParkEnv(level=level, observation="features")
    assert env.observation_space == ParkEnv(observation="features").observation_space
    assert env.reset(seed=0)[0] in env.observation_space
