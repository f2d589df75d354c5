"""Games built with `GameSpec.from_gymnasium`, and their default view."""

import pickle

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import EzPickle

from game.classic.spec import CARTPOLE
from game.core.errors import ArenaError
from game.core.match import Entrant, Episode
from game.core.options import Option
from game.core.simulation import replay_actions
from game.core.spec import GameSpec
from game.draw import theme
from game.draw.render import Renderer
from game.draw.view_loading import load_view
from game.envs.validation import validate_action


class RandomWalkEnv(gymnasium.Env, EzPickle):
    """`deepcopy` resets this env, and its observation array is modified in place."""

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012
    observation_space = spaces.Box(-100, 100, (1,))
    action_space = spaces.Discrete(3, start=-1)

    def __init__(self, render_mode=None):
        EzPickle.__init__(self, render_mode)
        self.render_mode = render_mode
        self.position = np.zeros(1, np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position[:] = 0
        return self.position, {}

    def step(self, action):
        self.position += action + self.np_random.random()
        return self.position, float(action), False, False, {}

    def render(self):
        return f"..\x1b[41m@\x1b[0m\n{self.position[0]:.1f}"


@pytest.fixture
def random_walk(monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "Walk-v0", EnvSpec("Walk-v0", RandomWalkEnv))
    return GameSpec.from_gymnasium("Walk-v0")


def start_simulation(spec, seed=0):
    simulation = spec.make_simulation(spec.rules())
    simulation.reset(seed)
    return simulation


@pytest.mark.parametrize(
    ("space", "action", "expected"),
    [
        (spaces.Discrete(3), np.array([2]), 2),
        (spaces.Discrete(3, start=-1), -1, -1),
        (spaces.Box(-1, 1, (2,)), [0.1, 1], np.array([0.1, 1], np.float32)),
        (spaces.MultiDiscrete([2, 3]), (1, 2), np.array([1, 2])),
        (spaces.MultiBinary(2), [0, 1], np.array([0, 1], np.int8)),
        (spaces.Tuple([spaces.Discrete(2)]), (1,), (1,)),
    ],
)
def test_an_action_is_converted_to_an_element_of_its_space(space, action, expected):
    element = validate_action(action, space)
    assert type(element) is type(expected)
    np.testing.assert_array_equal(element, expected, strict=True)


@pytest.mark.parametrize(
    ("space", "action"),
    [
        *((spaces.Discrete(3, start=-1), action) for action in (-2, 2, 2**70)),
        *((spaces.Box(-1, 1, (1,)), action) for action in ([2], [np.nan], ["0"], [0, 0], None)),
        (spaces.MultiDiscrete([2, 3]), [0.5, 1]),
        (spaces.MultiBinary(1), [256]),
        (spaces.Dict(a=spaces.Discrete(2)), {"a": 2}),
    ],
)
def test_an_action_outside_its_space_is_refused(space, action):
    with pytest.raises(ArenaError, match="action must be"):
        validate_action(action, space)


def test_box_actions_reproduce_the_source_env():
    class BufferReusingPlayer:
        buffer = np.zeros(1)

        def act(self, turn):
            self.buffer[0] = np.sin(turn.move)
            return self.buffer

    spec = GameSpec.from_gymnasium("Pendulum-v1")
    episode = Episode(spec, {}, 5, [Entrant("", "agent", BufferReusingPlayer())])
    (outcome,) = episode.play_out()
    env = gymnasium.make("Pendulum-v1")
    env.reset(seed=5)
    assert all(action in env.action_space for action in episode.actions[0])
    assert outcome.score == pytest.approx(sum(env.step(a)[1] for a in episode.actions[0]), 1e-6)
    assert (outcome.moves, outcome.ending) == (200, "truncated")
    simulation = start_simulation(spec, 5)
    list(replay_actions(simulation, episode.actions))
    assert simulation.get_outcomes() == (outcome,)


def test_a_copy_of_an_ezpickle_env_continues_identically(random_walk):
    original = start_simulation(random_walk)
    original.step({0: 0})
    original.reset(3)
    initial_state = original.get_state()
    original.step({0: 2})
    copy = original.copy()
    original.step({0: 2})
    assert copy.get_outcomes()[0].moves == 1
    copy.step({0: 2})
    assert copy.get_state().observation == original.get_state().observation > 2
    assert copy.get_outcomes()[0].score == 2  # action 2 maps to the source env's action 1
    assert initial_state.observation == 0


def test_a_built_in_classic_is_copied_without_replaying(monkeypatch):
    simulation = start_simulation(CARTPOLE)
    simulation.step({0: 0})
    monkeypatch.setattr(type(simulation.env), "step", None)
    assert simulation.copy().get_state() == simulation.get_state()


def test_spaces_follow_the_rules_and_survive_pickling():
    option = Option("map_name", str, "4x4", "map")
    spec = GameSpec.from_gymnasium("FrozenLake-v1", rule_options=(option,))
    spec = pickle.loads(pickle.dumps(spec))
    for map_name, cell_count in (("4x4", 16), ("8x8", 64)):
        space = spec.observation_space({"map_name": map_name})
        assert space == spaces.Box(0, 1, (cell_count,))
        assert spec.make_env({"map_name": map_name}).reset()[0] in space


def test_the_default_view_shows_the_rgb_frame_and_binds_number_keys():
    spec = GameSpec.from_gymnasium("CartPole-v1")
    view, env = load_view(spec), gymnasium.make("CartPole-v1", render_mode="rgb_array")
    env.reset(seed=0)
    state, surface = view.get_preview_state(), pygame.Surface((600, 400))
    view.draw(surface, state, state, 1)
    assert np.array_equal(pygame.surfarray.array3d(surface).swapaxes(0, 1), env.render())
    assert view.get_aspect_ratio(state) == 1.5
    assert view.controls.keys == {"1": 0, "2": 1}
    assert spec.make_env({}).get_keys_to_action() == {(pygame.K_1,): 0, (pygame.K_2,): 1}
    assert start_simulation(spec).get_turn(0).state.frame is None


def test_the_default_view_falls_back_to_ansi_text(random_walk):
    frame = Renderer(random_walk).render_frame(load_view(random_walk).get_preview_state())
    assert (frame == theme.TEXT).all(axis=2).any()
    rows, columns = (frame == theme.PERSON).all(axis=2).nonzero()  # the highlighted "@"
    assert rows.max() <= frame.shape[0] / 2 and columns.min() >= frame.shape[1] / 2


def test_closing_a_rendered_env_leaves_pygame_running():
    env = GameSpec.from_gymnasium("CartPole-v1").make_env({"render_mode": "rgb_array"})
    pygame.display.init()
    quit_function = pygame.quit
    env.reset(seed=0)
    env.render()
    env.close()
    assert not env.wrapped_env.unwrapped.isopen
    assert pygame.display.get_init() and pygame.quit is quit_function
