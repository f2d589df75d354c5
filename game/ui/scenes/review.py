"""Game review: lists the moves with the highest loss, and lets the player retry each."""

import math
from dataclasses import replace

from pygame.typing import Point

from game.analysis.grading import (
    GRADES,
    LOSS_TOLERANCE,
    GradedMove,
    Review,
    list_reviewable_players,
    review_game,
)
from game.control import precompile
from game.draw import marks, theme
from game.draw.labels import truncate_name
from game.draw.lawn import GRASS_COLORS
from game.draw.layout import Area, LayoutPainter
from game.draw.sprites import stamp
from game.draw.view import MoveView, Overlay
from game.records.playback import Playback
from game.records.replay import Replay
from game.ui.context import AppContext
from game.ui.play.env_keyboard import create_keyboard
from game.ui.play.keyboard import KeyboardPlayer
from game.ui.review_text import ReviewText
from game.ui.scenes.stored_round import StoredRoundScene
from game.ui.widgets.base import CustomWidget, Panel, Paragraph, ParagraphList, Widget, make_heading
from game.ui.widgets.board import (
    BoardWidget,
    MoveArrow,
    arrange_boards,
    create_boards,
    update_loading_banner,
)
from game.ui.widgets.controls import KeyBinding
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

PANEL_WIDTH = 352
_GRADE_COLORS = dict(zip(GRADES, (theme.GOOD, theme.GOLD, theme.AGENT, theme.BAD), strict=True))


class ReviewScene(StoredRoundScene):
    def __init__(self, context: AppContext, replay: Replay, player_index: int = 0) -> None:
        super().__init__(context, replay, player_index)
        self._episode_index, self.seat = divmod(player_index, replay.setup.seat_count)
        self.board = create_boards(replay.setup, replay.players)[self._episode_index]
        self.review: Review | None = None
        self.moves: list[GradedMove] = []
        self.cursor = Cursor()
        self.keyboard: KeyboardPlayer | None = None  # set while the player retries a move
        self.feedback = Paragraph("")
        self._selected_move: GradedMove | None = None
        self.task_runner.run(self._analyze_replay, self._receive_analysis, self.handle_load_error)

    @property
    def text(self) -> ReviewText:
        assert self.review
        return ReviewText(self.review, self.replay, self.player_index)

    def update(self, elapsed_seconds: float) -> bool:
        if not self.review:
            return update_loading_banner([self.board])
        if self.moves and self.moves[self.cursor.index] is not self._selected_move:
            self._show_played_move()
        return self.board.advance_animation(elapsed_seconds, 5)

    def get_keyboards(self) -> list[KeyboardPlayer]:
        return [self.keyboard] if self.keyboard else []

    def on_key_down(self, key: str) -> None:
        if not (self.keyboard and self._selected_move):
            super().on_key_down(key)
        elif (action := self.keyboard.get_action(key)) is not None:
            self._try_action(action)
        elif not self.run_shortcut(key) and self.keyboard.press_key(
            key, self._selected_move.state, self.seat
        ):
            self._show_position(Overlay(selected_piece=self.keyboard.piece))

    def get_key_bindings(self) -> list[KeyBinding]:
        if not self.moves:
            return [*self._get_seat_bindings(), self.back_binding]
        show_best = KeyBinding("B", "Better move", self._show_best_move)
        if not self.keyboard:
            return [
                *([KeyBinding("↑↓", "Moves")] if len(self.moves) > 1 else []),
                KeyBinding("Enter", "Try again", self._start_retry),
                show_best,
                *self._get_seat_bindings(),
                self.back_binding,
            ]
        return [
            *self.board.build_legend(self.keyboard.legend),
            show_best,
            KeyBinding("Esc", "Back", self._show_played_move),
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        self.board.key_labels = self.keyboard.key_labels if self.keyboard else {}
        (board_area,), panel_area = arrange_boards(area, [self.board], PANEL_WIDTH)
        summary_area, feedback_area = panel_area.take_top(176, 8), panel_area.take_bottom(136, 8)
        content_area, feedback_content = summary_area.inset(20, 16), feedback_area.inset(20, 14)
        has_exact_losses = bool(self.review and self.text.has_exact_losses)
        rows = [
            Row(
                [f"{graded.move + 1:,}", graded.grade, self.text.format_loss(graded.loss)],
                color=_GRADE_COLORS.get(graded.grade, theme.BAD),
            )
            for graded in self.moves
        ]
        columns = [
            Column("Move", 1),
            Column("Grade", 2.9),
            Column("Lost" if has_exact_losses else "", 1, numeric=True),
        ]
        timeline = (
            [CustomWidget(content_area.take_bottom(16, 4), self._draw_timeline)]
            if has_exact_losses
            else []
        )
        summary = self.text.build_summary() if self.review else []
        return [
            BoardWidget(board_area, self.board, self._handle_board_click),
            Panel(summary_area),
            *timeline,
            ParagraphList(content_area, [make_heading("Game review"), *summary]),
            ListBox(
                panel_area,
                columns,
                rows,
                self.cursor,
                lambda _: self._start_retry(),
                self.text.describe_empty_review() if self.review else "",
            ),
            Panel(feedback_area),
            CustomWidget(feedback_content.take_bottom(28), self._draw_arrow_legend),
            ParagraphList(feedback_content, [self.feedback]),
        ]

    def _get_seat_bindings(self) -> list[KeyBinding]:
        """Return the binding that reviews the next player on the same board, if there is one."""
        seat_count = self.replay.setup.seat_count
        index = self._episode_index * seat_count + (self.seat + 1) % seat_count
        if index == self.player_index or index not in list_reviewable_players(self.replay):
            return []
        return [
            KeyBinding(
                "Tab",
                f"Review {truncate_name(self.replay.players[index].name)}",
                lambda: self.context.navigator.replace(
                    ReviewScene(self.context, self.replay, index)
                ),
            )
        ]

    def _analyze_replay(self) -> tuple[Review, Playback]:
        rules = self.replay.setup.rules
        precompile.load_simulation(self.spec, rules)
        playback = Playback(self.replay)
        playback.build_keyframes(math.inf)
        start_state = playback.seek(0)[self._episode_index].after
        oracle = precompile.load_oracle(self.spec, rules, start_state)
        return review_game(oracle, self.replay, self.player_index), playback

    def _receive_analysis(self, analysis: tuple[Review, Playback]) -> None:
        self.review, self._playback = analysis
        self.moves, self.board.banner = self.review.suboptimal_moves, ""
        last_frame = self._playback.seek(self.replay.move_count)[self._episode_index]
        self.board.set_states(last_frame.before, last_frame.after, last_frame.outcomes)
        if self.moves:
            self.record_review()

    def _draw_timeline(self, painter: LayoutPainter, area: Area) -> None:
        if self.review and (moves := self.review.moves):
            gap = 2 if len(moves) < 60 else 0
            for graded, segment in zip(moves, area.split_columns(len(moves), gap), strict=True):
                segment = segment.inset(-0.3, 0 if graded is self._selected_move else 4)
                painter.draw_box(segment, _GRADE_COLORS.get(graded.grade, theme.BAD), gap)

    def _draw_arrow_legend(self, painter: LayoutPainter, area: Area) -> None:
        for arrow in self.board.arrows:
            icon_area = area.take_left(area.h + 8, 8)
            painter.draw_box(icon_area, GRASS_COLORS[0], 6)
            icon_rect = painter.to_pixels(icon_area)
            sprite = marks.get_arrow_sprite(arrow.is_best)
            stamp(painter.surface, sprite, icon_rect.center, icon_rect.h)
            caption = "Better move" if arrow.is_best else "Move played"
            caption_area = painter.draw_text(caption, area.midleft, theme.SMALL, theme.MUTED)
            area.take_left(caption_area.w, 16)

    def _show_position(self, overlay: Overlay) -> GradedMove:
        graded = self._selected_move = self.moves[self.cursor.index]
        frame = self._playback.seek(graded.move)[self._episode_index]
        self.board.set_states(graded.state, graded.state, frame.outcomes)
        self.board.overlay, self.board.arrows = replace(overlay, seat=self.seat), ()
        return graded

    def _mark_moves(self, shows_best: bool) -> GradedMove:
        """Show the played move, and the best one if `shows_best`: as arrows, or else as labels."""
        self.keyboard = None
        graded = self.moves[self.cursor.index]
        self._show_position(Overlay(plan=graded.escape_actions if shows_best else ()))
        actions = [graded.action]
        if shows_best and graded.best_action != graded.action:
            actions.append(graded.best_action)
        if isinstance(self.board.view, MoveView):
            self.board.arrows = [MoveArrow(self.seat, a, a != graded.action) for a in actions]
        else:
            self.board.overlay = replace(
                self.board.overlay,
                action_labels=dict(zip(actions, ("Played", "Best"), strict=False)),
                best_action=graded.best_action if shows_best else None,
            )
        return graded

    def _show_played_move(self) -> None:
        self.feedback = self.text.describe_played_move(self._mark_moves(shows_best=False))

    def _show_best_move(self) -> None:
        self.feedback = self.text.describe_best_move(self._mark_moves(shows_best=True))

    def _start_retry(self) -> None:
        self.keyboard = create_keyboard(self.context, self.replay.setup, self.board.view)
        self._show_position(Overlay(selected_piece=0))
        self.feedback = Paragraph("Make the move that you would choose now.")

    def _handle_board_click(self, relative_position: Point) -> None:
        if keyboard := self.keyboard:
            self._show_position(Overlay())
            keyboard.piece, action = self.board.handle_click(relative_position, keyboard.piece)
            self._show_position(Overlay(selected_piece=keyboard.piece))
            if action is not None:
                self._try_action(action)

    def _try_action(self, action: int) -> None:
        """Apply `action` to the selected position. Any other seat repeats its recorded move."""
        graded = self._show_position(Overlay())
        simulation = self._playback.copy_simulation(graded.move, self._episode_index)
        players = self.replay.player_groups[self._episode_index]
        actions = {seat: players[seat].actions[graded.move] for seat in simulation.active_seats}
        simulation.step(actions | {self.seat: action})
        self.board.set_states(
            graded.state, simulation.get_state(), simulation.get_outcomes(), interpolation=0
        )
        loss = float(graded.values[graded.best_action] - graded.values[action])
        self.feedback = self.text.describe_retry(loss, self.context.format_key("B"))
        self.context.play_sound("win" if loss <= LOSS_TOLERANCE else "bump")
