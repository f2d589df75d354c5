"""Finds the game's options under which its env, inside any wrappers, has a model's spaces."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

from gymnasium.spaces import Discrete, Space, flatdim, flatten_space

from agents.importers.request import ImportRequest
from agents.importers.wrapper_probe import probe_wrappers
from agents.policies.wrapped_env import BaseEnvSpec, make_wrapped_env
from agents.specs.card import Card
from agents.specs.spaces import encode_space, format_space
from game.catalog import GAMES
from game.core.errors import ArenaError, PlayerError
from game.core.options import Option, Options
from game.core.rule_text import format_rules
from game.core.spec import GameSpec
from game.runtime.user_code import format_code_name, is_code_reference, store_code

type SpacePredicate = Callable[[Any], bool]

_MAX_ENUMERATED_VALUES = 100


@dataclass(frozen=True)
class SpaceMatch:
    request: ImportRequest
    base: BaseEnvSpec
    observation_space: Space  # outside the wrappers
    action_space: Space
    wrappers: Sequence[str] = ()  # references
    wrappers_change_actions: bool = False

    def create_card(self, input_space: Space | None = None, /, **fields: Any) -> Card:
        """Return the card with `fields`. It uses format 2 only where the policy needs it.

        Observations are cast to `input_space`, by default `observation_space`.
        """
        input_space = self.observation_space if input_space is None else input_space
        spec, options = self.base.game, self.base.options
        fields = {"masked": False, "activation": "relu"} | fields
        if (
            self.wrappers
            or fields.get("policy_type", "mlp") != "mlp"
            or any(map(fields.get, ("normalization", "frame_stack")))
            or input_space != self.observation_space
        ):
            fields["observation_space"] = encode_space(input_space)
            fields["uses_source_env"] = self.base.uses_source_env
        is_discrete = isinstance(self.action_space, Discrete)
        return Card.create(
            spec,
            options,
            action_space=None if is_discrete else encode_space(self.action_space),
            wrappers=[*self.wrappers],
            wrappers_change_actions=self.wrappers_change_actions,
            command=self.request.format_command(options),
            **fields,
        )


def find_match(
    request: ImportRequest,
    accepts_observation: SpacePredicate,
    accepts_action: SpacePredicate,
    description: str,
    input_size: int | None = None,
) -> SpaceMatch:
    """Return the first match, preferring default options, or raise an error that names both sides.

    `description` names the model's spaces, such as "Discrete(16) observations and 4 actions".
    The error describes the game's observation of `input_size` elements, if it has one.
    """
    wrappers = [store_code(name) for name in request.wrappers]
    spec, requested = request.spec, request.spec.resolve_options(request.overrides)
    errors: list[PlayerError] = []

    def search(game: GameSpec, overrides: Options) -> SpaceMatch | None:
        for base in _iterate_base_envs(game, overrides):
            has_matched = False
            try:
                for space, get_action_space in _list_spaces(base, wrappers):
                    if accepts_observation(space) and accepts_action(actions := get_action_space()):
                        has_matched = True
                        changes_actions = bool(wrappers) and probe_wrappers(base, wrappers)
                        return SpaceMatch(request, base, space, actions, wrappers, changes_actions)
            except PlayerError as error:  # the user's code may fit only some options
                if has_matched or base.options == requested:
                    errors.append(error)
        return None

    if match := search(spec, request.overrides):
        return match
    if errors:
        raise errors[0]
    prefix = f"{request.path} has {description}"
    has_code = bool(wrappers) or is_code_reference(requested.get("observation"))
    if not has_code and request.overrides and (match := search(spec, {})):
        options = match.base.options
        changes = {key: options[key] for key in request.overrides if options[key] != requested[key]}
        raise ArenaError(f"{prefix}, which need {format_rules(changes)}.")
    if not has_code and not spec.is_gym_game:
        for other in GAMES.values():
            if other != spec and not other.is_gym_game and search(other, {}):
                raise ArenaError(f"{prefix}, as another game does. Try `arena import {other.id}`.")
    zip_flags = ", --frame-stack" if request.path.suffix.lower() == ".zip" else ""
    flags = f"-o options{zip_flags}{'' if spec.is_gym_game else ', --observation'} or --wrapper"
    raise ArenaError(
        f"{prefix}, but {_describe_env(spec, request.overrides, wrappers, input_size)}. "
        f"If it was trained on this game, give its {flags}."
    )


def _describe_env(
    spec: GameSpec, overrides: Options, wrappers: Sequence[str], input_size: int | None
) -> str:
    base = next(_iterate_base_envs(spec, overrides))
    if not (wrappers or spec.source_env_id or is_code_reference(base.options.get("observation"))):
        bases = _iterate_base_envs(spec, overrides)
        base = next((b for b in bases if flatdim(b.get_observation_space()) == input_size), base)
    space, get_action_space = _list_spaces(base, wrappers)[0]
    names = [*map(format_code_name, wrappers)]
    if observation := base.options.get("observation"):
        names.insert(0, f"observation={format_code_name(observation)}")
    label = f"{spec.id} with {' and '.join(names)}" if names else spec.id
    return f"{label} has {describe_spaces(space, get_action_space())}"


def describe_spaces(observation_space: Space, action_space: Space) -> str:
    return (
        f"{format_space(observation_space)} observations and {format_space(action_space)} actions"
    )


def _list_spaces(
    base: BaseEnvSpec, wrappers: Sequence[str]
) -> list[tuple[Space, Callable[[], Space]]]:
    """Return each observation space that a model can have, with a getter of the action space."""
    if wrappers:
        env = make_wrapped_env(base, wrappers)
        return [(env.observation_space, lambda: env.action_space)]
    spaces = [space := base.get_observation_space()]
    if not base.uses_source_env:  # `FlattenObservation` needs no --wrapper
        spaces.append(flatten_space(space))
        if base.game.source_env_id and not is_code_reference(base.options.get("observation")):
            source_space = base.game.describe_source_env(base.rules).source_observation_space
            with suppress(NotImplementedError):  # a custom space, such as Minigrid's mission
                spaces.append(flatten_space(source_space))
    return [(space, base.get_action_space) for space in spaces]


def _iterate_base_envs(spec: GameSpec, overrides: Options) -> Iterator[BaseEnvSpec]:
    """Yield the envs with `overrides`, any learner options, and at most one other changed rule."""
    requested = spec.resolve_options(overrides)
    learner_values = {
        option.name: _list_values(option)
        for option in spec.learner_options
        if option.name not in overrides
    }
    rule_changes = [
        {option.name: value}
        for option in (() if spec.is_gym_game else spec.rule_options)
        if option.name not in overrides
        for value in _list_values(option)[1:]
    ]
    for rule_change, *values in product([{}, *rule_changes], *learner_values.values()):
        options = requested | rule_change | dict(zip(learner_values, values, strict=True))
        try:
            options = spec.resolve_options(options)
        except ArenaError:  # the combination is invalid
            continue
        if spec.source_env_id and not is_code_reference(options.get("observation")):
            yield BaseEnvSpec(spec, options, uses_source_env=True)
        yield BaseEnvSpec(spec, options, uses_source_env=False)


def _list_values(option: Option) -> list[Any]:
    """Return the values to try, the default first."""
    values = [option.default, *option.choices, *option.menu]
    if option.value_type is int and option.bounds:
        low, high = map(int, option.bounds)
        values = [*values, *range(low, high + 1)] if high - low < _MAX_ENUMERATED_VALUES else values
    return list(dict.fromkeys(values))
