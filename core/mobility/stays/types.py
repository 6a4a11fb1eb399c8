"""What stay detection takes and gives."""

from dataclasses import dataclass, fields
from functools import cached_property

import pandas as pd

from ...arrays import Floats, Integers
from ...errors import InputError
from ...privacy import Tally
from ...progress import Progress
from ...tables.times.readings import Times
from ...tool_result import ToolResult

ACTIVITIES = ("other", "home", "work")
LENGTH_EDGES = (30, 60, 120, 240, 480, 720)
"""Minutes between the classes of a summary."""
_CAUSES = (
    "fixes with no user",
    "fixes with no time",
    "fixes with no position, or at 0, 0",
    "fixes at the same time as another of their user",
    "fixes that jump away and back at an impossible speed",
    "fixes that bounce to another tower and back",
    "fixes of ids that are at several locations at once, and so stand for no one person",
)


@dataclass(frozen=True)
class StayRules:
    """Metres and minutes; the speed is in km/h. A speed or ping-pong time of 0 filters nothing."""

    distance: float
    duration: float
    longest_gap: float
    until_next_fix: bool
    top_speed: float
    ping_pong: float


@dataclass(frozen=True)
class Fixes:
    users: pd.Categorical
    times: Times
    xy: Floats
    metres_per_unit: float | None = None
    """None where `xy` is longitude and latitude."""
    places: pd.Categorical | None = None


@dataclass(frozen=True)
class StaySummary:
    """Totals that add up over sets of different people."""

    fixes: int
    people: int
    people_with_stays: int
    dated: int
    timed: int
    """How many of the stays' times show a date, and a time of day."""
    left_out: Integers
    """By cause."""
    by_activity: Tally
    by_length: Tally
    by_hour: Tally

    def __add__(self, other: "StaySummary") -> "StaySummary":
        return StaySummary(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))

    @property
    def stays(self) -> int:
        return int(self.by_activity.amounts.sum())

    def report_to(self, progress: Progress) -> None:
        if self.stays and not self.timed:
            raise InputError(
                "The times are dates with no time of day. Give the time of day as TIME_FIELD, "
                "and the dates as DATE_FIELD."
            )
        if self.stays and not self.dated:
            progress.warn(
                "The times have no dates, so they are taken as one working day. If the records "
                "span several days, the stays are wrong until you set DATE_FIELD."
            )
        for count, cause in zip(self.left_out, _CAUSES, strict=True):
            progress.left_out(count, cause)
        progress.note(
            f"Found {self.stays:,} stays of {self.people_with_stays:,} people. "
            f"People with no stay: {self.people - self.people_with_stays:,}."
        )
        if not self.stays:
            progress.warn(
                "There are no stays. Try a larger DISTANCE or a shorter DURATION or, if the "
                "devices sleep when still, END_RULE 'At the first fix outside'."
            )


@dataclass(frozen=True, repr=False)
class Stays(ToolResult):
    table: pd.DataFrame
    xy: Floats
    """In the coordinates of the fixes."""
    summary: StaySummary
    in_degrees: bool

    @cached_property
    def stays(self) -> pd.DataFrame:
        """A row for each stay: `user`, `arrival`, `departure`, `minutes`, `fixes`, `place`,
        `activity`, `x` and `y`."""
        return pd.DataFrame({**self.table, "x": self.xy[:, 0], "y": self.xy[:, 1]}, copy=False)
