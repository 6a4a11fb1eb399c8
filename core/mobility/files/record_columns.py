"""Which columns of a file hold what, and how the values of a piece of it are read.

A piece may not show what the whole does: whether 03/04 is in March, or 815 is 08:15 or 00:08:15.
So each piece names its most telling times, its witnesses, and one that reads otherwise beside the
witnesses of all is read again with them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Floats, Integers, Mask
from ...errors import InputError
from ...progress import Progress
from ...tables.column import Column
from ...tables.numbers import DecimalMark, UsualMark, to_numbers
from ...tables.text import as_text
from ...tables.times.date_text import DateOrder
from ...tables.times.readings import Readings, TimeRules, Times
from ...tables.times.time_text import DAY

Faults = dict[str, dict[str, Any]]
"""For each kind of fault: its `count`, its first `row`, and perhaps an `example`."""
Witness = tuple[list[str], float]
"""A row's time, and date if that stands apart, and the seconds that its piece made of them."""


@dataclass(frozen=True)
class _Lenient(Column):
    """Collects what cannot be read, because only the caller knows a piece's line numbers."""

    faults: Faults = field(default_factory=dict)

    def report_unreadable(self, unreadable: Mask, read: Floats, kind: str, advice: str) -> None:
        if count := int(unreadable.sum()):
            row = int(unreadable.argmax())
            fault = {"count": count, "row": row, "example": str(self.values[row].as_py())[:60]}
            self.faults[f"value(s) of {self.where} are not {kind}"] = fault


def column_of(table: pa.Table, name: str, faults: Faults | None = None) -> Column:
    """With `faults` to collect them, unreadable values never stop the work."""
    parts = table[name], f"column '{name}'", Progress()
    return Column(*parts) if faults is None else _Lenient(*parts, faults=faults)


@dataclass(frozen=True)
class RecordColumns:
    user: str
    time: str
    x: str
    y: str
    date: str = ""
    place: str = ""
    decimal_mark: DecimalMark = ""
    rules: TimeRules = field(default_factory=TimeRules)

    @property
    def names(self) -> list[str]:
        return list(filter(None, (self.user, self.time, self.x, self.y, self.date, self.place)))

    @property
    def _time_names(self) -> list[str]:
        return list(filter(None, (self.time, self.date)))

    def xy(self, table: pa.Table, usual: UsualMark, faults: Faults | None = None) -> list[Floats]:
        return [
            to_numbers(column_of(table, name, faults), self.decimal_mark, usual)
            for name in (self.x, self.y)
        ]

    def times(
        self, table: pa.Table, faults: Faults | None = None, witnesses: Sequence[Witness] = ()
    ) -> tuple[Times, list[Witness], Integers]:
        """The times, read beside these witnesses; their own; and those with no offset by hour."""
        size, telling = len(table), []
        if witnesses:
            told = self._table_of(witnesses)
            table = pa.concat_tables([table.select(told.column_names).cast(told.schema), told])
        try:
            readings = self._read(table, self.rules.date_order, faults)
        except InputError:  # dates that fit both orders are day first until the others are heard
            readings, other = (self._read(table, order, faults) for order in ("day", "month"))
            gaps = np.nan_to_num(np.abs(readings.clock - other.clock))
            if not gaps.any() or (np.isnan(readings.clock) != np.isnan(other.clock)).any():
                raise
            telling = [int(gaps.argmax())]
        own = [
            (
                [as_text(table[n].slice(row, 1))[0].as_py() for n in self._time_names],
                readings.clock[row],
            )
            for row in telling + self._telling_rows(table, readings.clock)
        ]
        times = readings.times(self.rules)
        return times.at(times.seconds[:size]), own, readings.unmarked_hours()

    def misread(self, witnesses: Sequence[Witness]) -> Mask:
        """Which witnesses read otherwise among the others than in their own piece."""
        try:
            together = self._read(self._table_of(witnesses), self.rules.date_order, {})
        except InputError as error:
            raise InputError(f"The records' {error}") from None
        misread: Mask = np.abs(together.clock - [seconds for _, seconds in witnesses]) > 0
        return misread

    def _telling_rows(self, table: pa.Table, seconds: Floats) -> list[int]:
        """Those with the latest day of a month and time of day, and the least like hhmm(ss)."""
        rows = np.flatnonzero(np.isfinite(seconds))
        if not len(rows) or (not self.date and str(table[self.time][rows[0]])[:4].isdigit()):
            return []  # the year comes first, or they are Unix times
        days, clock = np.divmod(seconds[rows], DAY)
        dates = pd.Series(days).drop_duplicates()
        latest = dates.index[pd.to_datetime(dates.to_numpy(), unit="D").day.argmax()]
        tellers = (clock, clock // 60 % 100, clock % 100) if self.date else (clock,)
        return [rows[latest], *(rows[teller.argmax()] for teller in tellers)]

    def _read(self, table: pa.Table, order: DateOrder, faults: Faults | None) -> Readings:
        time, *date = (column_of(table, name, faults) for name in self._time_names)
        return Readings.of(time, order, *date)

    def _table_of(self, witnesses: Sequence[Witness]) -> pa.Table:
        texts = zip(*(texts for texts, _ in witnesses), strict=True)
        return pa.table(dict(zip(self._time_names, texts, strict=True)))
