"""The time that `arena grade` takes for a class of typical Snake bots.

python benchmarks/grading.py [--students 30] [--episodes 50] [--kinds greedy,search,cycle]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

GREEDY_BOT = """
import random

STEPS = [(-1, 0), (1, 0), (0, 1), (0, -1)]

class Bot:
    def act(self, turn):
        (x, y), (apple_x, apple_y) = turn.state.body[0], turn.state.apple
        distances = [abs(x + dx - apple_x) + abs(y + dy - apple_y) for dx, dy in STEPS]
        safe = [action for action in range(4) if turn.legal[action]]
        return min(safe, key=lambda action: distances[action] + random.random())
"""
SEARCH_BOT = """
from collections import deque

STEPS = [(-1, 0), (1, 0), (0, 1), (0, -1)]

class Bot:
    def act(self, turn):
        state = turn.state
        body = [tuple(cell) for cell in state.body.tolist()]
        queue, seen = deque([(body[0], None)]), set(body)
        while queue:
            (x, y), first_action = queue.popleft()
            if (x, y) == state.apple:
                return first_action
            for action, (dx, dy) in enumerate(STEPS):
                cell = x + dx, y + dy
                if cell not in seen and 0 <= cell[0] < state.size and 0 <= cell[1] < state.size:
                    seen.add(cell)
                    queue.append((cell, action if first_action is None else first_action))
        return int(turn.legal.argmax())
"""
# It follows a Hamiltonian cycle, so its games last about 5,000 moves.
CYCLE_BOT = """
class Bot:
    def act(self, turn):
        (x, y), last = turn.state.body[0].tolist(), turn.state.size - 1
        if x == 0:
            action = 3 if y else 1
        elif y % 2 == 0:
            action = 1 if x < last else 2
        else:
            action = 0 if x > 1 or y == last else 2
        return action if turn.legal[action] else int(turn.legal.argmax())
"""
BOTS = {"greedy": GREEDY_BOT, "search": SEARCH_BOT, "cycle": CYCLE_BOT}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=30)
    parser.add_argument("--episodes", type=int, default=50)
    parser.add_argument("--kinds", default=",".join(BOTS), help="Students take these in turn.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as directory:
        for index, kind in zip(range(arguments.students), cycle(arguments.kinds.split(","))):
            Path(directory, f"{kind}-{index}.py").write_text(f"INDEX = {index}\n{BOTS[kind]}")
        command = [sys.executable, "-m", "arena", "grade", "snake", directory, "--json"]
        command += ["--episodes", str(arguments.episodes), "--seed", "1000000"]
        start_time = time.perf_counter()
        process = subprocess.run(command, check=True, capture_output=True, text=True)
        seconds = time.perf_counter() - start_time
    rows = json.loads(process.stdout)["students"]
    for kind, row in {row["student"].partition("-")[0]: row for row in rows}.items():
        print(f"{kind}: mean {row['mean']:.1f}")
    cpu_seconds = os.times().children_user + os.times().children_system
    print(
        f"{len(rows)} bots x {arguments.episodes} games on {os.process_cpu_count()} cores: "
        f"{seconds:.1f} s, {cpu_seconds:.1f} s of CPU, "
        f"{sum(row['forfeits'] for row in rows)} forfeits"
    )


if __name__ == "__main__":
    main()
