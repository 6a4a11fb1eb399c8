"""Reads the times of fixes, stays and trips, on the clock of the place where they lie."""

from dataclasses import replace

import numpy as np

from ...core.mobility.local_clock import local_zone
from ...core.tables.times import TimeRules, Times
from ...layers.crs import LONLAT, transform
from ...layers.table import Table


def local_times(table: Table, name: str, rules: TimeRules, date: str | None = None) -> Times:
    times = table.times(name, rules, date)
    zone = local_zone(times.zone, rules, lambda: longitude_of(table), table.progress)
    return replace(times, zone=zone)


def longitude_of(table: Table) -> float:
    longitudes = transform(table.sample_points(), table.crs, LONLAT)[:, 0]
    return float(np.nanquantile(longitudes, 0.5, method="lower"))  # no mean across the date line
