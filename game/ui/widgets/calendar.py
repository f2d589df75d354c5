"""A month's grid of days, with the player's result on each day's puzzle."""

import calendar
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from pygame.typing import Point

from game.control.daily import DailyHistory, Medal, find_medal
from game.draw import theme
from game.draw.layout import Area, LayoutPainter
from game.ui.widgets.awards import draw_medal
from game.ui.widgets.base import Callback, Widget

ON_TIME_FILL = theme.mix_colors(theme.PANEL, theme.PERSON, 0.45)
_WEEKDAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_GAP = 8
_DAY_OFFSETS = {"left": -1, "right": 1, "up": -7, "down": 7}


def list_month_days(day: date) -> list[date]:
    """Return every date in the month of `day`."""
    return [day.replace(day=n + 1) for n in range(calendar.monthrange(day.year, day.month)[1])]


def shift_month(day: date, offset: int) -> date:
    """Return `day` moved by `offset` months, clamped to the last day of a shorter month."""
    year, month_index = divmod(12 * day.year + day.month - 1 + offset, 12)
    days = list_month_days(date(year, month_index + 1, 1))
    return days[min(day.day, len(days)) - 1]


@dataclass
class MonthGrid(Widget):
    """The month of `selected_day`. Days after `today` cannot be selected."""

    selected_day: date
    today: date
    history: DailyHistory
    medals_by_day: Mapping[date, Sequence[Medal]]
    on_select: Callable[[date], object]
    on_activate: Callback

    @property
    def name(self) -> str:
        return "calendar"

    def handle_key(self, key: str) -> bool:
        if key == "enter":
            self.on_activate()
            return True
        if self.selected_day == self.today and _DAY_OFFSETS[key] > 0:
            return False  # moves the focus to the buttons
        self.on_select(self.selected_day + timedelta(_DAY_OFFSETS[key]))
        return True

    def handle_click(self, point: Point) -> None:
        for day, cell in self.iterate_cells():
            if cell.collidepoint(point) and day == self.selected_day:
                self.on_activate()
            elif cell.collidepoint(point) and day <= self.today:
                self.on_select(day)

    def handle_scroll(self, offset: int) -> None:
        self.on_select(shift_month(self.selected_day, offset))

    def iterate_cells(self) -> Iterator[tuple[date, Area]]:
        days = list_month_days(self.selected_day)
        week_count = len(calendar.monthcalendar(days[0].year, days[0].month))
        rows = self._split_area()[1].split_rows(week_count, _GAP)
        cells = [cell for row in rows for cell in row.split_columns(len(_WEEKDAY_NAMES), _GAP)]
        return zip(days, cells[days[0].weekday() :], strict=False)

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        headers = self._split_area()[0].split_columns(len(_WEEKDAY_NAMES), _GAP)
        for name, header in zip(_WEEKDAY_NAMES, headers, strict=True):
            painter.draw_text(name, header.center, theme.SMALL, theme.MUTED, anchor="center")
        for day, cell in self.iterate_cells():
            self._draw_day(painter, day, cell)
            if day == self.selected_day:
                color = theme.TEXT if focused else theme.FAINT
                painter.draw_box(cell.inflate(6, 6), color, 11, line_width=2)

    def _split_area(self) -> tuple[Area, Area]:
        """Return the row of weekday names, and the area below it."""
        body = self.area.copy()
        return body.take_top(24, _GAP), body

    def _draw_day(self, painter: LayoutPainter, day: date, cell: Area) -> None:
        record, is_today, content = self.history.get_record(day), day == self.today, cell.inset(8)
        if day <= self.today:
            painter.draw_box(cell, ON_TIME_FILL if record.is_on_time else theme.PANEL, 8)
        text, color = "Today" if is_today else str(day.day), theme.TEXT
        color = color if day <= self.today else theme.FAINT
        painter.draw_text(text, content.take_top(18).midleft, theme.SMALL, color, bold=is_today)
        if medal := find_medal(self.medals_by_day.get(day, ()), record.best_score):
            draw_medal(painter, content.center, medal, 14)
        elif record.solutions:
            painter.draw_text("✓", content.center, color=theme.GOOD, anchor="center", bold=True)
