"""The city's coordinates as longitude and latitude, for the formats that allow nothing else."""

import numpy as np

from ..core.arrays import Floats

_METRES_PER_DEGREE = 111_000
_STEPS = 20


def to_degrees(xy: Floats) -> Floats:
    """UTM zone 28 undone by Krüger's series, as the sample is made without GDAL."""
    n = 1 / (2 * 298.257_223_563 - 1)
    radius = 0.9996 * 6_378_137 / (1 + n) * (1 + n**2 / 4)
    plane = (xy[:, 1] + 1j * (xy[:, 0] - 500_000)) / radius
    terms = (n / 2 - 2 * n**2 / 3 + 37 * n**3 / 96, n**2 / 48 + n**3 / 15, 17 * n**3 / 480)
    sphere = plane - sum(term * np.sin(2 * j * plane) for j, term in enumerate(terms, 1))
    conformal = np.arcsin(np.sin(sphere.real) / np.cosh(sphere.imag))
    terms = (2 * n - 2 * n**2 / 3 - 2 * n**3, 7 * n**2 / 3 - 8 * n**3 / 5, 56 * n**3 / 15)
    lat = conformal + sum(term * np.sin(2 * j * conformal) for j, term in enumerate(terms, 1))
    lon = np.degrees(np.arctan(np.sinh(sphere.imag) / np.cos(sphere.real))) - 15
    return np.column_stack([lon, np.degrees(lat)])


def to_metres(longitude: Floats, latitude: Floats) -> tuple[Floats, Floats]:
    """The reverse, for `read_gtfs`. At the city's latitude each step leaves a quarter of the
    error."""
    lonlat = np.column_stack([longitude, latitude])
    xy = np.full(lonlat.shape, (500_000.0, 0.0))
    for _ in range(_STEPS):
        xy += (lonlat - to_degrees(xy)) * _METRES_PER_DEGREE
    return xy[:, 0], xy[:, 1]
