"""Plays the checkpoints of one of a lesson step's two runs."""

from game.control.lesson_plan import RunPlan
from game.control.speed import PlaybackSpeed
from game.core.match import Entrant
from game.core.player import ActionAnalysis, Explainable
from game.draw.theme import Color
from game.draw.view import Overlay, PolicyMapView
from game.ui.context import AppContext
from game.ui.play.checkpoint_player import CheckpointPlayer
from game.ui.tasks import TaskRunner


class LessonPlayer(CheckpointPlayer):
    """With `shows_policy`, the board also has the policy map of the checkpoint that plays."""

    def __init__(
        self,
        context: AppContext,
        task_runner: TaskRunner,
        plan: RunPlan,
        color: Color,
        speed: PlaybackSpeed,
        seed: int,
        shows_policy: bool,
    ) -> None:
        super().__init__(context, task_runner, plan.test_setup, plan.label, color, speed, seed)
        self.is_held = False  # a finished episode stays on the board
        self._shows_policy = shows_policy
        self._mapped_entrant: Entrant | None = None
        self._is_mapping = False

    @property
    def position(self) -> tuple[int, bool]:
        """The episode's seed, and whether it has finished. It orders players by their progress."""
        return self._episode_seed or 0, bool(self.controller and self.controller.match.finished)

    def update(self, elapsed_seconds: float) -> bool:
        has_changed = super().update(elapsed_seconds)
        if self._shows_policy and self.board.outcomes and not self._is_mapping:
            self._request_policy_map()
        return has_changed

    def _start_episode(self, entrant: Entrant, seed: int | None) -> None:
        if not (self.is_held and self.controller and seed is None):
            super()._start_episode(entrant, seed)

    def _request_policy_map(self) -> None:
        entrant, view, state = self.entrant, self.board.view, self.board.state
        if (
            entrant is not None
            and entrant is not self._mapped_entrant
            and isinstance(player := entrant.player, Explainable)
            and isinstance(view, PolicyMapView)
        ):
            self._mapped_entrant, self._is_mapping = entrant, True
            self._task_runner.run(
                lambda: tuple(map(player.analyze_turn, view.get_sample_turns(state))),
                self._set_policy_map,
            )

    def _set_policy_map(self, policy_map: tuple[ActionAnalysis, ...]) -> None:
        self.board.overlay, self._is_mapping = Overlay(policy_map=policy_map), False
