from typing import TYPE_CHECKING, Any

from ...core import built_environment
from ...core.built_environment.names import INDICATORS
from ...core.built_environment.stations.names import KIND_COLOURS, KINDS, MEASURES, SCORES
from ...framework.inputs import ANY_GEOMETRY, LINES, POLYGONS, Field, Fields, Layer, PointLayer
from ...framework.networks import gtfs_file, read_network, street_fields
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Number, Text, advanced, optional
from ...framework.tool import Tool
from .shared.buildings import usual_floors_field

if TYPE_CHECKING:
    from ...core.built_environment import StationAreas as Result
    from ...layers.layer_table import LayerTable

_LAYERS = ("PEOPLE", "POIS", "ROADS", "BUILDINGS", "LANDUSE", "BUS_STOPS", "CENTRE")
_FIELDS = {
    "label": "Station name",
    "is_new": "New station",
    **MEASURES,
    **{name: title for name, title in INDICATORS.items() if not name.startswith("station_")},
    **SCORES,
}


class StationAreas(Tool):
    """Measures the people, development and service at each station, and ranks the under-built.

    Give whichever layers you have. People within a walk of several stations are shared among them,
    and the nearer gets more. The node score says how well a station is served and the place score
    how developed its area is, both from 0 to 1 and relative to the other stations.

        gap = the residents and jobs that would bring place level with node

    Rank 1 has the largest gap. The result is the input of 'Forecast ridership'.
    """

    title = "Station areas"
    keywords = "node-place, bertolini, catchment, walkshed, tod, population, jobs, under-built"

    STATIONS = PointLayer("Stations", "Today's, with one point for each.", "STATION_")
    DISTANCE = Number("Walk (m)", "Along the streets if they are given, and otherwise straight.")
    PEOPLE = optional(PointLayer("People", "Polygons or points, such as tracts.", "PEOPLE_"))
    RESIDENTS_FIELD = optional(Field("Residents field", "A count.", "PEOPLE"))
    JOBS_FIELD = optional(Field("Jobs field", "A count.", "PEOPLE"))
    GTFS = optional(gtfs_file("GTFS feed", "For the service, and so the node score."))
    ROADS = optional(Layer("Streets", "Centre lines, for walking catchments.", LINES))
    POIS = optional(PointLayer("Points of interest", "Each point counts.", "POI_"))
    POI_CLASS_FIELD = optional(
        Field("POI class field", "For their mix, and to leave out benches.", "POIS")
    )
    NEW_STATIONS = optional(
        PointLayer(
            "New stations",
            "Planned ones, which are added to the result. Today's are measured without them.",
            "NEW_STATION_",
        )
    )
    SCENARIO_GTFS = optional(
        gtfs_file("Feed with the new stations", "Such as that of 'Transit scenario'.")
    )
    SERVICE_FIELDS = Fields(
        "Service fields",
        "The stations' own measures, beside or in place of a feed. More must be better.",
        "STATIONS",
        required=False,
    )
    NAME_FIELD = advanced(
        optional(Field("Name field", "If empty, one such as 'name'.", "STATIONS"))
    )
    BUILDINGS = advanced(optional(Layer("Buildings", "For the floor area ratio.", ANY_GEOMETRY)))
    FLOORS_FIELD = advanced(
        optional(Field("Floors field", "If empty, one named like floors.", "BUILDINGS"))
    )
    HEIGHT_FIELD = advanced(optional(Field("Height field (m)", "Or its height.", "BUILDINGS")))
    LANDUSE = advanced(optional(Layer("Land use", "For its mix, in place of the POIs'.", POLYGONS)))
    CLASS_FIELD = advanced(optional(Field("Land-use class field", "Of each polygon.", "LANDUSE")))
    BUS_STOPS = advanced(optional(PointLayer("Bus stops", "Each point counts.", "BUS_STOP_")))
    CENTRE = advanced(
        optional(
            Layer("City centre", "If empty, where jobs or stations are densest.", ANY_GEOMETRY)
        )
    )
    DATE = advanced(Text("Date", "As in 2024-03-26. If empty, an ordinary weekday of the feed."))
    REACH_MINUTES = advanced(Number("Reach (minutes)", "By transit, leaving at about 08:00."))
    STOP_DISTANCE = advanced(
        Number("Stops within (m)", "A stop of the feed belongs to the nearest station.")
    )

    OUTPUT = VectorOutput("Station areas", "The stations, measured.", ANY_GEOMETRY, _FIELDS)
    CATCHMENTS = VectorOutput(
        "Catchments",
        "The same rows, as the land within a walk.",
        POLYGONS,
        _FIELDS,
        "unless skipped",
    )
    REPORT = ReportOutput("A map, the node-place chart and the most under-built station areas.")

    def execute(self) -> None:
        from ...reports.built_environment.station_areas import station_report

        stations = self.STATIONS.read(*self.named_fields("STATIONS"), whole=True)
        new = self.NEW_STATIONS.read(whole=True) if self.NEW_STATIONS else None
        settings, fields = self.settings, {name: self.named_fields(name) for name in _LAYERS}
        if not (self.FLOORS_FIELD or self.HEIGHT_FIELD):
            settings["floors_field"] = usual_floors_field(self.BUILDINGS)
            fields["BUILDINGS"].append(settings["floors_field"])
        layers: dict[str, Any] = {
            name.lower(): source.read(*(street_fields(source) if name == "ROADS" else fields[name]))
            for name in _LAYERS
            if (source := getattr(self, name))
        }
        space = self.project(stations, new, *layers.values())
        for name, path in {"network": self.GTFS, "scenario": self.SCENARIO_GTFS}.items():
            layers[name] = read_network(path, space, self.progress.part(0, 0))
        result = built_environment.station_areas(
            stations, new, **layers, progress=self.progress, **settings
        )
        self._write(stations, result)
        self.REPORT.write(station_report, result)

    def _write(self, stations: "LayerTable", result: "Result") -> None:
        import numpy as np
        import shapely

        from ...layers.styles import Categories, Graduated

        table, rows, located = result.stations, None, result.locations
        if located.is_new.any():  # their rows have NULL in the fields of today's stations
            rows = np.ma.masked_array(np.arange(len(table)), located.is_new)
            points = np.where(
                np.isnan(located.xy[:, 0]), np.array(None), shapely.points(located.xy)
            )
            table = table.assign(geometry=points)
        legend = {kind: f"{kind.capitalize()}: {meaning}" for kind, meaning in KINDS.items()}
        score = "place" if table.place.notna().any() else "node"
        by_kind = Categories("kind", legend, KIND_COLOURS)
        self.OUTPUT.extend(
            stations, table, by_kind if table.kind.notna().any() else Graduated(score), rows=rows
        )
        by_gap = Graduated("gap", "diverging") if table.gap.notna().any() else Graduated(score)
        self.CATCHMENTS.extend(stations, result.catchments, by_gap, rows=rows)
