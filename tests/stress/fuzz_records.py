"""Mutate each file format that the product parses: each input must load or raise ArenaError.

python -m tests.stress.fuzz_records [TRIALS [GROUP...]]

The groups are the keys of `TARGET_FACTORIES`. A trial also fails if it exceeds the limit on CPU
time or on memory. Requires Linux and the `dev` extra.
"""

import io
import os
import random
import resource
import signal
import sys
import time
import traceback
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from game.core.errors import ArenaError
from tests.stress.fuzz_targets import TARGET_FACTORIES, Target

TRIAL_CPU_SECONDS = 2
MAX_DATA_BYTES = 2_000_000_000


class TrialTimeout(BaseException):
    """Not an Exception, so that no handler in the product catches it."""


def raise_timeout(signal_number: int, frame: object) -> None:
    raise TrialTimeout(f"the trial took more than {TRIAL_CPU_SECONDS} s of CPU time")


def read_quietly(target: Target) -> None:
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), errors="backslashreplace")):
        target.read(target.path)


def run_trial(target: Target, content: bytes) -> str:
    """Return "read" or "refused", or raise the failure."""
    target.path.write_bytes(content)
    try:
        read_quietly(target)
    except ArenaError as error:
        if isinstance(error.__context__, MemoryError):
            raise error.__context__ from None
        return "refused"
    return "read"


def fuzz_target(target: Target, trial_count: int) -> int:
    """Print each distinct failure and one row of results, and return the failure count."""
    for sample in target.samples:  # compiles the rules, so that no trial includes compilation
        target.path.write_bytes(sample)
        read_quietly(target)
    status_counts, failure_locations, max_seconds = Counter[str](), set(), 0.0
    for seed in range(round(trial_count * target.trial_fraction)):
        rng = random.Random(seed)
        content = target.mutate(rng, rng.choice(target.samples))
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, TRIAL_CPU_SECONDS)
        try:
            status_counts[run_trial(target, content)] += 1
        except (Exception, TrialTimeout) as error:
            status_counts["failed"] += 1
            frames = traceback.format_tb(error.__traceback__, limit=-3)
            if (location := "".join(frames)) not in failure_locations:
                failure_locations.add(location)
                print(f"{target.name}, seed {seed}: {error!a:.200}\n{location}")
        signal.setitimer(signal.ITIMER_PROF, 0)
        max_seconds = max(max_seconds, time.process_time() - start)
    target.path.write_bytes(target.samples[0])  # a later target may read this file too
    counts = (f"{status_counts[status]:7,} {status}" for status in ("read", "refused", "failed"))
    print(f"{target.name:12}", *counts, f"  slowest {max_seconds * 1000:.0f} ms", flush=True)
    return status_counts["failed"]


def main(trial_count: str = "10000", *group_names: str) -> None:
    signal.signal(signal.SIGPROF, raise_timeout)
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_DATA_BYTES, MAX_DATA_BYTES))
    failure_count = 0
    for name in group_names or TARGET_FACTORIES:
        with TemporaryDirectory() as directory:
            os.environ["ARENA_HOME"] = str(Path(directory, "home"))
            for target in TARGET_FACTORIES[name](Path(directory)):
                failure_count += fuzz_target(target, int(trial_count))
    sys.exit(failure_count > 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
