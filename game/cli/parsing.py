"""Typer's command classes, with stricter parsing."""

from collections import Counter
from functools import partial
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from game.cli.flags import make_repeat_error
from game.cli.output import reserve_stdout


def enable_strict_parsing(app: typer.Typer) -> None:
    app.info.cls = StrictGroup
    for command in app.registered_commands:
        command.cls = StrictCommand


class StrictGroup(TyperGroup):
    """Rejects a repeated global flag."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _reject_repeats(self, ctx, args)
        _skip_unset_options(self, ctx)
        return super().parse_args(ctx, args)


class StrictCommand(TyperCommand):
    """Rejects a repeated flag, passes on the global --player, and reserves stdout for results."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if (player := ctx.parent.params["player"]) is not None:
            if not any(parameter.name == "player" for parameter in self.params):
                raise typer.BadParameter(f"--player has no effect on `arena {self.name}`.")
            args = ["--player", player, *args]
        _reject_repeats(self, ctx, args)
        _skip_unset_options(self, ctx)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with reserve_stdout():
            return super().invoke(ctx)


def _skip_unset_options(command: TyperCommand | TyperGroup, context: Any) -> None:
    """Typer validates even an unset option with Pydantic, whose import takes about 0.1 s."""

    def process_value(validate: Any, context: Any, value: Any) -> Any:
        return None if value is None else validate(context, value)

    for parameter in command.get_params(context):
        if not (parameter.required or parameter.multiple):
            vars(parameter)["process_value"] = partial(process_value, parameter.process_value)


def _reject_repeats(command: TyperCommand | TyperGroup, context: Any, args: list[str]) -> None:
    """Raise if `args` gives a flag or a KEY=VALUE key two values. The parser keeps the last."""
    values, _, occurrences = command.make_parser(context).parse_args(list(args))
    for parameter, count in Counter(occurrences).items():
        if (
            count > 1
            and isinstance(parameter, TyperOption)
            and not (parameter.multiple or parameter.is_flag)
        ):
            raise make_repeat_error(parameter.opts[0], count)
    first_values: dict[str, str] = {}
    for pair in (*values.get("option", ()), *values.get("changes", ())):
        key, _, value = (part.strip() for part in pair.partition("="))
        if (first_value := first_values.setdefault(key.lower(), value)) != value:
            raise typer.BadParameter(f"{key} is given twice, as {first_value!r} and {value!r}.")
