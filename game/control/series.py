"""The configuration of a match, and the results of its rounds."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace

from game.control.campaign import find_personal_best, has_free_undo
from game.core.errors import ArenaError
from game.core.match import QUIT, Entrant, Match, PlayerKind
from game.core.player import Player
from game.core.seeds import MAX_SEED, generate_test_seed
from game.records.attempts import AttemptInfo, record_attempt
from game.records.ledger import Ledger, Result
from game.records.names import casefold_name
from game.records.replay import PlayerRecord, Replay, generate_match_id, record_replay
from game.records.setup import Setup


@dataclass(frozen=True)
class PlayerSlot:
    name: str
    kind: PlayerKind


@dataclass(frozen=True)
class MatchConfig:
    setup: Setup
    human_names: tuple[str, ...] = ()  # they take the first seats
    agent_names: tuple[str, ...] = ()
    round_count: int = 1
    first_seed: int | None = None  # of round 1; None gives every round a random seed
    ghost: tuple[Replay, int] | None = None  # a stored round, and the index of the player to race
    first_round: int = 1  # above 1 in a resumed challenge

    @classmethod
    def from_ghost(cls, replay: Replay, player_index: int, human_name: str) -> MatchConfig:
        replay.setup.require_replayable()
        if replay.setup.seat_count > 1:
            raise ArenaError("Only a game with one seat has a ghost to race. Leave out --race.")
        setup = Setup.from_spec(replay.setup.spec, replay.setup.rules, replay.setup.pace)
        return cls(setup, (human_name,), first_seed=replay.seed, ghost=(replay, player_index))

    @property
    def slots(self) -> list[PlayerSlot]:
        return [
            *(PlayerSlot(name, "human") for name in self.human_names),
            *(PlayerSlot(name, "agent") for name in self.agent_names),
        ]

    @property
    def ghost_record(self) -> PlayerRecord | None:
        return self.ghost[0].players[self.ghost[1]] if self.ghost else None

    @property
    def is_ghost_assistance(self) -> bool:
        """Whether the ghost shows, with no time limit, moves that are not the human's unaided."""
        ghost = self.ghost_record
        if not ghost or not self.setup.turn_based:
            return False
        is_same_name = casefold_name(ghost.name) == casefold_name(self.human_names[0])
        return ghost.assisted or ghost.kind == "agent" or not is_same_name


@dataclass
class Series:
    config: MatchConfig
    agent_entrants: list[Entrant] | None = None  # None until they are loaded
    replays: list[Replay] = field(default_factory=list)  # of the completed rounds
    match_id: str = field(default_factory=generate_match_id)
    undone_round: RoundResult | None = None  # the next round resumes it, before its last move

    @property
    def round_number(self) -> int:
        """The number of the next round, from 1."""
        return self.config.first_round + len(self.replays)

    @property
    def win_counts(self) -> list[int]:
        winners = [replay.winner_index for replay in self.replays]
        return [winners.count(index) for index in range(len(self.config.slots))]

    @property
    def is_over(self) -> bool:
        remaining_count = self.config.round_count - self.round_number + 1
        return remaining_count <= 0 or self._win_margin > remaining_count

    @property
    def leader_index(self) -> int | None:
        """The index of the only player with the most wins, or None."""
        return self.win_counts.index(max(self.win_counts)) if self._win_margin else None

    @property
    def _win_margin(self) -> int:
        top_counts = sorted(self.win_counts)[-2:]
        return top_counts[-1] - top_counts[0]

    def format_standing(self, round_number: int) -> str:
        """Return text such as "Round 2 of 3, 1–0", or "" if there is only one round."""
        wins = f", {'–'.join(map(str, self.win_counts))}" if len(self.config.slots) > 1 else ""
        round_count = self.config.round_count
        return f"Round {round_number} of {round_count}{wins}" if round_count > 1 else ""

    def continue_or_restart(self) -> Series:
        """Return this series if it has rounds left, or else a new one with the same players."""
        if not self.is_over:
            return self
        return Series(replace(self.config, first_round=1), self.agent_entrants)

    @property
    def can_undo_ending(self) -> bool:
        """Whether this is one solo game of a level with free undo, which even its end allows."""
        config = self.config
        is_single_game = len(config.slots) == len(config.human_names) == config.round_count == 1
        return is_single_game and has_free_undo(config.setup)

    def undo_round(self, result: RoundResult) -> Series:
        """Return a new series whose round continues `result` from before its last move."""
        return Series(self.config, self.agent_entrants, undone_round=result)

    def generate_seed(self) -> int:
        """Return a seed for the next round."""
        if self.undone_round:
            return self.undone_round.replay.seed
        if self.config.first_seed is None:
            return generate_test_seed()
        return (self.config.first_seed + self.round_number - 1) % (MAX_SEED + 1)

    def create_match(self, human_players: Sequence[Player], seed: int) -> Match:
        setup = self.config.setup
        humans = [
            Entrant(name, "human", player)
            for name, player in zip(self.config.human_names, human_players, strict=True)
        ]
        return Match(setup.spec, setup.rules, seed, humans + (self.agent_entrants or []))

    def record_round(self, match: Match) -> Replay:
        """Return the replay of `match`. A round with no result does not count, so it repeats."""
        replay = record_replay(
            match,
            self.config.setup.pace,
            match_id=self.match_id,
            round_number=self.round_number,
            round_count=self.config.round_count,
        )
        self.undone_round = None
        is_solo = len(self.config.slots) == 1
        if any(replay.verdicts) or (is_solo and replay.players[0].outcome.ending != QUIT):
            self.replays.append(replay)
        elif is_solo:
            self.match_id = generate_match_id()  # (match id, round number) must stay unique
        return replay


@dataclass(frozen=True)
class RoundResult:
    """A finished round, and what it changed in the first player's records."""

    replay: Replay
    is_stored: bool = False
    previous_best: float | None = None  # the personal best before this round
    is_new_best: bool = False
    newly_beaten_agents: Set[str] = frozenset()
    previous_best_moves: int = 0
    attempt: AttemptInfo | None = None  # of a human, on a campaign level or a daily puzzle


def store_round(ledger: Ledger, replay: Replay, attempt: AttemptInfo | None = None) -> RoundResult:
    """Store `replay` and its first player's `attempt`, or raise ArenaError."""
    previous_best, previously_beaten = _get_achievements(ledger, replay)
    result_ids = ledger.store_replays(replay)
    if attempt:
        record_attempt(ledger, result_ids[0], attempt)
    best, beaten = _get_achievements(ledger, replay)
    result = RoundResult(
        replay, True, newly_beaten_agents=beaten - previously_beaten, attempt=attempt
    )
    if not (previous_best and best):
        return result
    # In a finished sprint, the tiebreak is what ranks.
    goal = replay.setup.spec.sprint_goal(replay.setup.rules)
    is_sprint = goal is not None and best.score >= goal
    is_faster = is_sprint and best.outcome.tiebreak > previous_best.outcome.tiebreak
    return replace(
        result,
        previous_best=previous_best.score,
        previous_best_moves=previous_best.outcome.moves,
        is_new_best=best.score > previous_best.score or is_faster,
    )


def _get_achievements(ledger: Ledger, replay: Replay) -> tuple[Result | None, set[str]]:
    """Return the first player's personal best, and the agents that they have beaten."""
    player = replay.players[0]
    if player.kind != "human":
        return None, set()
    best = find_personal_best(ledger, replay.setup, player.name)
    return best, ledger.get_beaten_agents(replay.setup, player.name)
