import random
from types import SimpleNamespace

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium import spaces

from game.catalog import GAMES, find_game
from game.core.match import Entrant
from game.core.player import ActionAnalysis
from game.draw.env_controls import describe_controls
from game.draw.key_layout import RESERVED_KEYS
from game.draw.layout import Area
from game.ui.pygame_isolation import get_events, isolate_pygame
from game.ui.widgets.observation import label_inputs
from game.ui.widgets.policy_inspector import PolicyInspector
from tests.stress.soak import StubTrainer

ENV_SOURCE = """
import os

import gymnasium
import numpy as np
import pygame
from gymnasium import spaces


class Walk(gymnasium.Env):
    metadata = {"render_modes": ["ansi"], "render_fps": 4}
    observation_space = spaces.Box(0, 100, (2,))
    action_space = spaces.Discrete(3)

    def __init__(self, render_mode=None, length=3):
        self.render_mode, self.length = render_mode, length

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.position = 0
        return self.observe(), {}

    def observe(self):
        return np.array([self.position, 0], np.float32)

    def step(self, action):
        self.position += 1
        return self.observe(), float(np.sum(action)), self.position == self.length, False, {}

    def render(self):
        return "." * self.position + "@"


class Chords(Walk):
    metadata = {"render_modes": ["ansi"], "render_fps": 30}
    action_space = spaces.Discrete(4)

    def get_keys_to_action(self):
        return {(): 3, "w": 0, (pygame.K_SPACE,): 1, (ord("w"), pygame.K_SPACE): 2}


class Wide(Walk):
    action_space = spaces.Discrete(100)


class Vector(Walk):
    action_space = spaces.MultiDiscrete([3, 4])


class Unseeded(Walk):
    def observe(self):
        return np.array([self.position, int.from_bytes(os.urandom(2)) / 1000], np.float32)


class Failing(Walk):
    def step(self, action):
        if self.position == 1 and os.environ.get("WALK_FAILS"):
            raise KeyError("no such cell")
        return super().step(action)
"""


@pytest.fixture
def env_id(tmp_path):
    """Return a function from a class name in ENV_SOURCE to its game id."""
    path = tmp_path / "walks.py"
    path.write_text(ENV_SOURCE)
    return lambda class_name: f"gym:{path}:{class_name}"


def get_actions(driver):
    return np.array(driver.scene.episode.actions[0]).tolist()


def test_the_menu_adds_pictures_and_removes_a_game(open_window):
    driver = open_window().press_keys("g").type_text("Taxy-v4").press_keys("enter")
    assert "Taxi" in driver.wait_for_tasks().scene.error_message
    driver.press_keys("backspace " * 4).type_text("i-v4").press_keys("enter").wait_for_tasks()
    assert (driver.screen_name, driver.scene.spec.id) == ("Home", "gym:Taxi-v4")
    placeholder = pygame.image.tobytes(driver.render_frame(), "RGB")
    assert pygame.image.tobytes(driver.wait_for_tasks().render_frame(), "RGB") != placeholder

    driver = open_window().press_keys("left")
    driver.render_frame()
    assert driver.scene.spec.id == "gym:Taxi-v4"
    assert not driver.context.tasks  # the thumbnail is read from the disk
    driver.press_keys("x right enter")
    assert "gym:Taxi-v4" not in list(GAMES) and driver.scene.spec.id == "snake"


def test_options_from_the_menu_reach_the_env_and_the_replay_seeks(open_window, env_id):
    driver = open_window("menu", env_id("Walk")).press_keys("o").type_text("lenght=12")
    assert "length" in driver.press_keys("enter").scene.error_message
    driver.press_keys("esc o").type_text("length=12").press_keys("enter 1").wait_for_tasks()
    driver.press_keys("enter").wait_for_tasks().press_keys("3 " * 12).wait_until("Results")
    assert driver.scene.replay.players[0].outcome.score == 24
    driver.click("Replay").wait_for_tasks().press_keys("end left left").wait_for_tasks()
    assert str(driver.scene.boards[0].state) == "." * 10 + "@"


@pytest.mark.parametrize(
    ("game", "keys", "expected_actions"),
    [
        ("Taxi-v4", "down w right left space e", [0, 1, 2, 3, 4, 5]),
        ("CliffWalking-v1", "up right left down", [0, 1, 3, 2]),
        ("minigrid:MiniGrid-Empty-5x5-v0", "left right up e q space f", [0, 1, 2, 3, 4, 5, 6]),
    ],
)
def test_a_turn_based_preset_makes_one_move_per_key(open_window, game, keys, expected_actions):
    driver = open_window("play", f"gym:{game}").press_keys(keys).advance_time(1)
    assert get_actions(driver) == expected_actions


def test_a_held_key_sets_a_box_component_until_it_is_released(open_window):
    driver = open_window("play", "gym:Pendulum-v1")
    driver.send_key_event(pygame.KEYDOWN, "a")
    driver.wait_until(lambda: driver.scene.episode.move_count == 2)
    driver.send_key_event(pygame.KEYUP, "a")
    driver.wait_until(lambda: driver.scene.episode.move_count == 3)
    assert get_actions(driver) == [[2], [2], [0]]


def test_the_key_map_of_an_env_supports_combinations(open_window, env_id):
    driver = open_window("play", env_id("Chords"), {"length": 9})
    events = (pygame.KEYDOWN, "up"), (pygame.KEYDOWN, "space"), (pygame.KEYUP, "up")
    for count, event in enumerate([*events, (pygame.KEYUP, "space")], 1):
        driver.send_key_event(*event)
        driver.wait_until(lambda count=count: driver.scene.episode.move_count == count)
    assert get_actions(driver) == [0, 2, 1, 3]


@pytest.mark.parametrize(
    ("class_name", "keys", "expected_actions"),
    [
        ("Wide", "right right right up space down down space", [31, 29]),
        ("Vector", "up right up up up up space", [[1, 3]]),
    ],
)
def test_the_picker_reaches_any_action(open_window, env_id, class_name, keys, expected_actions):
    assert get_actions(open_window("play", env_id(class_name)).press_keys(keys)) == expected_actions


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(20),
        spaces.MultiDiscrete([3, 2, 4], start=[-1, 0, 2]),
        spaces.Box(0, np.inf, (2, 2)),
        spaces.Box(-3, 3, (3,), np.int64),
    ],
)
def test_default_keys_play_distinct_valid_actions(space):
    env = gymnasium.Env()
    env.action_space = space
    env.get_keys_to_action = lambda: {"r": 1, (pygame.K_LSHIFT,): 2}
    layout = describe_controls(env, space).build_layout(is_turn_based=False)
    actions = [layout.get_action(command.chord) for command in layout.commands]
    assert all(action in space for action in actions)
    assert len(set(map(str, actions))) == len(actions) >= 4
    assert not any(map(layout.resolve_key, RESERVED_KEYS))


def test_rebound_keys_and_the_pace_are_remembered(open_window, env_id):
    driver = open_window("play", env_id("Walk")).press_keys("k").wait_for_tasks()
    assert "pauses" in driver.press_keys("enter p").scene.error_message
    driver.render_frame()
    driver.press_keys("j down enter 3 esc j 3 2")  # the second and third actions swap keys
    assert get_actions(driver) == [0, 1, 2]

    driver = open_window("play", env_id("Walk")).press_keys("1 j")
    assert get_actions(driver) == [0]

    driver = open_window("play", env_id("Walk")).press_keys("k").wait_for_tasks()
    driver.press_keys("up right esc")
    assert driver.scene.setup.pace == "slow"
    driver = open_window("play", env_id("Walk")).press_keys("2").wait_until("Results")
    assert list(driver.scene.replay.players[0].actions) == [1, 0, 0]


def test_an_env_that_ignores_its_seed_keeps_scores_but_offers_no_replay(
    open_window, env_id, get_stored_results
):
    driver = open_window("play", env_id("Unseeded")).press_keys("2 u 2 2").wait_until("Results")
    assert [result.outcome.score for result in get_stored_results()] == [3]
    assert "Replay" not in [widget.name for widget in driver.scene.get_widgets()]
    driver.return_to_menu().press_keys("1").wait_for_tasks()
    assert "Seed" not in [widget.name for widget in driver.scene.get_widgets()]
    assert "Daily challenge" not in driver.return_to_menu().scene.get_secondary_modes()


@pytest.mark.parametrize(("screen", "keys"), [("play", "1 1"), ("watch", ""), ("versus", "1 1")])
def test_an_env_error_ends_only_that_game(
    open_window, env_id, monkeypatch, capsys, get_stored_results, screen, keys
):
    driver = open_window(screen, env_id("Failing"))
    monkeypatch.setenv("WALK_FAILS", "1")
    driver.press_keys(keys).wait_until("Home", seconds=5)
    assert "no such cell" in "".join(driver.context.notices)
    assert 'raise KeyError("no such cell")' in capsys.readouterr().err
    assert not get_stored_results()


def test_an_env_cannot_close_the_display_or_take_its_events(open_window):
    open_window()
    quit_function = pygame.quit
    with isolate_pygame():
        pygame.event.post(pygame.Event(pygame.USEREVENT))
        assert pygame.display.set_mode((30, 20)).size == (30, 20)
        assert pygame.event.get() == []
        pygame.display.quit()
        pygame.quit()
        assert pygame.USEREVENT in [event.type for event in get_events()]
    assert pygame.display.get_surface() is None and pygame.quit is quit_function


def inspect_first_turn(driver, analysis, options):
    """Return an inspector that has analyzed the first turn of an agent that reports `analysis`."""
    scene, player = driver.scene, SimpleNamespace(analyze_turn=lambda turn: analysis)
    agent = Entrant("mine", "agent", player, options)
    inspector = PolicyInspector(scene.task_runner, scene.board, agent, scene.setup.rules)
    inspector.analyze_turn(lambda: scene.episode.get_turn(0))
    inspector.draw(driver.context.painter, Area(0, 0, 336, 640))
    return inspector


def test_the_overlay_names_actions_and_box_components(open_window):
    analysis = ActionAnalysis("value", np.array([1, 3, np.nan, 0, 0, 0]))
    bars = inspect_first_turn(open_window("play", "gym:Taxi-v4"), analysis, {}).action_bars
    assert [(bar.name, bar.text, bar.is_chosen) for bar in bars[:3]] == [
        ("Down", "1.00", False),
        ("Up", "3.00", True),
        ("Right", "–", False),
    ]
    analysis = ActionAnalysis("action", np.array([]), action=np.array([1.0]))
    (bar,) = inspect_first_turn(open_window("play", "gym:Pendulum-v1"), analysis, {}).action_bars
    assert (bar.name, bar.origin, bar.fraction) == ("Torque", 0.5, 0.75)


@pytest.mark.parametrize(
    ("inputs", "options", "expected_label"),
    [
        (None, {}, "Cart position"),
        (np.ones(4), {}, "Input 0"),
        (None, {"observation": abs}, "Input 0"),
    ],
)
def test_only_a_builtin_observation_has_builtin_labels(
    open_window, inputs, options, expected_label
):
    analysis = ActionAnalysis("probability", np.array([0.5, 0.5]), inputs=inputs)
    inspector = inspect_first_turn(open_window("play", "cartpole"), analysis, options)
    assert next(iter(inspector.label_inputs(300))) == expected_label


def test_inputs_are_labeled_by_shape():
    image = np.full((3, 8, 10), 200, np.uint8)
    components = label_inputs({"camera": image, "grid": np.ones((7, 7, 3)), "cell": 5}, 300)
    shapes = {label: np.shape(component) for label, component in components.items()}
    assert shapes == {"camera": (8, 10, 3), "grid": (7, 23), "cell": ()}
    assert list(label_inputs(np.zeros(2), 300)) == ["Input 0", "Input 1"]
    assert list(label_inputs(np.zeros(500), 300)) == ["500 numbers"]


@pytest.mark.parametrize("keys", ["1 k", "1 k enter", "1 enter", "g", "o", "4"])
def test_random_events_on_the_screens_of_a_gym_game(open_window, env_id, keys):
    find_game(env_id("Wide"))
    driver, rng = open_window("menu", env_id("Vector"), trainer=StubTrainer()), random.Random(keys)
    for key in keys.split():
        driver.press_keys(key).wait_for_tasks()
    assert driver.screen_name != "Home" and not driver.context.notices
    while driver.screen_name != "Home" and rng.random() > 0.08:
        driver.render_frame()
        driver.send_random_event(rng)
        driver.advance_time(0.05)
    driver.return_to_menu()
