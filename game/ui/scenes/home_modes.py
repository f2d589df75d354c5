"""The screens that the home screen offers for a game."""

from collections.abc import Callable
from functools import partial

from game.catalog import GAMES
from game.control.campaign import Level
from game.control.series import MatchConfig
from game.core.spec import GameSpec
from game.records.challenge import Challenge
from game.ui.choices import SetupChoices
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.scenes.campaign import CampaignScene
from game.ui.scenes.challenge import ChallengeScene
from game.ui.scenes.compare import CompareScene
from game.ui.scenes.editor import EditorScene
from game.ui.scenes.quick_match import QuickMatchScene
from game.ui.scenes.scores import ScoresScene
from game.ui.scenes.setup import SetupScene
from game.ui.scenes.start import create_game_scene
from game.ui.scenes.train import TrainScene

type SceneFactories = dict[str, Callable[[], Scene]]  # by button caption

CAMPAIGN, QUICK_MATCH, LEVEL_EDITOR = "Campaign", "Quick match", "Level editor"
SECONDARY_SHORTCUTS = {QUICK_MATCH: "Q", LEVEL_EDITOR: "E"}


def get_primary_modes(context: AppContext, spec: GameSpec, level: Level | None) -> SceneFactories:
    """Return the modes that have number-key shortcuts. Play opens `level`, if there is one."""
    modes: SceneFactories = {
        "Play": partial(_create_play_scene, context, spec, level),
        "Watch": partial(SetupScene, context, spec, "watch"),
        "Versus": partial(SetupScene, context, spec, "versus"),
        "Train": partial(TrainScene, context, spec),
        "Scores": partial(ScoresScene, context, spec),
    }
    if not spec.is_gym_game and not context.trainer.list_recipes(spec):
        del modes["Train"]
    return modes


def get_secondary_modes(
    context: AppContext, spec: GameSpec, is_reproducible: bool
) -> SceneFactories:
    choices = SetupChoices(context, spec)
    modes: SceneFactories = {QUICK_MATCH: partial(QuickMatchScene, context, spec)}
    modes |= {
        variant.title: partial(SetupScene, context, variant, "versus")
        for variant in GAMES.values()
        if variant.variant_of == spec.id and not variant.presets
    }
    if spec.campaign:
        modes[CAMPAIGN] = partial(CampaignScene, context, spec)
        modes["Free play"] = partial(SetupScene, context, spec, "play")
    if spec.level_format:
        modes[LEVEL_EDITOR] = partial(EditorScene, context, spec)
    if is_reproducible:
        caption = "Challenge" if spec.daily_puzzles else "Daily challenge"
        modes[caption] = lambda: ChallengeScene(context, Challenge.create_daily(choices.setup))
    return modes | {"Me and the agents": lambda: CompareScene(context, choices.setup)}


def _create_play_scene(context: AppContext, spec: GameSpec, level: Level | None) -> Scene:
    if level:
        return create_game_scene(context, MatchConfig(level.setup, (context.player,)))
    return SetupScene(context, spec, "play")
