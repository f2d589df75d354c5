"""A flag that is accepted takes effect."""

import pytest

from game.ui import app


@pytest.fixture
def window_calls(monkeypatch):
    calls = []
    monkeypatch.setattr(app, "open_window", lambda *arguments: calls.append(arguments))
    return calls


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("eval snake --agent rookie --agent random", "--agent can be given only once"),
        ("play snake --seed 1 --seed=2", "--seed can be given only once"),
        ("--player Ada --player Eve", "--player can be given only once"),
        ("--player Ada play snake --player Eve", "--player can be given only once"),
        ("--player Eve eval snake", "--player has no effect"),
        ("--player Eve replay 1 --verify", "--player has no effect"),
        ("eval snake -o size=8 -o Size=9", "Size is given twice"),
        ("train snake -o size=8 --set size=9", "size is given twice"),
        ("train snake --observation my.py:f --set observation=grid", "observation is given twice"),
        ("import snake q.npy --name q --observation my.py:f -o observation=grid", "given twice"),
        ("train gym:Acrobot-v1 --reward my.py:f", "--reward has no effect"),
        ("import gym:Taxi q.npy --name q --observation my.py:f", "--observation has no effect"),
        ("agents -o size=8", "--option has no effect"),
        ("scores --overwrite", "--overwrite has no effect"),
        ("compare snake --overwrite", "--overwrite has no effect"),
        ("replay 1 --verify --overwrite", "--overwrite has no effect"),
        ("challenge snake --overwrite", "--overwrite has no effect"),
        ("train snake --overwrite", "--overwrite has no effect"),
        ("clone snake --overwrite", "--overwrite has no effect"),
        ("challenge snake --player Ada", "--player has no effect"),
        ("players --yes", "--yes has no effect"),
        ("duel --agent rookie --agent random --pace fast", "--pace has no effect"),
        *(
            (f"{name} park --pace fast", "park is turn-based")
            for name in ("play", "versus", "scores", "compare", "challenge")
        ),
        ("eval snake --move-timeout 5", "--move-timeout has no effect"),
        ("watch snake --move-timeout 5", "--move-timeout has no effect"),
        *(
            (f"eval snake --agent bot.py:Bot --move-timeout {value}", "must be a positive number")
            for value in ("0", "-1", "nan", "inf")
        ),
    ],
)
def test_an_ineffective_flag_is_rejected(arena, window_calls, command, expected_message):
    result = arena(*command.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert expected_message in result.err


def test_the_global_player_reaches_the_command(arena, window_calls):
    assert "Eve" in arena("--player", "Eve", "compare", "snake").out
    arena("--player", "Eve", "play", "snake", "-o", "size=8", "-o", "size=8")
    ((_, _, request),) = window_calls
    assert (request.player, request.rules["size"]) == ("Eve", 8)


@pytest.mark.parametrize("command", ["watch snake", "versus snake", "duel"])
def test_move_timeout_reaches_the_window(arena, window_calls, command):
    arena(*command.split(), "--agent", "bot.py:Bot", "--move-timeout", 2.5)
    ((agent_provider, _, _),) = window_calls
    assert agent_provider.move_timeout == 2.5
