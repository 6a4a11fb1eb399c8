"""Which fields may describe a cell. None may tell where the stations are."""

import re
from collections.abc import Sequence

import pandas as pd

from ...arrays import Floats, Mask
from ...errors import listed
from ...learning.models.surroundings import Surroundings
from ...progress import Progress

COUNT_FIELD = "poi_count"
_USUAL = (
    *(COUNT_FIELD, "mix", "road_density", "intersection_density"),
    *("far", "coverage", "housing_share", "job_share"),
)
_SHAPEFILE_LENGTH = 10
_SIGMAS = (500, 1500)
"""Metres: the walk to a station, and its district."""
_DENSITY = re.compile(r"far|.*_density|road_densi|intersecti")
_BARRED = re.compile(
    r"(station_(di|de).*|has_statio.*|potential|candidate|area_rank|(source_)?fid)(_\d+)?"
)
_SAME_RANKING, _SAME_CELLS = 0.95, 0.8


def usual_features(names: Sequence[str]) -> list[str]:
    """Bus stops are not among them: routes are drawn to stations, so stops follow from them."""
    usual = {*_USUAL, *(name[:_SHAPEFILE_LENGTH] for name in _USUAL)}
    return [name for name in names if name.lower() in usual or name.lower().startswith("tfidf_")]


def surroundings_of(features: pd.DataFrame) -> list[Surroundings]:
    """Of the fields that say how much there is. Those that say what kind stay with their cell."""
    return [
        Surroundings(name, sigma, is_count)
        for name in features.select_dtypes("number")
        if (is_count := name.lower() == COUNT_FIELD) or _DENSITY.fullmatch(name.lower())
        for sigma in _SIGMAS
    ]


def is_class_field(name: str) -> bool:
    return name.lower().startswith(("tfidf_", "share_"))


def without_leaks(
    frame: pd.DataFrame, station_distance: Floats, holds_station: Mask, progress: Progress
) -> pd.DataFrame:
    """Known by name, or by values that follow the distance or are above 0 only at stations."""
    ranks = pd.Series(station_distance, frame.index).rank()

    def leaks(values: pd.Series) -> bool:
        if values.dtype == "category" or values.nunique() < 2:
            return False
        present = (values > 0).to_numpy()
        shared = (present & holds_station).sum() / (present | holds_station).sum()
        return bool(shared > _SAME_CELLS or abs(values.rank().corr(ranks)) > _SAME_RANKING)

    barred = [name for name in frame if _BARRED.fullmatch(name.lower()) or leaks(frame[name])]
    if barred:
        progress.warn(
            f"Not used, as ids or as fields that tell where the stations are: {listed(barred, 20)}."
        )
    return frame.drop(columns=barred)
