"""Validates an ONNX model, and runs it on onnxruntime."""

import math
import os
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from game.core.errors import ArenaError
from game.runtime.extras import require_extra

OPTIONS_METADATA_KEY = "kiko_arena.options"  # JSON: {game id: learner options}
_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_RANDOM_OPERATORS = ("Random", "Multinomial", "Bernoulli")  # prefixes
_MAX_INPUT_SIZE = 50_000_000  # elements, of all inputs together
_MAX_ARENA_BYTES = 2_000_000_000  # for the computed tensors of all models in this process
_MAX_FOLDED_BYTES = 10_000_000  # for a constant that is computed at load time, outside the arena


class TensorType(NamedTuple):
    shape: tuple[int, ...]  # without the batch axis
    dtype: np.dtype

    def __str__(self) -> str:
        return f"{self.dtype}{list(self.shape)}"


class OnnxModel:
    """Runs one observation at a time, so that results do not depend on a batch."""

    def __init__(self, content: bytes, label: str) -> None:
        """Raise ArenaError, naming `label`, unless `content` is a self-contained valid model."""
        # onnxruntime reads this when it initializes, before its API can disable anything.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        require_extra("onnx", "An ONNX agent", "onnx", "onnxruntime")
        import onnx

        self.content = content
        try:
            self.proto = onnx.load_model_from_string(content)
            _validate_graph(self.proto, label)
            self._session = _create_session(content)
            self._input_templates = _create_input_templates(self.proto.graph, label)
            self._output_names = [output.name for output in self._session.get_outputs()]
            outputs = self._session.run(None, self._input_templates)
        except ArenaError:
            raise
        except Exception as error:  # protobuf's and onnxruntime's errors share no other base
            if "Available memory" in str(error):
                raise ArenaError(
                    f"{label} needs more than the limit of {_MAX_ARENA_BYTES:,} bytes of memory."
                ) from None
            raise ArenaError(
                f"{label} is damaged or is not an ONNX model: {error!s:.200}"
            ) from None
        # Classifiers from scikit-learn also have an output that is a list of dicts.
        arrays = {
            name: output
            for name, output in zip(self._output_names, outputs, strict=True)
            if isinstance(output, np.ndarray) and output.size
        }
        templates = self._input_templates
        leading_axes = {array.shape[:1] for array in (*templates.values(), *arrays.values())}
        is_batched = len(leading_axes) == 1 and leading_axes != {()}
        self._has_batch_axis = is_batched and all(
            array.ndim > 1 or len(array) == 1 for array in templates.values()
        )
        self.inputs, self.outputs = self._describe_arrays(templates), self._describe_arrays(arrays)

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Return the flat outputs for one observation, which is repeated to fill a fixed batch."""
        feed = {
            name: np.full_like(template, np.reshape(inputs[name], self.inputs[name].shape))
            for name, template in self._input_templates.items()
        }
        outputs = self._session.run(list(self.outputs), feed)
        return {
            name: np.ravel(output[0] if self._has_batch_axis else output)
            for name, output in zip(self.outputs, outputs, strict=True)
        }

    def _describe_arrays(self, arrays: Mapping[str, np.ndarray]) -> dict[str, TensorType]:
        return {
            name: TensorType(array.shape[self._has_batch_axis :], array.dtype)
            for name, array in arrays.items()
        }


def _create_session(content: bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows' own telemetry ignores the variable
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors are reported through exceptions
    _register_limited_allocator()
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry(
        "optimization.constant_folding_max_output_size_in_bytes", str(_MAX_FOLDED_BYTES)
    )
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


@cache
def _register_limited_allocator() -> None:
    """A small file can describe a tensor of any size, with an operator such as Expand."""
    import onnxruntime as ort

    memory_info = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    ort.create_and_register_allocator(memory_info, ort.OrtArenaCfg({"max_mem": _MAX_ARENA_BYTES}))


def _create_input_templates(graph: Any, label: str) -> dict[str, np.ndarray]:
    """Return zeros for each input of `graph`. A dynamic first axis gets the length 1."""
    from onnx.helper import tensor_dtype_to_np_dtype

    weight_names = {tensor.name for tensor in graph.initializer}
    templates, remaining_size = {}, _MAX_INPUT_SIZE
    for value in graph.input:
        if value.name in weight_names:
            continue
        shape = [max(axis.dim_value, 0) for axis in value.type.tensor_type.shape.dim]
        shape[:1] = [length or 1 for length in shape[:1]]
        if not 0 < math.prod(shape) <= remaining_size:
            raise ArenaError(
                f"The input {value.name!r:.40} of {label} must have at most {_MAX_INPUT_SIZE:,} "
                "elements, and no dynamic axis except the first."
            )
        dtype = tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        templates[value.name] = np.zeros(shape, dtype)
        remaining_size -= math.prod(shape)
    return templates


def _validate_graph(model: Any, label: str) -> None:
    """Refuse anything that reads another file, needs a library, or may not repeat or terminate."""
    from onnx import NodeProto, TensorProto

    local_functions = {(function.domain, function.name) for function in model.functions}
    for message in _iterate_messages(model):
        if isinstance(message, TensorProto) and message.data_location == TensorProto.EXTERNAL:
            raise ArenaError(
                f"{label} keeps its weights in an external data file. Save it as one file: "
                "torch.onnx.export(..., external_data=False)."
            )
        if (
            not isinstance(message, NodeProto)
            or (message.domain, message.op_type) in local_functions
        ):
            continue
        if message.domain not in _STANDARD_DOMAINS or message.op_type == "Loop":
            operator = f"{message.domain}.{message.op_type}".lstrip(".")
            raise ArenaError(
                f"{label} uses the operator {operator!r:.60}. "
                "Export it without custom operators or loops."
            )
        if message.op_type.startswith(_RANDOM_OPERATORS):
            raise ArenaError(
                f"{label} samples with {message.op_type:.40}, so its games would not repeat. "
                "Export it with deterministic=True, or export its logits."
            )


def _iterate_messages(message: Any) -> Iterator[Any]:
    """Yield a protobuf message and all nested ones, such as those of subgraphs and functions."""
    yield message
    for descriptor, value in message.ListFields():
        if descriptor.message_type:
            for child in value if descriptor.is_repeated else [value]:
                yield from _iterate_messages(child)
