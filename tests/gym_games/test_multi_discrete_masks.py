"""Action masks of a `gym:` game with MultiDiscrete actions."""

import json

import pytest

from game.catalog import find_game

GAME = "gym:masked.py:Masked"
SOURCE = """
import gymnasium
import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete


class Masked(gymnasium.Env):
    observation_space = Discrete(1)  # only the mask reveals the legal action
    action_space = MultiDiscrete([3, 2])

    def __init__(self, flat=False):
        self.flat = flat

    def get_info(self):
        self.legal_action = self.np_random.integers(3)
        masks = np.arange(3) == self.legal_action, np.zeros(2, np.int8)
        return {"action_mask": np.concatenate(masks) if self.flat else masks}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return 0, self.get_info()

    def step(self, action):
        return 0, float(action[0] == self.legal_action), True, False, self.get_info()
"""


@pytest.fixture(autouse=True)
def write_env(working_directory):
    (working_directory / "masked.py").write_text(SOURCE)


@pytest.mark.parametrize("is_flat", [False, True])
def test_a_turn_has_the_concatenated_mask(is_flat):
    spec = find_game(GAME)
    simulation = spec.make_simulation(spec.rules({"flat": is_flat}))
    simulation.reset(0)
    turn = simulation.get_turn(0)
    assert turn.legal[:3].sum() == 1 and turn.legal[3:].tolist() == [True, True]
    assert turn.choices == ()


def test_a_trained_agent_plays_only_legal_actions(arena):
    assert arena("train", GAME, "--steps=1024", "--name=mine").status == 0
    result = arena("eval", GAME, "--agent=mine", "--episodes=20", "--json")
    assert json.loads(result.out)["mean"] == 1
