"""Runs episodes headlessly: in one batch if the players allow it, and otherwise one at a time."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from pkgutil import resolve_name
from typing import Protocol, cast, runtime_checkable

import numpy as np

from agents.policies.player import PolicyPlayer
from agents.policies.policy import Policy
from game.core.env_errors import EnvError
from game.core.errors import ArenaError, PlayerError
from game.core.match import FORFEIT, Entrant, Episode
from game.core.options import Options
from game.core.player import Action, RemotePlayer, ReplyStats
from game.core.seeds import validate_seed
from game.core.simulation import Outcome
from game.core.spec import GameSpec
from game.envs.batch import Batch
from game.envs.function_batch import apply_observation_functions
from game.envs.game_record import RUNNING
from game.records.replay import Replay, record_replay

type ProgressCallback = Callable[[int], None]  # receives the count of newly finished episodes
type BatchSelector = Callable[[np.ndarray], np.ndarray]  # from board indices to their actions

GAME_ERRORS = (PlayerError, EnvError)  # each affects only its episode


@runtime_checkable
class BatchPlayer(Protocol):
    """A scripted player that can also play a whole batch, with the same moves as `act`."""

    def bind_batch(self, batch: Batch, seat: int) -> BatchSelector:
        """Return the selector of the actions of `seat`, for one episode on each board."""


@dataclass(frozen=True)
class EpisodeResult:
    seed: int
    outcomes: tuple[Outcome, ...]  # by seat
    seat_actions: Sequence[list[Action]] = ()  # absolute actions; empty unless requested
    error_message: str | None = None  # the cause of a forfeit, followed by any traceback
    reply_stats: tuple[ReplyStats | None, ...] = ()  # like `outcomes`; None for a local player
    replay: Replay | None = None  # if requested

    @property
    def outcome(self) -> Outcome:
        """The outcome of seat 0."""
        return self.outcomes[0]


def can_batch(spec: GameSpec, entrants: Sequence[Entrant]) -> bool:
    """Return whether a batched rollout gives the same episodes as the episode loop."""
    return spec.batched_env is not None and all(
        player.is_batchable if isinstance(player, PolicyPlayer) else isinstance(player, BatchPlayer)
        for player in (entrant.player for entrant in entrants)
    )


def run_episodes(
    spec: GameSpec,
    entrants: Sequence[Entrant],
    rules: Options,
    seeds: Sequence[int],
    *,
    keep_actions: bool = False,
    keep_replays: bool = False,
    max_moves: int | None = None,
    tolerated_errors: tuple[type[ArenaError], ...] = (),
    on_progress: ProgressCallback = lambda episode_count: None,
) -> list[EpisodeResult]:
    """Return one episode for each of `seeds`, with one of `entrants` in each seat.

    One of `tolerated_errors` forfeits only its episode. `on_progress` may raise to cancel.
    """
    reported_count = 0

    def report_progress(episode_count: int) -> None:
        nonlocal reported_count
        reported_count += episode_count
        on_progress(episode_count)

    if seeds and not keep_replays and can_batch(spec, entrants):
        # An error ends the whole batch, so the episode loop then repeats its seeds.
        with suppress(*tolerated_errors):
            return _run_batch(
                spec, entrants, rules, seeds, keep_actions, max_moves, report_progress
            )
    results = []
    for seed in seeds:
        result, error = _run_episode(spec, entrants, rules, seed, max_moves, keep_replays)
        if error and not isinstance(error, tolerated_errors):
            raise error
        results.append(result if keep_actions else replace(result, seat_actions=()))
        on_progress(int(len(results) > reported_count))
    return results


def _run_episode(
    spec: GameSpec,
    entrants: Sequence[Entrant],
    rules: Options,
    seed: int,
    max_moves: int | None,
    keep_replay: bool,
) -> tuple[EpisodeResult, ArenaError | None]:
    """Return the result, and the error that forfeited it, with the seed and the move."""
    episode: Episode | None = None
    try:
        episode = Episode(spec, rules, seed, entrants)
        episode.run_steps(max_moves)
        error: ArenaError | None = episode.error
        outcomes = episode.get_outcomes()
    except GAME_ERRORS as raised_error:
        error = raised_error
        outcomes = episode.get_outcomes() if episode else (Outcome(0, 0),) * len(entrants)
        outcomes = tuple(replace(outcome, ending=FORFEIT) for outcome in outcomes)
    actions = episode.actions if episode else [[] for _ in entrants]
    stats = tuple(e.player.stats if isinstance(e.player, RemotePlayer) else None for e in entrants)
    replay = record_replay(episode) if keep_replay and episode and episode.finished else None
    result = EpisodeResult(seed, outcomes, actions, reply_stats=stats, replay=replay)
    if error is None:
        return result, None
    if not getattr(error, "location", ""):
        error.args = (f"{error} (Seed {seed}, move {max(map(len, actions)) + 1}.)",)
    tracebacks = getattr(error, "__notes__", ())
    return replace(result, error_message="\n".join([str(error), *tracebacks])), error


def run_policies(
    spec: GameSpec,
    policies: Sequence[Policy],
    rules: Options,
    seeds: Sequence[int],
    max_moves: int | None = None,
) -> list[EpisodeResult]:
    """Return one episode for each of `seeds`, with one of `policies` in each seat."""
    entrants = [Entrant("", "agent", PolicyPlayer(policy)) for policy in policies]
    return run_episodes(spec, entrants, rules, seeds, max_moves=max_moves)


def run_rotated_episodes(
    spec: GameSpec,
    entrants: Sequence[Entrant],
    rules: Options,
    first_seed: int,
    game_indices: Sequence[int],
    keep_replays: bool = False,
) -> list[EpisodeResult]:
    """Return the games at `game_indices` of a series that plays each seed once per seat rotation.

    Outcomes are in the order of `entrants`, not of the seats. A forfeit is a result, not an error.
    """
    seat_count, results = len(entrants), {}
    for shift in range(seat_count):
        indices = [index for index in game_indices if index % seat_count == shift]
        seeds = [first_seed + index // seat_count for index in indices]
        rotated_results = run_episodes(
            spec,
            _rotate_items(entrants, shift),
            rules,
            seeds,
            keep_replays=keep_replays,
            tolerated_errors=GAME_ERRORS,
        )
        for index, result in zip(indices, rotated_results, strict=True):
            results[index] = replace(
                result,
                outcomes=_rotate_items(result.outcomes, -shift),
                reply_stats=_rotate_items(result.reply_stats, -shift),
            )
    return [results[index] for index in game_indices]


def _rotate_items[Item](items: Sequence[Item], shift: int) -> tuple[Item, ...]:
    return (*items[shift:], *items[:shift])


def _predict_actions(policy: Policy, batch: Batch, seat: int, indices: np.ndarray) -> np.ndarray:
    masks = batch.get_action_masks(indices, seat) if policy.card.masked else None
    return policy.predict(batch.get_observations(indices, seat), masks).actions


def _run_batch(
    spec: GameSpec,
    entrants: Sequence[Entrant],
    rules: Options,
    seeds: Sequence[int],
    keep_actions: bool,
    max_moves: int | None,
    on_progress: ProgressCallback,
) -> list[EpisodeResult]:
    seat_options = [{**entrant.options, **rules} for entrant in entrants]
    game_batch: Batch = resolve_name(str(spec.batched_env)).make_batch(len(seeds), *seat_options)
    batch = apply_observation_functions(game_batch)
    selectors = [
        partial(_predict_actions, entrant.player.policy, batch, seat)
        if isinstance(entrant.player, PolicyPlayer)
        else cast(BatchPlayer, entrant.player).bind_batch(game_batch, seat)
        for seat, entrant in enumerate(entrants)
    ]
    batch.set_seeds(batch.all_indices, [validate_seed(seed) for seed in seeds])
    batch.reset(batch.all_indices)
    running = batch.all_indices
    actions = np.zeros((len(seeds), len(entrants)), np.int64)
    absolute_actions = np.zeros(actions.shape, np.uint8)
    action_log = bytearray()  # `absolute_actions` at each move
    action_counts = np.zeros_like(actions)  # a seat can be eliminated before its episode ends
    for _ in islice(count(), max_moves):
        for seat, select_actions in enumerate(selectors):
            actions[running, seat] = selected = select_actions(running)
            if keep_actions:
                choices = batch.get_choices(running, seat)
                absolute_actions[running, seat] = choices[np.arange(len(running)), selected]
        if keep_actions:
            action_log += absolute_actions.tobytes()
            action_counts[running] += batch.get_endings()[running] == RUNNING
        batch.step_all(actions)
        previous_count, running = len(running), np.flatnonzero(batch.games["ending"] == RUNNING)
        on_progress(previous_count - len(running))
        if not len(running):
            break
    history = np.frombuffer(action_log, np.uint8).reshape(-1, *actions.shape)
    seats = range(len(entrants))
    return [
        EpisodeResult(
            seed,
            tuple(batch.get_outcome(board, seat) for seat in seats),
            [history[: action_counts[board, seat], board, seat].tolist() for seat in seats]
            if keep_actions
            else (),
        )
        for board, seed in enumerate(seeds)
    ]
