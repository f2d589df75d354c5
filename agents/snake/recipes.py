"""Snake's training recipes and scripted agent."""

from copy import replace

from msgspec.structs import asdict

from agents.snake.mode_recipes import MODE_RECIPES
from agents.snake.race_recipes import RACE_RECIPES
from agents.snake.raw_recipes import RAW_RECIPES
from agents.snake.variants import list_mode_opponents, list_variants
from agents.specs.agent_specs import FAST_PPO_LEARNER, AgentSpecs, Recipe, ScriptedAgentSpec
from agents.specs.learners.dqn import FastDQNSettings
from agents.specs.learners.ppo import FastPPOSettings, PPOSettings

_SB3_PPO_LEARNER = "agents.algorithms.ppo:PPOLearner"

_DEFAULT_SETTINGS = PPOSettings(
    steps=6_000_000,
    checkpoint_steps=131_072,
    validation_episode_count=16,
    board_count=512,
    rollout_steps=64,
    batch_size=2048,
    epoch_count=1,
    learning_rate=2e-3,
    is_annealed=True,
    gamma=0.99,
    gae_lambda=0.9,
    entropy_coefficient=0.003,
    hidden_sizes=(64, 64),
    activation="relu",
    is_masked=True,
)
_ENV_OPTIONS = {
    "controls": "relative",
    "apple_reward": 0.2,
    "death_reward": -2,
    "stray_reward": -0.1,
}
# The weaker ladder agents stop early at `target_score`, so their errors resemble a beginner's.
_LADDER_SETTINGS = replace(
    _DEFAULT_SETTINGS, steps=400_000, is_annealed=False, validation_episode_count=100
)
_SMALL_SETTINGS = replace(
    _LADDER_SETTINGS,
    steps=100_000,
    checkpoint_steps=2048,
    board_count=64,
    rollout_steps=32,
    batch_size=256,
    learning_rate=1e-3,
    gamma=0.9,
    hidden_sizes=(32,),
    is_masked=False,
)


AGENT_SPECS = AgentSpecs(
    recipes=(
        Recipe(
            name="ppo",
            about="PPO on features, with fatal moves masked and a reward for keeping to "
            "one-way lanes.",
            learner=FAST_PPO_LEARNER,
            settings=replace(
                FastPPOSettings(**asdict(_DEFAULT_SETTINGS)),
                thread_count=2,
                checkpoint_steps=262_144,
            ),
            options=_ENV_OPTIONS,
        ),
        Recipe(
            name="ppo-sb3",
            about="The recipe ppo, on Stable-Baselines3's MaskablePPO.",
            learner=_SB3_PPO_LEARNER,
            settings=_DEFAULT_SETTINGS,
            options=_ENV_OPTIONS,
        ),
        Recipe(
            name="dqn",
            about="Double DQN with the features, masks and rewards of the recipe ppo.",
            learner="agents.algorithms.fast_dqn:FastDQNLearner",
            settings=FastDQNSettings(
                steps=1_000_000,
                checkpoint_steps=131_072,
                validation_episode_count=16,
                board_count=128,
                steps_per_update=32,
                exploration_fraction=0.2,
                final_epsilon=0.001,
                max_repeat_count=1,
            ),
            options=_ENV_OPTIONS,
        ),
        Recipe(
            name="rookie",
            about="A tiny PPO network on features, stopped early. It chases apples into its "
            "own body.",
            learner=_SB3_PPO_LEARNER,
            settings=replace(
                _SMALL_SETTINGS,
                target_score=9,
                rollout_steps=16,
                checkpoint_steps=1024,
                learning_rate=5e-4,
            ),
            options={"controls": "relative"},
        ),
        Recipe(
            name="skilled",
            about="The rookie's network, trained for longer. It dodges its body but coils "
            "itself in.",
            learner=_SB3_PPO_LEARNER,
            settings=replace(_SMALL_SETTINGS, target_score=33),
            options={"controls": "relative"},
        ),
        Recipe(
            name="expert",
            about="PPO on features, with masks and a small reward for the lanes, stopped halfway.",
            learner=_SB3_PPO_LEARNER,
            settings=replace(
                _LADDER_SETTINGS,
                checkpoint_steps=8192,
                board_count=128,
                batch_size=1024,
                target_score=85,
            ),
            options=_ENV_OPTIONS | {"stray_reward": -0.02},
        ),
        Recipe(
            name="champion",
            about="PPO on features and boards of many sizes, with masks and a reward for the "
            "lanes.",
            learner=_SB3_PPO_LEARNER,
            settings=replace(
                _DEFAULT_SETTINGS,
                steps=16_000_000,
                checkpoint_steps=2_000_000,
                validation_episode_count=100,
                board_count=640,
                hidden_sizes=(128, 128),
                mix=("size=10", "size=12", "size=20", "size=9", "size=13"),
            ),
            options=_ENV_OPTIONS | {"stray_reward": -0.3},
        ),
        Recipe(
            name="champion-odd",
            about="PPO on features and odd boards, with masks, restarts and a reward for lanes "
            "that suit them.",
            learner=FAST_PPO_LEARNER,
            settings=replace(
                FastPPOSettings(**asdict(_DEFAULT_SETTINGS)),
                steps=20_000_000,
                checkpoint_steps=10_000_000,
                validation_episode_count=100,
                thread_count=2,
                gamma=0.995,
                gae_lambda=0.95,
                entropy_coefficient=0.01,
                hidden_sizes=(128, 128),
                shares_torso=True,
                restart_probability=0.8,
                restart_steps=32,
                mix=("size=7", "size=9", "size=11", "size=15"),
            ),
            options=_ENV_OPTIONS
            | {
                "size": 11,
                "odd_lanes": True,
                "stray_reward": -0.5,
                "death_reward": -4,
                "starve_reward": -4,
                "win_reward": 1,
            },
        ),
        Recipe(
            name="ppo-basic",
            about="The published tutorial: stock PPO on 35 raw numbers. It lives long and "
            "hardly eats.",
            learner=_SB3_PPO_LEARNER,
            settings=PPOSettings(steps=300_000, checkpoint_steps=10_000),
            options={"size": 50, "observation": "history", "death_reward": -10},
        ),
        *RACE_RECIPES,
        *RAW_RECIPES,
        *MODE_RECIPES,
    ),
    # A user's observation may lack the heading, which turns need, and the lanes' directions.
    # Without the path features, a death that costs ten apples teaches the snake to circle.
    observation_specific_options=tuple(_ENV_OPTIONS),
    list_variants=list_variants,
    list_mode_opponents=list_mode_opponents,
    scripted_agents=(
        ScriptedAgentSpec(
            name="solver",
            about="A planner, not learned. It fills every board.",
            player_class="agents.snake.solver.player:SnakeSolver",
            options={"observation": "window"},
        ),
    ),
)
