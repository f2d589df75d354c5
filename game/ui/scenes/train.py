"""The screen that configures and starts a training run or behavior cloning."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from game.core.spec import GameSpec
from game.draw import labels, theme
from game.draw.layout import LINE_SPACING, Area, LayoutPainter
from game.records.setup import Setup
from game.ui.choices import SELECTOR_COLUMN_WIDTH, SetupChoices
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.scenes.training import TrainingScene
from game.ui.scenes.user_agents import UserAgentsScene
from game.ui.widgets.base import CustomWidget, Label, Widget
from game.ui.widgets.controls import Button, KeyBinding, Selector

DURATIONS_SECONDS = (30, 60, 120, 300, 600, 1800)
REWARD_VALUES = (-10.0, -5.0, -2.0, -1.0, -0.1, -0.01, 0.0, 0.01, 0.1, 1.0, 2.0, 5.0, 10.0)
# The values that are offered besides a recipe's own, by `--set` key.
HYPERPARAMETER_VALUES: dict[str, Sequence[Any]] = {
    "learning_rate": (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3),
    "gamma": (0.0, 0.5, 0.8, 0.9, 0.95, 0.99, 0.999),
    "entropy": (0.0, 0.001, 0.01, 0.1),
    "final_exploration": (0.0, 0.01, 0.1, 0.5),
    "least_epsilon": (0.0, 0.01, 0.1, 0.5),
    "population": (8, 24, 100),
    "layers": ((16,), (64,), (64, 64), (128, 128)),
    "masked": (False, True),
    "anneal": (False, True),
}
_GROUP_DESCRIPTIONS = {
    "Rewards": "What the agent is paid for. It learns to earn as much as it can.",
    "Learning": "How the agent explores, and how it learns from what it earns.",
    "Rules": "The game that the agent trains in.",
}
_TIME_DESCRIPTION = "You can stop at any point, and race what it has learned so far."
_MAX_ROW_HEIGHT, _ROW_GAP = 48, 6
_MAX_DESCRIPTION_LINE_COUNT = 4


class TrainScene(Scene):
    subtitle = "Train"

    def __init__(self, context: AppContext, spec: GameSpec) -> None:
        super().__init__(context)
        self.spec, self.title = spec, spec.title
        self._chosen_setup = SetupChoices(context, spec).setup
        # The options of a `gym:` game are chosen on the home screen.
        rules = self._chosen_setup.rules if spec.is_gym_game else None
        recipes = context.trainer.list_recipes(spec, rules)
        self.recipes = {recipe.name: recipe for recipe in recipes}
        self.recipe = next(iter(self.recipes.values()))
        self._setting_groups = self._get_setting_groups()
        self.duration_seconds = 60
        self.overrides: dict[str, Any] = {}
        self._can_clone = self._chosen_setup.seat_count == 1
        self._group = ""

    def get_key_bindings(self) -> list[KeyBinding]:
        return [
            KeyBinding("↑↓", "Move"),
            KeyBinding("←→", "Change"),
            KeyBinding("Enter", "Choose")
            if self.focus in ("Your agents", "Clone me")
            else KeyBinding("Enter", "Start", self._start_training),
            KeyBinding("Y", "Your agents", self._open_agents),
            *([KeyBinding("C", "Clone me", self._start_cloning)] if self._can_clone else []),
            self.back_binding,
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        buttons, groups = self._build_buttons(area), self._setting_groups
        row_count = 3 + max(map(len, groups.values()), default=0)
        row_height = min(_MAX_ROW_HEIGHT, (area.h - 24) / row_count - _ROW_GAP)
        widgets: list[Widget] = []

        def add_row(description: str, label: str, *arguments: Any, margin: float = 0) -> None:
            row = area.take_top(row_height, _ROW_GAP + margin)
            widgets.append(Selector(row.take_left(SELECTOR_COLUMN_WIDTH, 20), label, *arguments))
            color = theme.TEXT if label == (self.focus or "Recipe") else theme.MUTED
            widgets.append(CustomWidget(row, partial(_draw_description, description, color)))

        add_row(self.recipe.about, "Recipe", list(self.recipes), self.recipe.name, self._set_recipe)
        add_row(
            _TIME_DESCRIPTION,
            "Time",
            DURATIONS_SECONDS,
            self.duration_seconds,
            partial(setattr, self, "duration_seconds"),
            labels.format_duration,
            margin=24,
        )
        if groups:
            group = self._group if self._group in groups else next(iter(groups))
            set_group = partial(setattr, self, "_group")
            add_row(_GROUP_DESCRIPTIONS[group], "Settings for", list(groups), group, set_group)
            rule_labels = {option.name: option.label for option in self.spec.rule_options}
            for key, values in groups[group].items():
                add_row(
                    self.recipe.descriptions[key],
                    rule_labels.get(key) or key.replace("_", " ").capitalize(),
                    values,
                    self._get_value(key),
                    partial(self._set_value, key),
                    _format_value,
                )
        return [*widgets, *buttons]

    def _build_buttons(self, area: Area) -> list[Widget]:
        """Return the buttons and a caption, in rows that are removed from the bottom of `area`."""
        row = area.take_bottom(56, 8)
        start_area = row.take_left(SELECTOR_COLUMN_WIDTH, 20)
        agents_area, cloning_area = row.split_columns(2, 12)
        widgets: list[Widget] = [
            Button(start_area, "Start training", self._start_training, primary=True),
            Button(agents_area, "Your agents", self._open_agents),
        ]
        if self._can_clone:
            widgets.append(Button(cloning_area, "Clone me", self._start_cloning))
        player = labels.truncate_name(self.context.player)
        caption = {
            "Your agents": "See their scores and checkpoints, compare runs, rename or delete.",
            "Clone me": f"Train an agent to copy the stored games of {player}.",
        }.get(self.focus or "") or self._describe_changes()
        return [*widgets, Label(area.take_bottom(24, 4), caption, theme.SMALL, theme.AGENT)]

    def _describe_changes(self) -> str:
        changes = (f"{key}={_format_value(value)}" for key, value in self.overrides.items())
        return f"Changed: {', '.join(changes)}" if self.overrides else ""

    def _get_setting_groups(self) -> dict[str, dict[str, Sequence[Any]]]:
        """Return the values of each editable setting, by group and `--set` key."""
        rule_names = {option.name for option in self.spec.rule_options}
        defaults = {k: value for k, value in self.recipe.settings.items() if k not in rule_names}

        def list_values(key: str, values: Sequence[Any]) -> list[Any]:
            return sorted(
                {*filter(partial(self.recipe.is_valid_value, key), values), defaults[key]}
            )

        groups: dict[str, dict[str, Sequence[Any]]] = {
            "Rewards": {
                key: list_values(key, REWARD_VALUES) for key in defaults if key.endswith("_reward")
            },
            "Learning": {
                key: list_values(key, values)
                for key, values in HYPERPARAMETER_VALUES.items()
                if key in defaults
            },
            "Rules": {option.name: option.menu for option in self.spec.rule_options if option.menu},
        }
        return {name: settings for name, settings in groups.items() if settings}

    def _get_value(self, key: str) -> Any:
        return self.overrides.get(key, self.recipe.settings[key])

    def _set_value(self, key: str, value: Any) -> None:
        self.overrides[key] = value
        if value == self.recipe.settings[key]:
            del self.overrides[key]

    def _set_recipe(self, name: str) -> None:
        self.recipe, self.overrides = self.recipes[name], {}
        self._setting_groups = self._get_setting_groups()

    def _open_agents(self) -> None:
        self.context.navigator.push(UserAgentsScene(self.context, self._chosen_setup))

    def _start_training(self) -> None:
        context, spec = self.context, self.spec
        rules = {option.name: self._get_value(option.name) for option in spec.rule_options}
        setup = self._chosen_setup if spec.is_gym_game else Setup.from_spec(spec, rules)
        overrides = {**spec.get_canonical_rules(setup.rules)} if spec.is_gym_game else {}
        training = context.trainer.start_training(
            spec, self.recipe.name, overrides | self.overrides, self.duration_seconds, None
        )
        context.navigator.push(TrainingScene(context, setup, training))

    def _start_cloning(self) -> None:
        context = self.context
        training = context.trainer.start_cloning(self.spec, context.player, None)
        context.navigator.push(
            TrainingScene(context, self._chosen_setup, training, is_cloning=True)
        )


def _format_value(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value)) or "None"
    return labels.format_option_value(value)


def _draw_description(text: str, color: theme.Color, painter: LayoutPainter, row: Area) -> None:
    """Draw `text` centered vertically on `row`, which a long text may overflow."""
    line_count = min(len(painter.wrap_text(text, theme.SMALL, row.w)), _MAX_DESCRIPTION_LINE_COUNT)
    area = row.inflate(0, line_count * theme.SMALL * LINE_SPACING - row.h)
    painter.draw_paragraph(text, area, theme.SMALL, color)
