"""The challenge screen: a code that fixes the seeds, its board, and the exchange of hand-ins."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from game.analysis import classroom
from game.analysis.hand_ins import create_hand_in, update_hand_in_file
from game.control.series import MatchConfig
from game.core.errors import ArenaError
from game.core.formatting import format_count
from game.draw import labels, theme
from game.draw.layout import LINE_SPACING, Area, LayoutPainter
from game.records.challenge import Challenge, get_daily_seed
from game.records.challenge_list import record_challenge, remove_challenge
from game.records.level_files import expand_path
from game.records.names import validate_player_name
from game.records.settings import DEFAULT_PLAYER
from game.runtime.paths import get_data_directory
from game.ui.clipboard import write_clipboard
from game.ui.context import AppContext
from game.ui.play.ladder_standings_loader import LadderStandingsLoader
from game.ui.scene import Scene
from game.ui.scenes.challenge_import import ChallengeImportScene
from game.ui.scenes.challenge_list import ChallengeListScene
from game.ui.scenes.code_prompt import CodePrompt
from game.ui.scenes.dialogs import Confirm, Prompt
from game.ui.scenes.settings import prompt_player_name
from game.ui.scenes.start import create_game_scene
from game.ui.widgets.base import CustomWidget, Widget
from game.ui.widgets.challenge_board import ChallengeBoard
from game.ui.widgets.controls import Button, KeyBinding, Selector

ROUND_COUNTS = (1, 3, 5, 10, 20)
_MAX_BUTTON_HEIGHT, _BUTTON_GAP = 48, 8


def open_challenge_list(context: AppContext) -> None:
    context.navigator.push(ChallengeListScene(context, partial(_open_board, context)))


def open_dropped_path(context: AppContext, path: Path) -> None:
    """Import the hand-ins at `path`, and then show their challenge's board."""
    context.navigator.push(ChallengeImportScene(context, path, partial(_open_board, context)))


def _open_board(context: AppContext, challenge: Challenge) -> None:
    context.navigator.push(ChallengeScene(context, challenge))


class PathPrompt(Prompt):
    def __init__(self, context: AppContext, on_submit: Callable[[Path], object]) -> None:
        hint = "Drop files or a folder on this window, or type a path."
        super().__init__(context, "Students' files", _parse_existing_path, on_submit, hint=hint)

    def on_file_dropped(self, path: Path) -> None:
        self.context.navigator.pop()
        self.on_submit(path)


class ChallengeScene(Scene):
    focus = "Play"

    def __init__(self, context: AppContext, challenge: Challenge) -> None:
        super().__init__(context)
        challenge.setup.require_reproducible()
        self.challenge = challenge
        self.board = ChallengeBoard()
        self._ladder = LadderStandingsLoader(context, challenge)
        self._standings: list[classroom.ChallengeStanding] = []
        self._conflicts: list[classroom.Conflict] = []
        self._is_draft = False  # it was just made, and its code has not been used

    def on_show(self) -> None:
        challenge, ledger = self.challenge, self.context.ledger
        self.title = "Daily challenge" if challenge.first_seed == get_daily_seed() else "Challenge"
        player = labels.truncate_name(self.context.player)
        self.subtitle = f"{challenge.setup} · as {player}"
        self._conflicts = classroom.find_conflicts(ledger, challenge.setup, challenge.seeds)
        self._standings = classroom.get_challenge_standings(ledger, challenge)
        self._update_board()

    def on_close(self) -> None:
        self._ladder.stop()

    def on_file_dropped(self, path: Path) -> None:
        self.context.navigator.push(ChallengeImportScene(self.context, path, self._set_challenge))

    def update(self, elapsed_seconds: float) -> bool:
        if has_changed := self._ladder.update(elapsed_seconds):
            self._update_board()
        return has_changed

    def get_key_bindings(self) -> list[KeyBinding]:
        *navigation, back = super().get_key_bindings()
        return [
            *navigation,
            *[KeyBinding("R", "Rounds", self.board.show_next_rounds)] * self.board.has_more_rounds,
            KeyBinding("C", "Copy the code", self._copy_code),
            KeyBinding("N", "Name", lambda: prompt_player_name(self)),
            back,
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        context, push = self.context, self.context.navigator.push
        code_panel = CustomWidget(area.take_top(88 if area.h < 560 else 112, 12), self._draw_code)
        actions = {
            "Play": self._start_match,
            "Type a code": lambda: push(CodePrompt(context, self._set_challenge)),
            "Make a new challenge": self._make_challenge,
            "All challenges": lambda: push(ChallengeListScene(context, self._set_challenge)),
            "Save my file to hand in": self._save_hand_in,
            "Add students' files": lambda: push(PathPrompt(context, self.on_file_dropped)),
        }
        column = area.take_left(236, 16)
        height = min(
            (column.h + _BUTTON_GAP) / (len(actions) + 1) - _BUTTON_GAP, _MAX_BUTTON_HEIGHT
        )
        take_cell = partial(column.take_top, height, _BUTTON_GAP)
        round_count = self.challenge.round_count
        return [
            code_panel,
            Selector(take_cell(), "Rounds", ROUND_COUNTS, round_count, self._set_round_count),
            *(
                Button(take_cell(), caption, action, primary=caption == "Play")
                for caption, action in actions.items()
            ),
            *self.board.build_widgets(context.painter, area),
        ]

    def _update_board(self) -> None:
        standings = classroom.merge_standings(self._standings, self._ladder.standings)
        self.board.set_standings(self.challenge, standings, self._conflicts)
        self.board.is_ladder_playing = not self._ladder.is_finished

    def _draw_code(self, painter: LayoutPainter, area: Area) -> None:
        painter.draw_box(area, theme.PANEL)
        code, content = self.challenge.code, area.inset(24, 8)
        if painter.measure_text(code, theme.TITLE, True) < content.w:
            painter.draw_text(
                code, area.center, theme.TITLE, theme.GOLD, anchor="center", bold=True
            )
        else:
            text = code.replace("-", " ")
            line_count = len(painter.wrap_text(text, theme.HEADING, content.w, True))
            size = theme.HEADING if line_count <= 2 else theme.BODY
            content = content.center_region(content.w, line_count * size * LINE_SPACING)
            painter.draw_paragraph(
                text, content, size, theme.GOLD, centered=True, bold=size > theme.BODY
            )

    def _set_challenge(self, challenge: Challenge) -> None:
        challenge.setup.require_reproducible()
        self._ladder.stop()
        self.challenge, self._is_draft = challenge, False
        self._ladder, self.board = LadderStandingsLoader(self.context, challenge), ChallengeBoard()
        self.on_show()

    def _make_challenge(self) -> None:
        self._set_draft(Challenge.create_random(self.challenge.setup, self.challenge.round_count))

    def _set_round_count(self, round_count: int) -> None:
        challenge = replace(self.challenge, round_count=round_count)
        if self._is_draft:
            remove_challenge(self.context.ledger, self.challenge)
            self._set_draft(challenge)
        else:
            self._set_challenge(challenge)

    def _set_draft(self, challenge: Challenge) -> None:
        self._set_challenge(challenge)
        record_challenge(self.context.ledger, challenge)
        self._is_draft = True

    def _record_use(self) -> None:
        record_challenge(self.context.ledger, self.challenge)
        self._is_draft = False

    def _start_match(self) -> None:
        context, challenge = self.context, self.challenge
        self._record_use()
        self._ladder.stop()
        next_seed = classroom.get_next_seed(context.ledger, challenge, context.player)
        config = MatchConfig(
            challenge.setup,
            (context.player,),
            (),
            challenge.round_count,
            challenge.first_seed,
            first_round=challenge.seeds.index(next_seed or challenge.first_seed) + 1,
        )
        context.navigator.push(create_game_scene(context, config))

    def _copy_code(self) -> None:
        self._record_use()
        self._copy_text(self.challenge.code)

    def _copy_text(self, text: str) -> None:
        write_clipboard(text)
        self.context.notify("Copied. Ctrl+V pastes it.")

    def _save_hand_in(self) -> None:
        context = self.context
        if context.is_player(DEFAULT_PLAYER):
            create_hand_in(context.ledger, self.challenge, context.player)  # raises if it is empty
            hint = "Your teacher sees your games under this name."
            context.navigator.push(
                Prompt(context, "Your name", validate_player_name, self._write_hand_in, hint=hint)
            )
        else:
            self._write_hand_in(context.player)

    def _write_hand_in(self, name: str) -> None:
        context, challenge = self.context, self.challenge
        hand_in = create_hand_in(context.ledger, challenge, context.player, name)
        path = get_data_directory().absolute() / "hand-ins" / hand_in.get_file_name(name)
        path = update_hand_in_file(context.ledger, hand_in, path)
        self._record_use()
        rounds = f"{len(hand_in.replays)} of {format_count(challenge.round_count, 'round')}"
        detail = f"Hand in {path.name}, from the folder {path.parent}"
        copy_path = partial(self._copy_text, str(path))
        context.navigator.push(
            Confirm(
                context,
                f"Saved {rounds}",
                detail,
                "Copy its path",
                copy_path,
                cancel_caption="Close",
            )
        )


def _parse_existing_path(text: str) -> Path:
    if (text := text.strip().strip('"')) and (path := expand_path(text)).name and path.exists():
        return path
    raise ArenaError("There is no such folder or file. Type its whole path.")
