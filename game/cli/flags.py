"""Validates a command's flags, and resolves them to a game, its rules and a player."""

from collections.abc import Sequence
from typing import Any

import typer

from game.catalog import find_game
from game.core import options
from game.core.errors import ArenaError
from game.core.spec import GameSpec
from game.records.names import validate_player_name


def parse_pairs(pairs: Sequence[str] | None) -> dict[str, str]:
    return options.parse_pairs(pairs or ())


def group_pairs(pairs: Sequence[str] | None) -> dict[str, list[str]]:
    """Return every value of each key in `pairs`."""
    groups: dict[str, list[str]] = {}
    for pair in pairs or ():
        ((key, value),) = parse_pairs([pair]).items()
        groups.setdefault(key, []).append(value)
    return groups


def parse_training_options(
    spec: GameSpec, pairs: Sequence[str] | None, observation: str | None, reward: str | None
) -> dict[str, str]:
    """Return `pairs` with the options that `--observation` and `--reward` set."""
    reject_flags_unless(
        not spec.is_gym_game,
        "a built-in game. Wrap the env in a function, and train on gym:FILE.py:NAME",
        observation=observation,
        reward=reward,
    )
    return merge_flags(parse_pairs(pairs), observation=observation, reward=reward)


def merge_flags(values: dict[str, str], **flags: str | None) -> dict[str, str]:
    """Return `values` with the given `flags`, each of which sets the option of its name."""
    given_flags = {name: value.strip() for name, value in flags.items() if value is not None}
    for name, value in given_flags.items():
        if values.get(name, value) != value:
            raise typer.BadParameter(f"{name} is given twice, as {values[name]!r} and {value!r}.")
    return values | given_flags


def resolve_rules(
    game: str, pairs: Sequence[str] | None, pace: str | None = None
) -> tuple[GameSpec, dict[str, Any]]:
    """Return the spec of `game` and the rules that `pairs` selects, and validate `pace`."""
    spec = find_game(game)
    validate_pace(spec, pace)
    return spec, spec.rules(parse_pairs(pairs))


def resolve_seated_rules(
    game: str,
    pairs: Sequence[str] | None,
    pace: str | None,
    agents: Sequence[str],
    human_count: int,
) -> tuple[GameSpec, dict[str, Any]]:
    """Like `resolve_rules`, with a seat for each of `agents` and of `human_count` people."""
    spec, player_count = find_game(game), len(agents) + human_count
    validate_pace(spec, pace)
    if not spec.seat_option and len(agents) > 1:
        raise make_repeat_error("--agent", len(agents))
    rules = spec.rules(spec.fit_rules(parse_pairs(pairs), player_count))
    seat_count = spec.seat_count(rules)
    # With one seat, a person and an agent race on separate boards.
    if player_count > seat_count and (human_count, len(agents)) != (1, 1):
        raise typer.BadParameter(
            f"{player_count} players are too many: under these rules {spec.id} seats {seat_count}."
        )
    return spec, rules


def resolve_player(player: str | None) -> str:
    from game.records.settings import Settings

    return Settings.load().player if player is None else validate_player_name(player)


def reject_combinations(**flags: object) -> None:
    """Reject more than one of the mutually exclusive `flags`."""
    given_flags = [f"--{name}" for name, value in flags.items() if value]
    if len(given_flags) > 1:
        raise ArenaError(f"Give only one of {' and '.join(given_flags)}.")


def reject_flags_unless(condition: object, requirement: str, **flags: object) -> None:
    """Reject any of `flags` that is given while `condition` is false."""
    for name, value in flags.items():
        if not condition and value is not None and value is not False:
            flag = "--" + name.replace("_", "-")
            raise typer.BadParameter(f"{flag} has no effect without {requirement}.")


def validate_pace(spec: GameSpec, pace: str | None) -> None:
    reject_flags_unless(
        not spec.turn_based, f"a real-time game, and {spec.id} is turn-based", pace=pace
    )
    if pace == "":
        raise typer.BadParameter(f"--pace must be one of {', '.join(spec.paces)}.")


def make_repeat_error(flag: str, count: int) -> typer.BadParameter:
    hint = " `arena tournament` compares several agents." * (flag == "--agent")
    return typer.BadParameter(f"{flag} can be given only once, not {count} times.{hint}")
