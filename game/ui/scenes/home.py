"""The home screen: what to play next, a card for each game, and the selected game's modes."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from game.catalog import GAMES, refresh_game
from game.control.progress import PlayerProgress
from game.control.series import MatchConfig
from game.core.errors import ArenaError
from game.core.spec import GameSpec, Preset
from game.draw import theme
from game.draw.layout import LINE_SPACING, Area, LayoutPainter
from game.draw.sprites import load_sprite
from game.records.lesson_library import is_lesson_path
from game.records.level_files import expand_path
from game.records.setup import Setup
from game.ui.choices import SetupChoices
from game.ui.context import AppContext
from game.ui.play.progress_loader import ProgressLoader, get_preset_key
from game.ui.scene import Scene
from game.ui.scenes import home_modes, home_tiles
from game.ui.scenes.add_game import AddGamePrompt
from game.ui.scenes.added_games import confirm_removal, prompt_options
from game.ui.scenes.challenge import open_challenge_list, open_dropped_path
from game.ui.scenes.daily import DailyScene
from game.ui.scenes.dialogs import Confirm
from game.ui.scenes.home_layout import GAP, arrange_sections
from game.ui.scenes.home_modes import CAMPAIGN, SceneFactories
from game.ui.scenes.lessons import LessonsScene
from game.ui.scenes.settings import SettingsScene, prompt_player_name
from game.ui.scenes.setup import SetupScene
from game.ui.scenes.start import create_game_scene
from game.ui.widgets.base import PADDING, Callback, CustomWidget, Panel, Widget
from game.ui.widgets.controls import Button, KeyBinding
from game.ui.widgets.game_cards import AddedGameCard, GameCard, format_star_total
from game.ui.widgets.game_strip import StripButton, build_game_strip
from game.ui.widgets.progress import LadderFaces, measure_faces
from game.ui.widgets.thumbnails import ThumbnailLoader
from game.ui.widgets.tiles import Chip, PicturePainter, Tile, arrange_row

_BUTTON_GAP = 10
_LINE_HEIGHT = theme.BODY * LINE_SPACING
_TAGLINE = "Play against a machine, and see how it learned."


class HomeScene(Scene):
    focus = "card"

    def __init__(self, context: AppContext, spec: GameSpec | None = None) -> None:
        super().__init__(context)
        self.thumbnails = ThumbnailLoader(self.task_runner)
        self.progress_loader = ProgressLoader(context, self.task_runner)
        self._irreproducible_ids: set[str] = set()
        self._status = ""  # replaces the goal while an env loads
        self._deferred_action: Callback | None = None  # runs once the progress is current
        self._list_games((spec.variant_of or spec.id) if spec else context.settings.last_game_id)

    @property
    def progress(self) -> PlayerProgress:
        return self.progress_loader.progress

    def on_show(self) -> None:
        self._list_games(self.spec.id)
        self.progress_loader.invalidate()
        self._deferred_action = None

    def update(self, elapsed_seconds: float) -> bool:
        self.progress_loader.poll()
        if (action := self._deferred_action) and self.progress_loader.is_current:
            action()
        return action is not self._deferred_action

    def on_file_dropped(self, path: Path) -> None:
        if is_lesson_path(path):
            self._open_lessons(expand_path(path))
        else:
            self._cancel_loading()
            open_dropped_path(self.context, path)

    def select_game(self, spec: GameSpec) -> None:
        self.spec, self.focus = spec, "card"

    def get_primary_modes(self) -> SceneFactories:
        level = self.progress.get_levels(self.spec.id).play_level
        return home_modes.get_primary_modes(self.context, self.spec, level)

    def get_secondary_modes(self) -> SceneFactories:
        is_reproducible = self.spec.id not in self._irreproducible_ids
        return home_modes.get_secondary_modes(self.context, self.spec, is_reproducible)

    def open_mode(self, mode: str) -> None:
        self._cancel_loading()
        if self.context.settings.last_game_id != self.spec.id:
            self.context.update_settings(last_game_id=self.spec.id)
        if self.spec.is_gym_game and mode != "Scores":
            self._load_env(self.spec, partial(self._push_mode, mode))
        elif self.spec.campaign and mode == "Play" and not self.progress_loader.is_current:
            self._deferred_action = partial(self.open_mode, mode)
        else:
            self._push_mode(mode)

    def run_shortcut(self, key: str) -> bool:
        """Run a footer binding, or else the button that displays `key`."""
        if super().run_shortcut(key):
            return True
        buttons = (widget for widget in self.get_widgets() if isinstance(widget, Button))
        if button := next((button for button in buttons if button.shortcut.lower() == key), None):
            button.action()
        return button is not None

    def get_key_bindings(self) -> list[KeyBinding]:
        if self._status:
            return [KeyBinding("Esc", "Cancel", self._cancel_loading)]
        puzzles = [partial(self._open_puzzle, spec) for spec in self.specs if spec.daily_puzzles]
        return [
            KeyBinding("←↑↓→", "Move"),
            KeyBinding("Enter", "Choose"),
            KeyBinding("1–5", "Open"),
            KeyBinding("C", home_tiles.CONTINUE, self._continue_playing),
            *(KeyBinding("T", "Puzzle", action) for action in puzzles[:1]),
            KeyBinding("L", "Lessons", self._open_lessons),
            KeyBinding("G", "Add a game", self._prompt_game_id),
            KeyBinding("N", "Name", partial(prompt_player_name, self)),
            KeyBinding("Esc", "Quit", self._confirm_quit),
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        specs = [spec for spec in self.specs if not spec.is_gym_game]
        added_specs = self.specs[len(specs) :]
        sections = arrange_sections(area, len(specs), bool(added_specs))
        strip = build_game_strip(
            sections.strip, added_specs, self.spec.id, self._create_added_card, self.select_game
        )
        return [
            *self._build_cards(sections.cards, specs),
            *strip,
            *self._build_panel(sections.panel),
            *self._build_header(sections.header),
            *self._build_tiles(sections.tiles),
        ]

    def _build_cards(self, row: Area, specs: list[GameSpec]) -> list[GameCard]:
        ladders, get_levels = self.progress.ladders, self.progress.get_levels
        if not any(ladder.passed_count for ladder in ladders.values()):
            ladders = {}  # empty bars are only clutter
        return [
            GameCard(cell, spec, self, ladders.get(spec.id), get_levels(spec.id).campaign)
            for cell, spec in zip(row.split_columns(len(specs), GAP), specs, strict=True)
        ]

    def _build_header(self, area: Area) -> list[Widget]:
        context = self.context
        buttons: dict[str, tuple[int, Callback]] = {
            "Settings": (104, lambda: context.navigator.push(SettingsScene(context))),
            f"● {context.player}": (128, partial(prompt_player_name, self)),
            "Lessons": (104, self._open_lessons),
        }
        widgets: list[Widget] = [
            Button(area.take_right(width, GAP).center_region(width, 40), caption, action)
            for caption, (width, action) in buttons.items()
        ]
        add_area = area.take_right(124, GAP).center_region(124, 40)
        add_button = StripButton(add_area, "+  Add a game", self._prompt_game_id)
        return [CustomWidget(area, _draw_title), add_button, *reversed(widgets)]

    def _build_tiles(self, row: Area) -> list[Tile]:
        progress, painter = self.progress, self.context.painter
        tiles = [
            home_tiles.build_continue_tile(
                progress.continuation, self._continue_playing, self._get_thumbnail
            ),
            *(
                home_tiles.build_puzzle_tile(
                    spec,
                    progress.get_levels(spec.id).daily_status,
                    partial(self._open_puzzle, spec),
                )
                for spec in self.specs
                if spec.daily_puzzles
            ),
        ]
        preset_tiles = [
            home_tiles.build_preset_tile(
                spec,
                preset,
                progress.ladders.get(get_preset_key(spec, preset)),
                partial(self._open_preset, spec, preset),
            )
            for spec in self._preset_specs
            for preset in spec.presets
        ]
        used_width = sum(tile.measure_content(painter) for tile in tiles)
        free_width = row.w - used_width - GAP * (len(tiles) + len(preset_tiles) - 1)
        tiles += home_tiles.fit_preset_tiles(painter, preset_tiles, free_width)
        arrange_row(painter, row, tiles, GAP)
        return tiles

    def _build_panel(self, area: Area) -> list[Widget]:
        """Return the selected game's goal, ladder and modes."""
        content, widgets = area.inset(PADDING, 14), list[Widget]([Panel(area)])
        goal_area = content.take_top(52, _BUTTON_GAP)
        if (ladder := self.progress.ladders.get(self.spec.id)) and not self._status:
            ladder_area = goal_area.take_right(measure_faces(ladder), PADDING)
            open_versus = partial(self.open_mode, "Versus")
            widgets.append(LadderFaces(ladder_area, self.spec.id, ladder, open_versus))
        widgets.append(CustomWidget(goal_area, self._draw_goal))
        modes = self.get_primary_modes()
        cells = content.take_top(52, _BUTTON_GAP).split_columns(len(modes), _BUTTON_GAP)
        widgets += [
            Button(cell, mode, partial(self.open_mode, mode), shortcut=str(number))
            for number, (cell, mode) in enumerate(zip(cells, modes, strict=True), 1)
        ]
        return [*widgets, *self._build_chips(content)]

    def _build_chips(self, row: Area) -> list[Chip]:
        context, spec = self.context, self.spec
        campaign = self.progress.get_levels(spec.id).campaign
        chips = [
            Chip(
                row,
                mode,
                partial(self.open_mode, mode),
                shortcut=home_modes.SECONDARY_SHORTCUTS.get(mode, ""),
                detail=format_star_total(campaign) if campaign and mode == CAMPAIGN else "",
            )
            for mode in self.get_secondary_modes()
        ]
        if not self._status:
            chips.append(Chip(row, "All challenges", partial(open_challenge_list, context)))
        if spec.is_gym_game and not self._status:
            remove = partial(confirm_removal, context, spec, partial(self._list_games, spec.id))
            chips += [
                Chip(row, "Options", partial(prompt_options, context, spec), shortcut="O"),
                Chip(row, "Remove", remove, shortcut="X"),
            ]
        arrange_row(context.painter, row, chips, _BUTTON_GAP)
        return chips

    def _create_added_card(self, area: Area, spec: GameSpec) -> Widget:
        def draw_thumbnail(painter: LayoutPainter, area: Area, fill: theme.Color) -> None:
            self.thumbnails.draw(painter, area, SetupChoices(self.context, spec).setup, fill)

        return AddedGameCard(area, spec, self, draw_thumbnail)

    def _get_thumbnail(self, setup: Setup) -> PicturePainter:
        return lambda painter, area, fill: self.thumbnails.draw(painter, area, setup, fill)

    def _draw_goal(self, painter: LayoutPainter, area: Area) -> None:
        options_text = SetupChoices(self.context, self.spec).options_text
        text = self._status or "  ·  ".join(filter(None, [self.spec.goal, options_text]))
        line_count = min(len(painter.wrap_text(text, theme.BODY, area.w)), 2)
        painter.draw_paragraph(text, area.center_region(area.w, line_count * _LINE_HEIGHT))

    def _list_games(self, selected_id: str) -> None:
        games = list(GAMES.values())
        self.specs = [game for game in games if not game.variant_of]
        self._preset_specs = [game for game in games if game.presets]
        self.spec = next((game for game in self.specs if game.id == selected_id), self.specs[0])

    def _push_mode(self, mode: str) -> None:
        modes = self.get_primary_modes() | self.get_secondary_modes()
        if mode not in modes:
            SetupChoices(self.context, self.spec).setup.require_reproducible()
        self.context.navigator.push(modes[mode]())

    def _open_puzzle(self, spec: GameSpec) -> None:
        self._cancel_loading()
        self.context.navigator.push(DailyScene(self.context, spec))

    def _open_lessons(self, path: Path | None = None) -> None:
        self._cancel_loading()
        self.context.navigator.push(LessonsScene(self.context, path))

    def _open_preset(self, spec: GameSpec, preset: Preset) -> None:
        self._cancel_loading()
        self.context.navigator.push(SetupScene(self.context, spec, "versus", preset))

    def _continue_playing(self) -> None:
        """Start the continuation's match, once the ledger has been read."""
        self._cancel_loading()
        if not self.progress_loader.is_current:
            self._deferred_action = self._continue_playing
        elif not (continuation := self.progress.continuation):
            self.open_mode("Play")
        elif (config := continuation.config).setup.spec.is_gym_game:
            self._load_env(config.setup.spec, partial(self._start_in_latest_env, config))
        else:
            self.context.navigator.push(create_game_scene(self.context, config))

    def _start_in_latest_env(self, config: MatchConfig) -> None:
        setup = Setup.from_spec(GAMES[config.setup.game], config.setup.rules, config.setup.pace)
        self.context.navigator.push(create_game_scene(self.context, replace(config, setup=setup)))

    def _load_env(self, spec: GameSpec, on_loaded: Callback) -> None:
        """Import and probe the env of `spec` in a thread, select it, and call `on_loaded`."""
        context = self.context
        self._status = status = f"Loading {spec.title}…"

        def probe_env() -> bool:
            latest_spec = refresh_game(spec)
            rules = SetupChoices(context, latest_spec).setup.rules
            latest_spec.action_space(rules)
            return latest_spec.is_reproducible(rules)

        def receive_result(result: bool | ArenaError) -> None:
            if self._status is not status:  # it was cancelled
                return
            self._status = ""
            if isinstance(result, ArenaError):
                context.notify(result)
                return
            (self._irreproducible_ids.discard if result else self._irreproducible_ids.add)(spec.id)
            self._list_games(spec.id)
            on_loaded()

        self.task_runner.run(probe_env, receive_result, receive_result)

    def _cancel_loading(self) -> None:
        self._status, self._deferred_action = "", None

    def _prompt_game_id(self) -> None:
        self.context.navigator.push(AddGamePrompt(self.context, self.select_game))

    def _confirm_quit(self) -> None:
        navigator = self.context.navigator
        navigator.push(Confirm(self.context, "Quit Kiko Arena?", "", "Quit", navigator.close))


def _draw_title(painter: LayoutPainter, area: Area) -> None:
    icon_rect = painter.to_pixels(area.take_left(area.h, 14))
    painter.surface.blit(load_sprite("icon", icon_rect.h, theme.PERSON), icon_rect)
    painter.draw_text("Kiko Arena", area.take_top(34).midleft, theme.HEADING, bold=True)
    painter.draw_text(_TAGLINE, area.midleft, theme.SMALL, theme.MUTED, width=area.w)
