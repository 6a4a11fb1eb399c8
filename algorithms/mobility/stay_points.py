from ...core import mobility
from ...framework.inputs import Field, PointLayer
from ...framework.parameters import advanced, optional
from ...framework.studies import BEIJING
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from .shared.stays import StayParameters


class StayPoints(Tool):
    """Finds where people stayed, from GPS tracks or phone records, and labels home and work.

    A stay starts at an anchor fix and takes the following fixes for as long as each is within
    the distance of the anchor. It must last the duration, and lies at their mean position. By
    default it ends at its last fix, so the silence before the next fix elsewhere is no part of
    it. Of a user's fixes at one moment, the one nearest to the fix before is kept.

    Home is where a person stays longest from 21:00 to 07:00, and work where else they stay
    longest from 09:00 to 17:00 on weekdays. Set the time zone if the times are in UTC.
    """

    title = "Stay points"
    studies = (BEIJING,)
    keywords = "stops, trajectory, gps, phone, signalling, cdr, home, work, dwell"

    INPUT = PointLayer("Fixes", "GPS points or phone records, in any order.")
    USER_FIELD = Field("User field", "The person, phone or vehicle.")
    TIME_FIELD = Field("Time field", "The date and time of each fix.")
    DATE_FIELD = advanced(
        optional(Field("Date field", "Where the time field holds only the time of day."))
    )
    PLACE_FIELD = optional(Field("Place field", "The tower or cell of each phone record."))
    stays = StayParameters()
    time_rules = TimeParameters()

    def execute(self) -> None:
        from ...layers.crs import LONLAT
        from ...layers.space import Space
        from ...reports.mobility.stays import stays_report

        fixes = self.INPUT.read(
            user=self.USER_FIELD, time=self.TIME_FIELD, date=self.DATE_FIELD, place=self.PLACE_FIELD
        )
        result = mobility.stay_points(fixes, progress=self.progress, **self.settings)

        self.use_plane(Space(LONLAT if result.in_degrees else fixes.crs), fixes.crs)
        self.stays.write([result.stays])
        self.stays.REPORT.write(stays_report, result.summary)
