"""The list of the challenges that were made or played on this computer."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from game.draw import theme
from game.draw.layout import Area
from game.records.challenge import Challenge
from game.records.challenge_list import ListedChallenge, list_challenges, remove_challenge
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.scenes.challenge_import import ChallengeImportScene
from game.ui.scenes.code_prompt import CodePrompt, load_code
from game.ui.scenes.dialogs import Confirm
from game.ui.widgets.base import Label, Widget
from game.ui.widgets.controls import KeyBinding
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

_COLUMNS = [
    Column("Code", 4.3),
    Column("Game", 4.2),
    Column("Rounds", 1, numeric=True),
    Column("Players", 1, numeric=True),
    Column("Last used", 1.8, numeric=True),
]
_EMPTY_TEXT = "No challenge was made or played on this computer yet. Press T to type a code."


class ChallengeListScene(Scene):
    """Closes, and then calls `on_select` with the chosen challenge."""

    title = "Challenges"
    subtitle = "made or played on this computer"

    def __init__(self, context: AppContext, on_select: Callable[[Challenge], object]) -> None:
        super().__init__(context)
        self.challenges: list[Challenge] = []
        self.rows: list[Row] = []
        self.cursor = Cursor()
        self._on_select = on_select
        self._empty_text = "Reading your challenges…"

    def on_show(self) -> None:
        ledger = self.context.ledger

        def read_rows() -> list[tuple[Challenge, Row]]:
            entries = list_challenges(ledger, load_code)
            return [(entry.challenge, _build_row(entry)) for entry in entries]

        self.task_runner.run(read_rows, self._set_rows)

    def on_file_dropped(self, path: Path) -> None:
        self.context.navigator.push(ChallengeImportScene(self.context, path, self._select))

    def get_key_bindings(self) -> list[KeyBinding]:
        row_bindings = [
            KeyBinding("↑↓", "Move"),
            KeyBinding("Enter", "Open"),
            KeyBinding("X", "Remove", self._confirm_removal),
        ]
        return [
            *(row_bindings if self.rows else ()),
            KeyBinding("T", "Type a code", self._prompt_code),
            self.back_binding,
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        hint = "Drop students' files, or a folder of them, on this window to see their board."
        return [
            Label(area.take_bottom(24, 8), hint, theme.SMALL, theme.MUTED),
            ListBox(
                area,
                _COLUMNS,
                self.rows,
                self.cursor,
                lambda index: self._select(self.challenges[index]),
                self._empty_text,
            ),
        ]

    def _set_rows(self, entries: list[tuple[Challenge, Row]]) -> None:
        self.challenges, self.rows = [e[0] for e in entries], [e[1] for e in entries]
        self._empty_text = _EMPTY_TEXT

    def _select(self, challenge: Challenge) -> None:
        self.context.navigator.pop()
        self._on_select(challenge)

    def _prompt_code(self) -> None:
        self.context.navigator.push(CodePrompt(self.context, self._select))

    def _confirm_removal(self) -> None:
        challenge = self.challenges[min(self.cursor.index, len(self.challenges) - 1)]

        def remove_entry() -> None:
            remove_challenge(self.context.ledger, challenge)
            self.on_show()

        detail = "Its games stay, and its code still works."
        self.context.navigator.push(
            Confirm(self.context, "Remove it from this list?", detail, "Remove", remove_entry)
        )


def _build_row(entry: ListedChallenge) -> Row:
    challenge, time = entry.challenge, datetime.fromisoformat(entry.used_at).astimezone()
    counts = map(str, (challenge.round_count, entry.player_count))
    return Row([challenge.code, str(challenge.setup), *counts, f"{time.day} {time:%b %Y}"])
