"""The base of the replay and review scenes."""

from game.core.errors import ArenaError
from game.records.assistance import record_assistance
from game.records.replay import Replay
from game.ui.context import AppContext
from game.ui.scene import Scene


class StoredRoundScene(Scene):
    max_width = None

    def __init__(self, context: AppContext, replay: Replay, player_index: int) -> None:
        super().__init__(context)
        self.replay, self.spec, self.player_index = replay, replay.setup.spec, player_index

    def record_review(self) -> None:
        """Store that the player saw advice on this round's seed, so that a retry does not rank."""
        context, replay = self.context, self.replay
        with context.report_errors():
            record_assistance(context.ledger, replay.setup, context.player, replay.seed, "review")

    def on_env_error(self, error: ArenaError) -> None:
        self.handle_load_error(error)

    def handle_load_error(self, error: ArenaError) -> None:
        self.context.notify(error)
        self.context.navigator.pop()
