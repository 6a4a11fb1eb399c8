"""Trips as an input: lines, or a table with the coordinates of their ends."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingParameterDefinition

from .declarations import Declaration
from .inputs import VALUE_RULES, Crs, Field, Layer, coordinate_fields
from .parameters import Parameter, advanced, named, optional

if TYPE_CHECKING:
    from ..layers.reading.vector_reader import TripInput
    from .job import Job

_ENDS = ("Origin", "Destination")
_AXES = {"X": "longitude", "Y": "latitude"}
_HELP = "For trips with coordinates in fields. Lines need none."


class TripLayer(Parameter["TripInput"]):
    """Comes with `ORIGIN_X_FIELD`, `ORIGIN_Y_FIELD`, the same for `DESTINATION`, and `CRS`."""

    is_setting = False

    def companions(self) -> list[Declaration[Any]]:
        parts: dict[str, Parameter[Any]] = {
            f"{end.upper()}_{axis}_FIELD": Field(
                f"{end}: {axis} or {angle} field", _HELP, self.name
            )
            for end in _ENDS
            for axis, angle in _AXES.items()
        }
        parts["CRS"] = Crs("CRS of X and Y", "EPSG:4326 for longitude and latitude.")
        return [*(named(n, advanced(optional(part))) for n, part in parts.items()), *VALUE_RULES]

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return self._layer().define(default)

    def read(self, job: Job) -> TripInput:
        from ..layers.reading.vector_reader import TripInput

        *fields, crs = self.companions()[: -len(VALUE_RULES)]
        for x, y in (fields[:2], fields[2:]):
            coordinate_fields(x, y, job)  # both or neither
        ends = {each.name.removesuffix("_FIELD").lower(): job.value(each) for each in fields}
        return TripInput(self._layer().read(job), ends, job.value(crs) or "")

    def shown(self, value: TripInput) -> str:
        return value.layer.name

    def _layer(self) -> Parameter[Any]:
        return named(self.name, Layer(self.label, self.help))
