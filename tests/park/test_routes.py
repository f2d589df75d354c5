"""The `routes` observation: escape paths, route estimates and their labels."""

import numpy as np
import pytest

from agents.park.level_generator import generate_level
from game.park.coach import ParkCoach
from game.park.env import ParkEnv
from game.park.feature_labels import describe_counts
from game.park.feature_layout import ROW_SIZE
from game.park.route_layout import (
    COST_SIZE,
    COSTS_OFFSET,
    ROUTE_ROW_SIZE,
    VALUE_SCALE,
    WALK_COST,
    Cost,
    CostFeature,
)
from game.park.state import Cell
from tests.support.park_boards import (
    DOWN,
    DOWN_LEFT,
    KAY,
    LEFT,
    RIGHT,
    UP,
    make_level_text,
    make_park_simulation,
)

INFINITE = np.inf
ESCAPES = [Cost.SOLO_ESCAPE, Cost.ASSISTED_ESCAPE, Cost.BLOCKED_ESCAPE, Cost.JOINT_ESCAPE]


def get_rows(diagram, **rules):
    simulation = make_park_simulation(diagram, observation="routes", **rules)
    return simulation.get_turn(0).observation.reshape(-1, ROUTE_ROW_SIZE)


def decode_costs(row):
    """Return each `Cost` of `row` in tenths."""
    costs = row[COSTS_OFFSET:].reshape(-1, COST_SIZE)
    return np.where(
        costs[:, CostFeature.IS_INFINITE], INFINITE, costs[:, CostFeature.VALUE] / VALUE_SCALE
    )


@pytest.mark.parametrize(
    ("diagram", "action", "expected_moves"),
    [
        ("D..X", RIGHT, [3, 3, 3, 3]),
        ("DX", RIGHT, [1, 1, 1, 1]),
        ("D.## ##RX", RIGHT, [3, 3, 3, 3]),  # the path includes a pounce
        ("#DX R##", DOWN_LEFT, [INFINITE] * 4),  # the pounce is one-way
        ("D.R.X ###C#", RIGHT, [INFINITE, 5, INFINITE, INFINITE]),  # Kay must remove the robot
        ("D.C.X ###.#", RIGHT, [4, 4, INFINITE, 6]),  # Kay must step aside
        ("D...X ##C##", KAY + UP, [5, 5, INFINITE, 6]),
    ],
)
def test_escape_costs_count_moves(diagram, action, expected_moves):
    costs = decode_costs(get_rows(diagram)[action])
    assert (costs[ESCAPES] / WALK_COST).tolist() == expected_moves


@pytest.mark.parametrize(
    ("diagram", "action", "expected_tenths"),
    [
        ("DBBX", RIGHT, -20),
        ("D.X #.# #B#", RIGHT, 2),  # the bone repays its detour
        ("D.X #.# #.# #.# #B#", RIGHT, 3),  # the bone is skipped
        ("D.X ### C.B", RIGHT, -4),  # only Kay reaches the bone
        ("#D.X R###", RIGHT, 3),  # Kiko could not return from the robot
    ],
)
def test_route_cost_is_walks_less_rewards(diagram, action, expected_tenths):
    assert decode_costs(get_rows(diagram)[action])[Cost.STRICT_ROUTE] == expected_tenths


def test_only_the_relaxed_route_walks_back_over_a_removed_robot():
    costs = decode_costs(get_rows("D..X ##R# ##B#")[RIGHT])
    assert costs[Cost.STRICT_ROUTE] == 3 - 20 + 3
    assert costs[Cost.RELAXED_ROUTE] == 3 - 20 - 10 + 6


def test_strict_route_of_kiko_alone_never_beats_the_solver():
    rng = np.random.default_rng(1)
    levels = [generate_level(rng, wrap=index % 4 == 0) for index in range(60)]
    levels = [level for level in levels if not level.find(Cell.KAY)]
    assert len(levels) > 5
    for level in levels:
        q_tenths = ParkCoach().compute_q_tenths(level)
        for action, row in enumerate(get_rows(str(level), wrap=level.wrap)):
            if row.any():
                assert 100 - decode_costs(row)[Cost.STRICT_ROUTE] <= q_tenths[action]


@pytest.mark.parametrize(
    "level",
    [
        "random",
        "grand-park",
        make_level_text("DC" + "." * 30 + (" " + "B.R#" * 8) * 3 + "  " + "." * 31 + "X"),
    ],
)
def test_rows_extend_features_and_stay_in_the_observation_space(level):
    env, features_env = (ParkEnv(level=level, observation=name) for name in ("routes", "features"))
    rng = np.random.default_rng(0)
    observation, features = env.reset(seed=0)[0], features_env.reset(seed=0)[0]
    for _ in range(20):
        rows, mask = observation.reshape(-1, ROUTE_ROW_SIZE), env.action_masks()
        assert observation in env.observation_space
        assert np.array_equal(rows[:, :ROW_SIZE].ravel(), features)
        assert np.array_equal(rows[:, COSTS_OFFSET:].any(axis=1), mask)
        action = rng.choice(np.flatnonzero(mask))
        observation, features = env.step(action)[0], features_env.step(action)[0]


@pytest.mark.parametrize(
    ("diagram", "action", "expected"),
    [
        ("D.## ##RX", RIGHT, ["2", "11.7"]),
        ("DX B.", RIGHT, ["0", "10.0"]),
        ("DX B.", DOWN, ["2", "10.7"]),
        ("#DX R##", DOWN_LEFT, ["–", "–"]),
        ("D.BX", LEFT, ["–", "–"]),
    ],
)
def test_labels_show_moves_to_the_exit_and_route_points(diagram, action, expected):
    assert list(describe_counts(get_rows(diagram)[action], "").values())[3:] == expected
