"""A configurable Battlesnake server on a free loopback port, which records its requests."""

import json
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


def encode_move(move, **fields):
    return 200, json.dumps({"move": move, **fields}).encode()


def move_in_circle(request):
    return encode_move(("up", "right", "down", "left")[request["turn"] % 4])


def wait_until(condition, timeout=20):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "condition is still false at the timeout"
        time.sleep(0.002)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append((self.path, None))
        self._send_reply(*self.server.info_reply)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, request))
        self.server.client_addresses.add(self.client_address)
        reply = self.server.reply_to_move(request) if self.path.endswith("/move") else (200, b"")
        if reply is None:
            self.close_connection = True
        else:
            self._send_reply(*reply)

    def _send_reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", "/redirected")
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *arguments):
        pass


class MockBot(ThreadingHTTPServer):
    """`reply_to_move(request)` returns (status, body), or None to close the connection."""

    def __init__(self, reply_to_move, info_reply):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply_to_move, self.info_reply = reply_to_move, info_reply
        self.requests, self.client_addresses = [], set()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def get_bodies(self, path):
        return [body for request_path, body in self.requests if request_path == path]


@contextmanager
def run_mock_bot(reply_to_move=move_in_circle, info_reply=(200, b'{"color": "#123456"}')):
    with MockBot(reply_to_move, info_reply) as bot:
        Thread(target=bot.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield bot
        finally:
            bot.shutdown()
