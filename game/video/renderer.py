"""Renders a replay's video frames: each episode's board below its players' names and scores."""

import math
from typing import NamedTuple

import pygame

from game.draw import canvas, labels, theme
from game.draw.effects import ANIMATION_END, get_animation_rate
from game.draw.layout import Area, LayoutPainter
from game.draw.view import Overlay
from game.draw.view_loading import load_view
from game.records.playback import ReplayCursor
from game.records.replay import Replay

_MAX_BOARD_WIDTH, _MAX_BOARD_HEIGHT, _MIN_COLUMN_WIDTH = 640, 432, 400
_MARGIN, _TAG_HEIGHT, _FOOTER_HEIGHT = 16, 56, 20
_MAX_TAGS_PER_ROW = 2
_MAX_PIXEL_WIDTH = 1280
_INTRO_SECONDS, _OUTRO_SECONDS = 0.6, 2.0


class _EpisodeTime(NamedTuple):
    """Everything that determines the picture of one episode."""

    move: int
    interpolation: float
    is_last_move: bool  # of the whole replay, at which the winner is marked


class VideoRenderer:
    """Uses constant memory in the replay's length if frames are rendered in order.

    A frame redraws only the episodes that have changed since the previous one.
    """

    def __init__(self, replay: Replay, frame_rate: int, max_frame_count: int, scale: float) -> None:
        self.frame_rate = frame_rate
        self._replay, self._spec = replay, replay.setup.spec
        self._cursors = [ReplayCursor(replay, players) for players in replay.player_groups]
        self._title, self._seat_count = str(replay.setup), replay.setup.seat_count
        self._views = [load_view(self._spec) for _ in self._cursors]
        self._colors = theme.get_player_colors([player.kind for player in replay.players])
        self._move, self._replay_frames = 0, [cursor.get_frame(0) for cursor in self._cursors]

        base_step_rate = self._spec.get_step_rate(replay.setup.pace)
        static_seconds = _INTRO_SECONDS + _OUTRO_SECONDS
        available_seconds = max_frame_count / frame_rate - static_seconds
        self._speedup = max(1, math.ceil(replay.move_count / base_step_rate / available_seconds))
        self._step_rate = base_step_rate * self._speedup
        self.frame_count = int((replay.move_count / self._step_rate + static_seconds) * frame_rate)

        self._aspect_ratio = self._views[0].get_aspect_ratio(self._replay_frames[0].after)
        board = Area(0, 0, _MAX_BOARD_WIDTH, _MAX_BOARD_HEIGHT).fit_aspect(self._aspect_ratio)
        self._tag_row_count = math.ceil(self._seat_count / _MAX_TAGS_PER_ROW)
        width = len(self._cursors) * (max(board.w, _MIN_COLUMN_WIDTH) + _MARGIN) + _MARGIN
        height = self._tag_row_count * _TAG_HEIGHT + board.h + _FOOTER_HEIGHT + 2.5 * _MARGIN
        scale = min(scale, _MAX_PIXEL_WIDTH / width)
        # Encoders require even dimensions.
        self.size = 2 * round(width * scale / 2), 2 * round(height * scale / 2)
        self._painter = LayoutPainter(pygame.Surface(self.size, depth=32))
        self._painter.scale = scale
        self._painter.surface.fill(theme.FRAME)
        self._rendered_times: list[_EpisodeTime | None] = [None] * len(self._cursors)

    def is_rendered(self, index: int) -> bool:
        """Return whether frame `index` is identical to the last one rendered."""
        return self._get_episode_times(index) == self._rendered_times

    def render_frame(self, index: int) -> pygame.Surface:
        """Return frame `index`, on a 32-bit surface that the next call overwrites."""
        times, painter = self._get_episode_times(index), self._painter
        if (move := max(time.move for time in times)) != self._move:
            self._move = move
            self._replay_frames = [c.get_frame(min(move, c.move_count)) for c in self._cursors]
        content = painter.bounds.inset(_MARGIN, _MARGIN * 0.75)
        self._draw_footer(self._clear_area(content.take_bottom(_FOOTER_HEIGHT, _MARGIN * 0.75)))
        for episode_index, column in enumerate(content.split_columns(len(self._cursors), _MARGIN)):
            if times[episode_index] != self._rendered_times[episode_index]:
                self._draw_episode(episode_index, self._clear_area(column), times[episode_index])
        self._rendered_times = [*times]
        return painter.surface

    def _get_episode_times(self, index: int) -> list[_EpisodeTime]:
        fractional_move = max(0.0, index / self.frame_rate - _INTRO_SECONDS) * self._step_rate
        is_last_move = math.ceil(fractional_move) >= self._replay.move_count
        animation_rate, times = get_animation_rate(self._spec, self._step_rate), []
        for cursor in self._cursors:
            move = min(math.ceil(fractional_move), cursor.move_count)
            progress = (fractional_move - (move - 1)) / self._step_rate * animation_rate
            interpolation = min(progress, ANIMATION_END) if move else ANIMATION_END
            times.append(_EpisodeTime(move, interpolation, is_last_move))
        return times

    def _clear_area(self, area: Area) -> Area:
        """Fill `area` and a margin, into which glyphs may extend, with the background."""
        self._painter.surface.fill(theme.FRAME, self._painter.to_pixels(area.inflate(8, 8)))
        return area

    def _draw_episode(self, episode_index: int, area: Area, time: _EpisodeTime) -> None:
        painter, frame = self._painter, self._replay_frames[episode_index]
        first_player, seat_count = episode_index * self._seat_count, self._seat_count
        rows = area.take_top(self._tag_row_count * _TAG_HEIGHT, 4).split_rows(
            self._tag_row_count, 0
        )
        column_count = min(seat_count, _MAX_TAGS_PER_ROW)
        tags = [tag for row in rows for tag in row.split_columns(column_count, _MARGIN)]
        for seat in range(seat_count):
            self._draw_name_tag(first_player + seat, tags[seat])
        players = slice(first_player, first_player + seat_count)
        rect = painter.to_pixels(area.fit_aspect(self._aspect_ratio))
        self._views[episode_index].draw(
            painter.surface.subsurface(rect),
            frame.before,
            frame.after,
            time.interpolation,
            Overlay(self._colors[players], names=[p.name for p in self._replay.players[players]]),
        )
        canvas.round_corners(painter.surface, rect, theme.RADIUS * painter.scale, theme.FRAME)

    def _draw_name_tag(self, player_index: int, area: Area) -> None:
        episode_index, seat = divmod(player_index, self._seat_count)
        player, spec = self._replay.players[player_index], self._spec
        outcome = self._replay_frames[episode_index].outcomes[seat]
        bottom_row = area.inset(4, 0)
        top_row = bottom_row.take_top(32)
        # Every second tag in a row is mirrored, so that adjacent scores are next to each other.
        is_mirrored = (seat if self._seat_count > 1 else episode_index) % 2
        outer, inner = ("midright", "midleft") if is_mirrored else ("midleft", "midright")

        def draw_text(
            text: str, row: Area, anchor: str, color: theme.Color, reserved_width: float = 0
        ) -> float:
            size, width = theme.HEADING if row is top_row else theme.SMALL, row.w - reserved_width
            return self._painter.draw_text(
                text,
                getattr(row, anchor),
                size,
                color,
                anchor=anchor,
                bold=row is top_row,
                width=width,
            ).w

        score_width = draw_text(
            labels.format_outcome_score(spec, outcome), top_row, inner, theme.TEXT
        )
        has_won = (
            self._move == self._replay.move_count and self._replay.winner_index == player_index
        )
        name = f"★ {player.name}" if has_won else player.name
        draw_text(name, top_row, outer, self._colors[player_index], score_width + _MARGIN)
        # A tag that shares its row has no space for the unit.
        unit = spec.get_score_unit(outcome.score) if self._seat_count == 1 else ""
        unit_width = draw_text(unit, bottom_row, inner, theme.MUTED)
        role = {"human": "Person", "agent": "Agent"}[player.kind] + ", assisted" * player.assisted
        ending = labels.format_ending(spec, outcome.ending)
        status, color = (ending, theme.TEXT) if ending else (role, theme.MUTED)
        draw_text(status, bottom_row, outer, color, unit_width + theme.GRID)

    def _draw_footer(self, area: Area) -> None:
        speed = f"  ·  {self._speedup:,}× speed" if self._speedup > 1 else ""
        counter_area = self._painter.draw_text(
            f"move {self._move:,}{speed}",
            area.midright,
            theme.SMALL,
            theme.MUTED,
            anchor="midright",
        )
        width = area.w - counter_area.w - _MARGIN
        self._painter.draw_text(self._title, area.midleft, theme.SMALL, theme.MUTED, width=width)
