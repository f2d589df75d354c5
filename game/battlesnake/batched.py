"""Battlesnake as a Gymnasium vector env with a seat axis. One compiled call steps all boards."""

from game.battlesnake.batch import BattlesnakeBatch
from game.envs.vector_env import BatchedEnv


class BatchedBattlesnakeEnv(BatchedEnv):
    """Actions, observations, rewards, masks and scores are indexed by board, then by seat.

    A board is done when its game ends. Until then, an eliminated seat's actions are ignored.
    """

    make_batch = BattlesnakeBatch
