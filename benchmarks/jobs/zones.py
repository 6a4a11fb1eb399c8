from functools import partial

import numpy as np
import pandas as pd

from ...sample.city import CRS, City
from ...sample.datasets import SampleLayer
from ...sample.parts import land, survey
from ..harness import Bench

_INDICATORS = ["resident_density", "job_density", "centre_km", "station_km"]
_PLACES = ["origin_x", "origin_y", "destination_x", "destination_y"]


def bench_twostepcluster(bench: Bench) -> None:
    from sklearn.cluster import Birch
    from sklearn.metrics import adjusted_rand_score
    from sklearn.preprocessing import scale

    rows, random = round(1_000_000 * bench.scale), np.random.default_rng(1)
    truth = random.choice(5, rows, p=[0.35, 0.25, 0.2, 0.12, 0.08])
    values = random.normal(0, 3, (5, 10))[truth] + random.normal(size=(rows, 10))
    table = pd.DataFrame(values.round(3)).add_prefix("x")
    source = _csv(bench, table)
    parameters = {"INPUT": source, "FEATURES": list(table), "OUTPUT": bench.path("ours.csv")}

    def peer() -> None:
        read = pd.read_csv(source)
        model = Birch(threshold=1.3, n_clusters=5).fit(scale(read))
        sizes.append(len(model.subcluster_centers_))
        read.assign(cluster=model.labels_).to_csv(bench.path("peer.csv"))

    sizes: list[int] = []
    peers = {"scikit-learn's BIRCH and Ward": peer}
    row = bench.tool(f"{rows:,} rows by 10 fields", "twostepcluster", parameters, peers)
    found = pd.read_csv(bench.path("ours.csv"), usecols=["cluster"]).cluster
    row.note = f"Adjusted Rand index {adjusted_rand_score(truth, found):.4f}."
    if sizes:
        agreement = adjusted_rand_score(pd.read_csv(bench.path("peer.csv")).cluster, found)
        assert agreement > 0.99
        row.note += f" BIRCH keeps {sizes[0]} subclusters, and is told the number of clusters."


def bench_twostepcluster_zones(bench: Bench) -> None:
    import geopandas
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import cdist
    from sklearn.cluster import Birch
    from sklearn.metrics import calinski_harabasz_score
    from sklearn.preprocessing import scale

    bench.only_at_its_own_size()
    source = bench.data("taz_mtc/zones.gpkg")
    fields = ["TOTPOP", "TOTEMP", "auPkTot", "trPkTot", "nMotTot", "zAuHhldPct"]

    def peer() -> None:
        """It too chooses among 2 to 15 clusters, and gives each zone its silhouette."""
        zones = geopandas.read_file(source)
        values = scale(zones[fields])
        leaves = Birch(threshold=0.4, n_clusters=None).fit(values)
        tree = ward(leaves.subcluster_centers_)
        cuts = (fcluster(tree, count, "maxclust")[leaves.labels_] for count in range(2, 16))
        cluster = max(cuts, key=lambda labels: calinski_harabasz_score(values, labels))
        apart = cdist(values, pd.DataFrame(values).groupby(cluster).mean())
        own = np.arange(cluster.max()) == cluster[:, None] - 1
        inside, outside = apart[own], np.where(own, np.inf, apart).min(axis=1)
        silhouette = (outside - inside) / np.maximum(inside, outside)
        zones.assign(cluster=cluster, silhouette=silhouette).to_file(bench.path("peer.gpkg"))

    parameters = {"INPUT": source, "FEATURES": fields, "OUTPUT": bench.path("ours.gpkg")}
    peers = {"GeoPandas, BIRCH and Ward": peer}
    bench.tool("1,454 Bay Area zones", "twostepcluster", parameters, peers)


def bench_screenvariables(bench: Bench) -> None:
    from scipy import stats

    rows, random = round(100_000 * bench.scale), np.random.default_rng(1)
    values = random.normal(size=(rows, 8)) @ random.normal(size=(8, 31))
    table = pd.DataFrame((values + random.normal(size=values.shape)).round(3)).add_prefix("x")
    source, (target, *fields) = _csv(bench, table), list(table)
    kept: list[str] = []

    def peer() -> None:
        read = pd.read_csv(source)
        tests = pd.DataFrame([tuple(stats.pearsonr(read[name], read[target])) for name in fields])
        matrix = read[fields].corr()
        while (vifs := np.diag(np.linalg.inv(matrix))).max() > 5:
            worst = matrix.index[vifs.argmax()]
            matrix = matrix.drop(index=worst, columns=worst)
        kept[:] = matrix.index
        tests.to_csv(bench.path("peer.csv"))

    output = bench.path("ours.csv")
    parameters = {"INPUT": source, "FEATURES": fields, "TARGET": target, "OUTPUT": output}
    peers = {"pandas and SciPy": peer}
    bench.tool(f"{rows:,} rows by 30 fields", "screenvariables", parameters, peers)
    assert not kept or kept == list(pd.read_csv(output).dropna(subset="vif_kept").variable)


def bench_attachzones(bench: Bench) -> None:
    import geopandas

    city = City(10 * bench.scale)
    trips = survey.trips(city)
    source, zone_file = _csv(bench, trips), bench.save("zones.gpkg", land.zones(city))

    def peer(by_id: bool) -> None:
        read, zones = pd.read_csv(source), geopandas.read_file(zone_file).set_index("zone_id")
        ends = []
        for end in ("origin", "destination"):
            if by_id:
                ids = read[f"{end}_zone"]
                ends.append(zones.centroid.get_coordinates().loc[ids].to_numpy())
            else:
                ends.append(read[[f"{end}_x", f"{end}_y"]].to_numpy())
                points = geopandas.GeoSeries.from_xy(*ends[-1].T, crs=CRS).to_frame()
                ids = points.sjoin(zones[["geometry"]]).zone_id.groupby(level=0).first()
            read = read.join(
                zones.loc[ids, _INDICATORS].set_axis(ids.index).add_prefix(end[0] + "_")
            )
        read.assign(distance=np.hypot(*(ends[0] - ends[1]).T)).to_csv(bench.path("peer.csv"))

    coordinates = ("ORIGIN_X_FIELD", "ORIGIN_Y_FIELD", "DESTINATION_X_FIELD", "DESTINATION_Y_FIELD")
    ids = {"ORIGIN_FIELD": "origin_zone", "DESTINATION_FIELD": "destination_zone"}
    ways = {
        "id": {"ZONE_FIELD": "zone_id", **ids},
        "coordinates": {"CRS": CRS, **dict(zip(coordinates, _PLACES, strict=True))},
    }
    output = bench.path("ours.csv")
    parameters = {"INPUT": source, "ZONES": zone_file, "FIELDS": _INDICATORS, "OUTPUT": output}
    for way, settings in ways.items():
        peers = {"GeoPandas": partial(peer, way == "id")}
        bench.tool(f"{len(trips):,} trips by {way}", "attachzones", parameters | settings, peers)
        if bench.scale == 1:
            ours, theirs = pd.read_csv(output), pd.read_csv(bench.path("peer.csv"))
            assert np.isclose(ours.d_job_density, theirs.d_job_density).mean() > 0.9999


def bench_travelprofile(bench: Bench) -> None:
    trips = survey.trips(City(10 * bench.scale))
    source = _csv(bench, trips)

    def summary(mode: pd.DataFrame) -> pd.Series:
        figures = {
            "weighted": mode.weight.sum(),
            "peak": mode.groupby("hour").weight.sum().idxmax(),
        }
        for name in ("metres", "minutes"):
            ranked = mode[[name, "weight"]].sort_values(name)
            figures[name] = np.average(mode[name], weights=mode.weight)
            figures[f"median_{name}"] = np.interp(
                figures["weighted"] / 2, ranked.weight.cumsum(), ranked[name]
            )
        return pd.Series(figures)

    def peer() -> None:
        read = pd.read_csv(source).drop_duplicates().dropna(subset=["mode", "weight"])
        read["hour"] = pd.to_datetime(read.departure, format="%H:%M").dt.hour
        read.groupby("mode").apply(summary).to_csv(bench.path("peer.csv"))

    parameters = {
        "INPUT": source,
        "MODE_FIELD": "mode",
        "DISTANCE_FIELD": "metres",
        "DURATION_FIELD": "minutes",
        "TIME_FIELD": "departure",
        "WEIGHT_FIELD": "weight",
        "OUTPUT": bench.path("ours.csv"),
    }
    bench.tool(f"{len(trips):,} trips", "travelprofile", parameters, {"pandas": peer})
    if bench.scale == 1:
        ours, theirs = (pd.read_csv(bench.path(name)) for name in ("ours.csv", "peer.csv"))
        assert np.allclose(ours[["weighted", "mean_distance"]], theirs[["weighted", "metres"]])


def _csv(bench: Bench, table: pd.DataFrame) -> str:
    return bench.save("input.csv", SampleLayer("", table))
