from ...core import growth
from ...framework.outputs import ModelOutput, NumberOutput, RasterOutput, ReportOutput
from ...framework.parameters import Choice, Number, advanced, optional, seed
from ...framework.raster_inputs import RasterLayer, RasterLayers
from ...framework.studies import BEIJING
from ...framework.tool import Tool
from .shared.land_cover import put_on_grid, urban_class_list

LEARNERS = {
    "boosted": "Boosted trees",
    "network": "Neural network",
    "linear": "Logistic",
    "forest": "Random forest",
}


class GrowthPotential(Tool):
    """Learns from two land-cover maps where land turns urban, or where each class gains land.

    The learner sees each cell's drivers, and the share of every class in windows of 3 to 61
    cells. The map is cut into about 100 blocks, and each cell's potential comes from a model that
    left its block out, so the output and its AUC do not flatter. To project forward, give the
    model file and the later map to 'Simulate growth'.
    """

    title = "Growth potential"
    studies = (BEIJING,)
    keywords = "land cover change, transition potential, suitability, molusce, flus, ann"

    START = RasterLayer("Earlier land cover", "Its grid is that of the output.")
    END = RasterLayer("Later land cover", "With the same class values.")
    URBAN_CLASSES = urban_class_list()
    DRIVERS = RasterLayers(
        "Drivers",
        "Rasters of numbers as they stood at the earlier date, such as the stack from 'Growth "
        "drivers'. Each band is a driver.",
        required=False,
    )
    LEARNER = Choice("Learner", "The study compares the network and the logistic model.", LEARNERS)
    YEARS = optional(Number("Years between the maps", "Lets a simulation project to a year."))
    NEIGHBOURHOODS = advanced(
        Choice(
            "Neighbourhoods",
            "What the learner sees around a cell. The second is the study's.",
            {"rich": "Every class and driver, at several sizes", "study": "Urban land in 5 x 5"},
        )
    )
    STAYS_PER_GAIN = advanced(
        Number("Unchanged cells per changed one", "In the sample. The study has 1.")
    )
    SEED = seed()

    OUTPUT = RasterOutput(
        "Growth potential",
        "The probability that each cell of the earlier map turns urban within the interval; 0 "
        "where it is urban already. Without urban classes, a band for each class.",
    )
    MODEL = ModelOutput("For 'Simulate growth'.")
    REPORT = ReportOutput("Transitions, area changes, ROC, driver importance and response curves.")
    AUC = NumberOutput("AUC", "On blocks left out. Of several classes, the mean by land gained.")

    def execute(self) -> None:
        from ...layers.styles import Surface
        from ...reports.growth.potential import potential_report

        put_on_grid(self.START, [self.END, *self.DRIVERS], self.progress)
        result = growth.growth_potential(
            self.START, self.END, self.DRIVERS, progress=self.progress, **self.settings
        )
        self.OUTPUT.write_stack(result.potential, Surface("red"))
        self.AUC.set(result.auc)
        self.MODEL.write(result.model)
        learner = LEARNERS[self.LEARNER]
        self.REPORT.write(potential_report, result.training, learner, self.progress.part(1, 1))
