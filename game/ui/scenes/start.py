"""Creates the scene for a match configuration or a replay."""

from game.control.series import MatchConfig, Series
from game.records.replay import Replay
from game.ui.context import AppContext
from game.ui.scenes.game import GameScene
from game.ui.scenes.play import PlayScene
from game.ui.scenes.replay import ReplayScene
from game.ui.scenes.watch import WatchScene


def create_game_scene(context: AppContext, config: MatchConfig) -> GameScene:
    return (PlayScene if config.human_names else WatchScene)(context, Series(config))


def create_replay_scene(context: AppContext, replay: Replay, player_index: int) -> ReplayScene:
    return ReplayScene(
        context,
        replay,
        player_index,
        on_race=lambda: context.navigator.push(
            create_game_scene(context, MatchConfig.from_ghost(replay, player_index, context.player))
        ),
    )
