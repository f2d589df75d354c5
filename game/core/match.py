"""The episode loop and the ranking of outcomes, shared by the window and evaluation."""

import uuid
import zlib
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import batched
from typing import Literal

import numpy as np
from gymnasium.spaces import Discrete, Space

from game.core.errors import PlayerError
from game.core.options import Options
from game.core.player import (
    Action,
    History,
    ManagedPlayer,
    Player,
    RemotePlayer,
    Roster,
    StatePlayer,
    Turn,
)
from game.core.seeds import validate_seed
from game.core.simulation import Outcome, get_unobserved_turn
from game.core.spec import GameSpec

PlayerKind = Literal["human", "agent"]

# Endings that a player causes, not the rules.
QUIT = "quit"
FORFEIT = "forfeit"
RESIGNED_ENDINGS = (QUIT, FORFEIT)
WALKOVER = "walkover"  # the seat was still active when an opponent ended the round
# A score is comparable on leaderboards only if the rules ended the episode.
UNRANKED_ENDINGS = (*RESIGNED_ENDINGS, WALKOVER)

MAX_PAUSES = 3  # in a ranked real-time episode


@dataclass(frozen=True)
class Entrant:
    """A player and the metadata that is stored with its results."""

    name: str
    kind: PlayerKind
    player: Player
    options: Options = field(default_factory=dict)  # learner options; override `player.options`
    is_scripted: bool = False  # reads the state instead of an observation, as a solver does
    version: str = ""  # as in `AgentInfo.version`

    def __post_init__(self) -> None:
        player_options = getattr(self.player, "options", None)
        if isinstance(player_options, Mapping):
            object.__setattr__(self, "options", {**player_options, **self.options})

    def close(self) -> None:
        """Close the player. The end of an episode does not, because players can be reused."""
        if isinstance(self.player, ManagedPlayer):
            self.player.close()


class Episode:
    """One simulation, an entrant for each of its seats, and their action history."""

    def __init__(
        self, spec: GameSpec, rules: Options, seed: int, entrants: Sequence[Entrant]
    ) -> None:
        self.spec = spec
        self.rules = rules
        self.seed = validate_seed(seed)
        self.entrants = list(entrants)
        self.simulation = spec.make_simulation(rules, [entrant.options for entrant in entrants])
        self.simulation.reset(seed)
        self.actions: list[list[Action]] = [[] for _ in entrants]  # by seat
        self._history = History(rules, seed, self.actions)
        self.is_assisted = False
        self.pause_count = 0
        self.error: PlayerError | None = None  # the cause of a forfeit; notes hold any traceback
        self._resignations: dict[int, str] = {}  # seat -> ending
        self._action_space = spec.action_space(rules)
        self._turns: dict[int, Turn] = {}
        self._pending_actions: dict[int, Action] = {}
        self._started_players: dict[int, Player] = {}
        self._remote_players = {
            seat: entrant.player
            for seat, entrant in enumerate(entrants)
            if isinstance(entrant.player, RemotePlayer)
        }
        self._unobserved_seats = {
            seat for seat, entrant in enumerate(entrants) if isinstance(entrant.player, StatePlayer)
        }
        self._has_joined = False

    @property
    def finished(self) -> bool:
        return bool(self._resignations) or self.simulation.finished

    @property
    def error_message(self) -> str | None:
        return None if self.error is None else str(self.error)

    @property
    def move_count(self) -> int:
        return max(map(len, self.actions))

    def get_turn(self, seat: int) -> Turn:
        if seat not in self._turns:
            turn = self._turns[seat] = (
                get_unobserved_turn(self.simulation, seat)
                if seat in self._unobserved_seats
                else self.simulation.get_turn(seat)
            )
            turn.move = len(self.actions[seat])
            turn.luck = hash_turn(self.seed, seat, turn.move)
            turn.history = self._history
        return self._turns[seat]

    def try_step(self) -> bool:
        """Poll the pending players once, and step if all have acted. Return whether it stepped."""
        if self.finished:
            return False
        self._update_remote_players()
        for seat in self.simulation.active_seats:
            if seat not in self._pending_actions:
                try:
                    action = self._poll_player(seat)
                except PlayerError as error:
                    self.error = error
                    self.resign_seat(seat, FORFEIT)
                    return False
                if action is not None:
                    self._pending_actions[seat] = action
        if len(self._pending_actions) < len(self.simulation.active_seats):
            return False
        self.step(self._pending_actions)
        self._update_remote_players()
        return True

    def step(self, actions: Mapping[int, Action]) -> None:
        self.simulation.step(actions)
        for seat, action in actions.items():
            self.actions[seat].append(_copy_action(action, self._action_space))
        self._turns.clear()
        self._pending_actions.clear()

    def run_steps(self, max_steps: int | None = None) -> int:
        """Block until the episode ends or `max_steps` steps have run. Return the step count."""
        step_count = 0
        while not self.finished and (max_steps is None or step_count < max_steps):
            step_count += self.try_step()
        return step_count

    def play_out(self) -> tuple[Outcome, ...]:
        self.run_steps()
        return self.get_outcomes()

    def record_pause(self) -> None:
        """Count a pause after which play continued. More than MAX_PAUSES is assistance."""
        self.pause_count += 1
        self.is_assisted |= self.pause_count > MAX_PAUSES

    def resign_seat(self, seat: int, ending: str = QUIT) -> None:
        """End the episode, unless `seat` is already inactive."""
        if seat in self.simulation.active_seats:
            self._resignations[seat] = ending
            if self._has_joined:
                self._update_remote_players()

    def get_outcomes(self) -> tuple[Outcome, ...]:
        """Return each seat's outcome. After a resignation, other active seats have walkovers."""
        if not self._resignations:
            return self.simulation.get_outcomes()
        return tuple(
            replace(outcome, ending=self._resignations.get(seat, outcome.ending or WALKOVER))
            for seat, outcome in enumerate(self.simulation.get_outcomes())
        )

    def _update_remote_players(self) -> None:
        """Send the turn or the final state to every remote player, so that their waits overlap."""
        if self._remote_players and not self._has_joined:
            self._has_joined = True
            names, players = zip(*((e.name, e.player) for e in self.entrants), strict=True)
            roster = Roster(str(uuid.uuid4()), names, players)
            for player in self._remote_players.values():
                player.join_episode(roster)
        for seat, player in self._remote_players.items():
            if self.finished:
                player.end_episode(self.simulation.get_state())
            elif seat in self.simulation.active_seats and self.entrants[seat].player is player:
                player.submit_turn(self.get_turn(seat))

    def _poll_player(self, seat: int) -> Action | None:
        player = self.entrants[seat].player
        if self._started_players.get(seat) is not player:
            self._started_players[seat] = player
            if isinstance(player, ManagedPlayer):
                player.reset(self.seed)
        return player.act(self.get_turn(seat))


class Match:
    """One round on one seed, with `entrants` grouped into episodes of the game's seat count."""

    def __init__(
        self, spec: GameSpec, rules: Options, seed: int, entrants: Sequence[Entrant]
    ) -> None:
        self.entrants = list(entrants)
        groups = batched(entrants, spec.seat_count(rules), strict=True)
        self.episodes = [Episode(spec, rules, seed, group) for group in groups]

    @property
    def finished(self) -> bool:
        return all(episode.finished for episode in self.episodes)

    def try_step(self) -> bool:
        """Step each episode whose players have acted. Return whether any stepped."""
        return sum(episode.try_step() for episode in self.episodes) > 0

    def play_out(self) -> list[Outcome]:
        return [outcome for episode in self.episodes for outcome in episode.play_out()]

    def get_outcomes(self) -> list[Outcome]:
        """Return the outcomes in the order of `entrants`."""
        return [outcome for episode in self.episodes for outcome in episode.get_outcomes()]


def allows_walkover(outcomes: Sequence[Outcome], is_decided: bool) -> bool:
    """Return whether a round may stop early: its winner `is_decided`, or a player resigned."""
    return is_decided or any(outcome.ending in RESIGNED_ENDINGS for outcome in outcomes)


def finalize_outcomes(
    outcomes: Sequence[Outcome], kinds: Sequence[PlayerKind], is_decided: bool
) -> tuple[Outcome, ...]:
    """Give an ending to each unfinished outcome of an interrupted round.

    A human quits. An agent has a walkover if the round allows one, and otherwise quits too.
    """
    outcomes = [
        replace(outcome, ending=outcome.ending or QUIT) if kind == "human" else outcome
        for outcome, kind in zip(outcomes, kinds, strict=True)
    ]
    agent_ending = WALKOVER if allows_walkover(outcomes, is_decided) else QUIT
    return tuple(replace(outcome, ending=outcome.ending or agent_ending) for outcome in outcomes)


def rank_outcomes(outcomes: Sequence[Outcome]) -> tuple[int, ...]:
    """Return each outcome's rank by (score, tiebreak), from 1. Ties share the better rank.

    Resigned seats rank last. A game that rewards survival encodes it in the score or tiebreak.
    """
    keys = [
        () if outcome.ending in RESIGNED_ENDINGS else (outcome.score, outcome.tiebreak)
        for outcome in outcomes
    ]
    return tuple(1 + sum(other_key > key for other_key in keys) for key in keys)


def find_winner(outcomes: Sequence[Outcome]) -> int | None:
    """Return the index of the best outcome, or None for a draw."""
    ranks = rank_outcomes(outcomes)
    return ranks.index(1) if ranks.count(1) == 1 else None


def _copy_action(action: Action, action_space: Space) -> Action:
    """Return a valid `action` in the dtype of `action_space`, sharing no memory with the player."""
    if isinstance(action_space, Discrete):
        return action if type(action) is int else int(np.asarray(action).item())
    return deepcopy(action) if action_space.shape is None else np.array(action, action_space.dtype)


def hash_turn(seed: int, seat: int, move: int) -> int:
    # CRC-32 is linear in its input. The multiplications make each bit depend on all others.
    checksum = zlib.crc32(b"%d %d %d" % (seed, seat, move))
    return (checksum * 0x9E3779B97F4A7C15 >> 32) * checksum >> 16 & 0xFFFFFFFF
