"""Compiles every game's kernels in low-priority workers, before the player needs them.

A worker ends by writing a marker, which lists its source and cache files. While none of those is
modified or deleted, later launches start no worker.
"""

import hashlib
import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from game.catalog import GAMES
from game.control import precompile
from game.control.level_analysis import load_level_solver
from game.core import daily
from game.core.errors import ArenaError
from game.core.spec import GameSpec
from game.runtime.paths import get_kernel_directory
from game.runtime.worker import WorkerContext, WorkerProcess, lower_priority
from game.services.agents import AgentProvider

MAX_WORKER_COUNT = 2  # each takes about 400 MB
_STAMPED_PACKAGES = ("game", "agents")


def start_compiling(provider: AgentProvider) -> list[WorkerProcess]:
    """Start workers for the games that lack a valid marker. The workers exit with this process."""
    with suppress(OSError):
        get_kernel_directory().mkdir(parents=True, exist_ok=True)
    if not os.access(get_kernel_directory(), os.W_OK):
        return []
    # In the order of the menu, which is also the order of likely use.
    game_ids = [spec.id for spec in GAMES.values() if not spec.is_gym_game]
    worker_count = min(MAX_WORKER_COUNT, os.process_cpu_count() or 1)
    groups = [game_ids[index::worker_count] for index in range(worker_count)]
    return [
        WorkerProcess(_compile_games, provider, group)
        for group in groups
        if not has_valid_marker(group)
    ]


def has_valid_marker(game_ids: Sequence[str]) -> bool:
    try:
        stamps = json.loads(_get_marker_path(game_ids).read_bytes())
        return isinstance(stamps, dict) and stamps == _read_stamps(stamps)
    except OSError, ValueError:
        return False


def write_marker(game_ids: Sequence[str]) -> None:
    """Record that the code which this process has loaded is all that `game_ids` need."""
    from game.runtime.kernel_cache import loaded_paths  # imports Numba

    sources = [
        module.__file__
        for name, module in sys.modules.copy().items()
        if name == "numba" or name.partition(".")[0] in _STAMPED_PACKAGES
    ]
    stamps = _read_stamps(map(str, chain(filter(None, sources), loaded_paths)))
    path = _get_marker_path(game_ids)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(stamps))


def compile_game(provider: AgentProvider, spec: GameSpec) -> None:
    """Run the simulation, shipped agents, oracle and level tools of `spec`, under default rules."""
    rules = spec.rules({})
    precompile.load_simulation(spec, rules)
    for agent in provider.list_agents(spec, rules):
        if agent.is_shipped and not agent.incompatibility:
            precompile.load_agents(provider, spec, rules, [agent.name])[0].close()
    if spec.oracle:
        simulation = spec.make_simulation(rules)
        simulation.reset(0)
        precompile.load_oracle(spec, rules, simulation.get_state())
    if spec.level_format:
        load_level_solver(spec)
    if puzzles := spec.daily_puzzles:
        precompile.load_simulation(spec, spec.rules(puzzles.get_rules(daily.get_today())))


def _compile_games(
    context: WorkerContext, provider: AgentProvider, game_ids: Sequence[str]
) -> None:
    lower_priority()
    for game_id in game_ids:
        with suppress(ArenaError):  # the window reports it if the player opens that game
            compile_game(provider, GAMES[game_id])
    with suppress(OSError):
        write_marker(game_ids)


def _get_marker_path(game_ids: Sequence[str]) -> Path:
    identity = (list(game_ids), sys.version, __file__)
    name = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    return get_kernel_directory() / "markers" / f"{name}.json"


def _read_stamps(paths: Iterable[str]) -> dict[str, list[int]]:
    statuses = {path: Path(path).stat() for path in paths}
    return {path: [status.st_mtime_ns, status.st_size] for path, status in statuses.items()}
