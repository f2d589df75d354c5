"""The description of a game's agents: training recipes and scripted agents."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from agents.specs.settings import TrainingSettings
from game.core.options import Options

FAST_PPO_LEARNER = "agents.algorithms.fast_ppo.learner:FastPPOLearner"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: str  # also the name of the shipped agent that it produces, if any
    about: str  # one sentence: the algorithm, and any prior knowledge that it is given
    learner: str  # "module:Class" of an `agents.training.learner.Learner`
    settings: TrainingSettings
    options: Options = field(default_factory=dict)  # rule and learner options of the env
    # The rule options whose values the learner generates, unless a run overrides `options`.
    varied_rules: tuple[str, ...] = ()
    # Its name before another recipe took that over. Runs from then are recognized by `about`.
    former_name: str | None = None


@dataclass(frozen=True, kw_only=True)
class ScriptedAgentSpec:
    """An agent whose policy is hand-written."""

    name: str
    about: str
    player_class: str  # "module:Class", called with the rule options
    options: Options = field(default_factory=dict)  # learner options, such as a cheap observation
    # Returns the reason that the agent does not support the given rule options, or None.
    find_incompatibility: Callable[[Options], str | None] = lambda rules: None
    version: int = 1  # increment when its actions change, because results are cached by version


@dataclass(frozen=True)
class AgentSpecs:
    """Menus import this, so its module must load neither PyTorch nor compiled code."""

    # The first is the default. The generic recipes with other names follow these.
    recipes: tuple[Recipe, ...] = ()
    scripted_agents: tuple[ScriptedAgentSpec, ...] = ()  # besides `random`, which every game has
    # The recipes' options that suit only built-in observations, and are dropped with a user's.
    observation_specific_options: tuple[str, ...] = ()
    # Returns the name of the default recipe for options that include a user's observation.
    select_observation_recipe: Callable[[Options], str] | None = None
    # Returns file suffixes for the given rule options, most preferred first. The shipped agent
    # NAME plays as the first NAME.SUFFIX.safetensors that exists.
    list_variants: Callable[[Options], Sequence[str]] = lambda rules: ()
    # "module:Class" of the `RemotePlayer` for a URL, called with (url, move_timeout).
    http_player_class: str | None = None
    # `Card.policy_type` -> "module:function" that returns the `Player` for an agent file's path,
    # for the game's own types, which act on the state instead of an observation.
    player_loaders: Mapping[str, str] = field(default_factory=dict)
    # Returns the shipped agents that join `LADDER` under the given rule options, weakest first.
    list_mode_opponents: Callable[[Options], Sequence[str]] = lambda rules: ()
