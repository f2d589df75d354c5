"""Game review: the regret of each of a person's moves, according to the game's oracle."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from game.core.errors import ArenaError
from game.core.oracle import AdversarialOracle, Oracle, SurvivalOracle
from game.core.simulation import replay_actions
from game.core.spec import GameSpec
from game.draw.labels import format_mean, format_score
from game.records.playback import ReplayCursor
from game.records.replay import PlayerRecord, Replay

LOSS_TOLERANCE = 1e-6
CRASHED = "Crashed"  # the grade of a fatal last move
TRAPPED = "Trapped"  # of a move after which the loss is certain
PROBABLY_TRAPPED = "Probably trapped"  # the same, but beyond the search's limits
CORNERED = "Cornered"  # of a move that loses if the opponent predicts the following moves
OUT_OF_MOVES = "time"
# Each grade's maximum loss, as a fraction of par.
GRADES = {"Best": LOSS_TOLERANCE, "Inaccuracy": 0.05, "Mistake": 0.2, "Blunder": math.inf}
_MAX_BACKTRACK_MOVES = 1_000  # from the end, in the search for the last survivable state


@dataclass(frozen=True)
class GradedMove:
    move: int  # zero-based
    state: Any
    action: int  # the action that was played
    values: np.ndarray  # by action
    loss: float
    grade: str
    best_action: int
    escape_actions: tuple[int, ...] = ()  # an action sequence that survives
    search_depth: int = 0  # against an opponent, the moves for which `best_action` does not lose


@dataclass(frozen=True)
class Review:
    moves: list[GradedMove]  # every move or, without a par, only the one that trapped the player
    par: float | None

    @property
    def suboptimal_moves(self) -> list[GradedMove]:
        """The suboptimal moves, by descending loss."""
        return sorted(
            (m for m in self.moves if m.loss > LOSS_TOLERANCE), key=lambda move: -move.loss
        )


def get_optimal_value(oracle: Oracle, state: Any) -> float | None:
    """Return the optimal value of `state`, or None if `oracle` cannot compute it."""
    values = None if isinstance(oracle, SurvivalOracle) else oracle.move_values(state)
    return None if values is None else float(np.nanmax(values))


def is_expected_value(spec: GameSpec, par: float) -> bool:
    """Return whether `par` is the expectation of a stochastic game, and not an attainable score."""
    return abs(par - round(par, spec.score_decimals)) > LOSS_TOLERANCE


def format_par(spec: GameSpec, par: float) -> str:
    return (
        f"{format_mean(par)} on average"
        if is_expected_value(spec, par)
        else format_score(spec, par)
    )


def list_reviewable_players(replay: Replay) -> list[int]:
    """Return the indices of the players that have a review: people first, then losers first.

    An agent has a review only if it shares its board with an opponent.
    """
    setup, players, verdicts = replay.setup, replay.players, replay.verdicts
    if not (setup.spec.oracle and setup.is_replayable):
        return []
    indices = [
        index
        for index, player in enumerate(players)
        if player.actions and (player.kind == "human" or setup.seat_count > 1)
    ]
    if setup.seat_count == 1:
        return indices
    return sorted(indices, key=lambda i: (players[i].kind != "human", verdicts[i] != "loss"))


def review_game(oracle: Oracle, replay: Replay, player_index: int) -> Review:
    """Grade the moves of `replay.players[player_index]`."""
    player = replay.players[player_index]
    if isinstance(oracle, AdversarialOracle):
        return Review(_find_losing_move(oracle, replay, player_index), None)
    if isinstance(oracle, SurvivalOracle):
        return Review(_find_fatal_move(oracle, replay, player), None)
    simulation = replay.make_simulation()
    par = get_optimal_value(oracle, simulation.get_state())
    if par is None:
        raise ArenaError("This game is too large for the solver, so it cannot be reviewed.")
    is_truncated = player.outcome.ending == OUT_OF_MOVES and not is_expected_value(
        replay.setup.spec, par
    )
    graded_moves: list[GradedMove] = []
    for move in replay_actions(simulation, [player.actions]):
        state, action = simulation.get_state(), player.actions[move]
        values = np.asarray(oracle.move_values(state))
        loss = float(np.nanmax(values) - values[action])
        if is_truncated and move == len(player.actions) - 1:  # assign it the remaining loss
            loss = par - player.outcome.score - sum(earlier.loss for earlier in graded_moves)
        grade = next(name for name, limit in GRADES.items() if loss <= limit * (abs(par) or 1))
        graded_moves.append(
            GradedMove(move, state, action, values, loss, grade, int(np.nanargmax(values)))
        )
    return Review(graded_moves, par)


def _find_fatal_move(
    oracle: SurvivalOracle, replay: Replay, player: PlayerRecord
) -> list[GradedMove]:
    """Return a list of the last move that left a survivable state, or [] if none is found."""
    cursor = ReplayCursor(replay, [player])
    cursor.build_keyframes(cursor.move_count)
    for move in reversed(range(cursor.move_count)[-_MAX_BACKTRACK_MOVES:]):
        state, action = cursor.get_simulation(move).get_state(), player.actions[move]
        values = np.asarray(oracle.move_values(state))
        if values[action] == 0:
            break
        if (values == 0).any():
            proven_grade = CRASHED if move == cursor.move_count - 1 else TRAPPED
            grade = proven_grade if values[action] < 0 else PROBABLY_TRAPPED
            best_action = int(np.nanargmax(values))
            escape = oracle.find_escape(state, best_action)
            return [GradedMove(move, state, action, values, 1, grade, best_action, escape)]
    return []


def _find_losing_move(
    oracle: AdversarialOracle, replay: Replay, player_index: int
) -> list[GradedMove]:
    """Return a list of the last move with an alternative that does not lose by force.

    Return [] if none is found, or if the player did not lose by being eliminated.
    """
    episode_index, seat = divmod(player_index, replay.setup.seat_count)
    player = replay.players[player_index]
    is_eliminated = player.outcome.ending in replay.setup.spec.unscored_endings
    if replay.verdicts[player_index] != "loss" or not is_eliminated:
        return []
    cursor = ReplayCursor(replay, replay.player_groups[episode_index])
    cursor.build_keyframes(cursor.move_count)
    for move in reversed(range(len(player.actions))[-_MAX_BACKTRACK_MOVES:]):
        frame = cursor.get_frame(move + 1)
        analysis = oracle.analyze_move(frame.before, seat, player.actions[move])
        if analysis.alternative is None:
            continue
        action, values = analysis.action, analysis.values
        if move == len(player.actions) - 1:
            grade = CRASHED
        elif values[action] == 0:  # it lost beyond the search depth, or to a random event
            grade, values[action] = PROBABLY_TRAPPED, np.nan
        else:
            grade = TRAPPED if oracle.is_lost(frame.after, seat) else CORNERED
        return [
            GradedMove(
                move,
                frame.before,
                action,
                values,
                1,
                grade,
                analysis.alternative,
                search_depth=analysis.depth,
            )
        ]
    return []
