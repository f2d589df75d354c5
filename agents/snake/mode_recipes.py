"""The recipes of the opponents for Snake's modes."""

from copy import replace

from agents.specs.agent_specs import FAST_PPO_LEARNER, Recipe
from agents.specs.learners.ppo import FastPPOSettings

# A board has its recipe's options, overridden by one entry; validation has the recipe's alone.
# The recipes of _MODE_MIX and _BLOCK_MIX set walls=true, so only walls=false removes the blocks.
# A repeated entry gets more boards.
_MODE_MIX = (
    "walls=true",
    "walls=true",
    "walls=true",
    "apples=3+goal=100",
    "portals=true+wrap=true+apples=3",
    "walls=false+wrap=true",
    "walls=false+portals=true",
    "walls=false+apples=5",
)
_BLOCK_MIX = (
    "walls=true",
    "apples=3+goal=100",
    "wrap=true",
    "portals=true",
    "portals=true",
    "portals=true+wrap=true+apples=3",
    "wrap=true",
    "apples=5",
)
_OPEN_MIX = ("goal=25", "goal=50", "wrap=false", "wrap=true", "wrap=true+apples=3", "apples=5")
_PORTAL_MIX = (*["portals=true"] * 6, "walls=true", "wrap=true+apples=3")
_SPRINT_MIX = ("goal=25", "goal=50", "wrap=true", "apples=5", "walls=true", "portals=true")
_SETTINGS = FastPPOSettings(
    steps=16_000_000,
    checkpoint_steps=2_000_000,
    validation_episode_count=100,
    thread_count=1,
    board_count=512,
    rollout_steps=128,
    batch_size=4096,
    epoch_count=1,
    learning_rate=2e-3,
    is_annealed=True,
    gamma=0.995,
    gae_lambda=0.95,
    entropy_coefficient=0.01,
    hidden_sizes=(64, 64),
    activation="relu",
    is_masked=True,
    mix=_MODE_MIX,
)
_OPTIONS = {"controls": "relative", "apple_reward": 0.1, "death_reward": -3, "starve_reward": -3}

_SCOUT_SETTINGS = replace(
    _SETTINGS,
    steps=2_000_000,
    checkpoint_steps=32_768,
    board_count=128,
    rollout_steps=64,
    batch_size=1024,
    learning_rate=1e-3,
    is_annealed=False,
    gamma=0.98,
    hidden_sizes=(32,),
    is_masked=False,
    target_score=33,
)

MODE_RECIPES = (
    Recipe(
        name="scout",
        about="A tiny PPO network on features in every mode, unmasked and stopped early.",
        learner=FAST_PPO_LEARNER,
        settings=_SCOUT_SETTINGS,
        options={"controls": "relative", "walls": True},
    ),
    Recipe(
        name="ranger",
        about="PPO on features in every mode, with fatal moves masked, stopped early.",
        learner=FAST_PPO_LEARNER,
        settings=replace(_SETTINGS, checkpoint_steps=524_288, target_score=43),
        options=_OPTIONS | {"walls": True},
    ),
    Recipe(
        name="explorer",
        about="PPO on features in every mode, with fatal moves masked.",
        learner=FAST_PPO_LEARNER,
        settings=replace(_SETTINGS, mix=_BLOCK_MIX),
        options=_OPTIONS | {"walls": True},
    ),
    Recipe(
        name="explorer-open",
        about="PPO on features with fatal moves masked: the explorer, fine-tuned without blocks.",
        learner=FAST_PPO_LEARNER,
        settings=replace(
            _SETTINGS,
            steps=1_000_000,
            learning_rate=5e-4,
            entropy_coefficient=0.003,
            mix=_OPEN_MIX,
        ),
        options=_OPTIONS | {"apple_reward": 0.3},  # with 0.1, it can circle until it starves
    ),
    Recipe(
        name="explorer-portals",
        about="PPO on features with fatal moves masked: the explorer, fine-tuned on portals with "
        "restarts from its own games.",
        learner=FAST_PPO_LEARNER,
        settings=replace(
            _SETTINGS,
            steps=6_000_000,
            validation_episode_count=200,
            batch_size=2048,
            learning_rate=1e-3,
            gae_lambda=0.9,
            restart_probability=0.7,
            restart_steps=24,
            entropy_coefficient=0.003,
            mix=_PORTAL_MIX,
        ),
        options=_OPTIONS | {"portals": True},
    ),
    Recipe(
        name="sprinter",
        about="PPO on features in sprints, with fatal moves masked and a cost for each move.",
        learner=FAST_PPO_LEARNER,
        settings=replace(
            _SETTINGS,
            steps=2_500_000,
            checkpoint_steps=1_000_000,
            rollout_steps=32,
            batch_size=2048,
            entropy_coefficient=0.003,
            gamma=0.95,
            gae_lambda=0.8,
            mix=_SPRINT_MIX,
        ),
        options={"controls": "relative", "goal": 25, "step_reward": -0.05, "death_reward": -8},
    ),
)
