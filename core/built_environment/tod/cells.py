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
from ...learning.models.surroundings import Surroundings, measure_surroundings
from ...progress import Progress
from ...tables.geometry import centroids
from ..indicators import nearest_distance
from .features import surroundings_of, without_leaks
from .learners import StationLearner
from .slivers import station_slivers

FEWEST_STATIONS = 5
_BLOCKS_PER_FOLD = 5


@dataclass(frozen=True)
class TodCells:
    shapes: Geometries
    features: pd.DataFrame
    """The fields, and then their surroundings."""
    surroundings: list[Surroundings]
    has_station: Mask
    is_example: Mask
    """Whether models may learn from it. A sliver with a station is only scored."""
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
        with_surroundings: bool,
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
        empty = _are_empty(features) if poi_count is None else poi_count == 0
        slivers = station_slivers(shapes, has_station, empty, progress)
        if slivers.any():
            progress.note(
                f"{slivers.sum():,} cells with a station at the edge of '{names[0]}' are empty or "
                "cut small. They are scored, but no model learns from them."
            )
        _check_counts(has_station[~slivers], *names)
        distance = nearest_distance(centroids(shapes), stations)
        features = without_leaks(features, distance, holds_any, progress)
        if features.columns.empty:
            raise InputError(
                f"Layer '{names[0]}': none of the FEATURES can be used. Choose built-environment "
                "indicators."
            )
        around = surroundings_of(features) if with_surroundings else []
        around = [each for each in around if each.name not in features]
        if around:
            features = features.join(measure_surroundings(around, features, shapes, progress))
        return cls(shapes, features, around, has_station, ~slivers, poi_count, distance, holds_any)

    @cached_property
    def size(self) -> float:
        """The side of a square with the typical cell's area."""
        return float(np.median(shapely.area(self.shapes)) ** 0.5)

    @cached_property
    def learner(self) -> StationLearner:
        return StationLearner.of(self.features, self.has_station)

    @cached_property
    def judged(self) -> Mask:
        """The cells with a POI, as empty ones are too easy to rank. All, if those are too few."""
        if self.poi_count is not None:
            holds_poi = self.poi_count > 0
            if np.bincount(self.has_station[holds_poi], minlength=2).min() >= FEWEST_STATIONS:
                return holds_poi
        return np.ones(len(self.shapes), bool)

    @cached_property
    def centres(self) -> Floats:
        return centroids(self.shapes)

    def unserved(self, service_distance: float) -> Mask:
        return (self.station_distance > service_distance) & ~self.holds_any_station

    def blocks(self, folds: int) -> Integers:
        """Small enough that no fold takes all the stations with it."""
        count = _BLOCKS_PER_FOLD * folds
        while True:
            blocks = spatial_blocks(self.centres, count)
            spread = len(np.unique(blocks[self.has_station & self.is_example]))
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


def _are_empty(features: pd.DataFrame) -> Mask:
    numbers = features.select_dtypes("number")
    return ~numbers.any(axis=1).to_numpy() & (not numbers.empty)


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
