"""An episode's board: its display state, its widget, and the layout of several boards."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from typing import Any, NamedTuple, Protocol

import pygame
from pygame.typing import Point

from game.control.events import EpisodeEvent, StateReset, Stepped
from game.core.formatting import format_count
from game.core.match import RESIGNED_ENDINGS
from game.core.player import RemotePlayer, ReplyStats
from game.core.simulation import Outcome
from game.core.spec import GameSpec
from game.core.urls import abbreviate_url
from game.draw import canvas, labels, marks, theme
from game.draw.effects import ANIMATION_END, get_animation_rate
from game.draw.env_controls import uses_env_rendering
from game.draw.faces import draw_face
from game.draw.fonts import drop_missing_glyphs
from game.draw.layout import Area, LayoutPainter
from game.draw.theme import Color
from game.draw.view import NO_OVERLAY, MoveView
from game.draw.view_layout import SWITCH_PIECE
from game.draw.view_loading import load_view
from game.records.setup import Setup
from game.runtime.compile_worker import worker_active
from game.services.agents import AgentInfo, find_agent
from game.ui.widgets.base import Widget, draw_badge, draw_outlined_box
from game.ui.widgets.controls import KeyBinding

TAG_HEIGHT = 56
MAX_TAGS_PER_ROW = 2  # a narrower tag would not fit a name and a score
# The tags of more seats are compact, and form a column left of the board if that makes it larger.
COMPACT_TAG_HEIGHT, TAG_COLUMN_WIDTH = 46, 272
GAP = 24
SIDE_WIDTH = 304
_MIN_REPLIES_WIDTH = 72  # beside the name of an HTTP bot


class PlayerIdentity(Protocol):
    """An Entrant, a PlayerSlot or a PlayerRecord."""

    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> str: ...


class MoveArrow(NamedTuple):
    seat: int
    action: int
    is_best: bool


class BoardDisplay:
    def __init__(
        self, spec: GameSpec, players: Sequence[PlayerIdentity], colors: Sequence[Color] = ()
    ) -> None:
        self.spec = spec
        self.view = load_view(spec)
        self.players = players
        self.colors = colors or theme.get_player_colors([player.kind for player in players])
        # Creating an env can be slow or fail, so its board has no state until the episode loads.
        self.state = None if uses_env_rendering(spec) else self.view.get_preview_state()
        self.previous_state = self.state
        self.outcomes: Sequence[Outcome] = ()  # empty while the episode is loading
        self.interpolation = ANIMATION_END
        self.overlay = NO_OVERLAY
        self.arrows: Sequence[MoveArrow] = ()  # drawn if `view` is a MoveView
        self.key_labels: Mapping[str, str] = {}
        self.agents: Mapping[int, AgentInfo] = {}  # by seat, for the name tags
        self.banner = ""
        self.is_covered = False
        self.pixel_size = (600, 600)  # the size at which it was last drawn

    def set_states(
        self,
        previous_state: Any,
        state: Any,
        outcomes: Sequence[Outcome],
        interpolation: float = ANIMATION_END,
    ) -> None:
        self.previous_state, self.state = previous_state, state
        self.outcomes, self.interpolation = outcomes, interpolation

    def apply_event(self, event: EpisodeEvent, step_rate: float) -> None:
        self.outcomes = event.outcomes
        if isinstance(event, Stepped):
            interpolation = event.lag_seconds * get_animation_rate(self.spec, step_rate)
            self.set_states(event.previous_state, event.state, event.outcomes, interpolation)
        elif isinstance(event, StateReset):
            self.set_states(event.state, event.state, event.outcomes)

    def advance_animation(self, elapsed_seconds: float, step_rate: float) -> bool:
        """Advance the last transition. Return whether it was still in progress."""
        was_animating = self.interpolation < ANIMATION_END
        increment = elapsed_seconds * get_animation_rate(self.spec, step_rate)
        self.interpolation = min(self.interpolation + increment, ANIMATION_END)
        return was_animating

    def handle_click(self, relative_position: Point, piece: int) -> tuple[int, int | None]:
        """Return the selected piece and any action, for a click with coordinates from 0 to 1."""
        width, height = self.pixel_size
        point = int(relative_position[0] * width), int(relative_position[1] * height)
        return self.view.handle_click(self.state, self.pixel_size, point, piece)

    def build_legend(self, entries: Sequence[tuple[str, str]]) -> list[KeyBinding]:
        """Return the bindings of the game's controls, given a keyboard player's `legend`."""
        can_switch_piece = self.outcomes and len(self.view.get_pieces(self.state)) > 1
        return [
            KeyBinding(label, caption.capitalize())
            for label, caption in entries
            if can_switch_piece or caption != SWITCH_PIECE.caption
        ]


def create_boards(setup: Setup, players: Sequence[PlayerIdentity]) -> list[BoardDisplay]:
    """Return a board for each episode of a match between `players`."""
    colors = theme.get_player_colors([player.kind for player in players])
    return [
        BoardDisplay(setup.spec, [players[s] for s in seats], [colors[s] for s in seats])
        for seats in batched(range(len(players)), setup.seat_count, strict=True)
    ]


def identify_agents(
    boards: Sequence[BoardDisplay], agent_infos: Sequence[AgentInfo], versions: Sequence[str]
) -> None:
    """Set the `agents` of `boards`. `versions` has each player's agent version, in seat order."""
    version_groups = batched(versions, len(boards[0].players), strict=True)
    for board, board_versions in zip(boards, version_groups, strict=True):
        board.agents = {
            seat: agent
            for seat, player in enumerate(board.players)
            if player.kind == "agent"
            and (agent := find_agent(agent_infos, player.name, board_versions[seat]))
        }


def update_loading_banner(boards: Sequence[BoardDisplay]) -> bool:
    """Animate the loading banner of `boards`. Return whether it changed."""
    is_compiling = worker_active.is_set()
    text = "Compiling, the first time only" if is_compiling else "Getting ready"
    dot_index = int(time.monotonic() * 3) % 3
    banner = f"{text}  {'○' * dot_index}●{'○' * (2 - dot_index)}"
    has_changed = boards[0].banner != banner
    for board in boards:
        board.banner = banner
    return has_changed


@dataclass
class BoardWidget(Widget):
    board: BoardDisplay
    on_click: Callable[[Point], object] | None = None  # receives coordinates normalized to [0, 1]

    def __post_init__(self) -> None:
        self._viewport = self.area.copy()
        board, seat_count = self.board, len(self.board.players)
        aspect_ratio = board.view.get_aspect_ratio(board.state)
        if seat_count > MAX_TAGS_PER_ROW and self.area.w > self.area.h * aspect_ratio:
            column = self._viewport.take_left(TAG_COLUMN_WIDTH, GAP)
            column = column.take_top(min(column.h, seat_count * TAG_HEIGHT))
            self._tag_areas = column.split_rows(seat_count, 0)
            return
        rows = self._viewport.take_top(_get_tag_rows_height(board))
        self._tag_areas = [
            area
            for row in rows.split_rows(math.ceil(seat_count / MAX_TAGS_PER_ROW), 0)
            for area in row.split_columns(
                min(seat_count, MAX_TAGS_PER_ROW), 2 * GAP if seat_count == 2 else theme.GRID
            )
        ]

    def handle_click(self, point: Point) -> None:
        area = self._viewport
        if self.on_click and area.collidepoint(point):
            self.on_click(((point[0] - area.x) / area.w, (point[1] - area.y) / area.h))

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        board = self.board
        for seat in range(len(board.players)):
            self._draw_name_tag(painter, seat)
        if board.is_covered or not board.outcomes:
            painter.draw_box(self._viewport, theme.PANEL)
            if board.banner:
                _draw_banner(painter, board.banner, self._viewport, theme.MUTED)
            return
        rect = painter.to_pixels(self._viewport).clip(painter.surface.get_rect())
        board.pixel_size = rect.size
        board.view.draw(
            painter.surface.subsurface(rect),
            board.previous_state,
            board.state,
            board.interpolation,
            replace(
                board.overlay,
                colors=board.colors,
                names=[player.name for player in board.players],
                key_labels=board.key_labels,
            ),
        )
        self._draw_arrows(painter.surface.subsurface(rect))
        canvas.round_corners(painter.surface, rect, theme.RADIUS * painter.scale, theme.FRAME)
        if board.banner:  # overlaps the bottom edge, where it hides no piece
            _draw_banner(painter, board.banner, self._viewport.move(0, 10).take_bottom(36))

    def _draw_arrows(self, surface: pygame.Surface) -> None:
        board = self.board
        if board.arrows and isinstance(board.view, MoveView):
            for seat, action, is_best in board.arrows:
                if location := board.view.locate_move(board.state, surface.size, seat, action):
                    marks.draw_move_arrow(surface, *location, is_best)

    def _draw_name_tag(self, painter: LayoutPainter, seat: int) -> None:
        board, player, color = self.board, self.board.players[seat], self.board.colors[seat]
        area = self._tag_areas[seat].inset(4, 0)
        area.take_bottom(8)
        status, status_color = "", theme.MUTED
        agent = board.agents.get(seat) if player.kind == "agent" else None  # not in a take-over
        if agent:
            draw_face(painter, area.take_left(area.h, 8), board.spec.id, agent.face)
        # The tagline replaces the status and the score until the first move is shown.
        is_waiting = board.is_covered or not any(outcome.moves for outcome in board.outcomes)
        tagline = agent.tagline if agent and is_waiting else ""
        if tagline and painter.measure_text(tagline, theme.SMALL) <= area.w:
            status = tagline
        elif board.outcomes and not board.is_covered:
            outcome = board.outcomes[seat]
            if len(board.players) <= MAX_TAGS_PER_ROW:  # a compact tag has no space for a score
                score = labels.format_outcome_score(board.spec, outcome)
                size = theme.TITLE if area.w > 320 else theme.HEADING
                text = painter.draw_text(score, area.midright, size, anchor="midright", bold=True)
                area.take_right(text.w, 12)
            status = board.view.get_status(board.state, seat)
            if outcome.ending:
                names = [abbreviate_url(other.name) for other in board.players]
                status = board.view.describe_ending(board.state, seat, names)
                status = status or labels.format_ending(board.spec, outcome.ending)
                status_color = theme.BAD if outcome.ending in RESIGNED_ENDINGS else theme.GOLD
        name_row, status_row = area.split_rows(2, 0)
        if not agent:
            draw_badge(painter, name_row.take_left(14, 8).center, player.kind, color)
        name = abbreviate_url(player.name)
        remote = getattr(player, "player", None)
        max_width = name_row.w - _MIN_REPLIES_WIDTH * isinstance(remote, RemotePlayer)
        painter.draw_text(name, name_row.midleft, color=color, bold=True, width=max_width)
        name_row.take_left(min(painter.measure_text(name, theme.BODY, bold=True), max_width), 8)
        note = "new to this mode" if agent and agent.untrained_modes else ""
        if note and painter.measure_text(note, theme.SMALL) <= name_row.w:
            painter.draw_text(note, name_row.move(0, 1).midleft, theme.SMALL, theme.GOLD)
        if isinstance(remote, RemotePlayer):
            # Faults are the likely cause of an elimination, so they stay visible after it.
            *texts, shortest = _format_replies(remote.stats)
            fitting = (t for t in texts if painter.measure_text(t, theme.SMALL) <= name_row.w)
            text_color = theme.BAD if remote.stats.fault_counts else theme.MUTED
            point = name_row.move(0, 1).midleft
            painter.draw_text(next(fitting, shortest), point, theme.SMALL, text_color)
            if status_color == theme.MUTED and (shout := drop_missing_glyphs(remote.shout)):
                status += f" · “{shout}”"
        painter.draw_text(status, status_row.midleft, theme.SMALL, status_color, width=area.w)


def arrange_boards(
    area: Area, boards: Sequence[BoardDisplay], side_width: float = 0
) -> tuple[list[Area], Area]:
    """Return the areas of `boards` in the grid that maximizes their size, and a side panel's."""
    aspect_ratio = boards[0].view.get_aspect_ratio(boards[0].state)
    reserved_width = side_width + GAP if side_width else 0

    def get_board_width(layout: tuple[int, int, int, int]) -> float:
        row_count, column_count, tags_width, tags_height = layout
        max_width = (area.w - reserved_width + GAP) / column_count - GAP - tags_width
        return min(max_width, ((area.h + GAP) / row_count - GAP - tags_height) * aspect_ratio)

    tag_sizes = [(0, _get_tag_rows_height(boards[0]))]
    if len(boards[0].players) > MAX_TAGS_PER_ROW:
        tag_sizes.append((TAG_COLUMN_WIDTH + GAP, 0))
    layouts = [
        (count, math.ceil(len(boards) / count), *tag_size)
        for count in range(1, len(boards) + 1)
        for tag_size in tag_sizes
    ]
    row_count, column_count, tags_width, tags_height = layout = max(layouts, key=get_board_width)
    width = get_board_width(layout)
    total_width = column_count * (width + tags_width + GAP) - GAP + reserved_width
    grid = area.center_region(total_width, area.h)
    side = grid.take_right(side_width, reserved_width - side_width).center_region(side_width, 720)
    grid = grid.center_region(grid.w, row_count * (width / aspect_ratio + tags_height + GAP) - GAP)
    cells = [
        cell
        for row in grid.split_rows(row_count, GAP)
        for cell in row.split_columns(column_count, GAP)
    ]
    return cells[: len(boards)], side


def _format_replies(stats: ReplyStats) -> list[str]:
    """Return ever shorter texts for `stats`: "9 ms, 2× timeout", "9 ms, 2 faults", "2 faults"."""
    latency = f"{stats.latencies_ms[-1]:,.0f} ms" if stats.latencies_ms else ""
    if not stats.fault_counts:
        return [latency]
    kinds = ", ".join(f"{count:,}× {kind}" for kind, count in stats.fault_counts.most_common())
    total = format_count(stats.fault_counts.total(), "fault")
    return [f"{latency}, {kinds}", f"{latency}, {total}", total]


def _get_tag_rows_height(board: BoardDisplay) -> int:
    row_count = math.ceil(len(board.players) / MAX_TAGS_PER_ROW)
    return TAG_HEIGHT if row_count == 1 else row_count * COMPACT_TAG_HEIGHT


def _draw_banner(
    painter: LayoutPainter, text: str, area: Area, color: theme.Color = theme.TEXT
) -> None:
    """Draw `text` on an opaque box at the center of `area`."""
    width = min(painter.measure_text(text, theme.BODY, True) + 48, area.w - 16)
    box = area.center_region(width, 36)
    draw_outlined_box(painter, box, theme.FAINT, 18, line_width=1.5)
    painter.draw_text(text, box.center, color=color, anchor="center", bold=True, width=box.w - 24)
