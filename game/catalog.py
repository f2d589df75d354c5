"""The registry of games, from which menus, commands and contract tests are built."""

import re
from collections.abc import Iterator, Mapping
from threading import RLock

import gymnasium

from game.core.errors import ArenaError, make_unknown_value_error
from game.core.spec import GYM_PREFIX, GameSpec
from game.gym_games import library
from game.gym_games.inspection import MAX_ID_LENGTH
from game.runtime.plugins import find_plugins, load_plugin
from game.runtime.shell_quoting import format_command

ENTRY_POINT_GROUP = "kiko_arena.games"


class GameRegistry(Mapping[str, GameSpec]):
    """Specs by id. Plug-ins load on the first iteration, or the first lookup of an unknown id.

    Added `gym:` games come last, and are never imported. A removed one is omitted from iteration,
    but a lookup finds it, because its scores remain.
    """

    def __init__(self) -> None:
        self._specs: dict[str, GameSpec] = {}
        self._has_loaded_plugins = False
        self._lock = RLock()  # reentrant, because a plug-in's module may query the registry

    def __getitem__(self, game_id: str) -> GameSpec:
        if game_id.startswith(GYM_PREFIX) and (spec := library.load_spec(game_id)):
            return spec
        return self._specs.get(game_id) or self._load_plugins()[game_id]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._load_plugins(), *library.list_game_ids()])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def register_game(self, spec: GameSpec) -> None:
        """Add `spec` in this process. Worker processes find only built-in games and plug-ins."""
        if self._specs.get(spec.id) is spec:
            return
        # A challenge code is the id followed by symbols. Its parser ignores case and punctuation.
        if not re.fullmatch("[a-z][a-z0-9]*", spec.id):
            raise ArenaError(f"id must match [a-z][a-z0-9]*, got {spec.id!r}.")
        for other_id in self._specs:
            if other_id.startswith(spec.id) or spec.id.startswith(other_id):
                raise ArenaError(
                    f"id {spec.id!r} and the registered id {other_id!r} would have ambiguous "
                    "challenge codes. Choose an id such that neither is a prefix of the other."
                )
        if spec.gym_id:
            # A string lets `gymnasium.make` read the class's metadata, but cannot bind the spec.
            env = spec.load_entry_point(spec.env) if spec.source_env_id else spec.env
            gymnasium.register(spec.gym_id, env, vector_entry_point=spec.batched_env)
        self._specs[spec.id] = spec

    def _load_plugins(self) -> dict[str, GameSpec]:
        with self._lock:
            if not self._has_loaded_plugins:
                self._has_loaded_plugins = True
                for entry_point in find_plugins(ENTRY_POINT_GROUP).values():
                    load_plugin(entry_point, GameSpec, self._register_plugin)
        return self._specs

    def _register_plugin(self, spec: GameSpec) -> None:
        spec.action_space(spec.rules())  # raises for an env that is not installed
        self.register_game(spec)


GAMES = GameRegistry()
register_game = GAMES.register_game
refresh_game = library.refresh_game
remove_game = library.remove_game


def is_gym_name(name: str) -> bool:
    return name.strip().lower().startswith(GYM_PREFIX)


def find_game(name: str) -> GameSpec:
    """Return the spec of `name`, which the user typed. A `gym:` game is imported and added."""
    if is_gym_name(name):
        return library.add_game(name.strip()[len(GYM_PREFIX) :])
    return get_game(name)


def get_game(game_id: str, rules_version: int | None = None) -> GameSpec:
    """Return the spec of an id that may come from a file, so it imports no code that the id names.

    If this computer does not have `rules_version`, the latest version is returned.
    """
    if not game_id.startswith(GYM_PREFIX):
        if spec := GAMES.get(game_id.strip().lower()):
            return spec
        hint = f"or gym:{game_id if game_id in gymnasium.registry else 'ID'} for a Gymnasium env"
        game_ids = (id for id in GAMES if not id.startswith(GYM_PREFIX))
        raise make_unknown_value_error("game", game_id, [*game_ids, hint])
    if spec := (
        library.load_spec(game_id, rules_version)
        or library.load_spec(game_id)
        or library.add_gymnasium_game(game_id)
    ):
        return spec
    if not game_id.isprintable() or len(game_id) > MAX_ID_LENGTH:
        raise ArenaError(f"{game_id!r:.60} is not the id of a game.")
    raise ArenaError(
        f"{game_id} runs code that you have not named on this computer. If you have it and trust "
        f"it, run: {format_command('arena', 'games', '--add', game_id)}"
    )
