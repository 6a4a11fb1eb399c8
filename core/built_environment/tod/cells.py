"""The cells of a city, with what describes each and where its stations are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from ...arrays import Floats, Geometries, Integers, Mask
from ...errors import InputError
from ...geometry.overlay import Overlay, zone_sums
from ...learning.data.folds import spatial_blocks
from ...progress import Progress
from ...tables.geometry import centroids
from ..indicators import nearest_distance
from .features import without_leaks
from .learners import StationLearner

FEWEST_STATIONS = 5
_BLOCKS_PER_FOLD = 5


@dataclass(frozen=True)
class TodCells:
    shapes: Geometries
    features: pd.DataFrame
    has_station: Mask
    poi_count: Floats | None
    station_distance: Floats
    """From each cell's centre. Excluded stations count here, as they still serve."""
    holds_any_station: Mask

    @classmethod
    def of(
        cls,
        shapes: Geometries,
        features: pd.DataFrame,
        poi_count: Floats | None,
        stations: Floats,
        exemplary: Mask,
        names: tuple[str, str],
        progress: Progress,
    ) -> "TodCells":
        """`names` are those of the cells' and the stations' layers."""

        def counts(inside: Overlay) -> Floats:
            return np.array([inside.weighted(exemplary).by_zone(), inside.by_zone()])

        held, outside = zone_sums(shapes, stations, counts, progress)
        if outside.any():
            progress.note(f"{outside.sum():,} stations lie outside the cells of '{names[0]}'.")
        has_station, holds_any = held > 0
        _check_counts(has_station, *names)
        distance = nearest_distance(centroids(shapes), stations)
        features = without_leaks(features, distance, holds_any, progress)
        if features.columns.empty:
            raise InputError(
                f"Layer '{names[0]}': none of the FEATURES can be used. Choose built-environment "
                "indicators."
            )
        return cls(shapes, features, has_station, poi_count, distance, holds_any)

    @cached_property
    def size(self) -> float:
        """The side of a square with the typical cell's area."""
        return float(np.median(shapely.area(self.shapes)) ** 0.5)

    @cached_property
    def learner(self) -> StationLearner:
        return StationLearner.of(self.features, self.has_station)

    def unserved(self, service_distance: float) -> Mask:
        return (self.station_distance > service_distance) & ~self.holds_any_station

    def blocks(self, folds: int) -> Integers:
        """Small enough that no fold takes all the stations with it."""
        count, centres = _BLOCKS_PER_FOLD * folds, centroids(self.shapes)
        while True:
            blocks = spatial_blocks(centres, count)
            spread = len(np.unique(blocks[self.has_station]))
            if spread >= 3:
                return blocks
            if count > 2 * len(blocks):
                raise InputError(
                    "The cells with a station lie on top of each other. Remove the copies."
                )
            count *= 2


def map_order(shapes: Geometries) -> Integers:
    """Row by row from the north-west, so that draws do not depend on a layer's order."""
    east, north = np.floor(centroids(shapes) + 0.3183).T  # an odd fraction, where no centre lies
    return np.lexsort((east, -north))


def _check_counts(has_station: Mask, cells: str, stations: str) -> None:
    count, others = int(has_station.sum()), int((~has_station).sum())
    if count < FEWEST_STATIONS:
        raise InputError(
            f"{count or 'No'} cells of '{cells}' hold a station of '{stations}'; at least "
            f"{FEWEST_STATIONS} must. Check both layers' extent and CRS, exclude fewer stations or "
            "widen the area. Or apply another city's model with 'predict'."
        )
    if others < max(count, 4 * FEWEST_STATIONS):
        raise InputError(
            f"Layer '{cells}': {count:,} of its cells hold a station and only {others:,} do not, "
            "which leaves too few to compare them with. Use smaller cells or a wider area."
        )
