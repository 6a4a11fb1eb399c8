"""Positions on the WGS 84 ellipsoid."""

import numpy as np

from ..arrays import Floats

SEMI_MAJOR_AXIS = 6_378_137.0
ECCENTRICITY_SQUARED = 6.694_379_990_14e-3


def earth_centred(lonlat: Floats) -> Floats:
    """x, y and z in metres. Up to 100 km, a straight line is the ground distance to 0.001%."""
    lon, lat = np.radians(lonlat[:, 0]), np.radians(lonlat[:, 1])
    sine = np.sin(lat)
    radius = SEMI_MAJOR_AXIS / np.sqrt(1 - ECCENTRICITY_SQUARED * sine**2)
    ring = radius * np.cos(lat)
    height = radius * (1 - ECCENTRICITY_SQUARED) * sine
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), height])


def to_lonlat(xyz: Floats) -> Floats:
    """The reverse of `earth_centred`, for points at or near the surface."""
    x, y, z = xyz.T
    lat = np.arctan2(z, (1 - ECCENTRICITY_SQUARED) * np.hypot(x, y))
    return np.degrees(np.column_stack([np.arctan2(y, x), lat]))


def from_web_mercator(xy: Floats) -> Floats:
    lon, northing = xy.T / SEMI_MAJOR_AXIS
    return np.degrees(np.column_stack([lon, np.arctan(np.sinh(northing))]))
