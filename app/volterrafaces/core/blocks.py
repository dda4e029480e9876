"""Vector instructions for compiled loops: on blocks of 4 rows of 8 floats, and on runs of 64 integers.

The compiler makes good vector code of long loops only, and a tile's rows and a patch's code are short.
No index is checked.
"""

from functools import cache
from typing import Any

from volterrafaces.compiling import intrinsic

ROWS, COLUMNS = 4, 8
BLOCK = ROWS * COLUMNS
RUN = 64


@cache
def _block() -> Any:
    """Numba's type for a block: a tuple of LLVM vectors."""
    from llvmlite import ir
    from numba import extending, types

    class Row(types.Type):
        pass

    vector = ir.VectorType(ir.FloatType(), COLUMNS)
    extending.register_model(Row)(lambda models, row: extending.models.PrimitiveModel(models, row, vector))
    return types.UniTuple(Row("block row"), ROWS)


def _rows(builder: Any, block: Any) -> list[Any]:
    return [builder.extract_value(block, row) for row in range(ROWS)]


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    array, start, stride = arguments[:3]
    data = context.make_array(signature.args[0])(context, builder, array).data
    offsets = (builder.add(start, builder.mul(stride, stride.type(row))) for row in range(ROWS))
    pointer = context.get_value_type(_block().dtype).as_pointer()
    return [builder.bitcast(builder.gep(data, [offset]), pointer) for offset in offsets]


@intrinsic
def zeros(typing: Any) -> Any:
    return _block()(), lambda context, *_: context.get_constant_null(_block())


@intrinsic
def load(typing: Any, array: Any, start: Any, stride: Any) -> Any:
    """From a contiguous float32 array, read as flat, the rows that begin `stride` apart."""

    def write(context: Any, builder: Any, *call: Any) -> Any:
        rows = [builder.load(address, align=4) for address in _addresses(context, builder, *call)]
        return context.make_tuple(builder, _block(), rows)

    return _block()(array, start, stride), write


@intrinsic
def store(typing: Any, array: Any, start: Any, stride: Any, block: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments)
        for row, address in zip(_rows(builder, arguments[3]), addresses, strict=True):
            builder.store(row, address, align=4)
        return arguments[3]

    return block(array, start, stride, block), write


@intrinsic
def add_scaled(typing: Any, total: Any, weight: Any, block: Any) -> Any:
    """total + weight * block, for a float32 weight."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals, rows = _rows(builder, arguments[0]), _rows(builder, arguments[2])
        weights, index = rows[0].type(None), context.get_value_type(typing.resolve_value_type(0))
        for column in range(COLUMNS):
            weights = builder.insert_element(weights, arguments[1], index(column))
        products = (builder.fmul(weights, row, flags=["contract"]) for row in rows)
        sums = [builder.fadd(*pair, flags=["contract"]) for pair in zip(totals, products, strict=True)]
        return context.make_tuple(builder, total, sums)

    return total(total, weight, block), write


@intrinsic
def positive(typing: Any, block: Any) -> Any:
    """max(block, 0)."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = _rows(builder, arguments[0])
        zero = rows[0].type(None)
        kept = [builder.select(builder.fcmp_ordered(">", row, zero), row, zero) for row in rows]
        return context.make_tuple(builder, block, kept)

    return block(block), write


@intrinsic
def dot(typing: Any, first: Any, first_start: Any, second: Any, second_start: Any) -> Any:
    """The sum of `RUN` products, from two contiguous arrays of 8 or 16-bit integers, read as flat."""
    from llvmlite import ir
    from numba import types
    from numba.core.cgutils import get_or_insert_function

    wide = ir.VectorType(ir.IntType(32), RUN)

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def run(place: int) -> Any:
            data = context.make_array(signature.args[place])(context, builder, arguments[place]).data
            narrow = ir.VectorType(ir.IntType(signature.args[place].dtype.bitwidth), RUN)
            address = builder.bitcast(builder.gep(data, [arguments[place + 1]]), narrow.as_pointer())
            return builder.sext(builder.load(address, align=1), wide)

        kind = ir.FunctionType(wide.element, [wide])
        total = get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.add.v{RUN}i32")
        return builder.call(total, [builder.mul(run(0), run(2))])

    return types.int32(first, first_start, second, second_start), write
