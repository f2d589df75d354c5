"""Replays for tests: simulated ones, and synthetic ones that do not verify."""

from pathlib import Path

import numpy as np

from game.catalog import GAMES
from game.core.match import Entrant, Match
from game.core.simulation import Outcome
from game.records.replay import (
    PlayerRecord,
    Replay,
    format_timestamp,
    generate_match_id,
    record_replay,
)
from game.records.setup import Setup

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "records" / "fixtures"
SNAKE_SETUP = Setup.from_spec(GAMES["snake"])
OPTIMAL_PARK_ACTIONS = [3, 3, 3, 3, 3, 7, 1, 2, 0, 7, 1, 1, 1, 2, 2, 5, 0, 3, 3, 4, 1, 11, 3]
SPECIAL_CHARACTER_NAMES = [
    "=1+1",
    "[bold]x",
    "O'Neil",
    "../x",
    "Zoë",
    "李雷",
    ":smile:",
    "[/]",
    'a,"b"',
]


class RandomLegalPlayer:
    """Selects a legal action uniformly and reproducibly."""

    def act(self, turn):
        legal = np.flatnonzero(turn.legal)
        return legal[turn.luck % len(legal)]


class RecordedPlayer:
    """Plays `actions` in order, and then stays pending."""

    def __init__(self, actions):
        self._actions = actions

    def act(self, turn):
        return self._actions[turn.move] if turn.move < len(self._actions) else None


def get_player_kind(name):
    """Return "agent" for a name with a lowercase initial, and otherwise "human"."""
    return "agent" if name[0].islower() else "human"


def make_match(game, *names, seed=7, rules=None):
    entrants = [Entrant(name, get_player_kind(name), RandomLegalPlayer()) for name in names]
    return Match(GAMES[game], GAMES[game].rules(rules), seed, entrants)


def record_random_round(game, *names, seed=7, rules=None):
    match = make_match(game, *names, seed=seed, rules=rules)
    match.play_out()
    return record_replay(match)


def record_par_game(name="Ada", seed=7):
    entrant = Entrant(name, "human", RecordedPlayer(OPTIMAL_PARK_ACTIONS))
    match = Match(GAMES["park"], GAMES["park"].rules(), seed, [entrant])
    match.play_out()
    return record_replay(match)


def make_replay(
    setup=SNAKE_SETUP, seed=7, ending="wall", assisted=False, match_id=None, round_count=1, **scores
):
    """Return a synthetic replay with `scores` by name. `ending` and `assisted` are the first's."""
    players = tuple(
        PlayerRecord(
            name,
            get_player_kind(name),
            b"\1\2",
            Outcome(score, 2, "wall" if index else ending),
            assisted and not index,
        )
        for index, (name, score) in enumerate(scores.items())
    )
    match_id = match_id or generate_match_id()
    return Replay(setup, seed, players, format_timestamp(), match_id, 1, round_count)
