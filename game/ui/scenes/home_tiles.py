"""The home screen's top row: continue, today's puzzle, and the games' presets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from game.control.daily import DailyStatus
from game.control.progress import Continuation, LadderStatus
from game.core import daily
from game.core.formatting import format_count
from game.core.spec import GameSpec, Preset
from game.draw import labels, theme
from game.draw.layout import Area, LayoutPainter
from game.records.setup import Setup
from game.ui.widgets import tiles
from game.ui.widgets.base import Callback, Paragraph
from game.ui.widgets.tiles import CompactTile, PicturePainter, Tile

CONTINUE, TODAYS_PUZZLE = "Continue", "Today's puzzle"
_CONTINUE_WIDTH = 236  # fixed, so that the row does not move when its text changes


@dataclass
class ContinueTile(Tile):
    @property
    def name(self) -> str:
        return CONTINUE  # whatever the caption, so that the focus stays on it

    def measure_content(self, painter: LayoutPainter) -> float:
        return _CONTINUE_WIDTH


def build_continue_tile(
    continuation: Continuation | None,
    action: Callback,
    get_thumbnail: Callable[[Setup], PicturePainter],
) -> Tile:
    """Return a tile that describes `continuation`, or a blank one while that is being read."""
    if not continuation:
        return ContinueTile(Area(), CONTINUE, action, tiles.draw_blank_picture, [])
    setup, level, opponent = continuation.config.setup, continuation.level, continuation.opponent
    picture: PicturePainter
    if opponent:
        picture = partial(tiles.draw_face_picture, setup.game, opponent.face)
    elif setup.spec.is_gym_game:
        picture = get_thumbnail(setup)
    else:
        picture = partial(tiles.draw_game_picture, setup.spec, level.start_state if level else None)
    caption = "Start here" if continuation.is_first_game else CONTINUE
    goal, context = _describe_continuation(continuation)
    lines = [Paragraph(goal), Paragraph(context, color=theme.MUTED)]
    return ContinueTile(Area(), caption, action, picture, lines)


def build_puzzle_tile(spec: GameSpec, status: DailyStatus | None, action: Callback) -> Tile:
    lines = []
    if status:
        streak = f"Streak: {format_count(status.streak, 'day')}"
        lines = [
            Paragraph("✓ Solved", color=theme.GOOD) if status.is_solved else Paragraph(spec.title),
            Paragraph(streak, color=theme.GOLD)
            if status.streak
            else Paragraph("Start a streak", color=theme.MUTED),
        ]
    picture = partial(tiles.draw_calendar_picture, status.day if status else daily.get_today())
    return Tile(Area(), TODAYS_PUZZLE, action, picture, lines)


def build_preset_tile(
    spec: GameSpec, preset: Preset, ladder: LadderStatus | None, action: Callback
) -> Tile:
    picture: PicturePainter = partial(tiles.draw_game_picture, spec, None)
    if goal := spec.sprint_goal(spec.rules(preset.rules)):
        picture = partial(tiles.draw_sprint_picture, goal)
    if ladder and not ladder.passed_count:
        ladder = None  # an empty bar is hidden, as on the game cards
    return Tile(Area(), preset.title, action, picture, [Paragraph(preset.summary)], ladder)


def fit_preset_tiles(painter: LayoutPainter, preset_tiles: list[Tile], width: float) -> list[Tile]:
    """Return `preset_tiles`, in compact form if their contents are wider than `width`."""
    if sum(tile.measure_content(painter) for tile in preset_tiles) <= width:
        return preset_tiles
    return [
        CompactTile(tile.area, tile.caption, tile.action, tile.draw_picture, [], tile.ladder)
        for tile in preset_tiles
    ]


def _describe_continuation(continuation: Continuation) -> tuple[str, str]:
    """Return what the player will try to do, and in which game."""
    config, best = continuation.config, continuation.best
    setup, spec = config.setup, config.setup.spec
    if level := continuation.level:
        return level.definition.title, f"{spec.title}, level {level.number}"
    if config.agent_names:
        return f"Beat {config.agent_names[0]}", _describe_setup(setup)
    if best:
        result = labels.format_result(spec, setup.full_rules, best.score, best.outcome.moves)
        return f"Your best: {result}", _describe_setup(setup)
    return "Play again", _describe_setup(setup)


def _describe_setup(setup: Setup) -> str:
    """Return the title of the matching preset or of the game, and the rules that differ from it."""
    spec, rules = setup.spec, setup.full_rules
    matching = (p for p in spec.presets if p.rules.items() <= rules.items())
    preset = next(matching, Preset(spec.title, ""))
    default_pace = spec.default_pace if setup.pace else None
    default_phrases = replace(setup, rules=spec.rules(preset.rules), pace=default_pace).description
    phrases = [p for p in setup.description.split(", ") if p not in default_phrases.split(", ")]
    return ", ".join(filter(None, [preset.title, *phrases]))
