"""The description of a game, from which commands and menus are built."""

import hashlib
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name
from typing import Any, Self, cast

import gymnasium
from gymnasium.spaces import Space, flatdim
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import CloudpickleWrapper

from game.core.daily import DailyPuzzles
from game.core.errors import ArenaError
from game.core.options import Option, Options, resolve_options
from game.core.simulation import Simulation
from game.core.source_env import EnvFactory, SourceEnv
from game.core.spaces import EnvDescription

GYM_PREFIX = "gym:"  # starts the id of a game that a user added by naming its env
TURN_BASED_PACE = "turn-based"  # in `paces`, it lets a person choose to have no clock
STEP_LIMIT_ENDING = "step_limit"  # of an env that has no limit of its own


@dataclass(frozen=True)
class Preset:
    """A way to play a game against its agents, which has its own tile on the home screen."""

    title: str  # one word
    summary: str  # a few words
    rules: Options = field(default_factory=dict)  # these override the player's stored choices


@dataclass(frozen=True, kw_only=True)
class GameSpec:
    id: str
    title: str
    goal: str  # one sentence for a first-time player
    rules_version: int  # incremented when the same seed and actions would give another episode
    # The absolute actions, which simulations take and replays store, given the rule options.
    action_space: Callable[[Options], Space]
    endings: Mapping[str, str]  # ending -> the text that the window displays
    scoring: Mapping[str, str] = field(default_factory=dict)  # event -> its reward, as text
    score_unit: str
    score_decimals: int = 0
    # True if (score, tiebreak) never decreases, so a lead over a finished opponent decides a race.
    has_monotonic_score: bool = False
    unscored_endings: tuple[str, ...] = ()  # score 0 for ranking only; the window shows "Out"
    rating_unit: str | None = None  # of agents' measured scores, if not `score_unit`
    seat_count: Callable[[Options], int] = lambda rules: 1  # players in one simulation
    seat_option: str | None = None  # the rule option that sets `seat_count`, if there is one
    variant_of: str | None = None  # the id of the game whose menu card offers this one
    rounds: int = 1  # in a versus match, by default
    presets: tuple[Preset, ...] = ()

    # Functions of the rule options, used by comparisons.
    score_bounds: Callable[[Options], tuple[float, float]] = lambda rules: (-math.inf, math.inf)
    is_deterministic: Callable[[Options], bool] = lambda rules: False  # the seed has no effect
    # True if no policy has a higher expected score than the `solver` agent.
    has_exact_solver: Callable[[Options], bool] = lambda rules: False
    # The score that ends a sprint, whose finishers rank by fewest moves. None for other rules.
    sprint_goal: Callable[[Options], int | None] = lambda rules: None
    # False if the same seed and actions can give another episode. It may create the env.
    is_reproducible: Callable[[Options], bool] = lambda rules: True
    mark_irreproducible: Callable[[Options], None] = lambda rules: None

    # Rule options define the game. Learner options belong to an agent.
    rule_options: tuple[Option, ...] = ()
    # The rule options that format version 1 stores by position. Frozen: never add a name here.
    base_rule_names: tuple[str, ...] = ()
    # The rule options that select a mode, which is on if the option differs from its default.
    mode_names: tuple[str, ...] = ()
    # Return `goal` and `scoring` for the given rule options, if those change them.
    mode_goal: Callable[[Options], str] | None = None
    mode_scoring: Callable[[Options], Mapping[str, str]] | None = None
    learner_options: tuple[Option, ...] = ()
    # Raises ArenaError for rule options that are valid individually, but not in combination.
    validate_rules: Callable[[Options], None] | None = None
    # One seat's observations, given every option. It must not load compiled code.
    observation_space: Callable[[Options], Space]
    observation_version: int = 1  # incremented for a new observation; released ones never change

    # Step rates in Hz by name, including "normal". A turn-based game has none.
    paces: Mapping[str, float] = field(default_factory=dict)
    default_pace: str = "normal"
    watching_pace: float  # the step rate in Hz when only agents play

    # Entry points have the form "module:name" and are imported on demand, so listing games is fast.
    simulation: str  # called with the rules, and each seat's learner options
    view: str | None = None  # None displays the env's own rendering
    env: str  # called with any options as keywords
    batched_env: str | None = None
    gym_id: str | None = None  # the id under which `register_game` adds `env` to Gymnasium
    # The Gymnasium env that this game adapts. If set, `simulation` and `env` receive this spec as
    # their first argument.
    source_env_id: str | None = None
    source_env: SourceEnv | None = None
    has_own_step_limit: bool = True
    code_references: tuple[str, ...] = ()  # the user's files that `source_env` loads
    # The keywords that make `gymnasium.make` apply the given rules; `eval` prints them.
    env_keywords: Callable[[Options], Options] = dict
    campaign: str | None = None  # returns its `game.core.campaign.CampaignLevel`s, in order
    daily_puzzles: DailyPuzzles | None = None
    oracle: str | None = None  # called with the rules; see `game.core.oracle.Oracle`
    level_format: str | None = None  # returns a `LevelFormat`, which enables the level editor
    # The module of the game's HTTP protocol, which lets a URL play. It defines
    # `format_request(state, seat, game_id, names)`, which returns the JSON that `seat` receives.
    http_protocol: str | None = None
    # The module that reads another engine's logs. It defines `is_log_header(first_line)`, and
    # `parse_log(text)`, which returns a `GameLog`.
    log_format: str | None = None

    @classmethod
    def from_gymnasium(cls, env_id: str, factory: EnvFactory | None = None, **fields: Any) -> Self:
        """Return the spec of the registered env `env_id`, with `fields` overriding the defaults.

        The env is not created until its spaces are needed. `factory` replaces `gymnasium.make`.
        """

        def make_registered_env(rules: Options, render_mode: str | None) -> gymnasium.Env:
            keywords = {**fields.get("env_keywords", dict)(rules)}
            if render_mode:
                keywords["render_mode"] = render_mode
            return gymnasium.make(env_id, disable_env_checker=True, **keywords)

        source_env = SourceEnv(factory or make_registered_env, fields.get("rule_options", ()))
        title = re.sub(r"^.*[:/]|-v\d+$", "", env_id)
        defaults: dict[str, Any] = {
            "id": re.sub("[^a-z0-9]", "", title.lower()),
            "title": title,
            "goal": "Collect as much reward as you can.",
            "rules_version": 1,
            "endings": {"terminated": "Game over", "truncated": "Out of time"},
            "score_unit": "points",
            "watching_pace": 10,
            "action_space": lambda rules: source_env.describe_env(rules).action_space,
            "observation_space": lambda options: source_env.describe_env(options).observation_space,
            "simulation": "game.envs.gymnasium_adapter:GymnasiumSimulation",
            "env": "game.envs.gymnasium_adapter:GymnasiumAdapter",
        }
        return cls(source_env_id=env_id, source_env=source_env, **defaults | fields)

    # Adapted envs hold their spec and must support `deepcopy` and `pickle`, despite the lambdas.
    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __getstate__(self) -> CloudpickleWrapper:
        return CloudpickleWrapper(vars(self))  # type: ignore[arg-type]

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state.fn)

    @property
    def is_gym_game(self) -> bool:
        return self.id.startswith(GYM_PREFIX)

    @property
    def file_id(self) -> str:
        return get_file_id(self.id)

    @property
    def turn_based(self) -> bool:
        return not self.paces

    @property
    def is_multiplayer(self) -> bool:
        """Whether several players share a simulation under the default rules."""
        return self.seat_count(self.rules()) > 1

    @property
    def agent_unit(self) -> str:
        return self.rating_unit or self.score_unit

    def get_step_rate(self, pace: str | None) -> float:
        """Return the step rate in Hz of `pace`, or `watching_pace` if `pace` is None."""
        return self.paces.get(pace or "", self.watching_pace)

    def rules(self, overrides: Options | None = None) -> dict[str, Any]:
        """Return every rule option, validated and normalized, with defaults filled in."""
        for option in self.learner_options:
            if overrides and option.name in overrides:
                raise ArenaError(
                    f"{option.name} belongs to an agent, not to the game. "
                    f"Choose it when training: arena train {self.id} --set {option.name}=VALUE"
                )
        return self._validate_options(resolve_options(self.rule_options, overrides or {}))

    def fit_rules(self, overrides: Options, player_count: int) -> dict[str, Any]:
        """Return `overrides` with a seat for each of `player_count` players, unless it has a count.

        A game has at least its default number of seats. Only a game with a `seat_option` changes.
        """
        if self.seat_option and player_count > self.seat_count(self.rules()):
            return {self.seat_option: player_count, **overrides}
        return dict(overrides)

    def resolve_stored_rules(self, overrides: Options) -> dict[str, Any]:
        """Like `rules`, but for untrusted `overrides`: values are never read as file paths."""
        return self._validate_options(
            resolve_options(self.rule_options, overrides, read_files=False)
        )

    def get_canonical_rules(self, rules: Options) -> dict[str, Any]:
        """Return the form of `rules` that identifies them in stored data.

        It omits options added after `base_rule_names` while they have their defaults, so a new
        option leaves challenge codes, leaderboards and agent variants unchanged.
        """
        defaults = {o.name: o.default for o in self.rule_options}
        return {
            name: value
            for name, value in (defaults | dict(rules)).items()
            if name in self.base_rule_names or name not in defaults or value != defaults[name]
        }

    def resolve_options(self, overrides: Options) -> dict[str, Any]:
        """Return every rule and learner option, validated, with defaults filled in."""
        return self._validate_options(
            resolve_options(self.rule_options + self.learner_options, overrides)
        )

    def _validate_options(self, options: dict[str, Any]) -> dict[str, Any]:
        if self.validate_rules:
            self.validate_rules(options)
        return options

    def split_options(self, options: Options) -> tuple[dict[str, Any], dict[str, Any]]:
        """Split resolved `options` into (rule options, learner options that are not None)."""
        rules = {option.name: options[option.name] for option in self.rule_options}
        names = (option.name for option in self.learner_options)
        return rules, {name: options[name] for name in names if options.get(name) is not None}

    def count_actions(self, rules: Options) -> int:
        """Return the number of absolute actions of a game with a Discrete action space."""
        return flatdim(self.action_space(rules))

    def get_observation_shape(self, options: Options) -> tuple[int, ...]:
        space = self.observation_space(options)
        return space.shape or (flatdim(space),)

    def count_choices(self, rules: Options, learner_options: Options) -> int:
        """Return the number of actions of the controls that `learner_options` selects."""
        simulation = self.make_simulation(rules, [learner_options] * self.seat_count(rules))
        simulation.reset(0)
        return len(simulation.get_turn(0).choices)

    def format_score(self, score: float) -> str:
        decimals = self.score_decimals
        if self.is_gym_game:  # the scale of the rewards is unknown
            decimals = 0 if score % 1 == 0 else 2 if abs(score) >= 10 else decimals
        return f"{score:,.{decimals}f}"

    def get_score_unit(self, score: float) -> str:
        is_singular = self.format_score(score) == "1"
        return self.score_unit.removesuffix("s") if is_singular else self.score_unit

    def get_sprint_moves(self, rules: Options, score: float, moves: int) -> int | None:
        """Return `moves` if `score` finishes a sprint under `rules`, or else None."""
        goal = self.sprint_goal(rules)
        return moves if goal is not None and score >= goal else None

    def format_result(self, rules: Options, score: float, moves: int) -> str:
        """Return the text that a result ranks by: "212 moves" for a finished sprint, or `score`."""
        if self.get_sprint_moves(rules, score, moves) is None:
            return self.format_score(score)
        return f"{moves:,} move{'s' * (moves != 1)}"

    def list_modes(self, rules: Options) -> list[str]:
        """Return the `mode_names` that `rules` turn on."""
        defaults = {option.name: option.default for option in self.rule_options}
        return [name for name in self.mode_names if rules.get(name) not in (None, defaults[name])]

    def load_entry_point(self, entry_point: str) -> Callable[..., Any]:
        """Import the factory `simulation` or `env`, and bind this spec if the factory takes it."""
        factory = resolve_name(entry_point)
        return partial(factory, self) if self.source_env_id else factory

    def make_source_env(self, options: Options, render_mode: str | None = None) -> gymnasium.Env:
        """Return the Gymnasium env that this game adapts, under the rule options in `options`."""
        return cast(SourceEnv, self.source_env).make_env(options, render_mode)

    def describe_goal(self, rules: Options) -> str:
        """Return the goal under `rules`, with the step limit if the arena imposes it."""
        goal = self.mode_goal(rules) if self.mode_goal else self.goal
        if self.has_own_step_limit:
            return goal
        return f"{goal} The step limit is {rules['max_episode_steps']:,}."

    def describe_scoring(self, rules: Options) -> Mapping[str, str]:
        return self.mode_scoring(rules) if self.mode_scoring else self.scoring

    def describe_source_env(self, options: Options) -> EnvDescription:
        return cast(SourceEnv, self.source_env).describe_env(options)

    def make_simulation(self, rules: Options, seat_options: Sequence[Options] = ()) -> Simulation:
        return self.load_entry_point(self.simulation)(
            rules, seat_options or [{}] * self.seat_count(rules)
        )

    def make_env(self, options: Options) -> gymnasium.Env:
        return self.load_entry_point(self.env)(**options)

    def make_vector_env(self, env_count: int, options: Options, mode: AutoresetMode) -> VectorEnv:
        if self.batched_env:
            return resolve_name(self.batched_env)(env_count, autoreset_mode=mode, **options)
        make_vector_env = resolve_name("game.envs.gymnasium_vector:MaskedVectorEnv")
        # A partial is picklable, unlike a lambda.
        return make_vector_env([partial(self.make_env, options)] * env_count, autoreset_mode=mode)


def get_file_id(game_id: str) -> str:
    """Return a name for `game_id` that is valid and unique on every file system."""
    if not game_id.startswith(GYM_PREFIX):
        return game_id
    digest = hashlib.sha256(game_id.encode(errors="replace")).hexdigest()[:10]
    return f"{re.sub('[^a-z0-9]+', '-', game_id.lower())[:40].rstrip('-')}-{digest}"
