"""The result of a round, including a round that was abandoned before every game had ended."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Literal

from game.core.match import FORFEIT, QUIT, PlayerKind, rank_outcomes
from game.core.options import Options
from game.core.simulation import Outcome
from game.core.spec import GameSpec

type RoundVerdict = Literal["win", "draw", "loss"]


def get_verdicts(
    spec: GameSpec,
    outcomes: Sequence[Outcome],
    kinds: Sequence[PlayerKind],
    rules: Options,
) -> tuple[RoundVerdict | None, ...]:
    """Return each player's verdict, or None for all in a solo game or a round with no result.

    A person who quits loses, unless the round was already decided. If every player quit, or an
    agent was interrupted, nobody conceded, so an undecided round has no result.
    """
    if (winner_index := find_decided_winner(spec, outcomes, rules)) is not None:
        return tuple("win" if index == winner_index else "loss" for index in range(len(outcomes)))
    has_quit = [outcome.ending == QUIT for outcome in outcomes]
    if len(outcomes) == 1 or all(has_quit) or "agent" in compress(kinds, has_quit):
        return (None,) * len(outcomes)
    return _assign_verdicts(outcomes)


def find_decided_winner(spec: GameSpec, outcomes: Sequence[Outcome], rules: Options) -> int | None:
    """Return the index of a race's player whose game is unfinished but who can only win."""
    if len(outcomes) == 1 or spec.seat_count(rules) > 1:
        return None
    for index, outcome in enumerate(outcomes):
        opponents = [*outcomes[:index], *outcomes[index + 1 :]]
        is_unfinished = outcome.ending not in (*spec.endings, FORFEIT)
        if is_unfinished and all(_has_final_lead(spec, outcome, other) for other in opponents):
            return index
    return None


def get_ghost_verdict(spec: GameSpec, outcome: Outcome, ghost: Outcome) -> RoundVerdict:
    """Return the verdict against a stored game, whose final score is known from the start."""
    if outcome.ending == QUIT:
        return "win" if _has_final_lead(spec, replace(outcome, ending=None), ghost) else "loss"
    return _assign_verdicts([outcome, ghost])[0]


def _assign_verdicts(outcomes: Sequence[Outcome]) -> tuple[RoundVerdict, ...]:
    """Return "win" for a unique best outcome, "draw" for a shared best, and otherwise "loss"."""
    contenders = [outcome for outcome in outcomes if outcome.ending != QUIT]
    best = list(compress(contenders, (rank == 1 for rank in rank_outcomes(contenders))))
    return tuple("loss" if o not in best else "win" if len(best) == 1 else "draw" for o in outcomes)


def _has_final_lead(spec: GameSpec, outcome: Outcome, opponent: Outcome) -> bool:
    # An agent continues after a person quits, so an ending at a later move had not occurred yet.
    if outcome.ending == QUIT and (spec.turn_based or opponent.moves > outcome.moves):
        return False
    return opponent.ending == FORFEIT or (
        spec.has_monotonic_score
        and opponent.ending in spec.endings
        and (outcome.score, outcome.tiebreak) > (opponent.score, opponent.tiebreak)
    )
