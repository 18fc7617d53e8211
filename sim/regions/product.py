"""The loop that takes most of the time, written in LLVM's portable vector instructions.

The same loop in plain numba keeps its sums in memory and is about half as fast. numba's cache
watches only `walk.py`, so touch that file after changing this one.
"""

from typing import Any

from llvmlite import ir
from numba import config, void
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

# Four rows of BLOCK sums fill half of the vector registers. numba's cache is keyed on FEATURES.
FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
BLOCK = 32 if "+avx512f" in FEATURES else 8


def _add_block(
    _: Any, terms: Any, rows: Any, count: Any, weights: Any, source: Any, target: Any, column: Any
) -> Any:
    """Add ``count`` neurons to ``BLOCK`` columns of a (4, width) table. In numpy::

    block = column + np.arange(BLOCK)
    products = terms[:count, :, None] * weights[rows[:count, None, None] + np.arange(BLOCK)]
    target[:3, block] = source[:3, block] + products[:, :3].sum(axis=0)
    target[3, block] = np.max([source[3, block], *abs(products[:, 3])], axis=0)
    """

    def generate(context: Any, code: Any, signature: Any, values: Any) -> None:
        terms, rows, weights, source, target = (
            context.make_array(signature.args[k])(context, code, values[k]) for k in (0, 1, 3, 4, 5)
        )
        count, column = values[2], values[6]
        integer, vector = count.type, ir.VectorType(ir.DoubleType(), BLOCK)
        first_lane = ir.VectorType(ir.IntType(32), BLOCK)(None)
        magnitude = cgutils.get_or_insert_function(
            code.module, ir.FunctionType(vector, [vector]), f"llvm.fabs.v{BLOCK}f64"
        )

        def block(array: Any, start: Any) -> Any:
            return code.bitcast(code.gep(array.data, [start]), vector.as_pointer())

        width = code.extract_value(target.shape, 1)
        starts = [code.add(code.mul(width, integer(r)), column) for r in range(4)]
        sums = [
            cgutils.alloca_once_value(code, code.load(block(source, s), align=8)) for s in starts
        ]
        with cgutils.for_range(code, count) as loop:
            weight = code.load(
                block(weights, code.load(code.gep(rows.data, [loop.index]))), align=8
            )
            term = code.gep(terms.data, [code.mul(loop.index, integer(4))])
            for r, total in enumerate(sums):
                factor = code.load(code.gep(term, [integer(r)]))
                lanes = code.insert_element(vector(None), factor, integer(0))
                lanes = code.shuffle_vector(lanes, lanes, first_lane)
                old, new = code.load(total), code.fmul(weight, lanes, flags=["contract"])
                if r < 3:
                    code.store(code.fadd(old, new, flags=["contract"]), total)
                else:
                    new = code.call(magnitude, [new])
                    code.store(code.select(code.fcmp_ordered(">", old, new), old, new), total)
        for start, total in zip(starts, sums, strict=True):
            code.store(code.load(total), block(target, start), align=8)

    return void(terms, rows, count, weights, source, target, column), generate


add_block = intrinsic(_add_block)
