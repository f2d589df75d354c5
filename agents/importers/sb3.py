"""Converts a Stable-Baselines3 zip to a policy: an MLP if possible, which needs no torch."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, MultiBinary, flatdim

from agents.importers.matching import describe_spaces, find_match
from agents.importers.request import ImportRequest
from agents.importers.sb3_archive import Sb3Model, read_model, report_parse_errors
from agents.importers.sb3_checks import validate_one_hot, validate_unnormalized
from agents.importers.sb3_spaces import VecEnvStack
from agents.importers.sb3_statistics import NO_STATISTICS, find_statistics, read_statistics
from agents.policies.mlp import MlpPolicy
from agents.policies.network import Network
from agents.policies.policy import Policy
from agents.policies.preprocessing import add_preprocessing, is_image_space
from agents.specs.card import MAX_FRAME_STACK, Card
from agents.specs.sb3_families import DQN_MODULE, MASKABLE_MODULE
from agents.specs.spaces import encode_space, is_same_space
from game.core.errors import ArenaError
from game.runtime.user_code import is_code_reference, store_code

_MLP_TENSOR_KEY = re.compile(
    r"(mlp_extractor\.(shared|policy|value)_net\.\d+|(action|value)_net"
    r"|q_net(_target)?\.q_net\.\d+)\.(weight|bias)|log_std"
)
_EXPECTED_CONTENT = "a zip from SB3's model.save()"


def convert_model(request: ImportRequest) -> Policy:
    if not 1 <= request.frame_stack <= MAX_FRAME_STACK:
        raise ArenaError(
            f"--frame-stack must be from 1 to {MAX_FRAME_STACK}, not {request.frame_stack}."
        )
    model = read_model(request.path)
    with report_parse_errors(request.path, _EXPECTED_CONTENT):
        config = _create_config(model, request.features_extractor)
    path, statistics = request.vecnormalize, None
    if path != NO_STATISTICS:
        statistics = read_statistics(path) if path else find_statistics(request.path, model)
        request = replace(request, vecnormalize=statistics.path if statistics else None)
    has_function = is_code_reference(
        request.spec.resolve_options(request.overrides).get("observation")
    )
    stack = VecEnvStack(model.observation_space, request.frame_stack, statistics, has_function)
    description = describe_spaces(model.observation_space, model.action_space)
    match = find_match(
        request,
        stack.accepts_space,
        partial(is_same_space, model.action_space),
        description + (f" over {stack.frame_count} frames" if stack.frame_count > 1 else ""),
        flatdim(model.observation_space) // stack.frame_count,
    )
    if not request.vecnormalize:
        validate_unnormalized(match, model)
    if not statistics:
        validate_one_hot(match, model)
    env_space = match.observation_space
    create_card = partial(
        match.create_card,
        stack.get_input_space(env_space),
        masked=model.policy_module == MASKABLE_MODULE,
        outputs=model.family.outputs,
        normalization=stack.get_normalization(env_space),
        frame_stack=stack.get_frame_stack(env_space),
        about=f"Imported from {request.path.name}, a Stable-Baselines3 model.",
        steps=model.step_count,
    )
    if _is_mlp(model, config) and not request.features_extractor:
        with report_parse_errors(request.path, _EXPECTED_CONTENT):
            policy: Policy = _build_mlp(model, config, create_card)
    else:
        reference = request.features_extractor and store_code(request.features_extractor)
        card = create_card(policy_type="sb3", policy_config=config, features_extractor=reference)
        policy = _build_sb3_policy(request, model, card)
    return add_preprocessing(policy, statistics.get_tensors() if statistics else {})


def _create_config(model: Sb3Model, named_extractor: str | None) -> dict[str, Any]:
    """Return the card's `policy_config`, or raise an ArenaError with a clause for the cause."""
    kwargs = dict(model.policy_kwargs)
    activation, extractor = (
        kwargs.pop(key, "") for key in ("activation_fn", "features_extractor_class")
    )
    if activation and not activation.startswith("<class 'torch.nn.modules."):
        raise ArenaError(f"its activation is {activation:.80}, not a class of torch.nn")
    has_own_extractor = extractor and not extractor.startswith("<class 'stable_baselines3.")
    if has_own_extractor and not named_extractor:
        raise ArenaError(
            "its features extractor is your own code, which is not loaded from a zip. "
            f"Name it: --features-extractor FILE.py:{_get_class_name(extractor):.60}"
        )
    if named_extractor and not has_own_extractor:
        raise ArenaError("it has SB3's own features extractor, so omit --features-extractor")
    for key, value in kwargs.items():
        if isinstance(value, str):
            raise ArenaError(f"its {key:.40} must hold only numbers and text, not {value:.100}")
    if extractor and not has_own_extractor:
        extractor = _get_class_name(extractor)
    elif isinstance(model.observation_space, Dict):
        extractor = "CombinedExtractor"
    else:
        extractor = (
            "NatureCNN" if any(".cnn." in key for key in model.tensors) else "FlattenExtractor"
        )
    return {
        "module": model.policy_module,
        "observation_space": encode_space(model.observation_space),
        "action_space": encode_space(model.action_space),
        "activation": _get_class_name(activation),
        "extractor": extractor,
        "kwargs": kwargs,
    }


def _get_class_name(class_text: str) -> str:
    return class_text.rstrip("'>").rpartition(".")[2]


def _is_mlp(model: Sb3Model, config: dict[str, Any]) -> bool:
    return (
        all(map(_MLP_TENSOR_KEY.fullmatch, model.tensors))
        and config["activation"] in ("", "ReLU", "Tanh")
        and config["extractor"] == "FlattenExtractor"
        and not config["kwargs"].get("use_sde")
        and not is_image_space(model.observation_space)
        and not isinstance(model.action_space, MultiBinary)
    )


def _build_mlp(model: Sb3Model, config: dict[str, Any], create_card: Callable[..., Card]) -> Policy:
    is_dqn = model.policy_module == DQN_MODULE
    activation = config["activation"].lower() or ("relu" if is_dqn else "tanh")

    def build_network(*prefixes: str) -> Network:
        layers = [
            (weights.T, model.tensors[key.removesuffix("weight") + "bias"])
            for prefix in prefixes
            for key, weights in model.tensors.items()  # a state dict is in layer order
            if key.startswith(prefix) and key.endswith("weight")
        ]
        return Network(layers, activation)

    if is_dqn:
        actor, critic = build_network("q_net.q_net."), None
    else:
        shared_prefix = "mlp_extractor.shared_net."  # before SB3 1.8
        actor = build_network(shared_prefix, "mlp_extractor.policy_net.", "action_net.")
        critic = build_network(shared_prefix, "mlp_extractor.value_net.", "value_net.")
    sizes = actor.input_size, actor.output_size
    if sizes != (flatdim(model.observation_space), flatdim(model.action_space)):
        raise ValueError(f"the input and output sizes {sizes} do not fit the spaces")
    log_std = np.array(model.tensors["log_std"]) if isinstance(model.action_space, Box) else None
    return MlpPolicy(create_card(activation=activation), actor, critic, log_std)


def _build_sb3_policy(request: ImportRequest, model: Sb3Model, card: Card) -> Policy:
    from agents.policies.sb3 import Sb3Policy  # imports torch

    try:
        return Sb3Policy(card, {key: np.array(t, order="C") for key, t in model.tensors.items()})
    except ArenaError:
        raise
    except (TypeError, ValueError, AssertionError, RuntimeError, LookupError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise ArenaError(f"SB3 cannot build the policy of {request.path}: {cause:.200}.") from None
