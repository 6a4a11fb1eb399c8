from ...core import growth
from ...framework.inputs import Layers
from ...framework.outputs import RasterOutput
from ...framework.parameters import Number, advanced, optional
from ...framework.raster_inputs import RasterLayer, RasterLayers
from ...framework.studies import BEIJING
from ...framework.tool import Tool
from .shared.land_cover import put_on_grid


class GrowthDrivers(Tool):
    """Builds one stack of named drivers on the land cover's grid, from layers in any CRS.

    Each vector layer gives distance_<layer>, in metres from the cell's centre; features beyond
    the grid count too. A DEM gives elevation and slope (degrees). Night lights give
    distance_lights, in metres to the nearest lit cell. Other rasters keep their names. Use layers
    as they stood at the earlier date: streets built since would give the answer away.
    """

    title = "Growth drivers"
    studies = (BEIJING,)
    keywords = "proximity, euclidean distance, slope, align rasters, spatial variables, stack"

    TEMPLATE = RasterLayer("Land cover", "The stack takes its grid.")
    DISTANCE_TO = Layers(
        "Distance to", "Roads, water, stations, centres and the like.", required=False
    )
    DEM = optional(RasterLayer("Elevation", "Heights in metres."))
    NIGHT_LIGHTS = optional(RasterLayer("Night lights", "Radiance, such as VIIRS's."))
    RASTERS = RasterLayers(
        "Other rasters", "Numbers, such as flow surfaces. They are interpolated.", required=False
    )
    LIGHT_THRESHOLD = advanced(
        optional(
            Number("Least radiance of urban land", "By default, the best split into dark and lit.")
        )
    )

    OUTPUT = RasterOutput("Growth drivers", "A named band for each driver.")

    def execute(self) -> None:
        from ...layers.styles import Surface

        tables = [layer.read() for layer in self.DISTANCE_TO]
        dem, lights, progress = self.DEM, self.NIGHT_LIGHTS, self.progress
        put_on_grid(self.TEMPLATE, [*tables, dem, lights, *self.RASTERS], progress)
        drivers = growth.growth_drivers(
            self.TEMPLATE, tables, dem, lights, self.RASTERS, progress=progress, **self.settings
        )
        self.OUTPUT.write_stack(drivers, Surface())
