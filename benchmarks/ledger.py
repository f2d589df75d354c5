"""Timings of verification and seeking for a replay of 300,000 moves.

python benchmarks/ledger.py
"""

import random
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from game.catalog import find_game
from game.core.match import Entrant, Match
from game.core.player import Turn
from game.core.simulation import Outcome
from game.records.playback import Playback
from game.records.replay import (
    PlayerRecord,
    Replay,
    format_timestamp,
    generate_match_id,
    record_replay,
    verify_replay,
)
from game.records.setup import Setup

SNAKE = find_game("snake")
ARENA_SCRIPT_PATH = Path(__file__).parents[1] / "arena.py"
MOVE_COUNT = 300_000


def make_synthetic_race(seed: int) -> Replay:
    """Return a race for storage tests. Its actions are random bytes, so it does not verify."""
    rng = random.Random(seed)
    setup = Setup.from_spec(SNAKE, {"size": rng.choice([12] * 8 + [10, 20])})
    names = f"Student {rng.randrange(30)}", rng.choice(["random", "rookie", "champion"])
    players = tuple(
        PlayerRecord(name, kind, rng.randbytes(200), Outcome(rng.randrange(100), 200, "wall"))
        for name, kind in zip(names, ("human", "agent"), strict=True)
    )
    return Replay(setup, seed, players, format_timestamp(), generate_match_id())


class CyclePlayer:
    """Follows a Hamiltonian cycle, so that the game lasts until the move limit."""

    def act(self, turn: Turn) -> int:
        (x, y), last = turn.state.body[0], turn.state.size - 1
        left, right, down, up = range(4)
        if x == 0 and y > 0:
            return up
        if y % 2 == 0:
            return right if x < last else down
        return left if x > 1 or y == last else down


def record_long_game(move_count: int) -> Replay:
    rules = SNAKE.rules({"size": 64, "moves": move_count})
    match = Match(SNAKE, rules, 1, [Entrant("cycle", "agent", CyclePlayer())])
    match.play_out()
    return record_replay(match)


def measure_call_seconds(function: Callable[..., object], *arguments: object) -> float:
    """Return the wall-clock duration of one call, in seconds."""
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def measure_long_replay() -> Iterator[tuple[str, float]]:
    replay = record_long_game(MOVE_COUNT)
    assert replay.move_count == MOVE_COUNT
    yield "verify", measure_call_seconds(verify_replay, replay)
    race = replace(replay, players=replay.players * 2)
    yield "open, as a race", measure_call_seconds(Playback, race)
    playback, durations = Playback(race), []
    while playback.seekable_move_count < playback.move_count:
        durations.append(measure_call_seconds(playback.build_keyframes, 0.004))
    yield "all keyframes", sum(durations)
    yield "longest pause for keyframes", max(durations)
    moves = np.random.default_rng(0).integers(0, MOVE_COUNT + 1, 300).tolist()
    yield "slowest of 300 seeks", max(measure_call_seconds(playback.seek, move) for move in moves)


def main() -> None:
    for label, duration in measure_long_replay():
        print(f"{MOVE_COUNT:,} moves, {label}:".ljust(46), f"{duration * 1000:7,.0f} ms")


if __name__ == "__main__":
    main()
