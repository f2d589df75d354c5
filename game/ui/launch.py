"""The screen and match parameters that a command requests, and the initial scenes for them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from game.control.opponents import get_beaten_agents, select_next_opponent, select_strongest_agent
from game.control.series import MatchConfig
from game.core.errors import ArenaError
from game.core.formatting import format_count
from game.core.options import Options
from game.core.seeds import validate_seed
from game.core.spec import GameSpec
from game.core.urls import is_url, validate_url
from game.records.challenge import parse_code
from game.records.names import validate_player_name
from game.records.replay import Replay
from game.records.setup import Setup
from game.services.training import TrainingHandle
from game.ui.choices import SetupChoices
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.scenes.challenge import ChallengeScene
from game.ui.scenes.editor import EditorScene
from game.ui.scenes.home import HomeScene
from game.ui.scenes.lessons import LessonsScene
from game.ui.scenes.start import create_game_scene, create_replay_scene
from game.ui.scenes.training import TrainingScene


@dataclass(frozen=True)
class LaunchRequest:
    """Omitted fields default to the player's settings or the game's defaults."""

    screen: Literal[
        "menu", "play", "watch", "versus", "replay", "train", "challenge", "edit", "lessons"
    ] = "menu"
    spec: GameSpec | None = None
    rules: Options = field(default_factory=dict)  # already validated by `GameSpec.rules`
    agents: tuple[str, ...] = ()  # default agents fill the remaining seats
    second_player: str | None = None  # the second human player's name, in a multiplayer game
    player: str | None = None
    rounds: int | None = None
    seed: int | None = None  # of the first round; later rounds use consecutive seeds
    pace: str | None = None
    replay: Replay | None = None
    code: str | None = None  # a challenge code
    level_source: str | None = None  # the file or built-in level to edit
    lesson_path: Path | None = None  # the lesson to select
    start_training: Callable[[], TrainingHandle] | None = None  # called after the window opens


def open_initial_scenes(context: AppContext, request: LaunchRequest) -> None:
    """Push the home scene, then the scene that `request` names."""
    if request.player is not None:
        context.player = validate_player_name(request.player)
    if request.seed is not None:
        validate_seed(request.seed)
    context.bot_urls += dict.fromkeys(map(validate_url, filter(is_url, request.agents)))
    context.navigator.push(HomeScene(context, request.spec))
    if scene := _create_requested_scene(context, request):
        context.navigator.push(scene)


def _create_requested_scene(context: AppContext, request: LaunchRequest) -> Scene | None:
    if request.screen == "lessons":
        return LessonsScene(context, request.lesson_path)
    if request.code is not None:
        return ChallengeScene(context, parse_code(request.code))
    if request.replay and request.screen == "replay":
        return create_replay_scene(context, request.replay, _find_human_index(request.replay))
    if not request.spec or request.screen == "menu":
        return None
    if request.screen == "edit":
        return EditorScene(context, request.spec, request.level_source)
    stored_pace = SetupChoices(context, request.spec).pace if request.spec.is_gym_game else None
    setup = Setup.from_spec(request.spec, request.rules, request.pace or stored_pace)
    if request.start_training:
        return TrainingScene(context, setup, request.start_training())
    scene = create_game_scene(context, _build_match_config(context, request, setup))
    scene.is_opened_by_command = True
    return scene


def _build_match_config(context: AppContext, request: LaunchRequest, setup: Setup) -> MatchConfig:
    if replay := request.replay:
        return MatchConfig.from_ghost(replay, _find_human_index(replay), context.player)
    humans = [] if request.screen == "watch" else [context.player]
    humans += [] if request.second_player is None else [validate_player_name(request.second_player)]
    agents = request.agents
    # "versus" in a single-seat game is a race against one opponent.
    player_count = max(setup.seat_count, 2 if request.screen == "versus" else 1)
    vacancy_count = player_count - len(humans) - len(agents)
    if vacancy_count < 0:
        raise ArenaError(
            f"{setup.spec.id} has {format_count(player_count, 'seat')} under these rules, "
            f"but {len(humans) + len(agents)} players were given."
        )
    if vacancy_count:
        infos, beaten = context.agent_provider.list_agents(setup.spec, setup.rules), set()
        with context.report_errors():
            beaten = get_beaten_agents(context.ledger, setup, context.player, infos)
        default = select_next_opponent(infos, beaten) if humans else select_strongest_agent(infos)
        agents += (default,) * vacancy_count
    round_count = request.rounds or (setup.spec.rounds if player_count > 1 else 1)
    return MatchConfig(setup, tuple(humans), agents, round_count, request.seed)


def _find_human_index(replay: Replay) -> int:
    """Return the index of the first human player, or 0 if there is none."""
    return next((index for index, player in enumerate(replay.players) if player.kind == "human"), 0)
