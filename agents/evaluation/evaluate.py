"""Evaluates one agent on many seeds, in parallel."""

from collections.abc import Callable, Sequence
from functools import partial
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any

import numpy as np

from agents.bots.subprocess_bot import SubprocessBot
from agents.evaluation.agent_summary import summarize_replies
from agents.evaluation.parallel import Backend, run_tasks, split_chunks
from agents.evaluation.rollout import EpisodeResult, ProgressCallback, can_batch, run_episodes
from agents.loading import list_agents, load_entrant
from agents.policies.random import RandomPlayer
from agents.storage.paths import get_user_agent_path
from game.analysis.ladder import list_sprint_moves
from game.core.env_errors import EnvError
from game.core.errors import ArenaError, PlayerError
from game.core.match import Entrant
from game.core.options import Options
from game.core.player import RemotePlayer
from game.core.seeds import validate_seed
from game.core.spec import GameSpec

type Rollout = Callable[..., list[EpisodeResult]]  # `run_episodes`, with the game bound
# An error is returned, and raised in seed order, so that every run reports the same one.
type ChunkResult = list[EpisodeResult] | PlayerError

MAX_EPISODES = 1_000_000
_MIN_BATCH_SIZE, _MAX_BATCH_SIZE = 50, 500
_MAX_SERIAL_RANDOM_EPISODES = 2_000  # these take less time than starting the workers


def evaluate_agent(
    spec: GameSpec,
    agent: str,
    rules: Options,
    seeds: Sequence[int],
    *,
    keep_actions: bool = False,
    on_progress: ProgressCallback = lambda episode_count: None,
    move_timeout: float | None = None,
    sample: bool = False,
) -> list[EpisodeResult]:
    """Return the episode of `agent` on each of `seeds`, independently of the worker count.

    An exception in the env forfeits that episode. An agent's error stops the evaluation.
    """
    if (seat_count := spec.seat_count(rules)) > 1:
        raise ArenaError(f"{spec.id} takes {seat_count} players. Use `arena tournament {spec.id}`.")
    validate_seeds(seeds)
    make_entrant = partial(load_entrant, spec, agent, rules, move_timeout, sample=sample)
    entrant = make_entrant()
    rollout = partial(
        run_episodes, spec, rules=rules, keep_actions=keep_actions, tolerated_errors=(EnvError,)
    )
    if can_batch(spec, [entrant]) and not entrant.is_scripted:  # a script holds the GIL
        chunks = split_chunks(seeds, _MIN_BATCH_SIZE, _MAX_BATCH_SIZE)
        return _run_in_threads(rollout, entrant, lambda: entrant, chunks, on_progress)
    if isinstance(entrant.player, SubprocessBot):
        return _run_in_threads(rollout, entrant, make_entrant, split_chunks(seeds), on_progress)
    if isinstance(entrant.player, RandomPlayer) and len(seeds) <= _MAX_SERIAL_RANDOM_EPISODES:
        return rollout([entrant], seeds=seeds, on_progress=on_progress)
    # Concurrent games would increase an HTTP bot's latency.
    if len(chunks := split_chunks(seeds)) == 1 or isinstance(entrant.player, RemotePlayer):
        return rollout([entrant], seeds=seeds, on_progress=on_progress)
    tasks = [partial(_load_and_run, rollout, make_entrant, chunk) for chunk in chunks]
    return _collect_results(tasks, "loky", on_progress)


def select_default_agent(spec: GameSpec, rules: Options) -> str:
    """Return the champion, or else the highest ladder agent, or else the user's newest agent."""
    agents = [info for info in list_agents(spec, rules) if not info.incompatibility]
    ladder_names = [info.name for info in agents if info.is_on_ladder]
    user_names = [info.name for info in agents if not info.is_shipped]
    if ladder_names == ["random"] and user_names:
        return max(user_names, key=lambda name: get_user_agent_path(spec, name).stat().st_mtime_ns)
    return "champion" if "champion" in ladder_names else ladder_names[-1]


def list_forfeit_messages(results: Sequence[EpisodeResult]) -> list[str]:
    """Return the error of each forfeited episode, or raise the first if all are forfeited."""
    messages = [result.error_message for result in results if result.error_message]
    if len(messages) == len(results):
        message, _, traceback = messages[0].partition("\n")
        error = EnvError(message)
        error.__notes__ = [traceback] if traceback else []
        raise error
    return messages


def validate_seeds(seeds: Sequence[int]) -> None:
    if not seeds or seeds[MAX_EPISODES:]:  # `len` overflows for a very long range
        raise ArenaError(f"The number of episodes must be from 1 to {MAX_EPISODES:,}.")
    for seed in (seeds[0], seeds[-1]):
        validate_seed(seed)


def estimate_mean(scores: Sequence[float], bounds: tuple[float, float]) -> list[float]:
    """Return the mean and the two ends of its 95% interval, which stays within `bounds`."""
    values = np.array(scores, float)
    mean = float(values.mean())
    margin = 1.96 * float(values.std(ddof=1)) / len(values) ** 0.5 if len(values) > 1 else 0.0
    return [round(mean, 9), *np.clip([mean - margin, mean + margin], *bounds).round(9).tolist()]


def summarize_episodes(
    spec: GameSpec, agent: str, rules: Options, results: list[EpisodeResult], sample: bool = False
) -> dict[str, Any]:
    """Return the report that `arena eval --json` prints."""
    scores = [result.outcome.score for result in results]
    mean, *interval = estimate_mean(scores, spec.score_bounds(rules))
    return {
        "game": spec.id,
        "agent": agent,
        "options": dict(spec.env_keywords(rules)),
        **({"sample": True} if sample else {}),
        "mean": mean,
        "ci95": interval,
        **_summarize_sprint(spec, rules, results),
        **summarize_replies(stats for result in results for stats in result.reply_stats if stats),
        "episodes": [
            {
                "seed": result.seed,
                "score": result.outcome.score,
                "moves": result.outcome.moves,
                "ending": result.outcome.ending,
            }
            | (
                {"actions": np.array(result.seat_actions[0]).tolist()}
                if result.seat_actions
                else {}
            )
            for result in results
        ],
    }


def _summarize_sprint(
    spec: GameSpec, rules: Options, results: Sequence[EpisodeResult]
) -> dict[str, Any]:
    if (goal := spec.sprint_goal(rules)) is None:
        return {}
    move_counts = list_sprint_moves(spec, rules, [result.outcome for result in results])
    mean_moves = round(float(np.mean(move_counts)), 9) if move_counts else None
    return {"sprint": {"goal": goal, "finished": len(move_counts), "mean_moves": mean_moves}}


def _run_in_threads(
    rollout: Rollout,
    first_entrant: Entrant,
    make_entrant: Callable[[], Entrant],
    chunks: Sequence[Sequence[int]],
    on_progress: ProgressCallback,
) -> list[EpisodeResult]:
    """Run `chunks` in threads, which suits batches and bots because both release the GIL."""
    cancelled = Event()
    idle_entrants = SimpleQueue[Entrant]()
    idle_entrants.put(first_entrant)

    def report_progress(episode_count: int) -> None:
        if cancelled.is_set():
            raise InterruptedError
        if episode_count:
            on_progress(episode_count)

    def run_chunk(seeds: Sequence[int]) -> ChunkResult:
        try:
            entrant = idle_entrants.get_nowait()
        except Empty:
            entrant = make_entrant()
        try:
            return rollout([entrant], seeds=seeds, on_progress=report_progress)
        except PlayerError as error:
            return error
        finally:
            idle_entrants.put(entrant)

    try:
        return _collect_results([partial(run_chunk, chunk) for chunk in chunks], "threading")
    finally:
        cancelled.set()


def _load_and_run(
    rollout: Rollout, make_entrant: Callable[[], Entrant], seeds: Sequence[int]
) -> ChunkResult:
    try:
        return rollout([make_entrant()], seeds=seeds)
    except PlayerError as error:
        return error


def _collect_results(
    tasks: Sequence[Callable[[], ChunkResult]],
    backend: Backend,
    on_progress: ProgressCallback = lambda episode_count: None,
) -> list[EpisodeResult]:
    results: list[EpisodeResult] = []

    def collect_result(chunk_result: ChunkResult) -> None:
        if isinstance(chunk_result, PlayerError):
            raise chunk_result
        results.extend(chunk_result)
        on_progress(len(chunk_result))

    run_tasks(tasks, backend, on_result=collect_result)
    return results
