"""SB3's `predict` protocol over a `Policy`, for use with an env outside the arena."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, Space, Tuple
from gymnasium.vector.utils import batch_space, iterate

from agents.policies.policy import Policy
from agents.policies.seat import batch_observation
from game.catalog import get_game
from game.core.errors import ArenaError
from game.core.spaces import ObservationFlattener


class Predictor:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._rng: np.random.Generator | None = None

    def __call__(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        """Return the action for one observation or a batch, and the state for the next call.

        Observations and actions are those of the env inside any `VecNormalize` or `VecFrameStack`,
        which the agent applies itself. A policy without a distribution is always deterministic.
        """
        policy = self._policy
        self._rng = self._rng or np.random.default_rng()
        rng = None if deterministic or policy.card.outputs != "probability" else self._rng
        rows, is_batch = self._split_observations(observation)
        row_count = len(rows)
        masks = None if action_masks is None else np.reshape(action_masks, (row_count, 1, -1))
        starts = np.broadcast_to(False if episode_start is None else episode_start, row_count)
        predictions = [
            policy.predict(
                row,
                None if masks is None else masks[index].astype(bool),
                None if state is None or starts[index] else state[index],
                rng,
            )
            for index, row in enumerate(rows)
        ]
        actions = np.concatenate([prediction.actions for prediction in predictions])
        states = None if predictions[0].state is None else tuple(p.state for p in predictions)
        return actions if is_batch else actions.squeeze(axis=0), states

    def _split_observations(self, observation: Any) -> tuple[list[Any], bool]:
        """Return a batch of one for each observation, and whether `observation` is a batch."""
        card = self._policy.card
        if isinstance(observation, tuple) and isinstance(observation[-1], dict):
            raise ArenaError("observation is a tuple. Use `observation, info = env.reset()`.")
        space = card.decoded_observation_space or Box(-np.inf, np.inf, (*card.observation_shape,))
        if not card.observation_space and (source := self._find_source_space(observation)):
            rows, is_batch = _split_batch(source, observation)
            return [row[None] for row in map(ObservationFlattener(source), rows)], is_batch
        rows, is_batch = _split_batch(space, observation)
        return [batch_observation(space, row) for row in rows], is_batch

    def _find_source_space(self, observation: Any) -> Space | None:
        """Return the adapted env's space if `observation` is in it, and not yet flattened."""
        card = self._policy.card
        game = get_game(card.game)
        if not game.source_env_id or card.code_references:
            return None
        rules = game.resolve_stored_rules(card.rules)
        space = game.describe_source_env(rules).source_observation_space
        if isinstance(space, Dict | Tuple):
            return space if isinstance(observation, dict | tuple) else None
        array = np.asarray(observation)
        is_flat = array.shape[-1:] == (*card.observation_shape,)
        if isinstance(space, Discrete):  # a batch of n indices has the shape of a one-hot vector
            is_flat = is_flat and bool((array.sum(axis=-1) == 1).all())
        return None if is_flat or isinstance(space, Box) else space


def _split_batch(space: Space, observation: Any) -> tuple[list[Any], bool]:
    if _is_batch(space, observation):
        if space.shape is not None:
            return list(observation), True
        return list(iterate(batch_space(space), observation)), True
    return [observation], False


def _is_batch(space: Space, observation: Any) -> bool:
    if isinstance(space, Dict | Tuple):
        key: Any = next(iter(space)) if isinstance(space, Dict) else 0
        return _is_batch(space[key], observation[key])
    shape, element_shape = np.shape(observation), space.shape or ()
    # A batch can have fewer axes than `space`, because its rows may be flattened.
    return len(shape) > len(element_shape) or (len(shape) > 1 and shape != element_shape)
