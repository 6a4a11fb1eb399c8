from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...core.grid import Grid
from ...sample.city import CRS, City
from ...sample.datasets import SampleRaster
from ...sample.parts import land_cover, streets
from ..harness import Bench

_PEER = "SciPy and LightGBM script"
_DRIVERS = 9


def bench_growthdrivers(bench: Bench) -> None:
    from ..growth_peers import plain_drivers, read

    city = City(4 * bench.scale)
    grid = Grid.covering(city.bounds, 12, CRS)
    template = bench.save("template.tif", SampleRaster("", np.ones(grid.shape, np.uint8), grid))
    layers = [
        bench.save("streets.gpkg", streets.streets(city)),
        bench.save("stations.gpkg", streets.stations(city)),
        bench.save("protected.gpkg", land_cover.protected(city)),
    ]
    dem, ours, theirs = (
        bench.save("dem.tif", land_cover.dem(city)),
        *map(bench.path, ("a.tif", "b.tif")),
    )
    bench.tool(
        f"{grid.rows * grid.columns:,} cells, three distances and a DEM",
        "growthdrivers",
        {"TEMPLATE": template, "DISTANCE_TO": layers, "DEM": dem, "OUTPUT": ours},
        {"GDAL and SciPy script": partial(plain_drivers, template, layers, dem, theirs)},
    )
    if bench.scale == 1:  # the script measures to burnt cells, and misses lines on the rim
        assert np.quantile(np.abs(read(ours) - read(theirs)), 0.9) < grid.cell_width


def bench_growth(bench: Bench) -> None:
    from ..growth_peers import PlainGrowth

    side = round(800 * bench.scale**0.5)
    maps, drivers = _region(bench, side)
    plain, tools = PlainGrowth(maps, drivers, 1, str(bench.folder)), _chain(bench, maps, drivers, 1)
    for tool, peer in zip(tools, (plain.train, plain.simulate, plain.validate), strict=True):
        bench.tool(f"{side * side:,} cells, {_DRIVERS} drivers", tool, tools[tool], {_PEER: peer})


def bench_validategrowth(bench: Bench) -> None:
    """On a region, where QGIS's own share of the time is small."""
    from ..growth_peers import PlainGrowth, read, write

    side = round(2500 * bench.scale**0.5)
    maps, _ = _region(bench, side, driver_count=0)
    parameters = _chain(bench, maps, [], 1)["validategrowth"]
    parameters["SIMULATED"] = bench.path("plain_grown.tif")
    start, grown = read(maps[1]), np.roll(read(maps[2]), 3, axis=1) == 1
    write(parameters["SIMULATED"], [np.where(grown, 1, start).astype(np.uint8)], maps[0])
    peer = PlainGrowth(maps, [], 1, str(bench.folder)).validate
    bench.tool(f"{side * side:,} cells", "validategrowth", parameters, {_PEER: peer})


def bench_growth_plum_island(bench: Bench) -> None:
    bench.only_at_its_own_size()
    maps = [bench.data(f"ca_plum_island/lu_pie_{year}.tif") for year in (1985, 1991, 1999)]
    drivers = [bench.data(f"ca_plum_island/ef_00{n}.tif") for n in (1, 2, 3)]
    _time_chain(bench, "Plum Island", maps, drivers, 2)


def bench_full_growth(bench: Bench) -> None:
    side = round((18.7e6 * bench.scale) ** 0.5)
    _time_chain(bench, f"{side * side:,} cells, {_DRIVERS} drivers", *_region(bench, side), 1)


def _time_chain(
    bench: Bench, label: str, maps: Sequence[str], drivers: Sequence[str], urban: int
) -> None:
    import processing

    from ..growth_peers import PlainGrowth

    plain, results = PlainGrowth(maps, drivers, urban, str(bench.folder)), {}

    def ours() -> None:
        for tool, parameters in _chain(bench, maps, drivers, urban).items():
            results.update(processing.run(f"urbimetry:{tool}", parameters))

    row = bench.call(
        f"Growth trained, simulated and validated: {label}", ours, {_PEER: plain.everything}
    )
    if plain.scores:
        assert abs(results["AUC"] - plain.scores["AUC"]) < 0.02
        assert abs(results["FOM"] - plain.scores["FOM"]) < 0.05
        row.note = f"Figure of merit {results['FOM']:.3f}; the script's {plain.scores['FOM']:.3f}"


def _chain(
    bench: Bench, maps: Sequence[str], drivers: Sequence[str], urban: int
) -> dict[str, dict[str, Any]]:
    """The simulation takes one step, as the script does."""
    first, second, third = maps
    model, grown = bench.path("growth.urbimodel"), bench.path("grown.tif")
    shared = {"MODEL": model, "DRIVERS": drivers}
    own: dict[str, dict[str, Any]] = {
        "growthpotential": {"START": first, "END": second, **shared},
        "simulategrowth": {
            "START": second,
            "DEMAND_MAP": third,
            "STEPS": 1,
            **shared,
            "OUTPUT": grown,
        },
        "validategrowth": {"START": second, "OBSERVED": third, "SIMULATED": grown},
    }
    return {
        tool: {"URBAN_CLASSES": str(urban), "OUTPUT": bench.path(f"{tool}.tif")} | parameters
        for tool, parameters in own.items()
    }


def _region(bench: Bench, side: int, driver_count: int = _DRIVERS) -> tuple[list[str], list[str]]:
    """The sample city, mirrored until it fills a square of so many cells."""
    city = City()
    covers = list(land_cover.land_cover(city).values())
    xy = np.stack(np.meshgrid(*covers[0].grid.centres()), axis=-1)
    fields = [land_cover.elevation(city, xy), city.station_distance(xy), city.river_distance(xy)]
    fields += [city.noise(f"driver {n}", xy, 1000 * n) for n in range(len(fields), _DRIVERS)]
    grid = replace(covers[0].grid, rows=side, columns=side)

    def save(name: str, values: np.ndarray) -> str:
        filled = np.pad(values, (0, max(0, side - len(values))), "symmetric")[:side, :side]
        return bench.save(f"{name}.tif", SampleRaster("", filled, grid))

    maps = [save(f"cover_{n}", cover.values) for n, cover in enumerate(covers)]
    drivers = enumerate(fields[:driver_count])
    return maps, [save(f"driver_{n}", values.astype(np.float32)) for n, values in drivers]
