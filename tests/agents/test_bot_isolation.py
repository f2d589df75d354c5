"""A bot's episode depends only on the seed, and its errors are reported with their cause."""

import json
from importlib.util import find_spec

import pytest

from agents.bots import subprocess_bot
from agents.evaluation.evaluate import evaluate_agent
from agents.evaluation.rollout import run_episodes
from agents.loading import load_entrant
from game.core.match import Episode
from game.runtime.imports import find_imported_files
from game.snake.spec import SNAKE

RULES = SNAKE.rules({"size": 6, "moves": 20})

STATEFUL_BOT = """
import random
import numpy as np
from library import counter

OFFSET = random.randrange(100)
history = []

class Bot:
    call_count = 0

    def __init__(self):
        self.generators = np.random.default_rng(), random.Random()

    def act(self, turn):
        history.append(turn.move)
        Bot.call_count += 1
        values = (
            OFFSET, len(history), Bot.call_count, next(counter.values), hash("text"),
            random.random(), np.random.random(), *(rng.random() for rng in self.generators),
        )
        safe = np.flatnonzero(turn.legal)
        return safe[hash(values) % len(safe)] if len(safe) else 0
"""


@pytest.fixture
def write_bot(tmp_path):
    def write_files(source, files=None):
        for name, text in {"bot.py": source, **(files or {})}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return f"{tmp_path / 'bot.py'}:Bot"

    return write_files


def test_an_episode_is_independent_of_process_chunk_and_order(write_bot):
    agent = write_bot(STATEFUL_BOT, {"library/counter.py": "values = iter(range(10**9))"})
    seeds = range(12)
    expected = evaluate_agent(SNAKE, agent, RULES, seeds, keep_actions=True)
    entrant = load_entrant(SNAKE, agent, RULES)
    assert run_episodes(SNAKE, [entrant], RULES, seeds[::-1], keep_actions=True) == expected[::-1]
    assert len({tuple(episode.seat_actions[0][:8]) for episode in expected}) > 6


@pytest.mark.skipif(not find_spec("torch"), reason="needs the train extra")
def test_torch_is_seeded_even_when_imported_during_an_episode(write_bot):
    agent = write_bot("""
class Bot:
    def __init__(self):
        import torch
        self.torch = torch

    def act(self, turn):
        return (self.torch.rand(4) + self.torch.tensor(turn.legal)).argmax()
""")
    entrant = load_entrant(SNAKE, agent, RULES)
    first, _, repeated = run_episodes(SNAKE, [entrant], RULES, [5, 6, 5], keep_actions=True)
    assert first == repeated


def test_a_bot_reads_a_relative_path_and_returns_arrays(write_bot):
    source = """
import numpy as np

class Bot:
    def act(self, turn):
        action = int(open("action.txt").read())
        return np.array([action] if turn.move else action)
"""
    agent = write_bot(source, {"action.txt": "3"})
    (episode,) = evaluate_agent(SNAKE, agent, RULES, [0], keep_actions=True)
    assert (set(episode.seat_actions[0]), episode.outcome.ending) == ({3}, "wall")


def test_an_error_in_an_abandoned_episode_does_not_forfeit_the_next(write_bot):
    agent = write_bot("class Bot:\n    def act(self, turn): return 3 // (turn.state.size == 6)")
    entrant = load_entrant(SNAKE, agent, RULES)
    entrant.player.close()  # the restart takes longer than one `try_step`
    Episode(SNAKE, SNAKE.rules(), 0, [entrant]).try_step()
    assert Episode(SNAKE, RULES, 0, [entrant]).play_out()[0].ending == "wall"


@pytest.mark.parametrize(
    ("command", "helper_source", "expected_status"),
    [
        ("eval snake", "def choose():\n    return 1 / 0", 2),
        ("tournament snake --agent random --jobs 1", "x = 1\nchoose = 1 / 0", 0),
    ],
)
def test_an_error_in_an_imported_module_has_one_traceback(
    arena, write_bot, command, helper_source, expected_status
):
    source = "from helper import choose\nclass Bot:\n    def act(self, turn): return choose()"
    agent = write_bot(source, {"helper.py": helper_source})
    result = arena(*command.split(), "--agent", agent, "--episodes", 2)
    assert result.status == expected_status
    assert result.err.count("Traceback") == 1
    assert 'helper.py", line 2' in result.err and "(in helper.py, line 2)" in result.err
    assert "host.py" not in result.err


def test_move_timeout_replaces_the_default(arena, write_bot, monkeypatch):
    monkeypatch.setattr(subprocess_bot, "MOVE_TIMEOUT_SECONDS", 0.01)
    agent = write_bot("import time\nclass Bot:\n    def act(self, t): return time.sleep(0.1) or 3")
    flags = "snake", "--agent", agent, "--episodes", 1, "-o", "size=6", "--json", "--move-timeout"
    assert json.loads(arena("eval", *flags, 30).out)["episodes"][0]["ending"] == "wall"
    result = arena("tournament", *flags, 0.02, "--agent", "random", "--jobs", 1)
    assert "took more than 0.02 s" in result.err


def test_imports_are_found_in_namespace_and_regular_packages(write_bot, tmp_path):
    imported = {
        "namespace/first.py": "from . import second\nfrom package.inner import name",
        "namespace/second.py": "def function():\n    import broken",
        "package/__init__.py": "",
        "package/inner.py": "import bot",
        "broken.py": "def (",
    }
    write_bot("import os, namespace.first", imported | {"namespace/unused.py": ""})
    expected = {tmp_path / name for name in ("bot.py", *imported)}
    assert find_imported_files(tmp_path / "bot.py") == expected
