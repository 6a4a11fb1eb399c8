"""New York's stations. At a larger scale, so many copies of the city lie side by side."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ...core.built_environment.cells import cells_over
from ...core.built_environment.ridership.fields import USUAL_FEATURES
from ...core.progress import Progress
from .. import station_peers as peers
from ..harness import Bench

_COPIES_APART, _COPIES_ACROSS = 60_000, 4


@dataclass
class NewYork:
    bench: Bench

    def original(self, name: str) -> Any:
        import geopandas

        if name == "streets":
            return geopandas.read_file(self.bench.data("access_new_york/streets.gpkg.zip"))
        return geopandas.read_file(self.bench.data("ridership_new_york/layers.gpkg"), layer=name)

    def layer(self, name: str, table: Any = None) -> str:
        table = self.original(name) if table is None else table
        if self.bench.scale > 1:
            table = table.to_crs(32618)
            shifts = (np.divmod(n, _COPIES_ACROSS) for n in range(round(self.bench.scale)))
            table = pd.concat(
                table.set_geometry(table.translate(*_COPIES_APART * np.array(shift)))
                for shift in shifts
            )
        table.to_file(path := self.bench.path(f"{name}.gpkg"), index=False)
        return path

    @cached_property
    def tracts(self) -> str:
        return self.layer("tracts")

    def cells(self, metres: int) -> tuple[str, int]:
        import geopandas

        land = self.original("tracts").to_crs(32618).geometry.to_numpy()
        shapes = cells_over(land, metres, False, Progress())
        path = self.layer("cells", geopandas.GeoDataFrame(geometry=shapes, crs=32618))
        return path, round(len(shapes) * self.bench.scale)

    def station_inputs(self) -> dict[str, Any]:
        return {
            "STATIONS": self.layer("stations"),
            "PEOPLE": self.tracts,
            "RESIDENTS_FIELD": "TotalPop",
            "JOBS_FIELD": "jobs_sample",
            "POIS": self.layer("pois"),
            "GTFS": self.bench.data("access_new_york/gtfs_subway.zip"),
            "OUTPUT": self.bench.path("areas.gpkg"),
        }


def bench_apportion(bench: Bench) -> None:
    city, ours, theirs = NewYork(bench), bench.path("ours.gpkg"), bench.path("theirs.gpkg")
    for metres in (500, 100):
        cells, count = city.cells(metres)
        given = {"ZONES": cells, "INPUT": city.tracts, "FIELDS": peers.COUNTS, "OUTPUT": ours}
        tobler = partial(peers.with_tobler, cells, city.tracts, theirs)
        label = f"{round(2166 * bench.scale):,} tracts to {count:,} cells"
        row = bench.tool(label, "apportion", given, {"tobler": tobler}, 2)
        if bench.scale == 1:
            one, other = (peers.read(path)[peers.COUNTS].fillna(0) for path in (ours, theirs))
            gap = ((one - other).abs() / other.clip(1)).max(axis=None)
            assert gap < 1e-5
            row.note = f"Equal to {gap:.0e}; tobler works in 32 bits."


def bench_stationareas(bench: Bench) -> None:
    city = NewYork(bench)
    circles = city.station_inputs()
    for label, given in {
        "circles": circles,
        "streets": circles | {"ROADS": city.layer("streets")},
    }.items():
        script = partial(peers.station_areas, given, bench.path("theirs.gpkg"))
        label = f"{round(423 * bench.scale):,} stations, {label}"
        bench.tool(label, "stationareas", given, {"GeoPandas script": script}, 2, cold=True)


def bench_forecastridership(bench: Bench) -> None:
    import processing

    areas = processing.run("urbimetry:stationareas", NewYork(bench).station_inputs())["OUTPUT"]
    given = {"INPUT": areas, "RIDERS_FIELD": "riders_2019", "OUTPUT": bench.path("ours.gpkg")}
    features = list(peers.read(areas).filter(USUAL_FEATURES))
    script = partial(peers.ridership, areas, features, bench.path("theirs.gpkg"))
    label = f"{round(423 * bench.scale):,} stations"
    bench.tool(label, "forecastridership", given, {"scikit-learn script": script}, 2)


def bench_stationsites(bench: Bench) -> None:
    import processing

    city, ours, theirs = NewYork(bench), bench.path("ours.gpkg"), bench.path("theirs.gpkg")
    (cells, count), stations = city.cells(100), city.layer("stations")
    counts = {"INPUT": city.tracts, "FIELDS": peers.COUNTS, "OUTPUT": bench.path("people.gpkg")}
    people = processing.run("urbimetry:apportion", {"ZONES": cells} | counts)["OUTPUT"]
    given = {"INPUT": people, "VALUE_FIELD": "TotalPop", "STATIONS": stations, "OUTPUT": ours}
    script = partial(peers.sites, people, stations, theirs)
    label = f"10 sites among {count:,} cells"
    row = bench.tool(label, "stationsites", given, {"GeoPandas script": script}, 2)
    if bench.scale == 1:
        gains = [peers.read(path).gain.sum() for path in (ours, theirs)]
        row.note = f"They serve {gains[0]:,.0f} people, and the script's {gains[1]:,.0f}."
