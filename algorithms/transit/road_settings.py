"""The streets and speeds of the tools that route cars. Read with `RoadTables`, in `_roads.py`."""

from ..inputs import LINES, Field, Layer, PointLayer
from ..parameters import Integer, Number, advanced, optional
from .period_settings import PeriodSettings


class RoadSettings(PeriodSettings):
    ROADS = Layer("Streets", "Centre lines. They join where a vertex of one is on another.", LINES)
    ONEWAY_FIELD = optional(
        Field(
            "Streets: one-way field",
            "yes for the way a line is drawn, -1 for the other, no or NULL for both. If empty, a "
            "field named 'oneway', or OpenStreetMap's 'other_tags'.",
            "ROADS",
        )
    )
    GPS = optional(
        PointLayer("Bus positions", "Pings up to three minutes apart, to time streets by.", "GPS_")
    )
    GPS_VEHICLE_FIELD = optional(
        Field("Bus positions: vehicle field", "If empty, 'vehicle' or 'bus'.", "GPS")
    )
    GPS_TIME_FIELD = optional(
        Field("Bus positions: time field", "If empty, 'time' or 'timestamp'.", "GPS")
    )
    SPEED = optional(
        Number(
            "Speed where no bus runs (km/h)",
            "If empty, the median of the bus streets in that period, or 30 without positions.",
            positive=True,
            most=200,
        )
    )
    SPEED_FIELD = advanced(
        optional(Field("Streets: speed field (km/h)", "Used where no bus runs.", "ROADS"))
    )
    SPEED_FACTOR = advanced(
        Number("Car speed over bus speed", "Above 1 allows for bus stops.", 1, positive=True)
    )
    PATHS = advanced(
        Integer(
            "Shortest paths to compare",
            "The fastest of them is driven. 0 finds the fastest route of all.",
            3,
            most=10,
        )
    )
    STREET_DISTANCE = advanced(
        Number("Furthest from a street (m)", "A trip with an end further off has no route.", 1000)
    )
