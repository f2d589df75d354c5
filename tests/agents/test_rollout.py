import json
import math

import numpy as np
import pytest

from agents.evaluation import rollout
from agents.evaluation.evaluate import evaluate_agent, summarize_episodes
from agents.evaluation.rollout import can_batch, run_episodes, run_rotated_episodes
from agents.loading import load_entrant
from agents.policies.mlp import MlpPolicy, make_policy
from agents.policies.network import Network
from agents.policies.player import PolicyPlayer
from game.catalog import GAMES
from game.core.match import Entrant, Episode
from game.core.spec import GameSpec

SEEDS = range(7_000_000, 7_000_004)


def load_policy_entrant(spec, name, rules):
    """Return the agent `name`, or a network with seeded random weights if that agent searches."""
    entrant = load_entrant(spec, name, rules)
    if isinstance(entrant.player, PolicyPlayer):
        return entrant
    options = spec.resolve_options(rules)
    shape = math.prod(spec.get_observation_shape(options)), spec.count_actions(rules)
    weights = np.random.default_rng([*name.encode()]).normal(size=shape)
    policy = make_policy(spec, options, Network([(weights, np.zeros(shape[1]))]), masked=True)
    return Entrant(name, "agent", PolicyPlayer(policy))


@pytest.mark.parametrize("spec", [s for s in GAMES.values() if s.batched_env], ids=lambda s: s.id)
@pytest.mark.parametrize("names", [("rookie", "champion"), ("champion", "rookie")])
@pytest.mark.parametrize("max_moves", [None, 5])
def test_a_batched_rollout_equals_the_episode_loop(spec, names, max_moves):
    rules = spec.rules()
    entrants = [load_policy_entrant(spec, name, rules) for name in names[: spec.seat_count(rules)]]
    assert can_batch(spec, entrants)
    results = run_episodes(spec, entrants, rules, SEEDS, keep_actions=True, max_moves=max_moves)
    for seed, result in zip(SEEDS, results, strict=True):
        episode = Episode(spec, rules, seed, entrants)
        episode.run_steps(max_moves)
        assert (result.outcomes, result.seat_actions) == (episode.get_outcomes(), episode.actions)


def test_only_batch_invariant_policies_are_batched(monkeypatch):
    spec = GAMES["snake"]
    monkeypatch.setattr(MlpPolicy, "is_batch_invariant", False)
    assert not can_batch(spec, [load_entrant(spec, "rookie", spec.rules())])


def test_each_entrant_takes_each_of_three_seats(monkeypatch):
    """The stub reports each seat's entrant and index as that seat's outcome."""

    def run_stub(spec, entrants, rules, seeds, **keywords):
        outcomes = tuple((name, seat) for seat, name in enumerate(entrants))
        return [rollout.EpisodeResult(seed, outcomes) for seed in seeds]

    monkeypatch.setattr(rollout, "run_episodes", run_stub)
    results = run_rotated_episodes(None, "abc", {}, 10, range(1, 5))
    assert [(result.seed, result.outcomes) for result in results] == [
        (10, (("a", 2), ("b", 0), ("c", 1))),
        (10, (("a", 1), ("b", 2), ("c", 0))),
        (11, (("a", 0), ("b", 1), ("c", 2))),
        (11, (("a", 2), ("b", 0), ("c", 1))),
    ]


def test_the_report_of_a_continuous_action_game_is_serializable_as_json():
    spec = GameSpec.from_gymnasium("Pendulum-v1")
    (result,) = evaluate_agent(spec, "random", spec.rules(), [0], keep_actions=True)
    report = json.loads(json.dumps(summarize_episodes(spec, "random", spec.rules(), [result])))
    assert report["episodes"][0]["actions"] == [list(action) for action in result.seat_actions[0]]
