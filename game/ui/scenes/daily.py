"""The daily puzzle's screen: a calendar of results, the streak, and the selected day's medals."""

from datetime import date
from functools import partial

from game.control.daily import (
    DailyHistory,
    Medal,
    find_medal,
    format_day,
    format_streak,
    get_puzzle_setup,
    get_puzzles,
)
from game.control.level_agents import measure_medals
from game.control.series import MatchConfig
from game.core import daily
from game.core.errors import ArenaError
from game.core.spec import GameSpec
from game.draw import labels, theme
from game.draw.layout import Area, LayoutPainter
from game.ui.context import AppContext
from game.ui.play.level_result import copy_result_line
from game.ui.scene import Scene
from game.ui.scenes.start import create_game_scene
from game.ui.widgets.awards import MEDAL_ROW_HEIGHT, draw_medal_table
from game.ui.widgets.base import (
    CustomWidget,
    Label,
    Panel,
    Paragraph,
    Widget,
    draw_paragraphs,
    make_caption,
    make_heading,
)
from game.ui.widgets.calendar import MonthGrid, list_month_days, shift_month
from game.ui.widgets.controls import CONTROL_HEIGHT, Button, KeyBinding

PANEL_WIDTH = 320


class DailyScene(Scene):
    focus = "calendar"

    def __init__(self, context: AppContext, spec: GameSpec) -> None:
        super().__init__(context)
        self.spec, self.title = spec, get_puzzles(spec).title
        self.today = self.selected_day = daily.get_today()
        self.history = DailyHistory(spec, {})
        self.medals_by_day: dict[date, list[Medal]] = {}  # empty for a day that failed to load
        self._is_measuring = False

    def on_show(self) -> None:
        context, today = self.context, daily.get_today()
        if self.selected_day == self.today or self.selected_day > today:
            self.selected_day = today
        self.today = today
        with context.report_errors():
            self.history = DailyHistory.load(context.ledger, self.spec, context.player)
        streak = self.history.count_current_streak()
        streak_text = format_streak(streak) if streak else "No streak yet"
        self.subtitle = f"{streak_text} for {context.player}"
        self._request_medals()

    def update(self, elapsed_seconds: float) -> bool:
        if has_date_changed := daily.get_today() != self.today:
            self.on_show()
        return has_date_changed

    def select_day(self, day: date) -> None:
        self.selected_day = min(day, self.today)
        self._request_medals()

    def get_key_bindings(self) -> list[KeyBinding]:
        copy_bindings = [KeyBinding("C", "Copy result", self._copy_result)] * self._can_copy
        return [
            KeyBinding("←↑↓→", "Day"),
            KeyBinding("Enter", "Choose"),
            KeyBinding("PgUp", "Earlier", partial(self._shift_month, -1), ("pageup",)),
            KeyBinding("PgDn", "Later", partial(self._shift_month, 1), ("pagedown",)),
            KeyBinding("T", "Today", partial(self.select_day, self.today)),
            *copy_bindings,
            self.back_binding,
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        day, panel = self.selected_day, area.take_right(PANEL_WIDTH, 24)
        header, content = area.take_top(40, 12), panel.inset(20)
        legend = "Blue days were solved on the day. Only those count for the streak."
        legend_label = Label(area.take_bottom(22, 12), legend, theme.SMALL, theme.MUTED)
        month_buttons = [Button(header.take_left(56), "←", partial(self._shift_month, -1))]
        later_button = Button(header.take_right(56), "→", partial(self._shift_month, 1))
        month_buttons += [later_button] * (list_month_days(day)[-1] < self.today)
        actions = {"Play": self._start_puzzle}
        actions |= {"Copy result": self._copy_result} if self._can_copy else {}
        buttons = content.take_bottom(len(actions) * (CONTROL_HEIGHT + 8) - 8, 8)
        return [
            Panel(panel),
            MonthGrid(
                area,
                day,
                self.today,
                self.history,
                self.medals_by_day,
                self.select_day,
                self._start_puzzle,
            ),
            *(
                Button(buttons.take_top(CONTROL_HEIGHT, 8), caption, action, primary=index == 0)
                for index, (caption, action) in enumerate(actions.items())
            ),
            *month_buttons,
            Label(header.inset(0, 2), f"{day:%B %Y}", theme.HEADING, bold=True, centered=True),
            legend_label,
            CustomWidget(content, self._draw_day),
        ]

    @property
    def _can_copy(self) -> bool:
        day = self.selected_day
        return day in self.medals_by_day and bool(self.history.get_record(day).solutions)

    def _draw_day(self, painter: LayoutPainter, area: Area) -> None:
        day, record = self.selected_day, self.history.get_record(self.selected_day)
        difficulty = "●" * day.isoweekday()
        draw_paragraphs(
            painter,
            area,
            [
                make_heading("Today" if day == self.today else f"{day:%A}"),
                make_caption(format_day(day)),
                make_caption(f"Difficulty  {difficulty:○<7}", gap=24),
            ],
        )
        medals, table = self.medals_by_day.get(day), area.take_top(3 * MEDAL_ROW_HEIGHT, 8)
        if medals is None:
            painter.draw_paragraph("The agents are playing…", table, color=theme.MUTED)
        else:
            earned_medal = find_medal(medals, record.best_score)
            draw_medal_table(painter, table, self.spec, medals, earned_medal)
        caption = make_caption("Reach an agent’s score to earn its medal.", gap=24)
        draw_paragraphs(painter, area, [caption, *self._describe_record()])

    def _describe_record(self) -> list[Paragraph]:
        day, record = self.selected_day, self.history.get_record(self.selected_day)
        if record.best_score is not None:
            status = f"Your best {labels.format_score(self.spec, record.best_score)}"
        else:
            status = "Solved with help" if record.solutions else "Not solved yet"
        if record.is_on_time:
            streak_text = "It counts for your streak."
        elif day == self.today:
            streak_text = "Solve it today for your streak."
        else:
            streak_text = "A past day earns medals, but does not count for your streak."
        return [Paragraph(status, bold=True), make_caption(streak_text)]

    def _shift_month(self, offset: int) -> None:
        self.select_day(shift_month(self.selected_day, offset))

    def _start_puzzle(self) -> None:
        config = MatchConfig(get_puzzle_setup(self.spec, self.selected_day), (self.context.player,))
        self.context.navigator.push(create_game_scene(self.context, config))

    def _copy_result(self) -> None:
        day = self.selected_day
        copy_result_line(self.context, self.history, day, self.medals_by_day[day])

    def _request_medals(self) -> None:
        """Load the medals of the selected day and its month's solved days, one task at a time."""
        context, spec, get_record = self.context, self.spec, self.history.get_record
        days = [
            day
            for day in list_month_days(self.selected_day)
            if day not in self.medals_by_day
            and (day == self.selected_day or get_record(day).solutions)
        ]

        def receive_medals(medal_lists: list[list[Medal]]) -> None:
            self.medals_by_day.update(zip(days, medal_lists, strict=True))
            self._is_measuring = False
            self._request_medals()

        def receive_error(error: ArenaError) -> None:
            context.notify(error)
            receive_medals([[] for _ in days])

        if days and not self._is_measuring:
            self._is_measuring = True
            self.task_runner.run(
                lambda: measure_medals(context.ledger, context.agent_provider, spec, days),
                receive_medals,
                receive_error,
            )
