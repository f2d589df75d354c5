"""Benchmarks of the duel's agents and tournaments.

python benchmarks/duel.py                      all benchmarks
python benchmarks/duel.py ladder seats         only the named ones

ladder   each ladder agent against the previous one, and the champion against the baseline
deaths   how each ladder agent dies: trapped, by a risk, or by a certainly fatal move
solver   the solver against the baseline and the champion (slow: milliseconds per move)
seats    each agent against itself: seat 0's share of the decided games
moves    the latency of a move, including its observation
cores    a tournament on one core and on two
command  `arena tournament duel`, with its default agents and games
"""

import argparse
import hashlib
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count, pairwise

import numpy as np

from agents.evaluation.rollout import EpisodeResult, run_episodes
from agents.evaluation.tournament import Tournament
from agents.services.provider import LocalAgentProvider
from game.cli.console import make_console, make_table
from game.core.match import Episode, find_winner
from game.core.seeds import FIRST_TEST_SEED
from game.core.simulation import replay_actions
from game.snake.duel.spec import DUEL
from game.snake.duel.state import COLLISION_ENDINGS
from game.snake.state import Direction

LADDER_AGENTS = ("random", "hatchling", "beginner", "rookie", "apprentice", "skilled", "champion")
DEATH_CAUSES = ("trapped", "risk", "suicide")
SIZES = (8, 12, 20, 32, 64)


def print_win_rates(
    pairings: Iterable[tuple[str, str, str]], game_count: int, worker_count: int | None
) -> None:
    """Play each (agent, opponent, target win rate) of `pairings`."""
    table = make_table("agent", "against", "wins", "draws", "losses", "of decided", "target")
    for *names, target in pairings:
        tournament = Tournament.create(DUEL, DUEL.rules(), names, FIRST_TEST_SEED, game_count)
        (pair,) = tournament.play_games(worker_count).pairs
        win_rate = f"{pair.wins / (pair.wins + pair.losses):.1%}"
        table.add_row(*names, str(pair.wins), str(pair.draws), str(pair.losses), win_rate, target)
    make_console().print(table)


def measure_ladder(game_count: int, worker_count: int | None) -> None:
    pairings = [(stronger, weaker, "65%") for weaker, stronger in pairwise(LADDER_AGENTS)]
    print_win_rates([*pairings, ("champion", "baseline", "90%")], game_count, worker_count)


def classify_death(result: EpisodeResult, seat: int) -> str:
    """Return one of DEATH_CAUSES for the last move of `seat`, which must have crashed.

    A safe move survives every reply. The snake was `trapped` if it had none. Otherwise its move
    was a `risk` if it survives some reply, and a `suicide` if it survives none.
    """
    simulation = DUEL.make_simulation(DUEL.rules())
    simulation.reset(result.seed)
    actions = result.seat_actions
    for _ in replay_actions(simulation, actions, 0, len(actions[seat]) - 1):
        pass
    survives = np.zeros((len(Direction), len(Direction)), bool)
    for move, reply in np.ndindex(survives.shape):
        successor = simulation.copy()
        successor.step({seat: move, 1 - seat: reply})
        survives[move, reply] = successor.get_outcomes()[seat].ending not in COLLISION_ENDINGS
    if not survives.all(axis=1).any():
        return "trapped"
    return "risk" if survives[actions[seat][-1]].any() else "suicide"


def count_death_causes(results: Sequence[EpisodeResult], seat: int = 0) -> Counter[str]:
    return Counter(
        classify_death(result, seat)
        for result in results
        if result.outcomes[seat].ending in COLLISION_ENDINGS
    )


def measure_deaths(game_count: int, worker_count: int | None) -> None:
    """Play each learned agent against its two neighbors on the ladder, and itself."""
    table = make_table("agent", "deaths", *DEATH_CAUSES, "median moves")
    rules, provider = DUEL.rules(), LocalAgentProvider()
    entrants = [provider.load_entrant(DUEL, name, rules) for name in LADDER_AGENTS[1:]]
    seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + game_count)
    for index, entrant in enumerate(entrants):
        opponents = entrants[max(index - 1, 0) : index + 2]
        results = [
            result
            for offset, opponent in enumerate(opponents)
            for result in run_episodes(
                DUEL, [entrant, opponent], rules, seeds[offset :: len(opponents)], keep_actions=True
            )
        ]
        counts = count_death_causes(results)
        shares = (f"{counts[cause] / max(counts.total(), 1):.0%}" for cause in DEATH_CAUSES)
        move_count = np.median([result.outcome.moves for result in results])
        table.add_row(entrant.name, str(counts.total()), *shares, f"{move_count:.0f}")
    make_console().print(table)


def measure_solver(game_count: int, worker_count: int | None) -> None:
    pairings = [("solver", "baseline", "90%"), ("champion", "solver", "50%")]
    print_win_rates(pairings, game_count, worker_count)


def measure_seat_bias(game_count: int, worker_count: int | None) -> None:
    table = make_table("agent", "seat 0", "draws", "seat 1", "seat 0's share", "target")
    for name in (*LADDER_AGENTS, "baseline"):
        entrants = [LocalAgentProvider().load_entrant(DUEL, name, DUEL.rules())] * 2
        win_counts: Counter[int | None] = Counter()
        seeds = count(FIRST_TEST_SEED)
        while win_counts[0] + win_counts[1] < game_count:
            episode = Episode(DUEL, DUEL.rules(), next(seeds), entrants)
            win_counts[find_winner(episode.play_out())] += 1
        cells = (str(win_counts[seat]) for seat in (0, None, 1))
        table.add_row(name, *cells, f"{win_counts[0] / game_count:.1%}", "45–55%")
    make_console().print(table)


def sample_latencies(name: str, size: int, min_move_count: int) -> np.ndarray:
    """Return the milliseconds per move of agent `name`, in the champion's self-play states."""
    rules, provider = {"size": size}, LocalAgentProvider()
    entrant = provider.load_entrant(DUEL, name, rules)
    champion = provider.load_entrant(DUEL, "champion", rules)
    latencies: list[float] = []
    seeds = count(FIRST_TEST_SEED)
    while len(latencies) <= min_move_count:
        reference_episode = Episode(DUEL, rules, next(seeds), [champion] * 2)
        timed_episode = Episode(DUEL, rules, reference_episode.seed, [entrant] * 2)
        while not reference_episode.finished:
            start_time = time.thread_time()
            entrant.player.act(timed_episode.get_turn(0))
            latencies.append(1000 * (time.thread_time() - start_time))
            reference_episode.try_step()
            timed_episode.step(
                {seat: actions[-1] for seat, actions in enumerate(reference_episode.actions)}
            )
    return np.array(latencies[1:])  # the first move loads compiled code


def measure_latency(move_count: int, worker_count: int | None) -> None:
    table = make_table(
        "agent", *map(str, SIZES), title="Mean and longest move by size, ms; target 8"
    )
    for name in ("solver", "baseline", "champion"):
        samples = (sample_latencies(name, size, move_count) for size in SIZES)
        table.add_row(name, *(f"{sample.mean():.2f}, {sample.max():.2f}" for sample in samples))
    make_console().print(table)


def measure_speedup(game_count: int, worker_count: int | None) -> None:
    names = ("rookie", "skilled", "champion", "baseline")
    tournament = Tournament.create(DUEL, DUEL.rules(), names, FIRST_TEST_SEED, game_count // 2)
    seconds = []
    for core_count in (1, 2):
        start_time = time.perf_counter()
        tournament.play_games(core_count)
        seconds.append(time.perf_counter() - start_time)
    print(
        f"{tournament.game_count:,} games: {seconds[0]:.1f} s on one core, "
        f"{seconds[1]:.1f} s on two, {seconds[0] / seconds[1]:.2f} times faster; target 1.7"
    )


def measure_command(game_count: int, worker_count: int | None) -> None:
    command = [sys.executable, "-m", "arena", "tournament", "duel", "--json"]
    command += ["--jobs", str(worker_count)] if worker_count else []
    subprocess.run([*command, "--episodes", "2"], capture_output=True, check=True)  # compiles
    start = os.times()
    output = subprocess.run(command, capture_output=True, check=True).stdout
    elapsed = np.subtract(os.times(), start)
    print(
        f"Tournament: {elapsed[4]:.1f} s (target 40), {elapsed[2:4].sum():.1f} s of CPU. "
        f"SHA-256 of its output: {hashlib.sha256(output).hexdigest()[:12]}"
    )


BENCHMARKS = {
    "ladder": measure_ladder,
    "deaths": measure_deaths,
    "solver": measure_solver,
    "seats": measure_seat_bias,
    "moves": measure_latency,
    "cores": measure_speedup,
    "command": measure_command,
}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("benchmarks", nargs="*", choices=list(BENCHMARKS))
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    for name in arguments.benchmarks or BENCHMARKS:
        BENCHMARKS[name](arguments.games, arguments.jobs)


if __name__ == "__main__":
    main()
