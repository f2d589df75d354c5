"""Observations and action masks of `Boards`, for the batch and for the server."""

import numpy as np

from game.battlesnake import kernels, observations
from game.battlesnake.boards import Boards
from game.battlesnake.observation_layout import Feature, Plane
from game.battlesnake.state import MOVE_NAMES

_ACTION_COUNT, _FEATURE_COUNT, _PLANE_COUNT = len(MOVE_NAMES), len(Feature), len(Plane)


def encode_observations(
    boards: Boards, name: str, indices: np.ndarray, seats: np.ndarray
) -> np.ndarray:
    """Return the built-in observation `name`, with leading axes for `indices` and `seats`."""
    if name == "features":
        features = np.zeros((len(indices), len(seats), _ACTION_COUNT, _FEATURE_COUNT), np.float32)
        observations.encode_features(*boards, indices, seats, features)
        return features
    planes = np.zeros((len(indices), len(seats), _PLANE_COUNT, boards.cells.shape[1]), np.uint8)
    observations.encode_grid(*boards, indices, seats, planes)
    return planes.reshape(*planes.shape[:3], boards.games["height"][0], boards.games["width"][0])


def compute_action_masks(boards: Boards, indices: np.ndarray) -> np.ndarray:
    """Return (boards, seats, actions) masks of the safe moves, or of all if none is safe."""
    games, snakes, cells, _, neighbors = boards
    masks = np.zeros((len(indices), snakes.shape[1], _ACTION_COUNT), bool)
    kernels.write_action_masks(games, snakes, cells, neighbors, indices, masks)
    return masks
