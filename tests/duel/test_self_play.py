import numpy as np
import pytest

import agents
from agents.algorithms.seat_envs import SelfPlayEnv
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.snake.duel.spec import DUEL

SMALL_PPO = {"boards": 64, "rollout": 16, "batch": 256, "size": 8, "pool": 4}
SMALL_PPO |= {"validation_games": 20, "layers": "32", "learning_rate": 0.003}


def train_duel(changes=None, **flags):
    run = TrainingRun(plan_job(DUEL, None, SMALL_PPO | (changes or {}), **{"name": "mine"} | flags))
    return run, run.train()


def test_self_play_beats_the_untrained_policy_and_restores_its_pool():
    first, progress = train_duel(steps=20_000)
    assert progress.best_score > 200
    assert agents.load("duel", "mine").policy.actor.output_size == 1
    saved = first.learner.get_checkpoint()
    assert 3 <= len(saved["selves/0/weights"]) - 1 <= 4
    assert len(np.unique(saved["selves/0/weights"][1:], axis=0)) > 2
    resumed = TrainingRun(plan_job(DUEL, name="mine", resume=True, steps=1000))
    restored = resumed.learner.get_checkpoint()
    assert all(np.array_equal(saved[key], restored[key]) for key in saved)
    assert resumed.train().step_count > progress.step_count


@pytest.mark.parametrize("changes", [{"observation": "window"}, {"controls": "absolute"}])
def test_warm_start_preserves_weights_under_other_options(changes):
    train_duel(changes, steps=1000)
    second, _ = train_duel(
        changes | {"learning_rate": 0}, steps=1000, start_from="mine", name="next"
    )
    expected = agents.load("duel", "mine").policy.actor.layers[0][0]
    assert np.array_equal(second.learner.get_policy().actor.layers[0][0], expected)


def test_paired_seats_have_opposite_rewards():
    rookie = agents.load("duel", "rookie")
    env = SelfPlayEnv(
        DUEL, 10, 0.2, [rookie.policy], rookie.options | {"apple_reward": 0, "draw_reward": 0}
    )
    env.reset(seed=0)
    rng, reward_count = np.random.default_rng(0), 0
    for _ in range(50):
        _, rewards, dones, *_ = env.step(rng.integers(3, size=10))
        assert np.array_equal(rewards[0:8:2], -rewards[1:8:2])
        assert np.array_equal(dones[0:8:2], dones[1:8:2])
        reward_count += np.count_nonzero(rewards[:8])
    assert reward_count
