"""Detects an env whose episodes do not follow from the seed and the actions."""

import hashlib
import json
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import gymnasium

from game.core.env_errors import EnvError
from game.core.options import Options
from game.core.spaces import ObservationFlattener
from game.gym_games.record import GymRecord, get_game_directory, write_marker
from game.runtime.env_guard import guard_env

_PROBE_SEEDS = range(5)
_PROBE_STEP_COUNT = 40  # per seed. `record_replay` detects a later divergence.


def is_reproducible(
    record: GymRecord, make_env: Callable[[Options], gymnasium.Env], rules: Options
) -> bool:
    """Return the stored result for `rules`, or else compare two instances of the env."""
    path = _get_marker_path(record, rules)
    with suppress(OSError):
        return path.read_bytes() == b"true"
    with ExitStack() as cleanup:
        envs = [cleanup.enter_context(closing(make_env(rules))) for _ in range(2)]
        result = all(_have_equal_episodes(envs, seed) for seed in _PROBE_SEEDS)
    write_marker(path, json.dumps(result))
    return result


def mark_irreproducible(record: GymRecord, rules: Options) -> None:
    write_marker(_get_marker_path(record, rules), json.dumps(False))


def _get_marker_path(record: GymRecord, rules: Options) -> Path:
    key = json.dumps([record.rules_version, record.module_checksum, dict(rules)], sort_keys=True)
    digest = hashlib.sha256(key.encode()).hexdigest()
    return get_game_directory(record.id) / "reproducible" / digest


def _have_equal_episodes(envs: list[gymnasium.Env], seed: int) -> bool:
    """Step `envs` alternately, as a race does, which also exposes a shared global generator."""
    flatten = ObservationFlattener(envs[0].observation_space)
    action_space = deepcopy(envs[0].action_space)
    action_space.seed(seed)

    def summarize_step(observation: Any, *other_values: Any) -> tuple:
        return flatten(observation).tobytes(), *map(float, other_values[:-1])  # omits the info

    # An exception is no evidence of randomness. The game that causes it reports it.
    with suppress(EnvError), guard_env("", ""):
        if len({summarize_step(*env.reset(seed=seed)) for env in envs}) > 1:
            return False
        for _ in range(_PROBE_STEP_COUNT):
            action = action_space.sample()
            first, second = (summarize_step(*env.step(deepcopy(action))) for env in envs)
            if first != second:
                return False
            if any(first[-2:]):  # terminated or truncated
                break
    return True
