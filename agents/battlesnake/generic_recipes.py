"""The recipes for users' own agents. They use self-play, unless `opponents` is set."""

from copy import replace

from msgspec.structs import asdict

from agents.specs.agent_specs import Recipe
from agents.specs.learners.self_play import (
    SelfPlayDQNSettings,
    SelfPlayFastPPOSettings,
    SelfPlaySettings,
)

_PPO_SETTINGS = SelfPlaySettings(
    steps=1_000_000,
    checkpoint_steps=131_072,
    validation_episode_count=100,
    board_count=128,
    rollout_steps=64,
    batch_size=512,
    epoch_count=2,
    learning_rate=1.5e-3,
    is_annealed=True,
    gae_lambda=0.9,
    entropy_coefficient=0.01,
    hidden_sizes=(64, 32),
    activation="relu",
    is_masked=True,
)
_PPO = Recipe(
    name="ppo",
    about="PPO on facts about each move, with fatal moves masked, by self-play or against named "
    "opponents.",
    learner="agents.algorithms.self_play:SelfPlayPPOLearner",
    settings=SelfPlayFastPPOSettings(**asdict(_PPO_SETTINGS)),
)

GENERIC_RECIPES = (
    _PPO,
    Recipe(
        name="dqn",
        about="Double DQN on facts about each move, with fatal moves masked, by self-play or "
        "against named opponents.",
        learner="agents.algorithms.self_play:SelfPlayDQNLearner",
        settings=SelfPlayDQNSettings(
            steps=500_000,
            checkpoint_steps=65_536,
            validation_episode_count=100,
            board_count=128,
            hidden_sizes=(64, 32),
            steps_per_update=32,
            exploration_fraction=0.2,
            max_repeat_count=1,
        ),
    ),
    replace(
        _PPO,
        name="ppo-sb3",
        about="Like ppo, on Stable-Baselines3's PPO.",
        learner="agents.algorithms.sb3_self_play:SB3SelfPlayLearner",
        settings=_PPO_SETTINGS,
    ),
)
