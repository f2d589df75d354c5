"""Infers the roles of an ONNX model's inputs and outputs, and matches them to a game."""

import json
import math
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space, flatdim

from agents.importers.matching import find_match
from agents.importers.request import ImportRequest
from agents.policies.onnx import OnnxConfig, OnnxPolicy, find_encoders
from agents.policies.onnx_model import OPTIONS_METADATA_KEY, OnnxModel
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.spec import GameSpec
from game.runtime.user_code import is_code_reference

MAX_MODEL_BYTES = 150_000_000
_VALUE_PRESERVING_OPERATORS = ("Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")


def convert_onnx(request: ImportRequest) -> OnnxPolicy:
    path = request.path
    try:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise ArenaError(f"{path} is too large: the limit is {MAX_MODEL_BYTES:,} bytes.")
        model = OnnxModel(path.read_bytes(), str(path))
    except OSError as error:
        raise ArenaError(f"Cannot read {path}: {error.strerror or error}.") from None
    mask_input = next((name for name in [*model.inputs][1:] if "mask" in name.lower()), None)
    argmax_size = _find_argmax_size(model)
    infer_config = partial(_infer_config, model, mask_input, argmax_size)
    match = find_match(
        replace(request, overrides={**_read_options(model, request.spec), **request.overrides}),
        lambda space: bool(find_encoders(model, space, mask_input)),
        lambda space: infer_config(space) is not None,
        _describe_model(model, argmax_size),
    )
    config = infer_config(match.action_space)
    assert config is not None
    about = f"Imported from {path.name}, an ONNX model."
    if _needs_rescaling(model, config, match.action_space):
        config = msgspec.structs.replace(config, rescales_actions=True)
        about += " Its tanh output is rescaled to the bounds of the actions, as in SAC and TD3."
    card = match.create_card(
        policy_type="onnx",
        policy_config=msgspec.to_builtins(config),
        outputs=_infer_output_kind(config, match.action_space),
        masked=mask_input is not None,
        about=about,
    )
    return OnnxPolicy(card, model)


def _infer_config(
    model: OnnxModel, mask_input: str | None, argmax_size: int | None, space: Space
) -> OnnxConfig | None:
    """Return the roles under which `model` acts in `space`. Of several outputs, the first wins."""
    if not isinstance(space, Box | Discrete | MultiDiscrete):
        return None
    score_count = flatdim(space)
    if mask_input and math.prod(model.inputs[mask_input].shape) != score_count:
        return None
    score_output = _find_output(model, "f", score_count)
    action_output = None
    if not isinstance(space, Box):
        action_output = _find_output(model, "iu", math.prod(space.shape or ()))
    elif score_output != next(iter(model.outputs), None) and "action" not in str(score_output):
        return None  # a later output of that size is a value or a log-probability
    if action_output and not score_output and isinstance(space, Discrete):
        has_other_scores = any(math.prod(tensor.shape) > 1 for tensor in model.outputs.values())
        if argmax_size not in (None, space.n) or (has_other_scores and not argmax_size):
            return None
    if not (action_output or score_output):
        return None
    has_probabilities = (
        not isinstance(space, Box) and _find_operator(model, score_output) == "Softmax"
    )
    return OnnxConfig(score_count, mask_input, action_output, score_output, has_probabilities)


def _find_output(model: OnnxModel, dtype_kinds: str, size: int) -> str | None:
    for name, tensor in model.outputs.items():
        if tensor.dtype.kind in dtype_kinds and math.prod(tensor.shape) == size:
            return name
    return None


def _find_operator(model: OnnxModel, output: str | None) -> str | None:
    """Return the type of the node that computes the values of `output`."""
    for node in reversed(model.proto.graph.node):  # nodes are in topological order
        if output in node.output:
            if node.op_type not in _VALUE_PRESERVING_OPERATORS:
                return node.op_type
            output = node.input[0]
    return None


def _needs_rescaling(model: OnnxModel, config: OnnxConfig, space: Space) -> bool:
    """Return whether `model` is a squashed actor without the rescaling of SB3's `predict`."""
    return (
        isinstance(space, Box)
        and space.is_bounded()
        and _find_operator(model, config.score_output) == "Tanh"
        and bool((space.low != -1).any() or (space.high != 1).any())
    )


def _find_argmax_size(model: OnnxModel) -> int | None:
    """Return the number of choices of the model's only ArgMax, which is its action count."""
    from onnx.shape_inference import infer_shapes

    nodes = [node for node in model.proto.graph.node if node.op_type == "ArgMax"]
    if len(nodes) != 1:
        return None
    axis = next((attribute.i for attribute in nodes[0].attribute if attribute.name == "axis"), 0)
    graph = infer_shapes(model.proto).graph
    for value in (*graph.value_info, *graph.output):
        if value.name == nodes[0].input[0] and (axes := value.type.tensor_type.shape.dim):
            return axes[axis].dim_value or None
    return None


def _infer_output_kind(config: OnnxConfig, space: Space) -> str:
    """Return `Card.outputs`. Scores count as logits only if the model says so."""
    if isinstance(space, Box) or not config.score_output:
        return "action"
    is_logits = config.has_probabilities or re.search("(?i)logit|log_?prob", config.score_output)
    return "probability" if is_logits else "value"


def _read_options(model: OnnxModel, spec: GameSpec) -> Options:
    """Return the learner options that `arena export` recorded, which spaces may not determine.

    A value that names a file is dropped, because the user did not type it.
    """
    metadata = {entry.key: entry.value for entry in model.proto.metadata_props}
    recorded: dict[str, Any] = {}
    with suppress(KeyError, ValueError, TypeError, RecursionError):
        recorded = dict(json.loads(metadata[OPTIONS_METADATA_KEY])[spec.id])
    return {
        option.name: value
        for option in spec.learner_options
        if (value := recorded.get(option.name)) in option.choices
        or (isinstance(value, int) and option.value_type in (int, bool))
        or (option.name == "observation" and is_code_reference(value))
    }


def _describe_model(model: OnnxModel, argmax_size: int | None) -> str:
    inputs, outputs = (
        ", ".join(f"{name!r:.30} {tensor}" for name, tensor in tensors.items()) or "(none)"
        for tensors in (model.inputs, model.outputs)
    )
    choices = f", from an argmax over {argmax_size} actions" if argmax_size else ""
    return f"the inputs {inputs:.200} and the outputs {outputs:.200}{choices}"
