"""Each training seed has its own stream of episode seeds, disjoint from the validation seeds."""

import numpy as np
import pytest

from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.catalog import GAMES
from game.core.seeds import FIRST_VALIDATION_SEED

SMALL_PPO = {"boards": 64, "rollout": 2, "batch": 64, "size": 8, "validation_games": 1}
SMALL_DQN = {"steps_per_update": 64, "memory": 10_000, "level": "random"}


def collect_episode_seeds(run, step_count=150):
    """Step the learner's env at random and return the seeds of the episodes that it plays."""
    learner, rng, seeds = run.learner, np.random.default_rng(0), set()
    if hasattr(learner, "model"):
        env, vector_env = learner.model.env, learner.model.env.vector_envs[0]
        env.reset()
    else:
        env = learner.envs[0]
        vector_env = env.env
    for _ in range(step_count):
        seeds.update(vector_env.batch.games["seed"].tolist())
        env.step(rng.integers(vector_env.single_action_space.n, size=env.num_envs))
    return seeds


@pytest.mark.parametrize(
    ("game", "recipe", "changes"),
    [
        ("snake", "ppo", SMALL_PPO),
        ("duel", "skilled", SMALL_PPO),
        ("park", "ddqn-published", SMALL_DQN),
    ],
)
def test_vector_env_learners_have_independent_streams(game, recipe, changes):
    first, second, repeated = (
        collect_episode_seeds(TrainingRun(plan_job(GAMES[game], recipe, changes, seed=seed)))
        for seed in (0, 1, 0)
    )
    assert first == repeated and len(first) > 128
    assert len(first & second) < len(first) / 50  # chance collisions among 900,000 seeds
    assert max(first | second) < FIRST_VALIDATION_SEED


def test_a_resumed_run_does_not_repeat_its_first_episodes():
    run = TrainingRun(plan_job(GAMES["snake"], None, SMALL_PPO))
    first = collect_episode_seeds(run)
    run.train(should_stop=lambda: True)
    resumed = collect_episode_seeds(TrainingRun(plan_job(GAMES["snake"], resume=True)))
    assert len(first & resumed) < len(first) / 50


@pytest.mark.parametrize(
    ("game", "recipe"),
    [("frozenlake", "q-learning"), ("frozenlake", "model"), ("cartpole", "evolution")],
)
def test_single_env_learners_have_independent_streams(game, recipe, monkeypatch):
    streams = []
    for training_seed in (0, 1):
        learner = TrainingRun(plan_job(GAMES[game], recipe, seed=training_seed)).learner
        streams.append(set())

        def record_reset(seed, reset=learner.env.reset):
            streams[-1].add(seed)
            return reset(seed=seed)

        monkeypatch.setattr(learner.env, "reset", record_reset)
        for _ in range(3):
            learner.train_iteration(0)
    assert len(streams[0]) >= 3 and not streams[0] & streams[1]
    assert max(streams[0] | streams[1]) < FIRST_VALIDATION_SEED
