"""Training and batched rollouts with any number of snakes."""

import numpy as np
import pytest

import agents
from agents.algorithms.seat_envs import FixedOpponentEnv, SelfPlayEnv
from agents.evaluation.rollout import can_batch, run_episodes
from agents.loading import load_entrant
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.battlesnake.batched import BatchedBattlesnakeEnv
from game.battlesnake.spec import BATTLESNAKE
from game.core.errors import ArenaError
from game.core.match import Episode
from tests.support.http_bots import run_mock_bot

SMALL_PPO = {"boards": 32, "rollout": 16, "batch": 128, "size": 7, "validation_games": 10}
LEFT, RIGHT, DOWN, UP = range(4)


def create_run(changes, **flags):
    return TrainingRun(plan_job(BATTLESNAKE, None, SMALL_PPO | changes, name="mine", **flags))


def test_self_play_beats_the_untrained_policy():
    run = create_run({"validation_games": 40, "learning_rate": 0.01}, steps=20_000)
    assert run.train().best_score > 150


@pytest.mark.parametrize(
    "changes",
    [
        {"snakes": 1},
        {"snakes": 4, "ruleset": "royale"},
        {"snakes": 3, "opponents": "random,Rookie", "observation": "grid"},
    ],
)
def test_a_run_resumes_and_its_agent_is_batched_like_the_episode_loop(changes):
    create_run(changes, steps=1).train()
    resumed_run = TrainingRun(plan_job(BATTLESNAKE, name="mine", resume=True, steps=1))
    assert resumed_run.train().step_count == 2 * 32 * 16
    rules = resumed_run.job.rules
    entrants = [load_entrant(BATTLESNAKE, "mine", rules)] * changes["snakes"]
    assert can_batch(BATTLESNAKE, entrants)
    for result in run_episodes(BATTLESNAKE, entrants, rules, range(3), keep_actions=True):
        episode = Episode(BATTLESNAKE, rules, result.seed, entrants)
        assert (result.outcomes, result.seat_actions) == (episode.play_out(), episode.actions)


def test_an_elimination_truncates_the_paired_seat_while_the_game_continues():
    options = {"snakes": 3, "size": 25}
    create_run(options, steps=1).train()
    env = SelfPlayEnv(BATTLESNAKE, 2, 0, [agents.load("battlesnake", "mine").policy], options)
    env.reset(seed=0)
    env.step(np.array([UP, UP]))
    observations, rewards, terminated, truncated, info = env.step(np.array([DOWN, LEFT]))
    assert (rewards.tolist(), terminated.tolist()) == ([-1, 0], [True, False])
    assert truncated.tolist() == [False, True]
    assert env.batch.games["moves"].tolist() == [0]
    assert not info["final_obs"][1, RIGHT].any()  # its neck, before the reset
    assert observations[1, RIGHT].any()


def test_named_opponents_play_as_in_an_episode():
    rules = BATTLESNAKE.rules({"snakes": 3})
    entrants = [load_entrant(BATTLESNAKE, name, rules) for name in ("skilled", "random", "rookie")]
    episode = Episode(BATTLESNAKE, rules, 4, entrants)
    episode.run_steps(20)
    env = FixedOpponentEnv(BATTLESNAKE, 1, entrants[1:], rules)
    env.reset(seed=4)
    for action in episode.actions[0]:
        env.step(np.array([action]))
    assert str(env.batch.get_state(0)) == str(episode.simulation.get_state())


def test_opponents_must_be_listed_agents_that_fit_the_seats():
    with run_mock_bot() as bot, pytest.raises(ArenaError, match="opponent"):
        create_run({"opponents": bot.url})
    assert not bot.requests
    with pytest.raises(ArenaError, match="Add -o snakes=3"):
        create_run({"opponents": "rookie,skilled"})


def test_a_reward_function_is_not_called_for_an_eliminated_seat():
    env = BatchedBattlesnakeEnv(1, snakes=3, size=25, reward=lambda *transition: 2.0)
    env.reset(seed=0)
    moves = [[UP, UP, UP], [DOWN, LEFT, LEFT], [UP, DOWN, DOWN]]
    rewards = [env.step([actions])[1].tolist() for actions in moves]
    assert rewards == [[[2, 2, 2]], [[2, 2, 2]], [[0, 2, 2]]]
