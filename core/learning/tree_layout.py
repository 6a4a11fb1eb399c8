"""The arrays that the tree-growing kernels share, and their smallest steps.

One tree serves all classes, and one SIMD addition files a row's sums for up to six of them.
No kernel allocates, which spares counting references to each array and slice (`_nrt`).
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..arrays import Array, Floats, Integers
from ..compiled import subroutine

MOST_BINS = 224
UNKNOWN = 255
"""The bin of NaN. The gap below it keeps it apart when up to 32 bins are merged."""
HISTOGRAM_LENGTH = 274  # at 256, all variables' bins would fight for the same cache lines
LANES, BLOCK, RUNS = 8, 256, 4
COUNT, WEIGHT, SUMS = 0, 1, 2
"""The columns of `stats`: 1, the row's weight or curvature, then its weighted targets."""
BIN_COUNT, CATEGORICAL, SHIFT = range(3)
VARIABLE, CUT, LEFT, DEPTH, START, STOP, OTHERS_START, OTHERS_STOP = range(8)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)  # Knuth's


class TreeRules(NamedTuple):
    by_variable: Integers
    """Lines from BIN_COUNT to SHIFT. A split looks at bins merged 2 ** shift at a time."""
    scores: int
    leaves: int
    depth: int
    min_leaf: int
    tried: int
    penalty: float


class Nodes(NamedTuple):
    """A row per node. A right child follows its left sibling."""

    links: Integers
    gain: Floats
    goes_left: Array
    """By bin."""
    totals: Floats
    """Of `stats`."""
    value: Floats


class Scratch(NamedTuple):
    """Made by the caller, as each allocation in a kernel adds to the time it takes to compile."""

    histogram: Floats
    """Whatever adds to it leaves it all zeros again."""
    draw: Integers
    """Lines for the variables in random order, where their merged bins begin, and their shifts."""
    spare: Integers
    keys: Floats
    random: Integers
    """The state of a linear congruential generator, several times quicker than NumPy's."""


def _lanes_at(call: Any, place: int) -> Any:
    """A pointer to the lanes of the array that is this argument, at the index that is the next."""
    context, builder, signature, values = call
    array = context.make_array(signature.args[place])(context, builder, values[place])
    pointer = builder.gep(array.data, [values[place + 1]])
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def add_lanes(_: Any, into: Any, at: Any, source: Any, start: Any) -> Any:
    """into.flat[at : at + LANES] += source.flat[start : start + LANES], as one instruction."""

    def generate(*call: Any) -> None:
        builder, total, part = call[1], _lanes_at(call, 0), _lanes_at(call, 2)
        added = builder.fadd(builder.load(total, align=4), builder.load(part, align=4))
        builder.store(added, total, align=4)

    return types.void(into, types.intp, source, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def clear_lanes(_: Any, array: Any, at: Any) -> Any:
    """array.flat[at : at + LANES] = 0"""

    def generate(*call: Any) -> None:
        call[1].store(_VECTOR(None), _lanes_at(call, 0), align=4)

    return types.void(array, types.intp), generate


@subroutine
def next_random(state: np.uint64) -> np.uint64:
    return state * _MULTIPLIER + _INCREMENT
