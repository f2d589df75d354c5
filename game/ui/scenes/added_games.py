"""The dialogs that set the options of an added Gymnasium game, and remove it."""

from game.catalog import remove_game
from game.core.spec import GameSpec
from game.ui.choices import SetupChoices
from game.ui.context import AppContext
from game.ui.scenes.dialogs import Confirm, Prompt
from game.ui.widgets.base import Callback


def prompt_options(context: AppContext, spec: GameSpec) -> None:
    choices = SetupChoices(context, spec)

    def validate_text(text: str) -> str:
        choices.parse_options(text)
        return text

    names = ", ".join(option.name for option in spec.rule_options)
    hint = f"Type name=value pairs, or nothing for the defaults. Names: {names}."
    title = f"Options of {spec.title}"
    context.navigator.push(
        Prompt(context, title, validate_text, choices.set_options_text, choices.options_text, hint)
    )


def confirm_removal(context: AppContext, spec: GameSpec, on_removed: Callback) -> None:
    def remove_confirmed_game() -> None:
        remove_game(spec.id)
        on_removed()

    detail = f"{spec.title} leaves the menu. Its scores and agents return if you add it again."
    context.navigator.push(
        Confirm(
            context, "Remove this game?", detail, "Remove", remove_confirmed_game, destructive=True
        )
    )
