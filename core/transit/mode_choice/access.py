"""Where riders come from: the zones around each stop, and the walk from their centres."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...arrays import Floats, Geometries, Integers
from ...geometry.overlay import overlay_polygons
from ...networks.streets.catchments import straight_catchments
from ...networks.streets.network import StreetNetwork
from ...progress import Progress
from ...tables.geometry import centroids


@dataclass(frozen=True)
class Access:
    """An entry for each zone in reach of each stop area, in order of stop area."""

    stop_area: Integers
    zone: Integers
    share: Floats
    """Of the stop area's riders: the zone's part of the zoned land in reach."""
    walks: Floats
    """From the zone's centre: a column to the stop area, and one to the nearest street."""

    @classmethod
    def of(
        cls, xy: Floats, zones: Geometries, radius: float, roads: StreetNetwork, progress: Progress
    ) -> "Access":
        circles = straight_catchments(shapely.points(xy), radius, progress.part(0, 0.2))
        overlay = overlay_polygons(zones, circles, progress.part(0.2, 0.8))
        centres = centroids(zones)
        # By where the zones lie, so that the draws do not follow the order of their rows.
        east, north = (centres[overlay.zone] - xy[overlay.feature]).T
        order = np.lexsort((north, east, np.hypot(east, north).round(), overlay.feature))
        stop_area, zone, area = overlay.feature[order], overlay.zone[order], overlay.amount[order]
        to_street = roads.snap(centres, np.inf, progress.part(0.8, 1)).gap
        walks = np.column_stack([np.hypot(*(centres[zone] - xy[stop_area]).T), to_street[zone]])
        return cls(stop_area, zone, area / np.bincount(stop_area, area)[stop_area], walks)

    def drawn(self, stop_area: Integers, quantile: Floats) -> Integers:
        """An entry for each of these stop areas, by its share. Each must have a zone in reach."""
        tops = self.stop_area + pd.Series(self.share).groupby(self.stop_area).cumsum().to_numpy()
        return np.searchsorted(tops, stop_area + quantile.clip(1e-6, 1 - 1e-6))

    def mean_walks(self, stop_area: Integers) -> Floats:
        means = pd.DataFrame(self.walks * self.share[:, None]).groupby(self.stop_area).sum()
        return means.loc[stop_area].to_numpy()
