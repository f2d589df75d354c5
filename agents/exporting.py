"""Writes an MLP agent as an ONNX model."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from gymnasium.spaces import Box, MultiDiscrete
from onnx import helper, numpy_helper

from agents.bots.subprocess_bot import parse_bot_name
from agents.loading import find_source
from agents.policies.mlp import MlpPolicy
from agents.policies.onnx_model import OPTIONS_METADATA_KEY
from agents.policies.policy_types import load_policy
from agents.specs.card import Card
from agents.specs.spaces import format_space
from agents.storage.agent_file import read_card
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.rule_text import format_rules
from game.core.spec import GameSpec
from game.core.urls import is_url
from game.runtime.files import write_new_file

# Old enough for any maintained runtime.
_OPSET_VERSION, _IR_VERSION = 17, 8


def export_agent(
    spec: GameSpec, agent: str, rules: Options, path: Path, overwrite: bool
) -> list[str]:
    """Write `agent` to `path`, and return a line that describes each input and output."""
    if path.suffix.lower() != ".onnx":
        raise ArenaError(f"The output file must end in .onnx, but it is {path}.")
    model = build_model(spec, _load_mlp(spec, agent, rules))
    with write_new_file(path, overwrite) as temporary_path:
        temporary_path.write_bytes(model.SerializeToString())
    return model.doc_string.splitlines()


def _load_mlp(spec: GameSpec, agent: str, rules: Options) -> MlpPolicy:
    is_bot = is_url(agent) or parse_bot_name(agent)
    name, source = (agent, None) if is_bot else find_source(spec, agent, rules)
    if not isinstance(source, Path):
        raise ArenaError(f"{name} is a program, not a network. Only MLP agents can be exported.")
    card = read_card(source)
    if card.game != spec.id:
        raise ArenaError(f"{name} plays {card.game!r:.40}, not {spec.id}.")
    if card.policy_type != "mlp" or card.wrappers or card.normalization or card.frame_stack:
        raise ArenaError(
            f"{name} is not an MLP over an unwrapped, unnormalized observation, so it cannot be "
            "exported. Use the file that it was imported from."
        )
    policy = load_policy(source)
    assert isinstance(policy, MlpPolicy)
    return policy


class _GraphBuilder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add_node(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Return the name of the node's output. An input is a name, or else a constant."""
        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        output = output or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _add_constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def build_model(spec: GameSpec, policy: MlpPolicy) -> onnx.ModelProto:
    card, actor, graph = policy.card, policy.actor, _GraphBuilder()
    # As in `Network`, an observation may hold several rows, whose outputs are concatenated.
    values = graph.add_node("Reshape", "observation", [-1, actor.input_size])
    for index, (weights, biases) in enumerate(actor.layers):
        values = graph.add_node(actor.activation.title(), values) if index else values
        values = graph.add_node("Gemm", values, weights, biases)
    values = graph.add_node("Reshape", values, [-1, policy.action_count])
    inputs = [_describe_observation(spec, policy)]
    if isinstance(space := card.decoded_action_space, Box):
        outputs = _add_box_action(graph, values, card, space)
    else:
        if card.masked:
            values = graph.add_node("Where", "action_mask", values, np.float32(-np.inf))
            meaning = "true for each allowed action, as env.action_masks() returns"
            inputs.append(_describe_tensor("action_mask", bool, [policy.action_count], meaning))
        outputs = _add_discrete_action(graph, values, card, policy.action_count)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "policy", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET_VERSION)],
        ir_version=_IR_VERSION,
        producer_name="Kiko Arena",
        doc_string="\n".join(
            [f"Input {tensor.doc_string}" for tensor in inputs]
            + [f"Output {tensor.doc_string}" for tensor in outputs]
        ),
    )
    options = _get_input_options(card)
    helper.set_model_props(model, {OPTIONS_METADATA_KEY: json.dumps({spec.id: options})})
    onnx.checker.check_model(model, full_check=True)
    return model


def _get_input_options(card: Card) -> dict[str, Any]:
    """Return the learner options that affect play. Rewards do not."""
    return {
        name: value
        for name, value in card.options.items()
        if name != "reward" and not isinstance(value, float)
    }


def _describe_observation(spec: GameSpec, policy: MlpPolicy) -> onnx.ValueInfoProto:
    card, actor = policy.card, policy.actor
    shape = card.observation_shape
    if card.observation_space:
        shape = [policy.action_count // actor.output_size * actor.input_size]
    options = spec.get_canonical_rules(card.rules) | _get_input_options(card)
    meaning = f"the observation of {spec.id}" + (
        f" with {format_rules(options)}" if options else ""
    )
    if spec.source_env_id:
        meaning += "; unless its space is a Box, as gymnasium.spaces.flatten encodes it"
    return _describe_tensor("observation", np.float32, shape, meaning)


def _add_box_action(
    graph: _GraphBuilder, means: str, card: Card, space: Box
) -> list[onnx.ValueInfoProto]:
    low, high = space.low.astype(np.float32), space.high.astype(np.float32)
    action = graph.add_node("Reshape", means, [-1, *space.shape])
    if card.squashes_actions:
        action = graph.add_node("Add", graph.add_node("Tanh", action), np.float32(1))
        action = graph.add_node("Add", graph.add_node("Mul", action, (high - low) / 2), low)
    graph.add_node("Min", graph.add_node("Max", action, low), high, output="action")
    meaning = f"the deterministic action, in {format_space(space)}"
    return [_describe_tensor("action", np.float32, space.shape, meaning)]


def _add_discrete_action(
    graph: _GraphBuilder, values: str, card: Card, score_count: int
) -> list[onnx.ValueInfoProto]:
    scores = graph.add_node(
        "Identity", values, output="q_values" if card.outputs == "value" else "logits"
    )
    if isinstance(space := card.decoded_action_space, MultiDiscrete):
        stops = space.nvec.cumsum().tolist()
        indices = [
            graph.add_node("ArgMax", graph.add_node("Slice", scores, [start], [stop], [1]), axis=1)
            for start, stop in pairwise([0, *stops])
        ]
        action = graph.add_node(
            "Reshape", graph.add_node("Concat", *indices, axis=1), [-1, *space.shape]
        )
        graph.add_node("Add", action, space.start.astype(np.int64), output="action")
        shape, meaning = space.shape, f"the greedy action, in {format_space(space)}"
    else:
        graph.add_node("ArgMax", scores, output="action", axis=1, keepdims=0)
        shape, meaning = (), f"the greedy action, from 0 to {score_count - 1}"
        if controls := card.options.get("controls"):
            meaning += f", as env.step takes it with controls={controls}"
    score_meaning = "one for each action" + (" of each dimension" if shape else "")
    return [
        _describe_tensor("action", np.int64, shape, meaning),
        _describe_tensor(
            scores,
            np.float32,
            [score_count],
            score_meaning + ("; -inf if masked" if card.masked else ""),
        ),
    ]


def _describe_tensor(
    name: str, dtype: Any, shape: Sequence[int], meaning: str
) -> onnx.ValueInfoProto:
    dtype = np.dtype(dtype)
    axes: list[str | int] = ["batch", *map(int, shape)]
    description = f"{name}: {dtype}[{', '.join(map(str, axes))}], {meaning}"
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(dtype), axes, description
    )
