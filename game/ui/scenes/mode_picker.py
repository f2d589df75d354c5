"""A dialog that combines a game's modes, beside a preview of the resulting board."""

from game.draw import theme
from game.draw.layout import Area
from game.ui.choices import SELECTOR_COLUMN_WIDTH, SetupChoices
from game.ui.scene import Scene
from game.ui.widgets.base import Label, Panel, Widget
from game.ui.widgets.controls import CONTROL_HEIGHT, Button, KeyBinding
from game.ui.widgets.preview import RulesPreview


class ModePickerScene(Scene):
    is_dialog = True

    def __init__(self, choices: SetupChoices) -> None:
        super().__init__(choices.context)
        self.choices = choices
        self.preview = RulesPreview(self.task_runner)

    def get_key_bindings(self) -> list[KeyBinding]:
        return [
            KeyBinding("↑↓", "Move"),
            KeyBinding("←→", "Change"),
            KeyBinding("R", "All off", self.choices.reset_modes),
            KeyBinding("Enter", "Done", self.context.navigator.pop),
            self.back_binding,
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        box, setup = area.center_region(880, 560), self.choices.setup
        content = box.inset(28, 24)
        heading = Label(content.take_top(40, 8), "Modes", theme.HEADING, bold=True)
        column = content.take_left(SELECTOR_COLUMN_WIDTH, 28)
        button_area = column.take_bottom(CONTROL_HEIGHT, 8)
        selectors = self.choices.build_mode_selectors(column)
        help_texts = {o.label or o.name: o.help for o in self.choices.mode_options}
        help_text = help_texts.get(self.focus or selectors[0].label, "")
        sentence = help_text and f"{help_text[0].upper()}{help_text[1:]}."
        return [
            Panel(box),
            heading,
            *selectors,
            Label(column.inset(4, 8), sentence, color=theme.MUTED),
            Button(button_area, "Done", self.context.navigator.pop, primary=True),
            self.preview.build_widget(setup, ["human"] * setup.seat_count, theme.PANEL, content),
        ]
