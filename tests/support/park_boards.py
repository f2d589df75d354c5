"""Builds parks from diagrams: level rows separated by spaces."""

from game.park.spec import PARK

LEFT, RIGHT, UP, DOWN, DOWN_RIGHT, DOWN_LEFT, UP_LEFT, UP_RIGHT = range(8)
KAY = 8


def make_level_text(diagram):
    return "\n".join(diagram.split()) + "\n"


def make_park_simulation(level, *actions, seed=0, observation="board", **rules):
    """Return a simulation of `level`, a diagram or a built-in name, after `actions`."""
    level = make_level_text(level) if "D" in level else level
    simulation = PARK.make_simulation(
        PARK.rules({"level": level, **rules}), [{"observation": observation}]
    )
    simulation.reset(seed)
    for action in actions:
        simulation.step({0: action})
    return simulation


def format_board(simulation):
    return " ".join(str(simulation.get_state()).split())
