"""The end of a round: the final state, its summary, and the available actions."""

from collections.abc import Callable
from functools import partial

from game.analysis.grading import list_reviewable_players
from game.analysis.rating_report import RatingReport
from game.control.opponents import select_opponent_after
from game.control.progress import replace_opponent
from game.control.series import RoundResult, Series
from game.draw.effects import ANIMATION_END
from game.draw.layout import Area
from game.draw.view import NO_OVERLAY
from game.records.names import casefold_name
from game.services.agents import AgentInfo
from game.ui.context import AppContext
from game.ui.play.level_result import create_level_result
from game.ui.play.ratings_loader import RatingsLoader
from game.ui.play.result_summary import ResultSummary
from game.ui.scene import Scene
from game.ui.scenes.compare import CompareScene
from game.ui.scenes.replay import ReplayScene
from game.ui.scenes.review import ReviewScene
from game.ui.widgets.base import Callback, CustomWidget, Panel, Widget
from game.ui.widgets.board import SIDE_WIDTH, BoardDisplay, BoardWidget, arrange_boards
from game.ui.widgets.controls import Button, KeyBinding
from game.ui.widgets.opponent import OpponentButton

NEXT_OPPONENT = "Next opponent"
BUTTON_HEIGHT, OPPONENT_BUTTON_HEIGHT, BUTTON_GAP = 36, 52, 7


class ResultsScene(Scene):
    max_width = None

    def __init__(
        self,
        context: AppContext,
        series: Series,
        boards: list[BoardDisplay],
        result: RoundResult,
        par: float | None,
        create_game_scene: Callable[[AppContext, Series], Scene],
    ) -> None:
        super().__init__(context)
        self.series = series
        self.boards = boards
        self.result, self.replay = result, result.replay
        config, setup = series.config, result.replay.setup
        self._create_game_scene = create_game_scene
        self._ratings_loader = RatingsLoader(
            context.ledger, context.agent_provider, self.task_runner
        )
        self.level_result = create_level_result(
            context, self.task_runner, series, result, create_game_scene
        )
        colors = [color for board in boards for color in board.colors]
        self.summary = ResultSummary(series, result, par, colors, self.level_result)
        self._reviewable_indices = (
            list_reviewable_players(self.replay) if config.human_names else []
        )
        for board in boards:
            board.interpolation, board.overlay = ANIMATION_END, NO_OVERLAY
            board.banner, board.is_covered = "", False
        if config.agent_names:  # the ratings may take longer, and the buttons must not move
            with context.report_errors():
                self.summary.agent_infos = context.agent_provider.list_agents(
                    setup.spec, setup.rules
                )
        if config.human_names and len(config.slots) > 1:
            self._ratings_loader.request(setup)
            if series.is_over and series.leader_index is not None:
                context.play_sound("win" if self._has_human_won else "lose")

    @property
    def headline(self) -> str:
        return self.summary.headline

    @property
    def next_opponent(self) -> AgentInfo | None:
        """The agent above the one that a single person has just finished a match against."""
        agents, opponent = self.summary.agent_infos, self.summary.opponent
        if not (opponent and self.series.is_over and len(self.series.config.human_names) == 1):
            return None
        name = select_opponent_after(agents, opponent.name)
        return next((agent for agent in agents if agent.name == name), None)

    @property
    def _has_human_won(self) -> bool:
        leader_index = self.series.leader_index
        return leader_index is not None and leader_index < len(self.series.config.human_names)

    def update(self, elapsed_seconds: float) -> bool:
        has_changed = self._ratings_loader.poll(elapsed_seconds)
        if has_changed and (report := self._ratings_loader.ratings):
            self._apply_report(report)
        return has_changed

    def on_close(self) -> None:
        self._ratings_loader.cancel()

    def get_key_bindings(self) -> list[KeyBinding]:
        bindings = [
            KeyBinding("↑↓", "Move"),
            KeyBinding("Enter", "Choose"),
            KeyBinding(
                "R", "Again" if self.series.is_over else "Next round", self._start_next_round
            ),
        ]
        if opponent := self.next_opponent:
            bindings.append(
                KeyBinding("N", NEXT_OPPONENT, partial(self._challenge_agent, opponent))
            )
        if self.level_result:
            bindings += self.level_result.get_key_bindings()
        return [*bindings, self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        board_areas, panel_area = arrange_boards(area, self.boards, SIDE_WIDTH)
        content_area = panel_area.inset(20, 16)
        return [
            Panel(panel_area),
            *self._build_buttons(content_area),
            CustomWidget(content_area, self.summary.draw),
            *map(BoardWidget, board_areas, self.boards, strict=False),
        ]

    def _build_buttons(self, area: Area) -> list[Button]:
        """Return the buttons, whose rows are removed from the bottom of `area`."""
        buttons = [Button(area, caption, action) for caption, action in self._get_actions().items()]
        if opponent := self.next_opponent:
            action, game_id = partial(self._challenge_agent, opponent), self.replay.setup.game
            opponent_button = OpponentButton(area, NEXT_OPPONENT, action, game_id, opponent)
            buttons.insert(0 if self._has_human_won else 1, opponent_button)
        buttons[0].primary = True
        for button in reversed(buttons):
            height = OPPONENT_BUTTON_HEIGHT if button.caption == NEXT_OPPONENT else BUTTON_HEIGHT
            button.area = area.take_bottom(height, BUTTON_GAP)
        return buttons

    def _get_actions(self) -> dict[str, Callback]:
        context, replay, config = self.context, self.replay, self.series.config
        push = context.navigator.push
        restart_caption = (
            "Next round"
            if not self.series.is_over
            else "Play again"
            if config.human_names
            else "Again"
        )
        actions = {**self.level_result.get_actions()} if self.level_result else {}
        actions[restart_caption] = self._start_next_round
        if indices := self._reviewable_indices:
            actions["Review my moves"] = lambda: push(ReviewScene(context, replay, indices[0]))
        if replay.setup.is_replayable:
            actions["Replay"] = lambda: push(ReplayScene(context, replay))
        if config.human_names and replay.setup.seat_count == 1 and not self.level_result:
            actions["Compare with agents"] = lambda: push(CompareScene(context, config.setup))
        return actions

    def _apply_report(self, report: RatingReport) -> None:
        ratings = {casefold_name(name): rating for name, rating in report.player_ratings.items()}
        self.summary.agent_infos = report.agent_infos or self.summary.agent_infos
        self.summary.ratings = {
            name: rating
            for name in self.series.config.human_names
            if (rating := ratings.get(casefold_name(name)))
        }

    def _start_next_round(self) -> None:
        self._start_series(self.series.continue_or_restart())

    def _challenge_agent(self, agent: AgentInfo) -> None:
        self._start_series(Series(replace_opponent(self.series.config, agent.name)))

    def _start_series(self, series: Series) -> None:
        self.context.navigator.replace(self._create_game_scene(self.context, series))
