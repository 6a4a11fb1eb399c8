"""A binary heap of nodes by cost, for the kernels that search. The caller keeps its size."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Integers
from ...compiled import subroutine


class Heap(NamedTuple):
    keys: Floats
    nodes: Integers


def new_heap(entries: int) -> Heap:
    return Heap(np.empty(entries + 2), np.empty(entries + 2, np.int32))


@subroutine
def push(heap: Heap, size: int, key: float, node: int) -> int:
    keys, nodes = heap
    slot = size
    while slot and keys[(slot - 1) >> 1] > key:
        parent = (slot - 1) >> 1
        keys[slot], nodes[slot] = keys[parent], nodes[parent]
        slot = parent
    keys[slot], nodes[slot] = key, node
    return size + 1


@subroutine
def pop(heap: Heap, size: int) -> int:
    keys, nodes = heap
    size, slot = size - 1, 0
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        child += keys[child + 1] < keys[child]
        if keys[child] >= keys[size]:
            break
        keys[slot], nodes[slot] = keys[child], nodes[child]
        slot = child
    keys[slot], nodes[slot] = keys[size], nodes[size]
    return size
