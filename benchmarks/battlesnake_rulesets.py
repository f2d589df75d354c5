"""Battlesnake's strongest agents under other rules, with a weaker agent in every other seat.

python benchmarks/battlesnake_rulesets.py [--games 10] [--opponent expert] [AGENT ...]

Each row has the games that each agent won. Alone on the board, it has the mean turns survived.
"""

import argparse
from statistics import fmean

from agents.evaluation.rollout import run_episodes
from agents.loading import load_entrant
from game.battlesnake.spec import BATTLESNAKE
from game.core.options import Options
from game.core.rule_text import format_rules
from game.core.seeds import FIRST_TEST_SEED

VARIANTS: tuple[Options, ...] = (
    {"ruleset": "royale"},
    {"ruleset": "wrapped"},
    {"ruleset": "constrictor"},
    {"ruleset": "wrapped_constrictor"},
    {"size": 7},
    {"snakes": 4},
    {"snakes": 8},
    {"ruleset": "royale", "size": 19, "snakes": 4},
    {"ruleset": "constrictor", "size": 25, "snakes": 8},
    {"ruleset": "solo", "size": 7, "snakes": 1},
)


def measure_agent(names: list[str], rules: Options, game_count: int) -> str:
    """Return the result of the first of `names`, which has an agent for each seat."""
    entrants = [load_entrant(BATTLESNAKE, name, rules) for name in names]
    seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + game_count)
    outcomes = [result.outcome for result in run_episodes(BATTLESNAKE, entrants, rules, seeds)]
    if len(names) == 1:
        return f"{fmean(outcome.score for outcome in outcomes):,.0f} turns"
    return f"{sum(outcome.ending == 'survived' for outcome in outcomes)} of {game_count}"


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("agents", nargs="*", default=["solver", "champion"])
    parser.add_argument("--games", type=int, default=10)
    parser.add_argument("--opponent", default="expert")
    arguments = parser.parse_args()
    for variant in VARIANTS:
        rules = BATTLESNAKE.rules(variant)
        opponents = [arguments.opponent] * (rules["snakes"] - 1)
        results = [
            f"{name} {measure_agent([name, *opponents], rules, arguments.games)}"
            for name in arguments.agents
        ]
        print(f"{format_rules(variant)}: {', '.join(results)}", flush=True)


if __name__ == "__main__":
    main()
