"""Users' observation and reward functions: their options, calls and output validation.

Importing this module loads no compiled code.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space

from game.core.errors import ArenaError
from game.core.options import Option, Options
from game.core.spec import GameSpec
from game.runtime import user_code
from game.runtime.user_code import UserCodeError

type Locator = Callable[[int], str]  # formats the seed and move of the state at an index

_MAX_REWARD = float(np.finfo(np.float32).max)
_inferred_formats: dict[tuple[object, ...], tuple[tuple[int, ...], type]] = {}


def is_user_function(value: object) -> bool:
    """Return whether the resolved option `value` is a callable or a stored reference."""
    return callable(value) or user_code.is_code_reference(value)


def format_location(seed: object, move_count: int) -> str:
    return f"(Seed {seed}, after move {move_count}.)"


@dataclass(frozen=True)
class FunctionOption(Option):
    """An option whose value is one of `choices`, or a user's function."""

    @property
    def allowed_values(self) -> str:
        null_values = ["none"] if self.default is None else []
        return " or ".join([*self.choices, "FILE.py:FUNCTION", *null_values])

    def parse_value(self, raw_value: Any) -> Any:
        return raw_value if is_user_function(raw_value) else super().parse_value(raw_value)

    def _convert_value(self, raw_value: Any, text: str | None) -> Any:
        return text if text in self.choices else None


def _store_named_code(value: Any) -> Any:
    return user_code.store_code(value) if user_code.is_code_name(value) else value


_OBSERVATION = FunctionOption(
    "observation", str, None, "what a learner sees", read_value=_store_named_code
)
_REWARD = FunctionOption(
    "reward", str, None, "replaces the game's rewards in training", read_value=_store_named_code
)


def add_function_options(spec: GameSpec) -> GameSpec:
    """Return `spec` with the learner options `observation` and `reward`, which take functions.

    An existing `observation` option keeps its choices and its default.
    """
    options = {option.name: option for option in spec.learner_options}
    observation = _OBSERVATION
    if built_in := options.pop("observation", None):
        observation = replace(observation, default=built_in.default, choices=built_in.choices)
    return replace(
        spec,
        learner_options=(observation, *options.values(), _REWARD),
        observation_space=partial(_get_observation_space, spec),
    )


def _get_observation_space(spec: GameSpec, options: Options) -> Space:
    value = options.get("observation")
    if not is_user_function(value):
        return spec.observation_space(options)
    rules = {option.name: options.get(option.name, option.default) for option in spec.rule_options}
    if callable(value):  # not cached, because it may be unhashable or depend on mutable data
        shape, dtype = _infer_format(spec, rules, value)
    else:
        user_code.find_code_file(str(value))
        key = spec.id, spec.rules_version, repr(rules), value
        if key not in _inferred_formats:
            _inferred_formats[key] = _infer_format(spec, rules, value)
        shape, dtype = _inferred_formats[key]
    # SB3 treats a 3-D Box as an image only if it is uint8 from 0 to 255.
    return Box(0, 255, shape, np.uint8) if dtype is np.uint8 else Box(-np.inf, np.inf, shape)


def _infer_format(spec: GameSpec, rules: Options, value: Any) -> tuple[tuple[int, ...], type]:
    """Return the shape and dtype of the function's observation of the first state of seed 0."""
    simulation, function = spec.make_simulation(rules), UserFunction(value)
    simulation.reset(0)
    state, location = simulation.get_turn(0).state, format_location(0, 0)
    with user_code.report_user_errors(function.name, location):
        output = function.call(state)
    observation = function.convert_to_array(output, lambda: location)
    return observation.shape, np.uint8 if observation.dtype == np.uint8 else np.float32


class UserFunction:
    def __init__(self, value: Any) -> None:
        """`value` is a callable or a stored reference."""
        self.name = user_code.format_code_name(value)
        self.call: Callable[..., Any] = value if callable(value) else user_code.load_code(value)

    def make_output_error(self, description: str, location: str) -> UserCodeError:
        return UserCodeError(f"{self.name} returned {description}.", location)

    def convert_to_array(self, output: Any, locate: Callable[[], str]) -> np.ndarray:
        """Return `output` as a numeric array with at least one axis and one element."""
        try:
            array = np.atleast_1d(output)
        except ValueError, TypeError, RuntimeError:  # ragged, or a tensor that requires grad
            array = np.empty(0)
        if array.dtype.kind not in "biuf" or not array.size:
            raise self.make_output_error(
                f"{' '.join(repr(output).split()):.60}, but must return one array of numbers",
                locate(),
            )
        return array


class ObservationFunction(UserFunction):
    """Calls `get_observation(state)`, whose outputs must be elements of the inferred `space`."""

    def __init__(self, spec: GameSpec, options: Options) -> None:
        super().__init__(options["observation"])
        space = spec.observation_space(options)
        self._shape, self._dtype = tuple(space.shape or ()), np.dtype(space.dtype)

    def compute_observations(self, states: Sequence[Any], locate: Locator) -> np.ndarray:
        """Return a new array with the observation of each of `states`."""
        call, shape, dtype = self.call, self._shape, self._dtype
        observations = np.empty((len(states), *shape), dtype)
        is_float = dtype.kind == "f"
        for index, state in enumerate(states):
            try:
                output = call(state)
            except (Exception, SystemExit) as error:
                raise user_code.convert_exception(self.name, error, locate(index)) from None
            if (
                type(output) is not np.ndarray
                or output.shape != shape
                or not (output.dtype == dtype or (is_float and output.dtype.kind in "biuf"))
            ):
                output = self._convert_output(output, partial(locate, index))
            observations[index] = output
        if is_float and not np.isfinite(observations).all():
            index, *position = np.argwhere(~np.isfinite(observations))[0].tolist()
            value = observations[index, *position]
            raise self.make_output_error(
                f"{'NaN' if np.isnan(value) else value} at index {position}, "
                "but every element must be finite in float32",
                locate(index),
            )
        return observations

    def _convert_output(self, output: Any, locate: Callable[[], str]) -> np.ndarray:
        array = self.convert_to_array(output, locate)
        if array.shape != self._shape:
            raise self.make_output_error(
                f"shape {array.shape}, but its first observation had shape {self._shape}. "
                "Pad or cut it to one shape",
                locate(),
            )
        if self._dtype == np.uint8 and array.dtype != np.uint8:
            raise self.make_output_error(
                f"dtype {array.dtype}, but its first observation had dtype uint8. "
                "Always return the same dtype",
                locate(),
            )
        return array


class RewardFunction(UserFunction):
    """Calls `compute_reward(state, action, next_state)`."""

    def compute_rewards(
        self,
        states: Sequence[Any],
        actions: Sequence[Any],
        next_states: Sequence[Any],
        locate: Locator,
    ) -> list[float]:
        call, rewards = self.call, list[float]()
        for state, action, next_state in zip(states, actions, next_states, strict=True):
            try:
                reward = call(state, action, next_state)
            except (Exception, SystemExit) as error:
                raise user_code.convert_exception(self.name, error, locate(len(rewards))) from None
            if type(reward) is not float:
                reward = _convert_number(reward)
            if type(reward) is not float or not abs(reward) <= _MAX_REWARD:
                text = "NaN" if isinstance(reward, float) and math.isnan(reward) else repr(reward)
                raise self.make_output_error(
                    f"{text:.60}, but must return one number that is finite in float32",
                    locate(len(rewards)),
                )
            rewards.append(reward)
        return rewards


def _convert_number(value: Any) -> Any:
    """Return `value` as a float if it is a number or an array of one number, else unchanged."""
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    is_number = isinstance(value, (int, float)) and not abs(value) > _MAX_REWARD
    return float(value) if is_number else value


def load_observation_function(spec: GameSpec, options: Options) -> ObservationFunction | None:
    """Return the function of the resolved `options`, or None for a built-in observation."""
    is_present = is_user_function(options.get("observation"))
    return ObservationFunction(spec, options) if is_present else None


def load_reward_function(spec: GameSpec, options: Options) -> RewardFunction | None:
    """Return the function of the resolved `options`, or None for the built-in rewards."""
    if not is_user_function(options.get("reward")):
        return None
    for option in spec.learner_options:
        if option.name.endswith("_reward") and options[option.name] != option.default:
            raise ArenaError(f"reward replaces {option.name}. Give only one of the two.")
    return RewardFunction(options["reward"])
