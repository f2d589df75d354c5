"""HTTP bots as agents: in episodes, in commands and in the window."""

import json
import signal
import socket
from threading import Barrier, Event

import pytest

from agents.loading import load_entrant
from game.battlesnake import simulate_turn
from game.battlesnake.spec import BATTLESNAKE
from game.battlesnake.state import MOVE_NAMES
from game.core.errors import ArenaError
from game.core.match import Episode
from game.core.urls import validate_url
from game.records.replay import record_replay, verify_replay
from game.records.replay_file import load_replay, save_replay
from game.ui.scenes.setup import SetupScene
from tests.support.http_bots import encode_move, move_in_circle, run_mock_bot, wait_until
from tests.support.window_driver import WindowDriver

LONG_TIMEOUT = 30


def create_episode(*agents, move_timeout=LONG_TIMEOUT, **overrides):
    rules = BATTLESNAKE.rules({"snakes": len(agents), "move_limit": 6, **overrides})
    entrants = [load_entrant(BATTLESNAKE, agent, rules, move_timeout) for agent in agents]
    return Episode(BATTLESNAKE, rules, 0, entrants)


def test_bot_receives_the_protocols_requests_on_one_connection():
    with run_mock_bot() as bot:
        create_episode(f"{bot.url}/base/", ruleset="royale").play_out()
        wait_until(lambda: bot.get_bodies("/base/end"))
    paths = [path.removeprefix("/base/") for path, _ in bot.requests]
    assert paths == ["", "start", *["move"] * 6, "end"]
    assert len(bot.client_addresses) == 1
    start, *moves, end = (body for _, body in bot.requests[1:])
    assert [request["turn"] for request in (start, *moves, end)] == [0, *range(7)]
    assert start["game"] == end["game"]
    assert start["game"] | {"id": ""} == {
        "id": "",
        "map": "royale",
        "timeout": 30_000,
        "source": "custom",
        "ruleset": {
            "name": "royale",
            "version": "kiko-arena",
            "settings": {
                "foodSpawnChance": 15,
                "minimumFood": 1,
                "hazardDamagePerTurn": 14,
                "hazardMap": "",
                "hazardMapAuthor": "",
                "royale": {"shrinkEveryNTurns": 25},
                "squad": dict.fromkeys(
                    ("allowBodyCollisions", "sharedElimination", "sharedHealth", "sharedLength"),
                    False,
                ),
            },
        },
    }
    head = start["you"]["head"]
    assert start["board"]["snakes"] == [start["you"]]
    assert start["you"] == {
        "id": "snake-0",
        "name": f"{bot.url}/base",
        "latency": "0",
        "health": 100,
        "body": [head] * 3,
        "head": head,
        "length": 3,
        "shout": "",
        "squad": "",
        "customizations": {"color": "#123456", "head": "default", "tail": "default"},
    }
    assert moves[1]["you"]["head"] == {"x": head["x"], "y": head["y"] + 1}


def test_requests_are_concurrent_and_relay_shouts_as_text():
    barrier = Barrier(2, timeout=10)

    def reply_together(request):
        barrier.wait()
        return encode_move("up", shout="\x1b[2J" + "a" * 300)

    with run_mock_bot(reply_together) as bot:
        episode = create_episode(bot.url, bot.url, move_limit=2, ruleset="wrapped")
        episode.play_out()
    assert not any(entrant.player.stats.fault_counts for entrant in episode.entrants)
    assert len({request["game"]["id"] for request in bot.get_bodies("/move")}) == 1
    shouts = [snake["shout"] for snake in bot.get_bodies("/move")[-1]["board"]["snakes"]]
    assert shouts == ["\N{REPLACEMENT CHARACTER}[2J" + "a" * 252] * 2


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ((500, b'{"move": "down"}'), "status"),
        ((307, b""), "status"),
        ((200, b"down"), "json"),
        ((200, b'{"move": 3}'), "json"),
        ((200, b'{"move": "\xff"}'), "move"),
        ((200, b'{"shout": ' + b"[" * 30_000), "json"),
        (encode_move("DOWN"), "move"),
        (encode_move("down", shout="a" * 100_000), "oversized"),
        (None, "connection"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_fault_repeats_the_last_move(reply, fault):
    with run_mock_bot(lambda r: encode_move("left") if r["turn"] == 1 else reply) as bot:
        episode = create_episode(bot.url, ruleset="wrapped", move_limit=3)
        episode.play_out()
    assert [MOVE_NAMES[action] for action in episode.actions[0]] == ["up", "left", "left"]
    assert episode.entrants[0].player.stats.fault_counts == {fault: 2}
    assert "/redirected" not in dict(bot.requests)


def test_polling_does_not_wait_and_a_timeout_is_counted():
    release = Event()
    with run_mock_bot(lambda request: release.wait(20) and encode_move("left")) as bot:
        waiting_episode = create_episode(bot.url)
        assert not waiting_episode.try_step()
        episode = create_episode(bot.url, move_timeout=0.02, move_limit=1)
        episode.play_out()
        release.set()
        waiting_episode.run_steps(1)
    assert episode.actions == [[MOVE_NAMES.index("up")]]
    assert episode.entrants[0].player.stats.fault_counts == {"timeout": 1}
    assert waiting_episode.actions == [[MOVE_NAMES.index("left")]]


def test_eliminated_bot_receives_the_end():
    with run_mock_bot(lambda request: encode_move("up")) as bot:
        create_episode(bot.url, move_limit=20).play_out()
        wait_until(lambda: bot.get_bodies("/end"))
    (end,) = bot.get_bodies("/end")
    assert (end["board"]["snakes"], end["you"]["head"]["y"]) == ([], 11)


def test_proxy_variables_are_ignored(monkeypatch):
    with run_mock_bot() as bot, run_mock_bot() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        create_episode(bot.url).play_out()
    assert bot.requests and not proxy.requests


def test_unreachable_bot_is_an_error(arena):
    with socket.socket() as reserved:  # bound, and not listening
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        result = arena("tournament", "battlesnake", "--agent", url, "--agent", "random")
    assert result.status == 2 and f"{url} is unreachable" in result.err
    with run_mock_bot(info_reply=(200, b"<html>")) as bot:
        assert "not a Battlesnake" in arena("eval", "battlesnake", "--agent", bot.url).err
        assert "no HTTP protocol" in arena("eval", "snake", "--agent", bot.url).err
    assert len(bot.requests) == 1


@pytest.mark.parametrize(
    "text",
    ["", "a:80", "ftp://a", "http://", "http://a:x", "http://u:p@a", "http://a b", "http://a..b"],
)
def test_invalid_url_is_rejected(text):
    with pytest.raises(ArenaError, match="URL"):
        validate_url(text)


def test_tournament_reports_each_agent_and_saves_replays(arena, tmp_path):
    with run_mock_bot(lambda request: encode_move("sideways")) as bot:
        arguments = ["tournament", "battlesnake", "--agent", bot.url, "--agent", "random"]
        arguments += ["--episodes", 6, "--move-timeout", LONG_TIMEOUT]
        report = json.loads(arena(*arguments, "--json", "--replays", tmp_path / "games").out)
        request_count = len(bot.get_bodies("/move"))
        text = arena(*arguments).out
    summaries = {summary["agent"]: summary for summary in report["agents"]}
    summary = summaries[bot.url]
    assert summary["faults"] == {"move": request_count} and "faults" not in summaries["random"]
    assert summary["games"] == sum(summary["endings"].values()) == 6
    assert 0 <= summary["ci95"][0] <= summary["win_rate"] <= summary["ci95"][1] <= 1
    assert 0 < summary["latency_ms"]["p50"] <= summary["latency_ms"]["max"]
    assert f"{request_count} move" in text and "95% interval" in text
    paths = list((tmp_path / "games").iterdir())
    assert len(paths) == 6 and sum("won-by-http" in p.name for p in paths) == summary["wins"]
    for path in paths:
        verify_replay(load_replay(path))


def test_evaluation_plays_one_snake(arena):
    with run_mock_bot() as bot:
        options = ["--episodes", 2, "-o", "move_limit=5", "--move-timeout", LONG_TIMEOUT, "--json"]
        report = json.loads(arena("eval", "battlesnake", "--agent", bot.url, *options).out)
    assert (report["mean"], report["requests"], report["faults"]) == (5, 10, {})


def test_replay_copies_requests_and_never_contacts_its_url(tmp_path, monkeypatch):
    copied_texts = []
    monkeypatch.setattr("game.ui.scenes.replay.write_clipboard", copied_texts.append)
    with run_mock_bot() as bot:
        episode = create_episode("random", bot.url)
        episode.play_out()
        wait_until(lambda: bot.get_bodies("/end"))
        request_count = len(bot.requests)
        save_replay(record_replay(episode), tmp_path / "game.json")
        driver = WindowDriver("replay", "battlesnake", replay=load_replay(tmp_path / "game.json"))
        driver.wait_for_tasks().press_keys("home c c o").wait_for_tasks()
    assert len(bot.requests) == request_count
    bot_request, other_request = map(json.loads, copied_texts)
    assert [bot_request["you"]["name"], other_request["you"]["name"]] == [bot.url, "random"]
    assert bot_request["you"]["body"] == bot.get_bodies("/move")[0]["you"]["body"]
    assert simulate_turn(bot_request, {})["snakes"][1]["health"] == 99


def test_setup_screen_adds_a_url():
    with run_mock_bot(move_in_circle) as bot:
        driver = WindowDriver()
        driver.context.navigator.push(SetupScene(driver.context, BATTLESNAKE, "versus"))
        driver.press_keys("u").type_text(bot.url.removeprefix("http://")).press_keys("enter")
        assert "is not a URL" in driver.scene.error_message
        driver.press_keys("esc u").type_text(bot.url).press_keys("enter")
        assert driver.scene.agents == [bot.url] and not bot.requests
        selector = next(w for w in driver.scene.get_widgets() if w.name == "Opponent")
        assert selector.format_value(selector.value) == f"port {bot.server_port}"
        driver.click("Start").wait_for_tasks().press_keys("up")
        wait_until(lambda: driver.run_frame() or len(bot.get_bodies("/move")) > 1)
        driver.close()
        wait_until(lambda: bot.get_bodies("/end"))


def test_commands_seat_every_agent(arena, monkeypatch):
    requests = []
    monkeypatch.setattr("game.ui.app.open_window", lambda *arguments: requests.append(arguments[2]))
    monkeypatch.setattr("signal.signal", lambda *arguments: signal.SIG_DFL)
    agents = ["--agent", "random"] * 3
    assert arena("versus", "battlesnake", *agents, "--friend", "Eve").status == 0
    assert arena("watch", "battlesnake", *agents).status == 0
    assert [request.rules["snakes"] for request in requests] == [5, 3]
    assert "too many" in arena("watch", "battlesnake", *agents, "-o", "snakes=2").err
    assert "too many" in arena("versus", "snake", "--friend", "Eve").err
    assert "only once" in arena("watch", "snake", *agents).err


def test_a_tournament_with_more_seats_than_agents_lists_each_pair_once(arena):
    flags = "--agent random --agent rookie -o snakes=3 -o size=7 --episodes 3 --jobs 1 --json"
    (pair,) = json.loads(arena("tournament", "battlesnake", *flags.split()).out)["pairs"]
    assert pair == {"a": "random", "b": "rookie", "wins": 0, "draws": 0, "losses": 6}


def test_an_address_without_a_scheme_gets_a_hint(arena):
    with run_mock_bot() as bot:
        result = arena("eval", "battlesnake", "--agent", bot.url.removeprefix("http://"))
    assert result.status == 2 and bot.url in result.err and not bot.requests
