"""Sets of cells as SIMD vectors: lane y is row y, and its bit x is the cell (x, y).

A bitboard is a value of compiled code, with the operators `&`, `|` and `~`. Up to size 16 it has
16 lanes of 16 bits, which fit one AVX2 register, so a breadth-first search (BFS) expands the whole
board in a few instructions. Larger boards have 32 lanes of 32 bits, or 64 of 64. LLVM lowers each
for any CPU.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

type Bitboard = Any
NARROW_SIZE, WIDE_SIZE = 16, 32


class BitboardType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Bitboard{width}")


@register_model(BitboardType)
class _BitboardModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: BitboardType) -> None:
        width = numba_type.width
        super().__init__(manager, numba_type, ir.VectorType(ir.IntType(width), width))


@intrinsic
def load_bitboard(typing_context: Any, table: Any, index: Any) -> Any:
    """Return row `index` of `table`, a C array of shape (n, width) in integers of width bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector_type = context.get_value_type(signature.return_type)
        data = context.make_array(table)(context, builder, arguments[0]).data
        rows = builder.bitcast(data, vector_type.as_pointer())
        return builder.load(builder.gep(rows, [arguments[1]]), align=1)

    return BitboardType(table.dtype.bitwidth)(table, types.int64), generate


@intrinsic
def has_cells(typing_context: Any, board: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(board.width**2))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(board), generate


@intrinsic
def count_cells(typing_context: Any, board: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(board.width**2))
        return builder.trunc(builder.ctpop(bits), ir.IntType(64))

    return types.int64(board), generate


@intrinsic
def find_neighbors(typing_context: Any, board: Any) -> Any:
    """Return the cells adjacent to `board`. The caller masks those beyond the board's size."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right, above, below = _shift_rows(builder, arguments[0])
        return builder.or_(builder.or_(left, right), builder.or_(below, above))

    return board(board), generate


@intrinsic
def find_wrapped_neighbors(typing_context: Any, board: Any, max_x: Any, max_y: Any) -> Any:
    """Like `find_neighbors`, for the steps across the edges of a wrapped board."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, width = arguments[0], board.width
        x, y = (builder.trunc(index, rows.type.element) for index in arguments[1:])
        zeros, lane_indices = rows.type(None), rows.type([*range(width)])

        def broadcast_first_lane(vector: Any) -> Any:
            return _shuffle_lanes(builder, vector, zeros, [0] * width)

        def set_first_lane(value: Any) -> Any:
            return builder.insert_element(zeros, value, y.type(0))

        shifts = broadcast_first_lane(set_first_lane(x))
        beside = builder.or_(builder.shl(rows, shifts), builder.lshr(rows, shifts))
        first_row = set_first_lane(builder.extract_element(rows, y))
        is_last = builder.icmp_unsigned("==", lane_indices, broadcast_first_lane(set_first_lane(y)))
        last_row = builder.select(is_last, broadcast_first_lane(rows), zeros)
        return builder.or_(beside, builder.or_(first_row, last_row))

    return board(board, types.int64, types.int64), generate


@intrinsic
def find_directed_neighbors(typing_context: Any, board: Any, entry_masks: Any) -> Any:
    """Like `find_neighbors`, for the steps that `entry_masks` allows.

    It has four bitboards: the cells that a step by x - 1, x + 1, y + 1 and y - 1 can enter.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        neighbors = arguments[0].type(None)
        for index, shifted in enumerate(_shift_rows(builder, arguments[0])):
            mask = builder.extract_value(arguments[1], index)
            neighbors = builder.or_(neighbors, builder.and_(shifted, mask))
        return neighbors

    return board(board, entry_masks), generate


@intrinsic
def pack_row(typing_context: Any, table: Any, cells: Any, start: Any, max_value: Any) -> Any:
    """Return a lane for `table`, whose bit x is whether `cells[start + x]` <= `max_value`.

    `cells` is a C array of uint8, which must extend for the lane's whole width.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        width = table.dtype.bitwidth
        vector_type = ir.VectorType(ir.IntType(8), width)
        data = context.make_array(cells)(context, builder, arguments[1]).data
        pointer = builder.bitcast(builder.gep(data, [arguments[2]]), vector_type.as_pointer())
        limits = builder.insert_element(vector_type(None), arguments[3], ir.IntType(32)(0))
        limits = _shuffle_lanes(builder, limits, limits, [0] * width)
        is_set = builder.icmp_unsigned("<=", builder.load(pointer, align=1), limits)
        return builder.bitcast(is_set, ir.IntType(width))

    return table.dtype(table, cells, types.int64, types.uint8), generate


def _shift_rows(builder: Any, rows: Any) -> tuple[Any, Any, Any, Any]:
    """Return the cells of `rows` after a step by x - 1, x + 1, y + 1 and y - 1."""
    width = rows.type.count
    zeros, ones = rows.type(None), rows.type([1] * width)
    return (
        builder.lshr(rows, ones),
        builder.shl(rows, ones),
        _shuffle_lanes(builder, rows, zeros, [width, *range(width - 1)]),
        _shuffle_lanes(builder, rows, zeros, [*range(1, width + 1)]),
    )


def _shuffle_lanes(builder: Any, first: Any, second: Any, indices: list[int]) -> Any:
    """Return the lanes at `indices` of the concatenation of `first` and `second`."""
    index_type = ir.VectorType(ir.IntType(32), len(indices))
    return builder.shuffle_vector(first, second, index_type(indices))


def _register_binary_operator(function: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply_instruction(typing_context: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda _, builder, __, pair: getattr(builder, instruction)(*pair)

    @overload(function, jit_options={"forceinline": True})
    def select_implementation(left, right):  # type: ignore[no-untyped-def]
        if isinstance(left, BitboardType):
            return lambda left, right: apply_instruction(left, right)
        return None


@intrinsic
def _invert_bits(typing_context: Any, board: Any) -> Any:
    return board(board), lambda _, builder, __, arguments: builder.not_(arguments[0])


@overload(operator.invert, jit_options={"forceinline": True})
def _select_inversion(board):  # type: ignore[no-untyped-def]
    return (lambda board: _invert_bits(board)) if isinstance(board, BitboardType) else None


_register_binary_operator(operator.and_, "and_")
_register_binary_operator(operator.iand, "and_")
_register_binary_operator(operator.or_, "or_")
_register_binary_operator(operator.ior, "or_")
