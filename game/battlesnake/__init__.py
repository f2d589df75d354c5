"""Battlesnake: up to eight snakes on one board, under the official rules.

The catalog imports this package, so its functions import Numba and PettingZoo on demand.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from game.runtime.extras import require_pettingzoo

if TYPE_CHECKING:
    from game.battlesnake.parallel import BattlesnakeEnv


def parallel_env(render_mode: str | None = None, **options: Any) -> BattlesnakeEnv:
    """Return Battlesnake as a PettingZoo parallel env."""
    require_pettingzoo("game.battlesnake.batched.BatchedBattlesnakeEnv")
    from game.battlesnake.parallel import BattlesnakeEnv

    return BattlesnakeEnv(render_mode, **options)


def simulate_turn(
    request: Mapping[str, Any] | bytes | str, moves: Mapping[str, str]
) -> dict[str, Any]:
    """Return the `board` that follows the protocol's `request`, with no new food or hazards.

    `request` is JSON or its parsed form, which is not modified. `moves` maps snake ids to move
    words. As in the protocol, a snake whose move is missing or unknown repeats its last move, or
    moves up if it has made none.
    """
    from game.battlesnake.simulate import compute_next_board

    return compute_next_board(request, moves)
