"""Seeded mutations of requests, replies and logs give a result or an ArenaError, and no other."""

import json
import random
from collections import Counter

from agents.battlesnake.server_pool import AgentInstance
from agents.loading import load_entrant
from game.battlesnake import protocol, simulate_turn
from game.battlesnake.spec import BATTLESNAKE
from game.battlesnake.state import MOVE_NAMES
from game.core.errors import ArenaError
from game.core.match import Episode
from game.records.log_import import load_game_log
from game.records.playback import Playback
from tests.support.battlesnake_logs import play_logged_game
from tests.support.http_bots import run_mock_bot

VALUES = [None, True, -1, 0, 1, 6, 7, 64, 65, 2**15, 2**70, 0.5, "", "up", "\ud800", [], {}, [[]]]


def list_slots(value):
    """Return each (container, key) within the parsed JSON `value`."""
    if not isinstance(value, dict | list):
        return []
    keys = value if isinstance(value, dict) else range(len(value))
    return [slot for key in keys for slot in [(value, key), *list_slots(value[key])]]


def mutate_json(text, rng):
    """Return `text` as bytes, with a value replaced, removed or repeated, or a byte changed."""
    document = json.loads(text)
    container, key = rng.choice(list_slots(document))
    match rng.randrange(5):
        case 0:
            content = bytearray(text.encode())
            content[rng.randrange(len(content))] = rng.randrange(256)
            return bytes(content)
        case 1:
            del container[key]
        case 2 if isinstance(container, list):
            container += [container[key]] * rng.choice([1, 200])
        case _:
            container[key] = rng.choice(VALUES)
    return json.dumps(document).encode()


def count_results(function, inputs):
    results = Counter()
    for value in inputs:
        try:
            function(value)
        except ArenaError:
            results["refused"] += 1
        else:
            results["accepted"] += 1
    return results


def test_a_mutated_request_is_refused_or_played():
    rng, lines = random.Random(0), play_logged_game("royale")[0][1:8]
    instance = AgentInstance(BATTLESNAKE, "rookie", BATTLESNAKE.rules())

    def play_request(body):
        request = protocol.parse_request(body)
        assert len(simulate_turn(body, {})["snakes"]) <= len(request.board.snakes)
        state, seat = protocol.parse_state(request), protocol.find_own_seat(request)
        assert instance.select_action(("", ""), state, seat, 0, 0) in range(len(MOVE_NAMES))

    results = count_results(play_request, (mutate_json(rng.choice(lines), rng) for _ in range(300)))
    assert min(results["accepted"], results["refused"]) > 50


def test_a_mutated_reply_is_a_move_or_a_counted_fault():
    rng, reply = random.Random(0), '{"move": "up", "shout": "Hello", "extra": [1]}'
    rules = BATTLESNAKE.rules({"snakes": 1, "ruleset": "wrapped", "size": 25, "move_limit": 90})
    with run_mock_bot(lambda request: (200, mutate_json(reply, rng))) as bot:
        entrant = load_entrant(BATTLESNAKE, bot.url, rules, 60)
        episode = Episode(BATTLESNAKE, rules, 0, [entrant])
        while not episode.finished:
            episode.run_steps(1)
            assert len(entrant.player.shout.encode()) < 20
    assert episode.actions == [[MOVE_NAMES.index("up")] * 90]
    assert entrant.player.stats.fault_counts.keys() == {"json", "move"}


def test_a_mutated_log_is_refused_or_replayed(tmp_path):
    rng, path = random.Random(0), tmp_path / "game.jsonl"
    lines = play_logged_game("royale")[0][:5]

    def replay_log(line_index):
        content = [line.encode() for line in lines]
        content[line_index] = mutate_json(lines[line_index], rng)
        path.write_bytes(b"\n".join(content))
        replay = load_game_log(path)
        assert Playback(replay).seek(replay.move_count)[0].after.moves == replay.move_count

    results = count_results(replay_log, (rng.randrange(1, len(lines)) for _ in range(100)))
    assert min(results["accepted"], results["refused"]) > 20
