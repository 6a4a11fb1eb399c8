"""From cells and stations to the TOD potential and the candidate areas."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import shapely

from ...arguments import checked
from ...arrays import Integers, Mask
from ...errors import listed
from ...learning.models.model import Model
from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.names import find_name
from ...tables.table import Table
from ...threads import one_blas_thread
from ...tool_result import ToolResult
from ...within import Within
from ..limits import MOST_FIELDS, check_values
from ..zone_amounts import leave_out
from .areas import CandidateAreas, ranked_areas
from .cells import TodCells, map_order
from .drivers import field_effects, with_drivers
from .features import COUNT_FIELD, usual_features
from .learners import TodSettings
from .potential import final_model
from .scores import TodAssessment, TodComparison, assess, compare


@dataclass(frozen=True, repr=False)
class TodPotential(ToolResult):
    """What only some callers need is worked out on first use."""

    cells: pd.DataFrame
    """For each cell: `has_station`, `potential`, `candidate` and `area_rank`."""
    assessment: TodAssessment
    """The held-out `auc` over cells with a POI, `all_cells_auc`, and the `baseline_aucs`."""
    settings: TodSettings
    threshold: float
    _candidates: CandidateAreas
    _other_grids: list[TodCells]
    _progress: Progress

    @cached_property
    def model(self) -> Model:
        """Fitted to all the cells, for `learning.predict` on another city's."""
        with one_blas_thread():
            return final_model(self.assessment.cells, self.settings, self._progress.part(0.4, 0.45))

    @cached_property
    def effects(self) -> pd.DataFrame:
        """For each area and field, how far the field moves the score of the area's best cell."""
        model, progress = self.model, self._progress.part(0.45, 0.5)
        with one_blas_thread():
            return field_effects(self._candidates, self.assessment.cells, model, progress)

    @cached_property
    def areas(self) -> pd.DataFrame:
        """The candidate areas, best first, with the fields that raise each most."""
        return with_drivers(self._candidates, self.effects).assign(geometry=self._candidates.shapes)

    @cached_property
    def comparison(self) -> TodComparison:
        """With the study's learners and its way of scoring, and with the other grids."""
        cells, progress = self.assessment.cells, self._progress.part(0.5, 0.95)
        with one_blas_thread():
            return compare(cells, self._other_grids, self.settings, progress)


@checked
def tod_potential(
    cells: TableLike,
    stations: TableLike,
    other_grids: Sequence[TableLike] = (),
    exclude: Mask | pd.Series | None = None,
    *,
    features: Sequence[str] = (),
    threshold: Annotated[float, Within(most=1)] = 0.5,
    service_distance: float = 800,
    area_radius: Annotated[float, Within(most=10_000)] = 800,
    surroundings: bool = True,
    learner: Literal["blend", "forest", "tree", "xgboost"] = "blend",
    draws: Annotated[int, Within(least=1, most=500)] = 20,
    others_per_station: Annotated[float, Within(least=0.5, most=100)] = 1,
    seed: int = 1,
    progress: Progress | None = None,
) -> TodPotential:
    """Find cells that are built like those with a station, and have none.

    Each cell's potential comes from models that left its block of the city out.

        candidate = potential > threshold, and no station within the service distance

    Args:
        cells: Polygons with the fields of `poi_tfidf`, `land_use_mix` and `built_environment`.
        stations: Points.
        other_grids: Cells of other sizes with the same fields, to compare.
        exclude: For each station, whether it is a poor example. It still serves its area.
        features: The cells' fields to learn from. By default the usual indicators.
        threshold: The potential that a candidate exceeds.
        service_distance: Metres from a cell's centre, in a straight line.
        area_radius: Metres from a candidate area's best cell to its others. 0 is no limit.
        surroundings: Also learn from the POI count and the densities around each cell.
        learner: "blend" is a logit and a forest, and is safest with few stations.
        draws: How many balanced samples of the cells with no station are drawn.
        others_per_station: The cells with no station in a draw, for each that has one.

    Example:
        >>> x, y = 600 * np.mgrid[:12, :12].reshape(2, -1)
        >>> counts = np.where(np.arange(144) % 11 == 0, 90, np.arange(144) % 7)
        >>> boxes = shapely.box(x, y, x + 600, y + 600)
        >>> cells = pd.DataFrame({"poi_count": counts, "geometry": boxes})
        >>> stations = pd.DataFrame({"x": x + 300, "y": y + 300})[counts == 90].head(9)
        >>> best = tod_potential(cells, stations).cells.query("candidate == 1")
        >>> counts[best["potential"].idxmax()].item()
        90
    """
    progress = progress or Progress.in_python()
    table, stations = as_table(cells, "cells", progress), as_table(stations, "stations", progress)
    excluded = np.zeros(len(stations), bool) if exclude is None else np.asarray(exclude, bool)
    grids = [table, *(as_table(grid, "other grid", progress) for grid in other_grids)]
    settings = TodSettings(learner, draws, others_per_station, seed)
    with one_blas_thread():
        (rows, main), *others = (
            _read_grid(grid, features, surroundings, stations, excluded) for grid in grids
        )
        assessment = assess(main, settings, progress.part(0.05, 0.4))
    assessment.tell(progress)

    candidate = (assessment.potential > threshold) & main.unserved(service_distance)
    areas = ranked_areas(main, assessment.potential, candidate, area_radius)
    columns = {
        "has_station": pd.Series(main.has_station, dtype="Int64"),
        "potential": assessment.potential,
        "candidate": pd.Series(candidate, dtype="Int64"),
        "area_rank": areas.members.astype("Int64"),
    }
    scored = pd.DataFrame(columns, range(len(rows))).set_axis(rows).reindex(range(len(table)))
    other_cells = [grid for _, grid in others]
    return TodPotential(
        table.per_row(scored), assessment, settings, threshold, areas, other_cells, progress
    )


def _read_grid(
    table: Table, names: Sequence[str], surroundings: bool, stations: Table, excluded: Mask
) -> tuple[Integers, TodCells]:
    """The usable rows of the table, and their cells."""
    features, shapes, xy = _features(table, names), table.geometries(), stations.xy()
    causes = {
        "with no polygon": ~(shapely.area(shapes) > 0),
        "with no value in any field": features.isna().all(axis=1).to_numpy(),
    }
    rows = np.flatnonzero(leave_out(table, causes))
    rows = rows[map_order(shapes[rows])]
    located = leave_out(stations, {"with no geometry": np.isnan(xy[:, 0])})
    count_field = find_name(COUNT_FIELD, table.field_names)
    return rows, TodCells.of(
        shapes[rows],
        features.iloc[rows],
        table.numbers(count_field)[rows] if count_field else None,
        xy[located],
        ~excluded[located],
        surroundings,
        (table.name, stations.name),
        table.progress.part(0, 0.05),
    )


def _features(table: Table, names: Sequence[str]) -> pd.DataFrame:
    if not names:
        present = table.field_names
        names = [n for n in usual_features(present) if table.columns[n].null_count < len(table)]
        if not names:
            raise table.error(
                f"it has none of the usual indicators, only {listed(present, 10)}. Choose "
                "FEATURES, or run poitfidf, landusemix and builtenvironment on it first."
            )
        table.progress.note(f"Fields used: {listed(names, 30)}.")
    if len(names) > MOST_FIELDS:
        raise table.error(
            f"{len(names):,} fields are too many; the limit is {MOST_FIELDS}. Choose FEATURES."
        )
    check_values(len(table), len(names))
    return table.variables(names)
