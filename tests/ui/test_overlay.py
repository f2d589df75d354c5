import pytest

from game.catalog import GAMES
from game.core.spec import GameSpec
from game.draw.view_loading import load_view
from game.snake.state import Direction
from tests.support.park_boards import DOWN, LEFT, RIGHT, make_level_text


def label_observation(game, options, actions=(), preferred_action=0):
    spec = GAMES[game]
    options = spec.resolve_options(options)
    rules, learner_options = spec.split_options(options)
    simulation = spec.make_simulation(rules, [learner_options] * spec.seat_count(rules))
    simulation.reset(0)
    for action in actions:
        simulation.step({0: action})
    turn = simulation.get_turn(0)
    return turn, load_view(spec).label_observation(turn.observation, options, preferred_action)


@pytest.mark.parametrize("move_count", [1, 2, 3])
def test_snake_columns_match_labels(move_count):
    actions = [Direction.UP] * move_count  # three moves reach the wall
    turn, components = label_observation("snake", {"size": 6, "controls": "relative"}, actions)
    assert list(components["Safe (left, ahead, right)"]) == list(turn.legal.take(turn.choices))
    assert not set("←→↓↑") & set("".join(components))
    turn, components = label_observation("snake", {"size": 6}, actions)
    assert list(components["Safe ←→↓↑"]) == list(turn.legal)


def test_relative_duel_columns_have_no_absolute_arrows():
    _, components = label_observation("duel", {"controls": "relative"})
    assert "Possible (left, ahead, right)" in components


@pytest.mark.parametrize(
    ("diagram", "action", "expected"),
    [
        ("D..B.X C.....", RIGHT, ["1", "2", "4", "4"]),
        ("D.BX", RIGHT, ["1", "1", "–", "2"]),
        ("DB.X", RIGHT, ["0", "–", "–", "2"]),
        ("DX B.", RIGHT, ["1", "2", "–", "0"]),
        ("D.X .R. ...", DOWN, ["1", "2", "–", "3"]),
        ("D.B#C .X.#.", RIGHT, ["1", "1", "–", "1"]),
        ("D" + "." * 24 + "X", RIGHT, ["0", "–", "–", "17+"]),
        ("D.BX", LEFT, ["–", "–", "–", "–"]),
    ],
)
def test_park_counts_include_last_step(diagram, action, expected):
    options = {"level": make_level_text(diagram), "observation": "features"}
    _, components = label_observation("park", options, preferred_action=action)
    assert list(components.values())[:4] == expected


@pytest.mark.parametrize("options", [{}, {"observation": "grid"}])
def test_bot_observation_is_shown_only_if_declared(open_window, tmp_path, options):
    path = tmp_path / "bot.py"
    path.write_text(f"class Bot:\n    options = {options}\n    def act(self, turn): return 1\n")
    driver = open_window("watch", "snake", agents=(f"{path}:Bot",)).press_keys("o")
    assert driver.scene.inspector.shows_observation is bool(options)


def test_watch_scene_shows_rule_mismatch(open_window):
    scene = open_window("watch", "snake", {"size": 8}, agents=("expert",)).scene
    expected = "expert was trained with size=12, but plays with size=8."
    assert expected in [note.text for note in scene.get_notes()]


def test_overlay_supports_a_continuous_action_space(open_window, monkeypatch):
    spec = GameSpec.from_gymnasium("Pendulum-v1", id="pendulum")
    monkeypatch.setitem(GAMES._specs, spec.id, spec)
    driver = open_window("watch", spec.id, agents=("random",)).press_keys("o").advance_time(1)
    driver.render_frame()
    assert driver.screen_name == "Watch" and not driver.context.notices
