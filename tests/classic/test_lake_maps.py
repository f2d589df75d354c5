import json
import re

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import MAPS, generate_random_map

from agents.algorithms.value_iteration import run_value_iteration
from game.classic.lake_maps import BUILT_IN_MAPS
from game.classic.lake_oracle import LakeOracle, build_transition_model
from game.classic.spec import FROZENLAKE
from game.classic.state import LakeAction
from game.core.errors import ArenaError
from game.draw.view_loading import load_view
from game.records.challenge import Challenge, parse_code
from game.records.setup import Setup

WIDE_MAP = "SFFHF\nFHFFG\n"


@pytest.fixture
def map_path(tmp_path):
    path = tmp_path / "lake.txt"
    path.write_text(WIDE_MAP)
    return path


def start_simulation(**options):
    simulation = FROZENLAKE.make_simulation(FROZENLAKE.rules(options))
    simulation.reset(0)
    return simulation


def test_built_in_maps_equal_gymnasiums():
    assert {name: list(rows) for name, rows in BUILT_IN_MAPS.items()} == MAPS


@pytest.mark.parametrize(
    "text",
    [
        "SFFHF\nFHFFG",
        "\ufeffsffhf \r\n\r\nfhffg\r\n",
        "  S F F H F\n  F H F F G\n",
        "S,F,F,H,F\nF,H,F,F,G\n",
        '"S";"F";"F";"H";"F"\n"F";"H";"F";"F";"G"\n',
        "SFFHF, FHFFG",
        '"SFFHF",\n"FHFFG"',
        'desc=["SFFHF", "FHFFG"]',
        "[“SFFHF”, “FHFFG”]",
        '["S F F H F", "F H F F G"]',
        'MAPS = {\n  "2x5": [  # easy\n    "SFFHF",\n    # "FFFFF",\n    "FHFFG",\n  ],\n}\n',
        'env = gym.make("FrozenLake-v1", desc=["SFFHF",\n  "FHFFG"], is_slippery=True)',
        "[['S', 'F', 'F', 'H', 'F'], ['F', 'H', 'F', 'F', 'G']]",
        "[[b'S' b'F' b'F' b'H' b'F']\n [b'F' b'H' b'F' b'F' b'G']]",
        "My lake\n=====\nSFFHF  (S: starting point, safe)\nFHFFG <- goal\n\nH = hole\n",
    ],
)
def test_typed_forms_give_the_same_map(text, map_path):
    map_path.write_bytes(text.encode())
    assert FROZENLAKE.rules({"map": map_path})["map"] == WIDE_MAP


@pytest.mark.parametrize("value", [WIDE_MAP.split(), '["SFFHF","FHFFG"]', WIDE_MAP.lower()])
def test_a_map_can_be_given_without_a_file(value):
    assert FROZENLAKE.rules({"map": value})["map"] == WIDE_MAP


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "has no rows"),
        ("FF\nFG", "has no start"),
        ("SF\nFF", "has no goal"),
        ("SH\nHG", "no path from S (row 1, column 1)"),
        ("SGH\nHHS", "no path from S (row 2, column 3)"),
        ("SFF\nFG", "line 2: row 2 has 2 cells, but row 1 has 3"),
        ("SFG\nF0F", "line 2: '0' is not a map symbol"),
        ("SFG\n...", "line 2: '.' is not a map symbol"),
        ("SFG\n# F F", "line 2: '#' is not a map symbol"),
        ("SFG\nFFF bottom edge", "line 2: 'B' is not a map symbol"),
        ("SF FF\nFF FG", "line 1: the gap"),
        ("SF\nFG\n\nSH\nFG", "several maps"),
        ("S" + "F" * 31 + "G", "the limit is 32 × 32"),
        ("S\n" + "F\n" * 31 + "G", "the limit is 32 × 32"),
    ],
)
def test_an_invalid_map_is_refused(text, expected_message, map_path):
    map_path.write_text(text)
    with pytest.raises(ArenaError, match=re.escape(expected_message)):
        FROZENLAKE.rules({"map": map_path})


@pytest.mark.parametrize("map_name", BUILT_IN_MAPS)
def test_map_is_refused_together_with_map_name(arena, map_path, map_name):
    result = arena("eval", "frozenlake", "-o", f"map={map_path}", "-o", f"map_name={map_name}")
    assert (result.status, "map replaces map_name" in result.err) == (2, True)


def test_stored_rules_never_read_a_file(map_path):
    with pytest.raises(ArenaError):
        FROZENLAKE.resolve_stored_rules({"map": str(map_path)})


def test_a_challenge_code_contains_the_largest_map():
    setup = Setup.from_spec(FROZENLAKE, FROZENLAKE.rules({"map": generate_random_map(32, 0.7, 0)}))
    assert parse_code(Challenge(setup, 1).code).setup == setup
    assert re.fullmatch(r"slippery, custom map \w{4}", setup.description)


@pytest.mark.parametrize(
    ("rows", "expected_moves"), [(["SFFHF", "FHFFG"], 5), (["S", "F", "G"], 2), (["GFFSFG"], 2)]
)
def test_the_solver_takes_a_shortest_path(arena, rows, expected_moves):
    options = ("-o", f"map={rows}", "-o", "is_slippery=false")
    result = arena("eval", "frozenlake", "--agent", "solver", *options, "--episodes", 1, "--json")
    (episode,) = json.loads(result.out)["episodes"]
    assert (episode["ending"], episode["moves"]) == ("frisbee", expected_moves)


def test_par_matches_the_solvers_games_in_gymnasium(arena, map_path):
    arguments = ("--agent", "solver", "-o", f"map={map_path}", "--json", "--actions")
    report = json.loads(arena("eval", "frozenlake", *arguments, "--episodes", 60).out)
    env = gymnasium.make("FrozenLake-v1", **report["options"])
    for episode in report["episodes"]:
        env.reset(seed=episode["seed"])
        assert sum(env.step(action)[1] for action in episode["actions"]) == episode["score"]
    rules = FROZENLAKE.rules({"map": map_path})
    par = LakeOracle(rules).move_values(start_simulation(**rules).get_state()).max()
    assert par < 0.99
    assert report["mean"] == pytest.approx(par, abs=0.05)


def test_a_trained_agent_fits_its_map_and_the_champion_does_not(arena, map_path):
    options = ("-o", f"map={map_path}", "-o", "is_slippery=false")
    settings = ("--steps", 2000, "--set", "validation_games=2")
    assert arena("train", "frozenlake", *options, *settings, "--name", "wide").status == 0
    result = arena("eval", "frozenlake", "--agent", "wide", *options, "--json")
    assert json.loads(result.out)["mean"] == 1
    assert "its own map" in arena("eval", "frozenlake", "--agent", "wide").err
    result = arena("eval", "frozenlake", "--agent", "champion", *options)
    assert (result.status, "map_name=4x4" in result.err) == (2, True)


def test_sparse_value_iteration_converges_to_the_discounted_optimum():
    transitions, rewards = build_transition_model(tuple(WIDE_MAP.split()), is_slippery=False)
    counts, weights = 3 * transitions, np.full(rewards.shape, 0.9 / 3)
    q_values = run_value_iteration(np.ones_like(rewards), rewards, counts, weights)
    assert q_values[0].tolist() == pytest.approx([0.9**5, 0.9**6, 0.9**4, 0.9**5])


def test_several_starts_make_the_seed_matter():
    for text, expected in (("SFG\n", True), ("SGS\n", False)):
        rules = FROZENLAKE.rules({"map": text, "is_slippery": False})
        assert FROZENLAKE.is_deterministic(rules) == expected


def test_the_state_and_the_view_use_the_width_of_the_map():
    simulation, view = start_simulation(map=WIDE_MAP, is_slippery=False), load_view(FROZENLAKE)
    for action in (LakeAction.RIGHT, LakeAction.RIGHT, LakeAction.DOWN, LakeAction.DOWN):
        simulation.step({0: action})
    state, observation = simulation.get_state(), simulation.get_turn(0).observation
    assert (str(state), state.slipped, state.moves_left) == ("SFFHF\nFH@FG", False, 121)
    assert np.array_equal(state.as_turn().observation, observation)
    (matrix,) = view.label_observation(observation, {"map": WIDE_MAP}, 0).values()
    assert np.argwhere(matrix).tolist() == [[1, 2]]
    assert view.get_aspect_ratio(state) > 2
    assert view.handle_click(state, (1000, 500), (690, 350), 0) == (0, LakeAction.RIGHT)
