"""A game that another engine played, as `GameSpec.log_format` reads it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from game.core.options import Options
from game.core.player import Action


class GameLog(NamedTuple):
    rules: Options  # under which `joint_actions` reproduce the game, on any seed
    names: Sequence[str]  # by seat; untrusted text
    joint_actions: Sequence[Mapping[int, Action]]  # for each step, the active seats' actions
