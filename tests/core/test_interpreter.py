"""A person's first game runs its rules uncompiled. It must equal the compiled game."""

from dataclasses import asdict

import numpy as np
import pytest

from game.catalog import get_game
from game.core.match import Entrant, Episode
from game.core.player import StatePlayer
from game.runtime import jit
from game.runtime.interpreter import interpret_call
from game.runtime.rng import hash_random_int

RULES = [
    ("snake", {}),
    ("snake", {"size": 6, "goal": 10}),
    ("snake", {"size": 7, "walls": True, "moves": 90}),
    ("snake", {"size": 8, "wrap": True, "portals": True, "apples": 3, "walls": True}),
    ("park", {}),
    ("park", {"level": "random", "wrap": True}),
    ("duel", {}),
    ("duel", {"size": 9}),
    ("battlesnake", {"snakes": 1}),
    ("battlesnake", {"ruleset": "royale", "snakes": 8, "shrink_interval": 3}),
    ("battlesnake", {"ruleset": "wrapped", "size": 7}),
    ("battlesnake", {"ruleset": "constrictor"}),
]
MOVE_COUNT = 250


def play_random_moves(spec, rules):
    """Return every turn and outcome of consecutive episodes, with mostly legal actions."""
    simulation, rng, log = spec.make_simulation(rules), np.random.default_rng(0), []
    for _ in range(MOVE_COUNT):
        if simulation.finished:
            simulation.reset(int(rng.integers(2**62)))
        turns = [simulation.get_unobserved_turn(seat) for seat in simulation.active_seats]
        scores = {t.seat: rng.random(len(t.legal)) + 0.9 * t.legal for t in turns}
        simulation.step({seat: int(score.argmax()) for seat, score in scores.items()})
        log.append([turn.legal for turn in turns])
        log.append([asdict(simulation.get_state()), *map(asdict, simulation.get_outcomes())])
        log.append(simulation.batch.games.tobytes())
    return log


@pytest.mark.parametrize(("game_id", "options"), RULES)
def test_interpreted_rules_equal_compiled_rules_move_for_move(monkeypatch, game_id, options):
    spec = get_game(game_id)
    rules = spec.rules(options)
    monkeypatch.setattr("secrets.randbelow", lambda _: 0)
    expected, called_kernels = play_random_moves(spec, rules), set()

    def interpret_kernel(kernel, *arguments):
        called_kernels.add(kernel)
        return interpret_call(kernel, *arguments)

    monkeypatch.setattr(jit.Kernel, "__call__", interpret_kernel, raising=False)
    np.testing.assert_equal(play_random_moves(spec, rules), expected)
    assert called_kernels
    assert [kernel.__name__ for kernel in called_kernels if not kernel.is_interpretable] == []


def test_only_a_state_players_turn_has_no_observation():
    class Person(StatePlayer):
        def act(self, turn):
            return 0

    spec = get_game("duel")
    entrants = [Entrant("student1", "human", Person()), Entrant("bot", "agent", object())]
    episode = Episode(spec, spec.rules({}), 0, entrants)
    assert [episode.get_turn(seat).observation.size > 0 for seat in range(2)] == [False, True]


def test_interpreted_random_numbers_equal_compiled_ones():
    rng = np.random.default_rng(0)
    for seed, stream, index in rng.integers([0, -(2**63), -(2**63)], 2**63 - 1, (300, 3)).tolist():
        arguments = seed, stream, index, int(rng.integers(1, 2**31, endpoint=True))
        assert interpret_call(hash_random_int, *arguments) == hash_random_int(*arguments)
