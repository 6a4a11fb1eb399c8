"""Residents, jobs and POIs in the catchments."""

import numpy as np
import pandas as pd
import shapely

from ...arrays import Floats
from ...progress import Progress
from ...tables.table import Table
from ..apportioning.reading import read_features
from ..apportioning.sources import FeatureSource
from ..class_fields import poi_classes
from ..mix import class_amounts, land_use_mix
from ..zone_amounts import leave_out
from .catchments import Catchments
from .dots import dots_near

_DENSITIES = {"residents": "resident_density", "jobs": "job_density"}
_ALL_THE_LAND, _TOO_LITTLE_LAND = 0.95, 1 / 3
"""Shares of a catchment that the polygons with known counts cover."""
_ELSEWHERE = "none of {} lies within {:,.0f} m of a station. Check both layers' extent and CRS."


def read_people(people: Table, residents: str | None, jobs: str | None) -> FeatureSource:
    fields = {name: field for name, field in (("residents", residents), ("jobs", jobs)) if field}
    if not fields:
        raise people.error("give its RESIDENTS_FIELD, its JOBS_FIELD or both.")
    source = read_features(people, fields)
    for name, field in fields.items():
        if (lowest := source.counts[name].min()) < 0:
            raise people.error(f"it holds {lowest:g}, but a count cannot be negative.", field)
    return source


def people_in(
    catchments: Catchments, source: FeatureSource, people: Table, progress: Progress
) -> pd.DataFrame:
    xy, counts = source.features, source.counts.to_numpy()
    land = np.zeros(counts.shape)
    if xy.dtype == object:
        polygons, sizes = xy, shapely.area(xy)
        xy, owner, area = dots_near(
            polygons, catchments.xy, catchments.distance, progress.part(0, 0.3)
        )
        counts = counts[owner] * (area / sizes[owner])[:, None]
        land = np.isfinite(counts) * area[:, None]
    sums = catchments.sums(xy, np.hstack([np.nan_to_num(counts), land]), progress.part(0.3, 1))
    if not sums.straight[:, : counts.shape[1]].any():
        raise people.error(_ELSEWHERE.format("its people", catchments.distance))

    columns, square_metres = dict[str, Floats](), shapely.area(catchments.areas)
    for index, name in enumerate(source.counts):
        covered = sums.whole[:, counts.shape[1] + index] / square_metres
        # Points and buildings never fill a catchment, and where there are none the 0 is true.
        unknown = (covered < _TOO_LITTLE_LAND) & (covered.max() > _ALL_THE_LAND)
        shared, whole, straight = (np.where(unknown, np.nan, each[:, index]) for each in sums)
        columns |= {name: shared, f"{name}_within": straight}
        columns[_DENSITIES[name]] = 1e6 * whole / square_metres
        if unknown.any():
            progress.warn(
                f"'{people.name}' covers under a third of {unknown.sum():,} catchments, so their "
                f"{name} are unknown (NULL)."
            )
        if 2 * (empty := np.count_nonzero(whole == 0)) > len(whole):
            progress.warn(
                f"{empty:,} of {len(whole):,} catchments hold no {name}. Check that "
                f"'{people.name}' covers the stations."
            )
    return pd.DataFrame(columns)


def pois_in(
    catchments: Catchments, pois: Table, class_field: str | None, progress: Progress
) -> pd.DataFrame:
    """With a field of classes, also their `mix`."""
    xy = pois.xy()
    classes = poi_classes(pois, class_field) if class_field else pd.Categorical(np.zeros(len(xy)))
    rows = leave_out(
        pois, {"with no geometry": np.isnan(xy[:, 0]), "with no class": classes.isna()}
    )
    sums = catchments.sums(xy[rows], np.ones((rows.sum(), 1)), progress.part(0, 0.5))
    if not sums.whole.any():
        raise pois.error(_ELSEWHERE.format("its points", catchments.distance))
    density = 1e6 * sums.whole[:, 0] / shapely.area(catchments.areas)
    found = pd.DataFrame({"pois": sums.shared[:, 0], "poi_density": density})
    if class_field:
        amounts = class_amounts(
            catchments.areas, xy[rows], classes[rows], None, progress.part(0.5, 1)
        )[0]
        found["mix"] = land_use_mix(amounts, list(classes.categories), by_classes_in_zone=False).mix
    return found
