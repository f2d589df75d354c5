"""Displays a run's learning curve beside episodes that one of its checkpoints plays."""

from functools import partial

from game.control.series import MatchConfig
from game.core.errors import ArenaError
from game.draw import labels
from game.draw.layout import Area
from game.records.setup import Setup
from game.services.training import RunHistory
from game.ui.agent_text import describe_run
from game.ui.context import AppContext
from game.ui.play.checkpoint_browser import CheckpointBrowser
from game.ui.play.checkpoint_player import CheckpointPlayer
from game.ui.play.speed import create_speed_bindings
from game.ui.scene import Scene
from game.ui.scenes.run_picker import RunPickerScene
from game.ui.scenes.start import create_game_scene
from game.ui.widgets.base import (
    Callback,
    Panel,
    Paragraph,
    ParagraphList,
    Widget,
    make_caption,
    make_heading,
)
from game.ui.widgets.board import BoardWidget, arrange_boards
from game.ui.widgets.controls import Button, KeyBinding

PANEL_WIDTH = 432
_LAST_BUTTON_WIDTH = 88  # Back or Stop, beside the two that start a match


class RunScene(Scene):
    """Shows a stored run of the agent `name`. `TrainingScene` extends it to a live one."""

    max_width = None

    def __init__(
        self, context: AppContext, setup: Setup, name: str, run: RunHistory | None = None
    ) -> None:
        super().__init__(context)
        self.setup, self.spec, self.agent_name = setup, setup.spec, name
        self.browser = CheckpointBrowser(self.spec, run)
        self.player = CheckpointPlayer(context, self.task_runner, setup, name)
        self.player.speed.change_factor(1)
        self._reported_error: ArenaError | None = None

    def update(self, elapsed_seconds: float) -> bool:
        browser, player = self.browser, self.player
        if checkpoint := browser.checkpoint:
            player.show(str(checkpoint.agent), restart=browser.selected_step_count is not None)
        # A live run may move or delete a checkpoint before it loads.
        if not browser.is_live and player.load_error is not self._reported_error:
            self._reported_error = player.load_error
            self.context.notify(player.load_error)
        return player.update(elapsed_seconds)

    def on_env_error(self, error: ArenaError) -> None:
        self.player.stop()
        self.context.notify(error)

    def get_key_bindings(self) -> list[KeyBinding]:
        browser = self.browser
        run_bindings = [
            KeyBinding("Home", "First", partial(browser.select_fraction, 0)),
            KeyBinding("End", "Last", partial(browser.select_fraction, 1)),
            KeyBinding("O", "Overlay a run", self._open_run_picker),
            KeyBinding("X", "Axis", browser.cycle_x_axis),
        ]
        return [
            KeyBinding("←↑↓→", "Move"),
            KeyBinding("Enter", "Choose"),
            *(run_bindings if browser.run else []),
            *create_speed_bindings(self.player.speed),
            self.back_binding,
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        board, actions = self.player.board, self.get_actions()
        (board_area,), panel_area = arrange_boards(area, [board], PANEL_WIDTH)
        content = panel_area.inset(20)
        row = content.take_bottom(48, 12)
        last_area = row.take_right(_LAST_BUTTON_WIDTH, 12) if len(actions) > 1 else row
        button_areas = [*row.split_columns(2, 12), last_area][-len(actions) :]
        return [
            Panel(panel_area),
            BoardWidget(board_area, board),
            *self.build_panel(content),
            *(
                Button(button_area, caption, action, primary=caption.startswith("Race"))
                for button_area, (caption, action) in zip(
                    button_areas, actions.items(), strict=True
                )
            ),
        ]

    def get_actions(self) -> dict[str, Callback]:
        """Return the buttons' actions, by caption."""
        noun = "best" if self.browser.is_other_than_best else "it"
        return {
            f"Race {noun}": lambda: self.start_match(self.context.player),
            f"Watch {noun}": self.start_match,
            "Back": self.context.navigator.pop,
        }

    def build_panel(self, area: Area) -> list[Widget]:
        notes: list[Paragraph] = [make_heading(labels.truncate_name(self.agent_name))]
        if run := self.browser.run:
            notes.append(make_caption(describe_run(run)))
        return [ParagraphList(area.take_top(88, 4), notes), *self.browser.build_widgets(area)]

    def start_match(self, *human_names: str) -> None:
        """Start a match in which the saved agent takes every seat that a human does not."""
        agent_count = max(self.setup.seat_count - len(human_names), 1)
        round_count = self.spec.rounds if human_names else 1
        config = MatchConfig(self.setup, human_names, (self.agent_name,) * agent_count, round_count)
        self.context.navigator.push(create_game_scene(self.context, config))

    def _open_run_picker(self) -> None:
        if run := self.browser.run:
            set_overlay = partial(setattr, self.browser, "overlay")
            self.context.navigator.push(RunPickerScene(self.context, self.spec, run, set_overlay))
