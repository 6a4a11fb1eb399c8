"""The nodes of a flow network: named places such as towers, or the cells of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Floats, Integers
from ...geometry.strays import strays
from ...progress import Progress
from ...tables.categories import to_ids
from ...tables.column import Column
from ...threads import slices

_LINKS_AT_A_TIME = 100_000


@dataclass(frozen=True)
class Places:
    ids: pd.Index
    xy: Floats
    """In metres."""

    def kilometres(self, origins: Integers, destinations: Integers) -> Floats:
        at, lengths = self.xy[:, 0] + 1j * self.xy[:, 1], np.empty(len(origins))
        for rows in slices(len(origins), _LINKS_AT_A_TIME):
            lengths[rows] = np.abs(at[destinations[rows]] - at[origins[rows]]) / 1000
        return lengths


@dataclass(frozen=True)
class PlaceSums:
    """The places of some rows, without the rows' own positions."""

    ids: pd.Index
    sums: Floats
    """Of x, y and 1 over each place's rows."""


RowPlaces = tuple[PlaceSums, Integers]
"""With each row's index among its `ids`, or -1."""


def named_places(places: pd.Categorical, xy: Floats) -> RowPlaces:
    """Each lies at the mean position of its rows, without any strays among them."""
    located = (places.codes >= 0) & np.isfinite(xy[:, 0])
    if (far := strays(xy)).any():
        located &= ~(far & np.isin(places.codes, places.codes[located & ~far]))
    codes, count = places.codes[located], len(places.categories)
    sums = [np.bincount(codes, values, count) for values in (*xy[located].T, None)]
    return PlaceSums(places.categories, np.column_stack(sums)), places.codes


def grid_places(xy: Floats, size: float) -> RowPlaces:
    """Each lies at the centre of its cell, which gives away nobody's address."""
    codes, cells = pd.factorize(np.floor(xy[:, 0] / size) + 1j * np.floor(xy[:, 1] / size))
    ids = pd.Index([f"{cell.real + 0:.0f}_{cell.imag + 0:.0f}" for cell in cells], dtype=str)
    centres = [(cells.real + 0.5) * size, (cells.imag + 0.5) * size, np.ones(len(cells))]
    return PlaceSums(ids, np.column_stack(centres)), codes


def merge_places(parts: Sequence[PlaceSums]) -> tuple[Places, list[Integers]]:
    """The places that have a position and, for each part, where its `ids` stand among them."""
    names = pa.chunked_array([pa.array(part.ids, pa.string()) for part in parts])
    ids = to_ids(Column(names, "The places", Progress()))
    sums = np.zeros((len(ids.categories), 3))
    np.add.at(sums, ids.codes, np.concatenate([part.sums for part in parts]))
    located = sums[:, 2] > 0
    numbers = np.where(located, np.cumsum(located) - 1, -1)[ids.codes]
    places = Places(ids.categories[located], sums[located, :2] / sums[located, 2:])
    return places, np.split(numbers, np.cumsum([len(part.ids) for part in parts])[:-1])
