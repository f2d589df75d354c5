"""The services and session state that all scenes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from game.core.errors import ArenaError
from game.draw.key_labels import PAD_LABELS
from game.draw.keys import localize_key_label
from game.draw.layout import LayoutPainter
from game.draw.surface_cache import RenderBudget
from game.records.ledger import Ledger
from game.records.names import casefold_name
from game.records.settings import MAX_VOLUME, Settings
from game.services.agents import AgentProvider
from game.services.training import Trainer
from game.ui.sound import AudioPlayer
from game.ui.tasks import Task, print_traceback

MAX_NOTICE_COUNT = 2
# The gamepad buttons that stand for the same key on every screen.
MENU_BUTTONS = {"enter": "a", "esc": "b"}


class Navigator[SceneT](Protocol):
    """The operations that a scene may perform on the scene stack."""

    def push(self, scene: SceneT) -> None: ...

    def pop(self) -> None: ...

    def replace(self, scene: SceneT) -> None:
        """Close the top scene and push `scene`, without showing the scene below."""

    def close(self) -> None:
        """Close every scene, which ends the main loop."""


@dataclass(frozen=True)
class KeyPress:
    key: str  # the name that the scene received; empty if it received none
    scene: object


class AppContext:
    painter: LayoutPainter  # replaced by the scene stack on every resize

    def __init__(
        self, navigator: Navigator[Any], agent_provider: AgentProvider, trainer: Trainer
    ) -> None:
        self.navigator = navigator
        self.agent_provider = agent_provider
        self.trainer = trainer
        self.ledger = Ledger()
        self.settings = Settings.load()
        self.player = self.settings.player
        self.audio_player = AudioPlayer()
        self.tasks: list[Task] = []
        self.notices: dict[str, float] = {}  # message -> remaining seconds
        self.failure: ArenaError | None = None  # raised to the command after the window closes
        self.full_screen = False
        self.overlay_enabled = False  # persists across watched games
        self.bot_urls: list[str] = []  # typed by the user, and never read from a file
        self.needs_redraw = True
        self.render_budget: RenderBudget | None = None  # of the frame that is being drawn
        self.key_presses: dict[str, KeyPress] = {}  # by the physical key or button that is down
        self.is_pad_active = False  # the last input came from a gamepad
        self._has_reported_save_error = False
        self.notify(self.settings.notice)

    @property
    def held_keys(self) -> list[str]:
        """The keys that are down, by the names that scenes received, oldest first."""
        return [press.key for press in self.key_presses.values()]

    def format_key(self, label: str) -> str:
        """Return the text that names the key `label`, such as "Enter", on the device in use."""
        if self.is_pad_active and (button := MENU_BUTTONS.get(label.lower())):
            return PAD_LABELS[button]
        return localize_key_label(label)

    def is_player(self, name: str) -> bool:
        """Return whether `name` is the current player's, ignoring case."""
        return casefold_name(name) == casefold_name(self.player)

    def notify(self, message: object) -> None:
        """Show `message` for a duration that grows with its length. Ignore a falsy `message`."""
        print_traceback(message)
        if message:
            text = str(message)
            notices = [*self.notices.items(), (text, 3 + len(text) / 20)]
            self.notices = dict(notices[-MAX_NOTICE_COUNT:])
            self.needs_redraw = True

    @contextmanager
    def report_errors(self) -> Iterator[None]:
        """Suppress an ArenaError and show it as a notice."""
        try:
            yield
        except ArenaError as error:
            self.notify(error)

    def play_sound(self, name: str | None) -> None:
        if name and self.settings.volume and not self.settings.is_muted:
            self.audio_player.play(name, self.settings.volume / MAX_VOLUME)

    def update_settings(self, **changes: Any) -> None:
        """Apply `changes` and save the settings. Only the first save error is reported."""
        for name, value in changes.items():
            setattr(self.settings, name, value)
        self.player = changes.get("player", self.player)
        try:
            self.settings.save()
        except ArenaError as error:
            self.notify(None if self._has_reported_save_error else error)
            self._has_reported_save_error = True

    def toggle_sound(self) -> None:
        self.update_settings(is_muted=not self.settings.is_muted)
