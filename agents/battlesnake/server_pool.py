"""The instances of a served agent, one for each snake of each running game."""

import threading
import time
from collections.abc import Callable

from agents.battlesnake.player import SearchPlayer
from agents.loading import load_entrant
from game.battlesnake.state import BattlesnakeState
from game.battlesnake.turns import build_turn
from game.core.match import Entrant, hash_turn
from game.core.options import Options
from game.core.player import ManagedPlayer
from game.core.spec import GameSpec
from game.envs.user_functions import load_observation_function

MAX_TIMEOUT_SECONDS = 10.0  # a request's longer timeout is reduced to this
MAX_GAMES = 64  # beyond it, the least recently used game gives up its instance

type GameKey = tuple[str, str]  # the game's id and the snake's id


class AgentInstance:
    """Selects moves in worker threads, one at a time. The first call loads the agent."""

    def __init__(self, spec: GameSpec, agent: str, rules: Options) -> None:
        self._spec, self._agent, self._rules = spec, agent, rules
        self.entrant: Entrant | None = None
        self._game_key: GameKey | None = None
        self._lock = threading.Lock()

    def select_action(
        self, key: GameKey, state: BattlesnakeState, seat: int, search_end: float, deadline: float
    ) -> int | None:
        """Return an action, or None if an earlier call is still running at `deadline`.

        A search stops at `search_end`. Both times are on the clock of `time.monotonic`.
        """
        if not self._lock.acquire(timeout=max(deadline - time.monotonic(), 0)):
            return None
        try:
            player = (self.entrant or self._load_entrant()).player
            if key != self._game_key and isinstance(player, ManagedPlayer):
                player.reset(0)
            self._game_key = key
            turn = build_turn(state, seat, self._options, self._observation_function)
            turn.luck = hash_turn(hash(key), seat, turn.move)
            if isinstance(player, SearchPlayer):
                player.time_limit = max(search_end - time.monotonic(), 0.001)
            while (action := player.act(turn)) is None:
                pass  # a subprocess's `act` waits briefly, and raises at its own timeout
            return action
        finally:
            self._lock.release()

    def _load_entrant(self) -> Entrant:
        spec, rules = self._spec, self._rules
        entrant = load_entrant(spec, self._agent, rules, MAX_TIMEOUT_SECONDS, print_tracebacks=True)
        self._options = spec.resolve_options({**entrant.options, **rules})
        self._observation_function = load_observation_function(spec, self._options)
        self.entrant = entrant
        return entrant


class AgentPool:
    """Keeps a game on one instance, since an agent can be stateful. It is not thread-safe."""

    def __init__(self, create_instance: Callable[[], AgentInstance]) -> None:
        self._create_instance = create_instance
        self._idle_instances: list[AgentInstance] = []
        self._game_instances: dict[GameKey, AgentInstance] = {}  # least recently used first

    def acquire_instance(self, key: GameKey) -> AgentInstance:
        if key not in self._game_instances and len(self._game_instances) >= MAX_GAMES:
            self.release_instance(next(iter(self._game_instances)))
        instance = self._game_instances.pop(key, None) or (
            self._idle_instances.pop() if self._idle_instances else self._create_instance()
        )
        self._game_instances[key] = instance
        return instance

    def release_instance(self, key: GameKey) -> None:
        if instance := self._game_instances.pop(key, None):
            self._idle_instances.append(instance)

    def close(self) -> None:
        for instance in (*self._idle_instances, *self._game_instances.values()):
            if instance.entrant:
                instance.entrant.close()
