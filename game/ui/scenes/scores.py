"""The scores screen: the leaderboard, recent games and rating graph of each setup."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from game.analysis.leaderboard import Standing, get_leaderboard, list_setups
from game.core.spec import GameSpec
from game.draw import labels, theme
from game.draw.layout import Area
from game.records import export
from game.records.ledger import Result
from game.records.setup import Setup
from game.runtime.files import find_unused_path
from game.runtime.paths import get_data_directory
from game.ui.choices import SetupChoices
from game.ui.context import AppContext
from game.ui.play.ratings_loader import RatingsLoader
from game.ui.scene import Scene
from game.ui.scenes.compare import CompareScene
from game.ui.scenes.review import ReviewScene
from game.ui.scenes.start import create_replay_scene
from game.ui.widgets.base import Widget
from game.ui.widgets.controls import KeyBinding, Selector, take_control_row
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row
from game.ui.widgets.rating_graph import RatingGraph

TABS = LEADERBOARD, RECENT_GAMES, RATING = "Leaderboard", "Recent games", "My rating"
MAX_RECENT_GAMES = 500

_COLUMNS_BY_TAB = {
    LEADERBOARD: [
        Column("#", 0.5, numeric=True),
        Column("Player", 3.5, badged=True),
        Column("", 1),
        Column("Best", 1.7, numeric=True),
        Column("Mean", 1.2, numeric=True),
        Column("Games", 1.2, numeric=True),
        Column("Won–drawn–lost", 2.1, numeric=True),
    ],
    RECENT_GAMES: [
        Column("When", 2),
        Column("Player", 2.6, badged=True),
        Column("Score", 1.7, numeric=True),
        Column("Ending", 3.4),
        Column("", 1.3),
    ],
}


class ScoresScene(Scene):
    title = "Scores"
    max_width = 960

    def __init__(self, context: AppContext, spec: GameSpec) -> None:
        super().__init__(context)
        self.setup = SetupChoices(context, spec).setup
        self.setups = [self.setup]
        self.tab = LEADERBOARD
        self.cursor = Cursor()
        self.rows: list[Row] = []
        self.ratings_loader = RatingsLoader(
            context.ledger, context.agent_provider, self.task_runner
        )
        self._is_replayable = False
        with context.report_errors():
            stored = list_setups(context.ledger)
            self.setup = next((setup for setup in stored if setup.game == spec.id), self.setup)
            self.setups = stored if self.setup in stored else [self.setup, *stored]

    def on_show(self) -> None:
        ledger, self.rows = self.context.ledger, []
        self._is_replayable = False
        self.ratings_loader.cancel()
        if self.tab == RATING:
            self.ratings_loader.request(self.setup)
        elif self.tab == LEADERBOARD:
            standings = get_leaderboard(ledger, self.setup)
            self.rows = [self._build_standing_row(standing) for standing in standings]
        else:
            results = ledger.get_results(self.setup, limit=MAX_RECENT_GAMES)
            self.rows = [self._build_result_row(result) for result in results]
        self._is_replayable = bool(self.rows) and self.setup.is_replayable

    def on_close(self) -> None:
        self.ratings_loader.cancel()

    def update(self, elapsed_seconds: float) -> bool:
        return self.ratings_loader.poll(elapsed_seconds)

    def get_key_bindings(self) -> list[KeyBinding]:
        bindings, index = [KeyBinding("←↑↓→", "Move")], self.cursor.index
        if self.rows and self._is_replayable:
            bindings.append(
                KeyBinding(
                    "Enter", "Replay", partial(self._open_result, create_replay_scene, index)
                )
            )
        if self.rows and self.setup.spec.oracle and self.rows[index].kind == "human":
            bindings.append(
                KeyBinding("V", "Review", partial(self._open_result, ReviewScene, index))
            )
        tab, caption = (LEADERBOARD,) * 2 if self.tab == RATING else (RATING, "Rating graph")
        bindings.append(KeyBinding("G", caption, partial(self._show_tab, self.setup, tab)))
        if self.setup.seat_count == 1:
            bindings.append(KeyBinding("C", "Compare", self._open_comparison))
        if self.rows:
            bindings += [
                KeyBinding("X", "Save CSV", partial(self._export_scores, export.write_csv, ".csv")),
                KeyBinding("J", "JSON", partial(self._export_scores, export.write_json, ".json")),
            ]
        return [*bindings, self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        setup_row, tab_row = take_control_row(area), take_control_row(area)
        area.take_top(8)
        return [
            Selector(
                setup_row,
                "Game and rules",
                self.setups,
                self.setup,
                partial(self._show_tab, tab=self.tab),
            ),
            Selector(
                tab_row,
                "Show",
                TABS,
                self.tab,
                partial(self._show_tab, self.setup),
            ),
            self._build_graph(area) if self.tab == RATING else self._build_table(area),
        ]

    def _build_table(self, area: Area) -> ListBox:
        empty_text = "No finished games here yet. Play one, and its score will be the first."
        open_replay = partial(self._open_result, create_replay_scene)
        columns = _COLUMNS_BY_TAB[self.tab]
        return ListBox(area, columns, self.rows, self.cursor, open_replay, empty_text)

    def _build_graph(self, area: Area) -> Widget:
        loader, context = self.ratings_loader, self.context
        if not (report := loader.ratings):
            progress = f" {loader.progress:.0%}" if loader.progress else ""
            return ListBox(area, [], [], Cursor(), None, loader.error or f"Loading…{progress}")
        for name, rating in report.player_ratings.items():
            if context.is_player(name):
                return RatingGraph(area, self.setup.game, name, rating, report.agent_infos)
        empty_text = "You have no rating here yet. Every round of Versus or Quick match is rated."
        return ListBox(area, [], [], Cursor(), None, empty_text)

    def _show_tab(self, setup: Setup, tab: str) -> None:
        self.setup, self.tab, self.cursor = setup, tab, Cursor()
        self.on_show()

    def _build_standing_row(self, standing: Standing) -> Row:
        is_current_player = standing.kind == "human" and self.context.is_player(standing.player)
        outcome_counts = standing.wins, standing.draws, standing.losses
        cells = [
            str(standing.rank),
            standing.label,
            "you" if is_current_player else "agent" if standing.kind == "agent" else "",
            self._format_result(standing.best_score, standing.best_moves),
            labels.format_mean(standing.mean_score),
            f"{standing.game_count:,}",
            "{}–{}–{}".format(*outcome_counts) if any(outcome_counts) else "",
        ]
        return Row(
            cells,
            standing.kind,
            theme.PERSON if is_current_player else theme.TEXT,
            standing.best_id,
        )

    def _build_result_row(self, result: Result) -> Row:
        outcome = result.outcome
        is_scored = outcome.ending not in self.setup.spec.unscored_endings
        cells = [
            f"{datetime.fromisoformat(result.played_at).astimezone():%d %b %H:%M}",
            result.player,
            self._format_result(outcome.score, outcome.moves)
            if is_scored
            else labels.format_outcome_score(self.setup.spec, outcome),
            labels.format_ending(self.setup.spec, outcome.ending),
            "assisted" if result.assisted else result.verdict or "",
        ]
        return Row(cells, result.kind, theme.TEXT if result.ranked else theme.MUTED, result.id)

    def _format_result(self, score: float, moves: int) -> str:
        return labels.format_result(self.setup.spec, self.setup.full_rules, score, moves)

    def _open_result(self, create_scene: Callable[..., Scene], row_index: int) -> None:
        replay, player_index = self.context.ledger.locate_result(self.rows[row_index].id)
        self.context.navigator.push(create_scene(self.context, replay, player_index))

    def _open_comparison(self) -> None:
        self.setup.require_current_rules()
        setup = Setup.from_spec(self.setup.spec, self.setup.rules, self.setup.pace)
        self.context.navigator.push(CompareScene(self.context, setup))

    def _export_scores(self, write_file: Callable[..., None], suffix: str) -> None:
        context, setup = self.context, self.setup
        path = find_unused_path(
            get_data_directory() / "exports" / f"{setup.spec.file_id}-scores{suffix}"
        )
        self.task_runner.run(
            partial(write_file, context.ledger, path, setup),
            lambda _: context.notify(f"Saved as {path}"),
        )
