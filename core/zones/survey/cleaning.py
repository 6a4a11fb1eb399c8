"""Making a survey's rows fit for use: repeated rows, and codes for classes and for unknown."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Floats, Mask
from ...geometry.overlay import overlay_points
from ...progress import Progress
from ...tables.categories import match_labels
from ...tables.names import folded
from ...tables.table import Table

_SAMPLE_SIZE = 300
_ID = "(id|no|nr|num|number|key)"
_TRIP_ID = re.compile(f"trip{_ID}")
_PERSON_ID = re.compile(f"(p|per|pers|person|respondent|member|travell?er|individual|user)?{_ID}")
_HOUSEHOLD_ID = re.compile(f"(h|hh|house|household|family){_ID}")
_MOST_SHARED_IDS = 0.1
_MOST_TRIPS_EACH = 50


def repeated_rows(
    columns: Sequence[pa.ChunkedArray | pa.Array], numbers: Sequence[Floats] = ()
) -> Mask:
    """The rows that equal an earlier one in every column.

    `numbers` that were read from the columns rule most rows out, far quicker than their text.
    """
    count = len(columns[0])
    mix = sum((np.nan_to_num(x) * np.pi**n for n, x in enumerate(numbers)), np.zeros(count))
    ranked = np.sort(mix)
    rows = np.flatnonzero(pd.Index(mix).isin(pd.unique(ranked[1:][ranked[1:] == ranked[:-1]])))
    groups = np.zeros(len(rows), np.int64)
    # The most varied columns go first, and soon leave few rows that still have a twin.
    for column in sorted(columns, key=lambda values: -len(values[:_SAMPLE_SIZE].unique())):
        if not len(rows):
            break
        values = pa.chunked_array(column if len(rows) == count else column.take(rows))
        codes = values.dictionary_encode("encode").combine_chunks().indices.to_numpy()
        groups = pd.factorize(groups * count + codes)[0] if groups.any() else codes.astype(np.int64)
        has_duplicate = np.bincount(groups)[groups] > 1
        rows, groups = rows[has_duplicate], groups[has_duplicate]
    repeated = np.zeros(count, bool)
    repeated[rows] = pd.Index(groups).duplicated()
    return repeated


def same_trips(table: pa.Table, repeated: Mask, departure: str | None) -> Mask:
    """The repeated rows that ids show to be one trip, and not two that happen to be alike.

    That takes an id of the trip, or one of the person with the trip's number or departure. The
    values must bear the names out: trip 2 of person 1 is found in every household.
    """
    words = {name: re.sub(r"[\W_]", "", folded(name)) for name in table.column_names}
    trip, person, household = (
        [name for name, word in words.items() if pattern.fullmatch(word)]
        for pattern in (_TRIP_ID, _PERSON_ID, _HOUSEHOLD_ID)
    )
    rows = np.count_nonzero(~repeated)

    def rows_each(names: list[str]) -> float:
        return rows / np.count_nonzero(~repeated_rows([table[name] for name in names]))

    when = [departure] if departure else trip
    if trip and rows_each(trip) <= 1 + _MOST_SHARED_IDS:
        key = trip
    elif person and when and rows_each(person + household) <= _MOST_TRIPS_EACH:
        key = person + when
    else:
        return np.zeros(len(repeated), bool)
    return repeated & np.all([table[name].is_valid().to_numpy() for name in key], axis=0)


def renamed(labels: pd.Categorical, names: Mapping[str, str]) -> pd.Categorical:
    """Labels that are given the same name, in any case, become one."""
    indices = match_labels(pd.Categorical(labels.categories, labels.categories), list(names))
    new = np.where(indices < 0, labels.categories, np.array([*names.values(), ""])[indices])
    _, firsts, codes = np.unique([folded(n) for n in new], return_index=True, return_inverse=True)
    codes, distinct = pd.factorize(new[firsts][codes])
    return pd.Categorical.from_codes(np.append(codes, -1)[labels.codes], distinct)


def duplicate_trips(
    table: Table, rule: str, numbers: Sequence[Floats], time_field: str | None
) -> dict[str, Mask]:
    """The rows to leave out as repeats, under their cause."""
    if rule == "keep":
        return {}
    columns = [each.values for each in table.all_columns() if each.name.lower() != "fid"]
    if (geometry := table.stored_geometry()) is not None:
        columns.append(geometry)
    same = repeated = repeated_rows(columns, numbers)
    if rule != "drop" and repeated.any():
        same = same_trips(table.columns, repeated, time_field and table.stored_name(time_field))
    if alike := (repeated & ~same).sum():
        table.progress.warn(
            f"{alike:,} rows equal an earlier one in every field. They are kept, as no trip id, "
            "or person id with a departure time, shows them to be the same trip. DUPLICATES can "
            "drop them."
        )
    return {"that repeat a trip": same}


def trips_outside(table: Table, boundary: Table, progress: Progress) -> dict[str, Mask]:
    """The rows to leave out for an end that is not in the study area, by cause."""
    ends = list(filter(None, table.trip_ends))
    if not ends:
        raise table.error(
            "it has no geometry to compare with the study area. Give its X and Y fields under "
            "the advanced parameters."
        )
    xy = np.concatenate([end.xy() for end in ends])
    found = overlay_points(boundary.geometries(), xy, progress)
    return {
        "with no coordinates": np.isnan(xy[:, 0]).reshape(len(ends), -1).any(axis=0),
        "outside the study area": found.missed(len(xy)).reshape(len(ends), -1).any(axis=0),
    }
