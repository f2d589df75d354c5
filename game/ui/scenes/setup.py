"""The setup screen: selects the rules and the players before a match."""

from functools import partial
from typing import Literal

from game.analysis.ladder import needs_measurement
from game.analysis.ratings import Rating, format_rating
from game.control.opponents import (
    get_beaten_agents,
    list_compatible_agents,
    select_next_opponent,
    select_strongest_agent,
)
from game.control.saved_levels import load_level_menu
from game.control.series import MatchConfig
from game.core.errors import ArenaError
from game.core.spec import GameSpec, Preset
from game.core.urls import EXAMPLE_URL, abbreviate_url, validate_url
from game.draw import labels, theme
from game.draw.layout import Area
from game.records.challenge import get_daily_seed
from game.records.ledger import Result
from game.records.names import validate_player_name
from game.services.agents import AgentInfo
from game.ui.agent_text import format_modes
from game.ui.choices import SELECTOR_COLUMN_WIDTH, SetupChoices
from game.ui.context import AppContext
from game.ui.play.ratings_loader import RatingsLoader
from game.ui.play.score_loader import ScoreLoader
from game.ui.scene import Scene
from game.ui.scenes.agent_card import AgentCardScene
from game.ui.scenes.dialogs import Prompt
from game.ui.scenes.editor import EditorScene
from game.ui.scenes.keys import KeysScene
from game.ui.scenes.mode_picker import ModePickerScene
from game.ui.scenes.scores import ScoresScene
from game.ui.scenes.start import create_game_scene
from game.ui.scenes.train import TrainScene
from game.ui.widgets.base import Label, Widget
from game.ui.widgets.controls import Button, Field, KeyBinding, Selector, take_control_row
from game.ui.widgets.ladder import AgentProfile, Ladder
from game.ui.widgets.preview import RulesPreview

type Mode = Literal["play", "watch", "versus"]

COMPACT_GOAL_HEIGHT = 56  # two lines, if the selectors need the rest of the column
LADDER_HEIGHT = 336  # eight rows, in each of two columns
MAX_PREVIEW_SIDE = 288  # beside an agent's profile
MAX_MODE_SUMMARY_LENGTH = 20
MAX_AGENT_SELECTORS = 2  # more agents share one, below a selector of the seat
ROUND_COUNTS = (1, 3, 5, 7, 9)
# The number of human players in a multiplayer game; agents fill the other seats. The labels are
# stored in settings.json, so they must not change.
HUMAN_COUNTS = {"You and an agent": 1, "Two people": 2, "Two agents": 0}
PAIRINGS = list(HUMAN_COUNTS)
_CROWD_PAIRINGS = ("Agents only", "You and agents", "Us and agents")  # by human count
NEW_SEED, DAILY_SEED, GHOST_SEED = "New each game", "Today's", "Ghost of my best"
MODES_LABEL, SECOND_PLAYER_LABEL = "Modes", "Player two"
_URL_TEXT = "A bot that plays over HTTP."


class ModesField(Field):
    """Opens its editor with the left and right keys too, which change the neighboring rows."""

    def handle_key(self, key: str) -> bool:
        return super().handle_key("enter" if key in ("left", "right") else key)


class SetupScene(Scene):
    def __init__(
        self, context: AppContext, spec: GameSpec, mode: Mode, preset: Preset | None = None
    ) -> None:
        super().__init__(context)
        self.spec, self.mode = spec, mode
        self.choices = SetupChoices(context, spec, preset)
        self.setup = self.choices.setup
        self.title = preset.title if preset and preset.rules else spec.title
        self.subtitle = "" if self._is_multiplayer else mode.capitalize()
        self.agent_infos: list[AgentInfo] = []
        self.beaten_agents: set[str] = set()
        self.personal_best: Result | None = None
        self.ratings_loader = RatingsLoader(
            context.ledger, context.agent_provider, self.task_runner
        )
        self.score_loader = ScoreLoader(context.agent_provider)
        self._is_reproducible = spec.is_reproducible(self.setup.rules)
        self.preview = RulesPreview(self.task_runner)
        self._is_loading_levels = self._is_start_pending = False
        self._stored_player_name = context.player  # in the ledger's spelling
        self._selected_agents: dict[int, str] = {}  # explicit selections, by index in `agents`
        self._edited_index = 0  # in `agents`, while they share a selector

    @property
    def human_count(self) -> int:
        if self._is_multiplayer:
            return HUMAN_COUNTS[self.choices.get_value("pairing", PAIRINGS, PAIRINGS[0])]
        return int(self.mode != "watch")

    @property
    def player_count(self) -> int:
        """The seat count, or 2 for a race in a single-seat game."""
        return max(self.setup.seat_count, 2 if self.mode == "versus" else 1)

    @property
    def agents(self) -> list[str]:
        """The names of the agents that will play. An incompatible selection uses the default."""
        infos, agent_count = self.agent_infos, self.player_count - self.human_count
        default = (
            select_next_opponent(infos, self.beaten_agents)
            if self.human_count
            else select_strongest_agent(infos)
        )
        names = [self._selected_agents.get(index, default) for index in range(agent_count)]
        return [name if name in list_compatible_agents(infos) else default for name in names]

    @property
    def rating(self) -> Rating | None:
        report = self.ratings_loader.ratings if self.mode == "versus" else None
        return report.player_ratings.get(self._stored_player_name) if report else None

    @property
    def _is_multiplayer(self) -> bool:
        return self.setup.seat_count > 1

    @property
    def _round_counts(self) -> list[int]:
        return sorted({*ROUND_COUNTS, self.spec.rounds})

    @property
    def _seed_modes(self) -> list[str]:
        if not self._is_reproducible:
            return [NEW_SEED]
        return [NEW_SEED, DAILY_SEED, *([GHOST_SEED] if self.personal_best else [])]

    def on_show(self) -> None:
        if self.spec.level_format:
            self._is_loading_levels = True
            self.task_runner.run(
                partial(load_level_menu, self.spec), self._receive_levels, self._handle_level_error
            )
        self._load_setup()

    def _load_setup(self) -> None:
        context, self.setup = self.context, self.choices.setup
        self.score_loader.cancel()
        self._set_agent_infos(context.agent_provider.list_agents(self.spec, self.setup.rules))
        self._is_reproducible = self.spec.is_reproducible(self.setup.rules)
        if self.mode != "play" or self._is_multiplayer:  # the ladder is visible
            self.ratings_loader.request(self.setup)
        self._stored_player_name = context.ledger.resolve_player(context.player)
        self._load_beaten_agents()
        self.personal_best = context.ledger.get_personal_best(self.setup, context.player)

    def _set_agent_infos(self, infos: list[AgentInfo]) -> None:
        """Set `agent_infos` to the local agents of `infos`, then the URLs that the user gave."""
        urls = self.context.bot_urls if self.spec.http_protocol else []
        self.agent_infos = [
            *(self.score_loader.apply_score(self.setup, i) for i in infos if i.name not in urls),
            *(AgentInfo(url, _URL_TEXT, is_shipped=False, tagline=_URL_TEXT) for url in urls),
        ]

    def on_close(self) -> None:
        self.ratings_loader.cancel()
        self.score_loader.cancel()

    def update(self, elapsed_seconds: float) -> bool:
        self._sync_setup()
        if self._is_start_pending and not self._is_loading_levels:
            self._start_match()
            return True
        if has_changed := self.ratings_loader.poll(elapsed_seconds):
            self.context.notify(self.ratings_loader.error)
            if report := self.ratings_loader.ratings:
                self._set_agent_infos(report.agent_infos or self.agent_infos)  # empty if unrated
                self._load_beaten_agents()
                self.score_loader.request(self.setup, self.agent_infos)
        if self.score_loader.poll(elapsed_seconds):
            self._set_agent_infos(self.agent_infos)
            return True
        return has_changed

    def on_key_down(self, key: str) -> None:
        self._sync_setup()
        super().on_key_down(key)

    def get_key_bindings(self) -> list[KeyBinding]:
        context, spec, push = self.context, self.spec, self.context.navigator.push
        bindings = [
            KeyBinding("↑↓", "Move"),
            KeyBinding("←→", "Change"),
            KeyBinding("Enter", "Choose")
            if self.focus in (MODES_LABEL, SECOND_PLAYER_LABEL)  # Enter opens a field's editor
            else KeyBinding("Enter", "Start", self._start_match),
        ]
        if self.player_count > self.human_count:
            bindings.append(KeyBinding("I", "Agent card", self._open_agent_card))
            if spec.http_protocol:
                bindings.append(KeyBinding("U", "Add URL", self._prompt_url))
        if self.human_count:
            bindings.append(KeyBinding("K", "Keys", self._open_keys))
        if spec.level_format:
            bindings.append(KeyBinding("E", "Editor", lambda: push(EditorScene(context, spec))))
        if spec.variant_of:  # a variant has no card on the home screen
            if context.trainer.list_recipes(spec):
                bindings.append(KeyBinding("T", "Train", lambda: push(TrainScene(context, spec))))
            bindings.append(KeyBinding("L", "Scores", lambda: push(ScoresScene(context, spec))))
        return [*bindings, self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        spec, column = self.spec, area.take_left(SELECTOR_COLUMN_WIDTH, 24)
        start_button = Button(column.take_bottom(56, 8), "Start", self._start_match, primary=True)
        status = Label(column.take_bottom(28), self._format_player_status(), color=theme.MUTED)
        bounds = column.copy()
        goal = Label(column.take_top(104, 8), spec.describe_goal(self.setup.rules))
        widgets: list[Widget] = [
            *self._build_player_controls(column),
            *self.choices.build_rule_selectors(column),
        ]
        if mode_options := self.choices.mode_options:
            rules = self.setup.rules
            names = [o.name for o in mode_options if o.name in spec.list_modes(rules)]
            summary = format_modes(spec, rules, names)
            if names[1:] and len(summary) > MAX_MODE_SUMMARY_LENGTH:
                summary = f"{len(names)} modes"
            row = take_control_row(column)
            widgets.append(ModesField(row, MODES_LABEL, self._open_modes, summary or "None"))
        build_selector = partial(self.choices.build_selector, column)
        if self.human_count and spec.paces:
            widgets.append(build_selector("pace", "Pace", list(spec.paces), spec.default_pace))
        if self.player_count > 1:
            widgets.append(build_selector("rounds", "Best of", self._round_counts, spec.rounds))
        if self.mode == "play" and len(self._seed_modes) > 1:
            widgets.append(build_selector("seed", "Seed", self._seed_modes, NEW_SEED, str))
        if widgets and widgets[-1].area.bottom > status.area.bottom:
            goal.area = bounds.take_top(COMPACT_GOAL_HEIGHT, 4)
            for widget, row in zip(widgets, bounds.split_rows(len(widgets), 4), strict=True):
                widget.area = row
        return [goal, *widgets, status, start_button, *self._build_side(area)]

    def _build_side(self, area: Area) -> list[Widget]:
        """Return the preview and, if an agent plays, its profile and the ladder."""
        kinds = ["human"] * self.human_count + ["agent"] * len(self.agents)
        build_preview = partial(self.preview.build_widget, self.setup, kinds, theme.FRAME)
        if not self.agents:
            return [build_preview(area)]
        top = area.take_top(min(area.h - LADDER_HEIGHT - 16, MAX_PREVIEW_SIDE), 16)
        preview_area = top.take_right(min(top.h, top.w * 0.45), 16)
        agent = self._get_edited_agent()
        return [
            build_preview(preview_area),
            AgentProfile(
                top, self.setup, agent, agent.name in self.beaten_agents, self._open_agent_card
            ),
            Ladder(
                area,
                self.spec,
                self.agent_infos,
                agent.name,
                partial(self._select_agent, self._get_edited_index()),
                self.beaten_agents,
                self._format_score_title(),
            ),
        ]

    def _build_player_controls(self, column: Area) -> list[Widget]:
        widgets: list[Widget] = []
        if self._is_multiplayer:
            widgets.append(
                self.choices.build_selector(
                    column, "pairing", "Players", PAIRINGS, PAIRINGS[0], self._format_pairing
                )
            )
        names = list_compatible_agents(self.agent_infos)
        selectors = list(enumerate(self._label_agents().items()))
        if len(selectors) > MAX_AGENT_SELECTORS:
            index = self._get_edited_index()
            selectors = [(index, ("Agent", self.agents[index]))]
            widgets.append(
                Selector(
                    take_control_row(column),
                    "Seat",
                    range(len(self.agents)),
                    index,
                    self._set_edited_index,
                    lambda index: f"{self.human_count + index + 1} of {self.player_count}",
                )
            )
        for index, (label, name) in selectors:
            on_change = partial(self._select_agent, index)
            row = take_control_row(column)
            widgets.append(Selector(row, label, names, name, on_change, abbreviate_url))
        if self.human_count > 1:
            name = self.context.settings.second_player
            widgets.append(
                Field(
                    take_control_row(column), SECOND_PLAYER_LABEL, self._prompt_second_player, name
                )
            )
        return widgets

    def _format_pairing(self, pairing: str) -> str:
        return _CROWD_PAIRINGS[HUMAN_COUNTS[pairing]] if self.player_count > 2 else pairing

    def _label_agents(self) -> dict[str, str]:
        """Return the name of each agent, keyed by the label of its selector."""
        match self.agents:
            case [name]:
                return {"Opponent" if self.human_count else "Agent": name}
            case [first, second]:
                return {"First agent": first, "Second agent": second}
            case names:
                return {f"Agent {number}": name for number, name in enumerate(names, 1)}

    def _get_edited_index(self) -> int:
        """Return the index in `agents` of the focused agent selector, or else of the last one."""
        selector_labels = list(self._label_agents())
        if len(selector_labels) > MAX_AGENT_SELECTORS:
            return min(self._edited_index, len(selector_labels) - 1)
        label = self.focus if self.focus in selector_labels else selector_labels[-1]
        return selector_labels.index(label)

    def _set_edited_index(self, index: int) -> None:
        self._edited_index = index

    def _get_edited_agent(self) -> AgentInfo:
        name = self.agents[self._get_edited_index()]
        return next(info for info in self.agent_infos if info.name == name)

    def _format_score_title(self) -> str:
        loader = self.ratings_loader
        if not loader.ratings and needs_measurement(self.spec, self.setup.rules, self.agent_infos):
            return "Not measured" if loader.error else f"Measuring… {loader.progress:.0%}"
        if all(info.score is None for info in self.agent_infos):
            return ""
        if self.spec.rating_unit:
            return self.spec.rating_unit.capitalize()
        is_sprint = any(info.sprint_moves for info in self.agent_infos)
        return f"Mean {'moves' if is_sprint else 'score'} and rating"

    def _format_player_status(self) -> str:
        if self.rating and self.human_count:
            return f"Your rating: {format_rating(self.rating)}"
        if self.personal_best and not self._is_multiplayer:
            spec, score = self.spec, self.personal_best.score
            moves = spec.get_sprint_moves(self.setup.rules, score, self.personal_best.outcome.moves)
            if moves is not None:
                return f"Your best: {moves:,} moves"
            return f"Your best: {labels.format_score(spec, score)} {spec.get_score_unit(score)}"
        return ""

    def _load_beaten_agents(self) -> None:
        ledger, player = self.context.ledger, self.context.player
        self.beaten_agents = get_beaten_agents(ledger, self.setup, player, self.agent_infos)

    def _select_agent(self, index: int, name: str) -> None:
        if reason := next(info.incompatibility for info in self.agent_infos if info.name == name):
            raise ArenaError(f"{name} cannot play here: {reason.rstrip('.')}.")
        self._selected_agents[index] = name

    def _prompt_second_player(self) -> None:
        context = self.context
        context.navigator.push(
            Prompt(
                context,
                "Who is player two?",
                validate_player_name,
                lambda name: context.update_settings(second_player=name),
                context.settings.second_player,
            )
        )

    def _prompt_url(self) -> None:
        add_url, hint = partial(self._add_url, self._get_edited_index()), f"Such as {EXAMPLE_URL}"
        self.context.navigator.push(
            Prompt(self.context, "What is the bot's URL?", validate_url, add_url, hint=hint)
        )

    def _add_url(self, index: int, url: str) -> None:
        if url not in self.context.bot_urls:
            self.context.bot_urls.append(url)
        self._set_agent_infos(self.agent_infos)
        self._select_agent(index, url)

    def _open_keys(self) -> None:
        scene = KeysScene(self.context, self.setup, lambda _: None, self.human_count)
        self.context.navigator.push(scene)

    def _open_agent_card(self) -> None:
        scene = AgentCardScene(self.context, self.setup, self._get_edited_agent())
        self.context.navigator.push(scene)

    def _open_modes(self) -> None:
        self.context.navigator.push(ModePickerScene(self.choices))

    def _receive_levels(self, menu: dict[str, dict[str, str]]) -> None:
        self.choices.extra_values, self._is_loading_levels = menu, False
        self._sync_setup()

    def _handle_level_error(self, error: ArenaError) -> None:
        self.context.notify(error)
        self._is_loading_levels = self._is_start_pending = False

    def _sync_setup(self) -> None:
        if self.choices.setup != self.setup:
            self._load_setup()

    def _start_match(self) -> None:
        # The stored level may be a saved one, which is offered only once the levels have loaded.
        self._is_start_pending = self._is_loading_levels and self.choices.has_unlisted_value
        if self._is_start_pending:
            return
        self._sync_setup()
        context, get_value = self.context, self.choices.get_value
        seed_mode = get_value("seed", self._seed_modes, NEW_SEED) if self.mode == "play" else None
        round_count = get_value("rounds", self._round_counts, self.spec.rounds)
        config = MatchConfig(
            self.setup,
            (context.player, context.settings.second_player)[: self.human_count],
            tuple(self.agents),
            round_count if self.player_count > 1 else 1,
            get_daily_seed() if seed_mode == DAILY_SEED else None,
        )
        if seed_mode == GHOST_SEED and self.personal_best:
            replay, player_index = context.ledger.locate_result(self.personal_best.id)
            config = MatchConfig.from_ghost(replay, player_index, context.player)
        self.ratings_loader.cancel()  # frees the CPU for the match; `on_show` restarts it
        self.score_loader.cancel()
        context.navigator.push(create_game_scene(context, config))
