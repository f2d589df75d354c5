"""A policy that runs on SB3's own classes, built from an agent file's JSON and tensors."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pkgutil import resolve_name
from threading import Lock
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete, flatdim

from agents.policies.actions import select_actions
from agents.policies.policy import Prediction
from agents.specs.card import Card
from agents.specs.sb3_families import RECURRENT_MODULE, SB3_FAMILIES
from agents.specs.spaces import decode_space
from game.core.errors import ArenaError
from game.runtime.extras import require_extra
from game.runtime.user_code import format_code_name, load_code, report_user_errors

require_extra("train", "This model", "torch", "stable_baselines3", "sb3_contrib")

import torch  # noqa: E402
from stable_baselines3.common import torch_layers  # noqa: E402

_ACTIVATIONS = (*torch.nn.modules.activation.__all__, "Identity")
_EXTRACTORS = ("FlattenExtractor", "NatureCNN", "CombinedExtractor")
_lock = Lock()  # forward hooks and torch's generator are shared between threads


class Sb3Policy:
    """`card.policy_config` has the policy's module, spaces, activation, extractor and kwargs."""

    is_batch_invariant = False  # BLAS sums in an order that depends on the batch size

    def __init__(self, card: Card, tensors: Mapping[str, np.ndarray]) -> None:
        self.card = card
        self._family = SB3_FAMILIES[card.policy_config["module"]]
        self._tensors = {k: v for k, v in tensors.items() if not k.startswith("normalization.")}
        self._network = self._build_network()
        self.action_count = flatdim(self._network.action_space)

    @classmethod
    def from_tensors(cls, card: Card, tensors: Mapping[str, np.ndarray]) -> Self:
        return cls(card, tensors)

    def predict(
        self,
        observations: Any,
        masks: np.ndarray | None = None,
        state: Any = None,
        rng: np.random.Generator | None = None,
    ) -> Prediction:
        network, outputs = self._network, []
        if not isinstance(network.action_space, Discrete | MultiDiscrete):
            with self._run_exclusively(), self._seed_noise(rng):
                actions, state = network.predict(observations, state, deterministic=not rng)
            return Prediction(actions, None, state)
        layer = network.get_submodule(self._family.score_layer)
        hook = lambda module, inputs, output: outputs.append(output.numpy())  # noqa: E731
        with self._run_exclusively(), layer.register_forward_hook(hook):
            _, state = network.predict(observations, state, deterministic=True)
        scores = outputs[0].mean(axis=1) if outputs[0].ndim == 3 else outputs[0]  # over quantiles
        return select_actions(self.card, scores, masks, rng)._replace(state=state)

    def estimate_values(self, observations: Any, state: Any = None) -> np.ndarray | None:
        # A recurrent critic has its own state, which `predict` does not advance.
        if self._family.is_off_policy or self.card.policy_config["module"] == RECURRENT_MODULE:
            return None
        with self._run_exclusively(), torch.no_grad():
            inputs, _ = self._network.obs_to_tensor(observations)
            return self._network.predict_values(inputs).numpy()[:, 0]

    def get_tensors(self) -> dict[str, np.ndarray]:
        return self._tensors

    def _build_network(self) -> Any:
        config, reference = self.card.policy_config, self.card.features_extractor
        kwargs = dict(config["kwargs"])
        sizes = re.findall(r"\d+", str([kwargs.get("net_arch"), kwargs.get("lstm_hidden_size")]))
        largest_size = max(tensor.size for tensor in self._tensors.values())
        if config["extractor"] not in _EXTRACTORS or any(int(n) > largest_size for n in sizes):
            raise ValueError("policy_config does not fit the tensors")
        if activation := config["activation"]:
            if activation not in _ACTIVATIONS:
                raise ArenaError(f"The activation {activation!r:.60} is not one of torch's.")
            kwargs["activation_fn"] = getattr(torch.nn, activation)
        kwargs["features_extractor_class"] = (
            load_code(reference) if reference else getattr(torch_layers, config["extractor"])
        )
        kwargs["optimizer_class"] = lambda *_, **__: None  # creating one takes seconds
        if not self._family.is_off_policy:
            kwargs["ortho_init"] = False  # the weights are overwritten
        policy_class = resolve_name(f"{config['module']}:{self._family.class_name}")
        spaces = map(decode_space, (config["observation_space"], config["action_space"]))
        with self._run_exclusively(), torch.random.fork_rng(devices=[]):
            network = policy_class(*spaces, lambda progress: 0.0, **kwargs)
        self._load_weights(network)
        network.set_training_mode(False)
        return network

    def _load_weights(self, network: Any) -> None:
        weights = {key: torch.tensor(tensor) for key, tensor in self._tensors.items()}
        for key in network.state_dict().keys() - weights.keys():
            # Before SB3 1.7, a shared extractor was saved under one name only.
            if (old_key := re.sub(r"^(pi|vf)_", "", key)) in weights:
                weights[key] = weights[old_key]
        try:
            network.load_state_dict(weights)
        except RuntimeError as error:
            source = format_code_name(self.card.features_extractor or "SB3's policy class")
            cause = str(error).splitlines()[-1].strip().rstrip(".")
            raise ArenaError(f"The model's weights do not fit {source}: {cause:.200}.") from None

    @contextmanager
    def _run_exclusively(self) -> Iterator[None]:
        """Run torch on one thread, which is fastest for one observation, and report errors."""
        reference = self.card.features_extractor
        with _lock, report_user_errors(format_code_name(reference)) if reference else nullcontext():
            thread_count = torch.get_num_threads()
            torch.set_num_threads(1)
            try:
                yield
            finally:
                torch.set_num_threads(thread_count)

    @contextmanager
    def _seed_noise(self, rng: np.random.Generator | None) -> Iterator[None]:
        with torch.random.fork_rng(devices=[], enabled=bool(rng)):
            if rng:
                torch.default_generator.manual_seed(int(rng.integers(2**63)))
                if self.card.policy_config["kwargs"].get("use_sde"):
                    self._network.reset_noise()
            yield
