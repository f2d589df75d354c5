"""Converts parameters between PyTorch modules and NumPy arrays."""

from collections import defaultdict

import numpy as np
import torch
from torch import nn

from agents.policies.network import Network

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}


def export_network(*modules: nn.Module, activation: str = "relu") -> Network:
    """Return a Network with the linear layers of `modules`, in order."""
    layers = [
        (layer.weight.detach().numpy().T, layer.bias.detach().numpy())
        for layer in _list_linear_layers(modules)
    ]
    return Network(layers, activation)


@torch.no_grad()
def load_network(network: Network, *modules: nn.Module) -> None:
    """Copy the parameters of `network` into the linear layers of `modules`."""
    for layer, (weights, biases) in zip(_list_linear_layers(modules), network.layers, strict=True):
        layer.weight.copy_(torch.from_numpy(weights.T))
        layer.bias.copy_(torch.from_numpy(biases))


def get_torch_state(model: nn.Module, optimizer: torch.optim.Optimizer) -> dict[str, np.ndarray]:
    """Return checkpoint tensors. Their keys follow PyTorch's `state_dict` format."""
    tensors = {f"model/{key}": tensor for key, tensor in model.state_dict().items()}
    for parameter_index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{parameter_index}/{key}": tensor for key, tensor in moments.items()}
    return {key: tensor.numpy().copy() for key, tensor in tensors.items()}


def load_torch_state(
    tensors: dict[str, np.ndarray], model: nn.Module, optimizer: torch.optim.Optimizer
) -> None:
    weights = {}
    moments: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
    for key, array in tensors.items():
        match key.split("/"):
            case ["model", name]:
                weights[name] = torch.tensor(array)
            case ["optimizer", parameter_index, name]:
                moments[int(parameter_index)][name] = torch.tensor(array)
    model.load_state_dict(weights)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})


def _list_linear_layers(modules: tuple[nn.Module, ...]) -> list[nn.Linear]:
    return [m for module in modules for m in module.modules() if isinstance(m, nn.Linear)]
