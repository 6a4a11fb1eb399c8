"""The inputs of a simulation."""

from ...framework.parameters import (
    MODEL_FILES,
    Choice,
    File,
    Integer,
    Number,
    Rows,
    Text,
    advanced,
    optional,
)
from ...framework.raster_inputs import Raster, Rasters
from .cover_settings import RasterOrPolygons, urban_class_list


class SimulationSettings:
    """The land, its potential, how much of it changes, and by what rule."""

    START = Raster("Land cover at the start", "The map to grow from, usually the latest.")
    URBAN_CLASSES = urban_class_list()
    MODEL = optional(File("Growth model", "From 'Growth potential'.", MODEL_FILES))
    DRIVERS = Rasters(
        "Drivers", "Those that the model learnt from, matched by name.", required=False
    )
    POTENTIAL = optional(
        Raster(
            "Potential, in place of a model",
            "Higher values change first. Without urban classes, it has a band for each class.",
        )
    )
    DEMAND = optional(Integer("Demand (cells)", "How many cells become urban."))
    DEMAND_MAP = optional(
        Raster("Demand from a map", "A later land cover, of which only the amounts are used.")
    )
    DEMAND_TABLE = Rows(
        "Demand from a table",
        "Each class's cells at the end. Classes left out share the rest as they do now.",
        ("Class", "Cells at the end"),
    )
    START_YEAR = optional(Number("Start year", "The year of the start map."))
    END_YEAR = optional(
        Number(
            "End year",
            "With no other demand, the model's past rates are projected to this year; with no "
            "years either, over one more interval.",
        )
    )
    RESTRICTED = optional(
        RasterOrPolygons(
            "Restricted areas", "Land that never changes: polygons, or a raster's non-zero cells."
        )
    )
    ALLOWED = advanced(
        Rows("Allowed transitions", "By default, all of them.", ("From class", "To class"))
    )
    SCENARIO = advanced(
        Rasters(
            "Scenario drivers",
            "Rasters that replace drivers, such as the distance to roads with a planned one.",
            required=False,
        )
    )
    REPLACES = advanced(
        Text(
            "Drivers that the scenario replaces",
            "Their names, in its order, separated by commas. By default, those of the same name.",
        )
    )
    RULE = Choice("Rule", "How cells are chosen.", {"ranked": "Ranked", "threshold": "Threshold"})
    RUNS = Integer(
        "Runs",
        "The land cover is the first run's. Further ranked runs draw cells with chances in "
        "proportion to their potential.",
        1,
        least=1,
        most=10_000,
    )
    STEPS = advanced(
        Integer(
            "Steps",
            "0 keeps each step near the amount of change that the model learnt from.",
            0,
            most=200,
        )
    )
    NEW_PATCHES = advanced(
        Number(
            "Least share of growth in new patches (%)",
            "They start three cells or more from their class. At 0 the potential decides.",
            0,
            most=100,
        )
    )
    THRESHOLD = advanced(Number("Threshold", "For the threshold rule.", 0.8))
    DISTURBANCE = advanced(Number("Disturbance α", "For the threshold rule.", 1, most=10))
