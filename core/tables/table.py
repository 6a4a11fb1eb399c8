"""A table as the methods see it: each column in the form that is needed, with doubts settled."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats, Geometries, Integers, Mask
from ..errors import InputError, listed
from ..progress import Progress
from ..threads import in_parallel
from .categories import to_ids, to_labels
from .column import Column
from .missing_codes import MissingValues, likely_codes, without_coded_classes, without_codes
from .names import find_name, folded
from .numbers import DecimalMark, UsualMark, holds_numbers, plain_numbers, to_numbers
from .panels import codes_of, group_field
from .placeholders import without_placeholders
from .times.local_clock import LocalClock, require_plain_unit
from .times.readings import Readings, TimeRules, Times
from .times.time_text import DAY

_LARGEST_PLOT = 2000  # m²
_UNIT_SIGN = re.compile(r"[a-z';]")
_ENDS = ("origin", "destination")


@dataclass
class Table(ABC):
    """A DataFrame (`FrameTable`) or a QGIS layer (`LayerTable`). Geometry comes in metres."""

    name: str
    columns: pa.Table
    progress: Progress
    _: KW_ONLY
    roles: dict[str, str | None] = field(default_factory=dict)
    """The user's field for each column that a method asks for by a standard name, if it has one."""
    actual_names: dict[str, str] = field(default_factory=dict)
    """The column that each name given by the user turned out to mean."""
    aliases: dict[str, str] = field(default_factory=dict)
    decimal_mark: DecimalMark = ""
    usual_mark: UsualMark = ""
    missing: MissingValues = field(default_factory=MissingValues)
    counts_from_1904: bool = False
    """A workbook from an old Mac, whose dates GDAL gives four years and a day too early."""
    coded: dict[str, Mask] = field(default_factory=dict)
    """For each field that has been read and holds codes for "missing", their rows."""
    _settled_rules: dict[TimeRules, TimeRules] = field(default_factory=dict)

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    def field_names(self) -> list[str]:
        return self.columns.column_names

    def has(self, name: str) -> bool:
        return self._find(name) is not None

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """For a method that sees only the values."""
        try:
            yield
        except InputError as error:
            raise self.error(str(error)) from None

    def stored_name(self, name: str) -> str:
        stored = self._find(name)
        if stored is None:
            raise InputError(
                f"Layer '{self.name}' has no field '{name}'. Choose one of "
                f"{listed(self.field_names, 30)}."
            )
        return stored

    def column(self, name: str) -> Column:
        return self._column(self.stored_name(name), self.roles.get(name) or name)

    def all_columns(self) -> list[Column]:
        return [self._column(name, name) for name in self.field_names]

    def select(self, names: Sequence[str]) -> Self:
        """With only these of its stored columns."""
        return replace(self, columns=self.columns.select(names))

    def without_fields(self) -> Self:
        """Its geometry alone."""
        return self.select([])

    def per_row(self, columns: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
        """Results with a value for each row, in order, ready to be joined to the input."""
        return pd.DataFrame(columns, None if len(columns) else range(len(self)), copy=False)

    def error(self, problem: str, name: str | None = None) -> InputError:
        return (
            self.column(name).error(problem)
            if name
            else InputError(f"Layer '{self.name}': {problem}")
        )

    def numbers(
        self, name: str, *, allow_empty: bool = False, known: tuple[float, float] | None = None
    ) -> Floats:
        """NaN where unknown. Values in the `known` range are real, however like codes they look."""
        column = self.column(name)
        stored = to_numbers(column, self.decimal_mark, self.usual_mark)
        values = without_codes(stored, self.missing.of(column.name), column, known)
        if values is not stored:
            self.coded[name] = np.isnan(values) & ~np.isnan(stored)
        self._require_values(name, allow_empty or not np.isnan(values).all())
        return values

    def quantities(self, name: str, with_unit: Callable[[str], float | None]) -> Floats:
        """Numbers that may be written with a unit, as "30 mph" is. `with_unit` reads those."""
        column = self.column(name)
        if not column.is_text:
            return self.numbers(name, allow_empty=True)
        distinct, codes = column.distinct()
        texts = map(folded, distinct.to_pylist())
        read = [with_unit(text) if _UNIT_SIGN.search(text) else None for text in texts]
        values = np.array([*read, None], float)[codes]
        plain = pc.if_else(pa.array(np.isnan(values)), column.values, None)
        others = replace(self, columns=pa.table({self.stored_name(name): plain}))
        return np.where(np.isnan(values), others.numbers(name, allow_empty=True), values)

    def coordinates_in(self, x: str, y: str) -> Floats:
        """Rows of x and y. Any small number may be a coordinate."""
        return np.column_stack([self.numbers(name, known=(-180, 180)) for name in (x, y)])

    def weights(self, name: str | None) -> Floats:
        """Numbers that cannot be negative; ones where no field is given."""
        if name is None:
            return np.ones(len(self))
        values = self.numbers(name)
        if (values < 0).any():
            row = int((values < 0).argmax())
            raise self.error(
                f"feature {row + 1:,} has the weight {values[row]:g}. Weights cannot be negative.",
                name,
            )
        return values

    def labels(
        self, name: str, *, allow_empty: bool = False, known: Sequence[str] = ()
    ) -> pd.Categorical:
        """The `known` classes are real, however like codes they look."""
        column = self.column(name)
        stored = to_labels(column)
        labels = without_coded_classes(stored, self.missing.of(column.name), column, known)
        if labels is not stored:
            self.coded[name] = labels.isna() & ~stored.isna()
        self._require_values(name, allow_empty or len(labels.categories) > 0)
        return labels

    def ids(
        self, name: str, *, allow_empty: bool = False, known: Iterable[str] = ()
    ) -> pd.Categorical:
        ids = to_ids(self.column(name), self.decimal_mark or self.usual_mark, known)
        self._require_values(name, allow_empty or len(ids.categories) > 0)
        return ids

    def people(
        self, name: str, *, allow_empty: bool = False, most_rows: float = np.inf
    ) -> pd.Categorical:
        """The ids of people, cards or households, with none for a stand-in such as 0."""
        ids, where = self.ids(name, allow_empty=allow_empty), self.column(name).where
        return without_placeholders(ids, where, self.progress, most_rows)

    def likely_people(self) -> Integers:
        """Each row's person, as far as the values show. Otherwise every row is one."""
        name = group_field(self.columns, ())
        return codes_of(self.columns[name]) if name else np.arange(len(self))

    def times(
        self, name: str, rules: TimeRules, dates: Column | None = None, feed_zone: str = ""
    ) -> Times:
        """All fields are on the clock of the first that is read.

        `dates` are for times of day. `feed_zone` is the time zone of a GTFS feed of the same area.
        """
        column = self.column(name)
        if dates is not None:
            require_plain_unit(column)
        readings = Readings.of(column, rules.date_order, dates)
        clock = LocalClock(
            column.where, lambda: feed_zone or self._local_time_zone(), self.progress
        )
        unmarked_hours = readings.unmarked_hours()
        if rules not in self._settled_rules:
            self._settled_rules[rules] = clock.settled(rules, unmarked_hours)
        rules = self._settled_rules[rules]
        times = readings.times(rules)
        self._require_values(name, not np.isnan(times.seconds).all())
        if self.counts_from_1904 and np.nanmax(times.seconds) > 2 * DAY:
            raise self.error(
                "the workbook uses the 1904 date system, which QGIS misreads by four years. "
                "Save the sheet as 'CSV UTF-8'.",
                name,
            )
        zone = clock.zone(times.zone, rules)
        clock.tell(zone, rules, bool(unmarked_hours.any()))
        return replace(times, zone=zone)

    def variables(self, names: Sequence[str], categorical: Sequence[str] = ()) -> pd.DataFrame:
        """A frame of floats, and of categories for the fields so named and those of words."""

        def if_plain(name: str) -> Floats | None:
            if name in categorical:
                return None
            column = self.column(name)
            values = plain_numbers(column, self.decimal_mark, self.usual_mark)
            if values is None or np.isnan(values).all() or self.missing.of(column.name):
                return None
            return None if likely_codes(values) else values

        # The other fields write to the log, so they are read in turn.
        columns: dict[str, Any] = dict(
            zip(names, in_parallel(if_plain, names, self.progress), strict=True)
        )
        for name in [name for name, values in columns.items() if values is None]:
            as_labels = name in categorical or not holds_numbers(self.column(name))
            columns[name] = self.labels(name) if as_labels else self.numbers(name)
        words = [
            n
            for n, values in columns.items()
            if values.dtype == "category" and n not in categorical
        ]
        if words:
            self.progress.note(f"Taken as categories, because they hold words: {', '.join(words)}.")
        return pd.DataFrame(columns, copy=False)

    @property
    @abstractmethod
    def has_geometry(self) -> bool: ...

    @property
    @abstractmethod
    def is_plain_points(self) -> bool:
        """Whether `xy` says all, so that no geometries need to be built."""

    @abstractmethod
    def xy(self) -> Floats:
        """Each row's point or centroid, NaN where it has none."""

    @abstractmethod
    def geometries(self) -> Geometries:
        """Valid, flat geometries; None where a row has none."""

    @abstractmethod
    def stored_geometry(self) -> pa.Array | None:
        """As WKB, to tell whether two rows have the same."""

    @abstractmethod
    def geometry_of(self, rows: Integers) -> Self:
        """A table of these rows' geometry, with no columns."""

    @abstractmethod
    def geometry_ends(self) -> tuple[Self | None, Self | None]:
        """Points at the start and end of its lines. Points or polygons are themselves starts."""

    def ground_positions(self) -> tuple[Floats, float | None]:
        """For data that may be too wide for one flat map: each row's point, and the metres in a
        unit of it, or None if it is longitude and latitude."""
        return self.xy(), 1.0

    @property
    def has_known_units(self) -> bool:
        """Whether its geometry is sure to come in metres."""
        return True

    @property
    def holds_zones(self) -> bool:
        """Polygons larger than homes and their plots, so that its rows are no people."""
        return self._usual_area() > _LARGEST_PLOT

    @cached_property
    def trip_ends(self) -> tuple[Self | None, Self | None]:
        """The rows as points at their origins, and at their destinations; None where unknown.

        The fields `origin_x`, `origin_y`, `destination_x` and `destination_y` come before geometry.
        """
        origins, destinations = (self._end_in_fields(end) for end in _ENDS)
        if origins and destinations:
            return origins, destinations
        starts, ends = self.geometry_ends()
        return origins or starts, destinations or ends

    def both_trip_ends(self) -> tuple[Self, Self]:
        origins, destinations = self.trip_ends
        if origins is None or destinations is None:
            raise self.error(
                "it holds no lines from origin to destination. Choose another layer, or give "
                "ORIGIN_X_FIELD and the other coordinate fields."
            )
        return origins, destinations

    @abstractmethod
    def _at(self, coordinates: Floats) -> Self:
        """The same rows as points, at coordinates from its fields."""

    @abstractmethod
    def _usual_area(self) -> float: ...

    def _local_time_zone(self) -> str:
        """Where the rows lie, if that is known."""
        return ""

    def _end_in_fields(self, end: str) -> Self | None:
        if not self.has(f"{end}_x"):
            return None
        xy = self.coordinates_in(f"{end}_x", f"{end}_y")
        x, y = xy.T
        stands_for_unknown = (x == y) & (x <= 0)  # such as 0, 0 or -99, -99
        xy[np.isnan(x + y) | stands_for_unknown] = np.nan
        return self._at(xy)

    def _find(self, name: str) -> str | None:
        given = self.roles.get(name, name)
        if given is None:
            return None
        return find_name(self.actual_names.get(given, given), self.field_names)

    def _column(self, stored: str, shown: str) -> Column:
        self.progress.check()  # converting one column after another adds up
        where = f"Layer '{self.name}', field '{shown}'"
        return Column(self.columns[stored], where, self.progress, shown)

    def _require_values(self, name: str, present: bool) -> None:
        if not present:
            raise self.error("every value is empty (NULL). Choose another field.", name)
