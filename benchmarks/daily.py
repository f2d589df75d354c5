"""Checks the daily puzzles of a range of dates, and measures their difficulty by weekday.

python benchmarks/daily.py [--first 2027-01-04] [--weeks 53]
"""

import argparse
import time
from dataclasses import replace
from datetime import date, timedelta
from statistics import fmean

import numpy as np

from agents.services.provider import LocalAgentProvider
from game.catalog import find_game
from game.control.daily import get_puzzle_setup
from game.core.seeds import FIRST_TEST_SEED
from game.park.coach import ParkCoach
from game.park.greedy import iterate_greedy_tenths
from game.park.levels import starting_state
from game.park.state import MOVES_PER_ANIMAL, Cell, ParkState

AGENT_NAMES = ("rookie", "expert", "champion")


def compute_par_tenths(state: ParkState, removed: Cell | None = None) -> int:
    cells = np.where(state.cells == removed, np.uint8(Cell.GRASS), state.cells)
    return int(ParkCoach().compute_q_tenths(replace(state, cells=cells)).max())


def measure_puzzle(day: date) -> dict[str, float]:
    """Assert that the puzzle of `day` has the promised properties, and return its measurements."""
    setup, provider = get_puzzle_setup(find_game("park"), day), LocalAgentProvider()
    start_time = time.process_time()
    state = starting_state(setup.rules["level"])
    cpu_seconds = time.process_time() - start_time
    par, plan = compute_par_tenths(state), ParkCoach().plan(state)
    outcomes = {
        name: provider.evaluate_agent(setup.spec, name, setup.rules, [FIRST_TEST_SEED])[0]
        for name in (*AGENT_NAMES, "solver")
    }
    greedy_regret = par - max(iterate_greedy_tenths(state))
    assert (outcomes["solver"].ending, round(10 * outcomes["solver"].score)) == ("escaped", par), (
        day
    )
    assert {action // MOVES_PER_ANIMAL for action in plan} == {0, 1}, day
    assert compute_par_tenths(state, Cell.KAY) < par < compute_par_tenths(state, Cell.HEDGE), day
    assert greedy_regret > 0, day
    return {
        "CPU s": cpu_seconds,
        "par moves": len(plan),
        "greedy regret": greedy_regret / 10,
        **{f"{name} regret": par / 10 - outcomes[name].score for name in AGENT_NAMES},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=date.fromisoformat, default=date(2027, 1, 4))
    parser.add_argument("--weeks", type=int, default=53)
    arguments = parser.parse_args()
    measure_puzzle(arguments.first - timedelta(1))  # loads the compiled code
    days = [arguments.first + timedelta(offset) for offset in range(7 * arguments.weeks)]
    rows = {day: measure_puzzle(day) for day in days}
    columns = list(rows[days[0]])
    print(f"{'mean':10}" + "".join(f"{column:>17}" for column in columns))
    for day in sorted(days[:7], key=date.weekday):
        group = [row for other, row in rows.items() if other.weekday() == day.weekday()]
        means = (fmean(row[column] for row in group) for column in columns)
        print(f"{day:%A}".ljust(10) + "".join(f"{mean:17.2f}" for mean in means))
    print(f"All {len(days)} puzzles pass. Slowest: {max(r['CPU s'] for r in rows.values()):.2f} s.")


if __name__ == "__main__":
    main()
