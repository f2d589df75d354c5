"""The search, its features and the shipped agents that use them."""

from collections import deque

import numpy as np
import pytest

from agents.battlesnake.features import (
    FEATURE_COUNT,
    SIDE_FEATURE_COUNT,
    TERRAIN,
    SideFeature,
    compute_features,
    load_cells,
    load_geometry,
)
from agents.battlesnake.opponents import SOLVER_WEIGHTS
from agents.battlesnake.player import MAX_DISPLAYED_VALUE, SearchPlayer
from agents.loading import load_entrant
from game.battlesnake.batch import BattlesnakeBatch
from game.battlesnake.boards import build_neighbors, import_state
from game.battlesnake.spec import BATTLESNAKE
from game.battlesnake.state import (
    MOVE_NAMES,
    RULESETS,
    BattlesnakeState,
    Settings,
    SnakeState,
    infer_heading,
)
from game.core.errors import ArenaError
from game.core.player import Turn

LADDER = ("rookie", "skilled", "expert", "solver", "champion")


def make_turn(bodies, size=7, health=100, ruleset="standard", seat=0, **cells):
    snakes = tuple(SnakeState(np.array(body), health, infer_heading(body)) for body in bodies)
    state = BattlesnakeState(size, size, snakes, settings=Settings(ruleset), **cells)
    return Turn(seat, np.zeros(0), np.ones(4, bool), state, (0, 1, 2, 3))


def load_player(name):
    return load_entrant(BATTLESNAKE, name, BATTLESNAKE.rules()).player


def select_move(name, turn):
    return MOVE_NAMES[load_player(name).act(turn)]


def play_game(players, seed, **rules):
    """Return the final state."""
    batch = BattlesnakeBatch(1, {"snakes": len(players), **rules})
    batch.games["first_seed"], batch.games["episodes"] = seed, 0
    batch.reset(batch.all_indices)
    while not batch.games["ending"][0]:
        directions = [
            0 if ending else players[seat].search_board(batch.boards, seat, batch.settings)
            for seat, ending in enumerate(batch.get_endings()[0])
        ]
        batch.step_first_absolute(directions)
    return batch.get_state(0)


def get_features(state):
    boards, terrain = import_state(state), np.zeros(1, TERRAIN)[0]
    features = np.zeros(FEATURE_COUNT, np.float32)
    load_geometry(terrain, boards, state.settings.is_wrapped)
    load_cells(terrain, boards.games[0], boards.cells[0])
    compute_features(terrain, boards, 0, 0, features)
    return features


def compute_distances(neighbors, source, obstacles):
    distances, queue = {source: 0}, deque([source])
    while queue:
        cell = queue.popleft()
        for neighbor in set(neighbors[cell].tolist()) - {-1} - obstacles - distances.keys():
            distances[neighbor] = distances[cell] + 1
            queue.append(neighbor)
    return distances


@pytest.mark.parametrize("ruleset", ["constrictor", "wrapped_constrictor"])
@pytest.mark.parametrize(("width", "height"), [(7, 7), (16, 9), (11, 17), (25, 25), (32, 32)])
def test_territory_matches_a_plain_bfs(ruleset, width, height):
    rng, settings = np.random.default_rng(width), Settings(ruleset)
    neighbors = build_neighbors(width, height, settings.is_wrapped)
    for _ in range(5):
        cells = rng.choice(width * height, 12, replace=False)
        points = np.stack([cells % width, cells // width], axis=1)
        snakes = SnakeState(points[:7]), SnakeState(points[7:])  # the longer one wins ties
        features = get_features(BattlesnakeState(width, height, snakes, settings=settings))
        own, other = (compute_distances(neighbors, cells[i], set(cells.tolist())) for i in (0, 7))
        own_count = sum(distance <= other.get(cell, np.inf) for cell, distance in own.items()) - 1
        expected = own_count, len(own | other) - 2 - own_count
        counts = features[[SideFeature.EMPTY_CELLS, SIDE_FEATURE_COUNT + SideFeature.EMPTY_CELLS]]
        assert counts * width * height / 2 == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("extra_tail", "is_enclosed"), [([], False), ([(3, 0), (4, 0)], True)])
def test_a_pocket_is_an_enclosure_unless_the_tail_opens_it_in_time(extra_tail, is_enclosed):
    body = [(0, 0), (0, 1), (1, 1), (2, 1), (2, 0), *extra_tail]
    state = make_turn([body, [(6, 6), (6, 5), (6, 4)]]).state
    assert (get_features(state)[SideFeature.ENCLOSURE] > 0) == is_enclosed


@pytest.mark.parametrize("name", LADDER)
def test_each_agent_avoids_a_head_on_collision_with_a_longer_snake(name):
    bodies = [[(2, 0), (1, 0), (0, 0)], [(4, 0), (5, 0), (6, 0), (6, 1)]]
    assert select_move(name, make_turn(bodies, food=((3, 0),))) == "up"


@pytest.mark.parametrize("name", LADDER)
def test_each_agent_crosses_a_wrapped_edge_to_eat_with_its_last_health(name):
    bodies = [[(0, 3), (1, 3), (2, 3)], [(3, 6), (3, 5), (3, 4)]]
    turn = make_turn(bodies, health=1, ruleset="wrapped", food=((6, 3), (4, 6)))
    assert select_move(name, turn) == "left"


@pytest.mark.parametrize("name", ["solver", "champion"])
@pytest.mark.parametrize("ruleset", ["standard", "solo"])
def test_the_search_proves_a_win_against_a_snake_on_the_edge(name, ruleset):
    bodies = [[(3, 1), (2, 1), (1, 1), (0, 1), (0, 2)], [(2, 0), (1, 0), (0, 0)]]
    analysis = load_player(name).analyze_turn(make_turn(bodies, ruleset=ruleset))
    assert MOVE_NAMES[analysis.plan[0]] == "down"
    assert analysis.value == MAX_DISPLAYED_VALUE


def test_a_move_does_not_depend_on_earlier_searches():
    turn = make_turn([[(1, 1)] * 3, [(5, 5)] * 3, [(1, 5)] * 3], food=((3, 3),))
    player = load_player("champion")
    expected = player.analyze_turn(turn).action_scores
    player.act(make_turn([[(9, 9)] * 3, [(15, 3)] * 3], size=19, hazards=((9, 8),), seat=1))
    np.testing.assert_array_equal(player.analyze_turn(turn).action_scores, expected)


def test_time_limit_replaces_the_node_budget():
    player = SearchPlayer(SOLVER_WEIGHTS, node_budget=10**15)
    player.time_limit = 0.0
    turn = make_turn([[(0, 0), (1, 0), (2, 0), (3, 0)], [(20, 20)] * 3], size=25)
    assert MOVE_NAMES[player.act(turn)] == "up"
    assert player.act(make_turn([[(5, 5)] * 3, [(20, 20)] * 3], size=25)) in range(4)


def test_a_board_beyond_the_limits_is_an_error():
    with pytest.raises(ArenaError, match="up to 32"):
        load_player("solver").act(make_turn([[(1, 1)] * 3], size=33))


def test_mirroring_the_board_does_not_change_the_features():
    state = play_game([load_player("expert")] * 2, 3, ruleset="royale", move_limit=60)
    for snake in state.snakes:
        snake.ending = None
    expected = get_features(state)
    for snake in state.snakes:
        snake.body = snake.body[:, ::-1]
    state.food, state.hazards = (
        [(y, x) for x, y in cells] for cells in (state.food, state.hazards)
    )
    np.testing.assert_array_equal(get_features(state), expected)


@pytest.mark.parametrize("ruleset", RULESETS)
@pytest.mark.parametrize(("snake_count", "size"), [(1, 7), (8, 19)])
@pytest.mark.parametrize("name", ["solver", "champion"])
def test_the_search_survives_the_opening_of_every_ruleset(name, ruleset, snake_count, size):
    players = [load_player(name), *[load_player("rookie")] * (snake_count - 1)]
    state = play_game(players, 1, ruleset=ruleset, size=size, move_limit=20)
    assert state.snakes[0].is_alive


@pytest.mark.parametrize(
    ("weaker", "stronger", "game_count", "min_win_count"),
    [("rookie", "skilled", 10, 7), ("skilled", "expert", 10, 7), ("expert", "solver", 4, 3)],
)
def test_each_agent_beats_the_one_below_it(weaker, stronger, game_count, min_win_count):
    players = [load_player(weaker), load_player(stronger)]
    win_count = sum(play_game(players, seed).snakes[1].is_alive for seed in range(game_count))
    assert win_count >= min_win_count
