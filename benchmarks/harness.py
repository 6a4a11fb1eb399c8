"""Times one job: ours through each way of calling it, and its peers, in one process."""

import ctypes
import gc
import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from qgis.core import QgsApplication

from ..core.progress import Progress
from ..framework.sample_files import write_dataset
from ..sample.datasets import Dataset
from . import calls

DATA = Path(os.environ.get("URBIMETRY_DATA", Path(__file__).resolve().parents[2] / "shared/data"))
_WAITING_SECONDS = 2
_SHORT_SECONDS, _LONG_SECONDS = 2, 20
_OTHER_WAYS: dict[str, Callable[[str, dict[str, Any]], object]] = {
    "model": calls.in_model,
    "batch": calls.in_batch,
    "qgis_process": calls.from_command_line,
}

Call = Callable[[], object]


class Skipped(Exception):
    """The job cannot run on this machine, or at this scale."""


@dataclass
class Row:
    label: str
    seconds: float
    first_seconds: float
    megabytes: float
    """The peak above what the process held before."""
    peers: dict[str, float]
    goal: float
    other_ways: dict[str, float] = field(default_factory=dict)
    note: str = ""
    most_seconds: float | None = None
    """A goal in time, where there is no peer."""
    cancel_seconds: float | None = None


@dataclass
class Bench:
    folder: Path
    scale: float
    """1 as a rule, and 10 to show how time and memory grow. Multiply input sizes by it."""
    every_way: bool
    rows: list[Row] = field(default_factory=list)

    def data(self, name: str) -> str:
        """A file of the real public data."""
        if not DATA.is_dir():
            raise Skipped(f"the public data are not at {DATA}")
        return str(DATA / name)

    def only_at_its_own_size(self) -> None:
        if self.scale != 1:
            raise Skipped("its data have one size")

    def path(self, name: str) -> str:
        return str(self.folder / name)

    def save(self, name: str, dataset: Dataset) -> str:
        write_dataset(dataset, self.folder / name, Progress())
        return self.path(name)

    def tool(
        self,
        label: str,
        tool: str,
        parameters: dict[str, Any],
        peers: Mapping[str, Call] | None = None,
        goal: float | None = None,
        cold: bool = False,
    ) -> Row:
        """Time a tool from file to file in each way of calling it, and its peers."""
        name = f"urbimetry:{tool}"
        algorithm = QgsApplication.processingRegistry().algorithmById(name)
        outputs = [output.name() for output in algorithm.destinationParameterDefinitions()]
        written = [Path(parameters[output]) for output in outputs if output in parameters]
        returned: list[Any] = []

        def into_new_files(way: Callable[[str, dict[str, Any]], object]) -> None:
            for file in filter(Path.is_file, written):
                file.unlink()
            returned.append(way(name, parameters))

        label = f"`{tool}`: {label}" if label else f"`{tool}`"
        row = self.call(label, partial(into_new_files, calls.from_script), peers, goal)
        row.cancel_seconds = min(returned)
        ways = _OTHER_WAYS | ({"cold": calls.for_the_first_time} if cold else {})
        if self.every_way:
            row.other_ways = {n: _timed(partial(into_new_files, way)) for n, way in ways.items()}
        return row

    def call(
        self,
        label: str,
        ours: Call,
        peers: Mapping[str, Call] | None = None,
        goal: float | None = None,
    ) -> Row:
        """Time any call. Peers are left out at a larger scale, where they would take hours."""
        gc.collect()
        pa.default_memory_pool().release_unused()  # or what an earlier row freed would not count
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = _megabytes("VmRSS")
        first = _timed(ours)
        peak = _megabytes("VmHWM") - before
        seconds = _best(ours, first)
        peers = peers if peers and self.scale == 1 else {}
        times = {name: _best(peer, _timed(peer)) for name, peer in peers.items()}
        users_wait = min(times.values(), default=0) > _WAITING_SECONDS
        self.rows.append(Row(label, seconds, first, peak, times, goal or (2 if users_wait else 1)))
        return self.rows[-1]


def _timed(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _best(call: Call, first: float) -> float:
    """Of one run if it is long, five if it is short, and otherwise two."""
    times = [first] if first > _LONG_SECONDS else [first, _timed(call)]
    times += [_timed(call) for _ in range(3) if min(times) < _SHORT_SECONDS]
    return min(times)


def _megabytes(entry: str) -> float:
    return int(re.findall(rf"{entry}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
