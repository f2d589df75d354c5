"""The park's training recipes and scripted agent."""

from copy import replace
from typing import Any

from agents.specs.agent_specs import AgentSpecs, Recipe, ScriptedAgentSpec
from agents.specs.learners.dagger import DaggerSettings
from agents.specs.learners.dqn import DoubleDQNSettings, FastDQNSettings
from game.core.options import Options
from game.park.levels import is_within_solver_reach
from game.park.state import MAX_SOLVER_CELLS, MAX_SOLVER_ITEMS

_ABOUT_SUFFIX = (
    "It sees distances and nearby cells, illegal moves are hidden, and it plays with no search."
)

_TAUGHT = Recipe(
    name="taught",
    about=f"A small network whose own games the exact solver grades, move by move. {_ABOUT_SUFFIX}",
    learner="agents.park.dagger:DaggerLearner",
    settings=DaggerSettings(steps=200_000, checkpoint_steps=5_000),
    options={"observation": "features"},
)

_FEATURES_CHAMPION = replace(
    _TAUGHT,
    name="champion-features",
    former_name="champion",
    about="A network taught by the exact solver on thousands of parks, classic included. "
    + _ABOUT_SUFFIX,
    settings=DaggerSettings(
        steps=4_000_000,
        checkpoint_steps=250_000,
        validation_episode_count=1000,
        hidden_sizes=(192, 128, 64),
        buffer_size=40_000,
        level_share=0.01,
    ),
    options={"observation": "features", "level": "random"},
    varied_rules=("level",),
)

_CHAMPION = replace(
    _TAUGHT,
    name="champion",
    about="A network taught by the exact solver on thousands of parks, classic included and the "
    "campaign left out. It is given distances, searched paths to the gate and rough routes "
    "through the items, and illegal moves are hidden.",
    settings=DaggerSettings(
        steps=2_000_000,
        checkpoint_steps=250_000,
        validation_episode_count=1000,
        buffer_size=40_000,
        board_count=16,
        level_share=0.01,
        shaped_share=0,
        varied_share=0.7,
        wrap_share=0.1,
        trap_regret=6,
    ),
    options={"observation": "routes", "level": "random"},
    varied_rules=("level", "wrap"),
)

_PUBLISHED_DDQN = Recipe(
    name="ddqn-published",
    former_name="ddqn",
    about="The published Double DQN. It sees the bare board, gets no help, and knows "
    "only the classic park with joined edges.",
    learner="agents.algorithms.dqn:DoubleDQNLearner",
    settings=DoubleDQNSettings(
        steps=35_000 + 150_000 * 7, checkpoint_steps=1_400, validation_episode_count=1
    ),
    options={"observation": "board", "wrap": True},
)

_DDQN = Recipe(
    name="ddqn",
    about="The published Double DQN, with one-hot cells and 3-step returns. It sees the bare "
    "board, gets no help, and knows only the classic park with joined edges.",
    learner="agents.algorithms.fast_dqn:FastDQNLearner",
    settings=FastDQNSettings(
        steps=400_000,
        checkpoint_steps=25_000,
        validation_episode_count=1,
        board_count=64,
        hidden_sizes=(128, 64),
        final_epsilon=0.05,
        exploration_fraction=0.5,
        max_repeat_count=1,
        steps_per_update=16,
        is_masked=False,
        normalizes_observations=False,
        is_one_hot=True,
    ),
    options=_PUBLISHED_DDQN.options,
)


def _make_ladder_recipe(name: str, about: str, **rewards: Any) -> Recipe:
    """Return a short recipe, validated only at its end because `rewards` differ from the score."""
    base_settings = DaggerSettings(
        steps=20_000, checkpoint_steps=100_000, hidden_sizes=(32,), level_share=0
    )
    settings = replace(base_settings, **rewards)
    return replace(
        _TAUGHT,
        name=name,
        about=f"{about} {_ABOUT_SUFFIX}",
        settings=settings,
        options=_FEATURES_CHAMPION.options,
        varied_rules=_FEATURES_CHAMPION.varied_rules,
    )


def find_solver_incompatibility(rules: Options) -> str | None:
    if is_within_solver_reach(rules["level"]):
        return None
    return f"the exact solver takes at most {MAX_SOLVER_CELLS} cells and {MAX_SOLVER_ITEMS} items"


AGENT_SPECS = AgentSpecs(
    recipes=(
        _TAUGHT,
        _make_ladder_recipe(
            "rookie",
            "A tiny network, taught by a solver that is shy of robots and of long walks.",
            step_reward=-1.0,
            robot_reward=-1.0,
        ),
        _make_ladder_recipe(
            "skilled",
            "A tiny network, taught by a solver that is in a great hurry.",
            step_reward=-2.2,
        ),
        _make_ladder_recipe(
            "expert",
            "A tiny network, taught by a solver that is in a slight hurry.",
            step_reward=-1.2,
        ),
        _CHAMPION,
        _FEATURES_CHAMPION,
        _DDQN,
        _PUBLISHED_DDQN,
    ),
    scripted_agents=(
        ScriptedAgentSpec(
            name="solver",
            about="An exact solver, not learned. Its score is par.",
            player_class="agents.park.solver:ParkSolver",
            find_incompatibility=find_solver_incompatibility,
        ),
    ),
)
