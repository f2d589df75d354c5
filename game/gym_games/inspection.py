"""From the text that a user typed to a record, by importing and inspecting the env."""

import ast
import inspect
import re
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from importlib.machinery import PathFinder
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import gymnasium
from gymnasium.envs.registration import find_highest_version, get_env_id, parse_env_id
from msgspec.structs import replace

from game.core.errors import ArenaError
from game.core.spaces import describe_env
from game.core.spec import GYM_PREFIX
from game.gym_games import source
from game.gym_games.keywords import convert_to_json, list_parameters, make_rule_options
from game.gym_games.record import GymRecord, get_record_path, read_record
from game.runtime.env_guard import guard_env
from game.runtime.imports import find_imported_files
from game.runtime.user_code import store_code

MAX_ID_LENGTH = 200

_REGISTERED_NAME = re.compile(r"(?:(?P<module>\w+(?:\.\w+)*):)?(?P<env_id>(?:[\w-]+/)?[\w.-]+)")
_GYMNASIUM_PACKAGES = tuple(
    f"gymnasium.envs.{name}." for name in ("classic_control", "toy_text", "box2d")
)
_PRESET_ENTRY_POINT = "game.draw.presets:get_preset_fields"


def inspect_name(name: str) -> GymRecord:
    """Return the record of `gym:name`. This imports code, so the user must have typed `name`."""
    file_name, _, class_name = name.rpartition(":")
    if file_name.endswith(".py") and class_name.isidentifier():
        path = Path(file_name).expanduser()
        known = read_record(get_record_path(_get_file_game_id(path, class_name)))
        if known and file_name == path.name and not path.exists():  # typed in another directory
            return inspect_again(known)
        return _inspect_file(path, class_name)
    match = _REGISTERED_NAME.fullmatch(name)
    if not match or name.endswith(".py") or file_name.endswith(".py"):
        raise ArenaError(
            f"Write {GYM_PREFIX + name!r:.80} as gym:ID, gym:MODULE:ID or gym:FILE.py:CLASS, "
            "such as gym:Acrobot-v1 or gym:my_env.py:MyEnv."
        )
    return _inspect_registered(match["module"] or "", match["env_id"])


def inspect_again(record: GymRecord) -> GymRecord:
    """Return the record of a file's present code, or `record` if only the stored copy remains."""
    file_name, _, class_name = record.id.removeprefix(GYM_PREFIX).rpartition(":")
    path = Path(record.directory, file_name)
    return _inspect_file(path, class_name) if record.reference and path.is_file() else record


def is_part_of_gymnasium(env_id: str) -> bool:
    """Return whether creating `env_id` runs only Gymnasium's own code."""
    env_spec = gymnasium.registry.get(env_id)
    return env_spec is not None and str(env_spec.entry_point).startswith(_GYMNASIUM_PACKAGES)


def _get_file_game_id(path: Path, class_name: str) -> str:
    """The id omits the directory, so that it is the same on every computer."""
    return f"{GYM_PREFIX}{path.name}:{class_name}"


def _inspect_file(path: Path, class_name: str) -> GymRecord:
    directory = path.absolute().parent
    record = GymRecord(
        id=_get_file_game_id(path, class_name),
        title=class_name,
        reference=store_code(f"{path}:{class_name}", directory),
        rules_version=_compute_code_checksum(path.absolute()),
        directory=str(directory),
    )
    factory = source.load_factory(record)
    limits = (s.max_episode_steps for s in gymnasium.registry.values() if s.entry_point is factory)
    return _complete_record(replace(record, step_limit=next(limits, None)), {})


def _compute_code_checksum(path: Path) -> int:
    """Return a positive checksum of the code, which comments and formatting do not affect."""
    checksum = 0
    for source_path in sorted(find_imported_files(path)):
        content = source_path.read_bytes()
        try:
            content = ast.unparse(ast.parse(content)).encode(errors="replace")
        except SyntaxError, ValueError:  # in a module that is imported conditionally
            content = content.replace(b"\r", b"")
        checksum = zlib.crc32(content, checksum)
    return checksum or 1


def _compute_module_checksum(factory: Callable[..., Any]) -> int:
    with suppress(OSError, TypeError):  # it has no source file
        return zlib.crc32(Path(inspect.getfile(factory)).read_bytes())
    return 0


def _inspect_registered(module: str, env_id: str) -> GymRecord:
    prefix = GYM_PREFIX + (module and f"{module}:")
    known = read_record(get_record_path(prefix + env_id))
    is_local = module and PathFinder.find_spec(module.partition(".")[0], [str(Path.cwd())])
    directory = str(Path.cwd()) if is_local else known.directory if known else ""
    record = GymRecord(id=prefix + env_id, title=env_id, module=module, directory=directory)
    source.import_env_module(record)
    namespace, name, version = parse_env_id(env_id)
    if version is None:
        env_id = get_env_id(namespace, name, find_highest_version(namespace, name))
    record = replace(record, id=prefix + env_id, env_id=env_id, title=env_id.rpartition("/")[2])
    env_spec = source.load_env_spec(record)
    if env_id.startswith("Arena/"):
        raise ArenaError(f"{env_id} is a built-in game. `arena games` lists its id.")
    return _complete_record(replace(record, step_limit=env_spec.max_episode_steps), env_spec.kwargs)


def _complete_record(record: GymRecord, registered_keywords: dict[str, Any]) -> GymRecord:
    """Add the constructor's keywords and the preset, after checking that the env can be used."""
    if len(record.id) > MAX_ID_LENGTH:
        raise ArenaError(f"A game's id has at most {MAX_ID_LENGTH} characters. Shorten its name.")
    factory = source.load_factory(record)
    parameters = list_parameters(factory)
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    defaults |= registered_keywords
    accepts_render_mode = "render_mode" in defaults
    defaults.pop("render_mode", None)
    record = replace(
        record,
        keywords={name: convert_to_json(value) for name, value in defaults.items()},
        required_keywords=[n for n, p in parameters.items() if defaults.get(n) is p.empty],
        tuple_keywords=[name for name, value in defaults.items() if isinstance(value, tuple)],
        accepts_render_mode=accepts_render_mode,
        module_checksum=0 if record.reference else _compute_module_checksum(factory),
    )
    get_preset_fields = resolve_name(_PRESET_ENTRY_POINT)
    if record.required_keywords:  # the env cannot be created yet
        placeholder: gymnasium.Env = gymnasium.Env()
        placeholder.action_space = gymnasium.spaces.Discrete(1)
        placeholder.metadata = getattr(factory, "metadata", {})
        return replace(record, preset=get_preset_fields(placeholder))
    env = source.make_env(record, {o.name: o.default for o in make_rule_options(record)})
    describe_env(env)  # raises for unsupported observations
    with guard_env(record.title, "to start"), closing(env):
        return replace(record, preset=get_preset_fields(env))
