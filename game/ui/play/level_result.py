"""What the result screen adds after a solo game of a campaign level or a daily puzzle."""

from collections.abc import Callable, Sequence
from datetime import date

from game.control.campaign import Level
from game.control.daily import DailyHistory, Medal, find_medal, format_streak, is_solution
from game.control.series import MatchConfig, RoundResult, Series
from game.core.match import QUIT
from game.draw import labels, theme
from game.ui.clipboard import write_clipboard
from game.ui.context import AppContext
from game.ui.play.level_targets import LevelTargets, describe_earned_badge
from game.ui.scene import Scene
from game.ui.tasks import TaskRunner
from game.ui.widgets.awards import MEDAL_COLORS
from game.ui.widgets.base import Callback, Paragraph, make_caption, make_heading
from game.ui.widgets.controls import KeyBinding

type GameSceneFactory = Callable[[AppContext, Series], Scene]


class LevelResult:
    """The base class: the undo action, and the note on assistance."""

    def __init__(
        self,
        context: AppContext,
        series: Series,
        result: RoundResult,
        targets: LevelTargets,
        create_game_scene: GameSceneFactory,
    ) -> None:
        self._context, self._series, self._result, self._targets = context, series, result, targets
        self._create_game_scene = create_game_scene
        self._outcome = result.replay.players[0].outcome
        self._is_advised = not result.attempt or result.attempt.is_advised

    def get_notes(self) -> list[Paragraph]:
        if self._is_advised:
            return [
                Paragraph(f"Assisted: no {self._targets.award_name} and no rank.", color=theme.GOLD)
            ]
        is_assisted = self._result.replay.players[0].assisted
        return [make_caption("Undo is free, but this game does not rank.")] * is_assisted

    def get_actions(self) -> dict[str, Callback]:
        return {"Undo last move": self._undo_move} if self._can_undo else {}

    def get_key_bindings(self) -> list[KeyBinding]:
        return [make_undo_binding(self._undo_move)] * self._can_undo

    @property
    def _can_undo(self) -> bool:
        return self._series.can_undo_ending and self._outcome.ending != QUIT

    def _undo_move(self) -> None:
        self._start_series(self._series.undo_round(self._result))

    def _start_series(self, series: Series) -> None:
        self._context.navigator.replace(self._create_game_scene(self._context, series))


class CampaignResult(LevelResult):
    @property
    def level(self) -> Level:
        assert self._targets.level
        return self._targets.level

    @property
    def star_count(self) -> int:
        return 0 if self._is_advised else self.level.count_stars(self._outcome)

    def get_notes(self) -> list[Paragraph]:
        champion = self._targets.champion
        notes = self._targets.get_notes() if self.star_count else []
        if self.star_count and champion and self.level.earns_badge(self._outcome, champion):
            notes = [
                Paragraph(describe_earned_badge(self.level, champion), theme.SMALL, theme.GOLD)
            ]
        stars = Paragraph(labels.format_stars(self.star_count), theme.TITLE, theme.GOLD, gap=0)
        return [stars, *notes, *super().get_notes()]

    def get_actions(self) -> dict[str, Callback]:
        if not self.level.count_stars(self._outcome):
            return super().get_actions()
        if not (self.star_count and (next_level := self.level.next_level)):
            return {}
        config = MatchConfig(next_level.setup, self._series.config.human_names)
        return {"Next level": lambda: self._start_series(Series(config))}


class DailyResult(LevelResult):
    history: DailyHistory | None = None  # once loaded

    @property
    def day(self) -> date:
        assert self._targets.day
        return self._targets.day

    @property
    def medal(self) -> Medal | None:
        score = self._outcome.score if self._is_solved and not self._is_advised else None
        return find_medal(self._targets.medals or (), score)

    def start_loading(self, task_runner: TaskRunner) -> None:
        ledger, player = self._context.ledger, self._series.config.human_names[0]

        def receive_history(history: DailyHistory) -> None:
            self.history = history

        spec = self._targets.spec
        task_runner.run(lambda: DailyHistory.load(ledger, spec, player), receive_history)

    def get_notes(self) -> list[Paragraph]:
        notes, medal, targets = [], self.medal, self._targets
        if medal:
            notes.append(make_heading(f"{medal.name} medal", MEDAL_COLORS[medal.rank]))
        better_medals = [m for m in targets.medals or () if not medal or m.rank < medal.rank]
        if self._is_solved and better_medals:
            notes.append(make_caption(f"Next: {targets.describe_medal(better_medals[-1])}"))
        if self._is_solved and self.history:
            streak = self.history.count_streak(self.day)
            notes.append(
                Paragraph(format_streak(streak), color=theme.GOOD, bold=True)
                if streak
                else make_caption("Only today’s puzzle counts for the streak.")
            )
        return notes + super().get_notes()

    def get_actions(self) -> dict[str, Callback]:
        return {"Copy result": self._copy_result} if self._is_solved else super().get_actions()

    def get_key_bindings(self) -> list[KeyBinding]:
        copy_bindings = [KeyBinding("C", "Copy result", self._copy_result)] * self._is_solved
        return super().get_key_bindings() + copy_bindings

    @property
    def _is_solved(self) -> bool:
        return is_solution(self._targets.spec, self._outcome)

    def _copy_result(self) -> None:
        if not self._result.is_stored:
            self._context.notify("This game could not be stored, so it has no result to copy.")
        elif self.history and self._targets.medals is not None:
            copy_result_line(self._context, self.history, self.day, self._targets.medals)
        else:
            self._context.notify("The agents are still playing. Try again in a moment.")


def create_level_result(
    context: AppContext,
    task_runner: TaskRunner,
    series: Series,
    result: RoundResult,
    create_game_scene: GameSceneFactory,
) -> LevelResult | None:
    """Return None unless `result` is a solo game of a campaign level or a daily puzzle."""
    if not result.attempt or len(series.config.slots) > 1:
        return None
    targets = LevelTargets(series.config.setup)
    targets.start_loading(context, task_runner)
    if targets.level:
        return CampaignResult(context, series, result, targets, create_game_scene)
    daily_result = DailyResult(context, series, result, targets, create_game_scene)
    daily_result.start_loading(task_runner)
    return daily_result


def make_undo_binding(action: Callback | None) -> KeyBinding:
    return KeyBinding("U", "Undo", action, alternate_keys=("backspace",))


def copy_result_line(
    context: AppContext, history: DailyHistory, day: date, medals: Sequence[Medal]
) -> None:
    with context.report_errors():
        write_clipboard(line := history.format_result_line(day, medals))
        context.notify(f"Copied: {line}")
