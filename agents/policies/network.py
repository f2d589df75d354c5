"""The forward pass of a multilayer perceptron.

A BLAS library's summation order depends on the batch size, which can change the argmax of nearly
equal outputs. This kernel sums in a fixed order, so its outputs are batch-invariant.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Self

import numpy as np

from game.runtime.jit import jit_allocating

type Layer = tuple[np.ndarray, np.ndarray]  # weights (inputs, outputs) and biases (outputs,)


class Network:
    def __init__(self, layers: Iterable[Layer], activation: str = "relu") -> None:
        # Copied, because a learner continues to update its arrays in place.
        self.layers = [
            (np.array(weights, np.float32, order="C"), np.array(biases, np.float32))
            for weights, biases in layers
        ]
        self.activation = activation
        self.layer_sizes = (len(self.layers[0][0]), *(biases.size for _, biases in self.layers))
        self.input_size, self.output_size = self.layer_sizes[0], self.layer_sizes[-1]
        for width, (weights, biases) in zip(self.layer_sizes[:-1], self.layers, strict=True):
            if biases.ndim != 1 or weights.shape != (width, len(biases)) or not weights.size:
                raise ValueError(
                    f"A layer with {width} inputs cannot have weights of shape {weights.shape} "
                    f"and biases of shape {biases.shape}."
                )

    @classmethod
    def create_zeros(cls, layer_sizes: Sequence[int]) -> Self:
        """`layer_sizes` holds the input size, then each layer's output size."""
        return cls((np.zeros(shape), np.zeros(shape[1])) for shape in pairwise(layer_sizes))

    def flatten_parameters(self) -> np.ndarray:
        return np.concatenate([np.vstack(layer).ravel() for layer in self.layers])

    def replace_parameters(self, parameters: np.ndarray) -> Network:
        """Return a copy with `parameters`, which has the layout of `flatten_parameters`."""
        layers = []
        for input_size, output_size in pairwise(self.layer_sizes):
            block, parameters = np.split(parameters, [(input_size + 1) * output_size])
            layers.append((block[:-output_size].reshape(-1, output_size), block[-output_size:]))
        return Network(layers, self.activation)

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        """Return a row of outputs for each of `observations`.

        An observation whose size is a multiple of `input_size` is split into rows, and their
        outputs are concatenated. So one set of weights can score a feature row for each action.
        """
        values = np.ascontiguousarray(observations, np.float32).reshape(-1, self.input_size)
        for weights, biases in self.layers[:-1]:
            values = _apply_layer(values, weights, biases, self.activation == "relu")
            if self.activation == "tanh":
                np.tanh(values, out=values)
        return _apply_layer(values, *self.layers[-1], False).reshape(len(observations), -1)


@jit_allocating
def _apply_layer(
    inputs: np.ndarray, weights: np.ndarray, biases: np.ndarray, use_relu: bool
) -> np.ndarray:
    outputs = np.empty((len(inputs), len(biases)), np.float32)
    indices = np.empty(len(weights) + 4, np.uint32)
    values = np.empty(len(weights) + 4, np.float32)
    for row in range(len(inputs)):
        # Inputs are sparse, so gather the nonzero ones, and pad them for the unrolled loop.
        nonzero_count = 0
        for i in range(len(weights)):
            indices[nonzero_count], values[nonzero_count] = i, inputs[row, i]
            nonzero_count += inputs[row, i] != 0
        for i in range(nonzero_count, nonzero_count + 4):
            indices[i], values[i] = 0, 0
        for j in range(len(biases)):
            outputs[row, j] = biases[j]
        for i in range(0, nonzero_count, 4):
            i0, i1, i2, i3 = indices[i], indices[i + 1], indices[i + 2], indices[i + 3]
            x0, x1, x2, x3 = values[i], values[i + 1], values[i + 2], values[i + 3]
            for j in range(len(biases)):
                partial_sum = x0 * weights[i0, j] + x1 * weights[i1, j]
                outputs[row, j] += partial_sum + (x2 * weights[i2, j] + x3 * weights[i3, j])
        if use_relu:
            for j in range(len(biases)):
                outputs[row, j] = max(outputs[row, j], np.float32(0))
    return outputs
