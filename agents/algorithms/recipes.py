"""The recipes that every game has. Their hyperparameters depend only on its spaces."""

import math
from copy import replace
from dataclasses import asdict
from typing import Any

from gymnasium import spaces

from agents.algorithms.fast_ppo import hyperparameters
from agents.specs.agent_specs import FAST_PPO_LEARNER, Recipe
from agents.specs.learners.dqn import FastDQNSettings
from agents.specs.learners.ppo import FastPPOSettings, PPOSettings
from agents.specs.learners.tabular import QLearningSettings
from agents.specs.observation_spaces import count_states, get_source_observation_space
from agents.specs.settings import list_user_functions
from game.core.options import Options
from game.core.spec import GameSpec

_MAX_DEFAULT_TABLE_STATES = 2_000  # with more, a network's generalization outperforms a table
_MAX_TABLE_STATES = 1_000_000  # only the visited ones are stored
_MIN_IMAGE_SIZE = 4_096  # in numbers
_MAX_STORED_NUMBERS = 2**26  # in the observations of a rollout or a replay buffer
_VALIDATION: dict[str, Any] = {"validation_episode_count": 20, "validation_move_budget": 10_000}


def list_generic_recipes(spec: GameSpec, options: Options) -> list[Recipe]:
    """Return the recipes that fit the spaces of `spec` under `options`, with the default first."""
    rules, _ = spec.split_options(options)
    observation_space = get_source_observation_space(spec, options)
    action_space = spec.action_space(rules)
    observation_size = math.prod(spec.get_observation_shape(options))
    recipes = [_make_ppo_recipe(observation_space, observation_size, action_space)]
    if isinstance(action_space, spaces.Discrete):
        state_count = count_states(observation_space)
        recipes.append(_make_dqn_recipe(observation_size, state_count))
        if state_count <= _MAX_DEFAULT_TABLE_STATES:
            recipes.insert(0, _Q_LEARNING)
        elif state_count <= _MAX_TABLE_STATES or "observation" in list_user_functions(options):
            recipes.append(_Q_LEARNING)
    if "observation" in list_user_functions(options):
        recipes.append(_make_exploring_ppo_recipe(observation_size, action_space))
    return [*recipes, _SB3_PPO]


def _make_ppo_recipe(
    observation_space: spaces.Space, observation_size: int, action_space: spaces.Space
) -> Recipe:
    defaults = asdict(hyperparameters.get_default_hyperparameters(observation_space, action_space))
    settings = FastPPOSettings(
        steps=300_000,
        checkpoint_steps=30_720,
        board_count=hyperparameters.DEFAULT_ENV_COUNT,
        **_VALIDATION,
        **{name: defaults[name] for name in FastPPOSettings.__struct_fields__ if name in defaults},
    )
    settings = replace(settings, is_masked=not isinstance(action_space, spaces.Box))
    if observation_size >= _MIN_IMAGE_SIZE:
        # Each of the first layer's many weights moves by the learning rate, and their effects add.
        max_rollout_steps = max(2, _MAX_STORED_NUMBERS // observation_size // 8)
        settings = replace(
            settings,
            board_count=8,
            rollout_steps=min(settings.rollout_steps, max_rollout_steps),
            learning_rate=1e-4,
            validation_move_budget=2_000,
        )
    return Recipe(
        name="ppo",
        about="PPO with normalized rewards, and with any illegal moves masked.",
        learner=FAST_PPO_LEARNER,
        settings=settings,
    )


def _make_exploring_ppo_recipe(observation_size: int, action_space: spaces.Space) -> Recipe:
    # The defaults for Discrete observations keep the policy's entropy high under sparse rewards.
    settings = _make_ppo_recipe(spaces.Discrete(2), observation_size, action_space).settings
    assert isinstance(settings, FastPPOSettings)
    return Recipe(
        name="ppo-explore",
        about="PPO with a decaying bonus for rarely visited observations.",
        learner="agents.algorithms.exploration_bonus:ExploringPPOLearner",
        settings=replace(
            settings, activation="relu", normalizes_observations=True, validation_episode_count=100
        ),
    )


def _make_dqn_recipe(observation_size: int, state_count: float) -> Recipe:
    settings = FastDQNSettings(
        steps=200_000,
        checkpoint_steps=20_480,
        **_VALIDATION,
        # Normalization would magnify the rare elements of a one-hot encoding.
        normalizes_observations=state_count > _MAX_TABLE_STATES,
        buffer_size=max(1_000, min(100_000, 4 * _MAX_STORED_NUMBERS // observation_size)),
    )
    if observation_size >= _MIN_IMAGE_SIZE:
        settings = replace(settings, learning_rate=1e-4, validation_move_budget=2_000)
    return Recipe(
        name="dqn",
        about="Double DQN with n-step returns, and with any illegal moves masked.",
        learner="agents.algorithms.fast_dqn:FastDQNLearner",
        settings=settings,
    )


_Q_LEARNING = Recipe(
    name="q-learning",
    about="Tabular Q-learning, with any illegal moves masked.",
    learner="agents.algorithms.tabular:QLearner",
    settings=QLearningSettings(
        steps=300_000,
        checkpoint_steps=75_000,
        validation_episode_count=200,
        validation_move_budget=2_000,
        episodes=1_000_000_000,
        learning_rate=0.5,
        is_annealed=True,
        min_epsilon=0.1,
        epsilon_decay=0.002,
        is_masked=True,
    ),
)

_SB3_PPO = Recipe(
    name="ppo-sb3",
    about="Stable-Baselines3's PPO, with its default hyperparameters.",
    learner="agents.algorithms.ppo:PPOLearner",
    settings=PPOSettings(steps=300_000, checkpoint_steps=30_720, **_VALIDATION),
)
