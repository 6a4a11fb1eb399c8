from ...framework.outputs import ModelOutput, NumberOutput, RasterOutput, ReportOutput
from ...framework.parameters import Choice, Number, advanced, optional, seed
from ...framework.raster_inputs import Raster, Rasters
from ...framework.studies import BEIJING
from ...framework.tool import Tool
from .cover_settings import urban_class_list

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

    START = Raster("Earlier land cover", "Its grid is that of the output.")
    END = Raster("Later land cover", "With the same class values.")
    URBAN_CLASSES = urban_class_list()
    DRIVERS = Rasters(
        "Drivers",
        "Rasters of numbers as they stood at the earlier date, such as the stack from 'Growth "
        "drivers'. Each band is a driver.",
        required=False,
    )
    LEARNER = Choice("Learner", "The study compares the network and the logistic model.", LEARNERS)
    YEARS = optional(
        Number("Years between the maps", "Lets a simulation project to a year.", positive=True)
    )
    NEIGHBOURHOODS = advanced(
        Choice(
            "Neighbourhoods",
            "What the learner sees around a cell. The second is the study's.",
            {"rich": "Every class and driver, at several sizes", "study": "Urban land in 5 x 5"},
        )
    )
    STAYS_PER_GAIN = advanced(
        Number("Unchanged cells per changed one", "In the sample. The study has 1.", 5, least=0.1)
    )
    SEED = seed()
    OUTPUT = RasterOutput(
        "Growth potential",
        "The chance that each cell of the earlier map turns urban within the interval; 0 where it "
        "is urban already. Without urban classes, a band for each class.",
    )
    MODEL = ModelOutput("For 'Simulate growth'.")
    REPORT = ReportOutput("Transitions, area changes, ROC, driver importance and response curves.")
    AUC = NumberOutput("AUC", "On blocks left out. Of several classes, the mean by land gained.")

    def execute(self) -> None:
        from ...core.grid import NO_CLASS
        from ...core.growth.class_text import urban_classes
        from ...core.growth.features import Landscape, rich_features, study_features
        from ...core.growth.training import GrowthRecipe, train
        from ...layers.styles import Surface
        from ...reports.growth.potential import potential_report
        from ._study_area import StudyArea, named_bands

        progress, urban = self.progress, urban_classes(self.URBAN_CLASSES)
        bands = named_bands(self.DRIVERS)
        area = StudyArea.of(self.START, [self.END, *self.DRIVERS], progress)
        scheme, (start, end) = area.states(urban, self.START, self.END)
        landscape = Landscape(scheme, start, [area.band(*band) for band in bands.values()])
        area.count_unknown(start, landscape.measured, "where a driver is nodata")
        area.count_unknown(start, end != NO_CLASS, f"where '{self.END.name}' is nodata")

        features = rich_features if self.NEIGHBOURHOODS == "rich" else study_features
        recipe = GrowthRecipe(self.LEARNER, features, self.STAYS_PER_GAIN, self.SEED)
        years, learning = self.YEARS or 0, progress.part(0.05, 0.55)
        training = train(landscape, end, list(bands), area.sizes, years, recipe, learning)
        names = [scheme.names[target] for target in scheme.targets]
        with self.OUTPUT.open(area.grid, Surface("red"), names) as raster:
            for band, target in enumerate(scheme.targets):
                stretch = progress.part(0.55, 1).part(band / len(names), (band + 1) / len(names))
                potential = training.model.potential(landscape, target, stretch, held_out=True)
                raster.put(potential, band=band + 1)
        self.AUC.set(training.auc)
        self.MODEL.write(training.model)
        self.REPORT.write(potential_report, training, LEARNERS[self.LEARNER], progress.part(1, 1))
