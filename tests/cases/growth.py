import numpy as np
import shapely

from support import layer, raster
from support.raster_forms import empty_raster
from support.sample import SIZE, Case, TooLarge
from urbimetry.sample.city import CRS, City


def drivers(city):
    return {"URBAN_CLASSES": "1", "DRIVERS": [city.result("growthdrivers")["OUTPUT"]]}


CASES = [
    Case(
        "growthdrivers",
        lambda city: {
            "TEMPLATE": city / "land_cover_2005.tif",
            "DISTANCE_TO": [city / "main_roads.gpkg", city / "centre.gpkg"],
            "DEM": city / "dem.tif",
            "NIGHT_LIGHTS": city / "night_lights_2005.tif",
        },
    ),
    Case(
        "growthpotential",
        lambda city: {
            "START": city / "land_cover_2005.tif",
            "END": city / "land_cover_2015.tif",
            "YEARS": 10,
            "STAYS_PER_GAIN": 1,
            **drivers(city),
        },
    ),
    Case(
        "simulategrowth",
        lambda city: {
            "START": city / "land_cover_2015.tif",
            "MODEL": city.result("growthpotential")["MODEL"],
            "DEMAND_MAP": city / "land_cover_2025.tif",
            "RESTRICTED": city / "protected.gpkg",
            "START_YEAR": 2015,
            "END_YEAR": 2025,
            "RUNS": 5,
            **drivers(city),
        },
    ),
    Case(
        "validategrowth",
        lambda city: {
            "START": city / "land_cover_2015.tif",
            "OBSERVED": city / "land_cover_2025.tif",
            "SIMULATED": city.result("simulategrowth")["OUTPUT"],
            "URBAN_CLASSES": "1",
            "RESTRICTED": city / "protected.gpkg",
            "ZONES": city / "zones.gpkg",
        },
        extends={"OUTPUT_ZONES": "ZONES"},
    ),
]


def vast(parameter, side=100_000, bands=1):
    def changes(city, folder):
        path = empty_raster(folder / "vast.vrt", city / "land_cover_2015.tif", side, bands)
        return {parameter: [path] if parameter == "DRIVERS" else path}

    return changes


def zigzag(turns):
    """Up and down the city, and back along its southern edge."""
    west, south, east, north = City(SIZE).bounds
    x, y = np.linspace(west, east, turns), np.resize([south + 1, north], turns)
    return np.vstack([np.column_stack([x, y]), [(east, south), (west, south)]])


def long_lines(city, folder):
    lines = layer({"n": [1]}, [shapely.LineString(zigzag(12_000))], CRS, "zigzag")
    return vast("TEMPLATE", 5000)(city, folder) | {"DISTANCE_TO": [lines]}


def long_edges(city, folder):
    comb = layer({"n": range(30)}, [shapely.Polygon(zigzag(1000))] * 30, CRS)
    return vast("START", 5000)(city, folder) | {"RESTRICTED": comb}


def stacked_districts(city, folder):
    return {"ZONES": layer({"n": range(250)}, [shapely.box(*City(SIZE).bounds)] * 250, CRS)}


def many_classes(city, folder):
    west, _, _, north = City(SIZE).bounds
    values = np.arange(200, dtype=np.uint8)[None]
    return {"END": raster(folder / "ids.tif", values, origin=(west, north), crs=CRS)}


TOO_LARGE = [
    TooLarge("growthdrivers", r"'vast'.*100,000 x 100,000.*limit is 16 GB", vast("TEMPLATE")),
    TooLarge("growthdrivers", "'vast'.*limit is 5,000,000,000", vast("DEM")),
    TooLarge("growthdrivers", "'zigzag'.*50,000,000", long_lines),
    TooLarge("growthpotential", r"'vast'.*100,000 x 100,000.*\d GB", vast("START")),
    TooLarge("growthpotential", "101 bands; the limit is 100", vast("DRIVERS", 10, 101)),
    TooLarge("growthpotential", "'ids'.*200 different values.*at most 50", many_classes),
    TooLarge("simulategrowth", "Lower RUNS or STEPS", lambda *_: {"RUNS": 10_000, "STEPS": 200}),
    TooLarge("validategrowth", r"'vast'.*limit is 16 GB", vast("START")),
    TooLarge("validategrowth", "cross the rows.*10,000,000", long_edges),
    TooLarge("validategrowth", "250 times; the limit is 200", stacked_districts),
]
