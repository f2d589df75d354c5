"""The campaign screen: a grid of levels with the player's stars and badges."""

import math
from dataclasses import dataclass
from functools import partial

from game.analysis.grading import format_par
from game.control.campaign import (
    CampaignProgress,
    Level,
    get_campaign_levels,
    get_campaign_progress,
)
from game.control.level_agents import measure_champion
from game.control.series import MatchConfig
from game.core.formatting import format_count
from game.core.simulation import Outcome
from game.core.spec import GameSpec
from game.draw import labels, theme
from game.draw.layout import Area, LayoutPainter
from game.ui.context import AppContext
from game.ui.play.level_targets import describe_badge_target, describe_earned_badge
from game.ui.scene import Scene
from game.ui.scenes.editor import EditorScene
from game.ui.scenes.start import create_game_scene
from game.ui.widgets.awards import draw_champion_badge
from game.ui.widgets.base import Label, Widget, draw_focusable_box
from game.ui.widgets.controls import Button, KeyBinding
from game.ui.widgets.preview import draw_preview, get_preview_view

ROW_COUNT = 3
GAP = 16


@dataclass
class LevelCard(Button):
    level: Level
    star_count: int
    has_badge: bool

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        fill = theme.RAISED if focused else theme.PANEL
        draw_focusable_box(painter, self.area, fill, theme.RADIUS, focused)
        content, level = self.area.inset(8), self.level
        star_row, title_row = content.take_bottom(20), content.take_bottom(24, 4)
        aspect_ratio = get_preview_view(level.setup.game).get_aspect_ratio(level.start_state)
        draw_preview(
            painter, content.fit_aspect(aspect_ratio), level.setup.spec, fill, level.start_state
        )
        painter.draw_text(
            level.definition.title,
            title_row.center,
            theme.SMALL,
            anchor="center",
            width=content.w + 8,
        )
        painter.draw_text(str(level.number), star_row.move(4, 0).midleft, theme.SMALL, theme.MUTED)
        color = theme.GOLD if self.star_count else theme.FAINT
        painter.draw_text(
            labels.format_stars(self.star_count), star_row.center, color=color, anchor="center"
        )
        if self.has_badge:
            draw_champion_badge(painter, (self.area.right - 14, self.area.top + 14))


class CampaignScene(Scene):
    title = "Campaign"

    def __init__(self, context: AppContext, spec: GameSpec) -> None:
        super().__init__(context)
        self.spec = spec
        self.levels = {
            f"{level.number}. {level.definition.title}": level
            for level in get_campaign_levels(spec.id)
        }
        self.progress = CampaignProgress(list(self.levels.values()), [None] * len(self.levels))
        self._champion_outcomes: list[Outcome | None] = [None] * len(self.levels)  # until loaded
        self.focus = next(iter(self.levels))
        self.task_runner.run(
            lambda: measure_champion(context.ledger, context.agent_provider, spec),
            self._receive_champion_outcomes,
        )

    @property
    def star_counts(self) -> dict[str, int]:
        get_outcome = self.progress.get_best_outcome
        return {name: level.count_stars(get_outcome(level)) for name, level in self.levels.items()}

    def has_badge(self, level: Level) -> bool:
        champion = self._champion_outcomes[level.number - 1]
        return level.earns_badge(self.progress.get_best_outcome(level), champion)

    def on_show(self) -> None:
        self.progress = get_campaign_progress(self.context.ledger, self.spec, self.context.player)
        self.focus = next(
            (name for name, count in self.star_counts.items() if not count), self.focus
        )
        self._update_subtitle()

    def get_key_bindings(self) -> list[KeyBinding]:
        *bindings, back_binding = super().get_key_bindings()
        if self.spec.level_format:
            bindings.append(KeyBinding("E", "Edit a copy", self._open_editor))
        return [*bindings, back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        focused_level, star_counts = self.levels[str(self.focus)], self.star_counts
        definition = focused_level.definition
        badge_label = self._build_badge_label(area.take_bottom(22), focused_level)
        tip = Label(
            area.take_bottom(28, 12),
            f"{definition.tip} Par {format_par(self.spec, definition.par)}.",
            centered=True,
        )
        column_count = math.ceil(len(self.levels) / ROW_COUNT)
        cells = [
            cell
            for row in area.split_rows(ROW_COUNT, GAP)
            for cell in row.split_columns(column_count, GAP)
        ]
        cards = [
            LevelCard(
                cell,
                name,
                partial(self._start_level, level),
                level,
                star_counts[name],
                self.has_badge(level),
            )
            for cell, (name, level) in zip(cells, self.levels.items(), strict=False)
        ]
        return [*cards, tip, badge_label]

    def _build_badge_label(self, area: Area, level: Level) -> Label:
        champion, has_badge = self._champion_outcomes[level.number - 1], self.has_badge(level)
        describe_badge = describe_earned_badge if has_badge else describe_badge_target
        text = describe_badge(level, champion) if champion else ""
        color = theme.GOLD if has_badge else theme.MUTED
        return Label(area, text, theme.SMALL, color, centered=True)

    def _receive_champion_outcomes(self, outcomes: list[Outcome | None]) -> None:
        self._champion_outcomes = outcomes
        self._update_subtitle()

    def _update_subtitle(self) -> None:
        progress, badge_count = self.progress, sum(map(self.has_badge, self.levels.values()))
        total = f"★ {progress.star_count} of {progress.max_star_count}"
        total += f" and {format_count(badge_count, 'badge')}" if badge_count else ""
        self.subtitle = f"{self.spec.title} · {total} for {self.context.player}"

    def _open_editor(self) -> None:
        setup = self.levels[str(self.focus)].setup
        self.context.navigator.push(EditorScene(self.context, self.spec, setup))

    def _start_level(self, level: Level) -> None:
        config = MatchConfig(level.setup, (self.context.player,))
        self.context.navigator.push(create_game_scene(self.context, config))
