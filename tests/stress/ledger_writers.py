"""The ledger's durability under killed and concurrent writer processes.

python tests/stress/ledger_writers.py
"""

import multiprocessing
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection, wait
from pathlib import Path

from benchmarks.ledger import make_synthetic_race
from game.records.ledger import Ledger


def store_forever(path: Path, first_seed: int, sender: Connection) -> None:
    for seed in count(first_seed):
        sender.send((Ledger(path).store_replays(make_synthetic_race(seed))[0], seed))


def kill_writers(
    path: Path, kill_count: int, writer_count: int, max_delay_seconds: float
) -> tuple[int, int]:
    """Kill writers at random times. Return the counts of acknowledged rounds and of lost ones.

    Raise AssertionError if a writer failed, or the ledger is corrupt or has a partial round.
    """
    rng, acknowledged = random.Random(0), []
    for first_index in range(0, kill_count, writer_count):
        writers = []
        for index in range(first_index, first_index + writer_count):
            receiver, sender = multiprocessing.Pipe(duplex=False)
            arguments = path, index * 10**6, sender
            process = multiprocessing.Process(target=store_forever, args=arguments)
            process.start()
            sender.close()
            writers.append((process, receiver))
        wait([receiver for _, receiver in writers])
        for process, receiver in writers:
            time.sleep(rng.uniform(0, max_delay_seconds))
            assert process.is_alive(), f"writer exited with status {process.exitcode}"
            process.kill()
            process.join()
            acknowledged += _drain_connection(receiver)
    ledger = Ledger(path)
    assert ledger.query("PRAGMA integrity_check") == [("ok",)] and not ledger.pop_notice()
    round_count, result_count, action_count = (
        ledger.query(f"SELECT count(*) FROM {table}")[0][0]
        for table in ("rounds", "results", "actions")
    )
    assert 2 * round_count == result_count == action_count, "a partial round was stored"
    seeds = {result.id: result.seed for result in ledger.get_results()}
    lost_count = sum(
        seeds.get(id) != seed or ledger.get_replay(id).players != make_synthetic_race(seed).players
        for id, seed in acknowledged
    )
    return len(acknowledged), lost_count


def store_rounds(path: Path, seeds: range) -> None:
    for seed in seeds:
        Ledger(path).store_replays(make_synthetic_race(seed))


def store_concurrently(path: Path, rounds_per_writer: int) -> int:
    """Store rounds from four processes at once, and return the count of rounds in the ledger."""
    with multiprocessing.Pool(4) as pool:
        pool.starmap(store_rounds, [(path, range(i, 4 * rounds_per_writer, 4)) for i in range(4)])
        pool.close()  # not `terminate`: the workers may have inherited a SIGTERM handler
        pool.join()
    return len({result.seed for result in Ledger(path).get_results()})


def _drain_connection(receiver: Connection) -> Iterator[tuple[int, int]]:
    with receiver, suppress(EOFError):
        while True:
            yield receiver.recv()


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        for writer_count, max_delay_seconds in ((1, 0.02), (4, 0.05)):
            path = Path(directory, f"{writer_count}.sqlite")
            round_count, lost_count = kill_writers(path, 200, writer_count, max_delay_seconds)
            print(f"200 kills, {writer_count} at a time: {round_count:,} rounds, {lost_count} lost")
        round_count = store_concurrently(Path(directory, "concurrent.sqlite"), 250)
        print(f"4 concurrent writers: {round_count:,} of 1,000 rounds stored")


if __name__ == "__main__":
    main()
