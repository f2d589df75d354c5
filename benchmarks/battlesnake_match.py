"""Standard 11 x 11 duels between a searching agent and an HTTP bot, at equal time a move.

python benchmarks/battlesnake_match.py http://127.0.0.1:8000 --pid PID --move-time 0.01

Start the bot first, with its own search limited to --move-time. Each seed is played from both
seats. The two sides think one after the other, so they can share one core. The report has the CPU
time that each side used, which for the bot is that of the process --pid. A late reply is
awaited, and a failed one ends the match.
"""

import argparse
import time
from collections import Counter
from http import HTTPStatus
from http.client import HTTPConnection
from urllib.parse import urlsplit

import msgspec
import psutil

from agents.battlesnake.player import SearchPlayer
from agents.evaluation.agent_summary import compute_wilson_interval
from agents.loading import load_entrant
from game.battlesnake import protocol
from game.battlesnake.spec import BATTLESNAKE
from game.battlesnake.state import MOVE_NAMES
from game.core.player import Turn
from game.core.seeds import FIRST_TEST_SEED

SNAKE_INFOS = [protocol.SnakeInfo("first"), protocol.SnakeInfo("second")]


class Match:
    """It blocks on the bot's socket, because polling would take CPU time from the bot."""

    def __init__(self, agent: str, url: str, move_time: float) -> None:
        self._simulation = BATTLESNAKE.make_simulation(BATTLESNAKE.rules())
        player = load_entrant(BATTLESNAKE, agent, BATTLESNAKE.rules()).player
        assert isinstance(player, SearchPlayer), f"{agent} does not search"
        self._player, player.time_limit = player, move_time
        self._simulation.reset(0)
        player.act(self._simulation.get_turn(0))  # loads the compiled code
        self._url = urlsplit(url.rstrip("/"))
        self._connection = HTTPConnection(self._url.netloc, timeout=60)
        self.move_count = 0
        self.agent_cpu_seconds = 0.0
        self.bot_endings = Counter[str | None]()

    def play_game(self, seed: int, seat: int) -> str:
        """Return "win", "loss" or "draw" for the agent, which has `seat`."""
        simulation, game_id = self._simulation, f"{seed}-{seat}"
        simulation.reset(seed)
        self._post_request("start", game_id, simulation.get_turn(1 - seat))
        while not simulation.finished:
            turn = simulation.get_turn(seat)
            start_time = time.process_time()
            action = self._player.act(turn)
            self.agent_cpu_seconds += time.process_time() - start_time
            reply = self._post_request("move", game_id, simulation.get_turn(1 - seat))
            move = msgspec.json.decode(reply)["move"]
            simulation.step({seat: action, 1 - seat: MOVE_NAMES.index(move)})
            self.move_count += 1
        self._post_request("end", game_id, simulation.get_turn(1 - seat))
        endings = [outcome.ending for outcome in simulation.get_outcomes()]
        self.bot_endings[endings[1 - seat]] += 1
        if "survived" not in endings:
            return "draw"
        return "win" if endings[seat] == "survived" else "loss"

    def _post_request(self, action: str, game_id: str, turn: Turn) -> bytes:
        request = protocol.build_request(
            turn.state, turn.seat, game_id, SNAKE_INFOS, protocol.DEFAULT_TIMEOUT_MS
        )
        body, headers = msgspec.json.encode(request), {"Content-Type": "application/json"}
        self._connection.request("POST", f"{self._url.path}/{action}", body, headers)
        response = self._connection.getresponse()
        if response.status != HTTPStatus.OK:
            raise SystemExit(f"The bot answered /{action} with status {response.status}.")
        return response.read()


def get_cpu_seconds(pid: int) -> float:
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("url")
    parser.add_argument("--pid", type=int, required=True, help="the bot's process id")
    parser.add_argument("--agent", default="champion")
    parser.add_argument("--move-time", type=float, default=0.01, metavar="SECONDS")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--seed", type=int, default=FIRST_TEST_SEED, help="of the first two games")
    arguments = parser.parse_args()
    match, counts = Match(arguments.agent, arguments.url, arguments.move_time), Counter[str]()
    initial_cpu_seconds = get_cpu_seconds(arguments.pid)
    for index in range(arguments.games):
        counts[match.play_game(arguments.seed + index // 2, index % 2)] += 1
        bot_cpu_seconds = get_cpu_seconds(arguments.pid) - initial_cpu_seconds
        print(
            f"{counts['win']} wins, {counts['loss']} losses, {counts['draw']} draws in "
            f"{match.move_count:,} turns. CPU time a move: "
            f"{arguments.agent} {1000 * match.agent_cpu_seconds / match.move_count:.2f} ms, "
            f"the bot {1000 * bot_cpu_seconds / match.move_count:.2f} ms",
            flush=True,
        )
    print(f"The bot's endings: {dict(match.bot_endings.most_common())}")
    if decided_count := counts["win"] + counts["loss"]:
        low, high = compute_wilson_interval(counts["win"], decided_count)
        rate = counts["win"] / decided_count
        print(f"Won {rate:.1%} of the decided games (95% interval: {low:.1%} to {high:.1%}).")


if __name__ == "__main__":
    main()
