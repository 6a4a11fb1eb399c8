"""The two tasks on files: deal a piece's records out by user, and find one partition's stays.

Requests and answers are JSON, because a Dask worker may know the package under another name than
QGIS does. Each task replaces its file whole, so one that is run again does no harm.
"""

import json
import uuid
from collections.abc import Iterable
from dataclasses import asdict
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ...geometry.earth import from_web_mercator
from ...progress import Progress
from ...tables.categories import to_ids
from ...tables.column import Column
from ...tables.files.delimited import Rows
from ...tables.files.layout import Layout
from ...tables.numbers import UsualMark
from ...tables.times.readings import TimeRules, Times, time_zone
from ..stays.detection import find_stays
from ..stays.types import Fixes, StayRules
from .partitions import partition_by_user, plain_ids
from .record_columns import Faults, RecordColumns, Witness, column_of
from .record_files import Piece


def as_json(**content: Any) -> str:
    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else asdict(value)

    return json.dumps(content, default=plain)


def run_task(request: str) -> str:
    order = json.loads(request)
    task: Any = {"split": _split, "detect": _detect}[order.pop("task")]
    folder = Path(order.pop("folder"))
    try:
        return as_json(**task(folder, **order))
    except InputError as error:
        return as_json(error=str(error))
    except OSError as error:
        return as_json(
            error=f"The working files in '{folder.parent}' cannot be written or read ({error}). "
            "Set WORK_FOLDER to a folder with room that every worker can reach."
        )


def _split(
    folder: Path,
    number: int,
    piece: dict[str, Any],
    columns: dict[str, Any],
    partitions: int,
    witnesses: list[Witness],
) -> dict[str, Any]:
    layout, rules = piece.pop("layout"), columns.pop("rules")
    source = Piece(**piece, layout=layout and Layout(**layout))
    how = RecordColumns(**columns, rules=TimeRules(**rules))
    numbers = (how.x, how.y) if (how.decimal_mark or source.usual_mark) in ("", ".") else ()
    answers = []
    for part, chunk in enumerate(source.chunks(numbers)):
        with source.naming_faults():
            records, answer = _records(chunk, how, source.usual_mark, witnesses)
        answers.append(answer | {"file": f"records-{number}-{part}.arrow"})
        _save(
            folder / answers[-1]["file"],
            records.schema,
            partition_by_user(records, "user", partitions),
        )
    return {"chunks": answers}


def _records(
    chunk: Rows, how: RecordColumns, usual_mark: UsualMark, witnesses: list[Witness]
) -> tuple[pa.RecordBatch, dict[str, Any]]:
    table = chunk.columns
    faults: Faults = {}
    if chunk.overfull:
        fault = {"count": len(chunk.overfull), "row": chunk.overfull[0]}
        faults["line(s) have more values than the header"] = fault
    times, own_witnesses, unmarked_hours = how.times(table, faults, witnesses)
    x, y = how.xy(table, usual_mark, faults)
    mark = how.decimal_mark or usual_mark
    ids = {"user": how.user} | ({"place": how.place} if how.place else {})
    columns = {key: plain_ids(column_of(table, name), mark) for key, name in ids.items()}
    records = pa.record_batch(columns | {"seconds": times.seconds, "x": x, "y": y})
    if all(values.null_count for values in table.columns):
        filled = reduce(pc.or_, (values.is_valid() for values in table.columns))
        records = records.filter(filled.combine_chunks())
    return records, {
        "rows": len(table),
        "timed": np.count_nonzero(np.isfinite(times.seconds)),
        "zone": str(times.zone or ""),
        "unmarked_hours": unmarked_hours,
        "faults": faults,
        "witnesses": own_witnesses,
    }


def _detect(
    folder: Path,
    partition: int,
    files: list[str],
    zone: str,
    metres_per_unit: float | None,
    web_mercator: bool,
    rules: dict[str, Any],
) -> dict[str, Any]:
    batches = []
    for name in files:
        with pa.OSFile(str(folder / name)) as file:
            batches.append(pa.ipc.open_file(file).get_batch(partition))

    def ids(name: str) -> Any:
        parts = [batch[name] for batch in batches]
        if len({part.type for part in parts}) > 1:
            parts = [part.cast(pa.string()) for part in parts]
        return to_ids(
            Column(pa.chunked_array([pa.concat_arrays(parts)]), f"The {name} column", Progress())
        )

    seconds, x, y = (
        pa.concat_arrays([batch[name] for batch in batches]).to_numpy()
        for name in ("seconds", "x", "y")
    )
    xy = np.column_stack([x, y])
    fixes = Fixes(
        ids("user"),
        Times(seconds, time_zone(zone)),
        from_web_mercator(xy) if web_mercator else xy,
        metres_per_unit,
        ids("place") if "place" in batches[0].schema.names else None,
    )
    batches.clear()
    del x, y, xy
    stays = find_stays(fixes, StayRules(**rules), Progress())
    columns = {name: pa.array(values) for name, values in stays.table.items()}
    text = {name: columns[name].cast(pa.string()) for name in ("user", "place", "activity")}
    table = pa.record_batch(columns | text | {"x": stays.xy[:, 0], "y": stays.xy[:, 1]})
    _save(folder / f"stays-{partition}.arrow", table.schema, [table])
    return {"file": f"stays-{partition}.arrow", "summary": stays.summary}


def _save(path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    draft = path.with_name(uuid.uuid4().hex)
    with pa.OSFile(str(draft), "wb") as file, pa.ipc.new_file(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    draft.replace(path)
