"""Output and prompts of `arena players`."""

from game.cli.console import make_console, make_table, print_line, require_confirmation
from game.cli.ledger import open_ledger
from game.core.errors import make_unknown_value_error
from game.core.formatting import format_count
from game.records.lesson_progress import transfer_step_records
from game.records.names import validate_player_name
from game.records.settings import Settings


def print_players() -> None:
    with open_ledger() as ledger:
        game_counts = ledger.get_game_counts()
    table = make_table("player", "games", numeric_columns=("games",))
    for name, game_count in game_counts.items():
        table.add_row(name, f"{game_count:,}")
    make_console().print(table if game_counts else "Nobody has played yet.")


def rename_player(old_name: str, new_name: str, confirmed: bool) -> None:
    new_name = validate_player_name(new_name)
    with open_ledger() as ledger:
        game_counts = ledger.get_game_counts()
        old_name = ledger.resolve_player(validate_player_name(old_name))
        if ledger.resolve_player(new_name) != old_name:  # otherwise only the letter case changes
            new_name = ledger.resolve_player(new_name)
        change = f"{old_name} to {new_name} in {_format_game_count(old_name, game_counts)}"
        question = f"Rename {change}?"
        if new_name in game_counts and new_name != old_name:
            existing_games = _format_game_count(new_name, game_counts)
            question += f" They will join {new_name}'s {existing_games} for good."
        require_confirmation(question, confirmed)
        ledger.rename_player(old_name, new_name)
        print_line(f"Renamed {change}.")
    transfer_step_records(old_name, new_name)
    Settings.load().replace_player(old_name, new_name)


def delete_player(name: str, confirmed: bool) -> None:
    with open_ledger() as ledger:
        name = ledger.resolve_player(name)
        target = f"{name} and their {_format_game_count(name, ledger.get_game_counts())}"
        require_confirmation(f"Delete {target} for good?", confirmed)
        ledger.delete_player(name)
        print_line(f"Deleted {target}.")
    transfer_step_records(name, None)
    Settings.load().replace_player(name)


def _format_game_count(name: str, game_counts: dict[str, int]) -> str:
    if name not in game_counts:
        raise make_unknown_value_error(
            "player", name, list(game_counts)[:20] or ["(there are none)"]
        )
    return format_count(game_counts[name], "game")
