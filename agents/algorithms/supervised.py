"""Fits a network to target action probabilities, for behavior cloning and distillation."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn

from agents.policies.network import Network
from agents.training.weights import export_network


class SupervisedTrainer:
    def __init__(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        hidden_sizes: tuple[int, ...],
        seed: int,
        thread_count: int,
        *,
        dropout: float = 0.0,
        standardize: bool = True,
        loss: str = "cross-entropy",
        group_lasso: float = 0.0,
    ) -> None:
        """`targets` has shape (examples, actions), and `inputs` (examples, features).

        With `inputs` of shape (examples, actions, features), each action is scored from its row.
        `group_lasso` penalizes the weights of each input feature, to regularize small datasets.
        """
        torch.manual_seed(seed)
        torch.set_num_threads(thread_count)
        rows = inputs.reshape(-1, inputs.shape[-1]).astype(np.float32)
        self._is_varying = np.ptp(rows, axis=0) > 0
        self._mean = rows.mean(axis=0) if standardize else np.zeros_like(rows[0])
        self._std = np.where(self._is_varying & standardize, rows.std(axis=0), 1)
        self._inputs = torch.from_numpy((rows - self._mean) / self._std).view(inputs.shape)
        self._targets = torch.tensor(targets, dtype=torch.float32)
        self._loss_function = nn.MSELoss() if loss == "squared" else nn.CrossEntropyLoss()
        self._group_lasso = group_lasso
        layer_sizes = (rows.shape[1], *hidden_sizes)
        self._model = nn.Sequential()
        for input_size, output_size in pairwise(layer_sizes):
            self._model.extend([nn.Linear(input_size, output_size), nn.ReLU(), nn.Dropout(dropout)])
        output_size = targets.shape[1] if inputs.ndim == 2 else 1
        self._model.extend([nn.Linear(layer_sizes[-1], output_size), nn.Flatten()])
        self._optimizer = torch.optim.Adam(self._model.parameters(), fused=True)
        self._pending_batches: list[torch.Tensor] = []  # the rest of the current epoch

    def fit_batches(self, update_count: int, batch_size: int, learning_rate: float) -> None:
        self._optimizer.param_groups[0]["lr"] = learning_rate
        input_weights = next(self._model.parameters())
        for _ in range(update_count):
            self._pending_batches = self._pending_batches or list(
                torch.randperm(len(self._inputs)).split(batch_size)
            )
            indices = self._pending_batches.pop()
            loss = self._loss_function(self._model(self._inputs[indices]), self._targets[indices])
            if self._group_lasso:
                loss = loss + self._group_lasso * input_weights.norm(dim=0).sum()
            self._optimizer.zero_grad()
            loss.backward()
            self._optimizer.step()

    def fit_with_decay(self, update_count: int, batch_size: int, learning_rate: float) -> None:
        """Like `fit_batches`, with `learning_rate` decaying linearly to 0."""
        for index in range(update_count):
            self.fit_batches(1, batch_size, learning_rate * (1 - index / update_count))

    def get_network(self) -> Network:
        """Return the network, with the input standardization folded into its first layer."""
        (weights, biases), *later_layers = export_network(self._model).layers
        # The weights of a constant feature are untrained, so they are zeroed.
        scaled = weights * (self._is_varying / self._std)[:, None]
        return Network([(scaled, biases - self._mean @ scaled), *later_layers])
