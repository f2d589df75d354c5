"""The duel as a Gymnasium vector env with a seat axis. One compiled call steps all boards."""

from typing import Any

from gymnasium.vector import AutoresetMode

from game.envs.vector_env import BatchedEnv
from game.snake.duel.batch import DuelBatch


class BatchedDuelEnv(BatchedEnv):
    """Actions, observations, rewards, masks and scores are indexed by board, then by seat."""

    make_batch = DuelBatch

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        super().__init__(num_envs, autoreset_mode=autoreset_mode, **options)
