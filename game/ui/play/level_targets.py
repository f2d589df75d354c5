"""The agents' scores to aim for on a campaign level or a daily puzzle, loaded in the background."""

from game.control.campaign import Level, find_level
from game.control.daily import Medal, find_puzzle_day
from game.control.level_agents import measure_champion, measure_medals
from game.core.simulation import Outcome
from game.draw import labels, theme
from game.records.setup import Setup
from game.ui.context import AppContext
from game.ui.tasks import TaskRunner
from game.ui.widgets.awards import MEDAL_COLORS, format_medal_target
from game.ui.widgets.base import Paragraph, make_caption


class LevelTargets:
    def __init__(self, setup: Setup) -> None:
        self.spec, self.level, self.day = setup.spec, find_level(setup), find_puzzle_day(setup)
        self.award_name = "stars" if self.level else "medal"
        self.champion: Outcome | None = None  # of `level`, once loaded
        self.medals: list[Medal] | None = None  # of `day`, once loaded

    def start_loading(self, context: AppContext, task_runner: TaskRunner) -> None:
        ledger, provider, spec = context.ledger, context.agent_provider, self.spec

        def receive_champion(outcome: Outcome | None) -> None:
            self.champion = outcome

        def receive_medals(medals: list[Medal]) -> None:
            self.medals = medals

        if level := self.level:
            task_runner.run(
                lambda: measure_champion(ledger, provider, spec)[level.number - 1], receive_champion
            )
        elif day := self.day:
            task_runner.run(
                lambda: measure_medals(ledger, provider, spec, [day])[0], receive_medals
            )

    def get_notes(self) -> list[Paragraph]:
        if self.level and self.champion:
            return [make_caption(describe_badge_target(self.level, self.champion))]
        medals = self.medals or []
        return [
            Paragraph(
                self.describe_medal(medal),
                theme.SMALL,
                MEDAL_COLORS[medal.rank],
                gap=theme.GRID if medal is medals[-1] else 0,
            )
            for medal in medals
        ]

    def describe_medal(self, medal: Medal) -> str:
        agent_text = f" ({medal.agent})" if medal.agent else ""
        return f"{medal.name} {format_medal_target(self.spec, medal)}{agent_text}"


def describe_badge_target(level: Level, champion: Outcome) -> str:
    if level.is_champion_optimal(champion):
        return "The champion plays par here. Match it for the badge."
    if not level.count_stars(champion):
        return "The champion fails here. Finish for the badge."
    score = labels.format_score(level.setup.spec, champion.score)
    return f"The champion scores {score}. Beat it for the badge."


def describe_earned_badge(level: Level, champion: Outcome) -> str:
    if level.is_champion_optimal(champion):
        return "Badge: you matched the champion, who plays par here."
    if not level.count_stars(champion):
        return "Badge: you beat the champion, who fails here."
    score = labels.format_score(level.setup.spec, champion.score)
    return f"Badge: you beat the champion’s {score}."
