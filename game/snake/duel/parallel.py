"""The duel as a PettingZoo parallel env."""

from game.envs.parallel_env import BatchParallelEnv
from game.snake.duel.batch import DuelBatch


class DuelEnv(BatchParallelEnv):
    make_batch = DuelBatch
