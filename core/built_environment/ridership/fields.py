"""The fields from which riders are forecast, by the model and by the plain rule."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from ...arrays import Floats, Mask
from ...errors import listed
from ...learning.data.features import read_features
from ...tables.names import find_cut_name, folded
from ...tables.table import Table

MOST_FEATURES = 100
USUAL_FEATURES = (
    *("residents", "jobs", "pois", "residents_within", "jobs_within", "area_km2"),
    *("spacing", "centre_distance", "mix", "far", "intersection_density", "bus_stop_density"),
    *("departures", "routes", "terminus", "reach", "bus_departures"),
)
_PLAIN_FIELDS = {"residents": "pop|resid", "jobs": "job|employ"}
"""Each with what another layer may call it."""


def read_inputs(
    stations: Table, riders: str, features: Sequence[str], counted: Mask
) -> pd.DataFrame:
    """Without the fields that are the same at every counted station."""
    if not features:
        found = filter(None, (_written_as(stations, name) for name in USUAL_FEATURES))
        features = [
            name for name in found if stations.column(name).values.null_count < len(counted)
        ]
        if len(features) < 2:
            raise stations.error(
                "it lacks the fields of 'Station areas'. Run that tool first, or choose FEATURES."
            )
    if len(features) > MOST_FEATURES:
        raise stations.error(
            f"{len(features):,} fields are chosen as FEATURES; the limit is {MOST_FEATURES}."
        )
    frame = read_features(stations, riders, features, ())
    frame = frame[[name for name, values in frame[counted].items() if _varies(values)]]
    if frame.columns.empty:
        raise stations.error(f"{listed(features)} is the same at every station with riders.")
    stations.progress.note(f"Riders are forecast from {', '.join(frame.columns)}.")
    return frame


def plain_inputs(stations: Table, features: Sequence[str], counted: Mask) -> pd.DataFrame:
    """The logs of the residents and jobs nearby, as far as the stations have them."""
    columns: dict[str, Floats] = {}
    for count, pattern in _PLAIN_FIELDS.items():
        named_so = (name for name in features if re.search(pattern, folded(name)))
        if name := _written_as(stations, f"{count}_within") or next(named_so, None):
            values = stations.variables([name])[name][counted]
            if values.dtype != "category" and values.notna().any():
                logs = np.log1p(values.clip(0))
                columns[name] = logs.fillna(logs.mean())
    return pd.DataFrame(columns, np.flatnonzero(counted))


def _written_as(stations: Table, name: str) -> str | None:
    """What the last run of `station_areas` called a field: it numbers any that was there."""
    names = stations.field_names
    plain = [re.sub(r"_\d+$", "", folded(each)) for each in names]
    run_ends = [end for end, pair in enumerate(pairwise(plain), 2) if pair == ("gap", "rank")]
    start = run_ends[-2] if len(run_ends) > 1 else 0
    twins = [names[place] for place in range(start, len(names)) if plain[place] == name]
    return twins[-1] if twins else find_cut_name(name, names[start:])


def _varies(values: pd.Series) -> bool:
    """By more than rounding error, which is all that the areas of circles differ by."""
    if values.dtype == "category":
        return values.nunique() > 1
    return bool(values.max() - values.min() > 1e-6 * values.abs().max())
