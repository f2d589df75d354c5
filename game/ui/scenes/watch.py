"""Input and text for rounds between agents, with the policy overlay and take-over."""

from dataclasses import replace
from functools import partial

from game.control.events import MatchEvent, Stepped
from game.control.match_controller import MatchController
from game.control.series import PlayerSlot, Series
from game.core.match import Entrant
from game.core.player import Explainable
from game.core.rule_text import TrainedPlayer
from game.draw import theme
from game.draw.layout import Area
from game.draw.view import NO_OVERLAY
from game.ui.context import AppContext
from game.ui.play.env_keyboard import create_keyboard
from game.ui.play.speed import create_pause_binding, create_speed_bindings, format_speed
from game.ui.scenes.game import GameScene
from game.ui.scenes.keys import KeysScene
from game.ui.scenes.pause import PauseScene
from game.ui.widgets.base import CustomWidget, Paragraph, Widget, make_caption
from game.ui.widgets.board import arrange_boards
from game.ui.widgets.controls import KeyBinding
from game.ui.widgets.policy_inspector import PANEL_WIDTH, PolicyInspector


class WatchScene(GameScene):
    def __init__(self, context: AppContext, series: Series) -> None:
        super().__init__(context, series)
        self.inspector: PolicyInspector | None = None
        self.rule_mismatches: list[str] = []
        self._agent_description = ""
        self._agent_entrants: list[Entrant] = []  # of `board`, by seat

    def start_round(self, agent_entrants: list[Entrant]) -> None:
        super().start_round(agent_entrants)
        context, rules = self.context, self.setup.rules
        self._agent_entrants = agent_entrants[: self.setup.seat_count]
        seats = (s for s, e in enumerate(self._agent_entrants) if isinstance(e.player, Explainable))
        self._inspect_seat(next(seats, 0))
        agents = [agent for board in self.boards for agent in board.agents.values()]
        noted_names = {agent.name for agent in agents if agent.untrained_modes}  # by GameScene
        self.rule_mismatches = [
            f"{entrant.name} {mismatch}."
            for entrant in agent_entrants
            if entrant.name not in noted_names
            and isinstance(entrant.player, TrainedPlayer)
            and (mismatch := entrant.player.describe_rule_mismatch(rules))
        ]
        if context.overlay_enabled:  # the inspector's panel replaces the one that lists them
            context.notify(" ".join(self.rule_mismatches))
        if len(agent_entrants) == len(agents) == 1:
            self._agent_description = agents[0].about

    def handle_event(self, controller: MatchController, event: MatchEvent) -> None:
        super().handle_event(controller, event)
        if isinstance(event, Stepped) and event.episode_index == 0:
            self._inspect_turn()

    def on_focus_lost(self) -> None:
        self.speed.is_paused |= bool(self.keyboards)

    def get_key_bindings(self) -> list[KeyBinding]:
        overlay = KeyBinding("O", "Overlay", self._toggle_overlay)
        pause = create_pause_binding(self.speed)
        if self.keyboards:
            bindings = [
                *self.board.build_legend(self.keyboards[0].legend),
                KeyBinding("B", "Hand back", self._hand_back, alternate_keys=("t",)),
                overlay,
                *(
                    []
                    if self.setup.turn_based or self.keyboards[0].has_binding("space")
                    else [pause]
                ),
            ]
        else:
            bindings = [
                pause,
                *create_speed_bindings(self.speed),
                KeyBinding(".", "Step", self.controller.step_once if self.controller else None),
                overlay,
                *(
                    [KeyBinding("Tab", "Next agent", self._inspect_next_seat)]
                    if self._visible_inspector and self.setup.seat_count > 1
                    else []
                ),
                KeyBinding("T", "Take over", self._take_over),
            ]
        if self.has_started and self.episode.is_assisted and not self.result:
            return [
                *bindings,
                KeyBinding("R", "Again", self._open_pause_menu),
                KeyBinding("Esc", "Menu", self._open_pause_menu),
            ]
        return [*bindings, KeyBinding("R", "Again", self.restart_round), self.back_binding]

    def get_notes(self) -> list[Paragraph]:
        status = "You have the controls" if self.keyboards else format_speed(self.speed)
        return [
            Paragraph(status, bold=True),
            *self.get_assistance_notes(),
            *(Paragraph(text, theme.SMALL, theme.GOLD) for text in self.rule_mismatches),
            make_caption("" if self.keyboards else self._agent_description),
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        if not (inspector := self._visible_inspector):
            return super().build_layout(area)
        board_areas, panel_area = arrange_boards(area, self.boards, PANEL_WIDTH)
        return [CustomWidget(panel_area, inspector.draw), *self.build_board_widgets(board_areas)]

    def update_overlays(self, controller: MatchController) -> None:
        overlay = self._visible_inspector.overlay if self._visible_inspector else NO_OVERLAY
        self.board.overlay = (
            replace(overlay, selected_piece=self.keyboards[0].piece) if self.keyboards else overlay
        )
        awaits_input = self.keyboards and self.speed.is_paused and not self.setup.turn_based
        self.board.banner = self.keyboards[0].prompt if self.keyboards else ""
        if awaits_input:
            self.board.banner = f"Your turn: press {self.keyboards[0].start_keys}"

    @property
    def _visible_inspector(self) -> PolicyInspector | None:
        return self.inspector if self.context.overlay_enabled else None

    def _inspect_seat(self, seat: int) -> None:
        agent, rules = self._agent_entrants[seat], self.setup.rules
        self.inspector = PolicyInspector(self.task_runner, self.board, agent, rules, seat)
        self._inspect_turn()

    def _inspect_next_seat(self) -> None:
        if self.inspector and self.controller and not self.episode.finished:
            seats = self.episode.simulation.active_seats
            self._inspect_seat(next((s for s in seats if s > self.inspector.seat), seats[0]))

    def _inspect_turn(self) -> None:
        if not (inspector := self._visible_inspector):
            return
        if self.controller and self.controller.is_seat_active(inspector.seat):
            inspector.analyze_turn(partial(self.episode.get_turn, inspector.seat))
        else:
            inspector.analyze_turn(None)
            self._inspect_next_seat()

    def _toggle_overlay(self) -> None:
        self.context.overlay_enabled = not self.context.overlay_enabled
        self._inspect_turn()

    def _open_pause_menu(self) -> None:
        self.speed.is_paused |= bool(self.keyboards)  # a take-over resumes at the next input
        detail = "Leaving or starting again ends the game that you took over."
        context, navigator = self.context, self.context.navigator
        navigator.push(
            PauseScene(
                context,
                detail,
                self.restart_round,
                navigator.pop,
                on_keys=lambda: navigator.push(KeysScene(context, self.setup)),
            )
        )

    def _take_over(self) -> None:
        if self.controller and self.controller.is_seat_active(0):
            self.keyboards = [create_keyboard(self.context, self.setup, self.board.view)]
            self.keyboards[0].load_layout()
            self.controller.take_over_seat(0, self.keyboards[0], self.context.player)
            self._label_first_seat(PlayerSlot(self.context.player, "human"))

    def _hand_back(self) -> None:
        if self.controller:
            self.keyboards = []
            self.controller.hand_back_seat(0)
            self._label_first_seat(PlayerSlot(self.episode.entrants[0].name, "agent"))

    def _label_first_seat(self, slot: PlayerSlot) -> None:
        self.board.players = [slot, *self.board.players[1:]]
        self.board.colors = [*theme.get_player_colors([slot.kind]), *self.board.colors[1:]]
