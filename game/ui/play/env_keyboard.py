"""The keyboard `Player` of a Gymnasium env, for any action space."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from game.core.player import Action, Turn
from game.draw import key_layout
from game.draw.env_controls import EnvControls, load_env_controls, uses_env_rendering
from game.draw.key_labels import format_chord
from game.draw.key_layout import get_component_levels
from game.draw.view import View
from game.records.setup import Setup
from game.ui.context import AppContext
from game.ui.play.keyboard import KeyboardPlayer
from game.ui.stick import StickMode

_PICKER_PAGE_SIZE = 10
_MAX_LEGEND_ENTRIES, _MAX_LEGEND_CHARACTERS = 4, 48
_LEVEL_OFFSETS = {key_layout.DECREASE: -1, key_layout.INCREASE: 1}
_CURSOR_OFFSETS = {key_layout.PREVIOUS: -1, key_layout.NEXT: 1}


class ActionPicker:
    """An action that the player edits: for spaces with more actions than there are keys."""

    def __init__(self, controls: EnvControls) -> None:
        self._space, self._names = controls.space, controls.names
        self._levels = get_component_levels(self._space)
        self._cursor = 0  # the index of the selected component
        self._level_indices = [
            int(np.abs(np.subtract(levels, value)).argmin())
            for levels, value in zip(self._levels, np.ravel(controls.idle_actions[0]), strict=True)
        ]

    @property
    def action(self) -> Action:
        values = [levels[i] for levels, i in zip(self._levels, self._level_indices, strict=True)]
        if isinstance(self._space, Discrete):
            return values[0]
        return np.array(values, self._space.dtype).reshape(self._space.shape or ())

    def __str__(self) -> str:
        if isinstance(self._space, Discrete):
            return self._names[self.action]
        return f"{self._names[self._cursor]} = {self.action.flat[self._cursor]:z.3g}"

    def apply_command(self, caption: str) -> None:
        offset, cursor_offset = _LEVEL_OFFSETS.get(caption, 0), _CURSOR_OFFSETS.get(caption, 0)
        if len(self._levels) == 1:
            offset += cursor_offset * _PICKER_PAGE_SIZE
        cursor = self._cursor = (self._cursor + cursor_offset) % len(self._levels)
        last_index = len(self._levels[cursor]) - 1
        self._level_indices[cursor] = max(0, min(self._level_indices[cursor] + offset, last_index))


class EnvKeyboardPlayer(KeyboardPlayer):
    """In a turn-based game each press is one move. In real time, the keys that are down act."""

    def __init__(self, context: AppContext, setup: Setup, view: View) -> None:
        super().__init__(context, setup, view)
        self._tapped_keys: list[str] = []  # pressed since the last step, and perhaps released
        self._moves: deque[Action] = deque()
        self.picker: ActionPicker | None = None

    @property
    def legend(self) -> list[tuple[str, str]]:
        entries = self._group_commands()
        is_short = (
            len(entries) <= _MAX_LEGEND_ENTRIES
            and sum(len(caption) for _, caption in entries) <= _MAX_LEGEND_CHARACTERS
        )
        entries = entries if is_short else [(self.key_summary, "Actions")]
        # The gamepad's menu offers the commands for which it has no button.
        return entries + [
            (format_chord(command.chord), command.caption)
            for command in self.commands
            if self._context.is_pad_active and not command.pad_chord and len(command.chord) == 1
        ]

    @property
    def prompt(self) -> str:
        if not (self.layout and self.picker):
            return ""
        return f"{self.picker}  ·  {self._format_command(self.commands[-1])} plays it"

    @property
    def key_table(self) -> dict[str, str]:
        return {command.caption: self._format_command(command) for command in self.commands}

    @property
    def stick_mode(self) -> StickMode:
        return StickMode.NEAREST if self._setup.turn_based or self.picker else StickMode.AXES

    def load_layout(self) -> None:
        super().load_layout()
        if self.layout and self.layout.is_picker and not self.picker:
            self.picker = ActionPicker(load_env_controls(self._setup.spec, self._setup.rules))

    def press_key(self, key: str, state: Any, seat: int) -> bool:
        if not self.layout or not (name := self.layout.resolve_key(key)):
            return False
        if self.picker:
            for command in self.layout.match_commands([name]):
                self.picker.apply_command(command.caption)
        if not self._setup.turn_based:
            self._held_keys.append(name)
            self._tapped_keys.append(name)
        elif (action := self._select_action([name], 0)) is not None:
            self._moves.append(action)
        return True

    def release_key(self, key: str) -> None:
        if self.layout and (name := self.layout.resolve_key(key)) in self._held_keys:
            self._held_keys.remove(name)

    def reset_input(self, held_keys: Iterable[str]) -> None:
        self._moves.clear()
        self._tapped_keys.clear()
        if self.layout and not self._setup.turn_based:
            self._held_keys = list(filter(None, map(self.layout.resolve_key, held_keys)))

    def act(self, turn: Turn) -> Action | None:
        if self._setup.turn_based or not self.layout:
            return self._moves.popleft() if self._moves else None
        keys, self._tapped_keys = self._held_keys + self._tapped_keys, []
        action = self._select_action(keys, turn.move)
        return self.layout.get_action([], turn.move) if action is None else action

    def _select_action(self, keys: list[str], move: int) -> Action | None:
        """Return None if `keys` play no action."""
        assert self.layout
        captions = [command.caption for command in self.layout.match_commands(keys)]
        if self.picker:
            return self.picker.action if key_layout.SUBMIT in captions else None
        return self.layout.get_action(keys, move) if captions else None


def create_keyboard(context: AppContext, setup: Setup, view: View) -> KeyboardPlayer:
    """Return the player for one human, who has the whole keyboard and every gamepad."""
    return create_keyboards(context, setup, view, 1)[0]


def create_keyboards(
    context: AppContext, setup: Setup, view: View, player_count: int
) -> list[KeyboardPlayer]:
    """Return a player for each of `player_count` humans.

    The keys of a Gymnasium env are unknown until it has loaded, and `load_layout` is called.
    """
    if uses_env_rendering(setup.spec):
        return [EnvKeyboardPlayer(context, setup, view)]
    keyboards = [
        KeyboardPlayer(context, setup, view, seat, player_count) for seat in range(player_count)
    ]
    for keyboard in keyboards:
        keyboard.load_layout()
    return keyboards
