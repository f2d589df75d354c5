import numpy as np
import pytest

from agents.duel.baseline import DuelBaseline
from agents.duel.solver import MAX_DISPLAYED_VALUE, DuelSolver
from agents.evaluation.rollout import can_batch, run_episodes
from agents.services.provider import LocalAgentProvider
from agents.storage import paths
from benchmarks.duel import LADDER_AGENTS
from game.core.match import Entrant, Episode, find_winner
from game.snake.duel.spec import DUEL
from tests.support.snake_boards import (
    DOWN,
    DUEL_DEAD_END,
    DUEL_SIZE,
    LEFT,
    RIGHT,
    make_duel_simulation,
)

DIAGRAM_RULES = {"size": DUEL_SIZE}
DEFAULT_RULES = DUEL.rules()
SEEDS = range(7_000_000, 7_000_060)


def load_entrant(name, rules=DEFAULT_RULES):
    return LocalAgentProvider().load_entrant(DUEL, name, rules)


@pytest.mark.parametrize("name", ["baseline", "solver", "champion"])
def test_agent_avoids_an_apple_in_a_dead_end(name):
    entrant = load_entrant(name, DIAGRAM_RULES)
    turn = make_duel_simulation(DUEL_DEAD_END, **entrant.options).get_turn(0)
    assert entrant.player.act(turn) == RIGHT


@pytest.mark.parametrize("player_class", [DuelBaseline, DuelSolver])
def test_agent_moves_towards_an_apple(player_class):
    simulation = make_duel_simulation(". . ...>>A .....* . . . *...B<<")
    assert player_class(DIAGRAM_RULES).act(simulation.get_turn(0)) == DOWN


def test_solver_avoids_a_losing_head_on_collision():
    turn = make_duel_simulation(". . . >>A*B<<< . . . *").get_turn(0)
    assert DuelBaseline(DIAGRAM_RULES).act(turn) == RIGHT
    assert DuelSolver(DIAGRAM_RULES).act(turn) != RIGHT
    assert DuelSolver(DIAGRAM_RULES).analyze_turn(turn).action_scores[RIGHT] == -MAX_DISPLAYED_VALUE


def test_solver_finds_a_forced_win_along_a_wall():
    turn = make_duel_simulation("""
        ....B<<.
        ....A<<<
        .......^
        ........
        *......*
    """).get_turn(0)
    solver = DuelSolver(DIAGRAM_RULES)
    analysis = solver.analyze_turn(turn)
    assert solver.act(turn) == LEFT == analysis.plan[0]
    assert analysis.value == MAX_DISPLAYED_VALUE
    assert np.isnan(analysis.action_scores[RIGHT])


def test_solver_is_deterministic_and_beats_the_baseline():
    solver = Entrant("solver", "agent", DuelSolver(DEFAULT_RULES, node_budget=100))
    episodes = [
        Episode(DUEL, DEFAULT_RULES, seed, [solver, load_entrant("baseline")])
        for seed in SEEDS[:10]
    ]
    assert [find_winner(episode.play_out()) for episode in episodes].count(0) >= 8
    repeated_episode = Episode(DUEL, DEFAULT_RULES, SEEDS[0], episodes[0].entrants)
    repeated_episode.play_out()
    assert repeated_episode.actions == episodes[0].actions


def test_a_batched_rollout_matches_the_episode_loop():
    entrants = [load_entrant("skilled"), load_entrant("rookie")]
    assert can_batch(DUEL, entrants)
    results = run_episodes(DUEL, entrants, DEFAULT_RULES, SEEDS[:3])
    expected = [Episode(DUEL, DEFAULT_RULES, seed, entrants).play_out() for seed in SEEDS[:3]]
    assert [result.outcomes for result in results] == expected


@pytest.mark.parametrize("names", [("skilled", "rookie"), ("champion", "skilled")])
def test_each_ladder_agent_beats_the_previous_one(names):
    results = run_episodes(DUEL, [load_entrant(name) for name in names], DEFAULT_RULES, SEEDS)
    winners = [find_winner(result.outcomes) for result in results]
    assert winners.count(0) > 1.5 * winners.count(1)


def test_shipped_agents_total_under_two_megabytes():
    files = paths.list_agent_files(paths.get_shipped_directory(DUEL))
    assert set(files) == set(LADDER_AGENTS[1:])
    assert sum(file.stat().st_size for file in files.values()) < 2_000_000
