"""A replay records one round: a solo game, a race of separate episodes, or a shared episode.

Each player's actions are held in their binary encoding, which depends on the action space.
"""

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import batched
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium.spaces import Discrete, Space

from game.core.errors import ArenaError
from game.core.match import (
    RESIGNED_ENDINGS,
    UNRANKED_ENDINGS,
    Episode,
    Match,
    PlayerKind,
    allows_walkover,
    finalize_outcomes,
)
from game.core.options import Options
from game.core.player import Action
from game.core.simulation import Outcome, Simulation, replay_actions
from game.records.names import validate_player_name
from game.records.setup import Setup
from game.records.verdicts import RoundVerdict, find_decided_winner, get_verdicts

_RECORDING_CHECK_SECONDS = 0.3  # the window waits; `verify_replay` checks the remaining moves


@dataclass(frozen=True, eq=False)
class ActionArray(Sequence[Action]):
    """Actions that do not fit in one byte each. Like `bytes`, it compares by value."""

    array: np.ndarray  # the first axis is the move

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        item = self.array[index]
        if isinstance(index, slice):
            return ActionArray(item)
        return item.copy() if item.ndim else item.item()

    def __bytes__(self) -> bytes:
        return self.array.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ActionArray) and bytes(self) == bytes(other)


def get_action_dtype(space: Space) -> np.dtype:
    """Return uint8 for a Discrete `space` within 0 to 255, else its little-endian dtype."""
    if isinstance(space, Discrete) and 0 <= space.start <= 256 - space.n:
        return np.dtype(np.uint8)
    return np.dtype(space.dtype).newbyteorder("<")


def pack_actions(space: Space, actions: Sequence[Action]) -> Sequence[Action]:
    """Return `actions` as an immutable sequence whose `bytes()` is their stored encoding."""
    return decode_actions(space, np.array(list(actions), get_action_dtype(space)).tobytes())


def decode_actions(space: Space, content: bytes) -> Sequence[Action]:
    """Return the actions that `content` encodes. Raise ValueError if it ends within an action."""
    dtype = get_action_dtype(space)
    if isinstance(space, Discrete) and dtype == np.uint8:
        return content
    return ActionArray(np.frombuffer(content, dtype).reshape(-1, *space.shape or ()))


@dataclass(frozen=True)
class PlayerRecord:
    """One player's actions and outcome in a round."""

    name: str
    kind: PlayerKind
    actions: Sequence[Action]  # absolute, from `pack_actions`; they end at the seat's elimination
    outcome: Outcome
    assisted: bool = False
    agent_version: str = ""  # empty for a person, and if it was not recorded

    @property
    def is_ranked(self) -> bool:
        return not self.assisted and self.outcome.ending not in UNRANKED_ENDINGS


@dataclass(frozen=True)
class Replay:
    setup: Setup
    seed: int
    players: tuple[PlayerRecord, ...]
    played_at: str  # ISO 8601, in UTC
    match_id: str  # the id that the rounds of one match share
    round_number: int = 1
    round_count: int = 1  # the match's planned round count
    origin: str = field(default="", compare=False)  # the id of the ledger that exported it

    @property
    def player_groups(self) -> list[tuple[PlayerRecord, ...]]:
        """The players of each episode, in seat order."""
        return list(batched(self.players, self.setup.seat_count, strict=True))

    @property
    def move_count(self) -> int:
        """The length of the longest episode."""
        return max(len(player.actions) for player in self.players)

    @property
    def verdicts(self) -> tuple[RoundVerdict | None, ...]:
        """Each player's verdict: None in a solo game, and in a round that has no result."""
        outcomes, kinds = [p.outcome for p in self.players], [p.kind for p in self.players]
        return get_verdicts(self.setup.spec, outcomes, kinds, self.setup.full_rules)

    @property
    def winner_index(self) -> int | None:
        """An index into `players`. None for a draw, a solo game and a round with no result."""
        return self.verdicts.index("win") if "win" in self.verdicts else None

    def make_simulation(self, learner_options: Sequence[Options] = ()) -> Simulation:
        """Return a simulation at the start of this round."""
        self.setup.require_replayable()
        simulation = self.setup.spec.make_simulation(self.setup.rules, learner_options)
        simulation.reset(self.seed)
        return simulation


def generate_match_id() -> str:
    return secrets.token_hex(8)


def format_timestamp(time: datetime | None = None) -> str:
    return (time or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="seconds")


def serialize_outcome(outcome: Outcome) -> dict[str, Any]:
    """Return `outcome` under its stored keys, in the order of the ledger's columns."""
    return {
        "score": outcome.score,
        "moves": outcome.moves,
        "ending": outcome.ending,
        "tiebreak": outcome.tiebreak,
    }


def record_replay(
    source: Match | Episode,
    pace: str | None = None,
    *,
    match_id: str | None = None,
    round_number: int = 1,
    round_count: int = 1,
) -> Replay:
    """Return the replay of `source`. An unfinished episode is recorded as abandoned."""
    episodes = source.episodes if isinstance(source, Match) else [source]
    setup = Setup.from_spec(episodes[0].spec, episodes[0].rules, pace)
    for episode in episodes:
        _check_reproducibility(setup, episode.simulation, _RECORDING_CHECK_SECONDS)
    seats = [(e, *seat) for e in episodes for seat in zip(e.entrants, e.actions, strict=True)]
    outcomes, kinds = source.get_outcomes(), [entrant.kind for _, entrant, _ in seats]
    is_decided = find_decided_winner(setup.spec, outcomes, setup.rules) is not None
    players = tuple(
        PlayerRecord(
            validate_player_name(entrant.name),
            entrant.kind,
            pack_actions(setup.action_space, actions),
            outcome,
            episode.is_assisted,
            entrant.version,
        )
        for (episode, entrant, actions), outcome in zip(
            seats, finalize_outcomes(outcomes, kinds, is_decided), strict=True
        )
    )
    return Replay(
        setup if "human" in kinds else replace(setup, pace=None),
        episodes[0].seed,
        players,
        format_timestamp(),
        match_id or generate_match_id(),
        round_number,
        round_count,
    )


@runtime_checkable
class _SelfChecking(Protocol):
    def detect_divergence(self, timeout: float) -> bool: ...


def _check_reproducibility(setup: Setup, simulation: Simulation, timeout: float = math.inf) -> None:
    """Run the episode of an added env again, and record a divergence at any move."""
    if (
        setup.spec.is_gym_game
        and isinstance(simulation, _SelfChecking)
        and setup.is_replayable
        and simulation.detect_divergence(timeout)
    ):
        setup.spec.mark_irreproducible(setup.validated_rules)


def verify_replay(replay: Replay) -> None:
    """Simulate `replay`, and raise ArenaError unless its actions produce its outcomes."""
    outcomes = [player.outcome for player in replay.players]
    winner_index = find_decided_winner(replay.setup.spec, outcomes, replay.setup.full_rules)
    has_walkover = allows_walkover(outcomes, winner_index is not None)
    early_endings = UNRANKED_ENDINGS if has_walkover else RESIGNED_ENDINGS
    score_tolerance = 1e-9 if replay.setup.spec.is_gym_game else 0
    for players in replay.player_groups:
        simulation, move_counts = replay.make_simulation(), [0] * len(players)
        for _ in replay_actions(simulation, [player.actions for player in players]):
            for seat in simulation.active_seats:
                move_counts[seat] += 1
        _check_reproducibility(replay.setup, simulation)
        replay.setup.require_reproducible("replay")
        for seat, actual in enumerate(simulation.get_outcomes()):
            player = players[seat]
            if seat in simulation.active_seats and player.outcome.ending in early_endings:
                actual = replace(actual, ending=player.outcome.ending)
            if mismatch := _find_mismatch(player, actual, move_counts[seat], score_tolerance):
                advice = "Save it again from the game."
                if replay.setup.spec.is_gym_game:
                    advice = "The env may have changed since it was played."
                raise ArenaError(
                    f"The replay of {player.name} does not verify: {mismatch}. {advice}"
                )


def _find_mismatch(
    player: PlayerRecord, actual: Outcome, move_count: int, score_tolerance: float
) -> str | None:
    """Describe how `player` differs from a simulation that gave `actual` in `move_count` moves."""
    if len(player.actions) > move_count:
        return f"the game is over after move {move_count:,}, yet it goes on"
    for key, recorded in serialize_outcome(player.outcome).items():
        value = serialize_outcome(actual)[key]
        # The last digits of a sum of float rewards can differ between processors.
        is_close = key == "score" and math.isclose(recorded, value, rel_tol=score_tolerance)
        if recorded != value and not is_close:
            text = "a game that is not over" if value is None else value
            return f"it states {key} {recorded}, but its moves give {text}"
    return None
