from ...core.errors import InputError
from ...framework.inputs import Layers
from ...framework.outputs import RasterOutput
from ...framework.parameters import Number, advanced, optional
from ...framework.raster_inputs import Raster, Rasters
from ...framework.studies import BEIJING
from ...framework.tool import Tool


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

    TEMPLATE = Raster("Land cover", "The stack takes its grid.")
    DISTANCE_TO = Layers(
        "Distance to", "Roads, water, stations, centres and the like.", required=False
    )
    DEM = optional(Raster("Elevation", "Heights in metres."))
    NIGHT_LIGHTS = optional(Raster("Night lights", "Radiance, such as VIIRS's."))
    RASTERS = Rasters(
        "Other rasters", "Numbers, such as flow surfaces. They are interpolated.", required=False
    )
    LIGHT_THRESHOLD = advanced(
        optional(
            Number("Least radiance of urban land", "By default, the best split into dark and lit.")
        )
    )
    OUTPUT = RasterOutput("Growth drivers", "A named band for each driver.")

    def execute(self) -> None:
        from ...core.tables.names import unique_names
        from ...layers.styles import Surface
        from ._drivers import drivers_of
        from ._study_area import StudyArea

        tables = [layer.read() for layer in self.DISTANCE_TO]
        dem, lights, progress = self.DEM, self.NIGHT_LIGHTS, self.progress
        area = StudyArea.of(self.TEMPLATE, [*tables, dem, lights, *self.RASTERS], progress)
        drivers = drivers_of(area, tables, dem, lights, self.LIGHT_THRESHOLD, self.RASTERS)
        if not drivers:
            raise InputError("Give at least one of DISTANCE_TO, DEM, NIGHT_LIGHTS and RASTERS.")
        names = unique_names(name for name, _ in drivers)
        with self.OUTPUT.open(area.grid, Surface(), names) as raster:
            for number, (_, make) in enumerate(drivers):
                stretch = progress.part(number / len(names), (number + 1) / len(names))
                raster.put(make(stretch), band=number + 1)
                stretch.advance(1)
        progress.note(f"Bands: {', '.join(names)}.")
