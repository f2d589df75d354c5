"""`gym:` games whose env prints, or displays its frames itself."""

import json

import pytest

from game.catalog import find_game

SOURCE = """
import cv2
import gymnasium
import numpy as np
from gymnasium.spaces import Discrete


class Base(gymnasium.Env):
    observation_space = action_space = Discrete(2)

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        print("step")
        return 0, 1.0, True, False, {}

    def close(self):
        print("close")


class Imshow(Base):
    def __init__(self):
        cv2.namedWindow("snake")

    def step(self, action):
        cv2.imshow("snake", np.array([[[0, 0, 255]]], np.uint8))
        assert cv2.waitKey(0) == -1
        return super().step(action)

    def close(self):
        cv2.destroyAllWindows()


class Returns(Base):
    def render(self):
        return "returned"


class Console(Base):
    metadata = {"render_modes": ["console"]}

    def render(self):
        print(self.render_mode, end="")


class HumanOnly(Returns):
    metadata = {"render_modes": ["human"]}
"""


@pytest.fixture(autouse=True)
def write_env(working_directory):
    (working_directory / "output.py").write_text(SOURCE)


def render_after_step(class_name):
    spec = find_game(f"gym:output.py:{class_name}")
    simulation = spec.make_simulation(spec.rules())
    simulation.reset(0)
    simulation.step({0: 0})
    simulation.env.close()
    return simulation.get_state().frame


@pytest.mark.parametrize(
    "command", [["challenge"], ["scores"], ["eval", "--agent=random", "--episodes=1"]]
)
def test_printed_text_does_not_corrupt_json(arena, command):
    result = arena(*command, "gym:output.py:Base", "--json")
    json.loads(result.out)
    assert "close" in result.err


def test_the_imshow_image_is_the_frame_in_rgb():
    assert render_after_step("Imshow").tolist() == [[[255, 0, 0]]]


@pytest.mark.parametrize(
    ("class_name", "expected_frame"),
    [("Returns", "returned"), ("Console", "console"), ("HumanOnly", None), ("Base", None)],
)
def test_an_env_without_a_standard_render_mode(class_name, expected_frame):
    assert render_after_step(class_name) == expected_frame


def test_the_goal_states_an_imposed_step_limit():
    spec = find_game("gym:output.py:Base")
    assert spec.describe_goal(spec.rules()).endswith("The step limit is 2,000.")
    snake = find_game("snake")
    assert snake.describe_goal(snake.rules()) == snake.goal
