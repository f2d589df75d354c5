"""Round-robin tournaments on shared seeds, on local cores or a cluster."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from agents.bots.subprocess_bot import parse_bot_name
from agents.evaluation.agent_summary import summarize_agents
from agents.evaluation.evaluate import validate_seeds
from agents.evaluation.parallel import (
    MIN_CHUNK_SIZE,
    Backend,
    connect_cluster,
    run_tasks,
    split_chunks,
)
from agents.evaluation.replay_directory import ReplayDirectory
from agents.evaluation.rollout import (
    GAME_ERRORS,
    EpisodeResult,
    ProgressCallback,
    run_episodes,
    run_rotated_episodes,
)
from agents.loading import find_source, list_agents, load_entrant
from agents.storage.agent_file import read_card
from game.analysis.ratings import PairResult, count_pair_results, make_groups
from game.core.errors import ArenaError, PlayerError
from game.core.match import FORFEIT, Entrant
from game.core.options import Options
from game.core.player import ReplyStats, Turn
from game.core.spec import GameSpec
from game.core.urls import is_url
from game.runtime.code_store import Sources
from game.runtime.imports import find_imported_files
from game.runtime.user_code import UserCodeError, pack_code, unpack_code

MAX_AGENTS = 1000
_MIN_TASK_COUNT = 32  # above this, larger batches gain more than they lose in load balancing
_MAX_BATCH_SIZE = 200


@dataclass(frozen=True)
class FailedPlayer:
    """Replaces an agent whose code failed to load, and forfeits every episode."""

    error_message: str
    tracebacks: Sequence[str]

    def act(self, turn: Turn) -> int:
        error = PlayerError(self.error_message)
        error.__notes__ = [*self.tracebacks]
        raise error


@dataclass(frozen=True)
class AgentReference:
    """A picklable description of an agent, from which a worker loads it."""

    name: str  # in the standings
    agent: str  # a value of `--agent`; after `embed_files`, relative to `files`
    path: Path | None = None  # of the agent file or the bot's source
    files: dict[str, bytes] = field(default_factory=dict)  # contents by relative path
    code: Sequence[Sources] = ()  # the users' code that the agent and the game need
    failed_player: FailedPlayer | None = None
    move_timeout: float | None = None

    @property
    def is_bot(self) -> bool:
        return parse_bot_name(self.agent) is not None

    def embed_files(self, spec: GameSpec) -> Self:
        """Return a copy that holds `path` and all users' code, for workers on other computers."""
        card = read_card(self.path) if self.path and not self.is_bot else None
        code = pack_code([*spec.code_references, *(card.code_references if card else ())])
        if self.path is None:
            return replace(self, code=code)
        paths = find_imported_files(self.path) if self.is_bot else {self.path}
        files = {path.relative_to(self.path.parent).as_posix(): path.read_bytes() for path in paths}
        class_suffix = ":" + self.agent.rpartition(":")[2] if self.is_bot else ""
        return replace(self, agent=self.path.name + class_suffix, path=None, files=files, code=code)

    @contextmanager
    def open_entrant(self, spec: GameSpec, rules: Options) -> Iterator[Entrant]:
        unpack_code(self.code)
        with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
            for name, content in self.files.items():
                Path(directory, name).parent.mkdir(parents=True, exist_ok=True)
                Path(directory, name).write_bytes(content)
            agent = str(Path(directory, self.agent)) if self.files else self.agent
            # Closed first, because `directory` may be a bot's working directory.
            with closing(self._load_entrant(spec, rules, agent)) as entrant:
                yield entrant

    def _load_entrant(self, spec: GameSpec, rules: Options, agent: str) -> Entrant:
        if self.failed_player:
            return Entrant(self.name, "agent", self.failed_player)
        try:
            return load_entrant(spec, agent, rules, self.move_timeout)
        except ArenaError as error:
            if not (self.is_bot or is_url(agent) or isinstance(error, UserCodeError)):
                raise
            tracebacks = getattr(error, "__notes__", ())
            return Entrant(self.name, "agent", FailedPlayer(str(error), tracebacks))


def resolve_agents(spec: GameSpec, agents: Sequence[str], rules: Options) -> list[AgentReference]:
    """Return references to `agents`, by default all compatible shipped ones. Runs no bot's code."""
    agents = agents or _list_default_agents(spec, rules)
    if not 2 <= len(agents) <= MAX_AGENTS:
        raise ArenaError(
            f"A tournament takes 2 to {MAX_AGENTS:,} agents, not {len(agents):,}. "
            "Give --agent once for each, or leave it out to play the shipped ones."
        )
    references = [_resolve_agent(spec, agent, rules) for agent in agents]
    # Files in different directories can share a name. These are listed by their typed paths.
    source_counts = Counter(name for name, _ in {(ref.name, ref.agent) for ref in references})
    name_counts = Counter[str]()
    for index, reference in enumerate(references):
        name = agents[index].strip() if source_counts[reference.name] > 1 else reference.name
        name_counts[name] += 1
        suffix = f" ({name_counts[name]})" if name_counts[name] > 1 else ""
        references[index] = replace(reference, name=name + suffix)
    return references


def _list_default_agents(spec: GameSpec, rules: Options) -> list[str]:
    """Return the shipped agents. If `random` is the only one, the user's agents join it."""
    infos = [info for info in list_agents(spec, rules) if not info.incompatibility]
    shipped_names = [info.name for info in infos if info.is_shipped]
    return shipped_names if len(shipped_names) > 1 else [info.name for info in infos]


def _resolve_agent(spec: GameSpec, agent: str, rules: Options) -> AgentReference:
    if is_url(agent):
        url = load_entrant(spec, agent, rules).name  # rejects an unreachable bot
        return AgentReference(url, url)
    if bot_name := parse_bot_name(agent):
        path, class_name = bot_name
        if not path.is_file():
            raise ArenaError(f"There is no file {path} for the bot {class_name}.")
        name, path = f"{path.name}:{class_name}", path.resolve()
        return AgentReference(name, f"{path}:{class_name}", path)
    with suppress(UserCodeError):  # the agent then forfeits its games
        load_entrant(spec, agent, rules).close()  # rejects a damaged or incompatible agent
    name, source = find_source(spec, agent, rules)
    if isinstance(source, Path):
        return AgentReference(name, str(source.absolute()), source.absolute())
    return AgentReference(name, name)


@dataclass(frozen=True)
class Standings:
    pairs: list[PairResult]
    forfeit_messages: dict[str, list[str]]  # by agent, one for each forfeited game
    agent_summaries: list[dict[str, Any]]  # see `summarize_agents`


@dataclass(frozen=True)
class Tournament:
    """Each group of `seat_count` agents plays the same games, rotating through the seats.

    In a one-seat game the groups are single agents, whose scores are compared seed by seed.
    """

    spec: GameSpec
    rules: Options
    agents: Sequence[AgentReference]
    first_seed: int
    games_per_group: int

    @classmethod
    def create(
        cls,
        spec: GameSpec,
        rules: Options,
        agents: Sequence[str],
        first_seed: int,
        games_per_group: int,
        move_timeout: float | None = None,
    ) -> Self:
        validate_seeds(range(first_seed, first_seed + games_per_group))
        references = [
            replace(reference, move_timeout=move_timeout)
            for reference in resolve_agents(spec, agents, rules)
        ]
        return cls(spec, rules, references, first_seed, games_per_group)

    @property
    def game_count(self) -> int:
        return self.games_per_group * len(
            make_groups(self.agents, self.spec.seat_count(self.rules))
        )

    def play_games(
        self,
        jobs: int | None = None,
        cluster: str | None = None,
        on_progress: ProgressCallback = lambda game_count: None,
        replay_path: Path | None = None,
    ) -> Standings:
        """Return the standings, which depend on neither `jobs` nor `cluster`.

        With `replay_path`, each game is saved in that directory.
        """
        if jobs is not None and cluster is not None:
            raise ArenaError("Give --jobs or --cluster, not both.")
        if any(is_url(reference.agent) for reference in self.agents):
            if cluster is not None:
                raise ArenaError("--cluster cannot play a URL. Use --jobs for concurrent games.")
            jobs = jobs or 1  # concurrent games would increase an HTTP bot's latency
        directory = ReplayDirectory(replay_path, self.game_count) if replay_path else None
        with nullcontext() if cluster is None else connect_cluster(cluster, self.spec):
            backend: Backend = "loky" if cluster is None else "dask"
            references = self._validate_bots(backend, jobs)
            return self._play_groups(backend, jobs, references, on_progress, directory)

    def _validate_bots(self, backend: Backend, worker_count: int | None) -> list[AgentReference]:
        """Return the references for workers. A bot that fails to load is not loaded again."""
        is_remote = backend == "dask"
        references = [agent.embed_files(self.spec) if is_remote else agent for agent in self.agents]
        bot_indices = [index for index, reference in enumerate(references) if reference.is_bot]
        probe_bot = partial(_probe_bot, self.spec, self.rules, self.first_seed)
        tasks = [partial(probe_bot, references[index]) for index in bot_indices]
        probe_results = run_tasks(tasks, backend, worker_count)
        for index, (failed_player, error_message) in zip(bot_indices, probe_results, strict=True):
            if is_remote and error_message and not probe_bot(self.agents[index])[1]:
                raise ArenaError(
                    f"{references[index].name} works here but not on the cluster, which gets only "
                    f"its Python files. Fix that, or leave out --cluster. {error_message}"
                )
            references[index] = replace(references[index], failed_player=failed_player)
        return references

    def _play_groups(
        self,
        backend: Backend,
        worker_count: int | None,
        references: list[AgentReference],
        on_progress: ProgressCallback,
        directory: ReplayDirectory | None,
    ) -> Standings:
        groups = make_groups(references, self.spec.seat_count(self.rules))
        chunks = [
            (group, chunk) for group in groups for chunk in self._split_games(group, len(groups))
        ]
        play_chunk = partial(_play_chunk, self.spec, self.rules, self.first_seed, bool(directory))
        tasks = [partial(play_chunk, group, chunk) for group, chunk in chunks]

        def receive_games(games: list[EpisodeResult]) -> None:
            for game in games:
                if directory and game.replay:
                    directory.add_replay(game.replay)
            on_progress(len(games))

        results = run_tasks(tasks, backend, worker_count, receive_games)
        reply_stats: dict[str, list[ReplyStats]] = defaultdict(list)
        outcomes_by_group, forfeit_messages = defaultdict(list), defaultdict(list)
        for (group, _), chunk_results in zip(chunks, results, strict=True):
            names = tuple(reference.name for reference in group)
            for result in chunk_results:
                outcomes_by_group[names].append(result.outcomes)
                for name, outcome in zip(names, result.outcomes, strict=True):
                    if result.error_message and outcome.ending == FORFEIT:
                        forfeit_messages[name].append(result.error_message)
                for name, stats in zip(names, result.reply_stats, strict=False):
                    reply_stats[name] += [stats] if stats else []
        summaries = summarize_agents(outcomes_by_group, reply_stats)
        return Standings(count_pair_results(outcomes_by_group), dict(forfeit_messages), summaries)

    def _split_games(
        self, group: Sequence[AgentReference], group_count: int
    ) -> list[Sequence[int]]:
        """Agent files play a chunk as one batch, whose cost per move falls with its size."""
        indices = range(self.games_per_group)
        if any(reference.is_bot or not (reference.path or reference.files) for reference in group):
            return split_chunks(indices)
        size = min(group_count * len(indices) // _MIN_TASK_COUNT, _MAX_BATCH_SIZE)
        return split_chunks(indices, min_size=max(size, MIN_CHUNK_SIZE))


def _probe_bot(
    spec: GameSpec, rules: Options, seed: int, reference: AgentReference
) -> tuple[FailedPlayer | None, str | None]:
    """Play one move. Return the bot's replacement if it fails to load, and any error message."""
    with reference.open_entrant(spec, rules) as entrant:
        opponents = [load_entrant(spec, "random", rules)] * (spec.seat_count(rules) - 1)
        (result,) = run_episodes(
            spec, [entrant, *opponents], rules, [seed], max_moves=1, tolerated_errors=GAME_ERRORS
        )
    failed_player = entrant.player if isinstance(entrant.player, FailedPlayer) else None
    return failed_player, result.error_message and result.error_message.partition("\n")[0]


def _play_chunk(
    spec: GameSpec,
    rules: Options,
    first_seed: int,
    keep_replays: bool,
    group: Sequence[AgentReference],
    game_indices: Sequence[int],
) -> list[EpisodeResult]:
    with ExitStack() as stack:
        entrants = [stack.enter_context(reference.open_entrant(spec, rules)) for reference in group]
        return run_rotated_episodes(spec, entrants, rules, first_seed, game_indices, keep_replays)
