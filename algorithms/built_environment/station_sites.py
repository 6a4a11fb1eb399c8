from ...core import built_environment
from ...core.palette import RED
from ...framework.inputs import ANY_GEOMETRY, POINTS, Field, Layer, PointLayer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Integer, Number, optional
from ...framework.tool import Tool


class StationSites(Tool):
    """Chooses the points at which new stations would together serve most.

    The value may be residents, jobs or TOD potential. A cell counts once, if its centre is within
    the distance of a site and of no station of today. A site's gain is what it adds to the sites
    that rank above it. Distances are straight, and nothing is known of cost or land.

    For riders, give the sites to 'Transit scenario' and 'Station areas' as new stations, and run
    'Forecast ridership'.
    """

    title = "Sites for new stations"
    keywords = "location allocation, maximal covering, mclp, site selection, stop placement, infill"

    INPUT = PointLayer("Cells", "Small zones or points, as from 'Apportion counts to zones'.")
    VALUE_FIELD = Field("Value field", "An amount, such as residents, and not a density.")
    STATIONS = optional(PointLayer("Stations", "Today's.", "STATION_"))
    COUNT = Integer("Number of sites", "Fewer come if no more add anything.")
    DISTANCE = Number("Service distance (m)", "From a cell's centre, straight.")
    SPACING = Number("Least spacing (m)", "From a site to another, and to a station.")
    CORRIDOR = optional(
        Layer(
            "Corridor",
            "Sites lie on its lines, in its polygons or at its points. If empty, at any cell.",
            ANY_GEOMETRY,
        )
    )

    OUTPUT = VectorOutput(
        "Station sites",
        "Best first.",
        POINTS,
        {
            "rank": "Rank",
            "name": "Site name",
            "gain": "Value newly served",
            "share": "Share of all value then served",
            "station_distance": "Distance to a station (m)",
        },
    )
    REPORT = ReportOutput("A map of the sites, and what each adds.")

    def execute(self) -> None:
        from ...layers.styles import Plain
        from ...reports.built_environment.station_sites import sites_report

        cells = self.INPUT.read(self.VALUE_FIELD)
        stations = self.STATIONS.read() if self.STATIONS else None
        corridor = self.CORRIDOR.read() if self.CORRIDOR else None
        self.project(cells, stations, corridor)
        result = built_environment.station_sites(
            cells, stations, corridor, progress=self.progress, **self.settings
        )
        self.OUTPUT.write(result.sites, Plain(RED, 2))
        self.REPORT.write(sites_report, result)
