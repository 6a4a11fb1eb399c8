from typing import TYPE_CHECKING

from ...core import built_environment
from ...core.built_environment.tod.names import LEARNERS
from ...framework.inputs import POLYGONS, Expression, Fields, Layer, Layers, PointLayer
from ...framework.outputs import ModelOutput, NumberOutput, ReportOutput, VectorOutput
from ...framework.parameters import Choice, Integer, Number, Switch, advanced, optional, seed
from ...framework.studies import HONG_KONG
from ...framework.tool import Tool

if TYPE_CHECKING:
    from ...core.arrays import Mask
    from ...layers.layer_table import LayerTable

_AREA_FIELDS = {
    "rank": "Rank",
    "potential": "Highest potential",
    "mean_potential": "Mean potential",
    "cells": "Cells",
    "area_km2": "Area (km²)",
    "station_distance": "From its best cell to a station (m)",
    "driver_<n>": "Driver <n>",
}
_CELL_FIELDS = {
    "has_station": "Has a station",
    "potential": "TOD potential (0 to 1)",
    "candidate": "Candidate",
    "area_rank": "Rank of its area",
}


class TodPotential(Tool):
    """Finds areas that are built like station areas and have no station.

    Models learn what sets the cells with a station apart, from many balanced draws of the other
    cells. They see each cell's fields, and the POI count and densities around it, smoothed over
    500 and 1,500 m. Each cell's potential comes from models that left its block of the city out.
    Above 0.5, a cell is more like a station cell than like the rest; it is not the probability of
    a station.

        candidate = potential above the threshold, and no station within the service distance

    Candidates that touch are cut into areas that one station could serve, around their best
    cells. Each has a rank, and the fields that raise it most. Distance to a station is never a
    predictor, even if it is chosen.
    """

    title = "TOD potential"
    studies = (HONG_KONG,)
    keywords = "transit-oriented development, station, site selection, suitability, random forest"

    INPUT = Layer("Cells", "From poitfidf, landusemix and builtenvironment, in a chain.", POLYGONS)
    FEATURES = Fields(
        "Indicator fields",
        "If empty: poi_count, every tfidf_ field, mix, road_density, intersection_density, far, "
        "coverage, housing_share and job_share, as far as the cells have them.",
        required=False,
    )
    STATIONS = PointLayer("Stations", "Today's rail and metro stations.", "STATION_")
    EXCLUDE = optional(
        Expression(
            "Exclude stations", "Poor examples, such as an airport's. They still serve.", "STATIONS"
        )
    )
    THRESHOLD = Number("Threshold", "The potential that a candidate exceeds.")
    SERVICE_DISTANCE = Number("Service distance (m)", "From a cell's centre, straight.")
    OTHER_GRIDS = advanced(
        Layers("Other cell sizes", "Cells with the same fields, to compare.", required=False)
    )
    AREA_RADIUS = advanced(
        Number("Radius of a candidate area (m)", "From its best cell. 0 is no limit.")
    )
    SURROUNDINGS = advanced(
        Switch("Look beyond the cell", "At poi_count, far and every _density field around it.")
    )
    LEARNER = advanced(Choice("Learner", "The blend is safest with few stations.", LEARNERS))
    DRAWS = advanced(Integer("Draws", "Of cells with no station."))
    OTHERS_PER_STATION = advanced(
        Number("Other cells per station", "In each draw. More lower all scores.")
    )
    SEED = seed()

    OUTPUT = VectorOutput("TOD potential", "The cells, scored.", POLYGONS, _CELL_FIELDS)
    AREAS = VectorOutput("Candidate areas", "Best first.", POLYGONS, _AREA_FIELDS, "unless skipped")
    MODEL = ModelOutput("For predict, on another city's cells of the same size and fields.")
    REPORT = ReportOutput("Scores beside baselines and the study's, and the ranked areas.")
    AUC = NumberOutput("AUC", "Of the potential, over the cells that hold a POI.")
    BASELINE_AUC = NumberOutput(
        "Baseline AUC", "Of the bare POI count, or the best single field, over the same cells."
    )
    ALL_CELLS_AUC = NumberOutput("AUC over all cells", "Empty cells, being easy, raise it.")

    def execute(self) -> None:
        from ...layers.styles import Graduated
        from ...reports.built_environment.tod import tod_report

        sources = self.INPUT, *self.OTHER_GRIDS
        cells, *others = (source.read(*self.FEATURES, whole=True) for source in sources)
        stations = self.STATIONS.read(whole=True)
        self.project(cells, stations, *others)
        excluded = self._excluded(stations) if self.EXCLUDE else None
        result = built_environment.tod_potential(
            cells, stations, others, excluded, progress=self.progress, **self.settings
        )

        self.AUC.set(result.assessment.auc.value)
        self.BASELINE_AUC.set(result.assessment.baseline_auc)
        self.ALL_CELLS_AUC.set(result.assessment.all_cells_auc)
        style = Graduated("potential", "red", (0, 0.2, 0.35, 0.5, 0.65, 0.8, 1))
        self.OUTPUT.extend(cells, result.cells, style)
        if self.MODEL.wanted:
            self.MODEL.write(result.model)
        if self.AREAS.wanted:
            self.AREAS.write(result.areas, Graduated("potential", "purple", outlined=True))
        self.REPORT.write(tod_report, result)

    def _excluded(self, stations: "LayerTable") -> "Mask":
        from ...layers.expression import matching_rows

        job = self._running_job
        context = self.createExpressionContext(job.parameters, job.context)
        excluded = matching_rows(self.STATIONS, stations, self.EXCLUDE or "", context)
        say = self.progress.note if excluded.any() else self.progress.warn
        say(f"EXCLUDE takes {excluded.sum():,} of {len(excluded):,} stations out of the examples.")
        return excluded
