from typing import Any

import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ...core.networks.streets.dijkstra import Search, timed_graph
from ...sample.city import City
from ...sample.datasets import SampleFile, SampleLayer
from ...sample.parts import mode_survey, streets
from ...sample.transit.buses import bus_lines
from ...sample.transit.feed import gtfs
from ..harness import Bench

_DATE = "2023-02-14"
_LONLAT = {"X_FIELD": "x", "Y_FIELD": "y", "CRS": "EPSG:4326"}


def _las_palmas(bench: Bench, count: int) -> dict[str, Any]:
    """The networks, and the centres of some buildings as `places.csv`."""
    import geopandas
    import processing

    outputs = {name: bench.path(f"{name}.gpkg") for name in ("POIS", "STREETS", "BUILDINGS")}
    extract = bench.data("access_las_palmas/las_palmas.osm.pbf")
    processing.run("urbimetry:osmlayers", {"INPUT": extract} | outputs)
    buildings = geopandas.read_file(outputs["BUILDINGS"], layer="BUILDINGS").sample(
        count, random_state=1
    )
    x, y = shapely.get_coordinates(shapely.centroid(buildings.geometry.to_numpy())).T
    pd.DataFrame({"id": range(count), "x": x, "y": y}).to_csv(bench.path("places.csv"), index=False)
    feed = bench.data("access_las_palmas/gtfs.zip")
    return {"ROADS": outputs["STREETS"], "GTFS": feed, "DATE": _DATE} | _LONLAT


def bench_traveltimes(bench: Bench) -> None:
    count = round(1000 * bench.scale**0.5)
    given = _las_palmas(bench, count) | {"ORIGINS": bench.path("places.csv"), "ORIGIN_FIELD": "id"}
    given["OUTPUT"] = bench.path("ours.csv")
    extract = bench.data("access_las_palmas/las_palmas.osm.pbf")

    def with_cafein() -> None:
        """With our walking speed and limits, and without the parts that a matrix does not need."""
        import cafein
        import geopandas

        table = pd.read_csv(bench.path("places.csv"))
        places = geopandas.GeoDataFrame(table, geometry=shapely.points(table.x, table.y), crs=4326)
        walking = {"walking_speed_kmph": 4.8, "max_walking_time": 25}
        network = cafein.TransportNetwork.from_gtfs(
            given["GTFS"], osm_pbf=extract, trip_distances=False, street_modes=(), **walking
        )
        window = {"departure": f"{_DATE} 08:00", "departure_time_window": 60, "max_rides": 4}
        times = cafein.TravelTimeMatrix(
            network, places, output_time_units="seconds", **window, **walking
        )
        times.to_csv(bench.path("theirs.csv"), index=False)

    label = f"{count:,} places in Las Palmas, 60 departures, to CSV"
    row = bench.tool(
        f"{label}, from saved streets", "traveltimes", given, {"cafein": with_cafein}, 10, cold=True
    )
    if bench.scale != 1:
        return
    ours, theirs = (
        pd.read_csv(bench.path(f"{name}.csv"), index_col=[0, 1]) for name in ("ours", "theirs")
    )
    gap = ours.minutes - theirs.travel_time_p50.rename_axis(ours.index.names) / 60
    row.note = f"Median gap {gap.abs().median():.2f} minutes; cafein allows no minute to board."
    if "cold" in row.other_ways:
        row.note += f" Cold: {row.other_ways['cold']:.0f} s."
    lines = {"ROADS": f"{extract}|layername=lines"}
    bench.tool(
        "the same from the OpenStreetMap file, as cafein reads it",
        "traveltimes",
        given | lines,
        goal=10,
    ).peers = row.peers


def bench_isochrones(bench: Bench) -> None:
    import processing

    count = round(20 * bench.scale)
    given = _las_palmas(bench, count) | {
        "INPUT": bench.path("places.csv"),
        "OUTPUT": bench.path("areas.gpkg"),
    }

    def native() -> None:
        """It gives the streets reached, for one limit, and no polygons."""
        fields = {"XFIELD": "x", "YFIELD": "y", "TARGET_CRS": "EPSG:4326", "OUTPUT": "memory:"}
        points = processing.run(
            "native:createpointslayerfromtable", {"INPUT": given["INPUT"]} | fields
        )
        layers = {"INPUT": given["ROADS"], "START_POINTS": points["OUTPUT"]}
        for name, layer in layers.items():
            metric = {"INPUT": layer, "TARGET_CRS": "EPSG:32628", "OUTPUT": "memory:"}
            layers[name] = processing.run("native:reprojectlayer", metric)["OUTPUT"]
        processing.run(
            "native:serviceareafromlayer",
            layers | {"TRAVEL_COST2": 1200, "OUTPUT_LINES": "memory:"},
        )

    walk = given | {"MODE": 1, "LIMITS": "15"}
    bench.tool(
        f"15 minutes on foot from {count} points in Las Palmas",
        "isochrones",
        walk,
        {"native service area": native},
    )
    bench.tool("15, 30 and 45 minutes by transit from the same", "isochrones", given)


def _new_york(bench: Bench) -> dict[str, Any]:
    files = {"ROADS": "streets.gpkg.zip", "GTFS": "gtfs_subway.zip"}
    return {name: bench.data(f"access_new_york/{file}") for name, file in files.items()}


def bench_accessibility(bench: Bench) -> None:
    bench.only_at_its_own_size()
    given, tracts = _new_york(bench), bench.data("access_new_york/tracts.gpkg")
    output = {"OUTPUT": bench.path("out.gpkg")}
    bench.tool(
        "New York's 2,166 tracts, to a GeoPackage",
        "traveltimes",
        given | output | {"ORIGINS": tracts},
    )
    zones = {"ZONES": tracts, "OPPORTUNITIES": ["jobs_sample"]}
    bench.tool("jobs within 45 minutes of the same tracts", "accessibility", given | zones | output)
    scenario = {
        "GTFS": given["GTFS"],
        "CHANGES": "G: headway x 2",
        "OUTPUT": bench.path("plan.zip"),
    }
    bench.tool("thinning a line among 446,924 stop times", "transitscenario", scenario)


def bench_full_accessibility(bench: Bench) -> None:
    import geopandas

    bench.only_at_its_own_size()
    tracts = geopandas.read_file(bench.data("access_new_york/tracts.gpkg")).to_crs(32618)
    land = tracts[tracts.Borough != "Staten Island"].union_all()  # which the streets leave out
    step = (land.area / 50_000) ** 0.5
    x, y = (
        axis.ravel()
        for axis in np.meshgrid(*map(np.arange, land.bounds[:2], land.bounds[2:], (step, step)))
    )
    cells = pd.DataFrame({"x": x, "y": y, "jobs": 1})[shapely.contains_xy(land, x, y)]
    cells.to_csv(bench.path("cells.csv"), index=False)
    zones = _LONLAT | {
        "ZONES": bench.path("cells.csv"),
        "CRS": "EPSG:32618",
        "OPPORTUNITIES": ["jobs"],
    }
    given = _new_york(bench) | zones | {"OUTPUT": bench.path("out.gpkg")}
    bench.tool(f"{len(cells):,} cells in New York, each to all", "accessibility", given)


def bench_tripattributes(bench: Bench) -> None:
    city = City()
    trips = mode_survey.trips(city)
    rows = np.arange(round(len(trips.columns) * bench.scale)) % len(trips.columns)
    survey = SampleLayer("", trips.columns.take(rows), trips.frame().geometry.to_numpy()[rows])
    given = {
        "INPUT": bench.save("survey.gpkg", survey),
        "ROADS": bench.save("streets.gpkg", streets.streets(city)),
        "GTFS": bench.save("gtfs.zip", SampleFile("", gtfs(city, bus_lines(city)))),
    }
    fields = {"MODE_FIELD": "mode", "TIME_FIELD": "departure", "OUTPUT": bench.path("long.gpkg")}
    bench.tool(
        f"{len(rows):,} trips by four modes, 60 departures each", "tripattributes", given | fields
    )


def bench_street_search(bench: Bench) -> None:
    """The walks of a run of `accessibility` on 50,000 cells."""
    bench.only_at_its_own_size()
    junctions = City(20).junctions
    number = np.arange(junctions.size // 2).reshape(junctions.shape[:2])
    ends = np.append(number[:-1], number[:, :-1]), np.append(number[1:], number[:, 1:])
    xy = junctions.reshape(-1, 2)
    metres, sources = np.hypot(*(xy[ends[0]] - xy[ends[1]]).T), np.arange(50_000) * 2
    graph = timed_graph(len(xy), ends, np.ones((2, len(metres)), bool), metres, metres)
    matrix = csr_matrix((graph.seconds, graph.head, graph.first_out))

    def ours() -> None:
        search = Search(graph)
        for source in sources[:, None]:
            search.run(source, 2000)

    def with_scipy() -> None:
        for some in np.array_split(sources, 5000):
            dijkstra(matrix, indices=some, limit=2000)

    label = f"Walks of 2,000 m from {len(sources):,} of {len(xy):,} junctions, one thread"
    bench.call(label, ours, {"SciPy": with_scipy})
