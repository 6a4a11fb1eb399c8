"""Stay points from files that are larger than memory and not grouped by user.

One pass partitions the records by user, on disk. A second finds the stays of each partition.
"""

import datetime as dt
import math
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Floats
from ...errors import InputError
from ...privacy import Tally
from ...progress import Progress
from ...tables.files.encodings import UTF_8
from ...tables.numbers import DecimalMark
from ...tables.times.local_clock import LocalClock, time_zone_at
from ...tables.times.readings import TimeRules, time_zone
from ..stays.types import StayRules, Stays, StaySummary
from .file_tasks import as_json
from .record_columns import RecordColumns, Witness
from .record_files import Piece, cut_file
from .task_runner import Run, task_runner

RECORDS_PER_PARTITION = 2_000_000
_ENOUGH_PARTITIONS = 64
_WORKING_BYTES_A_RECORD = 40
_TEXT_UNCONVERTED = {pa.string(): pd.ArrowDtype(pa.string())}
_MOST_FAULTS_NAMED = 20
_REMOVAL_TRIES, _REMOVAL_PAUSE = 15, 0.1


@dataclass(frozen=True)
class Records:
    pieces: list[Piece]
    columns: RecordColumns
    sample: Floats
    """Some coordinates from the start of the files."""
    metres_per_unit: float | None
    """None where they are longitude and latitude, or Web Mercator."""
    longitude: float | None
    """Where they lie, which tells their time zone."""
    web_mercator: bool = False

    @property
    def expected(self) -> int:
        """About how many there are."""
        return sum(piece.expected_rows for piece in self.pieces)


def open_records(
    files: Sequence[str | Path],
    *,
    user_field: str = "user",
    time_field: str = "time",
    x_field: str = "x",
    y_field: str = "y",
    date_field: str = "",
    place_field: str = "",
    metres_per_unit: float | None = 1,
    decimal_mark: DecimalMark = "",
    time_rules: TimeRules = TimeRules(),
    progress: Progress | None = None,
) -> Records:
    """Check the headers and first rows of files of fixes, for `stay_points_files`.

    Args:
        files: CSV, gzipped CSV or Parquet, in any order.
        user_field: This and the next five name their columns, as for `stay_points`.
        metres_per_unit: Of x and y. None for longitude and latitude.
        decimal_mark: "." or ",", for numbers that could be read both ways.
    """
    progress, paths = progress or Progress.in_python(), list(map(Path, files))
    names = user_field, time_field, x_field, y_field, date_field, place_field
    columns, pieces = RecordColumns(*names, decimal_mark, time_rules), []
    for done, path in enumerate(paths):
        progress.advance(done / len(paths))
        pieces += cut_file(path, columns.names)
    for encoding in {piece.layout.encoding for piece in pieces if piece.layout} - {UTF_8}:
        progress.note(f"Text that is not UTF-8 is read in the encoding {encoding}.")
    for piece in pieces:
        for chunk in piece.chunks(head=True):
            if len(sample := _sample(piece, chunk.columns, columns)):
                longitude = None if metres_per_unit else float(np.median(sample[:, 0]))
                return Records(pieces, columns, sample, metres_per_unit, longitude)
    raise InputError(
        f"'{paths[0].name}' has no records with coordinates in '{columns.x}' and "
        f"'{columns.y}'. Choose other columns or files."
    )


@contextmanager
def stays_of_files(
    records: Records, rules: StayRules, scheduler: str, work_folder: Path, progress: Progress
) -> Iterator[Iterator[Stays]]:
    """The stays, partition by partition, in the records' coordinates; those of Web Mercator in
    degrees."""
    expected = records.expected
    # Smaller partitions keep the cores evenly busy, but each has to open every working file.
    fewest = expected / RECORDS_PER_PARTITION
    partitions = math.ceil(max(1, fewest, min(4 * fewest, _ENOUGH_PARTITIONS)))
    with (
        _working_folder(work_folder, expected * _WORKING_BYTES_A_RECORD) as folder,
        task_runner(scheduler, progress.part(0, 0.01)) as run,
    ):
        where = f"Column '{records.columns.time}'"
        zone_name = "" if records.longitude is None else time_zone_at(records.longitude)
        clock = LocalClock(where, lambda: zone_name, progress)
        answers = _split(records, folder, partitions, run, progress.part(0.01, 0.45))
        hours = np.sum([chunk["unmarked_hours"] for answer in answers for chunk in answer], axis=0)
        time_rules = clock.settled(records.columns.rules, hours)
        if time_rules.unmarked_times == "utc" and records.columns.rules.unmarked_times != "utc":
            records = replace(records, columns=replace(records.columns, rules=time_rules))
            answers = _split(records, folder, partitions, run, progress.part(0.45, 0.45))
        _name_faults(records.pieces, answers, progress)
        chunks = [chunk for answer in answers for chunk in answer]
        zone = clock.zone(_usual_zone(chunks, records.columns), time_rules)
        clock.tell(zone, time_rules, bool(hours.any()))
        detect = {
            "task": "detect",
            "folder": str(folder),
            "files": [chunk["file"] for chunk in chunks],
            "zone": str(zone or ""),
            "metres_per_unit": records.metres_per_unit,
            "web_mercator": records.web_mercator,
            "rules": rules,
        }
        found = run(
            [as_json(**detect, partition=n) for n in range(partitions)], progress.part(0.45, 1)
        )
        yield (
            _stays(folder / answer["file"], answer["summary"], records.metres_per_unit is None)
            for answer in found
        )


def _sample(piece: Piece, head: pa.Table, columns: RecordColumns) -> Floats:
    with piece.naming_faults():
        columns.times(head)
        xy = np.column_stack(columns.xy(head, piece.usual_mark))
    return xy[np.isfinite(xy).all(axis=1) & xy.any(axis=1)]


def _split(
    records: Records, folder: Path, partitions: int, run: Run, progress: Progress
) -> list[Any]:
    """Partition every piece, and give the answers about its chunks."""
    task = {
        "task": "split",
        "folder": str(folder),
        "columns": records.columns,
        "partitions": partitions,
    }

    def split(numbers: Iterable[int], witnesses: list[Witness], step: Progress) -> dict[int, Any]:
        requests = {
            n: as_json(**task, number=n, piece=records.pieces[n], witnesses=witnesses)
            for n in numbers
        }
        answers = run(list(requests.values()), step)
        return {n: answer["chunks"] for n, answer in zip(requests, answers, strict=True)}

    answers = split(range(len(records.pieces)), [], progress.part(0, 0.9))
    heard = [(n, w) for n, chunks in answers.items() for c in chunks for w in c["witnesses"]]
    if witnesses := [witness for _, witness in heard]:
        misread = {n for n, _ in compress(heard, records.columns.misread(witnesses))}
        answers |= split(sorted(misread), witnesses, progress.part(0.9, 1))
    return list(answers.values())


@contextmanager
def _working_folder(parent: Path, needed_bytes: int) -> Iterator[Path]:
    if (free := shutil.disk_usage(parent).free) < needed_bytes:
        raise InputError(
            f"The working files need about {needed_bytes / 1e9:.1f} GB, but '{parent}' has "
            f"{free / 1e9:.1f} GB free. Set WORK_FOLDER to a folder with more room."
        )
    folder = Path(tempfile.mkdtemp(dir=parent.resolve()))
    try:
        yield folder
    finally:
        # A task that is still running may add a file, until it finds the folder gone.
        for _ in range(_REMOVAL_TRIES):
            shutil.rmtree(folder, ignore_errors=True)
            if not folder.exists():
                break
            time.sleep(_REMOVAL_PAUSE)


def _name_faults(pieces: Sequence[Piece], answers: Sequence[Any], progress: Progress) -> None:
    """The first fault of each kind in each file goes to the log; a report gets only the totals,
    because files are often named after their users."""
    rows_read: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    named: dict[tuple[str, str], str] = {}
    for piece, chunks in zip(pieces, answers, strict=True):
        unit, header = ("line", piece.layout.lines_above_data) if piece.layout else ("row", 0)
        for chunk in chunks:
            for what, fault in chunk["faults"].items():
                totals[what] += fault["count"]
                number = header + rows_read[piece.path] + fault["row"] + 1
                example = f"'{fault['example']}' in " if "example" in fault else ""
                text = f"File '{piece.name}': {what}, first {example}{unit} {number:,}."
                named.setdefault((piece.path, what), text)
            rows_read[piece.path] += chunk["rows"]
    for text in list(named.values())[:_MOST_FAULTS_NAMED]:
        replace(progress, notes=[]).warn(text)
    for what, count in totals.items():
        progress.warn(f"In all, {count:,} {what}. Those records are left out.")


def _usual_zone(chunks: Sequence[dict[str, Any]], columns: RecordColumns) -> dt.tzinfo | None:
    zones: Counter[str] = Counter()
    for chunk in chunks:
        zones += Counter({chunk["zone"]: chunk["timed"]})
    if not zones:
        raise InputError(f"Every value of column '{columns.time}' is empty. Choose another.")
    if "" in zones and len(zones) > 1:
        raise InputError(
            f"Some times in column '{columns.time}' state an offset from UTC, and others do not. "
            "Set TIME_ZONE."
        )
    return time_zone(zones.most_common(1)[0][0])


def _stays(path: Path, totals: dict[str, Any], in_degrees: bool) -> Stays:
    with pa.OSFile(str(path)) as file:
        table = pa.ipc.open_file(file).read_pandas(types_mapper=_TEXT_UNCONVERTED.get)
    path.unlink()
    summary: dict[str, Any] = {
        name: Tally(*map(np.array, value.values())) if isinstance(value, dict) else value
        for name, value in totals.items()
    }
    summary["left_out"] = np.array(summary["left_out"])
    xy = np.column_stack([table.pop("x"), table.pop("y")])
    return Stays(table, xy, StaySummary(**summary), in_degrees)
