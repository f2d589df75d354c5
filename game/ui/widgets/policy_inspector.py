"""Displays an agent's action analysis as a board overlay, and its observation in a side panel."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from game.core.errors import PlayerError
from game.core.match import Entrant
from game.core.options import Options
from game.core.player import ActionAnalysis, Explainable, Turn
from game.core.urls import abbreviate_url
from game.draw import theme
from game.draw.charts import Curve, draw_line_chart
from game.draw.env_controls import load_env_controls, uses_env_rendering
from game.draw.layout import Area, LayoutPainter
from game.draw.view import ObservationView, Overlay, PolicyMapView
from game.envs.user_functions import is_user_function
from game.ui.tasks import TaskRunner
from game.ui.widgets.action_bars import ActionBar, build_action_bars, format_value
from game.ui.widgets.base import PADDING
from game.ui.widgets.board import BoardDisplay
from game.ui.widgets.observation import Components, draw_components, label_inputs

PANEL_WIDTH = 336
_MAX_PREVIOUS_VALUES = 79
_MAX_REFRESHED_MAP_SIZE = 64  # a policy map with more states is computed only once
_NO_OBSERVATION_TEXT = "To see a bot's observation here, name one in the bot's options."
_BAR_ROW_HEIGHT = 22
_BAR_CAPTIONS = {
    "probability": "How much it favours each action.",
    "value": "The value that it puts on each action.",
    "action": "The action that it chooses.",
}
_CAPTIONS = {
    "probability": "On the board: how much it favours each move.",
    "value": "On the board: the value that it puts on each move.",
}


class PolicyInspector:
    def __init__(
        self,
        task_runner: TaskRunner,
        board: BoardDisplay,
        agent: Entrant,
        rules: Options,
        seat: int = 0,
    ) -> None:
        self.agent = agent
        self.board = board
        self.seat = seat
        self.analysis: ActionAnalysis | None = None
        self._task_runner = task_runner
        self._options = board.spec.resolve_options({}) | {**rules, **agent.options}
        self._controls = (
            load_env_controls(board.spec, rules) if uses_env_rendering(board.spec) else None
        )
        self._action_space = board.spec.action_space(rules)
        self._turn: Turn | None = None
        self._inputs: Any = None  # the policy's input in `_turn`, if it is not the observation
        self._error_message = ""
        self._preferred_action = 0  # in `_turn`
        self._state_values: dict[int, float] = {}  # by move index
        self._policy_map: tuple[ActionAnalysis, ...] = ()
        self._needs_policy_map = True

    def analyze_turn(self, get_turn: Callable[[], Turn] | None) -> None:
        """Analyze the turn that `get_turn` returns. None means that the episode has ended."""
        self.analysis, self._error_message = None, ""
        try:
            if get_turn:
                self._analyze_turn(get_turn())
        except PlayerError as error:  # from the user's observation function or wrapper
            self._error_message = str(error)

    def _analyze_turn(self, turn: Turn) -> None:
        self._turn = turn
        self._preferred_action = int(turn.legal.argmax()) if turn.choices else 0
        if isinstance(player := self.agent.player, Explainable):
            self.analysis = player.analyze_turn(turn)
            self._inputs = self.analysis.inputs
            candidates = (self.overlay.best_action, *self.analysis.plan[:1], self._preferred_action)
            self._preferred_action = next(action for action in candidates if action is not None)
            self._record_state_value(turn.move, self.analysis.value)
            self._request_policy_map(player, turn)

    @property
    def overlay(self) -> Overlay:
        analysis = self.analysis
        if analysis is None:
            return Overlay(policy_map=self._policy_map)
        values = {
            action: float(v) for action, v in enumerate(analysis.action_scores) if np.isfinite(v)
        }
        if analysis.kind == "probability":
            action_labels = {
                action: f"{value:.0%}" for action, value in values.items() if value >= 0.005
            }
        else:
            action_labels = {action: format_value(value) for action, value in values.items()}
        return Overlay(
            action_labels=action_labels,
            best_action=max(values, key=values.__getitem__, default=None),
            plan=analysis.plan,
            seat=self.seat,
            policy_map=self._policy_map,
        )

    @property
    def action_bars(self) -> list[ActionBar]:
        """The outputs that the view does not draw on the board."""
        if self.analysis is None or (self.overlay.action_labels and not self._controls):
            return []
        names = self._controls.names if self._controls else ()
        return build_action_bars(self.analysis, self._action_space, names)

    @property
    def observation_title(self) -> str:
        return "What a learner would observe" if self.agent.is_scripted else "What it observes"

    @property
    def shows_observation(self) -> bool:
        """False for a bot that declares no observation, because it may never read one."""
        player = self.agent.player
        return (
            self.agent.is_scripted
            or isinstance(player, Explainable)
            or "observation" in getattr(player, "declared_options", ())
        )

    def draw(self, painter: LayoutPainter, area: Area) -> None:
        painter.draw_box(area, theme.PANEL)
        content = area.inset(PADDING)
        painter.draw_text(
            f"How {abbreviate_url(self.agent.name)} thinks",
            content.take_top(28, 4).midleft,
            bold=True,
            width=content.w,
        )
        bars = self.action_bars
        caption_area = content.take_top(22 if bars else 44, 8)
        painter.draw_paragraph(
            self._get_caption(bool(bars)), caption_area, theme.SMALL, theme.MUTED
        )
        if bars:
            _draw_bars(painter, content.take_top(len(bars) * _BAR_ROW_HEIGHT, 12), bars)
        if self._state_values:
            moves, values = list(self._state_values), list(self._state_values.values())
            row = _draw_subheading(painter, content, "Its value of the position")
            painter.draw_text(format_value(values[-1]), row.midright, anchor="midright", bold=True)
            curve = Curve("", theme.AGENT, values, [move - moves[0] for move in moves])
            draw_line_chart(painter, content.take_top(80 if bars else 104, 12), [curve])
        if self._turn and self.shows_observation:
            _draw_subheading(painter, content, self.observation_title)
            draw_components(painter, content, self.label_inputs(content.h))
        elif self._turn:
            painter.draw_paragraph(_NO_OBSERVATION_TEXT, content, theme.SMALL, theme.MUTED)

    def _get_caption(self, has_bars: bool) -> str:
        if self._error_message:
            return self._error_message
        if not isinstance(self.agent.player, Explainable):
            return "This agent cannot show its working."
        if self.analysis is None:
            return "Its game is over."
        if has_bars:
            return _BAR_CAPTIONS[
                self.analysis.kind if isinstance(self._action_space, Discrete) else "action"
            ]
        if np.isfinite(self.analysis.action_scores).any():
            return _CAPTIONS[self.analysis.kind]
        return "On the board: its plan." if self.analysis.plan else "It follows a fixed rule."

    @property
    def _has_builtin_inputs(self) -> bool:
        return self._inputs is None and not is_user_function(self._options.get("observation"))

    def label_inputs(self, height: float) -> Components:
        """Label the inputs of the last turn. Only a built-in observation gets built-in names."""
        assert self._turn
        observation, view = self._turn.observation, self.board.view
        if not self._has_builtin_inputs:
            return label_inputs(observation if self._inputs is None else self._inputs, height)
        if isinstance(view, ObservationView):
            return view.label_observation(observation, self._options, self._preferred_action)
        names = self._controls.observation_names if self._controls else ()
        return label_inputs(observation, height, names)

    def _record_state_value(self, move: int, value: float | None) -> None:
        """Record `value` at `move`, and discard entries that a backward seek has invalidated."""
        previous = [(index, v) for index, v in self._state_values.items() if index < move]
        self._state_values = dict(previous[-_MAX_PREVIOUS_VALUES:])
        if value is not None and np.isfinite(value):
            self._state_values[move] = value

    def _request_policy_map(self, player: Explainable, turn: Turn) -> None:
        # Sample turns hold the built-in observation.
        if (
            self._needs_policy_map
            and self._has_builtin_inputs
            and isinstance(view := self.board.view, PolicyMapView)
        ):
            self._needs_policy_map = False
            self._task_runner.run(
                lambda: tuple(map(player.analyze_turn, view.get_sample_turns(turn.state))),
                self._set_policy_map,
            )

    def _set_policy_map(self, policy_map: tuple[ActionAnalysis, ...]) -> None:
        self._policy_map = policy_map
        self._needs_policy_map = len(policy_map) <= _MAX_REFRESHED_MAP_SIZE


def _draw_subheading(painter: LayoutPainter, area: Area, text: str) -> Area:
    """Draw `text` in a row removed from the top of `area`, and return that row."""
    row = area.take_top(24, 4)
    painter.draw_text(text, row.midleft, theme.SMALL, theme.AGENT, bold=True)
    return row


def _draw_bars(painter: LayoutPainter, area: Area, bars: Sequence[ActionBar]) -> None:
    for bar in bars:
        row = area.take_top(_BAR_ROW_HEIGHT)
        color = theme.TEXT if bar.is_chosen else theme.MUTED
        cell = row.take_right(56, 4)
        painter.draw_text(
            bar.text, cell.midright, theme.SMALL, color, anchor="midright", width=cell.w
        )
        track = row.take_right(row.w * 0.45, 8).inset(0, 6)
        painter.draw_text(
            bar.name, row.midleft, theme.SMALL, color, bold=bar.is_chosen, width=row.w
        )
        painter.draw_box(track, theme.RAISED, 3)
        start, stop = sorted(np.clip((bar.origin, bar.fraction), 0, 1) * track.w)
        fill = Area(track.x + start, track.y, stop - start, track.h)
        painter.draw_box(fill, theme.AGENT if bar.is_chosen else theme.FAINT, 3)
