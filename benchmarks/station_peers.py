"""The jobs on stations as a planner would script them, with GeoPandas and scikit-learn."""

import math
import zipfile
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import shapely

COUNTS = ["TotalPop", "jobs_sample"]
_METRIC, _WALK = 32618, 800


def read(path: str) -> Any:
    import geopandas

    return geopandas.read_file(path, layer=0).to_crs(_METRIC)


def with_tobler(zones: str, tracts: str, output: str) -> None:
    from tobler.area_weighted import area_interpolate

    source = read(tracts).fillna(dict.fromkeys(COUNTS, 0))
    area_interpolate(source, read(zones), COUNTS, allocate_total=False).to_file(output)


def station_areas(given: dict[str, Any], output: str) -> None:
    """Overlaps go to the nearest station. It has no reach, so it does less than the tool."""
    import geopandas

    stations, tracts, pois = (read(given[name]) for name in ("STATIONS", "PEOPLE", "POIS"))
    circles = stations.buffer(_WALK)
    areas = _walksheds(stations, read(given["ROADS"])) if "ROADS" in given else circles
    cells = geopandas.GeoDataFrame(geometry=stations.voronoi_polygons())
    own = cells.geometry[stations.sjoin(cells).index_right].set_axis(stations.index)
    tracts["whole"] = tracts.area
    for suffix, shapes in {"": areas.intersection(own), "_within": circles}.items():
        zones = geopandas.GeoDataFrame({"station": stations.index}, geometry=shapes)
        pieces = zones.overlay(tracts, keep_geom_type=False)
        shares = pieces[COUNTS].mul(pieces.area / pieces.whole, axis=0)
        stations = stations.join(shares.groupby(pieces.station).sum().add_suffix(suffix))
        stations[f"pois{suffix}"] = pois.sjoin(zones).station.value_counts()
    stations = stations.join(_service(stations, given["GTFS"]))
    stations["node"] = stations[["departures", "routes"]].rank(pct=True).mean(axis=1)
    stations["place"] = stations.filter(like="_within").rank(pct=True).mean(axis=1)
    stations.to_file(output)


def _walksheds(stations: Any, streets: Any) -> Any:
    import geopandas
    import networkx
    from scipy.spatial import KDTree

    streets = streets[~streets.highway.isin(["motorway", "motorway_link"])].explode()
    graph = networkx.Graph()
    for line in streets.geometry.dropna():
        points = list(line.coords)
        for start, end in pairwise(points):
            graph.add_edge(start, end, weight=math.dist(start, end))
    nodes = list(graph)
    shapes = []
    for nearest in KDTree(nodes).query(stations.get_coordinates())[1]:
        reached = networkx.single_source_dijkstra_path_length(graph, nodes[nearest], _WALK)
        lines = shapely.linestrings(list(graph.subgraph(reached).edges) or np.zeros((0, 2, 2)))
        shapes.append(shapely.union_all(shapely.buffer(lines, 60, quad_segs=2)))
    return geopandas.GeoSeries(shapes, crs=_METRIC)


def _service(stations: Any, feed: str) -> pd.DataFrame:
    import geopandas

    with zipfile.ZipFile(feed) as files:
        stops, trips, calls, calendar = (
            pd.read_csv(files.open(f"{name}.txt"), dtype=str)
            for name in ("stops", "trips", "stop_times", "calendar")
        )
    points = geopandas.points_from_xy(stops.stop_lon, stops.stop_lat, crs=4326)
    stops = geopandas.GeoDataFrame(stops, geometry=points).to_crs(_METRIC)
    stops = stops.sjoin_nearest(stations[["geometry"]], max_distance=300)
    trips = trips[trips.service_id.isin(calendar.service_id[calendar.tuesday == "1"])]
    calls = calls.merge(trips, on="trip_id").merge(stops, on="stop_id")
    return calls.groupby("index_right").route_id.agg(departures="size", routes="nunique")


def ridership(areas: str, features: list[str], output: str) -> None:
    """The mean of a ridge regression and extra trees, on the tool's two kinds of folds."""
    from sklearn.cluster import KMeans
    from sklearn.ensemble import ExtraTreesRegressor, VotingRegressor
    from sklearn.linear_model import RidgeCV
    from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict

    stations = read(areas)
    x, y = np.log1p(stations[features].fillna(0)), np.log(stations.riders_2019)
    model = VotingRegressor([("ridge", RidgeCV()), ("trees", ExtraTreesRegressor(random_state=1))])
    regions = KMeans(5, n_init=10, random_state=1).fit_predict(stations.get_coordinates())
    for folds in PredefinedSplit(regions), KFold(10, shuffle=True, random_state=1):
        held_out = cross_val_predict(model, x, y, cv=folds)
    predicted = model.fit(x, y).predict(x)
    low, high = np.quantile(y - held_out, [0.1, 0.9])
    logs = {"predicted": predicted, "low": predicted + low, "high": predicted + high}
    stations.assign(**{name: np.exp(values) for name, values in logs.items()}).to_file(output)


def sites(cells: str, stations: str, output: str) -> None:
    """Greedy choice of ten, with no search after it."""
    import geopandas

    grid, today = read(cells), read(stations)
    points = geopandas.GeoDataFrame(grid[["TotalPop"]].fillna(0), geometry=grid.centroid)
    gap = points.sjoin_nearest(today, distance_col="gap").gap.groupby(level=0).first()
    wanted, free = points[(gap > _WALK) & (points.TotalPop > 0)], points[gap >= 1000]
    pairs = free[["geometry"]].sjoin(wanted, predicate="dwithin", distance=_WALK)
    chosen = []
    for _ in range(10):
        gains = pairs.TotalPop.groupby(level=0).sum()
        chosen.append((best := gains.idxmax(), gains.max()))
        too_near = free.index[free.distance(free.geometry[best]) < 1000]
        covered = pairs.index_right.isin(pairs.index_right[[best]])
        pairs = pairs[~covered & ~pairs.index.isin(too_near)]
    rows, gains = zip(*chosen, strict=True)
    free.loc[list(rows)].assign(gain=gains).to_file(output)
