"""The one plain form of a tree ensemble, shared by prediction and explanation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Integers, Mask
from ...model_file import stored
from ...ranges import sums_by
from ...threads import slices
from .links import LINKS, apply_link, require
from .tree_prediction import Leaves, Splits

LEAF = -1
_ROWS_PER_CALL = 1000  # not a power of two, which would make columns collide in the cache
_NODE_TYPES = {
    "variable": np.int32,
    "threshold": np.float64,
    "unknown_left": np.bool_,
    "category_set": np.int32,
    "left": np.int32,
    "right": np.int32,
    "cover": np.float64,
    "gain": np.float64,
    "value": np.float64,
}


@stored("tree ensemble")
@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """raw = base + the value of the leaf that a row reaches in each tree.

    The arrays from `variable` to `value` have an entry per node. A tree's nodes lie together,
    and children come after their parent.
    """

    variable_count: int
    link: str
    base: Floats
    """An entry per raw score."""
    starts: Integers
    """Each tree's root, and at the end the number of nodes."""
    columns: Integers
    """The first raw score that each tree adds to. It adds to as many as `value` is wide."""
    variable: Integers
    """LEAF at a leaf."""
    threshold: Floats
    """Numbers up to and including this go left, compared as 64-bit floats."""
    unknown_left: Mask
    """Where NaN goes, and a category code beyond the width of `sets`."""
    category_set: Integers
    """The row of `sets` that decides in place of the threshold, or -1."""
    left: Integers
    right: Integers
    cover: Floats
    """The training rows, or their weight, that reached the node."""
    gain: Floats
    """How much the split lowered the loss."""
    value: Floats
    """A row per node, zero but at leaves. Learning rate and averaging are already in it."""
    sets: Mask
    """For each split on categories, whether each code goes left."""

    def __post_init__(self) -> None:
        others = {"base": np.float64, "starts": np.int32, "columns": np.int32, "sets": np.bool_}
        for name, kind in (_NODE_TYPES | others).items():
            array: Array = np.ascontiguousarray(getattr(self, name), kind)
            require(array.ndim == (2 if name in ("value", "sets") else 1), "trees")
            object.__setattr__(self, name, array)
        count, sizes = len(self.variable), np.diff(self.starts)
        require(all(len(getattr(self, name)) == count for name in _NODE_TYPES), "trees")
        require(self.starts[0] == 0 and self.starts[-1] == count and (sizes > 0).all(), "trees")
        splits = np.flatnonzero(self.variable != LEAF)
        ends = np.repeat(self.starts[1:], sizes)[splits]
        children = np.stack([self.left[splits], self.right[splits]])
        require(
            self.link in LINKS
            and len(self.columns) == len(sizes)
            and _within(self.columns, 0, len(self.base) - self.value.shape[1] + 1)
            and _within(self.variable, LEAF, self.variable_count)
            and _within(self.category_set, -1, len(self.sets))
            and _within(children, splits + 1, ends)
            and _within(np.bincount(children.ravel()), 0, 2),
            "trees",
        )

    @classmethod
    def sum_of(cls, parts: Sequence["TreeEnsemble"], scale: float = 1.0) -> "TreeEnsemble":
        """One ensemble whose raw scores are those of the parts, added and then scaled."""
        nodes: dict[str, Any] = {
            name: np.concatenate([getattr(p, name) for p in parts]) for name in _NODE_TYPES
        }
        sizes = [len(part.variable) for part in parts]
        first_nodes = np.cumsum([0, *sizes])
        first_sets = np.cumsum([0, *(len(part.sets) for part in parts)])
        offsets = {"left": first_nodes, "right": first_nodes, "category_set": first_sets}
        for name, firsts in offsets.items():
            nodes[name] = np.where(nodes[name] < 0, -1, nodes[name] + np.repeat(firsts[:-1], sizes))
        nodes["value"] *= scale
        width = max(part.sets.shape[1] for part in parts)
        roots = (part.starts[:-1] + first for part, first in zip(parts, first_nodes, strict=False))
        return replace(
            parts[0],
            base=scale * np.sum([part.base for part in parts], axis=0),
            starts=np.concatenate([*roots, first_nodes[-1:]]),
            columns=np.concatenate([part.columns for part in parts]),
            sets=np.concatenate([part._sets_widened_to(width) for part in parts]),
            **nodes,
        )

    def predict(self, x: Floats) -> Floats:
        return apply_link(self.link, self.raw(x))

    def raw(self, x: Floats) -> Floats:
        from .tree_prediction import add_trees

        require(x.shape[1] == self.variable_count, "trees and fields")
        splits = self._narrow_splits if x.dtype == np.float32 else self.splits
        raw = np.empty((len(x), len(self.base)))
        raw[:] = self.base
        for rows in slices(len(x), _ROWS_PER_CALL):
            by_variable = np.ascontiguousarray(x[rows].T, splits.threshold.dtype)
            work = np.empty((2, by_variable.shape[1]), np.int32)
            add_trees(by_variable, splits, self.leaves, self._leftmost, work, raw[rows])
        return raw

    def gains(self) -> Floats:
        """The fall in loss from all splits on each variable."""
        splits = self.variable != LEAF
        return sums_by(self.variable[splits], self.gain[splits], self.variable_count)

    @cached_property
    def splits(self) -> Splits:
        return Splits(*(getattr(self, name) for name in Splits._fields))

    @property
    def leaves(self) -> Leaves:
        return Leaves(self.starts, self.columns, self.value)

    @cached_property
    def _narrow_splits(self) -> Splits:
        return self.splits._replace(threshold=round_down_to_float32(self.threshold))

    @cached_property
    def _leftmost(self) -> Integers:
        """The leaf that each node leads to if every split below it says left."""
        reached = np.where(self.variable == LEAF, np.arange(len(self.left)), self.left)
        while (self.variable[reached] != LEAF).any():
            reached = reached[reached]
        return reached.astype(np.int32)

    def _sets_widened_to(self, width: int) -> Mask:
        sets = np.zeros((len(self.sets), width), bool)
        splits = self.category_set >= 0
        sets[self.category_set[splits]] = self.unknown_left[splits, None]
        sets[:, : self.sets.shape[1]] = self.sets
        return sets


def round_down_to_float32(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        nearest = values.astype(np.float32)
        return np.where(nearest > values, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _within(values: Array, least: Array | int, beyond: Array | int) -> bool:
    return bool(((values >= least) & (values < beyond)).all())
