from ...core import growth
from ...core.errors import InputError
from ...framework.outputs import RasterOutput, ReportOutput
from ...framework.parameters import (
    MODEL_FILES,
    Choice,
    File,
    Integer,
    Matrix,
    Number,
    Text,
    advanced,
    optional,
    seed,
)
from ...framework.raster_inputs import RasterLayer, RasterLayers
from ...framework.studies import BEIJING
from ...framework.tool import Tool
from .shared.land_cover import RasterOrPolygons, put_on_grid, urban_class_list


class SimulateGrowth(Tool):
    """Turns the likeliest cells urban, or changes every class, until demand is met exactly.

    The ranked rule takes the cells of highest potential, in steps between which the model looks
    at the changed neighbourhoods again. The study's threshold rule takes, round by round, the
    cells where

        P × Ω × (1 + (-ln γ)^α) > threshold

    Here P is the potential, Ω the urban share of the 24 cells around, and γ random. A round in
    which less than a twentieth of the demand passes is filled with the next best cells. A cell
    changes at most once, and restricted and nodata cells never do.
    """

    title = "Simulate growth"
    studies = (BEIJING,)
    keywords = "cellular automata, land cover change, markov, scenario, molusce, flus, plus"

    START = RasterLayer("Land cover at the start", "The map to grow from, usually the latest.")
    URBAN_CLASSES = urban_class_list()
    MODEL = optional(File("Growth model", "From 'Growth potential'.", MODEL_FILES))
    DRIVERS = RasterLayers(
        "Drivers", "Those that the model learnt from, matched by name.", required=False
    )
    POTENTIAL = optional(
        RasterLayer(
            "Potential, in place of a model",
            "Higher values change first. Without urban classes, it has a band for each class.",
        )
    )
    DEMAND = optional(Integer("Demand (cells)", "How many cells become urban."))
    DEMAND_MAP = optional(
        RasterLayer("Demand from a map", "A later land cover, of which only the amounts are used.")
    )
    DEMAND_TABLE = Matrix(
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
        Matrix("Allowed transitions", "By default, all of them.", ("From class", "To class"))
    )
    SCENARIO = advanced(
        RasterLayers(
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
        "The land cover is the first run's. Further ranked runs draw cells with probability in "
        "proportion to their potential.",
    )
    STEPS = advanced(
        Integer("Steps", "0 keeps each step near the amount of change that the model learnt from.")
    )
    NEW_PATCHES = advanced(
        Number(
            "Least share of growth in new patches (%)",
            "They start three cells or more from their class. At 0 the potential decides.",
        )
    )
    THRESHOLD = advanced(Number("Threshold", "For the threshold rule."))
    DISTURBANCE = advanced(Number("Disturbance α", "For the threshold rule."))
    SEED = seed()

    OUTPUT = RasterOutput("Simulated land cover", "The start map with the simulated changes.")
    OUTPUT_PROBABILITY = RasterOutput(
        "Probability of change", "The share of the runs in which each cell changed.", "on request"
    )
    OUTPUT_YEAR = RasterOutput(
        "Year of conversion", "When each cell changes if the pace is even.", "on request"
    )
    REPORT = ReportOutput("The demand, the area changes and a map of the change.")

    def execute(self) -> None:
        from ...layers.styles import Surface
        from ...reports.growth.simulation import simulation_report
        from .shared.styles import cover_style, year_style

        if self.OUTPUT_YEAR.wanted and self.END_YEAR is None:
            raise InputError("The year of conversion (OUTPUT_YEAR) needs START_YEAR and END_YEAR.")
        settings = self.settings
        if self.RUNS > 1 and not self.OUTPUT_PROBABILITY.wanted:
            self.progress.warn("Only OUTPUT_PROBABILITY shows further runs, so one run is made.")
            settings["runs"] = 1
        layers = self.POTENTIAL, self.DEMAND_MAP, self.RESTRICTED, *self.DRIVERS, *self.SCENARIO
        put_on_grid(self.START, layers, self.progress)
        result = growth.simulate_growth(
            self.START,
            growth.GrowthModel.load(self.MODEL) if self.MODEL else None,
            self.DRIVERS,
            potential=self.POTENTIAL,
            demand_map=self.DEMAND_MAP,
            restricted=self.RESTRICTED,
            scenario=self.SCENARIO,
            progress=self.progress,
            **settings,
        )

        grid = self.START.grid
        self.OUTPUT.write(result.land_cover.cells, grid, cover_style(result.scheme))
        if self.OUTPUT_PROBABILITY.wanted:
            self.OUTPUT_PROBABILITY.write(result.probability.cells, grid, Surface("red", (0, 1)))
        if self.OUTPUT_YEAR.wanted:
            style = year_style(self.START_YEAR or 0, self.END_YEAR or 0)
            self.OUTPUT_YEAR.write(result.year.cells, grid, style)
        self.REPORT.write(simulation_report, result)
