"""`arena serve`, on a free loopback port."""

import asyncio
import json
import socket

import aiohttp
import pytest

from agents.battlesnake.server import MAX_REQUEST_BYTES, AgentServer
from game.battlesnake.spec import BATTLESNAKE


def create_request(body, game_id="game", timeout=10_000, size=11):
    you = {"id": "me", "health": 90, "body": [{"x": x, "y": y} for x, y in body]}
    rival = {"id": "rival", "health": 90, "body": [{"x": 5, "y": 5}] * 3}
    board = {"width": size, "height": size, "snakes": [rival, you], "food": [], "hazards": []}
    return {"game": {"id": game_id, "timeout": timeout}, "turn": 3, "board": board, "you": you}


ONLY_UP = [(0, 0), (1, 0), (2, 0)]
ONLY_RIGHT = [(0, 0), (0, 1), (0, 2)]


def post_concurrently(agent, requests):
    """Return (status, body) for each (path, body) of `requests`, and the server's warnings."""
    warnings = []
    server = AgentServer(BATTLESNAKE, agent, BATTLESNAKE.rules(), 0.002, warnings.append)

    async def post_request(session, path, body):
        data = body if isinstance(body, bytes) else json.dumps(body)
        async with session.post(path, data=data) as response:
            return response.status, await response.text()

    async def post_all():
        async with server.listen_on("127.0.0.1", 0) as url, aiohttp.ClientSession(url) as session:
            async with session.get("/") as response:
                assert (await response.json())["apiversion"] == "1"
            return await asyncio.gather(*(post_request(session, *request) for request in requests))

    return asyncio.run(post_all()), warnings


def test_concurrent_games_get_their_own_moves():
    cases = [(ONLY_UP, "up"), (ONLY_RIGHT, "right")] * 5
    requests = [
        ("/move", create_request(body, str(index), size=7 + index))
        for index, (body, _) in enumerate(cases)
    ]
    responses, warnings = post_concurrently("solver", requests)
    assert responses == [(200, json.dumps({"move": move})) for _, move in cases]
    assert not warnings


def test_malformed_and_oversized_requests_are_refused():
    valid = create_request(ONLY_UP)
    bad_bodies = [
        b"",
        b"{",
        b'{"x":' + b"[" * 100_000,
        [],
        valid | {"you": None},
        valid | {"you": valid["you"] | {"id": "absent"}},
        valid | {"turn": "3"},
        create_request([]),
        create_request([(11, 0)]),
        create_request([(10**30, 0)]),
        create_request(ONLY_UP, size=10**6),
    ]
    requests = [("/move", body) for body in (*bad_bodies, b" " * (MAX_REQUEST_BYTES + 1), valid)]
    requests += [("/start", b"{}"), ("/start", valid), ("/end", valid), ("/other", valid)]
    responses, _ = post_concurrently("random", requests)
    expected = [400] * len(bad_bodies) + [413, 200, 400, 200, 200, 404]
    assert [status for status, _ in responses] == expected


@pytest.mark.parametrize(
    ("statement", "timeout", "warning"),
    [("time.sleep(5)", 100, "deadline"), ("raise KeyError", 10_000, "KeyError")],
)
def test_late_or_failing_agent_gets_a_safe_move(tmp_path, monkeypatch, statement, timeout, warning):
    monkeypatch.setattr("agents.battlesnake.server._WARM_INSTANCE_COUNT", 1)
    (tmp_path / "bot.py").write_text(
        "import time\nclass Bot:\n    def act(self, turn):\n"
        f"        if turn.move: {statement}\n        return 0\n"
    )
    request = create_request(ONLY_UP, timeout=timeout)
    responses, warnings = post_concurrently(f"{tmp_path}/bot.py:Bot", [("/move", request)])
    assert responses == [(200, '{"move": "up"}')]
    assert warning in warnings[0]


def test_occupied_port_is_an_error(arena, monkeypatch):
    monkeypatch.setattr("gc.freeze", lambda: None)
    with socket.create_server(("127.0.0.1", 0)) as occupant:
        result = arena("serve", "--agent", "random", "--port", occupant.getsockname()[1])
    assert result.status == 2 and "Cannot listen on 127.0.0.1" in result.err
