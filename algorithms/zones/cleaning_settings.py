"""The parameters that say how a survey is read and cleaned."""

from ..parameters import Choice, Number, Rows, Switch, advanced
from ..time_settings import TimeSettings

_TIME_UNITS = {
    "": "From the values",
    "hours": "Hours (8.25)",
    "hhmm": "Hours and minutes (815)",
    "minutes": "Minutes (495)",
    "seconds": "Seconds (29700)",
}
_DUPLICATES = {"": "Drop where ids show the same trip", "drop": "Drop", "keep": "Keep"}


class CleaningSettings(TimeSettings):
    NAMES = advanced(
        Rows("Names for codes", "Codes with the same name are merged.", ("Field", "Code", "Name"))
    )
    BANDS = advanced(
        Rows("Bands", "Such as 18, 24, 40, 60, 70 for age.", ("Field", "Upper limits"))
    )
    DUPLICATES = advanced(
        Choice(
            "Rows equal in every field",
            "Two trips can be alike, so by default they are dropped only if the table has a field "
            "such as trip_id, or one such as person_id and a departure time is given.",
            _DUPLICATES,
        )
    )
    COMPLETE_ONLY = advanced(
        Switch("Drop trips that lack any value", "In any of the fields chosen here.")
    )
    TIME_UNIT = advanced(Choice("Departure times in numbers are", "Shown for 08:15.", _TIME_UNITS))
    DAY_START = advanced(
        Number("Such numbers count from (hour)", "3 for minutes since 03:00.", 0, most=24)
    )
