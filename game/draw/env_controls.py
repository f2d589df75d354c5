"""The action names and default keys of a Gymnasium env that has no view of its own."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import gymnasium
import numpy as np
import pygame
from gymnasium.spaces import Box, Discrete, Space

from game.core.options import Options
from game.core.player import Action
from game.core.spec import GameSpec
from game.draw.key_layout import (
    DEFAULT_KEYS,
    PICKER_COMMANDS,
    SPARE_KEYS,
    Chord,
    Command,
    KeyLayout,
    get_component_levels,
    get_neutral_action,
)
from game.draw.pad_layout import assign_pad_controls
from game.draw.presets import Preset, find_preset

_SPECIAL_KEY_NAMES = {
    pygame.K_LEFT: "left",
    pygame.K_RIGHT: "right",
    pygame.K_UP: "up",
    pygame.K_DOWN: "down",
    pygame.K_SPACE: "space",
}
_ARROW_PAIRS = (("left", "right"), ("down", "up"))  # for the first components of a vector action


@dataclass(frozen=True)
class EnvControls:
    space: Space
    names: Sequence[str]  # of each Discrete action, or of each component of another action
    commands: Sequence[Command]  # from a preset or the env's key map; their keys may be reserved
    idle_actions: tuple[Action, ...]
    observation_names: Sequence[str] = ()
    is_preset: bool = False

    def build_layout(self, is_turn_based: bool) -> KeyLayout:
        """Return the default layout, in which every action can be played."""
        commands = list(self.commands)
        if is_turn_based:  # the first key of a chord would already make a move
            commands = [c if len(c.chord) == 1 else replace(c, chord=()) for c in commands]
        if isinstance(self.space, Discrete):
            bound_actions = {command.value for command in commands}
            bound_actions.update(self.idle_actions if self.is_preset else ())
            commands += [
                Command(name, (), action, group="Actions" * name.startswith("Action "))
                for action, name in enumerate(self.names)
                if action not in bound_actions
            ]
        elif is_turn_based:
            commands = []  # one key press cannot set several components
        elif not commands:
            commands = list(self._generate_component_commands())
        commands = _assign_spare_keys(commands)
        is_picker = not (commands and all(command.chord for command in commands))
        pad_commands = assign_pad_controls(PICKER_COMMANDS if is_picker else commands)
        return KeyLayout(pad_commands, is_turn_based, self.idle_actions, is_picker)

    def _generate_component_commands(self) -> Iterator[Command]:
        neutral_action = np.ravel(self.idle_actions[0])
        for index, levels in enumerate(get_component_levels(self.space)):
            name, is_box = self.names[index], isinstance(self.space, Box)
            values = [levels[0], levels[-1]] if is_box else levels
            values = [value for value in values if value != neutral_action[index]]
            has_arrows = index < len(_ARROW_PAIRS) and len(values) == 2
            for rank, value in enumerate(values):
                chord = (_ARROW_PAIRS[index][rank],) if has_arrows else ()
                yield Command(f"{name} = {value:.3g}", chord, value, index, name)


def uses_env_rendering(spec: GameSpec) -> bool:
    """Return whether `spec` adapts a Gymnasium env, and has no view of its own."""
    return spec.view is None and spec.source_env_id is not None


_controls_by_setup: dict[tuple[str, str], EnvControls] = {}


def load_env_controls(spec: GameSpec, rules: Options) -> EnvControls:
    """Describe the env of `spec`, creating it at most once per process for each `rules`."""
    key = f"{spec.id} {spec.source_env_id} {spec.rules_version}", repr(rules)
    if key not in _controls_by_setup:
        with closing(spec.make_env(rules)) as adapter:
            env = adapter.wrapped_env  # type: ignore[attr-defined]
            _controls_by_setup[key] = describe_controls(env, adapter.action_space)
    return _controls_by_setup[key]


def describe_controls(env: gymnasium.Env, space: Space) -> EnvControls:
    """`space` is the action space of `env`, shifted to start at 0 if it is Discrete."""
    if (preset := find_preset(env)) and (controls := _apply_preset(preset, space)):
        return controls
    key_map = _read_key_map(env, space)
    if not isinstance(space, Discrete):
        names = [f"Action {index}" for index in range(len(get_component_levels(space)))]
        commands = [
            Command(", ".join(f"{value:.3g}" for value in action.flat), chord, action)
            for chord, action in key_map.items()
            if chord
        ]
        idle_action = key_map.get((), get_neutral_action(space))
        return EnvControls(space, names, _deduplicate_captions(commands), (idle_action,))
    names = _read_action_names(env, int(space.n))
    commands = [Command(names[action], chord, action) for chord, action in key_map.items() if chord]
    idle_action = key_map.get((), names.index("Noop") if "Noop" in names else 0)
    return EnvControls(space, names, _deduplicate_captions(commands), (idle_action,))


def _apply_preset(preset: Preset, space: Space) -> EnvControls | None:
    """Return None if a subclass or a wrapper has changed the actions that `preset` describes."""
    if isinstance(space, Discrete):
        commands = [command for command in preset.discrete_commands if command.value < space.n]
        names = dict.fromkeys(preset.idle_actions, preset.idle_caption)
        names |= {command.value: command.caption for command in commands}
        if not commands or sorted(names) != list(range(space.n)):
            return None
        ordered_names = [names[action] for action in sorted(names)]
        return EnvControls(
            space, ordered_names, commands, preset.idle_actions, preset.observation_names, True
        )
    if not isinstance(space, Box) or space.shape != (len(preset.component_names),):
        return None
    commands = [
        replace(c, value=np.clip(c.value, space.low[c.index], space.high[c.index]))
        for c in preset.box_commands
    ]
    idle_actions = (get_neutral_action(space),)
    return EnvControls(
        space, preset.component_names, commands, idle_actions, preset.observation_names, True
    )


def _call_optional_method(env: gymnasium.Env, name: str) -> Any:
    """Return None if `env` lacks the method or it raises: the defaults then apply."""
    with suppress(Exception):
        return env.get_wrapper_attr(name)()
    return None


def _read_key_map(env: gymnasium.Env, space: Space) -> dict[Chord, Action]:
    """Return the valid entries of `get_keys_to_action`, which `gymnasium.utils.play` defines."""
    key_map, result = _call_optional_method(env, "get_keys_to_action"), {}
    for keys, action in key_map.items() if isinstance(key_map, Mapping) else ():
        with suppress(TypeError, ValueError):
            if isinstance(env.action_space, Discrete):
                action = int(action) - int(env.action_space.start)
            else:
                action = np.array(action, space.dtype)
            if action in space:
                keys = (keys,) if isinstance(keys, int) else keys or ()
                result[tuple(map(_get_key_name, keys))] = action
    return result


def _get_key_name(key: int | str) -> str:
    """Return the name of a pygame key code or a character. It may not be bindable."""
    if isinstance(key, str) and len(key) > 1:
        return key.lower()
    code = ord(key.lower()) if isinstance(key, str) else key
    return _SPECIAL_KEY_NAMES.get(code, chr(code) if code < 128 else f"code {code}")


def _read_action_names(env: gymnasium.Env, action_count: int) -> list[str]:
    """Return the names from `get_action_meanings` or an `Actions` Enum, or else numbers."""
    names = _call_optional_method(env, "get_action_meanings")
    # Minigrid keeps the Enum in an attribute, and Gymnasium's tutorial beside the env's class.
    module_names = getattr(type(env.unwrapped).step, "__globals__", {})
    actions = getattr(env.unwrapped, "actions", module_names.get("Actions"))
    if isinstance(actions, type) and issubclass(actions, Enum) and not names:
        names_by_value = {member.value: member.name for member in actions}
        names = [names_by_value.get(action, f"Action {action}") for action in range(action_count)]
    if not isinstance(names, Sequence) or len(set(map(str, names))) != action_count:
        return [f"Action {action}" for action in range(action_count)]
    return [str(name).replace("_", " ").capitalize() for name in names[:action_count]]


def _deduplicate_captions(commands: Sequence[Command]) -> list[Command]:
    counts, result = Counter[str](), []
    for command in commands:
        counts[command.caption] += 1
        count = counts[command.caption]
        result.append(replace(command, caption=command.caption + f" ({count})" * (count > 1)))
    return result


def _assign_spare_keys(commands: Sequence[Command]) -> list[Command]:
    """Replace unbindable keys, and bind unbound commands, for as long as spare keys remain."""
    used_keys = dict.fromkeys(key for command in commands for key in command.chord)
    spare_keys = (key for key in SPARE_KEYS if key not in used_keys)
    new_keys = {key: key if key in DEFAULT_KEYS else next(spare_keys, "") for key in used_keys}
    chords = [[new_keys[key] for key in c.chord] or [next(spare_keys, "")] for c in commands]
    return [
        replace(command, chord=tuple(chord) if all(chord) else ())
        for command, chord in zip(commands, chords, strict=True)
    ]
