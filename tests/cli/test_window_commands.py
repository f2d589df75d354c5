"""Commands that open the window, run with its real main loop on SDL's dummy driver."""

import json

import pytest

from game.records.ledger import Ledger
from game.ui.app import App
from tests.support.replays import record_par_game, record_random_round


@pytest.fixture
def open_scene(arena, monkeypatch):
    """Return a function that runs a command and returns its scene once `is_ready(scene)`."""
    run_frame = App.run_frame

    def run_command(*arguments, is_ready=lambda scene: scene.controller):
        scenes = []

        def run_frame_until_ready(app, elapsed_seconds):
            run_frame(app, elapsed_seconds)
            if app.stack.scenes and is_ready(app.stack.scene):
                scenes.append(app.stack.scene)
                app.stack.close()

        monkeypatch.setattr(App, "run_frame", run_frame_until_ready)
        result = arena(*arguments)
        assert (result.status, result.err) == (0, "")
        return scenes[0]

    return run_command


def describe_round(scene):
    match = scene.controller.match
    names = [entrant.name for entrant in match.entrants]
    return names, match.episodes[0].seed, scene.setup.rules["size"], scene.setup.pace


@pytest.mark.parametrize(
    ("command", "expected_names", "expected_pace"),
    [
        ("play snake --player Ada --pace slow", ["Ada"], "slow"),
        ("watch snake --player Ada --agent rookie", ["rookie"], "normal"),
        ("versus snake --player Ada --agent random --pace fast", ["Ada", "random"], "fast"),
        ("duel --player Ada --friend Bo --pace fast", ["Ada", "Bo"], "fast"),
        ("duel --player Ada --agent random --agent rookie", ["random", "rookie"], "normal"),
    ],
)
def test_flags_define_the_round(open_scene, command, expected_names, expected_pace):
    scene = open_scene(*command.split(), "--seed", 5, "-o", "size=8")
    assert describe_round(scene) == (expected_names, 5, 8, expected_pace)
    assert scene.context.player == "Ada"


@pytest.mark.parametrize("command", ["versus snake", "duel"])
def test_rounds_sets_the_length_of_the_series(open_scene, command):
    scene = open_scene(*command.split(), "--agent", "random", "--rounds", 7)
    assert scene.config.round_count == 7


def test_no_command_opens_the_menu_for_the_player(open_scene):
    scene = open_scene("--player", "Ada", is_ready=bool)
    assert (type(scene).__name__, scene.context.player) == ("HomeScene", "Ada")


def test_replay_shows_the_stored_game(open_scene):
    Ledger().store_replays(replay := record_par_game())
    assert open_scene("replay", 1, is_ready=bool).replay.players == replay.players


def test_replay_race_starts_on_the_ghosts_seed(open_scene):
    Ledger().store_replays(record_random_round("snake", "Bo", seed=9, rules={"size": 6}))
    scene = open_scene("replay", 1, "--race", "--player", "Ada")
    assert describe_round(scene) == (["Ada"], 9, 6, "normal")
    assert scene.config.ghost[0].players[0].name == "Bo"


def test_challenge_play_opens_the_code(arena, open_scene):
    code = json.loads(arena("challenge", "snake", "--json").out)["code"]
    assert open_scene("challenge", code, "--play", is_ready=bool).challenge.code == code


def test_train_watch_trains_in_the_window(arena, open_scene):
    flags = ["--name", "mine", "--steps", 1, "--set", "validation_games=1", "--watch"]
    open_scene("train", "frozenlake", *flags, is_ready=lambda scene: not scene.is_running)
    assert "mine" in arena("agents", "frozenlake").out
