"""A game's log in the format of the official engine's `--output`."""

import json

from game.battlesnake.protocol import format_request
from game.battlesnake.spec import BATTLESNAKE
from game.core.match import Entrant, Episode

NAMES = ["\x1b[31m", "", "b", "b"]


class SafeMovePlayer:
    def act(self, turn):
        return turn.legal.nonzero()[0][turn.luck % turn.legal.sum()]


def play_logged_game(ruleset, seed=5):
    """Return the lines of a game's log, and its state on each turn."""
    rules = BATTLESNAKE.rules({"ruleset": ruleset, "snakes": 4, "size": 7, "shrink_interval": 3})
    episode = Episode(BATTLESNAKE, rules, seed, [Entrant("", "agent", SafeMovePlayer())] * 4)
    states = [episode.simulation.get_state()]
    while episode.try_step():
        states.append(episode.simulation.get_state())
    lines = [format_request(state, 0, "id", NAMES) for state in states]
    header = json.dumps(json.loads(lines[0])["game"])
    return [header, *lines, '{"winnerId":"","winnerName":"","isDraw":true}'], states
