"""The duel: two snakes on one board."""

from typing import TYPE_CHECKING, Any

from game.runtime.extras import require_pettingzoo

if TYPE_CHECKING:
    from game.snake.duel.parallel import DuelEnv


def parallel_env(render_mode: str | None = None, **options: Any) -> DuelEnv:
    """Return the duel as a PettingZoo parallel env."""
    require_pettingzoo("game.snake.duel.batched.BatchedDuelEnv")
    from game.snake.duel.parallel import DuelEnv  # the catalog must not load Numba or PettingZoo

    return DuelEnv(render_mode, **options)
