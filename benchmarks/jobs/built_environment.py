"""The Hong Kong study's sizes, in `bench_full_built_environment`, and a fifth of them.

The chains of native algorithms stop at a table of sums, so they do less than our tools.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ...core.built_environment.cells import cells_over
from ...core.progress import Progress
from ...sample.city import City
from ...sample.datasets import SampleLayer
from ...sample.parts import land, openstreetmap, pois, streets
from ..harness import Bench, Row

_CITY_SIZE, _POIS, _BUILDINGS, _STREETS, _CELL_METRES = 25, 1_000_000, 260_000, 100_000, 960
_USUAL_SHARE = 0.2


@dataclass
class Inputs:
    bench: Bench
    share: float = _USUAL_SHARE

    @cached_property
    def city(self) -> City:
        return City(_CITY_SIZE * self.share * self.bench.scale, seed=7)

    def count(self, at_full_size: int) -> int:
        return round(at_full_size * self.share * self.bench.scale)

    def save(self, name: str, layer: SampleLayer, at_full_size: int) -> tuple[str, str]:
        """The file of its first features, and their number."""
        rows = slice(self.count(at_full_size))
        layer = replace(
            layer, columns=layer.columns[rows], geometry=np.asarray(layer.geometry)[rows]
        )
        return self.bench.save(f"{name}.gpkg", layer), f"{len(layer.columns):,} {name}"

    @cached_property
    def cells(self) -> tuple[str, str]:
        outline = shapely.box(*np.array(self.city.bounds)[:, None])
        shapes = cells_over(outline, _CELL_METRES, False, Progress())
        layer = SampleLayer("", pd.DataFrame({"cell": range(len(shapes))}), shapes)
        return self.bench.save("cells.gpkg", layer), f"{len(shapes):,} cells"

    @cached_property
    def pois(self) -> tuple[str, str]:
        return self.save("POIs", pois.pois(self.city, self.count(_POIS)), _POIS)


def bench_landusemix(bench: Bench) -> None:
    _land_use_mix(Inputs(bench))


def bench_poitfidf(bench: Bench) -> None:
    _poi_tfidf(Inputs(bench))


def bench_builtenvironment(bench: Bench) -> None:
    _indicators(Inputs(bench))


def bench_full_built_environment(bench: Bench) -> None:
    inputs = Inputs(bench, 1)
    for job in (_land_use_mix, _poi_tfidf, _indicators):
        job(inputs)


def bench_osmlayers(bench: Bench) -> None:
    city = City(2 * bench.scale, seed=7)
    file = openstreetmap.osm_file(city, pois.pois(city))
    path = bench.save("city.osm", file)
    extracts = {
        "POIS": (
            "points",
            "other_tags ~ '\"(amenity|shop|office)\"' AND other_tags NOT LIKE '%bench%'",
        ),
        "ROADS": ("lines", "highway IS NOT NULL"),
        "BUILDINGS": ("multipolygons", "building IS NOT NULL"),
        "LANDUSE": ("multipolygons", "coalesce(landuse, leisure, natural) IS NOT NULL"),
        "STATIONS": ("points", "hstore_to_map(other_tags)['railway'] = 'station'"),
        "BUS_STOPS": ("points", "highway = 'bus_stop'"),
    }

    def native() -> None:
        for name, (kind, test) in extracts.items():
            source, output = f"{path}|layername={kind}", bench.path(f"peer_{name}.gpkg")
            _native("extractbyexpression", output, INPUT=source, EXPRESSION=test)

    outputs = {name: bench.path(f"{name}.gpkg") for name in extracts}
    label = f"{len(file.content) / 1e6:.0f} MB of XML"
    bench.tool(label, "osmlayers", {"INPUT": path, **outputs}, {"native chain": native}, goal=3)
    if bench.scale == 1:
        for name in ("ROADS", "BUILDINGS", "LANDUSE", "BUS_STOPS"):
            assert len(_read(outputs[name])) == len(_read(bench.path(f"peer_{name}.gpkg")))


def bench_todpotential(bench: Bench) -> None:
    import processing

    city = City(4 * bench.scale, seed=7)
    grid = {"CLASS_FIELD": "class", "CELL_SIZE": 400, "OUTPUT": bench.path("cells.gpkg")}
    grid["INPUT"] = bench.save("pois.gpkg", pois.pois(city))
    cells = processing.run("urbimetry:poitfidf", grid)["OUTPUT"]
    output = bench.path("potential.gpkg")

    def script() -> None:
        """The same blend, its AUC and the candidate areas, with no interval and no drivers."""
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import roc_auc_score
        from sklearn.model_selection import GroupKFold
        from sklearn.preprocessing import quantile_transform

        table, points, random = _read(cells), _read(stations), np.random.default_rng(1)
        x, centres = table.filter(regex="poi_count|tfidf_").to_numpy(), table.centroid
        y = table.index.isin(table.sindex.query(points.geometry, "intersects")[1])
        ranks, potential = quantile_transform(x, n_quantiles=33), np.zeros(len(y))
        blocks = (centres.x // 5000 * 1000 + centres.y // 5000).to_numpy()
        for draw in range(20):
            for train, test in GroupKFold(5, shuffle=True, random_state=draw).split(x, y, blocks):
                found, others = train[y[train]], random.permutation(train[~y[train]])
                few, many = (np.append(found, others[:count]) for count in (len(found), 2000))
                forest = RandomForestClassifier(15, min_samples_leaf=2).fit(x[few], y[few])
                logit = LogisticRegression(class_weight="balanced").fit(ranks[many], y[many])
                blend = 0.3 * forest.predict_proba(x[test]) + 0.7 * logit.predict_proba(ranks[test])
                potential[test] += blend[:, 1] / 20
        table.assign(potential=potential).to_file(bench.path("peer.gpkg"))
        candidates = table[(potential > 0.5) & (centres.distance(points.union_all()) > 800)]
        candidates.dissolve().explode().to_file(bench.path("peer_areas.gpkg"))
        assert roc_auc_score(y, potential) > 0.85

    stations = bench.save("stations.gpkg", streets.stations(city))
    parameters = {
        "INPUT": cells,
        "STATIONS": stations,
        "OUTPUT": output,
        "AREAS": bench.path("areas.gpkg"),
    }
    label = f"{len(_read(cells)):,} cells, {len(city.stations)} stations, 20 draws x 5 folds"
    bench.tool(label, "todpotential", parameters, {"scikit-learn": script}, goal=1)


def _land_use_mix(inputs: Inputs) -> None:
    bench, (cells, cell_count) = inputs.bench, inputs.cells
    parcels, parcel_count = inputs.save("parcels", land.land_use(inputs.city), _BUILDINGS)
    output = bench.path("mix.gpkg")

    def native() -> None:
        pieces = _native("intersection", INPUT=parcels, OVERLAY=cells)
        _sums(pieces, ["cell", "class"], "area(@geometry)", bench.path("sums.gpkg"))

    def geopandas() -> None:
        zones = _read(cells)
        pieces = _read(parcels).overlay(zones, keep_geom_type=False)
        areas = pieces.area.groupby([pieces["cell"], pieces["class"]]).sum().unstack(fill_value=0)
        shares = areas.div(areas.sum(axis=1), axis=0)
        zones["mix"] = -(shares * np.log(shares + 1e-300)).sum(axis=1) / np.log(shares.shape[1])
        zones.join(shares).to_file(bench.path("peer.gpkg"))

    parameters = {"ZONES": cells, "INPUT": parcels, "CLASS_FIELD": "class", "OUTPUT": output}
    peers = {"native chain": native, "GeoPandas": geopandas}
    _note_native(bench.tool(f"{parcel_count}, {cell_count}", "landusemix", parameters, peers))
    _agree(bench, output, ["mix"])


def _poi_tfidf(inputs: Inputs) -> None:
    bench, (cells, cell_count), (points, point_count) = inputs.bench, inputs.cells, inputs.pois
    output = bench.path("weights.gpkg")

    def native() -> None:
        joined = _native("joinattributesbylocation", INPUT=points, JOIN=cells, METHOD=1)
        _sums(joined, ["cell", "class"], output=bench.path("sums.gpkg"))

    def geopandas() -> None:
        zones = _read(cells)
        joined = _read(points, columns=["class"]).sjoin(zones)
        counts = joined.groupby(["cell", "class"]).size().unstack(fill_value=0)
        weights = counts.div(counts.sum(axis=1), axis=0) * np.log2(len(zones) / (counts > 0).sum())
        zones.join(weights.add_prefix("tfidf_")).fillna(0).to_file(bench.path("peer.gpkg"))

    parameters = {"INPUT": points, "ZONES": cells, "CLASS_FIELD": "class", "OUTPUT": output}
    peers = {"native chain": native, "GeoPandas": geopandas}
    _note_native(bench.tool(f"{point_count}, {cell_count}", "poitfidf", parameters, peers))
    _agree(bench, output, ["tfidf_commercial", "tfidf_water"])


def _indicators(inputs: Inputs) -> None:
    bench, (cells, cell_count) = inputs.bench, inputs.cells
    houses, house_count = inputs.save("buildings", land.buildings(inputs.city), _BUILDINGS)
    roads, road_count = inputs.save("streets", streets.streets(inputs.city), _STREETS)
    output = bench.path("indicators.gpkg")

    def native() -> None:
        lengths = _native("sumlinelengths", LINES=roads, POLYGONS=cells)
        ends = _native("extractspecificvertices", INPUT=roads, VERTICES="0,-1")
        wkt: dict[str, Any] = {
            "FIELD_NAME": "at",
            "FIELD_TYPE": 2,
            "FORMULA": "geom_to_wkt(@geometry)",
        }
        nodes = _sums(_native("fieldcalculator", INPUT=ends, **wkt), ["at"])
        nodes = _native("extractbyexpression", INPUT=nodes, EXPRESSION='"count" >= 3')
        place: dict[str, Any] = {"OUTPUT_GEOMETRY": 2, "EXPRESSION": "geom_from_wkt(at)"}
        nodes = _native("geometrybyexpression", INPUT=nodes, **place)
        _native("countpointsinpolygon", bench.path("counts.gpkg"), POINTS=nodes, POLYGONS=lengths)
        pieces = _native("intersection", INPUT=houses, OVERLAY=cells)
        _sums(pieces, ["cell"], "area(@geometry) * coalesce(floors, 1)", bench.path("far.gpkg"))
        _sums(pieces, ["cell"], "area(@geometry)", bench.path("coverage.gpkg"))

    def geopandas() -> None:
        zones, lines = _read(cells), _read(roads)
        pieces = lines.overlay(zones, keep_geom_type=False)
        zones["road_density"] = 1e3 * pieces.length.groupby(pieces["cell"]).sum() / zones.area
        ends = lines.get_coordinates().value_counts()
        junctions = shapely.points(ends.index[ends >= 3].to_list())
        zones["junctions"] = np.bincount(zones.sindex.query(junctions)[1], minlength=len(zones))
        pieces = _read(houses).overlay(zones[["cell", "geometry"]], keep_geom_type=False)
        for name, floors in (("far", pieces["floors"].fillna(1)), ("coverage", 1)):
            zones[name] = (pieces.area * floors).groupby(pieces["cell"]).sum() / zones.area
        zones.fillna(0).to_file(bench.path("peer.gpkg"))

    parameters = {"ZONES": cells, "ROADS": roads, "BUILDINGS": houses, "FLOORS_FIELD": "floors"}
    peers = {"native chain": native, "GeoPandas": geopandas}
    label = f"{house_count}, {road_count}, {cell_count}"
    _note_native(bench.tool(label, "builtenvironment", parameters | {"OUTPUT": output}, peers))
    # The peers take one floor where it is unknown, which is less work than our estimate.
    _native("urbimetry:builtenvironment", output, **parameters, DEFAULT_FLOORS=1)
    _agree(bench, output, ["road_density", "far", "coverage"])


def _native(name: str, output: str = "memory:", **settings: Any) -> Any:
    import processing

    algorithm = name if ":" in name else f"native:{name}"
    return processing.run(algorithm, settings | {"OUTPUT": output})["OUTPUT"]


def _sums(source: Any, by: list[str], formula: str = "", output: str = "memory:") -> Any:
    """Counts, and sums of the formula. "Aggregate" would take time with the square of the size."""
    settings: dict[str, Any] = {"CATEGORIES_FIELD_NAME": by}
    if formula:
        source = _native("fieldcalculator", INPUT=source, FIELD_NAME="value", FORMULA=formula)
        settings["VALUES_FIELD_NAME"] = "value"
    return _native("qgis:statisticsbycategories", output, INPUT=source, **settings)


def _note_native(row: Row) -> None:
    if row.peers:
        row.note = f"{row.peers['native chain'] / row.seconds:.1f}x the native chain (goal 3x)"


def _read(path: str, **options: Any) -> Any:
    import geopandas

    return geopandas.read_file(path, layer=0, use_arrow=True, **options)


def _agree(bench: Bench, output: str, fields: list[str]) -> None:
    if bench.scale == 1:
        ours, theirs = (_read(path)[fields] for path in (output, bench.path("peer.gpkg")))
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
