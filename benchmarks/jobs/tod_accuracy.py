"""How the default TOD potential ranks station cells, beside the bare POI count."""

from itertools import product
from typing import Any

import numpy as np

from ...sample.city import City
from ...sample.parts import land, pois, streets
from ..harness import Bench

_SIZES_AND_SPACINGS = ((0.8, 1100), (1, 600), (2, 800), (3, 550))
_FIRST_SEED = 500  # the defaults were settled on other cities


def bench_full_tod_sample_cities(bench: Bench) -> None:
    runs, kinds = [], product(_SIZES_AND_SPACINGS, (6, 45, 200), (0.05, 0.4))
    for seed, ((size, spacing), types, pull) in enumerate(kinds, _FIRST_SEED):
        city = City(size, seed, spacing, pull)
        layers = {"ROADS": bench.save(f"streets{seed}.gpkg", streets.streets(city))}
        if seed % 4 < 2:
            houses = bench.save(f"buildings{seed}.gpkg", land.buildings(city))
            layers |= {"BUILDINGS": houses, "FLOORS_FIELD": "floors"}
        places = bench.save(f"pois{seed}.gpkg", pois.pois(city, types=types))
        cells = _cells({"INPUT": places, "CLASS_FIELD": "type"}, {}, layers)
        runs.append(
            {"INPUT": cells, "STATIONS": bench.save(f"{seed}.gpkg", streets.stations(city))}
        )
    _score(bench, f"{len(runs)} sample cities", runs)


def bench_full_tod_vancouver(bench: Bench) -> None:
    """With so few stations, where the grid happens to fall matters more than the seed."""
    layer = bench.data("city_vancouver/layers.gpkg") + "|layername="
    places = {"INPUT": layer + "pois", "CLASS_FIELD": "category"}
    metric = _run("native:reprojectlayer", INPUT=layer + "zones", TARGET_CRS="EPSG:32610")["OUTPUT"]
    grid = {"TYPE": 2, "HSPACING": 400, "VSPACING": 400, "CRS": "EPSG:32610"}
    runs = []
    for seed, (east, north) in enumerate(product(range(50, 400, 100), repeat=2)):
        extent = f"{480_000 + east},{502_000 + east},{5_446_000 + north},{5_464_000 + north}"
        squares = _run("native:creategrid", EXTENT=f"{extent} [EPSG:32610]", **grid)["OUTPUT"]
        zones = _run("native:extractbylocation", INPUT=squares, INTERSECT=metric, PREDICATE=0)[
            "OUTPUT"
        ]
        cells = _cells(places, {"ZONES": zones, "BOUNDARY": metric}, {"ROADS": layer + "streets"})
        runs.append({"INPUT": cells, "STATIONS": layer + "stations", "SEED": seed})
    _score(bench, f"Vancouver on {len(runs)} shifted grids", runs)


def _cells(places: dict[str, str], area: dict[str, Any], layers: dict[str, str]) -> Any:
    cells = _run("urbimetry:poitfidf", CELL_SIZE=400, **places, **area)["OUTPUT"]
    cells = _run("urbimetry:landusemix", ZONES=cells, **places)["OUTPUT"]
    return _run("urbimetry:builtenvironment", ZONES=cells, **layers)["OUTPUT"]


def _score(bench: Bench, label: str, runs: list[dict[str, Any]]) -> None:
    results: list[dict[str, Any]] = []

    def score_all() -> None:
        results[:] = [_run("urbimetry:todpotential", **parameters) for parameters in runs]

    row = bench.call(f"`todpotential`: {label}", score_all)
    ours, plain = (np.array([found[name] for found in results]) for name in ("AUC", "BASELINE_AUC"))
    gains, all_cells = ours - plain, np.mean([found["ALL_CELLS_AUC"] for found in results])
    row.note = (
        f"Mean AUC {ours.mean():.3f}, POI count {plain.mean():.3f}; difference from "
        f"{gains.min():+.3f} to {gains.max():+.3f}, ahead in {(gains > 0).sum()}. "
        f"Over all cells {all_cells:.3f}"
    )


def _run(name: str, **parameters: Any) -> dict[str, Any]:
    import processing

    return processing.run(name, parameters | {"OUTPUT": "memory:"})
