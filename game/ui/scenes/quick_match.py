"""The dialog that starts a match against the agent whose rating is nearest to the player's."""

from game.analysis.rating_report import RatingReport
from game.analysis.ratings import Rating, format_rating
from game.catalog import GAMES
from game.control.opponents import get_beaten_agents, select_quick_match
from game.control.progress import replace_opponent
from game.control.series import MatchConfig
from game.core.spec import GameSpec
from game.draw import theme
from game.draw.layout import Area
from game.services.agents import AgentInfo
from game.ui.choices import SetupChoices
from game.ui.context import AppContext
from game.ui.play.ratings_loader import RatingsLoader
from game.ui.scene import Scene
from game.ui.scenes.start import create_game_scene
from game.ui.widgets.base import Label, Panel, Widget
from game.ui.widgets.controls import CONTROL_HEIGHT, Button, KeyBinding, Selector
from game.ui.widgets.opponent import OpponentCard


class QuickMatchScene(Scene):
    """Offers a game, and the presets of it and of its variants."""

    is_dialog = True
    focus = "Game"

    def __init__(self, context: AppContext, spec: GameSpec) -> None:
        super().__init__(context)
        self.setups = {spec.title: SetupChoices(context, spec).setup} | {
            preset.title: SetupChoices(context, game, preset).setup
            for game in GAMES.values()
            if spec.id in (game.id, game.variant_of)
            for preset in game.presets
        }
        self.selected_title = spec.title
        self.opponent: AgentInfo | None = None  # None while the ratings load
        self.rating: Rating | None = None
        self._should_start = False  # once the opponent is known
        self._loader = RatingsLoader(context.ledger, context.agent_provider, self.task_runner)

    @property
    def is_loading(self) -> bool:
        return not (self.opponent or self._loader.error)

    def on_show(self) -> None:
        self._select_setup(self.selected_title)

    def on_close(self) -> None:
        self._loader.cancel()

    def update(self, elapsed_seconds: float) -> bool:
        has_changed = self._loader.poll(elapsed_seconds)
        if has_changed and (report := self._loader.ratings):
            self._select_opponent(report)
            if self._should_start:
                self._start_match()
        return has_changed

    def get_key_bindings(self) -> list[KeyBinding]:
        return [
            *([KeyBinding("←→", "Change")] if len(self.setups) > 1 else []),
            KeyBinding("Enter", "Start", self._start_match),
            self.back_binding,
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        box, setup = area.center_region(600, 440), self.setups[self.selected_title]
        content, titles = box.inset(32, 28), list(self.setups)
        left, right = content.take_bottom(CONTROL_HEIGHT, 12).split_columns(2, 16)
        heading = Label(content.take_top(40, 12), "Quick match", theme.HEADING, bold=True)
        row = content.take_top(CONTROL_HEIGHT, 6)
        rule_text = setup.description[:1].upper() + setup.description[1:]
        rules = Label(content.take_top(24, 16), rule_text, theme.SMALL, theme.MUTED)
        card_area = content.take_top(96, 20)
        return [
            Panel(box),
            heading,
            Selector(row, "Game", titles, self.selected_title, self._select_setup),
            rules,
            OpponentCard(card_area, setup.game, self.opponent)
            if self.opponent
            else Label(card_area, self._describe_loading()),
            Label(content, self._describe_rating(), color=theme.MUTED),
            Button(left, "Cancel", self.context.navigator.pop),
            Button(right, "Start", self._start_match, primary=True),
        ]

    def _describe_loading(self) -> str:
        progress = f" {self._loader.progress:.0%}" if self._loader.progress else ""
        return self._loader.error or f"Finding an opponent…{progress}"

    def _describe_rating(self) -> str:
        if self.rating:
            return f"Nearest to your rating of {format_rating(self.rating)}."
        return "You have no rating here yet." if self.opponent else ""

    def _select_setup(self, title: str) -> None:
        self.selected_title, self.opponent, self.rating = title, None, None
        self._should_start = False
        self._loader.request(self.setups[title], delay_seconds=0)

    def _select_opponent(self, report: RatingReport) -> None:
        context, setup = self.context, self.setups[self.selected_title]
        # The report of an irreproducible env lists no agents.
        agents = report.agent_infos or context.agent_provider.list_agents(setup.spec, setup.rules)
        self.rating = report.player_ratings.get(context.ledger.resolve_player(context.player))
        beaten_names = get_beaten_agents(context.ledger, setup, context.player, agents)
        name = select_quick_match(agents, self.rating, beaten_names)
        self.opponent = next(agent for agent in agents if agent.name == name)

    def _start_match(self) -> None:
        self._should_start = True
        if self.opponent:
            context, setup = self.context, self.setups[self.selected_title]
            config = MatchConfig(setup, (context.player,), round_count=setup.spec.rounds)
            scene = create_game_scene(context, replace_opponent(config, self.opponent.name))
            context.navigator.replace(scene)
