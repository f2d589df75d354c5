"""The text of the result screen: the verdict, each player's score, ratings and notes."""

from dataclasses import dataclass, field

from game.analysis.grading import format_par
from game.analysis.ratings import Rating
from game.control.series import RoundResult, Series
from game.core.formatting import replace_minus_sign
from game.core.match import QUIT, rank_outcomes
from game.core.simulation import Outcome
from game.core.urls import abbreviate_url
from game.draw import labels, theme
from game.draw.faces import draw_face
from game.draw.layout import Area, LayoutPainter
from game.records.replay import PlayerRecord
from game.records.verdicts import get_ghost_verdict
from game.services.agents import AgentInfo, find_agent
from game.ui.agent_text import get_tagline
from game.ui.play.level_result import LevelResult
from game.ui.widgets.base import Paragraph, draw_paragraphs, make_caption
from game.ui.widgets.opponent import format_agent_rating

_ROW_HEIGHT, _COMPACT_ROW_HEIGHT = 46, 30
_MAX_DETAILED_ROW_COUNT = 2  # with more players, a row has a single line, and rows are by rank


@dataclass
class ResultSummary:
    series: Series
    result: RoundResult
    par: float | None
    colors: list[theme.Color]  # by player
    level_result: LevelResult | None
    agent_infos: list[AgentInfo] = field(default_factory=list)
    ratings: dict[str, Rating] = field(default_factory=dict)  # by `MatchConfig.human_names`

    def __post_init__(self) -> None:
        self.replay, self.spec = self.result.replay, self.result.replay.setup.spec

    @property
    def headline(self) -> str:
        records, series = self.replay.players, self.series
        if len(records) == 1:
            return labels.format_ending(self.spec, records[0].outcome.ending)
        winner_index = series.leader_index if series.is_over else self.replay.winner_index
        if winner_index is None:
            return "A draw"
        scope = (
            " the round"
            if not series.is_over
            else " the match"
            if series.config.round_count > 1
            else ""
        )
        if (
            series.config.human_names == (records[winner_index].name,)
            and records[winner_index].kind == "human"
        ):
            return f"You win{scope}!"
        return f"{labels.truncate_name(abbreviate_url(records[winner_index].name))} wins{scope}"

    @property
    def opponent(self) -> AgentInfo | None:
        """The first agent of the round, if it is one that the menus list."""
        return next(filter(None, map(self._find_agent, self.replay.players)), None)

    def get_rating_change(self, name: str) -> int | None:
        """Return the change over a finished match, or else over this round. None if unrated."""
        if not (rating := self.ratings.get(name)):
            return None
        replays = self.series.replays if self.series.is_over else [self.replay]
        changes = [c for replay in replays if (c := rating.get_change(replay)) is not None]
        return sum(changes) if changes else None

    def draw(self, painter: LayoutPainter, area: Area) -> None:
        area.take_top(painter.draw_paragraph(self.headline, area, theme.HEADING, bold=True), 8)
        is_detailed = len(self.replay.players) <= _MAX_DETAILED_ROW_COUNT
        records = self.replay.players
        ranks = rank_outcomes([record.outcome for record in records])
        for index in sorted(range(len(records)), key=None if is_detailed else ranks.__getitem__):
            row = area.take_top(_ROW_HEIGHT if is_detailed else _COMPACT_ROW_HEIGHT, 4)
            self._draw_player(painter, row, records[index], self.colors[index], is_detailed)
        tagline = get_tagline(self.opponent) if self.opponent and is_detailed else ""
        draw_paragraphs(painter, area, [make_caption(tagline, gap=0)])
        area.take_top(8)
        for name, rating in self.ratings.items():
            self._draw_rating(painter, area.take_top(40, 8), name, rating)
        draw_paragraphs(painter, area, self.get_notes())

    def get_notes(self) -> list[Paragraph]:
        series, records = self.series, self.replay.players
        notes = [*self.level_result.get_notes()] if self.level_result else []
        if series.config.round_count > 1:
            notes.append(Paragraph(series.format_standing(self.replay.round_number), bold=True))
        winner = None if self.replay.winner_index is None else records[self.replay.winner_index]
        if winner and winner.outcome.ending == QUIT:
            notes.append(make_caption("The round was already decided when you left."))
        if winner and len({record.outcome.score for record in records}) == 1:
            is_finished = all(record.outcome.ending in self.spec.endings for record in records)
            is_sprint = self._get_sprint_moves(winner.outcome) is not None
            rule = "Fewest moves wins." if is_sprint else "The first to reach that score wins."
            notes.append(make_caption(rule if is_finished else ""))
        if ghost := series.config.ghost_record:
            score = self._format_result(ghost.outcome.score, ghost.outcome.moves)
            verdict_texts = {"win": "You beat", "loss": "You lost to", "draw": "You drew with"}
            verdict = verdict_texts[get_ghost_verdict(self.spec, records[0].outcome, ghost.outcome)]
            notes.append(
                Paragraph(f"{verdict} the ghost of {labels.truncate_name(ghost.name)} ({score}).")
            )
        if not self.replay.setup.is_replayable:
            notes.append(make_caption("No replay: this env does not reproduce from its seed."))
        if self.par is not None:
            notes.append(Paragraph(f"Par {format_par(self.spec, self.par)}"))
        return notes + self._get_storage_notes()

    def _get_storage_notes(self) -> list[Paragraph]:
        result, notes = self.result, []
        if not result.is_stored:
            return [Paragraph("This game could not be stored.", color=theme.BAD)]
        if self.replay.players[0].assisted and not self.level_result:
            notes.append(Paragraph("Assisted, so it does not rank.", color=theme.GOLD))
        if result.previous_best is not None and self.replay.setup.seat_count == 1:
            best = self._format_result(result.previous_best, result.previous_best_moves)
            notes.append(
                Paragraph("★ A new personal best!", color=theme.GOLD, bold=True)
                if result.is_new_best
                else Paragraph(f"Your best {best}")
            )
        return notes + [
            Paragraph(f"✓ You have beaten {name}", color=theme.GOOD)
            for name in sorted(result.newly_beaten_agents)
        ]

    def _find_agent(self, record: PlayerRecord) -> AgentInfo | None:
        is_agent = record.kind == "agent"
        return find_agent(self.agent_infos, record.name, record.agent_version) if is_agent else None

    def _get_sprint_moves(self, outcome: Outcome) -> int | None:
        return self.spec.get_sprint_moves(self.replay.setup.rules, outcome.score, outcome.moves)

    def _format_result(self, score: float, moves: int) -> str:
        return labels.format_result(self.spec, self.replay.setup.rules, score, moves)

    def format_outcome(self, outcome: Outcome) -> tuple[str, str]:
        """Return the number that `outcome` ranks by, and its unit."""
        if (moves := self._get_sprint_moves(outcome)) is not None:
            return f"{moves:,}", "move" if moves == 1 else "moves"
        is_scored = outcome.ending not in self.spec.unscored_endings
        unit = self.spec.get_score_unit(outcome.score) if is_scored else ""
        return labels.format_outcome_score(self.spec, outcome), unit

    def _draw_player(
        self,
        painter: LayoutPainter,
        row: Area,
        record: PlayerRecord,
        color: theme.Color,
        is_detailed: bool,
    ) -> None:
        agent, (score, unit) = self._find_agent(record), self.format_outcome(record.outcome)
        icon_area = row.take_left(row.h - 4, 10)
        if record.kind == "agent":
            draw_face(painter, icon_area, self.spec.id, agent.face if agent else "")
        else:
            painter.draw_dot(icon_area.center, icon_area.w / 2 - 3, color)
            initial = record.name[:1].upper()
            painter.draw_text(
                initial, icon_area.center, color=theme.FRAME, anchor="center", bold=True
            )
        rating = format_agent_rating(agent) if agent and is_detailed else ""
        name_row = row.copy().take_top(_COMPACT_ROW_HEIGHT if rating else row.h)
        top = row.take_top(_COMPACT_ROW_HEIGHT)
        score_area = painter.draw_text(
            score, top.midright, theme.HEADING, anchor="midright", bold=True
        )
        name_width = top.w - score_area.w - 8
        name = abbreviate_url(record.name)
        painter.draw_text(name, name_row.midleft, color=color, bold=True, width=name_width)
        if is_detailed:
            painter.draw_text(unit, row.midright, theme.SMALL, theme.MUTED, anchor="midright")
            painter.draw_text(rating, row.midleft, theme.SMALL, theme.MUTED)

    def _draw_rating(self, painter: LayoutPainter, area: Area, name: str, rating: Rating) -> None:
        painter.draw_box(area, theme.FRAME, 10)
        row = area.inset(12, 0)
        if (change := self.get_rating_change(name)) is not None:
            color = theme.GOOD if change > 0 else theme.BAD if change < 0 else theme.MUTED
            text = replace_minus_sign(f"{change:+,}") if change else "±0"
            change_area = painter.draw_text(
                text, row.midright, color=color, anchor="midright", bold=True
            )
            row.take_right(change_area.w, 10)
        value_area = painter.draw_text(
            f"{rating.value:,.0f}", row.midright, anchor="midright", bold=True
        )
        label = "Provisional rating" if rating.is_provisional else "Your rating"
        if len(self.series.config.human_names) > 1:
            label = name
        painter.draw_text(
            label, row.midleft, theme.SMALL, theme.MUTED, width=row.w - value_area.w - 4
        )
