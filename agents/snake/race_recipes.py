"""Recipes of the opponents between `rookie` and `expert`.

Fatal moves are masked, so these agents die only in a trap of their own making.
"""

from copy import replace

from agents.specs.agent_specs import FAST_PPO_LEARNER, Recipe
from agents.specs.learners.ppo import FastPPOSettings

_GREEDY_SETTINGS = FastPPOSettings(
    steps=200_000,
    checkpoint_steps=200_000,
    validation_episode_count=100,
    board_count=64,
    rollout_steps=32,
    batch_size=256,
    epoch_count=1,
    learning_rate=1e-3,
    is_annealed=True,
    gamma=0.7,
    gae_lambda=0.9,
    entropy_coefficient=0.003,
    hidden_sizes=(32,),
    activation="relu",
    is_masked=True,
)
_CAUTIOUS_SETTINGS = replace(
    _GREEDY_SETTINGS,
    steps=4_000_000,
    checkpoint_steps=32_768,
    validation_episode_count=200,
    is_annealed=False,
    gamma=0.97,
)
_CAUTIOUS_OPTIONS = {"controls": "relative", "apple_reward": 0.5, "death_reward": -3}

RACE_RECIPES = (
    Recipe(
        name="apprentice",
        about="Short-sighted PPO on features, with masks. Its handicap is a reward for dead ends.",
        learner=FAST_PPO_LEARNER,
        settings=replace(_GREEDY_SETTINGS, steps=400_000, checkpoint_steps=400_000),
        options={"controls": "relative", "death_reward": 2},
    ),
    Recipe(
        name="amateur",
        about="Short-sighted PPO on the board alone, with masks. It is rewarded only for apples.",
        learner=FAST_PPO_LEARNER,
        settings=replace(_GREEDY_SETTINGS, steps=300_000, checkpoint_steps=300_000, gamma=0.85),
        options={"observation": "raw", "controls": "relative", "death_reward": 0},
    ),
    Recipe(
        name="seasoned",
        about="A tiny PPO network on features, with masks, stopped early. It sees near traps.",
        learner=FAST_PPO_LEARNER,
        settings=replace(_CAUTIOUS_SETTINGS, target_score=43),
        options=_CAUTIOUS_OPTIONS,
    ),
    Recipe(
        name="veteran",
        about="The network of seasoned, with features and masks, trained for longer.",
        learner=FAST_PPO_LEARNER,
        settings=replace(_CAUTIOUS_SETTINGS, target_score=61),
        options=_CAUTIOUS_OPTIONS,
    ),
)
