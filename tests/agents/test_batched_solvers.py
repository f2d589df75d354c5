"""A solver that plays a whole batch makes the same moves as in the episode loop."""

import pytest

from agents.evaluation.rollout import can_batch, run_episodes
from agents.loading import load_entrant
from game.catalog import get_game
from game.core.match import Episode


@pytest.mark.parametrize(
    ("game_id", "agents", "options", "max_moves"),
    [
        ("snake", ["solver"], {"size": 6}, None),
        ("snake", ["solver"], {"size": 7}, None),
        ("snake", ["solver"], {"size": 8, "apples": 3, "wrap": True}, 250),
        ("snake", ["solver"], {"size": 10, "portals": True, "walls": True}, 150),
        ("snake", ["solver"], {"goal": 10}, None),
        ("duel", ["solver", "rookie"], {"size": 8}, 40),
        ("duel", ["skilled", "solver"], {"size": 20}, 15),
    ],
)
def test_a_batch_repeats_the_episode_loop(game_id, agents, options, max_moves):
    spec = get_game(game_id)
    rules = spec.rules(options)
    entrants = [load_entrant(spec, agent, rules) for agent in agents]
    assert can_batch(spec, entrants)
    seeds = range(3)
    results = run_episodes(spec, entrants, rules, seeds, keep_actions=True, max_moves=max_moves)
    for seed, result in zip(seeds, results, strict=True):
        episode = Episode(spec, rules, seed, entrants)
        episode.run_steps(max_moves)
        assert result.seat_actions == episode.actions
        assert result.outcomes == episode.get_outcomes()
