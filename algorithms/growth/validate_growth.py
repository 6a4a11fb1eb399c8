from ...core.errors import InputError
from ...framework.inputs import POLYGONS, Field, Layer
from ...framework.outputs import NumberOutput, RasterOutput, ReportOutput, VectorOutput
from ...framework.parameters import advanced, optional, seed
from ...framework.raster_inputs import Raster
from ...framework.studies import BEIJING
from ...framework.tool import Tool
from .cover_settings import RasterOrPolygons, urban_class_list


class ValidateGrowth(Tool):
    """Scores a simulated land cover against the observed one, above all where land changed.

        figure of merit = hits / (hits + misses + false alarms + wrong hits)

    With urban classes, only urban gain counts. Kappa compares whole maps, so it is high even for
    a map of no change. Beside each score stands that of the plain rule which puts the same amount
    of change nearest to land of the gaining class: a model that does not beat it adds nothing.
    """

    title = "Validate growth"
    studies = (BEIJING,)
    keywords = "figure of merit, kappa, disagreement, accuracy, land cover change"

    START = Raster("Land cover at the start", "The map that the simulation grew from.")
    OBSERVED = Raster("Observed land cover", "What really stood at the end.")
    SIMULATED = Raster("Simulated land cover", "From 'Simulate growth', or any other model.")
    URBAN_CLASSES = urban_class_list()
    BASELINE = optional(Raster("Baseline run", "Another simulation, to measure the gain over."))
    ZONES = optional(Layer("Districts", "Each is scored on the cells centred in it.", POLYGONS))
    NAME_FIELD = advanced(optional(Field("District name field", "For the report.", "ZONES")))
    RESTRICTED = advanced(
        optional(
            RasterOrPolygons("Restricted areas", "The simulation's, for nearest first to keep.")
        )
    )
    SEED = seed()
    OUTPUT = RasterOutput(
        "Hits and misses",
        "0 unchanged in both, 1 miss, 2 false alarm, 3 hit, 4 change to the wrong class, 5 urban "
        "at the start.",
    )
    OUTPUT_ZONES = VectorOutput(
        "Scores by district",
        "The districts, with their scores.",
        POLYGONS,
        {
            "fom": "Figure of merit",
            "hits": "Hits (cells)",
            "misses": "Misses (cells)",
            "false_alarms": "False alarms (cells)",
            "wrong_hits": "Changes to the wrong class (cells)",
            "kappa": "Cohen's kappa",
            "quantity": "Quantity disagreement",
            "allocation": "Allocation disagreement",
            "nearest_fom": "Figure of merit of nearest first",
            "fom_gain": "Figure of merit over the baseline's",
            "kappa_gain": "Kappa over the baseline's",
        },
        "on request",
    )
    REPORT = ReportOutput("Every score, the map, coarser resolutions and the districts.")
    FOM = NumberOutput("Figure of merit", "From 0 to 1.")
    KAPPA = NumberOutput("Kappa", "With urban classes, of urban against all other land.")
    NEAREST_FOM = NumberOutput("Figure of merit of nearest first", "The score to beat.")

    def execute(self) -> None:
        from ...core.grid import NO_CLASS
        from ...core.growth.class_text import urban_classes
        from ...core.growth.polygons import cells_of_each
        from ...core.growth.validation import GrowthValidation
        from ...layers.styles import Graduated
        from ...reports.growth.validation import validation_report
        from ._study_area import StudyArea
        from ._styles import outcome_style

        if self.OUTPUT_ZONES.wanted and self.ZONES is None:
            raise InputError("Scores by district (OUTPUT_ZONES) need the districts (ZONES).")
        progress, urban = self.progress, urban_classes(self.URBAN_CLASSES)
        zones = self.ZONES.read(self.NAME_FIELD, whole=True) if self.ZONES else None
        later = [self.OBSERVED, self.SIMULATED, *filter(None, [self.BASELINE])]
        area = StudyArea.of(self.START, [*later, zones, self.RESTRICTED], progress)
        shapes = None if zones is None else area.geometries(zones, polygons=True)
        scheme, maps = area.states(urban, self.START, *later)
        held, stretch = area.marked(self.RESTRICTED), progress.part(0.2, 0.8)
        validation = GrowthValidation.of(scheme, maps, held, area.sizes, self.SEED, stretch)
        outcomes, scores = validation.simulated.outcomes, validation.simulated.scores()
        area.count_unknown(maps[0], outcomes != NO_CLASS, "that are nodata on a later map")

        districts = None
        if zones is not None and shapes is not None:
            districts = validation.by_zone(cells_of_each(shapes, area.grid), progress)
            style = Graduated("fom_gain", "diverging") if self.BASELINE else Graduated("fom")
            self.OUTPUT_ZONES.extend(zones, districts, style)
            names = zones.ids(self.NAME_FIELD) if self.NAME_FIELD else range(1, len(zones) + 1)
            districts = districts.set_axis(list(names))
        self.OUTPUT.write(outcomes, area.grid, outcome_style(scheme))
        self.FOM.set(scores["fom"])
        self.KAPPA.set(scores["kappa"])
        self.NEAREST_FOM.set(validation.nearest.merit()["fom"])
        self.REPORT.write(validation_report, validation, districts, area.sizes)
