"""The champion's evaluation, its self-play samples and its recipe."""

from itertools import pairwise

import numpy as np
import pytest

from agents.battlesnake.evaluation import (
    EVALUATOR,
    LAYER_SIZES,
    VALUE_SCALE,
    evaluate_features,
    load_evaluator,
)
from agents.battlesnake.features import FEATURE_COUNT
from agents.battlesnake.opponents import SOLVER_WEIGHTS
from agents.battlesnake.player import SearchPlayer
from agents.battlesnake.search import create_search
from agents.battlesnake.self_play import play_games
from agents.loading import load_entrant
from agents.policies.network import Network
from agents.storage.agent_file import open_agent_file, write_agent_file
from agents.storage.paths import CHECKPOINT_FILE, get_shipped_path
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.battlesnake.batch import BattlesnakeBatch
from game.battlesnake.rules import Ending
from game.battlesnake.spec import BATTLESNAKE
from game.core.errors import ArenaError


def play_samples(batch, td_lambda):
    search = create_search(SOLVER_WEIGHTS, (), node_budget=10)
    return play_games(search, batch, np.random.default_rng(0), 0.0, td_lambda)


@pytest.mark.parametrize("has_opponents", [False, True])
def test_the_evaluation_matches_a_plain_forward_pass(has_opponents):
    rng, evaluator = np.random.default_rng(0), np.zeros(1, EVALUATOR)[0]
    layers = [
        (rng.normal(0, 0.2, shape), rng.normal(size=shape[1])) for shape in pairwise(LAYER_SIZES)
    ]
    load_evaluator(evaluator, SOLVER_WEIGHTS, layers)
    for features in rng.random((5, FEATURE_COUNT)):
        evaluator["features"] = features
        expected = (
            features @ SOLVER_WEIGHTS + has_opponents * Network(layers)(features[None]).item()
        )
        value = evaluate_features(evaluator, has_opponents) / VALUE_SCALE
        assert value == pytest.approx(expected, abs=0.03)


def test_monte_carlo_targets_are_the_results_of_the_games():
    batch = BattlesnakeBatch(4, {"size": 7, "snakes": 3})
    samples = play_samples(batch, td_lambda=1.0)
    moves, has_won = batch.boards.snakes["moves"], batch.get_endings() == Ending.SURVIVED
    assert has_won.any()
    assert samples.features.shape == (moves.sum(), FEATURE_COUNT)
    assert (samples.targets == 1).sum() == moves[has_won].sum()
    assert samples.targets.sum() == pytest.approx(batch.games["moves"].sum())


def test_a_truncated_game_is_scored_by_the_search():
    targets = play_samples(BattlesnakeBatch(2, {"move_limit": 12}), td_lambda=1.0).targets
    assert targets.sum() == pytest.approx(24)
    assert ((targets > 0.05) & (targets < 0.95) & (targets != 0.5)).any()


def test_the_recipe_trains_and_resumes_an_agent_that_plays_any_size():
    changes = {"nodes": 5, "validation_games": 1, "validation_length": 5, "buffer_size": 1000}
    job = plan_job(BATTLESNAKE, "champion", changes, name="mine", steps=1)
    step_count = TrainingRun(job).train().step_count
    job = plan_job(BATTLESNAKE, name="mine", steps=1, resume=True)
    old_checkpoint = (checkpoint_path := job.run_directory / CHECKPOINT_FILE).read_bytes()
    assert TrainingRun(job).train().step_count > step_count
    checkpoint_path.write_bytes(old_checkpoint)  # now older than the agent
    job = plan_job(BATTLESNAKE, name="mine", steps=1, resume=True)
    assert TrainingRun(job).train().step_count > step_count
    rules = BATTLESNAKE.rules({"size": 19, "snakes": 4})
    player = load_entrant(BATTLESNAKE, "mine", rules).player
    simulation = BATTLESNAKE.make_simulation(rules)
    simulation.reset(0)
    turn = simulation.get_turn(0)
    assert player.analyze_turn(turn).value != SearchPlayer(SOLVER_WEIGHTS).analyze_turn(turn).value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"snakes": 1}, "at least 2 snakes"),
        ({"ruleset": "solo"}, "other than solo"),
        ({"observation": "grid"}, "its own features"),
    ],
)
def test_the_recipe_refuses_options_that_it_cannot_use(options, message):
    with pytest.raises(ArenaError, match=message):
        plan_job(BATTLESNAKE, "champion", options=options)


@pytest.mark.parametrize("weights", [np.zeros((3, 64)), np.full((FEATURE_COUNT, 64), np.nan)])
def test_a_network_of_another_shape_or_with_nan_is_refused(weights, tmp_path):
    path = tmp_path / "damaged.safetensors"
    with open_agent_file(get_shipped_path(BATTLESNAKE, "champion")) as (card, file):
        write_agent_file(path, card, file.get_tensors() | {"actor.0.weights": weights})
    with pytest.raises(ArenaError, match="damaged"):
        load_entrant(BATTLESNAKE, str(path), BATTLESNAKE.rules())
