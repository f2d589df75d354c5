"""Training recipes and scripted agents for CartPole, MountainCar and FrozenLake."""

from copy import replace

from agents.classic.lake_observations import LakeModelSettings, select_observation_recipe
from agents.specs.agent_specs import AgentSpecs, Recipe, ScriptedAgentSpec
from agents.specs.learners.evolution import EvolutionSettings
from agents.specs.learners.grid_model import GridModelSettings
from agents.specs.learners.imitation import ImitationSettings
from agents.specs.learners.tabular import QLearningSettings

_IMITATION_LEARNER = "agents.algorithms.imitation:ImitationLearner"
_GRID_MODEL_LEARNER = "agents.classic.grid_model:GridModelLearner"
_TABULAR_MODEL_LEARNER = "agents.classic.lake_model:LakeModelLearner"

_CARTPOLE_IMITATION_SETTINGS = ImitationSettings(
    steps=1_600_000,
    checkpoint_steps=200_000,
    episodes=20_000,
    min_return=51,
    dropped_step_count=20,
    hidden_sizes=(128, 256, 128),
    dropout=0.2,
    batch_size=512,
    epoch_count=10,
    restart_count=3,
)

CARTPOLE = AgentSpecs(
    recipes=(
        Recipe(
            name="evolution",
            about="A linear policy bred by the cross-entropy method. At equal scores, calm wins.",
            learner="agents.algorithms.evolution:EvolutionLearner",
            settings=EvolutionSettings(
                steps=80_000, checkpoint_steps=20_000, validation_episode_count=10
            ),
        ),
        Recipe(
            name="imitation",
            about="The published method: copy the longest of 20,000 random games. Best of 3 fits.",
            learner=_IMITATION_LEARNER,
            settings=_CARTPOLE_IMITATION_SETTINGS,
        ),
        Recipe(
            name="rookie",
            about="It copies the longest of only 600 random games, bad habits and all.",
            learner=_IMITATION_LEARNER,
            settings=replace(
                _CARTPOLE_IMITATION_SETTINGS,
                steps=60_000,
                episodes=600,
                hidden_sizes=(16,),
                batch_size=32,
                restart_count=1,
            ),
        ),
    ),
    scripted_agents=(
        ScriptedAgentSpec(
            name="solver",
            about="A linear controller with fixed gains, not learned.",
            player_class="agents.classic.solvers:CartPoleSolver",
        ),
    ),
)

_GRID_MODEL_SETTINGS = GridModelSettings(
    steps=320_000, checkpoint_steps=40_000, validation_episode_count=100
)

MOUNTAINCAR = AgentSpecs(
    recipes=(
        Recipe(
            name="model",
            about="It explores how the car moves, plans on that, and a network copies the plan.",
            learner=_GRID_MODEL_LEARNER,
            settings=_GRID_MODEL_SETTINGS,
        ),
        Recipe(
            name="imitation",
            about="The published method: copy the highest-climbing random games. Best of 20 fits.",
            learner=_IMITATION_LEARNER,
            settings=ImitationSettings(
                steps=3_200_000,
                checkpoint_steps=250_000,
                validation_episode_count=50,
                episodes=10_000,
                min_return=-198,
                bonus_threshold=-0.2,
                hidden_sizes=(128, 52),
                is_standardized=False,
                loss="squared",
                batch_size=32,
                epoch_count=5,
                restart_count=20,
            ),
        ),
        Recipe(
            name="rookie",
            about="The champion's method, but a linear policy only skims the plan.",
            learner=_GRID_MODEL_LEARNER,
            settings=replace(
                _GRID_MODEL_SETTINGS,
                steps=200_000,
                checkpoint_steps=100_000,
                hidden_sizes=(),
                update_count=110,
            ),
        ),
    ),
    scripted_agents=(
        ScriptedAgentSpec(
            name="solver",
            about="Dynamic programming on the true physics, not learned.",
            player_class="agents.classic.solvers:MountainCarSolver",
        ),
    ),
)

_TABULAR_MODEL_SETTINGS = LakeModelSettings(
    steps=200_000, checkpoint_steps=70_000, validation_episode_count=200
)

FROZENLAKE = AgentSpecs(
    recipes=(
        Recipe(
            name="model",
            about="It counts where moves lead, curious about rare ones, and plans on the counts.",
            learner=_TABULAR_MODEL_LEARNER,
            settings=_TABULAR_MODEL_SETTINGS,
        ),
        Recipe(
            name="q-learning",
            about="The published method: a table of values, nudged after every move.",
            learner="agents.algorithms.tabular:QLearner",
            settings=QLearningSettings(
                steps=450_000, checkpoint_steps=75_000, validation_episode_count=500
            ),
        ),
        Recipe(
            name="rookie",
            about="The champion's method, but impatient: it takes short cuts past the holes.",
            learner=_TABULAR_MODEL_LEARNER,
            settings=replace(
                _TABULAR_MODEL_SETTINGS, steps=100_000, checkpoint_steps=100_000, gamma=0.5
            ),
        ),
    ),
    scripted_agents=(
        ScriptedAgentSpec(
            name="solver",
            about="Exact dynamic programming on the true ice and the moves left, not learned.",
            player_class="agents.classic.solvers:FrozenLakeSolver",
        ),
    ),
    select_observation_recipe=select_observation_recipe,
)
