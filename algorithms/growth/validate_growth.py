from ...core import growth
from ...core.errors import InputError
from ...framework.inputs import POLYGONS, Field, Layer
from ...framework.outputs import NumberOutput, RasterOutput, ReportOutput, VectorOutput
from ...framework.parameters import advanced, optional, seed
from ...framework.raster_inputs import RasterLayer
from ...framework.studies import BEIJING
from ...framework.tool import Tool
from .shared.land_cover import RasterOrPolygons, put_on_grid, urban_class_list


class ValidateGrowth(Tool):
    """Scores a simulated land cover against the observed one, above all where land changed.

        figure of merit = hits / (hits + misses + false alarms + wrong hits)

    With urban classes, only urban gain counts. Kappa compares whole maps, so it is high even for
    a map of no change. Beside each score stands that of a baseline which puts the same amount
    of change nearest to land of the gaining class: a model that does not beat it adds nothing.
    """

    title = "Validate growth"
    studies = (BEIJING,)
    keywords = "figure of merit, kappa, disagreement, accuracy, land cover change"

    START = RasterLayer("Land cover at the start", "The map that the simulation grew from.")
    OBSERVED = RasterLayer("Observed land cover", "What really stood at the end.")
    SIMULATED = RasterLayer("Simulated land cover", "From 'Simulate growth', or any other model.")
    URBAN_CLASSES = urban_class_list()
    BASELINE = optional(
        RasterLayer("Baseline run", "Another simulation, to measure the gain over.")
    )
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
        from ...layers.styles import Graduated
        from ...reports.growth.validation import validation_report
        from .shared.styles import outcome_style

        if self.OUTPUT_ZONES.wanted and self.ZONES is None:
            raise InputError("Scores by district (OUTPUT_ZONES) need the districts (ZONES).")
        zones = self.ZONES.read(self.NAME_FIELD, whole=True) if self.ZONES else None
        others = self.OBSERVED, self.SIMULATED, self.BASELINE, zones, self.RESTRICTED
        put_on_grid(self.START, others, self.progress)
        result = growth.validate_growth(
            self.START, *others, progress=self.progress, **self.settings
        )

        self.OUTPUT.write(result.outcomes.cells, self.START.grid, outcome_style(result.scheme))
        if zones is not None and result.zones is not None:
            style = Graduated("fom_gain", "diverging") if self.BASELINE else Graduated("fom")
            self.OUTPUT_ZONES.extend(zones, result.zones, style)
        self.FOM.set(result.scores["fom"])
        self.KAPPA.set(result.scores["kappa"])
        self.NEAREST_FOM.set(result.scores["nearest_fom"])
        self.REPORT.write(validation_report, result)
