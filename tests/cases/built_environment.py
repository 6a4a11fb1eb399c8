import numpy as np
import pandas as pd
import shapely

from support import raster
from support.sample import Case, TooLarge
from urbimetry.core.progress import Progress
from urbimetry.framework.sample_files import write_dataset
from urbimetry.sample.city import CRS, ORIGIN
from urbimetry.sample.datasets import SampleLayer

CASES = [
    Case(
        "landusemix",
        lambda city: {
            "ZONES": city / "zones.gpkg",
            "INPUT": city / "land_use.gpkg",
            "CLASS_FIELD": "class",
        },
        extends={"OUTPUT": "ZONES"},
    ),
    Case(
        "poitfidf",
        lambda city: {
            "INPUT": city / "pois.gpkg",
            "CLASS_FIELD": "class",
            "NAME_FIELD": "name",
            "CELL_SIZE": 400,
        },
    ),
    Case("osmlayers", lambda city: {"INPUT": city / "city.osm"}),
    Case(
        "builtenvironment",
        lambda city: {
            "ZONES": city / "zones.gpkg",
            "ROADS": city / "streets.gpkg",
            "BUILDINGS": city / "buildings.gpkg",
            "FLOORS_FIELD": "floors",
            "HEIGHT_FIELD": "height",
            "BUS_STOPS": city / "bus_stops.gpkg",
            "STATIONS": city / "stations.gpkg",
            "CENTRE": city / "centre.gpkg",
            "LANDUSE": city / "land_use.gpkg",
            "CLASS_FIELD": "class",
        },
        extends={"OUTPUT": "ZONES"},
    ),
    Case(
        "todpotential",
        lambda city: {
            "INPUT": city.result("poitfidf")["OUTPUT"],
            "STATIONS": city / "stations.gpkg",
            "DRAWS": 2,
        },
        extends={"OUTPUT": "INPUT"},
    ),
]


def scattered(count, metres=5000):
    return ORIGIN + np.random.default_rng(1).uniform(0, metres, (count, 2))


def saved(folder, name, geometry, **columns):
    """Large layers are quicker to make as files."""
    table = pd.DataFrame(columns or {"class": np.ones(len(geometry), int)})
    write_dataset(SampleLayer("", table, geometry), folder / f"{name}.gpkg", Progress())
    return folder / f"{name}.gpkg"


def large_squares(count):
    corners = scattered(count, 1000)
    return shapely.box(*corners.T, *(corners + 4000).T)


def pois_of_kinds(count):
    return lambda city, folder: {
        "INPUT": saved(folder, "pois", scattered(count), id=np.arange(count)),
        "CLASS_FIELD": "id",
        "NAME_FIELD": None,
    }


def desire_lines(count):
    return shapely.linestrings(scattered(2 * count).reshape(count, 2, 2))


def huge_raster(city, folder):
    (folder / "huge.vrt").write_text(
        f'<VRTDataset rasterXSize="100000" rasterYSize="100000"><SRS>{CRS}</SRS>'
        f"<GeoTransform>{ORIGIN[0]}, 1, 0, {ORIGIN[1] + 50_000}, 0, -1</GeoTransform>"
        '<VRTRasterBand dataType="Byte" band="1"/></VRTDataset>'
    )
    return {"INPUT": None, "CLASS_FIELD": None, "RASTER": folder / "huge.vrt"}


def only(**layers):
    """The indicators of these layers alone."""
    others = (
        "ROADS BUILDINGS FLOORS_FIELD HEIGHT_FIELD BUS_STOPS STATIONS CENTRE LANDUSE CLASS_FIELD"
    )
    return dict.fromkeys(others.split()) | layers


TOO_LARGE = [
    TooLarge("poitfidf", "limit is 2,000,000.*CELL_SIZE", lambda *_: {"CELL_SIZE": 0.01}),
    TooLarge("poitfidf", "501 different classes; the limit is 500", pois_of_kinds(501)),
    TooLarge("poitfidf", "60,000 different values; the limit is 50,000", pois_of_kinds(60_000)),
    TooLarge(
        "poitfidf",
        "more than 50,000,000 values",
        lambda *given: pois_of_kinds(500)(*given) | {"CELL_SIZE": 15},
    ),
    TooLarge(
        "poitfidf",
        "class map is 100,000",
        lambda city, folder: {
            "CLASS_MAP": saved(folder, "map", None, type=range(100_001), group=1)
        },
    ),
    TooLarge(
        "poitfidf",
        "pairs of like POIs within 1000 m",
        lambda city, folder: {
            "INPUT": saved(folder, "pois", scattered(20_000, 500)),
            "NAME_FIELD": "class",
            "SAME_PLACE": 1000,
        },
    ),
    TooLarge("landusemix", "'huge'.*100,000 x 100,000.*GB", huge_raster),
    TooLarge(
        "landusemix",
        "pairs of a zone and a raster cell",
        lambda city, folder: {
            "ZONES": saved(folder, "zones", large_squares(4000)),
            "INPUT": None,
            "CLASS_FIELD": None,
            "RASTER": raster(
                folder / "use.tif", np.ones((5000, 5000), "u1"), 1, np.add(ORIGIN, (0, 5000)), CRS
            ),
        },
    ),
    TooLarge(
        "landusemix",
        "pairs of polygons that may overlap",
        lambda city, folder: {"INPUT": saved(folder, "land", large_squares(12_000))},
    ),
    TooLarge(
        "builtenvironment",
        "pairs of a zone and a feature near it",
        lambda city, folder: only(
            ZONES=saved(folder, "zones", large_squares(20_000)),
            BUS_STOPS=saved(folder, "stops", scattered(100_000)),
        ),
    ),
    TooLarge(
        "builtenvironment",
        "pairs of lines that may cross",
        lambda city, folder: only(
            ROADS=saved(folder, "flows", desire_lines(20_000)), JOIN_CROSSINGS=True
        ),
    ),
    TooLarge(
        "builtenvironment",
        "need a catchment; the limit is 500,000",
        lambda city, folder: {"ZONES": saved(folder, "homes", scattered(500_001)), "CATCHMENT": 1},
    ),
    TooLarge(
        "todpotential",
        "601 fields.*limit is 600",
        lambda city, folder: {
            "INPUT": saved(
                folder, "cells", large_squares(1), **{f"tfidf_{n}": [1] for n in range(601)}
            )
        },
    ),
    TooLarge("todpotential", "DRAWS", lambda *_: {"DRAWS": 10**6}),
]
