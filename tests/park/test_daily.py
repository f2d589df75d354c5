"""The daily puzzle: its names, its frozen generator and its promised properties."""

import hashlib
import json
import subprocess
import sys
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise

import gymnasium
import numpy as np
import pytest

from game.catalog import GAMES
from game.core import daily
from game.core.errors import ArenaError
from game.park.coach import ParkCoach
from game.park.greedy import STRATEGIES, iterate_greedy_tenths
from game.park.level_parser import parse_level
from game.park.levels import count_cells, starting_state
from game.park.state import MOVES_PER_ANIMAL, Cell
from game.records.challenge import Challenge, parse_code
from game.records.setup import Setup

PARK = GAMES["park"]
FRIDAY = date(2027, 1, 8)
WEEK_NAMES = [f"daily-2027-01-{day:02}" for day in range(4, 11)]
# Released puzzles. Never update these values: stored games name a puzzle only by its date.
PINNED_DIGESTS = {
    "daily-2027-01-04": "710d8cdad781",
    "daily-2027-01-05": "bb1e989c6b8f",
    "daily-2027-01-06": "6e47bf860108",
    "daily-2027-01-07": "0320fd58364c",
    "daily-2027-01-08": "b94e58ba44a2",
    "daily-2027-01-09": "fe3c26f26d1d",
    "daily-2027-01-10": "07956e41600c",
    "daily-2000-02-29": "f2e323144cab",
    "daily-2026-12-31": "9710692995e0",
    "daily-2031-06-02": "835a5566b1dd",
    "daily-2099-12-30": "5f1a2b611631",
}


@pytest.fixture(autouse=True)
def _set_today(monkeypatch):
    monkeypatch.setattr(daily, "get_today", lambda: FRIDAY)


def compute_par_tenths(state, removed=None):
    cells = np.where(state.cells == removed, np.uint8(Cell.GRASS), state.cells)
    return ParkCoach().compute_q_tenths(replace(state, cells=cells)).max()


@pytest.mark.parametrize(("name", "expected_digest"), PINNED_DIGESTS.items())
def test_a_released_puzzle_never_changes(name, expected_digest):
    assert hashlib.sha256(str(starting_state(name)).encode()).hexdigest()[:12] == expected_digest


@pytest.mark.parametrize("name", WEEK_NAMES)
def test_par_needs_both_animals_and_defeats_greedy_play(name):
    state, env = starting_state(name), gymnasium.make("Arena/Park-v0", level=name)
    par_tenths, plan = compute_par_tenths(state), ParkCoach().plan(state)
    env.reset(seed=0)
    steps = [env.step(action) for action in plan]
    assert round(10 * sum(step[1] for step in steps)) == par_tenths and steps[-1][2]
    assert {action // MOVES_PER_ANIMAL for action in plan} == {0, 1}
    assert compute_par_tenths(state, Cell.KAY) < par_tenths < compute_par_tenths(state, Cell.HEDGE)
    assert 0 < max(iterate_greedy_tenths(state)) < par_tenths
    assert state.cells.size == count_cells(name)


def test_puzzles_grow_from_monday_to_sunday():
    assert all(a < b for a, b in pairwise(map(count_cells, WEEK_NAMES)))


@pytest.mark.parametrize(
    ("rows", "expected_tenths"),
    [
        ("DB.X\n####\nC...", 107),  # the bone, one walk, the exit
        ("BDBX\n####\nC...", 117),  # the better of two tied bones comes first
        ("B.....DX\n########\nC.......", 100),  # leaving at once beats the distant bone
        ("D.X\n###\nC..\n.R.", 117),  # Kay pounces
    ],
)
def test_the_greedy_score_has_the_best_ties_and_stopping_point(rows, expected_tenths):
    assert [*iterate_greedy_tenths(parse_level(rows))] == [expected_tenths] * len(STRATEGIES)


@pytest.mark.parametrize("name", ["daily", " Daily ", "daily-2027-1-8", "DAILY 2027-01-08"])
def test_a_name_resolves_to_the_dated_name(name):
    assert PARK.rules({"level": name})["level"] == "daily-2027-01-08"


@pytest.mark.parametrize("name", ["daily-2027-02-30", "daily-08/01/2027", "daily-27-1-8"])
def test_an_invalid_date_is_rejected(name):
    with pytest.raises(ArenaError, match="year-month-day, such as daily-2027-01-08"):
        PARK.rules({"level": name})


def test_a_file_with_a_similar_name_is_still_a_file(working_directory):
    (working_directory / "daily-2027-01-08.txt").write_text("D.X\n")
    assert PARK.rules({"level": "daily-2027-01-08.txt"})["level"] == "D.X\n"


def test_a_code_and_an_env_keep_their_puzzle_on_the_next_day(monkeypatch):
    code = Challenge.create_random(Setup.from_spec(PARK, {"level": "daily"})).code
    env = gymnasium.make("Arena/Park-v0", level="daily")
    monkeypatch.setattr(daily, "get_today", lambda: FRIDAY + timedelta(1))
    assert parse_code(code).setup.rules["level"] == "daily-2027-01-08"
    assert (env.reset()[0] == starting_state("daily-2027-01-08").cells.ravel()).all()
    assert PARK.rules({"level": "daily"})["level"] == "daily-2027-01-09"


def test_a_daily_challenge_of_the_daily_level_is_that_days_puzzle():
    setup = Setup.from_spec(PARK, {"level": "daily"})
    assert Challenge.create_daily(setup, FRIDAY).setup == setup


def test_eval_reports_the_dated_name(arena, no_workers):
    result = arena("eval", "park", "--agent", "solver", "-o", "level=daily", "--json")
    assert result.status == 0 and "daily-2027-01-08" in json.dumps(json.loads(result.out))


def test_the_daily_status_and_agent_list_load_no_compiled_code():
    code = (
        "import sys; from game.catalog import GAMES; from game.records.ledger import Ledger;"
        "from game.control.daily import get_daily_status; spec = GAMES['park'];"
        "rules = get_daily_status(Ledger(), spec, 'Ada').setup.rules;"
        "from agents.loading import list_agents; list_agents(spec, rules);"
        "spec.observation_space(spec.resolve_options(rules)); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
