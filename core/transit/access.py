"""Where riders come from: the zones around each stop, and the walk from their centres."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ..arrays import Floats, Geometries, Integers
from ..geometry.catchments import straight_catchments
from ..geometry.coordinates import centroids
from ..geometry.overlay import overlay_polygons
from ..progress import Progress
from .roads import Roads


@dataclass(frozen=True)
class Access:
    """An entry for each zone in reach of each place, in order of place."""

    place: Integers
    zone: Integers
    share: Floats
    """Of the place's riders: the zone's part of the zoned land in reach."""
    walks: Floats
    """From the zone's centre: a column to the place, and one to the nearest street."""

    @classmethod
    def of(
        cls, xy: Floats, zones: Geometries, radius: float, roads: Roads, progress: Progress
    ) -> "Access":
        circles = straight_catchments(shapely.points(xy), radius, progress.part(0, 0.2))
        overlay = overlay_polygons(zones, circles, progress.part(0.2, 0.8))
        centres = centroids(zones)
        # By where the zones lie, so that the draws do not follow the order of their rows.
        east, north = (centres[overlay.zone] - xy[overlay.feature]).T
        order = np.lexsort((north, east, np.hypot(east, north).round(), overlay.feature))
        place, zone, area = overlay.feature[order], overlay.zone[order], overlay.amount[order]
        to_street = roads.landings(centres, np.inf, progress.part(0.8, 1)).gap
        walks = np.column_stack([np.hypot(*(centres[zone] - xy[place]).T), to_street[zone]])
        return cls(place, zone, area / np.bincount(place, area)[place], walks)

    def drawn(self, place: Integers, chance: Floats) -> Integers:
        """An entry for each of these places, by its share. Each must have a zone in reach."""
        tops = self.place + pd.Series(self.share).groupby(self.place).cumsum().to_numpy()
        return np.searchsorted(tops, place + chance.clip(1e-6, 1 - 1e-6))

    def mean_walks(self, place: Integers) -> Floats:
        means = pd.DataFrame(self.walks * self.share[:, None]).groupby(self.place).sum()
        return means.loc[place].to_numpy()
