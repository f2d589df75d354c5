"""A challenge's board: a row for each player and ladder agent, and a column for each round."""

from collections.abc import Sequence

from game.analysis.classroom import ChallengeStanding, Conflict, summarize_conflicts
from game.core.formatting import format_count, replace_minus_sign
from game.draw import theme
from game.draw.layout import Area, LayoutPainter
from game.records.challenge import Challenge
from game.ui.widgets.base import PADDING, Label, Widget
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

_RANK_WIDTH, _MIN_PLAYER_WIDTH, _CONFLICT_WIDTH, _MIN_SCORE_WIDTH = 28, 130, 110, 28
_MAX_SCORE_WIDTH = 64  # if there is room, and no text is wider
_TABLE_MARGIN = 8 + PADDING


class ChallengeBoard:
    """Shows the rounds that fit, a page at a time. Its scene holds it between frames."""

    def __init__(self) -> None:
        self.rows: list[Row] = []  # rank, player, each round, total and conflict
        self.is_ladder_playing = True
        self._cursor = Cursor()
        self._conflicts: Sequence[Conflict] = ()
        self._round_count = self._visible_count = self._first_index = 0
        self._longest_result = self._longest_total = ""

    @property
    def has_more_rounds(self) -> bool:
        return 0 < self._visible_count < self._round_count

    def show_next_rounds(self) -> None:
        next_index = self._first_index + self._visible_count
        self._first_index = next_index if next_index < self._round_count else 0

    def set_standings(
        self,
        challenge: Challenge,
        standings: Sequence[ChallengeStanding],
        conflicts: Sequence[Conflict],
    ) -> None:
        self._round_count, self._conflicts = challenge.round_count, conflicts
        selected_rows = self.rows[self._cursor.index : self._cursor.index + 1]
        self.rows = [self._build_row(challenge, standing) for standing in standings]
        self._scroll_to_person(selected_rows[0].cells[1] if selected_rows else "")
        results = (cell for row in self.rows for cell in row.cells[2:-2])
        self._longest_result = max(results, key=len, default="")
        self._longest_total = max(["Total", *(row.cells[-2] for row in self.rows)], key=len)

    def build_widgets(self, painter: LayoutPainter, area: Area) -> list[Widget]:
        caption_area = area.take_bottom(44 if self._conflicts else 22, 8)
        total_width = painter.measure_text(self._longest_total, theme.BODY) + 12
        columns = [
            Column("#", _RANK_WIDTH, numeric=True),
            Column("Total", total_width, numeric=True),
            *[Column("Conflict", _CONFLICT_WIDTH)] * bool(self._conflicts),
        ]
        free_width = area.w - 2 * _TABLE_MARGIN - sum(c.weight + PADDING for c in columns)
        round_columns = self._fit_round_columns(painter, free_width - _MIN_PLAYER_WIDTH)
        player_width = free_width - sum(column.weight + PADDING for column in round_columns)
        columns[1:1] = [Column("Player", player_width, badged=True), *round_columns]
        start = 2 + self._first_index
        indices = [0, 1, *range(start, start + len(round_columns)), -2, -1][: len(columns)]
        rows = [Row([row.cells[i] for i in indices], row.kind, row.color) for row in self.rows]
        color = theme.GOLD if self._conflicts else theme.MUTED
        return [
            Label(caption_area, self._get_caption(), theme.SMALL, color),
            ListBox(area, columns, rows, self._cursor, None, "Nobody has played it yet.", 34),
        ]

    def _scroll_to_person(self, name: str) -> None:
        """Select `name`, or else the best person, whom the ladder's rows could push out of view."""
        indices = {row.cells[1]: i for i, row in enumerate(self.rows) if row.kind == "human"}
        index = indices.get(name, min(indices.values(), default=0))
        self._cursor = Cursor(index, scroll_offset=max(index - 1, 0))

    def _fit_round_columns(self, painter: LayoutPainter, available_width: float) -> list[Column]:
        if self._round_count == 1:  # the total is that round's result
            return []
        width = max(painter.measure_text(self._longest_result, theme.BODY) + 6, _MIN_SCORE_WIDTH)
        count = min(max(int(available_width // (width + PADDING)), 1), self._round_count)
        width = max(width, min(available_width / count - PADDING, _MAX_SCORE_WIDTH))
        self._visible_count = count
        self._first_index = min(self._first_index, self._round_count - count)
        numbers = range(self._first_index + 1, self._first_index + count + 1)
        return [Column(f"R{number}", width, numeric=True) for number in numbers]

    def _get_caption(self) -> str:
        if self._conflicts:
            return self._describe_conflicts()
        if self.is_ladder_playing:
            return "The agents are playing these rounds too…"
        return "Everyone gets the same games. Your best try at each counts."

    def _describe_conflicts(self) -> str:
        """Describe the selected row's first conflict, or else the board's."""
        index = min(self._cursor.index, len(self.rows) - 1)
        player = self.rows[index].cells[1] if self.rows else ""
        conflict = next((c for c in self._conflicts if player in c.players), self._conflicts[0])
        other_count = len(self._conflicts) - 1
        suffix = f" Select a row to see {format_count(other_count, 'other conflict')}."
        return conflict.message + (suffix if other_count else "")

    def _build_row(self, challenge: Challenge, standing: ChallengeStanding) -> Row:
        setup = challenge.setup
        results = [*standing.format_rounds(setup), standing.format_total(setup)]
        conflict = summarize_conflicts(self._conflicts, standing.player, standing.kind)
        cells = [
            str(standing.rank or ""),
            standing.player,
            *(replace_minus_sign(result) or "·" for result in results),
            conflict,
        ]
        color = theme.GOLD if conflict else theme.TEXT if standing.rank else theme.MUTED
        return Row(cells, standing.kind, color)
