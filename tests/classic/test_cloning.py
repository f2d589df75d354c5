"""Behavior cloning, with scripted players in place of people."""

from types import SimpleNamespace

import numpy as np
import pytest

from agents.algorithms import cloning
from agents.algorithms.cloning import clone_player
from agents.algorithms.fast_ppo.learner import FastPPOLearner
from agents.loading import load_entrant
from agents.policies.player import PolicyPlayer
from agents.policies.random import RandomPlayer
from agents.services.provider import LocalAgentProvider
from agents.storage import paths
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.catalog import GAMES
from game.core.errors import ArenaError
from game.core.match import Entrant, Episode
from game.records.ledger import Ledger
from game.records.replay import record_replay
from game.snake.state import STEP_X, STEP_Y, Direction

SNAKE, FROZENLAKE = GAMES["snake"], GAMES["frozenlake"]


class GreedyPlayer:
    """Selects the legal action that minimizes the Manhattan distance to the apple."""

    def act(self, turn):
        x, y = turn.state.body[0] - turn.state.apple
        legal_actions = np.flatnonzero(turn.legal).tolist()
        return min(
            legal_actions,
            key=lambda direction: abs(x + STEP_X[direction]) + abs(y + STEP_Y[direction]),
        )


def store_games(spec, player, game_count, assisted=False, **rules):
    for seed in range(game_count):
        episode = Episode(spec, spec.rules(rules), seed, [Entrant("Ann", "human", player)])
        episode.play_out()
        episode.is_assisted = assisted
        Ledger().store_replays(record_replay(episode))


def make_random_player(spec):
    return RandomPlayer(spec.action_space(spec.rules()))


@pytest.fixture
def short_training(monkeypatch):
    monkeypatch.setattr(cloning, "_UPDATE_COUNT", 20)


def test_twenty_games_suffice_to_clone_a_scripted_player():
    store_games(SNAKE, GreedyPlayer(), 20)
    report = clone_player(SNAKE, " Ann ", None)
    assert (report.training_game_count, report.holdout_game_count) == (16, 4)
    assert report.accuracy > 0.9 and report.accuracy_on_changes > 0.9
    card = load_entrant(SNAKE, report.name, SNAKE.rules()).player.policy.card
    assert (card.recipe, card.command) == ("clone", "arena clone snake --player Ann")
    assert not paths.get_run_directory(SNAKE, report.name).exists()
    assert report.name in [
        agent.name for agent in LocalAgentProvider().list_agents(SNAKE, SNAKE.rules())
    ]
    outcomes = LocalAgentProvider().evaluate_agent(
        SNAKE, report.name, SNAKE.rules(), range(100, 110)
    )
    assert np.mean([outcome.score for outcome in outcomes]) > 15


def test_a_random_player_cannot_be_predicted(short_training):
    store_games(FROZENLAKE, make_random_player(FROZENLAKE), 40)
    assert clone_player(FROZENLAKE, "Ann", None).accuracy < 0.5


@pytest.mark.parametrize(
    "spec", [s for s in GAMES.values() if not s.is_multiplayer], ids=lambda s: s.id
)
def test_training_can_start_from_a_clone(spec, short_training):
    store_games(spec, make_random_player(spec), 5)
    clone_player(spec, "Ann", "copy")
    learner = TrainingRun(plan_job(spec, start_from="copy")).learner
    clone = load_entrant(spec, "copy", spec.rules()).player.policy
    observations = np.random.default_rng(0).random((8, *clone.card.observation_shape))
    outputs, clone_outputs = learner.get_policy().actor(observations), clone.actor(observations)
    if isinstance(learner, FastPPOLearner):  # it scales all logits by one factor
        expected = clone_outputs * np.abs(outputs).max() / np.abs(clone_outputs).max()
        assert outputs == pytest.approx(expected, abs=1e-5 * float(np.abs(outputs).max()))
    else:
        assert outputs == pytest.approx(clone_outputs)


def test_ppo_raises_the_entropy_of_a_deterministic_clone(short_training):
    store_games(SNAKE, SimpleNamespace(act=lambda turn: Direction.UP), 5)
    clone_player(SNAKE, "Ann", "copy")
    clone = load_entrant(SNAKE, "copy", SNAKE.rules())
    turn = Episode(SNAKE, SNAKE.rules(), 0, [clone]).get_turn(0)
    warm_started = PolicyPlayer(
        TrainingRun(plan_job(SNAKE, start_from="copy")).learner.get_policy()
    )
    assert clone.player.analyze_turn(turn).action_scores[Direction.UP] > 0.95
    assert (
        warm_started.analyze_turn(turn).action_scores[Direction.UP] < 0.5
        and warm_started.act(turn) == Direction.UP
    )


def test_the_error_states_the_missing_game_count():
    with pytest.raises(ArenaError, match=r"Ann has 0\. Play 5 more"):
        clone_player(FROZENLAKE, "Ann", None)
    store_games(FROZENLAKE, make_random_player(FROZENLAKE), 3)
    store_games(FROZENLAKE, make_random_player(FROZENLAKE), 2, map_name="8x8")
    store_games(FROZENLAKE, make_random_player(FROZENLAKE), 4, assisted=True)
    with pytest.raises(ArenaError, match=r"one size of board.*Ann has 3\. Play 2 more"):
        clone_player(FROZENLAKE, "Ann", None)


def test_a_clone_replaces_an_agent_only_with_overwrite(short_training):
    store_games(FROZENLAKE, make_random_player(FROZENLAKE), 5)
    clone_player(FROZENLAKE, "Ann", "copy")
    with pytest.raises(ArenaError, match="--overwrite"):
        clone_player(FROZENLAKE, "Ann", "copy")


def test_the_duel_is_refused():
    with pytest.raises(ArenaError, match="duel is multiplayer"):
        clone_player(GAMES["duel"], "Ann", None)
