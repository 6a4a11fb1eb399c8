"""Travel times that were worked out before, by this tool or another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers, Mask
from ..errors import listed
from ..geometry.zone_lookup import zone_of_id
from ..progress import Progress
from ..tables.table import Table

USUAL_FIELDS = {
    "origin": ("origin", "from_id", "origin_id"),
    "destination": ("destination", "to_id", "destination_id"),
    "minutes": ("minutes", "travel_time", "travel_time_p50"),
}
"""Ours, then those of r5r and r5py."""


@dataclass(frozen=True)
class GivenMatrix:
    """It answers as a router does. Its pairs are in order of origin."""

    origin: Integers
    destination: Integers
    minutes: Floats
    destinations: int

    def seconds(self, origins: slice, wanted: float) -> Floats:
        rows = slice(*np.searchsorted(self.origin, [origins.start, origins.stop]))
        block = np.full((origins.stop - origins.start, self.destinations), np.inf)
        block[self.origin[rows] - origins.start, self.destination[rows]] = 60 * self.minutes[rows]
        return block


def read_matrix(
    matrix: Table,
    origins: tuple[Table, pd.Categorical],
    destinations: tuple[Table, pd.Categorical],
    progress: Progress,
) -> tuple[GivenMatrix, Mask]:
    """Each end is a layer with its ids. Also gives the origins that the matrix has, which are the
    only ones that it counts."""
    field = {role: next(filter(matrix.has, names), role) for role, names in USUAL_FIELDS.items()}
    origin = _rows_of(matrix, field["origin"], *origins)
    destination = _rows_of(matrix, field["destination"], *destinations)
    minutes = matrix.numbers(field["minutes"])
    if (minutes < 0).any():
        raise matrix.error(
            f"it holds times such as {np.nanmin(minutes):g}. If that stands for no route, list it "
            "in MISSING_VALUES.",
            field["minutes"],
        )
    has_rows = np.bincount(origin[origin >= 0], minlength=len(origins[0])) > 0
    progress.left_out((~has_rows).sum(), f"zones that are no origin in '{matrix.name}'")

    rows = np.flatnonzero((origin >= 0) & (destination >= 0) & np.isfinite(minutes))
    pair = origin[rows].astype(np.int64) * len(destinations[0]) + destination[rows]
    order = np.argsort(pair, kind="stable")
    rows, repeats = rows[order], np.diff(pair[order]) == 0
    if (repeats := repeats & (np.diff(minutes[rows]) != 0)).any():
        row = rows[repeats.argmax()]
        raise matrix.error(
            f"it has several times from {listed([origins[1][origin[row]]])} to "
            f"{listed([destinations[1][destination[row]]])}. Keep one mode and one time of day."
        )
    origin, destination = origin[rows], destination[rows]
    if destinations[0] is origins[0] and not (origin == destination).any():
        progress.warn(
            f"'{matrix.name}' has no time from any zone to itself, so none reaches what it holds "
            "itself. Add those rows if it should."
        )
    among_known = np.cumsum(has_rows)[origin] - 1
    return GivenMatrix(among_known, destination, minutes[rows], len(destinations[0])), has_rows


def _rows_of(matrix: Table, field: str, places: Table, ids: pd.Categorical) -> Integers:
    """Each pair's row among the places, or -1."""
    named = np.flatnonzero(~ids.isna())
    known = pd.Index(ids[named], dtype=str)
    return np.append(named, -1)[
        zone_of_id(matrix.ids(field), known, matrix.column(field), places.name)
    ]
