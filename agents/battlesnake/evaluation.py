"""The value of a position's features: their weighted sum, plus an optional network's output."""

from collections.abc import Sequence

import numpy as np

from agents.battlesnake.features import FEATURE_COUNT
from agents.battlesnake.intrinsics import apply_relu_layer
from game.runtime.jit import Record, jit, jit_inline

type Layers = Sequence[tuple[np.ndarray, np.ndarray]]  # weights and biases

VALUE_SCALE = 1000  # a value is an integer, in thousandths of the log-odds of a win
MAX_VALUE = 50 * VALUE_SCALE  # so that no estimate is taken for a proven result
LAYER_SIZES = (FEATURE_COUNT, 64, 32, 1)
_, _FIRST_SIZE, _SECOND_SIZE, _ = LAYER_SIZES

# A layer has a row of weights for each input, and then a row of biases.
EVALUATOR = np.dtype(
    [
        ("first_layer", np.float32, (FEATURE_COUNT + 1, _FIRST_SIZE)),
        ("second_layer", np.float32, (_FIRST_SIZE + 1, _SECOND_SIZE)),
        ("first_outputs", np.float32, _FIRST_SIZE),
        ("second_outputs", np.float32, _SECOND_SIZE),
        ("output_layer", np.float32, (_SECOND_SIZE + 1, 1)),
        ("weights", np.float32, FEATURE_COUNT),
        ("features", np.float32, FEATURE_COUNT),
        ("has_network", np.bool_),
    ],
    align=True,
)


def load_evaluator(evaluator: np.void, weights: np.ndarray, layers: Layers) -> None:
    """Set a weight for each feature, and the `layers` of a ReLU network of LAYER_SIZES, if any."""
    evaluator["weights"], evaluator["has_network"] = weights, bool(layers)
    for name, layer in zip(("first_layer", "second_layer", "output_layer"), layers, strict=False):
        evaluator[name] = np.vstack(layer)


@jit
def evaluate_features(evaluator: Record, has_opponents: bool) -> int:
    """Return the value of `evaluator.features`. The network applies only if `has_opponents`."""
    value = 0
    for index in range(FEATURE_COUNT):
        value += _scale_value(evaluator.features[index] * evaluator.weights[index])
    if evaluator.has_network and has_opponents:
        apply_relu_layer(evaluator.first_layer, evaluator.features, evaluator.first_outputs)
        apply_relu_layer(evaluator.second_layer, evaluator.first_outputs, evaluator.second_outputs)
        for index in range(_SECOND_SIZE):
            value += _scale_value(
                evaluator.second_outputs[index] * evaluator.output_layer[index, 0]
            )
        value += _scale_value(evaluator.output_layer[_SECOND_SIZE, 0])
    return max(-MAX_VALUE, min(value, MAX_VALUE))


@jit_inline
def _scale_value(value: np.float32) -> int:
    """A sum of integers vectorizes, and does not depend on the order of its terms."""
    return np.int32(value * np.float32(VALUE_SCALE))  # type: ignore[return-value]
