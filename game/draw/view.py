"""Views draw a game for the window, `rgb_array` and video: the base class and the default view."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol, TypeGuard, runtime_checkable

import numpy as np
import pygame
from gymnasium.spaces import Discrete

from game.core.options import Options
from game.core.player import ActionAnalysis, Turn
from game.core.spec import GameSpec
from game.draw.canvas import render_text
from game.draw.surface_cache import cache_surface, forbid_deferral
from game.draw.theme import AGENT, AGENT_COLORS, OTHER_PERSON, PANEL, PERSON, TEXT, Color

Sound = Literal["step", "collect", "hit", "bump", "lose", "win"]

_DEFAULT_SEAT_COLORS = (PERSON, AGENT, OTHER_PERSON, *AGENT_COLORS[1:])
_NUMBER_KEYS = "123456789"

# One character, with the ANSI style sequences that precede it.
_STYLED_CHARACTER = re.compile(r"((?:\x1b\[[\d;]*m)*)([^\x1b])")
_RESET_SEQUENCES = ("[0m", "[m")
_OTHER_SEQUENCE = re.compile(r"\x1b\[[\d;?]*[A-Za-ln-z]|[\x00\r]")  # cursor movement, for example
_CELL_WIDTH, _CELL_HEIGHT, _FONT_SIZE = 36, 56, 40
_MAX_COLUMNS, _MAX_ROWS = 100, 50

_GHOST_ALPHA = 80
_LOADING_ASPECT_RATIO, _MAX_ASPECT_RATIO = 1.5, 3.0
_MAX_PIXEL_ART_SIDE = 320


@dataclass(frozen=True)
class Controls:
    """A game's key bindings.

    Key names are physical positions: "left", "right", "up" and "down" mean both the arrows and
    WASD, and "q", "e", "z", "c" and digits mean those keys of a QWERTY keyboard.
    """

    # press: each key press is one move. queue: presses are queued, one per move, and a repeat or
    # the opposite of the last queued action is dropped. hold: the key that is down is the action.
    style: Literal["press", "queue", "hold"]
    keys: Mapping[str, int]  # key name -> action of the first piece
    legend: Sequence[tuple[str, str]]  # (keys, caption) pairs for the footer
    opposites: Mapping[int, int] | None = None


@dataclass(frozen=True)
class Overlay:
    """Annotations that a view draws over the state."""

    colors: Sequence[Color] = ()  # by seat
    selected_piece: int | None = None  # the piece that a human player has selected
    ghost: Any = None  # a state of another episode, drawn translucent
    previous_ghost: Any = None
    action_labels: Mapping[int, str] | None = None  # absolute action -> short label
    best_action: int | None = None  # the action to highlight
    plan: Sequence[int] = ()  # absolute actions to draw as a path
    seat: int = 0  # the seat that the labels and the plan refer to
    policy_map: Sequence[ActionAnalysis] = ()  # one per turn of `PolicyMapView.get_sample_turns`
    names: Sequence[str] = ()  # by seat, for a view that draws several players on one board
    key_labels: Mapping[str, str] = field(default_factory=dict)  # by name in `Controls.keys`

    @property
    def label_texts(self) -> dict[int, str]:
        """`action_labels`, plus an empty text for `best_action` if it has no label."""
        hint = {} if self.best_action is None else {self.best_action: ""}
        return {**hint, **(self.action_labels or {})}

    def get_color(self, seat: int = 0) -> Color:
        if seat < len(self.colors):
            return self.colors[seat]
        return _DEFAULT_SEAT_COLORS[seat % len(_DEFAULT_SEAT_COLORS)]


NO_OVERLAY = Overlay()


class View(ABC):
    """Only `draw` is required. Importing a view must not load compiled code, which is slow."""

    spec: GameSpec  # set by `load_view`

    def __init_subclass__(cls) -> None:
        # A plug-in's `draw` may update state, which an abort would leave inconsistent.
        if not cls.__module__.startswith("game."):
            cls.draw = forbid_deferral(cls.draw)  # type: ignore[method-assign]

    @cached_property
    def controls(self) -> Controls:
        """By default, the keys 1 to 9 select the first nine actions of a Discrete space."""
        space = self.spec.action_space(self.spec.rules())
        keys = _NUMBER_KEYS[: space.n] if isinstance(space, Discrete) else ""
        return Controls(
            "press" if self.spec.turn_based else "hold",
            {key: action for action, key in enumerate(keys)},
            [(f"1-{keys[-1]}", "actions")] if keys else [],
        )

    @abstractmethod
    def draw(
        self,
        surface: pygame.Surface,
        previous_state: Any,
        state: Any,
        interpolation: float,
        overlay: Overlay = NO_OVERLAY,
    ) -> None:
        """Fill `surface` with the transition from `previous_state` to `state`.

        `interpolation` runs from 0 to 1 during the move. Effects then fade out until it is 3.
        """

    def get_aspect_ratio(self, state: Any) -> float:
        """Return the preferred width / height of the surface."""
        return 1.0

    def get_preview_state(self) -> Any:
        """Return the state to draw on the game's menu card. The default is an initial state."""
        simulation = self.spec.make_simulation(self.spec.rules())
        simulation.reset(0)
        return simulation.get_state()

    def get_status(self, state: Any, seat: int) -> str:
        """Return a short text to display beside the score, such as the remaining moves."""
        return ""

    def describe_ending(self, state: Any, seat: int, names: Sequence[str]) -> str:
        """Return a text that replaces the spec's for the ending of `seat`, or "" to keep it."""
        return ""

    def get_sound(self, previous_state: Any, state: Any) -> Sound | None:
        return None

    def get_idle_action(self, state: Any, seat: int) -> int | None:
        """Return the action of a real-time game when no key is down, or None if turn-based."""
        return 0 if self.controls.keys and not self.spec.turn_based else None

    def can_reverse(self, state: Any, seat: int) -> bool:
        """Return whether "queue" controls accept the opposite of the idle action."""
        return False

    def get_pieces(self, state: Any) -> Sequence[str]:
        """Return the names of the pieces that Tab cycles through.

        Piece i adds i × len(controls.keys) to a key's action.
        """
        return ("Player",)

    def handle_click(
        self, state: Any, size: tuple[int, int], point: tuple[int, int], piece: int
    ) -> tuple[int, int | None]:
        """Return (selected piece, action or None) for a click at `point` on a `size` surface."""
        return piece, None


@runtime_checkable
class PolicyMapView(Protocol):
    """A view of a game whose state space is small enough to display a whole policy."""

    def get_sample_turns(self, state: Any) -> Sequence[Turn]:
        """Return the turns to evaluate. The results arrive in `Overlay.policy_map`."""


@runtime_checkable
class MoveView(Protocol):
    """A view on which an action can be drawn as an arrow. In other views, reviews use labels."""

    def locate_move(
        self, state: Any, size: tuple[int, int], seat: int, action: int
    ) -> tuple[pygame.Vector2, pygame.Vector2] | None:
        """Return the moving piece's center and its intended step, in pixels on a `size` surface.

        Return None if `action` refers to a piece that is not on the board.
        """


@runtime_checkable
class ObservationView(Protocol):
    """A view that labels the components of an observation, which otherwise display as numbers."""

    def label_observation(
        self, observation: np.ndarray, options: Options, best_action: int
    ) -> Mapping[str, np.ndarray | str]:
        """Return labeled scalars, vectors, matrices or texts.

        `options` holds all rule and learner options, and `best_action` is the greedy action.
        """


class DefaultView(View):
    """For a game without a view: displays `state.frame` if it is an array, else `str(state)`."""

    def draw(
        self,
        surface: pygame.Surface,
        previous_state: Any,
        state: Any,
        interpolation: float,
        overlay: Overlay = NO_OVERLAY,
    ) -> None:
        image = render_state(state, surface.size)
        if overlay.ghost is not None:  # on an equal background, only its moving parts show
            ghost = pygame.transform.scale(render_state(overlay.ghost, surface.size), image.size)
            ghost.set_alpha(_GHOST_ALPHA)
            image.blit(ghost)
        rect = image.get_rect().fit(surface.get_rect())
        surface.fill(PANEL)
        surface.blit(scale_image(image, rect.size), rect)

    def get_status(self, state: Any, seat: int) -> str:
        """Return the mission of a Minigrid env, or else the move count of an adapted env."""
        observation = getattr(state, "observation", None)
        if isinstance(observation, Mapping) and isinstance(observation.get("mission"), str):
            return observation["mission"].capitalize()
        return (
            f"Move {state.moves:,}" if self.spec.source_env_id and hasattr(state, "moves") else ""
        )

    def get_aspect_ratio(self, state: Any) -> float:
        if state is None:
            return _LOADING_ASPECT_RATIO
        frame = getattr(state, "frame", None)
        width, height = frame.shape[1::-1] if _is_image(frame) else render_state(state).size
        return pygame.math.clamp(width / height, 1 / _MAX_ASPECT_RATIO, _MAX_ASPECT_RATIO)


def render_state(state: Any, text_size: tuple[int, int] = (800, 800)) -> pygame.Surface:
    """Return a new surface with the gray, RGB or RGBA frame, or else text that fits `text_size`."""
    frame = getattr(state, "frame", None)
    if not _is_image(frame):
        return _render_ansi(str(state), text_size).copy()
    if frame.dtype != np.uint8:
        frame = np.nan_to_num(frame * (255.0 if frame.max() <= 1 else 1.0)).clip(0, 255)
    frame = np.atleast_3d(frame)
    frame = frame[..., :3] if frame.shape[2] >= 3 else frame[..., :1].repeat(3, axis=2)
    return pygame.image.frombytes(frame.astype(np.uint8).tobytes(), frame.shape[1::-1], "RGB")


def scale_image(image: pygame.Surface, size: tuple[int, int]) -> pygame.Surface:
    """Scale smoothly, except that the pixels of a small image stay sharp."""
    is_pixel_art = max(image.size) <= _MAX_PIXEL_ART_SIDE and size[0] >= 2 * image.width
    return (pygame.transform.scale if is_pixel_art else pygame.transform.smoothscale)(image, size)


def _is_image(frame: Any) -> TypeGuard[np.ndarray]:
    return isinstance(frame, np.ndarray) and frame.ndim in (2, 3) and frame.size > 0


@cache_surface
def _render_ansi(text: str, max_size: tuple[int, int]) -> pygame.Surface:
    """Draw `text` on a monospace grid, highlighting styled characters, which mark the player."""
    lines = _OTHER_SEQUENCE.sub("", text).expandtabs().strip("\n").split("\n")[:_MAX_ROWS]
    rows = [_STYLED_CHARACTER.findall(f"{line} ")[:_MAX_COLUMNS] for line in lines]
    size = pygame.Vector2((max(map(len, rows)) + 1) * _CELL_WIDTH, len(rows) * _CELL_HEIGHT)
    scale = min(max_size[0] / size.x, max_size[1] / size.y)  # glyphs are rendered at this scale
    width, height = max(1, int(_CELL_WIDTH * scale)), max(1, int(_CELL_HEIGHT * scale))
    image = pygame.Surface(((max(map(len, rows)) + 1) * width, len(rows) * height))
    image.fill(PANEL)
    is_styled = False
    for y, row in enumerate(rows):
        for x, (style, character) in enumerate(row):
            is_styled = not style.endswith(_RESET_SEQUENCES) if style else is_styled
            cell = pygame.Rect((x + 1) * width, y * height, width, height)
            image.fill(PERSON if is_styled else PANEL, cell)
            glyph = render_text(character, round(_FONT_SIZE * scale), TEXT)
            image.blit(glyph, glyph.get_rect(center=cell.center))
    return image
