"""A policy that runs an imported ONNX model."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Self

import msgspec
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, Space, Tuple, flatdim, flatten

from agents.policies.actions import rescale_actions, select_actions
from agents.policies.features import iterate_observations, list_features
from agents.policies.onnx_model import OnnxModel
from agents.policies.policy import Prediction
from agents.specs.card import Card
from game.core.errors import PlayerError

type Encoder = Callable[[Any], Any]  # from an observation to the elements of one input


class OnnxConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The roles of a model's tensors. Field names are stored keys of `Card.policy_config`."""

    action_count: int
    mask_input: str | None = None
    action_output: str | None = None  # if None, the action is the argmax of the scores
    score_output: str | None = None
    has_probabilities: bool = False  # the scores are the softmax of logits
    rescales_actions: bool = False  # the scores are a Box action, normalized to [-1, 1]


class OnnxPolicy:
    is_batch_invariant = True

    def __init__(self, card: Card, model: OnnxModel) -> None:
        self.card, self._model = card, model
        self._config = msgspec.convert(card.policy_config, OnnxConfig)
        self.action_count = self._config.action_count
        self._encoders = find_encoders(
            model, card.decoded_observation_space, self._config.mask_input
        )
        output_names = {self._config.action_output, self._config.score_output} - {None}
        if not self._encoders or not output_names or not output_names <= model.outputs.keys():
            raise ValueError("The model's inputs and outputs do not match the card.")

    @classmethod
    def from_tensors(cls, card: Card, tensors: Mapping[str, np.ndarray]) -> Self:
        return cls(card, OnnxModel(tensors["model"].tobytes(), "This agent's ONNX model"))

    def predict(
        self,
        observations: Any,
        masks: np.ndarray | None = None,
        state: Any = None,
        rng: np.random.Generator | None = None,
    ) -> Prediction:
        config = self._config
        rows = [
            self._run_model(observation, masks[index] if masks is not None and masks.size else None)
            for index, observation in enumerate(iterate_observations(self.card, observations))
        ]
        if not config.score_output:
            actions = self._convert_actions(
                np.array([row[str(config.action_output)] for row in rows])
            )
            return Prediction(actions, None)
        scores = np.array([row[config.score_output] for row in rows], float)
        if config.has_probabilities:
            with np.errstate(divide="ignore", invalid="ignore"):
                scores = np.log(scores)
        if np.isnan(scores).any():
            raise PlayerError(f"The ONNX model's output {config.score_output!r:.40} contains NaN.")
        if config.rescales_actions and isinstance(space := self.card.decoded_action_space, Box):
            scores = rescale_actions(scores, space).reshape(scores.shape)
        prediction = select_actions(self.card, scores, masks, rng)
        if rng or not config.action_output:
            return prediction
        actions = self._convert_actions(np.array([row[config.action_output] for row in rows]))
        return prediction._replace(actions=actions)

    def estimate_values(self, observations: Any, state: Any = None) -> None:
        return None

    def get_tensors(self) -> dict[str, np.ndarray]:
        return {"model": np.frombuffer(self._model.content, np.uint8)}

    def _run_model(self, observation: Any, mask: np.ndarray | None) -> dict[str, np.ndarray]:
        inputs = {name: encode(observation) for name, encode in self._encoders.items()}
        if self._config.mask_input:
            inputs[self._config.mask_input] = np.ones(self.action_count) if mask is None else mask
        try:
            return self._model.run(inputs)
        except Exception as error:  # onnxruntime's errors share no other base class
            raise PlayerError(f"The ONNX model failed: {error!s:.200}") from None

    def _convert_actions(self, outputs: np.ndarray) -> np.ndarray:
        """Return the model's own discrete actions, after validating them."""
        space: Any = self.card.decoded_action_space or Discrete(self.action_count)
        actions = outputs.reshape(-1, *space.shape).astype(space.dtype)
        if not all(map(space.contains, actions)) or (actions.ravel() != outputs.ravel()).any():
            raise PlayerError(f"The ONNX model returned {outputs[0]}, which is not in {space}.")
        return actions


def find_encoders(model: OnnxModel, space: Space, mask_input: str | None) -> dict[str, Encoder]:
    """Return an encoder for each input of `model` except the mask, or none if `space` misfits."""
    shapes = {name: tensor.shape for name, tensor in model.inputs.items() if name != mask_input}
    if isinstance(space, Dict) and shapes.keys() <= space.spaces.keys():
        encoders = {name: _find_item_encoder(shapes[name], space, name) for name in shapes}
    else:
        encoders = {name: _find_encoder(shape, space) for name, shape in shapes.items()}
        if len(encoders) > 1:
            return {}
    found_encoders = {name: encoder for name, encoder in encoders.items() if encoder}
    return found_encoders if len(found_encoders) == len(encoders) else {}


def _find_item_encoder(shape: tuple[int, ...], space: Dict, key: str) -> Encoder | None:
    encode = _find_encoder(shape, space[key])
    return (lambda observation: encode(observation[key])) if encode else None


def _find_encoder(input_shape: tuple[int, ...], space: Space) -> Encoder | None:
    shape = _squeeze_shape(input_shape)
    if space.shape is not None:
        if shape in (_squeeze_shape(space.shape), _squeeze_shape((math.prod(space.shape),))):
            return np.asarray
        if len(space.shape) == 3 and shape == _squeeze_shape((space.shape[2], *space.shape[:2])):
            return partial(np.transpose, axes=(2, 0, 1))  # PyTorch puts channels first
    with suppress(ValueError, NotImplementedError):  # some spaces cannot be flattened
        if shape == (flatdim(space),):
            return partial(flatten, space)
        if isinstance(space, Tuple) and shape == (len(list_features(space, space.sample())),):
            return partial(list_features, space)
    return None


def _squeeze_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(length for length in shape if length != 1)
