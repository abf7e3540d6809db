"""Short vectors of float32 for kernels, so that one instruction serves many time scales at once.

numba vectorises long loops but not short, fixed ones. These are LLVM's portable vectors, which
it splits to fit any processor. `+`, `*` and `/` work lane by lane, also with a number on the right.
"""

import operator
from typing import Any

import numba.extending
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

QUAD, WIDE = 4, 16
intrinsic: Any = numba.extending.intrinsic
Lanes = Any  # for annotations: such values exist only inside kernels


def aligned(rows: int, columns: int) -> np.ndarray:
    """A table of zeros that starts on a cache line, so that no vector straddles two."""
    cells = np.zeros(rows * columns + 16, np.float32)
    return cells[-cells.ctypes.data % 64 // 4 :][: rows * columns].reshape(rows, columns)


class _Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width, self.llvm = width, ir.VectorType(ir.FloatType(), width)
        super().__init__(f"float32x{width}")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _address(context: Any, builder: Any, signature: Any, args: Any, lanes: _Lanes) -> Any:
    kind, place = signature.args[0], zip(args[1:3], signature.args[1:3])
    table = context.make_array(kind)(context, builder, args[0])
    index = [context.cast(builder, value, own, types.intp) for value, own in place]
    cell = cgutils.get_item_pointer(context, builder, kind, table, index)
    return builder.bitcast(cell, lanes.llvm.as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(order))(order))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: _Lanes) -> Any:
    """Lanes as they are, or a number in every lane."""
    if kind == lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(lanes.llvm(None), number, ir.IntType(32)(0))
    return _shuffled(builder, first, [0] * lanes.width)


def _loader(lanes: _Lanes) -> Any:
    def load(_: Any, table: Any, row: Any, column: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = _address(context, builder, signature, args, lanes)
            return builder.load(address, align=4, typ=lanes.llvm)

        return lanes(table, row, column), build

    return intrinsic(load)


quad, wide = _loader(_Lanes(QUAD)), _loader(_Lanes(WIDE))  # (table, row, first column)


@intrinsic
def store(_: Any, table: Any, row: Any, column: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args, lanes), align=4)

    return types.void(table, row, column, lanes), build


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start to fetch a row of a contiguous array from memory. Any row is harmless."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cells, flag = context.make_array(array)(context, builder, args[0]), ir.IntType(32)
        offset = builder.mul(args[1], builder.extract_value(cells.strides, 0))
        address = cgutils.pointer_add(builder, cells.data, offset, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # to read, to keep, as data

    return types.void(array, types.intp), build


@intrinsic
def four(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """A quad of these numbers."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = signature.return_type.llvm(None)
        for lane, value in enumerate(args):
            vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
        return vector

    return _Lanes(QUAD)(*[types.float32] * QUAD), build


@intrinsic
def outer(_: Any, rows: Any, columns: Any) -> Any:
    """Every product of two quads: lane 4i + j is rows[i] * columns[j]."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        repeated = _shuffled(builder, args[0], [lane // QUAD for lane in range(WIDE)])
        return builder.fmul(repeated, _shuffled(builder, args[1], [*range(QUAD)] * QUAD))

    return _Lanes(WIDE)(rows, columns), build


@intrinsic
def plus_product(_: Any, sums: Any, lanes: Any, factor: Any) -> Any:
    """sums + lanes * factor, in one instruction where the processor has it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(lanes.llvm, [lanes.llvm] * 3)
        name = f"llvm.fmuladd.v{lanes.width}f32"
        fused = cgutils.get_or_insert_function(builder.module, kind, name)
        factors = _as_lanes(context, builder, args[2], factor, lanes)
        return builder.call(fused, [args[1], factors, args[0]])

    return lanes(sums, lanes, factor), build


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (vector,) = args
        while half := vector.type.count // 2:
            halves = (_shuffled(builder, vector, [*range(s, s + half)]) for s in (0, half))
            vector = builder.fadd(*halves)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(lanes), build


@intrinsic
def log2(_: Any, lanes: Any) -> Any:
    """Within 0.09, for positive lanes: a float's bits, read as a number, rise as its logarithm."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.VectorType(ir.IntType(32), lanes.width))
        scaled = builder.fmul(builder.sitofp(bits, lanes.llvm), lanes.llvm(2.0**-23))
        return builder.fsub(scaled, lanes.llvm(127.0))

    return lanes(lanes), build


def larger(left: Lanes, right: Lanes) -> Lanes:
    """The larger of each lane."""
    return np.maximum(left, right)


def _define(function: Any, instruction: Any) -> None:
    """Let kernels call `function` on lanes and lanes, or on lanes and a number."""

    @type_callable(function)
    def result(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, _Lanes) else None

    @lower_builtin(function, _Lanes, types.Any)
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (lanes, kind), (left, right) = signature.args, args
        return instruction(builder, left, _as_lanes(context, builder, right, kind, lanes))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
