"""The prompt for a challenge code."""

import re
from collections.abc import Callable
from contextlib import suppress

from game.catalog import GAMES
from game.control.level_analysis import load_level_solver
from game.core.errors import ArenaError
from game.core.spec import GameSpec
from game.records.challenge import Challenge, parse_code
from game.records.challenge_list import record_challenge
from game.ui.context import AppContext
from game.ui.scenes.dialogs import Prompt


def load_code(code: str) -> Challenge:
    """Like `parse_code`, for a thread: the solver that validates a level compiles in a worker."""
    if spec := _find_level_game(code):
        load_level_solver(spec)
    return parse_code(code)


def _find_level_game(code: str) -> GameSpec | None:
    """Return the game of `code`, if its codes may hold a custom level."""
    prefix = re.sub(r"[\W_]", "", code).lower()
    return next((s for s in GAMES.values() if s.level_format and prefix.startswith(s.id)), None)


class CodePrompt(Prompt):
    """A code may hold a custom level, whose validation needs the solver and so runs in a thread."""

    def __init__(self, context: AppContext, on_submit: Callable[[Challenge], object]) -> None:
        def accept_challenge(challenge: Challenge) -> None:
            record_challenge(context.ledger, challenge)
            on_submit(challenge)

        super().__init__(context, "Challenge code", parse_code, accept_challenge)
        self._checked_code: str | None = None

    def submit(self) -> None:
        if not _find_level_game(code := self.text):
            super().submit()
            return

        def check_code() -> None:
            with suppress(ArenaError):  # `Prompt.submit` displays it
                load_code(code)  # caches the level's validity

        def receive_result(_: None) -> None:
            self._checked_code, self.detail = code, ""

        if not self.detail:
            self.detail = "Checking the code…"
            self.task_runner.run(check_code, receive_result)

    def update(self, elapsed_seconds: float) -> bool:
        checked_code, self._checked_code = self._checked_code, None
        if checked_code == self.text:
            super().submit()
        return super().update(elapsed_seconds)
