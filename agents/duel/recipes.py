"""The duel's scripted agents and training recipes. All recipes use self-play."""

from copy import replace

from msgspec.structs import asdict

from agents.duel.settings import EnclosureShapingSettings
from agents.specs.agent_specs import AgentSpecs, Recipe, ScriptedAgentSpec
from agents.specs.learners.self_play import (
    SelfPlayDQNSettings,
    SelfPlayFastPPOSettings,
    SelfPlaySettings,
)

_SELF_PLAY_LEARNER = "agents.algorithms.sb3_self_play:SB3SelfPlayLearner"
_CHAMPION_SETTINGS = SelfPlaySettings(
    steps=6_000_000,
    checkpoint_steps=393_216,
    validation_episode_count=100,
    board_count=512,
    rollout_steps=64,
    batch_size=1024,
    epoch_count=2,
    learning_rate=1.5e-3,
    is_annealed=True,
    gamma=0.995,
    gae_lambda=0.9,
    entropy_coefficient=0.01,
    hidden_sizes=(96, 64),
    activation="relu",
    is_masked=True,
)
_SMALL_SETTINGS = replace(
    _CHAMPION_SETTINGS,
    board_count=256,
    rollout_steps=32,
    batch_size=512,
    epoch_count=1,
    gamma=0.99,
    hidden_sizes=(64, 32),
)
# Without a draw penalty, self-play converges to head-on collisions.
_ENV_OPTIONS = {"controls": "relative", "draw_reward": -0.3}
_SKILLED = Recipe(
    name="skilled",
    about="Self-play PPO on facts about each move, such as territory, with fatal moves masked.",
    learner=_SELF_PLAY_LEARNER,
    settings=replace(_SMALL_SETTINGS, steps=1_000_000, checkpoint_steps=262_144),
    options=_ENV_OPTIONS | {"apple_reward": 0.1},
)
# With this mask an agent crashes only when it has no safe move.
_CAUTIOUS_OPTIONS = _ENV_OPTIONS | {"mask": "risky"}
_BEGINNER_SETTINGS = replace(
    EnclosureShapingSettings(**asdict(_SMALL_SETTINGS)),
    steps=98_304,
    checkpoint_steps=98_304,
    validation_episode_count=20,
    board_count=64,
    batch_size=256,
    learning_rate=3e-3,
    gamma=0.8,
    enclosure_reward=1.25,
)
_BEGINNER = Recipe(
    name="beginner",
    about="Self-play PPO on facts about each move, with risky moves masked, and weakened by "
    "a reward for entering tight spaces.",
    learner="agents.duel.enclosure_shaping:EnclosureShapingLearner",
    settings=_BEGINNER_SETTINGS,
    options=_CAUTIOUS_OPTIONS | {"apple_reward": 2},
)

_SCRIPTED_OPTIONS = {"observation": "window"}  # the cheapest; both agents read `turn.state`

AGENT_SPECS = AgentSpecs(
    recipes=(
        _SKILLED,
        Recipe(
            name="champion",
            about="Self-play PPO on facts about each move, three of them from a three-move search "
            "for territory, with fatal moves masked.",
            learner=_SELF_PLAY_LEARNER,
            settings=_CHAMPION_SETTINGS,
            options=_ENV_OPTIONS | {"foresight": 3, "apple_reward": 0.05},
        ),
        Recipe(
            name="rookie",
            about="Like skilled, but stopped early, and keener on apples than on staying alive.",
            learner=_SELF_PLAY_LEARNER,
            settings=replace(_SMALL_SETTINGS, steps=65_536, checkpoint_steps=65_536, gamma=0.7),
            options=_ENV_OPTIONS | {"apple_reward": 5},
        ),
        _BEGINNER,
        replace(
            _BEGINNER,
            name="hatchling",
            about="Self-play PPO on facts about each move, with risky moves masked, and weakened "
            "by a large reward for entering tight spaces.",
            settings=replace(_BEGINNER_SETTINGS, enclosure_reward=4.0),
        ),
        Recipe(
            name="apprentice",
            about="A short run of self-play PPO on facts about each move, with risky moves masked.",
            learner=_SELF_PLAY_LEARNER,
            settings=replace(
                _SMALL_SETTINGS,
                steps=262_144,
                checkpoint_steps=262_144,
                validation_episode_count=20,
                gamma=0.97,
            ),
            options=_CAUTIOUS_OPTIONS | {"apple_reward": 0.3},
        ),
        replace(
            _SKILLED,
            name="ppo",
            about="Like skilled, on the faster PPO, which needs no PyTorch.",
            learner="agents.algorithms.self_play:SelfPlayPPOLearner",
            settings=SelfPlayFastPPOSettings(**asdict(_SKILLED.settings)),
        ),
        replace(_SKILLED, name="ppo-sb3", about="The same as skilled: Stable-Baselines3's PPO."),
        replace(
            _SKILLED,
            name="dqn",
            about="Self-play Double DQN on facts about each move, with fatal moves masked.",
            learner="agents.algorithms.self_play:SelfPlayDQNLearner",
            settings=SelfPlayDQNSettings(
                steps=500_000,
                checkpoint_steps=131_072,
                validation_episode_count=100,
                board_count=128,
                hidden_sizes=(64, 32),
                steps_per_update=32,
                exploration_fraction=0.2,
                max_repeat_count=1,
            ),
        ),
    ),
    observation_specific_options=("controls", "foresight"),
    scripted_agents=(
        ScriptedAgentSpec(
            name="solver",
            about="A search, not learned. It looks ahead for territory "
            "within a budget of positions.",
            player_class="agents.duel.solver:DuelSolver",
            options=_SCRIPTED_OPTIONS,
        ),
        ScriptedAgentSpec(
            name="baseline",
            about="A rule, not learned. It heads for the nearest apple and keeps out of dead ends.",
            player_class="agents.duel.baseline:DuelBaseline",
            options=_SCRIPTED_OPTIONS,
        ),
    ),
)
