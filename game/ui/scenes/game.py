"""The base of the play and watch scenes: loads a round, displays it, and opens its result."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pygame.typing import Point

from game.analysis.leaderboard import Standing, get_leaderboard
from game.control import precompile
from game.control.campaign import find_level_heading
from game.control.events import EpisodeEvent, ErrorReported, HintFound, MatchEvent, Stepped
from game.control.match_controller import MatchController, Phase
from game.control.series import RoundResult, Series
from game.control.speed import PlaybackSpeed
from game.core.env_errors import EnvError
from game.core.errors import ArenaError
from game.core.match import Entrant, Episode
from game.draw import labels, theme
from game.draw.env_controls import load_env_controls, uses_env_rendering
from game.draw.layout import Area, LayoutPainter
from game.records.assistance import describe_assistance
from game.records.setup import Setup
from game.ui.agent_text import describe_untrained_modes
from game.ui.context import AppContext
from game.ui.play.keyboard import KeyboardPlayer
from game.ui.scene import Scene
from game.ui.scenes.results import ResultsScene
from game.ui.widgets.base import (
    Label,
    Paragraph,
    Widget,
    draw_badge,
    draw_paragraphs,
    make_caption,
    make_heading,
)
from game.ui.widgets.board import (
    SIDE_WIDTH,
    BoardWidget,
    arrange_boards,
    create_boards,
    identify_agents,
    update_loading_banner,
)

LEADERBOARD_ROW_COUNT = 5
MAX_HEADING_WORD_LENGTH = 16
ROW_HEIGHT = 26  # in the InfoPanel
START_DELAY_SECONDS = 0.5  # for which a watched round's initial state is displayed
RESULT_DELAY_SECONDS = 1.0  # for which the final state is displayed


class GameScene(Scene):
    max_width = None
    repeats_keys = False

    def __init__(self, context: AppContext, series: Series) -> None:
        super().__init__(context)
        self.series, self.config, self.setup = series, series.config, series.config.setup
        self.spec = self.setup.spec
        self.round_number = series.round_number
        self.seed = series.generate_seed()
        self.boards = create_boards(self.setup, self.config.slots)
        self.board = self.boards[0]
        self.keyboards: list[KeyboardPlayer] = []  # by seat, for each seat that a human controls
        self.speed = PlaybackSpeed(self.spec.watching_pace)
        self.controller: MatchController | None = None  # None while loading
        self.is_opened_by_command = False
        self._seconds_since_end = 0.0
        self._leaders: list[Standing] = []

    # Implemented by subclasses.

    def update_overlays(self, controller: MatchController) -> None:
        """Set each board's overlay and banner."""

    def get_notes(self) -> list[Paragraph]:
        raise NotImplementedError

    def get_reference_table(self) -> tuple[str, Mapping[str, str]]:
        """Return the title and the rows of the side panel's table."""
        return "", {}

    # Shared behavior.

    @property
    def episode(self) -> Episode:
        """The first episode. Available once the round is loaded."""
        assert self.controller
        return self.controller.match.episodes[0]

    @property
    def result(self) -> RoundResult | None:
        return self.controller.result if self.controller else None

    @property
    def has_started(self) -> bool:
        return self.controller is not None and self.controller.has_started

    @property
    def _accepts_moves(self) -> bool:
        return self.controller is not None and not self.episode.finished

    def get_keyboards(self) -> list[KeyboardPlayer]:
        # A turn-based round buffers the moves that are made while it loads.
        is_buffering = not self.controller and self.setup.turn_based
        return self.keyboards if self._accepts_moves or is_buffering else []

    def on_show(self) -> None:
        if self.controller:  # the pause menu has closed
            for keyboard in self.keyboards:
                keyboard.load_layout()
                keyboard.reset_input(self.context.key_presses)
            return
        context, setup = self.context, self.setup
        if len(self.config.slots) == 1:
            self.task_runner.run(
                lambda: get_leaderboard(context.ledger, setup)[:LEADERBOARD_ROW_COUNT],
                self._leaders.extend,
                on_error=lambda _: None,
            )
        if self.series.agent_entrants is None or (self.config.ghost and self.spec.is_gym_game):
            self.task_runner.run(self.load_round, self.start_round, self._handle_load_error)
        else:
            self.start_round(self.series.agent_entrants)

    def load_round(self) -> list[Entrant]:
        """Return the agents, and fill the caches that `start_round` reads. Runs in a thread."""
        spec, rules, names = self.spec, self.setup.rules, self.config.agent_names
        if uses_env_rendering(spec):
            load_env_controls(spec, rules)
            spec.is_reproducible(rules)
        if self.series.agent_entrants is not None:
            return self.series.agent_entrants
        if not names:
            precompile.import_simulation(spec, rules)
            return []
        return precompile.load_agents(self.context.agent_provider, spec, rules, names, self.seed)

    def start_round(self, agent_entrants: list[Entrant]) -> None:
        if self.series.agent_entrants is None and not (agent_entrants or self.spec.is_gym_game):
            load_kernels = partial(precompile.load_simulation, self.spec, self.setup.rules)
            self.task_runner.run(load_kernels, lambda _: None)  # they are interpreted meanwhile
        self.series.agent_entrants = agent_entrants
        if agent_entrants:
            agent_infos = self.context.agent_provider.list_agents(self.spec, self.setup.rules)
            versions = [""] * len(self.config.human_names) + [e.version for e in agent_entrants]
            identify_agents(self.boards, agent_infos, versions)
        if not self.context.settings.is_muted:
            self.context.audio_player.open()
        for keyboard in self.keyboards:
            keyboard.load_layout()
        self.controller = MatchController(
            self.series,
            self.keyboards,
            self.seed,
            time.perf_counter,
            ledger=self.context.ledger,
            run_task=self.task_runner.run if self.keyboards else None,
            speed=self.speed,
            start_delay_seconds=START_DELAY_SECONDS,
        )
        for board, episode in zip(self.boards, self.controller.match.episodes, strict=True):
            board.players, board.banner = list(episode.entrants), ""
        self.apply_events()
        self.update_overlays(self.controller)

    def on_key_down(self, key: str) -> None:
        is_game_key = self._accepts_moves and any(k.has_binding(key) for k in self.keyboards)
        if (is_game_key or not self.run_shortcut(key)) and self.controller and self._accepts_moves:
            keyboards = enumerate(self.keyboards)
            if any(keyboard.press_key(key, self.board.state, seat) for seat, keyboard in keyboards):
                self.controller.handle_input()
        self.apply_events()

    def on_key_up(self, key: str) -> None:
        for keyboard in self.keyboards:
            keyboard.release_key(key)

    def on_env_error(self, error: ArenaError) -> None:
        controller, self.controller = self.controller, None
        self.context.notify(error)
        self.context.navigator.pop()
        if controller:
            controller.abort()

    def on_close(self) -> None:
        if self.controller:
            self.controller.close()
            self.apply_events()

    def update(self, elapsed_seconds: float) -> bool:
        if not (controller := self.controller):
            return update_loading_banner(self.boards)
        has_changed = self._advance_animations(controller, elapsed_seconds)
        if self.result:
            self._seconds_since_end += elapsed_seconds
        for event in controller.update(elapsed_seconds):
            self.handle_event(controller, event)
            has_changed = True
        self.update_overlays(controller)
        if self._seconds_since_end >= RESULT_DELAY_SECONDS:
            self.show_result()
        return has_changed or controller.match.finished

    def _advance_animations(self, controller: MatchController, elapsed_seconds: float) -> bool:
        """Return whether the scene must be redrawn."""
        if controller.phase is not Phase.RUNNING and not controller.is_fast_forwarding:
            return controller.phase is Phase.COUNTDOWN
        if uses_env_rendering(self.spec):  # its frames are not interpolated
            return False
        has_changed = bool(self.config.human_names) and not self.setup.turn_based
        for index, board in enumerate(self.boards):
            has_changed |= board.advance_animation(elapsed_seconds, controller.get_step_rate(index))
        return has_changed

    def apply_events(self) -> None:
        """Display the effects of a command now, so that the next input sees the new state."""
        if controller := self.controller:
            for event in controller.take_events():
                self.handle_event(controller, event)

    def handle_event(self, controller: MatchController, event: MatchEvent) -> None:
        if isinstance(event, EpisodeEvent):
            board = self.boards[event.episode_index]
            board.apply_event(event, controller.get_step_rate(event.episode_index))
            is_audible = board is self.board and (self.keyboards or self.speed.is_audible)
            if isinstance(event, Stepped) and is_audible:
                self.context.play_sound(board.view.get_sound(event.previous_state, event.state))
        elif isinstance(event, HintFound):
            self.keyboards[0].piece = event.action // len(self.board.view.controls.keys)
        elif isinstance(event, ErrorReported):
            self.context.notify(event.message)

    def show_result(self) -> None:
        if self.controller and self.result:
            self.context.navigator.replace(
                ResultsScene(
                    self.context,
                    self.series,
                    self.boards,
                    self.result,
                    self.controller.par,
                    type(self),
                )
            )

    def restart_round(self) -> None:
        self.on_close()  # storing this round determines the next round's number
        self.context.navigator.replace(type(self)(self.context, self.series.continue_or_restart()))

    def get_assistance_notes(self) -> list[Paragraph]:
        if not (self.controller and self.episode.is_assisted):
            return []
        earlier = self.controller.earlier_assistance
        text = describe_assistance(earlier) if earlier else "Assisted: this game will not rank"
        return [Paragraph(text, color=theme.GOLD)]

    def build_layout(self, area: Area) -> list[Widget]:
        notes, standing = self.get_notes(), self.series.format_standing(self.round_number)
        heading = find_level_heading(self.setup)
        setup = self.setup if self.config.human_names else replace(self.setup, pace=None)
        goal = heading.tip if heading else self.spec.describe_goal(self.setup.rules)
        agents = {agent.name: agent for board in self.boards for agent in board.agents.values()}
        mode_notes = [describe_untrained_modes(self.spec, setup.rules, a) for a in agents.values()]
        if len(self.boards) > 1:
            area.take_bottom(24 * any(mode_notes))
            board_areas, _ = arrange_boards(area.inset(0, 36), self.boards)
            if self.controller and not self.spec.is_reproducible(self.setup.rules):
                goal = "This env ignores its seed, so the two games may differ."
            texts = [self.spec.title, standing, *(note.text for note in notes)]
            header_area = Area(area.x, board_areas[0].top - 40, area.w, 28)
            goal_area = Area(area.x, board_areas[-1].bottom + 18, area.w, 28)
            note_area = Area(area.x, goal_area.bottom, area.w, 24)
            note = " ".join(filter(None, mode_notes))
            return [
                Label(header_area, "  ·  ".join(filter(None, texts)), bold=True, centered=True),
                Label(goal_area, goal, color=theme.MUTED, centered=True),
                *([Label(note_area, note, theme.SMALL, theme.GOLD, centered=True)] if note else []),
                *self.build_board_widgets(board_areas),
            ]
        board_areas, panel_area = arrange_boards(area, self.boards, SIDE_WIDTH)
        notes = [
            _make_title(heading.title if heading else self.spec.title),
            make_caption(
                heading.caption
                if heading
                else setup.description[:1].upper() + setup.description[1:],
                gap=16,
            ),
            Paragraph(goal, gap=16),
            *(make_caption(a.tagline and f"{a.name}: {a.tagline}") for a in agents.values()),
            *(Paragraph(note, theme.SMALL, theme.GOLD) for note in mode_notes),
            Paragraph(standing, bold=True),
            *notes,
        ]
        table = self.get_reference_table()
        return [
            InfoPanel(panel_area, self.setup, notes, *table, self._leaders),
            *self.build_board_widgets(board_areas),
        ]

    def build_board_widgets(self, areas: list[Area]) -> list[Widget]:
        self.board.key_labels = self.keyboards[0].key_labels if self.keyboards else {}
        return [
            BoardWidget(area, board, self._handle_board_click if board is self.board else None)
            for area, board in zip(areas, self.boards, strict=True)
        ]

    def _handle_board_click(self, relative_position: Point) -> None:
        if (
            self.controller
            and self.keyboards
            and self.setup.turn_based
            and not self.episode.finished
            and self.keyboards[0].click_board(self.board, relative_position)
        ):
            self.controller.handle_input()
            self.apply_events()

    def _handle_load_error(self, error: ArenaError) -> None:
        if self.is_opened_by_command and not isinstance(error, EnvError):
            self.context.failure = error
            self.context.navigator.close()
        else:
            self.context.notify(error)
            self.context.navigator.pop()


def _make_title(title: str) -> Paragraph:
    """Return a heading, in a smaller size if `title` has a word that would not fit the panel."""
    if max(map(len, title.split())) <= MAX_HEADING_WORD_LENGTH:
        return make_heading(title)
    return Paragraph(title.replace("-", " "), bold=True)


@dataclass
class InfoPanel(Widget):
    """The panel beside a single board: the description, scoring rules or keys, and high scores."""

    setup: Setup
    paragraphs: Sequence[Paragraph]
    table_title: str
    table_rows: Mapping[str, str]  # truncated to the available height
    standings: Sequence[Standing]  # truncated to the available height

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        painter.draw_box(self.area, theme.PANEL)
        content = self.area.inset(20)
        draw_paragraphs(painter, content, self.paragraphs)
        if rows := list(self.table_rows.items())[: max(0, int(content.h // ROW_HEIGHT) - 1)]:
            section = _draw_section_title(painter, content, self.table_title, len(rows))
            for label, value in rows:
                _draw_row(painter, section.take_top(ROW_HEIGHT), label, value, theme.SMALL)
        if standings := self.standings[: max(0, int(content.h // ROW_HEIGHT) - 1)]:
            section = _draw_section_title(painter, content, "High scores", len(standings))
            for standing in standings:
                row = section.take_top(ROW_HEIGHT)
                draw_badge(painter, row.take_left(14, 8).center, standing.kind)
                score = labels.format_result(
                    self.setup.spec, self.setup.rules, standing.best_score, standing.best_moves
                )
                _draw_row(painter, row, standing.label, score, theme.BODY)


def _draw_section_title(painter: LayoutPainter, content: Area, title: str, row_count: int) -> Area:
    """Remove a section from the bottom of `content`, and return the area below its `title`."""
    section = content.take_bottom(ROW_HEIGHT * (row_count + 1), 12)
    painter.draw_text(title, section.take_top(ROW_HEIGHT).midleft, theme.SMALL, theme.MUTED)
    return section


def _draw_row(painter: LayoutPainter, row: Area, label: str, value: str, size: float) -> None:
    value_area = painter.draw_text(value, row.midright, size, anchor="midright", bold=True)
    painter.draw_text(label, row.midleft, size, width=row.w - value_area.w - 8)
