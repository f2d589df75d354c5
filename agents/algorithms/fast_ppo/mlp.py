"""A multilayer perceptron with backpropagation."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from agents.algorithms.fast_ppo.sparse import SparseMatrix, is_sparse
from agents.policies.network import Layer
from game.runtime.jit import jit


def count_parameters(sizes: Sequence[int]) -> int:
    return sum((input_size + 1) * output_size for input_size, output_size in pairwise(sizes))


def split_layers(vector: np.ndarray, sizes: Sequence[int]) -> list[Layer]:
    """Return each layer's weights and biases, as views of the start of `vector`."""
    layers, start = [], 0
    for input_size, output_size in pairwise(sizes):
        stop = start + (input_size + 1) * output_size
        block = vector[start:stop].reshape(input_size + 1, output_size)
        layers.append((block[:-1], block[-1]))
        start = stop
    return layers


class Mlp:
    """Reads `parameters` and writes `gradient`, two flat vectors with the same layout.

    It reuses its buffers, so each thread needs its own instance, and a result is valid only until
    the next call.
    """

    def __init__(
        self, sizes: Sequence[int], activation: str, parameters: np.ndarray, gradient: np.ndarray
    ) -> None:
        self.layers = split_layers(parameters, sizes)
        self._layer_gradients = split_layers(gradient, sizes)
        self._sizes = sizes
        self._is_relu = activation == "relu"
        self._allocate_buffers(0)

    def _allocate_buffers(self, row_count: int) -> None:
        self._outputs = [np.empty((row_count, size), np.float32) for size in self._sizes[1:]]
        self._output_gradients = [np.empty_like(outputs) for outputs in self._outputs]

    def compute_outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Run the forward pass, and keep each layer's inputs for `backpropagate`."""
        row_count = len(inputs)
        if row_count > len(self._outputs[0]):
            self._allocate_buffers(row_count)
        self._inputs = []
        self._sparse_inputs = SparseMatrix(inputs) if is_sparse(inputs) else None
        for index, (weights, biases) in enumerate(self.layers):
            self._inputs.append(inputs)
            outputs = self._outputs[index][:row_count]
            if index == 0 and self._sparse_inputs:
                self._sparse_inputs.multiply(weights, outputs)
            else:
                np.matmul(inputs, weights, out=outputs)
            is_hidden = index < len(self.layers) - 1
            _add_biases(outputs, biases, is_hidden and self._is_relu)
            if is_hidden and not self._is_relu:
                np.tanh(outputs, out=outputs)
            inputs = outputs
        return outputs

    def backpropagate(self, output_gradients: np.ndarray) -> None:
        """Write `gradient`, given the loss's gradient with respect to the latest outputs."""
        _sum_rows(output_gradients, self._layer_gradients[-1][1])
        for index in range(len(self.layers) - 1, 0, -1):
            inputs, weights = self._inputs[index], self.layers[index][0]
            np.matmul(inputs.T, output_gradients, out=self._layer_gradients[index][0])
            input_gradients = self._output_gradients[index - 1][: len(inputs)]
            # Unlike `matmul`, `dot` uses BLAS for a layer with one output too.
            np.dot(output_gradients, weights.T, out=input_gradients)
            bias_gradient = self._layer_gradients[index - 1][1]
            _backpropagate_activation(input_gradients, inputs, self._is_relu, bias_gradient)
            output_gradients = input_gradients
        weight_gradient = self._layer_gradients[0][0]
        if self._sparse_inputs:
            self._sparse_inputs.multiply_transposed(output_gradients, weight_gradient)
        else:
            np.matmul(self._inputs[0].T, output_gradients, out=weight_gradient)


@jit
def _add_biases(outputs: np.ndarray, biases: np.ndarray, use_relu: bool) -> None:
    minimum = np.float32(0 if use_relu else -np.inf)
    for row in range(len(outputs)):
        for j in range(len(biases)):
            value = outputs[row, j] + biases[j]
            outputs[row, j] = minimum if value < minimum else value  # propagates NaN


@jit
def _sum_rows(rows: np.ndarray, total: np.ndarray) -> None:
    total[:] = 0
    for row in range(len(rows)):
        for j in range(len(total)):
            total[j] += rows[row, j]


@jit
def _backpropagate_activation(
    gradients: np.ndarray, activations: np.ndarray, is_relu: bool, bias_gradient: np.ndarray
) -> None:
    """Multiply `gradients` by the activation's derivative, and sum them into `bias_gradient`."""
    bias_gradient[:] = 0
    for row in range(len(gradients)):
        for j in range(len(bias_gradient)):
            value = activations[row, j]
            derivative = np.float32(value > 0) if is_relu else np.float32(1) - value * value
            gradient = gradients[row, j] * derivative
            gradients[row, j] = gradient
            bias_gradient[j] += gradient
