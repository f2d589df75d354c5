"""The HTTP client that all bots share: one event loop in a background thread, and its pool."""

import asyncio
import atexit
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import cache
from typing import Any

import aiohttp

MAX_REPLY_BYTES = 65_536
_EXIT_TIMEOUT_SECONDS = 1.0  # for the requests that are pending at exit, such as /end
_JSON_HEADERS = {"Content-Type": "application/json"}
_CREATION_LOCK = threading.Lock()


@dataclass(frozen=True)
class Response:
    latency_seconds: float
    body: bytes = b""
    fault: str | None = None  # "timeout", "connection", "status" or "oversized"
    detail: str = ""  # the cause of `fault`, for an error message


class ClientSession:
    """Keeps connections alive. It follows no redirect, and uses no proxy and no cookie."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._pending_futures: set[Future[Any]] = set()
        threading.Thread(target=self._loop.run_forever, name="HTTP bots", daemon=True).start()
        self._session = self.submit_task(self._create_session()).result()
        atexit.register(self.close)

    def submit_task[Result](self, coroutine: Coroutine[Any, Any, Result]) -> Future[Result]:
        """Run `coroutine` on the event loop. Any thread may call this."""
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        self._pending_futures.add(future)
        future.add_done_callback(self._pending_futures.discard)
        return future

    async def send_request(self, url: str, body: bytes | None, timeout: float) -> Response:
        """POST `body`, or GET if it is None. `timeout` covers the whole round trip."""
        start_time = self._loop.time()
        content, fault, detail = b"", None, ""
        try:
            async with asyncio.timeout(timeout):
                content = await self._fetch_body(url, body)
        except TimeoutError:
            fault, detail = "timeout", f"no reply within {timeout:g} s"
        except _ReplyError as error:
            fault, detail = error.args
        except (aiohttp.ClientError, OSError) as error:
            fault, detail = "connection", _describe_error(error)
        return Response(min(self._loop.time() - start_time, timeout), content, fault, detail)

    def close(self) -> None:
        wait(self._pending_futures.copy(), _EXIT_TIMEOUT_SECONDS)
        wait([self.submit_task(self._session.close())], _EXIT_TIMEOUT_SECONDS)

    async def _create_session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            trust_env=False,
        )

    async def _fetch_body(self, url: str, body: bytes | None) -> bytes:
        method, headers = ("GET", {}) if body is None else ("POST", _JSON_HEADERS)
        async with self._session.request(
            method, url, data=body, headers=headers, allow_redirects=False
        ) as response:
            if response.status != 200:
                note = " (redirects are not followed)" * (300 <= response.status < 400)
                raise _ReplyError("status", f"status {response.status}{note}")
            content = bytearray()
            async for chunk in response.content.iter_chunked(MAX_REPLY_BYTES):
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise _ReplyError("oversized", f"a reply over {MAX_REPLY_BYTES:,} bytes")
            return bytes(content)


class _ReplyError(Exception):
    """Its arguments are a `Response`'s `fault` and `detail`."""


def _describe_error(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "unknown host"
    if isinstance(error, aiohttp.ClientSSLError):
        return "TLS failed"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    return "no valid HTTP response"


_create_session = cache(ClientSession)


def get_session() -> ClientSession:
    """Return this process's session, which the first call creates."""
    with _CREATION_LOCK:
        return _create_session()
