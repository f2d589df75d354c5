"""Output of `arena games` and `arena recipes`."""

from collections import defaultdict
from collections.abc import Sequence

from game.catalog import GAMES, find_game, is_gym_name, remove_game
from game.cli.console import make_console, make_table, print_line
from game.core.errors import ArenaError
from game.core.rule_text import format_value
from game.runtime.shell_quoting import format_command
from game.services.training import RecipeInfo


def print_games() -> None:
    console = make_console()
    for spec in GAMES.values():
        console.print(f"{spec.id}: {spec.title}", style="bold")
        console.print(spec.goal)
        table = make_table("option", "kind", "default", "values", "meaning")
        for kind, declared_options in (
            ("rule", spec.rule_options),
            ("learner", spec.learner_options),
        ):
            for option in declared_options:
                default = format_value(option.default)
                table.add_row(option.name, kind, default, option.allowed_values, option.help)
        console.print(table if table.rows else "")
    print_line("Any Gymnasium env is a game too: gym:ID, gym:MODULE:ID or gym:FILE.py:CLASS.")


def add_game(name: str) -> None:
    if not is_gym_name(name):
        raise ArenaError(f"--add takes a gym: game, such as gym:Acrobot-v1, not {name!r:.60}.")
    spec = find_game(name)
    print_line(f"Added {spec.id}. Play it: {format_command('arena', 'play', spec.id)}")


def remove_listed_game(game_id: str) -> None:
    remove_game(game_id.strip())
    print_line(f"Removed {game_id.strip()} from the menu. Its scores and agents are kept.")


def print_recipes(recipes: Sequence[RecipeInfo]) -> None:
    console = make_console()
    for recipe in recipes:
        console.print(f"{recipe.name}: {recipe.about}", style="bold")
        settings = (
            f"{key}={','.join(map(str, value)) if isinstance(value, tuple) else str(value).lower()}"
            for key, value in recipe.settings.items()
        )
        console.print(" ".join(settings), end="\n\n")
    recipe_names: dict[str, dict[str, list[str]]] = defaultdict(dict)  # by key and description
    for recipe in recipes:
        for key, description in recipe.descriptions.items():
            recipe_names[key].setdefault(description, []).append(recipe.name)
    table = make_table("setting", "meaning")
    for key, names_by_description in sorted(recipe_names.items()):
        common, *others = sorted(names_by_description.items(), key=lambda item: -len(item[1]))
        exceptions = (f"In {', '.join(names)}: {description}" for description, names in others)
        table.add_row(key, "\n".join([common[0], *exceptions]))
    console.print(table)
