"""A player that gets its moves from a Battlesnake server."""

import asyncio
import json
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

import msgspec

from agents.battlesnake.client_session import Response, get_session
from game.battlesnake import protocol
from game.battlesnake.state import MOVE_NAMES, BattlesnakeState
from game.core.errors import ArenaError
from game.core.player import RemotePlayer, ReplyStats, Roster, Turn
from game.records.names import sanitize_text

INFO_TIMEOUT_SECONDS = 5.0  # the minimum for `GET /`, which also opens the connection
_POLL_TIMEOUT_SECONDS = 0.001
_MAX_TIMEOUT_SECONDS = 86_400


class HttpBot(RemotePlayer):
    """After any fault it repeats its last move, as the protocol specifies."""

    def __init__(self, url: str, move_timeout: float | None = None) -> None:
        """Request the bot's details, and raise ArenaError if that fails."""
        self.url, self.stats = url, ReplyStats()
        self._timeout = min(
            move_timeout or protocol.DEFAULT_TIMEOUT_MS / 1000, _MAX_TIMEOUT_SECONDS
        )
        self._session = get_session()
        self._request_lock = asyncio.Lock()  # keeps /start, /move and /end in order
        self._roster: Roster | None = None
        self._last_turn: Turn | None = None  # None before /start and after /end
        self._pending_response: Future[Response] | None = None
        self._action = 0
        self.customizations = self._fetch_customizations()

    def join_episode(self, roster: Roster) -> None:
        self.close()
        self._roster, self.stats, self.shout = roster, ReplyStats(), ""

    def submit_turn(self, turn: Turn) -> None:
        if turn is self._last_turn:
            return
        body = self._encode_request(turn.state, turn.seat)
        if self._last_turn is None:
            self._post_request("start", body)
        self._last_turn, self._pending_response = turn, self._post_request("move", body)

    def act(self, turn: Turn) -> int | None:
        self.submit_turn(turn)
        if future := self._pending_response:
            if not wait([future], _POLL_TIMEOUT_SECONDS).done:
                return None
            self._pending_response = None
            action = self._read_response(future.result())
            self._action = turn.state.snakes[turn.seat].heading if action is None else action
        return self._action

    def end_episode(self, state: Any) -> None:
        if turn := self._last_turn:
            self._last_turn = self._pending_response = None
            self._post_request("end", self._encode_request(state, turn.seat))

    def close(self) -> None:
        """Send /end for an abandoned episode."""
        if self._last_turn:
            self.end_episode(self._last_turn.state)

    def _fetch_customizations(self) -> protocol.Customizations:
        timeout = max(self._timeout, INFO_TIMEOUT_SECONDS)
        request = self._session.send_request(f"{self.url}/", None, timeout)
        response = self._session.submit_task(request).result()
        if response.fault:
            raise ArenaError(
                f"The bot at {self.url} is unreachable: {response.detail}. "
                "Start it, and check the URL."
            )
        if (info := _parse_object(response.body)) is None:
            raise ArenaError(f"{self.url} is not a Battlesnake: GET / returned no JSON object.")
        return protocol.Customizations(
            **{
                name: sanitize_text(value[:64])
                for name in protocol.Customizations.__struct_fields__
                if isinstance(value := info.get(name), str) and value
            }
        )

    def _encode_request(self, state: BattlesnakeState, seat: int) -> bytes:
        if roster := self._roster:
            game_id = roster.episode_id
            snake_infos = list(map(_get_snake_info, roster.names, roster.players, strict=True))
        else:  # `act` was called without an `Episode`
            game_id = f"game-{id(self):x}"
            snake_infos = [protocol.SnakeInfo(f"Snake {n + 1}") for n in range(len(state.snakes))]
        timeout_ms = max(1, round(self._timeout * 1000))
        request = protocol.build_request(state, seat, game_id, snake_infos, timeout_ms)
        return msgspec.json.encode(request)

    def _post_request(self, path: str, body: bytes) -> Future[Response]:
        async def send_in_order() -> Response:
            async with self._request_lock:
                return await self._session.send_request(f"{self.url}/{path}", body, self._timeout)

        return self._session.submit_task(send_in_order())

    def _read_response(self, response: Response) -> int | None:
        """Record `response` in `stats`, and return its action, or None for a fault."""
        self.stats.latencies_ms.append(response.latency_seconds * 1000)
        self.shout = ""
        reply = {} if response.fault else _parse_object(response.body) or {}
        move, shout = reply.get("move"), reply.get("shout")
        if move not in MOVE_NAMES:
            fault = response.fault or ("move" if isinstance(move, str) else "json")
            self.stats.fault_counts[fault] += 1
            return None
        if isinstance(shout, str):
            self.shout = sanitize_text(shout[: protocol.MAX_SHOUT_LENGTH])
        return MOVE_NAMES.index(move)


def _get_snake_info(name: str, player: object) -> protocol.SnakeInfo:
    if not isinstance(player, HttpBot):
        return protocol.SnakeInfo(name)
    latency_ms = round(sum(player.stats.latencies_ms[-1:]))
    return protocol.SnakeInfo(name, latency_ms, player.shout, player.customizations)


def _parse_object(body: bytes) -> dict[str, Any] | None:
    """Return the JSON object in `body`, or None.

    Unlike msgspec, `json` accepts a shout that was cut within a character, as the official engine
    does.
    """
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(body.decode(errors="replace")), dict):
            return value
    return None
