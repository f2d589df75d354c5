"""A `Player` whose actions come from key presses, a gamepad and clicks."""

from collections import deque
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from pygame.typing import Point

from game.core.player import StatePlayer, Turn
from game.draw.key_labels import format_chord, format_keys, parse_key_label
from game.draw.key_layout import DIAGONALS, Chord, Command, KeyLayout
from game.draw.keys import localize_key_label
from game.draw.view import View
from game.draw.view_layout import SWITCH_PIECE
from game.records.setup import Setup
from game.ui.context import AppContext
from game.ui.play.key_store import KeyStore
from game.ui.stick import StickMode
from game.ui.widgets.board import BoardDisplay

MAX_QUEUED_ACTIONS = 3


class KeyboardPlayer(StatePlayer):
    """The player at index `seat`, of `player_count` who share the keyboard."""

    def __init__(
        self, context: AppContext, setup: Setup, view: View, seat: int = 0, player_count: int = 1
    ) -> None:
        self.piece = 0
        self.layout: KeyLayout | None = None  # None until `load_layout`
        self._context, self._setup, self._view = context, setup, view
        self._seat, self._player_count = seat, player_count
        self._queued_actions: deque[int] = deque()
        self._held_keys: list[str] = []

    @property
    def commands(self) -> list[Command]:
        return [c for c in self.layout.commands if c.seat == self._seat] if self.layout else []

    @property
    def legend(self) -> list[tuple[str, str]]:
        """(keys, caption) pairs for the footer."""
        controls = self._view.controls
        return self._group_commands() + [
            (label, caption)
            for label, caption in controls.legend
            if controls.keys.keys().isdisjoint(parse_key_label(label))
        ]

    @property
    def prompt(self) -> str:
        """A text that the board displays while this player plays."""
        return ""

    @property
    def key_summary(self) -> str:
        """One label for all of this player's keys."""
        if self._player_count == 1:
            return format_keys(key for c in self.commands for key in self._get_chord(c))
        label = format_keys(key for command in self.commands for key in command.chord)
        label = "WASD" if label == "A W S D" else label
        return f"Pad{self._seat + 1} {label}" if self._context.is_pad_active else label

    @property
    def start_keys(self) -> str:
        """The end of the sentence "Press ...", for a game that awaits its first input."""
        commands = [command for command in self.commands if self._get_chord(command)]
        if len(commands) == 2 and self._player_count == 1:
            return " or ".join(map(self._format_command, commands))
        if self.has_binding("up") or any(command.direction == "up" for command in commands):
            return "a direction"
        return "a button" if self._context.is_pad_active else "a key"

    @property
    def key_labels(self) -> dict[str, str]:
        """The label of the bound key, by name in `Controls.keys`."""
        return {c.value: self._format_command(c) for c in self.commands if c.name}

    @property
    def key_table(self) -> dict[str, str]:
        """The labels of the keys by caption, if the footer is too short to list them."""
        return {}

    @property
    def stick_mode(self) -> StickMode:
        if any(command.direction in DIAGONALS.values() for command in self.commands):
            return StickMode.EIGHT_WAY
        return StickMode.AXES if self._view.controls.style == "hold" else StickMode.NEAREST

    def load_layout(self) -> None:
        """Read the rebound keys from the settings."""
        self.layout = KeyStore(self._context, self._setup, self._player_count).load_layout()

    def has_binding(self, key: str) -> bool:
        return self._find_command(key) is not None

    def press_key(self, key: str, state: Any, seat: int) -> bool:
        """Handle `key`, pressed in `state`. Return whether this player has a binding for it."""
        controls, command = self._view.controls, self._find_command(key)
        is_switch = command and command.value == SWITCH_PIECE.value
        if is_switch and len(pieces := self._view.get_pieces(state)) > 1:
            self.piece = (self.piece + 1) % len(pieces)
            return True
        action = self.get_action(key)
        if action is None:
            return False
        if controls.style == "hold":
            self._held_keys.append(key)
            self._queued_actions.clear()  # a key released before the next step still acts once
        elif controls.style == "queue":
            queue = self._queued_actions
            last_action = queue[-1] if queue else self._view.get_idle_action(state, seat)
            is_reversal = (controls.opposites or {}).get(action) == last_action
            is_reversal &= bool(queue) or not self._view.can_reverse(state, seat)
            if action == last_action or is_reversal or len(queue) == MAX_QUEUED_ACTIONS:
                return True
        self._queued_actions.append(action)
        return True

    def click_board(self, board: BoardDisplay, relative_position: Point) -> bool:
        """Handle a click on `board`. Return whether it queued an action."""
        self.piece, action = board.handle_click(relative_position, self.piece)
        if action is not None:
            self._queued_actions.append(action)
        return action is not None

    def release_key(self, key: str) -> None:
        self._held_keys = [held_key for held_key in self._held_keys if held_key != key]

    def reset_input(self, held_keys: Iterable[str]) -> None:
        """Drop queued actions, and replace the held keys with `held_keys`."""
        self._queued_actions.clear()
        if self._view.controls.style == "hold":
            self._held_keys = [key for key in held_keys if self.get_action(key) is not None]

    def act(self, turn: Turn) -> int | None:
        if self._queued_actions:
            return self._queued_actions.popleft()
        if self._held_keys:
            return self.get_action(self._held_keys[-1])
        return self._view.get_idle_action(turn.state, turn.seat)

    def get_action(self, key: str) -> int | None:
        actions, command = self._view.controls.keys, self._find_command(key)
        if command and command.value in actions:
            return actions[command.value] + self.piece * len(actions)
        return None

    def _find_command(self, key: str) -> Command | None:
        """Return this player's first command that `key` triggers, alone or in a chord."""
        name = self.layout.resolve_key(key) if self.layout else None
        return next((c for c in self.commands if name in (*c.chord, *c.pad_chord)), None)

    def _get_chord(self, command: Command) -> Chord:
        """Return the chord of `command` on the device in use."""
        return command.pad_chord if self._context.is_pad_active else command.chord

    def _format_command(self, command: Command) -> str:
        return localize_key_label(format_chord(self._get_chord(command) or command.chord))

    def _group_commands(self) -> list[tuple[str, str]]:
        """Return a (keys, caption) pair for each group of commands."""
        commands = filter(self._get_chord, self.commands)
        return [
            (format_keys(key for command in group for key in self._get_chord(command)), caption)
            for caption, group in groupby(commands, lambda c: c.group or c.caption)
        ]
