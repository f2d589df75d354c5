"""The default key layout of a game that has its own view, derived from `View.controls`."""

from dataclasses import replace

from game.draw.key_labels import ARROW_LABELS, parse_key_label
from game.draw.key_layout import DIAGONALS, LETTERS_BY_ARROW, SPARE_KEYS, Command, KeyLayout
from game.draw.pad_layout import assign_pad_controls
from game.draw.view import View

SWITCH_PIECE = Command("Switch", ("tab",), "tab", name="tab")


def build_view_layout(view: View, is_turn_based: bool, player_count: int = 1) -> KeyLayout:
    """Return the layout for one or two players. Each command's `value` is its key in `controls`."""
    commands = _build_commands(view)
    if player_count == 1:
        return KeyLayout(assign_pad_controls(commands), is_turn_based)
    # The first player has WASD and the other default keys; the second, the arrows and spare keys.
    used_keys = {command.chord[0] for command in commands}
    spare_keys = (key for key in SPARE_KEYS if key not in used_keys)

    def move_to_seat(command: Command, seat: int) -> Command:
        key = command.chord[0]
        if seat == 0:
            key = LETTERS_BY_ARROW.get(key, key)
        elif key not in ARROW_LABELS:
            key = next(spare_keys, "")
        return replace(
            command,
            caption=f"Player {seat + 1}: {command.caption.lower()}",
            chord=(key,) if key else (),
            name=f"{seat + 1} {command.name}",
            seat=seat,
        )

    seat_commands = [
        move_to_seat(command, seat)
        for seat in range(player_count)
        for command in assign_pad_controls(commands, seat)
    ]
    return KeyLayout(tuple(seat_commands), is_turn_based, player_count=player_count)


def _build_commands(view: View) -> list[Command]:
    """Return a command for each key, captioned and ordered by the legend."""
    controls = view.controls
    groups = {
        key: caption.capitalize()
        for label, caption in controls.legend
        for key in parse_key_label(label)
        if key in controls.keys
    }
    directions = {key: key for key in ARROW_LABELS}
    directions |= DIAGONALS if DIAGONALS.keys() <= controls.keys.keys() else {}
    commands = []
    for key in dict.fromkeys([*groups, *controls.keys]):
        group, direction = groups.get(key, ""), directions.get(key, "")
        suffix = "" if list(groups.values()).count(group) == 1 else direction or key
        caption = f"{group} {suffix}".strip().capitalize()
        commands.append(Command(caption, (key,), key, group=group, name=key, direction=direction))
    has_pieces = type(view).get_pieces is not View.get_pieces
    return [*commands, SWITCH_PIECE] if has_pieces else commands
