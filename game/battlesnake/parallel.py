"""Battlesnake as a PettingZoo parallel env."""

from game.battlesnake.batch import BattlesnakeBatch
from game.envs.parallel_env import BatchParallelEnv


class BattlesnakeEnv(BatchParallelEnv):
    make_batch = BattlesnakeBatch
