"""Measures the park's solver and agents.

python benchmarks/park.py [ladder] [COUNT]   the solver's CPU time, and each agent on `random` parks
python benchmarks/park.py hedges [COUNT]     the champion on each set of unseen levels with hedges
python benchmarks/park.py ddqn [COUNT]       the recipe `ddqn` on the training seeds 1 to COUNT
"""

import os
import sys
import tempfile
import time
from statistics import fmean

import numpy as np
from park_levels import LEVEL_GENERATORS, generate_levels, list_daily_levels

from agents.evaluation.evaluate import evaluate_agent
from agents.evaluation.rollout import run_policies
from agents.policies.mlp import MlpPolicy, load_policy, make_policy
from agents.policies.network import Network
from agents.storage.paths import get_shipped_path
from agents.storage.versions import get_archived_path
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.core.seeds import FIRST_TEST_SEED
from game.park.campaign import get_campaign_levels
from game.park.coach import ParkCoach
from game.park.feature_layout import MoveFeature
from game.park.route_layout import COST_SIZE, COSTS_OFFSET, ROUTE_ROW_SIZE, Cost, CostFeature
from game.park.spec import PARK
from game.services.training import TrainingProgress

LARGEST_LEVEL = "DC..B..B\n.R....R.\n..B..B..\nB...R...\n..R...B.\n.B......\n...R..B.\nR......X\n"
LADDER_AGENTS = ("random", "rookie", "skilled", "expert", "champion")
PUBLISHED_SCORE = 19.3
BASELINE_WEIGHTS = {
    Cost.STRICT_ROUTE: 1,
    Cost.RELAXED_ROUTE: 0.1,
    Cost.JOINT_ESCAPE: 0.01,
    Cost.ASSISTED_ESCAPE: 0.01,
}


def compute_par(seed: int = 0, **rules: object) -> float:
    simulation = PARK.make_simulation(PARK.rules(rules))
    simulation.reset(seed)
    values = ParkCoach().move_values(simulation.get_state())
    assert values is not None
    return float(values.max())


def measure_solver_time() -> None:
    compute_par()  # triggers JIT compilation
    PARK.rules({"level": LARGEST_LEVEL})
    print("park                 par  CPU seconds")
    rules_by_name = {
        "classic": {},
        "classic, wrap": {"wrap": True},
        "8 x 8, 14 items": {"level": LARGEST_LEVEL},
    }
    for name, rules in rules_by_name.items():
        start_time = time.process_time()
        print(
            f"{name:18}{compute_par(**rules):6.1f}{time.process_time() - start_time:13.3f}",
            flush=True,
        )


def measure_ladder_scores(park_count: int) -> None:
    seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + park_count)
    pars = [compute_par(seed, level="random") for seed in seeds]
    print(f"\n{park_count:,} random parks, whose mean par is {fmean(pars):.2f}")
    print("agent       mean  of par  at par  escaped  classic  campaign stars")
    for agent in LADDER_AGENTS:
        outcomes = [
            episode.outcome
            for episode in evaluate_agent(PARK, agent, PARK.rules({"level": "random"}), seeds)
        ]
        mean_score = fmean(outcome.score for outcome in outcomes)
        par_rate = fmean(outcome.score == par for outcome, par in zip(outcomes, pars, strict=True))
        escape_rate = fmean(outcome.ending == "escaped" for outcome in outcomes)
        classic_score = evaluate_agent(PARK, agent, PARK.rules(), seeds[:1])[0].outcome.score
        star_count = sum(
            level.count_stars(
                evaluate_agent(PARK, agent, PARK.rules(level.rules), seeds[:1])[0].outcome
            )
            for level in get_campaign_levels()
        )
        print(
            f"{agent:9}{mean_score:7.2f}{mean_score / fmean(pars):8.2%}{par_rate:8.1%}"
            f"{escape_rate:9.1%}{classic_score:9.1f}"
            f"{star_count:10} of {3 * len(get_campaign_levels())}",
            flush=True,
        )


def make_untrained_baseline() -> MlpPolicy:
    """Return a policy that takes the cheapest route in `routes`, and avoids revisiting cells."""
    weights = np.zeros((ROUTE_ROW_SIZE, 1))
    weights[MoveFeature.VISIT_COUNT] = -0.35
    for cost, weight in BASELINE_WEIGHTS.items():
        weights[COSTS_OFFSET + cost * COST_SIZE + CostFeature.EXCESS] = -weight
    options = PARK.resolve_options({"observation": "routes"})
    return make_policy(PARK, options, Network([(weights, np.zeros(1))]), masked=True)


def measure_hedge_levels(level_count: int) -> None:
    """Print the escape rate and the total score over the total par. A failure keeps its score."""
    policies = {
        "champion": load_policy(get_shipped_path(PARK, "champion")),
        "champion@0.1.0": load_policy(get_archived_path(PARK, "champion")),
        "no network": make_untrained_baseline(),
    }
    level_sets = {
        name: [(f"{level}\n", 0) for level in generate_levels(name, level_count)]
        for name in LEVEL_GENERATORS
    }
    level_sets["daily"] = [(level, 0) for level in list_daily_levels(max(level_count // 10, 1))]
    level_sets["campaign"] = [(level.level, 0) for level in get_campaign_levels()]
    level_sets["random"] = [("random", FIRST_TEST_SEED + index) for index in range(level_count)]
    print("levels    count  agent           escaped   of par  at par")
    for set_name, levels in level_sets.items():
        pars = np.array([compute_par(seed, level=level) for level, seed in levels])
        for name, policy in policies.items():
            outcomes = [
                run_policies(PARK, [policy], PARK.rules({"level": level}), [seed])[0].outcome
                for level, seed in levels
            ]
            scores = np.array([outcome.score for outcome in outcomes])
            escape_rate = fmean(outcome.ending == "escaped" for outcome in outcomes)
            print(
                f"{set_name:9}{len(levels):6}  {name:15}{escape_rate:8.1%}"
                f"{scores.sum() / pars.sum():9.2%}{np.mean(scores == pars):8.1%}",
                flush=True,
            )


def measure_ddqn_seeds(seed_count: int) -> None:
    print("seed  final  best  steps to 19.3  CPU seconds")
    with tempfile.TemporaryDirectory() as home:
        os.environ["ARENA_HOME"] = home
        for seed in range(1, seed_count + 1):
            reports: list[TrainingProgress] = []
            start_time = time.process_time()
            final = TrainingRun(plan_job(PARK, "ddqn", seed=seed)).train(reports.append)
            step_counts = (f"{r.step_count:,}" for r in reports if r.score >= PUBLISHED_SCORE)
            print(
                f"{seed:4}{final.score:7.1f}{final.best_score:6.1f}{next(step_counts, 'never'):>15}"
                f"{time.process_time() - start_time:13.0f}",
                flush=True,
            )


if __name__ == "__main__":
    count = int(sys.argv.pop()) if sys.argv[-1].isdigit() else None
    match sys.argv[1:]:
        case [] | ["ladder"]:
            measure_solver_time()
            measure_ladder_scores(count or 1000)
        case ["hedges"]:
            measure_hedge_levels(count or 500)
        case ["ddqn"]:
            measure_ddqn_seeds(count or 5)
        case _:
            sys.exit(__doc__)
