from dataclasses import replace

from ...framework.inputs import Field, PointLayer
from ...framework.parameters import advanced, optional
from ...framework.studies import BEIJING
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from .stay_settings import StaySettings


class FixSettings:
    """Apart from the tool, so that the dialog lists these first."""

    INPUT = PointLayer("Fixes", "GPS points or phone records, in any order.")
    USER_FIELD = Field("User field", "The person, phone or vehicle.")
    TIME_FIELD = Field("Time field", "The date and time of each fix.")
    DATE_FIELD = advanced(
        optional(Field("Date field", "Where the time field holds only the time of day."))
    )
    PLACE_FIELD = optional(Field("Place field", "The tower or cell of each phone record."))


class StayPoints(Tool, FixSettings, StaySettings):
    """Finds where people stayed, from GPS tracks or phone records, and labels home and work.

    A stay starts at an anchor fix and takes the following fixes for as long as each is within
    the distance of the anchor. It must last the duration, and lies at their mean position. By
    default it ends at its last fix, so the silence before the next fix elsewhere is no part of
    it. Of a user's fixes at one moment, the one nearest to the fix before is kept.

    Home is where a person stays longest from 21:00 to 07:00, and work where else they stay
    longest from 09:00 to 17:00 on weekdays. Set the time zone if the times are in UTC.
    """

    time_rules = TimeParameters()

    title = "Stay points"
    studies = (BEIJING,)
    keywords = "stops, trajectory, gps, phone, signalling, cdr, home, work, dwell"

    def execute(self) -> None:
        from ...core.mobility.stay_types import Fixes
        from ...core.mobility.stays import find_stays
        from ...layers.crs import LONLAT
        from ...layers.space import Space
        from ...reports.mobility.stays import stays_report
        from ._stays import metres_per_unit, write_stays

        table = self.INPUT.read(self.USER_FIELD, self.TIME_FIELD, self.DATE_FIELD, self.PLACE_FIELD)
        unit = metres_per_unit(table)
        fixes = Fixes(
            table.ids(self.USER_FIELD),
            table.times(
                self.TIME_FIELD,
                self.time_rules,
                table.column(self.DATE_FIELD) if self.DATE_FIELD else None,
            ),
            replace(table, space=Space(table.crs)).xy() if unit else table.lonlat(),
            unit,
            table.ids(self.PLACE_FIELD) if self.PLACE_FIELD else None,
        )
        rules = self.stay_rules(with_places=bool(self.PLACE_FIELD))
        stays = find_stays(fixes, rules, self.progress.part(0.4, 0.7))
        stays.summary.tell(self.progress)
        write_stays(self.OUTPUT, [stays], table.crs, table.crs if unit else LONLAT)
        self.REPORT.write(stays_report, stays.summary)
