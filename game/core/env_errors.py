"""The error of a Gymnasium env, which ends only the current game."""

from game.core.errors import ArenaError


class EnvError(ArenaError):
    """An env raised an exception or broke Gymnasium's API. `__notes__` has any traceback."""

    location = ""  # where it failed, if the message states that
