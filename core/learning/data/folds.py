"""Which rows are held out together. Rows form units, and whole units are assigned to folds."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from ...arrays import Array, Floats, Integers

Scheme = Literal["decide", "blocks", "runs", "random", "split"]

NEVER_HELD_OUT = -1
_RUNS_PER_FOLD = 10
_SHORTEST_RUN = 40  # rows; several households' trips
_BLOCKS_PER_FOLD = 5


@dataclass(frozen=True)
class Folds:
    of_row: Integers
    units: Integers
    count: int
    description: str
    """Such as "5 folds by spatial block"."""

    @property
    def largest(self) -> int:
        """The most rows that are held out at once."""
        return int(np.bincount(self.of_row[self.of_row != NEVER_HELD_OUT]).max())

    def take(self, rows: Array) -> "Folds":
        return replace(self, of_row=self.of_row[rows], units=self.units[rows])


def make_folds(
    length: int,
    count: int = 5,
    seed: int = 1,
    *,
    scheme: Scheme = "decide",
    groups: Integers | None = None,
    group_name: str = "group",
    guessed: bool = False,
    xy: Floats | None = None,
    table_rows: Integers | None = None,
    classes: Integers | None = None,
) -> Folds:
    """By groups (-1 for none) if given, else by spatial block, else by runs of rows.

    Every scheme keeps groups whole. Those that were only `guessed` may be parts of larger ones, as
    persons are of households, so they still form blocks, or runs in the order of their ids.
    `table_rows` is each row's index in its table. "split" holds out 30% once.
    """
    order = np.arange(length) if table_rows is None else table_rows
    by = "runs of consecutive rows"
    if guessed and groups is not None:
        order, by = np.where(groups >= 0, groups, groups.max() + 1 + order), "runs of ids"
    units = np.empty(length, np.int64)
    units[np.argsort(order)] = runs(length, count)
    if groups is not None and not guessed and scheme not in ("blocks", "runs"):
        units, by = np.where(groups >= 0, groups, groups.max() + 1 + units), group_name
    elif scheme in ("random", "split"):
        units, by = np.arange(length), "single rows drawn at random"
    else:
        if xy is not None and scheme != "runs":
            blocks = spatial_blocks(xy, _BLOCKS_PER_FOLD * count)
            if blocks.max() + 1 >= count or scheme == "blocks":
                units, by = np.where(blocks >= 0, blocks, blocks.max() + 1 + units), "spatial block"
        if groups is not None:
            of_first_row = pd.Series(units).groupby(groups).transform("first")
            units = np.where(groups >= 0, of_first_row, units)
            by += f", with each {group_name} kept whole"
    found = len(np.unique(units))
    if scheme == "split":
        parts = min(10, found)
        held = assign_folds(units, parts, seed, classes) < max(1, round(0.3 * parts))
        return Folds(np.where(held, 0, NEVER_HELD_OUT), units, 1, f"one 70/30 split by {by}")
    count = min(count, found)
    return Folds(assign_folds(units, count, seed, classes), units, count, f"{count} folds by {by}")


def assign_folds(
    units: Integers, count: int, seed: int = 1, classes: Integers | None = None
) -> Integers:
    """Each row's fold. Folds get like numbers of units of each size, and of each rare class."""
    _, unit_of_row, sizes = np.unique(units, return_inverse=True, return_counts=True)
    rarest = np.zeros(len(sizes))
    if classes is not None:
        codes = classes.astype(int)
        rarity = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
        np.maximum.at(rarest, unit_of_row, rarity[codes].astype(float))
    rng = np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(sizes)), -sizes, -rarest))
    rounds = rng.permuted(np.tile(np.arange(count), (-(-len(sizes) // count), 1)), axis=1)
    fold_of_unit = np.empty(len(sizes), np.int64)
    fold_of_unit[order] = rounds.ravel()[: len(sizes)]
    return fold_of_unit[unit_of_row]


def runs(length: int, fold_count: int = 5) -> Integers:
    """Runs of consecutive rows, because surveys list a household's trips together."""
    per_fold = np.clip(length // (fold_count * _SHORTEST_RUN), 1, _RUNS_PER_FOLD)
    return np.arange(length) * (fold_count * per_fold) // length


def spatial_blocks(xy: Floats, count: int = 25) -> Integers:
    """Compact blocks with like numbers of rows; -1 where the position is unknown.

    Rows at one point share a block, so there may be fewer than `count`.
    """
    blocks = np.full(len(xy), -1)
    located = np.flatnonzero(np.isfinite(xy).all(axis=1))
    # Whole metres, rounded at an odd fraction: a change of CRS must not reorder a grid's cells.
    metres = np.floor(xy + 0.3183)
    pending, made = [(located, count)] if len(located) else [], 0
    while pending:
        rows, parts = pending.pop()
        sides = np.ptp(metres[rows], axis=0)
        if parts == 1 or not sides.any():
            blocks[rows], made = made, made + 1
            continue
        along = metres[rows, sides.argmax()]
        cut = np.quantile(along, parts // 2 / parts, method="lower")
        low = along <= cut if cut < along.max() else along < cut
        pending += [(rows[low], parts // 2), (rows[~low], parts - parts // 2)]
    return blocks
