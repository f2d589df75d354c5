"""Mean scores in Snake's modes on 12 × 12: python benchmarks/snake_modes.py [GAMES [AGENT ...]]

It prints a Markdown table. A sprint's cell is the mean move count of the finished games, and the
share of games that were finished. The default is 200 games each, which takes about 15 minutes.
"""

import sys
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from agents.evaluation.evaluate import evaluate_agent
from agents.specs.learners.ppo import parse_mix_entry
from game.analysis.ladder import list_sprint_moves
from game.core.options import Options
from game.core.seeds import FIRST_TEST_SEED
from game.core.simulation import Outcome
from game.snake.env import SnakeBatch
from game.snake.observation_layout import GLOBAL_START, MOVE_FEATURE_COUNT, MoveFeature
from game.snake.spec import SNAKE

BASELINE = "shortest-path"
AGENTS = (BASELINE, "rookie", "skilled", "expert", "champion", "scout", "ranger", "explorer")
AGENTS += ("sprinter", "solver")
MODES = ("wrap=true", "apples=5", "walls=true", "portals=true", "goal=25")
MODES += ("wrap=true+apples=3+walls=true+portals=true",)


def run_baseline(rules: Options, seeds: Sequence[int]) -> list[Outcome]:
    """Follow a shortest open path to an apple or, if there is none, move into the most room."""
    batch = SnakeBatch(len(seeds), rules)
    batch.set_seeds(batch.all_indices, seeds)
    batch.reset(batch.all_indices)
    while not batch.get_endings().all():
        features = batch.get_observations(batch.all_indices)[:, :GLOBAL_START]
        moves = features.reshape(len(seeds), -1, MOVE_FEATURE_COUNT)
        is_on_path = moves[..., MoveFeature.STARTS_SHORTEST_PATH] > 0
        batch.step_all(
            np.where(is_on_path, 2, moves[..., MoveFeature.REACHABLE_FRACTION]).argmax(1)
        )
    return [batch.get_outcome(index) for index in range(len(seeds))]


def measure_agent(agent: str, mode: str, seeds: Sequence[int]) -> str:
    rules = SNAKE.rules(parse_mix_entry(mode))
    if agent == BASELINE:
        outcomes = run_baseline(rules, seeds)
    else:
        outcomes = [result.outcome for result in evaluate_agent(SNAKE, agent, rules, seeds)]
    if move_counts := list_sprint_moves(SNAKE, rules, outcomes):
        return f"{fmean(move_counts):.0f} moves, {len(move_counts) / len(seeds):.0%}"
    return f"{fmean(outcome.score for outcome in outcomes):.1f}"


def main() -> None:
    game_count = int(sys.argv[1]) if sys.argv[1:] else 200
    seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + game_count)
    print("| Agent |", " | ".join(MODES), "|")
    print("| --- " * (len(MODES) + 1) + "|")
    for agent in sys.argv[2:] or AGENTS:
        cells = [measure_agent(agent, mode, seeds) for mode in MODES]
        print(f"| {agent} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
