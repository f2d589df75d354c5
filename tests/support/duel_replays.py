"""Replays of duels with given moves."""

from game.core.match import Entrant, Match
from game.records.replay import record_replay
from game.snake.duel.spec import DUEL
from tests.support.replays import RecordedPlayer


def record_duel(*seat_actions):
    """On 8 x 8, seat 0 starts at (2, 2) facing right, and seat 1 at (5, 5) facing left."""
    entrants = [
        Entrant(name, "human", RecordedPlayer(actions))
        for name, actions in zip(("Ada", "Bo"), seat_actions, strict=True)
    ]
    match = Match(DUEL, DUEL.rules({"size": 8}), 3, entrants)
    match.play_out()
    return record_replay(match)
