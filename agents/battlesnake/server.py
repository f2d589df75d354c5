"""`arena serve`: an agent behind Battlesnake's HTTP API."""

import asyncio
import gc
import logging
import math
import os
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web
from aiohttp.http import HttpProcessingError

from agents.battlesnake.server_pool import (
    MAX_GAMES,
    MAX_TIMEOUT_SECONDS,
    AgentInstance,
    AgentPool,
    GameKey,
)
from game.battlesnake import protocol
from game.battlesnake.state import MOVE_NAMES
from game.battlesnake.turns import get_legal_actions
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.spec import GameSpec
from game.core.urls import is_url

MAX_REQUEST_BYTES = 262_144
# Fractions of a request's timeout. The rest is left for the network.
SEARCH_FRACTION = 0.5
DEADLINE_FRACTION = 0.75
_WARM_INSTANCE_COUNT = 4
_MAX_WARNING_COUNT = 100
_INFO = {"apiversion": protocol.API_VERSION, "author": "Kiko Arena", "color": "#d9861a"}


class AgentServer:
    """If the agent fails or is late, the reply is a move that avoids walls and bodies."""

    def __init__(
        self,
        spec: GameSpec,
        agent: str,
        rules: Options,
        search_seconds: float | None,
        print_warning: Callable[[str], None],
    ) -> None:
        """Load and warm up `agent`, or raise ArenaError."""
        if is_url(agent):
            raise ArenaError(f"{agent:.60} is already a server. Give --agent a name or a file.")
        if search_seconds is not None and not 0 < search_seconds < math.inf:
            raise ArenaError(f"--search-time must be a positive number, not {search_seconds}.")
        self._search_seconds = search_seconds or math.inf
        self._print_warning = print_warning
        self._warnings: set[str] = set()
        self._pending_move_count = 0
        self._executor = ThreadPoolExecutor(MAX_GAMES)
        self._pool = AgentPool(partial(AgentInstance, spec, agent, rules))
        self._warm_up_agent(spec, rules)

    @asynccontextmanager
    async def listen_on(self, host: str, port: int) -> AsyncIterator[str]:
        """Serve during the block, and yield the base URL."""
        application = web.Application(client_max_size=MAX_REQUEST_BYTES)
        application.router.add_get("/", self._handle_info)
        application.router.add_post("/{action:start|move|end}", self._handle_post)
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, port).start()
            except (OSError, UnicodeError) as error:
                code = getattr(error, "errno", None) or 0  # negative if name resolution failed
                reason = os.strerror(code) if code > 0 else "Unknown address"
                raise ArenaError(f"Cannot listen on {host:.60}, port {port}: {reason}.") from None
            address, bound_port = runner.addresses[0][:2]
            yield f"http://{f'[{address}]' if ':' in address else address}:{bound_port}"
        finally:
            await runner.cleanup()
            self._executor.shutdown(wait=False, cancel_futures=True)
            self._pool.close()

    def _warm_up_agent(self, spec: GameSpec, rules: Options) -> None:
        """Load and compile everything that a move runs, so that the first one is not late."""
        simulation = spec.make_simulation(rules)
        simulation.reset(0)
        state = simulation.get_state()
        keys = [("warm-up", str(index)) for index in range(_WARM_INSTANCE_COUNT)]
        for key in keys:
            self._pool.acquire_instance(key).select_action(key, state, 0, 0, 0)
        for key in keys:
            self._pool.release_instance(key)

    async def _handle_info(self, http_request: web.Request) -> web.Response:
        return web.json_response(_INFO)

    async def _handle_post(self, http_request: web.Request) -> web.Response:
        arrival_time = time.monotonic()
        try:
            request = protocol.parse_request(await http_request.read())
            if request.you is None:
                raise ArenaError("The request has no field `you`.")
            key, action = (request.game.id, request.you.id), http_request.match_info["action"]
            if action == "move":
                move = await self._select_move(key, request, arrival_time)
                return web.json_response({"move": MOVE_NAMES[move]})
        except (ArenaError, web.RequestPayloadError) as error:
            return web.json_response({"error": str(error)}, status=400)
        if action == "end":
            self._pool.release_instance(key)
        return web.json_response({})

    async def _select_move(
        self, key: GameKey, request: protocol.Request, arrival_time: float
    ) -> int:
        state, seat = protocol.parse_state(request), protocol.find_own_seat(request)
        fallback_action = int(get_legal_actions(state, seat).argmax())
        timeout_ms = request.game.timeout or protocol.DEFAULT_TIMEOUT_MS
        timeout = min(timeout_ms / 1000, MAX_TIMEOUT_SECONDS)
        deadline = arrival_time + DEADLINE_FRACTION * timeout
        self._pending_move_count += 1
        # With more searches than cores, short ones leave time for the event loop.
        load = max(self._pending_move_count / (os.process_cpu_count() or 1), 1)
        search_end = arrival_time + min(SEARCH_FRACTION * timeout / load, self._search_seconds)
        select_action = self._pool.acquire_instance(key).select_action
        future = self._executor.submit(select_action, key, state, seat, search_end, deadline)
        action, problem = None, "The agent missed a move's deadline."
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                action = await asyncio.wrap_future(future)
        except TimeoutError:
            pass
        except ValueError as error:  # such as a board of another size than a network's input
            problem = str(error)
        finally:
            self._pending_move_count -= 1
        if action is None:
            self._warn_once(f"{problem} The server replied with a safe move instead.")
        return fallback_action if action is None else action

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings and len(self._warnings) < _MAX_WARNING_COUNT:
            self._warnings.add(message)
            self._print_warning(message)


def run_server(
    server: AgentServer, host: str, port: int, on_listening: Callable[[str], None]
) -> None:
    """Serve until Ctrl-C. `on_listening` receives the base URL."""

    async def serve_forever() -> None:
        async with server.listen_on(host, port) as url:
            on_listening(url)
            await asyncio.Event().wait()

    # aiohttp logs a traceback for each malformed HTTP message, which it answers with status 400.
    logging.getLogger("aiohttp.server").addFilter(_is_server_error)
    gc.freeze()  # a full collection of Numba's objects would delay a reply
    asyncio.run(serve_forever())


def _is_server_error(record: logging.LogRecord) -> bool:
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError | ConnectionError)
