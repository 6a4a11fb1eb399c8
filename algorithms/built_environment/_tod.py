"""From cells and stations as layers to the outputs of the TOD potential."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely
from qgis.core import Qgis

from ...core.arrays import Integers, Mask
from ...core.built_environment.limits import MOST_FIELDS, check_values
from ...core.built_environment.tod.areas import field_effects, ranked_areas, with_drivers
from ...core.built_environment.tod.cells import TodCells, map_order
from ...core.built_environment.tod.features import COUNT_FIELD, usual_features
from ...core.built_environment.tod.learners import TodRecipe
from ...core.built_environment.tod.potential import final_model
from ...core.built_environment.tod.scores import assess, compare
from ...core.errors import listed
from ...core.tables.names import find_name
from ...layers.expression import matching_rows
from ...layers.layer_table import LayerTable
from ...layers.space import Space
from ...layers.styles import Graduated
from ...layers.vector_reader import VectorInput
from ...reports.built_environment.tod import tod_report
from ._zones import leave_out

if TYPE_CHECKING:
    from .tod_potential import TodPotential


@dataclass(frozen=True)
class TodGrid:
    table: LayerTable
    space: Space
    rows: Integers
    """The table's row for each of the cells."""
    cells: TodCells


def map_potential(tool: "TodPotential") -> None:
    grid, *others = (_read_grid(tool, source) for source in (tool.INPUT, *tool.OTHER_GRIDS))
    recipe = TodRecipe(tool.LEARNER, tool.DRAWS, tool.OTHERS_PER_STATION, tool.SEED)
    cells, part = grid.cells, tool.progress.part
    result = assess(cells, recipe, part(0.05, 0.4))
    result.tell(tool.progress)
    tool.AUC.set(result.auc.value)
    tool.BASELINE_AUC.set(result.plain_auc)
    candidate = (result.potential > tool.THRESHOLD) & cells.unserved(tool.SERVICE_DISTANCE)
    areas = ranked_areas(cells, result.potential, candidate)

    columns = {
        "has_station": pd.Series(cells.has_station, dtype="Int64"),
        "potential": result.potential,
        "candidate": pd.Series(candidate, dtype="Int64"),
        "area_rank": areas.members.astype("Int64"),
    }
    known = pd.DataFrame(columns, range(len(grid.rows))).set_axis(grid.rows)
    style = Graduated("potential", "red", (0, 0.2, 0.35, 0.5, 0.65, 0.8, 1))
    tool.OUTPUT.extend(grid.table, known.reindex(range(len(grid.table))), style)
    if not (tool.MODEL.wanted or tool.AREAS.wanted or tool.REPORT.wanted):
        return
    model = final_model(cells, recipe, part(0.4, 0.45))
    effects = field_effects(areas, cells, model, part(0.45, 0.5))
    table = with_drivers(areas, effects)
    tool.MODEL.write(model)
    # Declared, so that a layer with none is still one of polygons.
    shapes = grid.space.shapes(areas.shapes, grid.table.crs)
    shapes = replace(shapes, declared=Qgis.WkbType.MultiPolygon)
    tool.AREAS.write_shapes(table, shapes, Graduated("potential", "purple"))
    if tool.REPORT.wanted:
        comparison = compare(cells, [other.cells for other in others], recipe, part(0.5, 0.95))
        tool.REPORT.write(tod_report, result, comparison, table, effects, recipe, tool.THRESHOLD)


def _read_grid(tool: "TodPotential", source: VectorInput) -> TodGrid:
    table, stations = source.read(*tool.FEATURES, whole=True), tool.STATIONS.read(whole=True)
    features, space = _features(table, tool.FEATURES), tool.project(table, stations)
    shapes, xy = table.geometries(), stations.xy()
    causes = {
        "with no polygon": ~(shapely.area(shapes) > 0),
        "with no value in any field": features.isna().all(axis=1).to_numpy(),
    }
    rows = np.flatnonzero(leave_out(table, causes))
    rows = rows[map_order(shapes[rows])]
    placed = leave_out(stations, {"with no geometry": np.isnan(xy[:, 0])})
    count_field = find_name(COUNT_FIELD, table.columns.column_names)
    count = table.numbers(count_field)[rows] if count_field else None
    cells = TodCells.of(
        shapes[rows],
        features.iloc[rows],
        count,
        xy[placed],
        ~_excluded(tool, stations)[placed],
        (table.name, stations.name),
        tool.progress.part(0, 0),
    )
    return TodGrid(table, space, rows, cells)


def _features(table: LayerTable, names: list[str]) -> pd.DataFrame:
    if not names:
        present = table.columns.column_names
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


def _excluded(tool: "TodPotential", stations: LayerTable) -> Mask:
    if not tool.EXCLUDE or tool.job is None:
        return np.zeros(len(stations), bool)
    context = tool.createExpressionContext(tool.job.parameters, tool.job.context)
    excluded = matching_rows(tool.STATIONS, stations, tool.EXCLUDE, context)
    say = tool.progress.note if excluded.any() else tool.progress.warn
    say(f"EXCLUDE takes {excluded.sum():,} of {len(excluded):,} stations out of the examples.")
    return excluded
