"""Operations of the search that Numba lacks, or compiles to slow code."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def copy_row(typing_context: Any, destination: Any, row: Any, source: Any, source_row: Any) -> Any:
    """Run `destination[row] = source[source_row]` as one memcpy, instead of record by record."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointers = []
        for array, index in (arguments[:2], arguments[2:]):
            view = context.make_array(source)(context, builder, array)
            row_size = builder.extract_value(view.strides, 0)
            pointers.append(cgutils.pointer_add(builder, view.data, builder.mul(row_size, index)))
        cgutils.raw_memcpy(builder, *pointers, row_size, 1)

    return types.none(source, types.int64, source, types.int64), generate


@intrinsic
def read_clock(typing_context: Any) -> Any:
    """Return `time.monotonic_ns()`, through the function of Python's C API that needs no GIL."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = cgutils.alloca_once(builder, ir.IntType(64))
        function_type = ir.FunctionType(ir.IntType(32), [result.type])
        name = "PyTime_MonotonicRaw"
        builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), [result])
        return builder.load(result)

    return types.int64(), generate


@intrinsic
def apply_relu_layer(typing_context: Any, layer: Any, inputs: Any, outputs: Any) -> Any:
    """Run `outputs[:] = max(inputs @ layer[:-1] + layer[-1], 0)`, for float32 fields of a record.

    The sums stay in SIMD registers. They are added in a fixed order, so every CPU gives one result.
    """
    (input_count,), (output_count,) = inputs.shape, outputs.shape
    vector_type = ir.VectorType(ir.FloatType(), output_count)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        layer_data, input_data, output_data = (
            context.make_array(array_type)(context, builder, array).data
            for array_type, array in zip(signature.args, arguments, strict=True)
        )
        index_type, zeros = ir.IntType(64), vector_type(None)
        first_lane_indices = ir.VectorType(ir.IntType(32), output_count)(None)

        def load_row(index: Any) -> Any:
            row = builder.gep(layer_data, [builder.mul(index, index_type(output_count))])
            return builder.load(builder.bitcast(row, vector_type.as_pointer()), align=4)

        sums = cgutils.alloca_once_value(builder, load_row(index_type(input_count)))
        with cgutils.for_range(builder, index_type(input_count)) as loop:
            value = builder.load(builder.gep(input_data, [loop.index]))
            values = builder.insert_element(zeros, value, index_type(0))
            values = builder.shuffle_vector(values, zeros, first_lane_indices)
            products = builder.fmul(values, load_row(loop.index))
            builder.store(builder.fadd(builder.load(sums), products), sums)
        result = builder.load(sums)
        result = builder.select(builder.fcmp_ordered(">", result, zeros), result, zeros)
        builder.store(result, builder.bitcast(output_data, vector_type.as_pointer()), align=4)

    return types.none(layer, inputs, outputs), generate
