import time

import pytest

from agents.bots import subprocess_bot
from agents.loading import load_entrant
from game.core.errors import ArenaError
from game.core.match import Episode
from game.snake.spec import SNAKE

RULES = SNAKE.rules()


@pytest.fixture
def load_bot(tmp_path):
    def write_and_load(source):
        (tmp_path / "my bot.py").write_text(source, "utf-8-sig", newline="\r\n")
        return load_entrant(SNAKE, f"{tmp_path / 'my bot.py'}:Bot", RULES)

    return write_and_load


def test_a_bot_gets_its_observation_and_a_new_instance_for_each_episode(load_bot):
    entrant = load_bot("""
class Bot:
    options = {"observation": "window"}
    def __init__(self):
        self.plan = [1, None, 1, 3]
    def act(self, turn):
        print("printing is harmless")
        assert turn.observation.shape == (11, 11) and turn.state.size == 12
        return self.plan.pop(0) if self.plan else 3
""")
    for seed in (0, 1):
        episode = Episode(SNAKE, RULES, seed, [entrant])
        assert episode.play_out()[0].ending == "wall"
        assert episode.actions[0][:4] == [1, 1, 3, 3]


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        ("return 1 / 0", "raised ZeroDivisionError on line 3"),
        ("return 4", "returned 4"),
        ("return 'up'", "returned 'up'"),
        ("while True: pass", "took more than 0.3 s"),
        ("pass", "returned None instead of an action"),
        ("import os; os._exit(3)", "ended its own process"),
    ],
)
def test_a_failing_bot_forfeits_and_is_named(load_bot, monkeypatch, body, expected_message):
    monkeypatch.setattr(subprocess_bot, "MOVE_TIMEOUT_SECONDS", 0.3)
    entrant = load_bot(f"class Bot:\n    def act(self, turn):\n        {body}\n")
    episode = Episode(SNAKE, RULES, 0, [entrant])
    assert episode.play_out()[0].ending == "forfeit"
    assert episode.error_message.startswith(f"The bot my bot.py:Bot {expected_message}")


def test_a_bot_restarts_after_a_forfeit(load_bot):
    entrant = load_bot(
        "class Bot:\n    def act(self, turn): return 1 if turn.state.size == 6 else 9"
    )
    assert Episode(SNAKE, RULES, 0, [entrant]).play_out()[0].ending == "forfeit"
    assert Episode(SNAKE, SNAKE.rules({"size": 6}), 0, [entrant]).play_out()[0].ending == "wall"


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        ("class Bot(:", "SyntaxError"),
        ("class Other: pass", "needs a class Bot"),
        ("class Bot:\n    options = {'size': 8}\n    def act(self, turn): pass", "Unknown option"),
    ],
)
def test_a_load_error_names_the_cause(load_bot, source, expected_message):
    with pytest.raises(ArenaError, match=expected_message):
        load_bot(source)


def test_idle_time_before_the_first_move_is_not_load_time(load_bot, monkeypatch):
    entrant = load_bot("import time\ntime.sleep(0.05)\nclass Bot:\n    def act(self, t): return 3")
    get_time = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: get_time() + subprocess_bot.LOAD_TIMEOUT_SECONDS)
    assert Episode(SNAKE, RULES, 0, [entrant]).play_out()[0].ending == "wall"
