"""Input and text for rounds with human players: solo games, races and duels."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from game.analysis.grading import format_par
from game.control.campaign import find_personal_best
from game.control.match_controller import COUNTDOWN_SECONDS, MatchController, Phase
from game.control.series import Series
from game.core.formatting import replace_minus_sign
from game.core.match import MAX_PAUSES, Entrant
from game.core.simulation import Outcome
from game.draw import labels, theme
from game.draw.env_controls import uses_env_rendering
from game.draw.view import Overlay
from game.records.assistance import describe_assistance
from game.records.ledger import Result
from game.records.playback import Ghost
from game.records.setup import Setup
from game.ui.context import AppContext
from game.ui.play.env_keyboard import create_keyboards
from game.ui.play.level_result import make_undo_binding
from game.ui.play.level_targets import LevelTargets
from game.ui.scenes.game import GameScene
from game.ui.scenes.keys import KeysScene
from game.ui.scenes.pause import PauseScene
from game.ui.widgets.base import Paragraph, make_caption
from game.ui.widgets.controls import KeyBinding

COUNTDOWN_START = 3  # the first number displayed


class PlayScene(GameScene):
    def __init__(self, context: AppContext, series: Series) -> None:
        super().__init__(context, series)
        self.keyboards = create_keyboards(
            context, self.setup, self.board.view, len(self.config.human_names)
        )
        self.targets = LevelTargets(self.setup)
        self._buffered_keys: list[str] = []  # pressed while a turn-based round is loading
        self._ghost: Ghost | None = None
        self._personal_best: Result | None = None

    def load_round(self) -> list[Entrant]:
        agent_entrants = super().load_round()
        self._load_ghost()  # the ghost of a `gym:` game is verified, which can take seconds
        return agent_entrants

    def _load_ghost(self) -> None:
        if self.config.ghost and not self._ghost:
            self._ghost = Ghost(*self.config.ghost)

    def start_round(self, agent_entrants: list[Entrant]) -> None:
        self._load_ghost()
        super().start_round(agent_entrants)
        if len(self.config.slots) == 1:
            self.targets.start_loading(self.context, self.task_runner)
        for key in self._buffered_keys:
            self.on_key_down(key)
        with self.context.report_errors():
            self._personal_best = find_personal_best(
                self.context.ledger, self.setup, self.config.human_names[0]
            )

    def on_show(self) -> None:
        if self.controller and self.controller.phase is Phase.PAUSED:
            self.controller.resume_round()
            self.update_overlays(self.controller)
        super().on_show()

    def on_key_down(self, key: str) -> None:
        if not self.controller and self.setup.turn_based and key not in ("esc", "r", "p"):
            self._buffered_keys.append(key)
        else:
            super().on_key_down(key)

    def on_focus_lost(self) -> None:
        if not self.setup.turn_based:
            self._open_pause_menu()

    def get_key_bindings(self) -> list[KeyBinding]:
        controller, restart = self.controller, KeyBinding("R", "Again", self.restart_round)
        can_undo = controller and controller.can_undo_ending
        undo_ending = [make_undo_binding(self._undo_ending)] if can_undo else []
        if self.result:
            show_result = KeyBinding("Enter", "Result", self.show_result)
            return [show_result, *undo_ending, restart, self.back_binding]
        if controller and controller.is_fast_forwarding:
            return [
                KeyBinding(
                    "Enter", "Skip", controller.skip_fast_forward, alternate_keys=("space",)
                ),
                *undo_ending,
                self.back_binding,
            ]
        bindings, open_menu = (
            self.board.build_legend(self.keyboards[0].legend),
            self._open_pause_menu,
        )
        if len(self.keyboards) > 1:
            names = map(labels.truncate_name, self.config.human_names)
            summaries = (keyboard.key_summary for keyboard in self.keyboards)
            bindings = list(map(KeyBinding, summaries, names, strict=True))
        if controller and controller.par is not None:
            bindings.append(KeyBinding("H", "Hint", controller.request_hint))
        if self.setup.turn_based and (
            not controller or self.spec.is_reproducible(self.setup.rules)
        ):
            bindings.append(make_undo_binding(controller.undo_move if controller else None))
        if controller and (uses_env_rendering(self.spec) or not self.has_started):
            bindings.append(KeyBinding("K", "Keys", self._open_keys))
        if self.has_started:
            return [
                *bindings,
                KeyBinding("R", "Again", open_menu),
                KeyBinding("Esc", "Pause", open_menu, alternate_keys=("p", "space")),
            ]
        if controller and controller.phase is Phase.COUNTDOWN:
            bindings.append(KeyBinding("P", "Pause", open_menu, alternate_keys=("space",)))
        return [*bindings, restart, self.back_binding]

    def get_reference_table(self) -> tuple[str, Mapping[str, str]]:
        if table := self.keyboards[0].key_table:
            return "Keys", table
        return "Rules", self.spec.describe_scoring(self.setup.rules)

    def get_notes(self) -> list[Paragraph]:
        controller, notes = self.controller, []
        if controller and controller.par is not None:
            notes.append(Paragraph(f"Par {format_par(self.spec, controller.par)}", bold=True))
        if self._personal_best and self.setup.seat_count == 1:
            score = self._format_result(self._personal_best.outcome)
            notes.append(Paragraph(f"Your best {score}"))
        if ghost := self._ghost:
            score = self._format_result(ghost.outcome)
            notes.append(Paragraph(f"Ghost of {labels.truncate_name(ghost.name)}: {score} to beat"))
        if len(self.config.slots) == 1:
            notes += self.targets.get_notes()
        return notes + self.get_assistance_notes()

    def get_assistance_notes(self) -> list[Paragraph]:
        controller = self.controller
        if not (controller and controller.has_free_undo and self.episode.is_assisted):
            return super().get_assistance_notes()
        award = self.targets.award_name
        if not controller.is_advised:
            return [make_caption(f"Undo keeps your {award}, but this game will not rank.")]
        text = f"Assisted: no {award} and no rank"
        if controller.earlier_advice:
            text = describe_assistance(controller.earlier_advice, verb="count")
        return [Paragraph(text, color=theme.GOLD)]

    def _format_result(self, outcome: Outcome) -> str:
        text = self.spec.format_result(self.setup.rules, outcome.score, outcome.moves)
        return replace_minus_sign(text)

    def update_overlays(self, controller: MatchController) -> None:
        is_playing, is_paused = not controller.is_fast_forwarding, controller.phase is Phase.PAUSED
        previous_ghost, ghost = (
            self._ghost.get_states(self.episode.move_count) if self._ghost else (None, None)
        )
        self.board.overlay = Overlay(
            selected_piece=self.keyboards[0].piece if is_playing else None,
            best_action=controller.hint_action,
            ghost=ghost,
            previous_ghost=previous_ghost,
        )
        self.board.banner = self._format_banner(controller) if is_playing else ""
        self.board.is_covered = is_paused and not self.setup.turn_based
        for board, episode in zip(self.boards[1:], controller.match.episodes[1:], strict=False):
            board.is_covered = is_paused or (is_playing and self.setup.turn_based)
            board.banner = "Hidden until you finish" if board.is_covered and not is_paused else ""
            if not is_playing and not episode.finished:
                board.banner = f"▶▶  {self.context.format_key('Enter')} skips"

    def _format_banner(self, controller: MatchController) -> str:
        keyboard = self.keyboards[0]
        number = math.ceil(COUNTDOWN_START * controller.countdown_seconds / COUNTDOWN_SECONDS)
        return {
            Phase.READY: f"Press {keyboard.start_keys} to start",
            Phase.COUNTDOWN: f"Ready in {number}",
        }.get(controller.phase, keyboard.prompt)

    def _undo_ending(self) -> None:
        self.on_close()  # stores the round, if no frame has yet
        if result := self.result:
            self.context.navigator.replace(type(self)(self.context, self.series.undo_round(result)))

    def _open_keys(self) -> None:
        if controller := self.controller:
            controller.pause_round()
            # A challenge or a ghost fixes the pace, and so does a round that has been played.
            is_pace_fixed = (
                self.has_started or self.series.replays or self.config.first_seed is not None
            )
            on_done = None if is_pace_fixed else self._change_setup
            self._push_keys_scene(on_done)

    def _push_keys_scene(self, on_done: Callable[[Setup], object] | None) -> None:
        self.context.navigator.push(
            KeysScene(self.context, self.setup, on_done, len(self.keyboards))
        )

    def _change_setup(self, setup: Setup) -> None:
        if setup != self.setup:
            series = Series(replace(self.config, setup=setup), self.series.agent_entrants)
            self.context.navigator.replace(PlayScene(self.context, series))

    def _open_pause_menu(self) -> None:
        if (controller := self.controller) and controller.pause_round():
            self.update_overlays(controller)
            detail = f"{self._describe_leaving(controller)} {self._describe_pauses(controller)}"
            self.context.navigator.push(
                PauseScene(
                    self.context,
                    detail.strip(),
                    self.restart_round,
                    self._leave_round,
                    on_keys=lambda: self._push_keys_scene(None),
                )
            )

    def _leave_round(self) -> None:
        if self.controller and (self.config.agent_names or self.config.ghost):
            self.controller.resign_seat(0)
        else:
            self.context.navigator.pop()

    def _describe_leaving(self, controller: MatchController) -> str:
        has_won = controller.predict_resignation(0) == "win"
        if self.config.ghost and has_won:
            return "You have beaten the ghost, but a game that you leave does not rank."
        if len(self.config.slots) == 1:
            return "A game that you leave or start again does not rank."
        if not self.config.agent_names:
            return "A round that you leave or start again has no result."
        if has_won:
            return "You have won this round. Leaving keeps the win, but the score does not rank."
        return "Leaving or starting again loses this round."

    def _describe_pauses(self, controller: MatchController) -> str:
        if not controller.has_uncounted_pause or self.episode.is_assisted:
            return ""
        if self.episode.pause_count < MAX_PAUSES:
            return f"Pause {self.episode.pause_count + 1} of {MAX_PAUSES}."
        return f"Resuming after more than {MAX_PAUSES} pauses marks the game as assisted."
