"""Runs the benchmark jobs, each in a process of its own, and prints a Markdown table."""

import argparse
import importlib
import os
import pkgutil
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..scripts.headless import start_qgis
from . import jobs
from .harness import Bench, Skipped
from .tables import as_markdown, header, record, table_of


def all_jobs() -> dict[str, Callable[[Bench], None]]:
    found: dict[str, Callable[[Bench], None]] = {}
    for module in pkgutil.iter_modules(jobs.__path__):
        members = vars(importlib.import_module(f"{jobs.__name__}.{module.name}"))
        found |= {
            n.removeprefix("bench_"): job for n, job in members.items() if n.startswith("bench_")
        }
    return found


def run_here(name: str, scale: float, every_way: bool) -> None:
    os.environ["GDAL_PAM_ENABLED"] = "NO"  # or QGIS leaves statistics beside the public rasters
    start_qgis()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), scale, every_way)
        try:
            all_jobs()[name](bench)
        except Skipped as reason:
            print(f"Skipped {name}: {reason}", file=sys.stderr)
    for row in bench.rows:
        print(as_markdown(row, table_of(name, scale)), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of: {', '.join(all_jobs())}")
    parser.add_argument(
        "--scale", type=float, default=1, help="multiply input sizes; peers run only at 1"
    )
    parser.add_argument("--quick", action="store_true", help="call each tool only from a script")
    parser.add_argument(
        "--record", action="store_true", help="write the rows to docs/benchmarks.md"
    )
    parser.add_argument(
        "--here", action="store_true", help="run in this process, as for a profiler"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - set(all_jobs()):
        parser.error(f"no job {', '.join(unknown)}; there are {', '.join(all_jobs())}")
    # Jobs named full_* take many minutes, so they run only by name.
    names = options.names or [name for name in all_jobs() if not name.startswith("full_")]
    if options.here:
        for name in names:
            run_here(name, options.scale, not options.quick)
        return 0

    failed, shown = False, ""
    for name in sorted(names, key=lambda name: table_of(name, options.scale)):
        if (table := table_of(name, options.scale)) != shown:
            print(header(shown := table), flush=True)
        command = [sys.executable, "-m", __package__, name, "--here", f"--scale={options.scale}"]
        job = subprocess.run(
            command + ["--quick"] * options.quick, stdout=subprocess.PIPE, text=True
        )
        rows = re.findall(r"(?m)^\| .* \|$", job.stdout)
        print("\n".join(rows), flush=True)
        failed |= job.returncode != 0
        if options.record and rows:
            record(name, table, rows)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
