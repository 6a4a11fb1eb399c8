"""How trips are routed."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa

from ...errors import InputError
from ...tables.names import folded
from ...tables.times.date_text import day_number
from ...tables.times.time_text import read_clock_times
from ...within import Within

Mode = Literal["transit", "walk", "bicycle", "car"]


@dataclass(frozen=True)
class Routing:
    """When trips start, and how people travel.

    Args:
        date: As in "2024-03-26". If empty, an ordinary weekday of the feed.
        departure: The time of day at which the window opens.
        window: Minutes. A trip starts in each, and the median counts. 0 is one departure.
        walk_speed: In km/h.
        max_walk: The most metres of each walk of a trip by transit. 0 is no limit.
        max_rides: The most vehicles boarded.
        max_minutes: What takes longer is out of reach.
        bicycle_speed: In km/h.
        detour: A way's length over the straight line, where there are no streets.
        street_distance: A place more metres than this from a street has no route.
    """

    date: str = ""
    departure: str = "08:00"
    window: Annotated[int, Within(most=720)] = 60
    walk_speed: Annotated[float, Within(least=0.5, most=30)] = 4.8
    max_walk: float = 2000
    max_rides: Annotated[int, Within(least=1, most=12)] = 4
    max_minutes: Annotated[float, Within(most=720, positive=True)] = 120
    bicycle_speed: Annotated[float, Within(least=1, most=60)] = 15
    detour: Annotated[float, Within(least=1, most=5)] = 1.3
    street_distance: float = 1000

    def __post_init__(self) -> None:
        """A mistyped text is refused before the long work."""
        _ = self.day, self.departure_seconds

    @property
    def day(self) -> int | None:
        """Since 1970."""
        if not self.date:
            return None
        days = np.array([day_number(folded(self.date), order) for order in ("day", "month")])
        days = np.unique(days[np.isfinite(days)])
        if len(days) != 1:
            problem = "could have its day or its month first" if len(days) else "is not a date"
            raise InputError(f"'{self.date[:60]}' (DATE) {problem}. Write it as 2024-03-26.")
        return int(days[0])

    @property
    def departure_seconds(self) -> int:
        text = re.sub(r"^(\d\d?)\.(?=\d\d$)", r"\1:", self.departure.strip())  # 8.30 is 08:30
        seconds = read_clock_times(pa.array([text]))[0][0]
        if not np.isfinite(seconds):
            raise InputError(
                f"'{self.departure[:60]}' (DEPARTURE) is not a time of day. Write it as 08:00."
            )
        return round(seconds)

    @property
    def departures(self) -> int:
        return max(self.window, 1)

    @property
    def walk_pace(self) -> float:
        """Seconds a metre."""
        return 3.6 / self.walk_speed

    @property
    def longest_walk(self) -> float:
        """In seconds."""
        return min((self.max_walk or np.inf) * self.walk_pace, 60 * self.max_minutes)
