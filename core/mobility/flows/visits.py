"""Stays in the 20 bytes each that linking needs, gathered part by part."""

import datetime as dt
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Floats, Integers
from ...progress import Progress
from ...tables.times.readings import Times
from ...tables.times.time_text import DAY
from ...threads import stream
from ..files.partitions import partition_by_user
from .places import Places, PlaceSums, RowPlaces, merge_places

_NAMES_PER_SHARE = 500_000


@dataclass(frozen=True)
class Visits:
    """Unknown people and places are -1."""

    people: Integers
    arrival: Floats
    """Since 1970, in true seconds, which keep their order across a clock change."""
    last_day: Integers
    """The local day of the departure."""
    places: Integers
    zone: dt.tzinfo | None = None


class VisitLog:
    def __init__(self) -> None:
        self._clear()

    def __len__(self) -> int:
        return len(self._columns[0])

    def add(
        self, users: pd.Categorical, arrival: Times, departure: Times | None, places: RowPlaces
    ) -> None:
        start = len(self)
        self._zone: dt.tzinfo | None = self._zone if start else arrival.zone
        end = Times(np.fmax(arrival.seconds, (departure or arrival).seconds), self._zone)
        last_day = np.nan_to_num(np.floor(end.local_seconds() / DAY))
        part = users.codes, arrival.seconds, last_day, places[1]
        for column, values in zip(self._columns, part, strict=True):
            column.resize(start + len(users), refcheck=False)  # grows without a second copy
            column[start:] = values
        self._parts.append(slice(start, len(self)))
        self._names.append(pa.array(users.categories, pa.string()))
        self._sightings.append(places[0])

    def close(self, progress: Progress) -> tuple[Visits, Places]:
        """Give all parts the same codes for people and places, and hand the stays over."""
        people, arrival, last_day, codes = self._columns
        places, place_codes = merge_places(self._sightings)
        for column, shared in ((people, _numbered(self._names, progress)), (codes, place_codes)):
            for rows, numbers in zip(self._parts, shared, strict=True):
                column[rows] = np.append(numbers, -1)[column[rows]]
        self._clear()
        pa.default_memory_pool().release_unused()  # linking is in NumPy, which cannot reuse it
        return Visits(people, arrival, last_day, codes, self._zone), places

    def _clear(self) -> None:
        self._columns = [np.empty(0, kind) for kind in ("i4", "f8", "i4", "i4")]
        self._parts: list[slice] = []
        self._names: list[pa.Array] = []
        self._sightings: list[PlaceSums] = []


def _numbered(parts: list[pa.Array], progress: Progress) -> list[Integers]:
    """A number for each name of each part, the same for equal names.

    Share by share, because one hash table of millions of names would take a gigabyte.
    """
    edges = np.cumsum([0, *map(len, parts)])
    count = 1 + int(edges[-1]) // _NAMES_PER_SHARE
    dealt = [
        partition_by_user(pa.record_batch({"name": names, "row": np.arange(*rows)}), "name", count)
        for names, rows in zip(parts, pairwise(edges), strict=True)
    ]

    def encode(share: int) -> tuple[Integers, pa.DictionaryArray]:
        table = pa.Table.from_batches([part[share] for part in dealt])
        return table["row"].to_numpy(), table["name"].combine_chunks().dictionary_encode()

    numbers, taken = np.empty(edges[-1], np.int32), 0
    for rows, encoded in stream(encode, range(count), progress):
        numbers[rows] = taken + encoded.indices.to_numpy()
        taken += len(encoded.dictionary)
    return np.split(numbers, edges[1:-1])
