"""Stay points, from a table or from files that are larger than memory."""

import operator
import tempfile
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd

from ...arguments import checked
from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.times.readings import TimeRules
from ...tables.times.record_times import is_undated
from ...tool_result import ToolResult
from ...within import Within
from ..files.file_stays import Records, stays_of_files
from .detection import find_stays
from .types import Fixes, StayRules, Stays, StaySummary

EndRule = Literal["inside", "outside"]

DISTANCE = 500
DURATION = 30
END_RULE: EndRule = "inside"
MAX_GAP = 1440
MAX_SPEED = 300
_TOWER_PING_PONG_MINUTES = 5.0


@checked
def stay_points(
    fixes: TableLike,
    *,
    distance: Annotated[float, Within(positive=True)] = DISTANCE,
    duration: Annotated[float, Within(positive=True)] = DURATION,
    end_rule: EndRule = END_RULE,
    max_gap: Annotated[float, Within(positive=True)] = MAX_GAP,
    max_speed: float = MAX_SPEED,
    ping_pong: float | None = None,
    time_rules: TimeRules = TimeRules(),
    progress: Progress | None = None,
) -> Stays:
    """Find where people stayed, from GPS tracks or phone records, and label home and work.

    A stay starts at an anchor fix, and takes the following fixes for as long as each is within the
    distance of the anchor. It must last the duration, and lies at their mean position.

    Args:
        fixes: `user`, `time` and a position; perhaps `date`, for times of day, and `place`, such
            as the tower. The position 0, 0 stands for unknown.
        distance: How many metres a person may stray from a stay's first fix.
        duration: The shortest stay, in minutes.
        end_rule: A stay ends at its last fix, "inside", or at the first fix "outside".
        max_gap: A silence of more minutes than this ends a stay.
        max_speed: Fixes that leap away and back at more km/h are left out. 0 keeps them.
        ping_pong: Fixes that leap away and are back within these minutes are left out. By default
            5 with places, and otherwise 0.

    Example:
        >>> fixes = pd.DataFrame({"user": "ann", "x": [1000, 1030, 1060, 9000], "y": 5000})
        >>> fixes["time"] = pd.date_range("2024-03-04 10:00", periods=4, freq="20min")
        >>> stay_points(fixes).stays[["minutes", "fixes", "x", "y"]]
           minutes  fixes       x       y
        0     40.0      3  1030.0  5000.0
    """
    progress = progress or Progress.in_python()
    table = as_table(fixes, "fixes", progress)
    times = table.column("time")
    has_dates = table.roles.get("date") or (is_undated(times) and table.has("date"))
    read = Fixes(
        table.ids("user"),
        table.times("time", time_rules, table.column("date") if has_dates else None),
        *table.ground_positions(),
        table.ids("place") if table.has("place") else None,
    )
    ping_pong = _ping_pong(ping_pong, table.has("place"))
    rules = StayRules(distance, duration, max_gap, end_rule == "outside", max_speed, ping_pong)
    stays = find_stays(read, rules, progress.part(0.4, 0.7))
    stays.summary.report_to(progress)
    return stays


@dataclass(repr=False)
class FileStays(ToolResult):
    """The work is done when the stays are first asked for."""

    records: Records
    rules: StayRules
    scheduler: str
    work_folder: Path
    progress: Progress
    summaries: list[StaySummary] = field(default_factory=list)

    @cached_property
    def stays(self) -> pd.DataFrame:
        """As from `stay_points`, partition after partition."""
        return pd.concat(self.parts(), ignore_index=True)

    @property
    def summary(self) -> StaySummary:
        return reduce(operator.add, self.summaries)

    def parts(self) -> Generator[pd.DataFrame, None, None]:
        """The same in parts, for more stays than memory holds."""
        self.summaries.clear()
        work = self.records, self.rules, self.scheduler, self.work_folder, self.progress
        with stays_of_files(*work) as partitions:
            for found in partitions:
                self.summaries.append(found.summary)
                if len(found.table):  # an empty part does not show the time zone
                    yield found.stays
            if not self.summary.stays:
                yield found.stays
        self.summary.report_to(self.progress)


@checked
def stay_points_files(
    records: Records,
    *,
    distance: Annotated[float, Within(positive=True)] = DISTANCE,
    duration: Annotated[float, Within(positive=True)] = DURATION,
    end_rule: EndRule = END_RULE,
    max_gap: Annotated[float, Within(positive=True)] = MAX_GAP,
    max_speed: float = MAX_SPEED,
    ping_pong: float | None = None,
    scheduler: str = "",
    work_folder: str | Path | None = None,
    progress: Progress | None = None,
) -> FileStays:
    """Find the stays of `stay_points` in files that are larger than memory.

    The records are partitioned by user into working files, of about 40 bytes a record.

    Args:
        records: From `open_records`.
        distance: How many metres a person may stray from a stay's first fix.
        duration: The shortest stay, in minutes.
        end_rule: A stay ends at its last fix, "inside", or at the first fix "outside".
        max_gap: A silence of more minutes than this ends a stay.
        max_speed: Fixes that leap away and back at more km/h are left out. 0 keeps them.
        ping_pong: Fixes that leap away and are back within these minutes are left out. By default
            5 with places, and otherwise 0.
        scheduler: The address of a Dask cluster that you trust. By default this computer works.
        work_folder: By default the temporary folder. A cluster must see it at the same path.

    Example:
        >>> fixes = pd.DataFrame({"user": "ann", "x": [1000, 1030, 1060, 9000], "y": 5000})
        >>> fixes["time"] = pd.date_range("2024-03-04 10:00", periods=4, freq="20min")
        >>> fixes.to_csv("fixes.csv", index=False)
        >>> stay_points_files(open_records(["fixes.csv"])).stays[["minutes", "x"]]
           minutes       x
        0     40.0  1030.0
    """
    ping_pong = _ping_pong(ping_pong, bool(records.columns.place))
    rules = StayRules(distance, duration, max_gap, end_rule == "outside", max_speed, ping_pong)
    folder = Path(work_folder or tempfile.gettempdir())
    return FileStays(records, rules, scheduler, folder, progress or Progress.in_python())


def _ping_pong(given: float | None, has_places: bool) -> float:
    if given is not None:
        return given
    return _TOWER_PING_PONG_MINUTES if has_places else 0.0
