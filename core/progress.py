"""How a method reports progress, writes to the log and learns of a cancel."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from .arrays import Mask
from .errors import Cancelled


class Feedback(Protocol):
    """The part of `QgsProcessingFeedback` that the methods need."""

    def setProgress(self, percent: float, /) -> None: ...
    def isCanceled(self) -> bool: ...
    def pushInfo(self, message: str, /) -> None: ...
    def pushWarning(self, message: str, /) -> None: ...


class DataWarning(UserWarning):
    """Something doubtful in the input, or rows that were left out."""


class _PythonFeedback:
    def setProgress(self, percent: float, /) -> None:
        pass

    def isCanceled(self) -> bool:
        return False

    def pushInfo(self, message: str, /) -> None:
        logging.getLogger("urbimetry").info(message)

    def pushWarning(self, message: str, /) -> None:
        warnings.warn(message, DataWarning, stacklevel=1)


@dataclass(frozen=True)
class Note:
    text: str
    warning: bool


@dataclass(frozen=True)
class Progress:
    """A stretch of the progress bar. Without a feedback it only collects its notes."""

    feedback: Feedback | None = None
    notes: list[Note] = field(default_factory=list)
    start: float = 0.0
    span: float = 1.0
    _reached: list[float] = field(default_factory=lambda: [-1.0])
    """Shared by all parts, so that the bar never moves back."""

    @classmethod
    def in_python(cls) -> "Progress":
        """For a call from a script: warnings go to `warnings`, and notes to `logging`."""
        return cls(_PythonFeedback())

    def steps(self, count: int) -> Iterator["Progress"]:
        """So many equal parts."""
        return (self.part(step / count, (step + 1) / count) for step in range(count))

    def part(self, start: float, end: float) -> "Progress":
        """The stretch between two fractions of this one, to hand to a step of the work."""
        return replace(self, start=self.start + start * self.span, span=(end - start) * self.span)

    def check(self) -> None:
        if self.feedback is not None and self.feedback.isCanceled():
            raise Cancelled

    def advance(self, fraction: float) -> None:
        position = self.start + fraction * self.span
        if self.feedback is not None and position > self._reached[0]:
            self._reached[0] = position
            self.feedback.setProgress(100 * position)
        self.check()

    def note(self, text: str, private: str = "") -> None:
        """Tell the log and the report. People mail reports, so `private` goes to the log alone: put
        there any value from a row, which might be one person's."""
        if self._is_new(Note(text, warning=False)) and self.feedback is not None:
            self.feedback.pushInfo(f"{text} {private}".rstrip())

    def warn(self, text: str, private: str = "") -> None:
        if self._is_new(Note(text, warning=True)) and self.feedback is not None:
            self.feedback.pushWarning(f"{text} {private}".rstrip())

    def left_out(self, count: int | np.integer[Any], what: str) -> None:
        """Account for rows that take no part: `left_out(3, "fixes with no time")`."""
        if count:
            self.warn(f"Left out: {count:,} {what}.")

    def usable(self, rows: str, faults: Mapping[str, Mask]) -> Mask:
        """Which rows have none of the faults. Each of the others is counted under its first:
        `usable("fixes", {"with no time": no_time, "with no position": no_position})`."""
        usable = np.ones(len(next(iter(faults.values()))), bool)
        for cause, faulty in faults.items():
            self.left_out(int(np.count_nonzero(usable & faulty)), f"{rows} {cause}")
            usable &= ~faulty
        return usable

    def _is_new(self, note: Note) -> bool:
        if note in self.notes:
            return False
        self.notes.append(note)
        return True
