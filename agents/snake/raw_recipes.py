"""Recipes that learn Snake from the board alone."""

from copy import replace

from agents.specs.agent_specs import FAST_PPO_LEARNER, Recipe
from agents.specs.learners.ppo import FastPPOSettings

_SETTINGS = FastPPOSettings(
    steps=120_000_000,
    checkpoint_steps=5_000_000,
    validation_episode_count=100,
    max_validation_moves=100_000,
    thread_count=2,
    board_count=256,
    rollout_steps=64,
    batch_size=2048,
    epoch_count=1,
    learning_rate=3e-3,
    is_annealed=True,
    gamma=0.998,
    gae_lambda=0.99,  # a trap closes many moves after the mistake, so credit must reach far back
    entropy_coefficient=0.03,
    hidden_sizes=(128, 128),
    activation="relu",
    is_masked=True,
    shares_torso=True,
    restart_probability=0.8,
    restart_steps=128,
)
_LARGE_SETTINGS = replace(
    _SETTINGS,
    steps=200_000_000,
    checkpoint_steps=200_000_000,  # the mean score of an earlier one says little about its wins
    rollout_steps=256,
    batch_size=4096,
    learning_rate=2e-3,
    entropy_coefficient=0.02,
    restart_probability=0.9,
    restart_steps=256,
    mix=("size=12", "size=16", "size=20", "size=20"),
)
_FINE_TUNING_SETTINGS = replace(
    _LARGE_SETTINGS,
    steps=120_000_000,
    learning_rate=1e-3,
    entropy_coefficient=0.01,
    mix=(),
)
# With a cheaper death, it trades safety for speed. With free starvation, it circles.
_OPTIONS = {
    "observation": "raw",
    "controls": "relative",
    "apple_reward": 0.03,
    "death_reward": -5,
    "starve_reward": -5,
    "win_reward": 1,
}

RAW_RECIPES = (
    Recipe(
        name="raw",
        about="PPO on the board alone, with fatal moves masked and restarts from its own games. "
        "It gets no path, lane or teacher.",
        learner=FAST_PPO_LEARNER,
        settings=_SETTINGS,
        options=_OPTIONS,
    ),
    Recipe(
        name="raw-20",
        about="PPO on the board alone, of sizes 12 to 20, with fatal moves masked and restarts "
        "from its own games. It gets no path, lane or teacher.",
        learner=FAST_PPO_LEARNER,
        settings=_LARGE_SETTINGS,
        options=_OPTIONS | {"size": 20},
    ),
    Recipe(
        name="raw-20-safe",
        about="PPO on the board alone, with fatal moves masked and restarts from its own games: "
        "the recipe raw-20, fine-tuned with a smaller apple reward. It gets no path, lane or "
        "teacher.",
        learner=FAST_PPO_LEARNER,
        settings=_FINE_TUNING_SETTINGS,
        options=_OPTIONS | {"size": 20, "apple_reward": 0.004},
    ),
)
