"""The benchmarks' rows as Markdown, and their place in the manual."""

from collections.abc import Callable
from pathlib import Path

from .harness import Row

_PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"


def _seconds(value: float | None) -> str:
    return "" if value is None else f"{value:.2f} s" if value < 10 else f"{value:,.0f} s"


def _ratio(row: Row) -> float | None:
    return min(row.peers.values()) / row.seconds if row.peers else None


def _goal(row: Row) -> str:
    if row.most_seconds:
        goal, missed = f"{row.most_seconds:g} s", row.seconds > row.most_seconds
    elif (ratio := _ratio(row)) is not None:
        goal, missed = f"{row.goal:g}x", ratio < row.goal
    else:
        return ""
    return f"{goal}, **missed**" if missed else goal


_CELLS: dict[str, Callable[[Row], str]] = {
    "Job": lambda row: row.label,
    "Warm": lambda row: _seconds(row.seconds),
    "First": lambda row: _seconds(row.first_seconds),
    "Model": lambda row: _seconds(row.other_ways.get("model")),
    "Batch": lambda row: _seconds(row.other_ways.get("batch")),
    "`qgis_process`": lambda row: _seconds(row.other_ways.get("qgis_process")),
    "Cold": lambda row: _seconds(row.other_ways.get("cold")),
    "Cancel": lambda row: _seconds(row.cancel_seconds),
    "Memory": lambda row: f"{row.megabytes:,.0f} MB",
    "Peers": lambda row: "; ".join(f"{n} {_seconds(time)}" for n, time in row.peers.items()),
    "Ratio": lambda row: f"{_ratio(row):.1f}x" if row.peers else "",
    "Goal": _goal,
    "Note": lambda row: row.note,
}
_WAYS = ("Model", "Batch", "`qgis_process`")
_COLUMNS = {
    "city": ("Job", "Warm", *_WAYS, "Cold", "Memory", "Goal"),
    "usual": ("Job", "Warm", "First", *_WAYS, "Memory", "Peers", "Ratio", "Goal", "Note"),
    "scaled": ("Job", "Warm", "First", "Cancel", "Memory", "Note"),
}


def table_of(job: str, scale: float) -> str:
    return "city" if job == "sample_city" else "usual" if scale == 1 else "scaled"


def header(table: str) -> str:
    rules = ("---" if name in ("Job", "Peers", "Note") else "--:" for name in _COLUMNS[table])
    return f"| {' | '.join(_COLUMNS[table])} |\n|{'|'.join(rules)}|"


def as_markdown(row: Row, table: str) -> str:
    return f"| {' | '.join(_CELLS[name](row) for name in _COLUMNS[table])} |"


def record(job: str, table: str, rows: list[str]) -> None:
    """Replace this job's rows in the table, which a comment marks in the page."""
    tag = f"<!-- {job} -->"
    lines = _PAGE.read_text(encoding="utf-8").splitlines()
    start = lines.index(f"<!-- table {table} -->") + 2
    end = next((n for n in range(start, len(lines)) if not lines[n].startswith("|")), len(lines))
    kept = [line for line in lines[start + 2 : end] if tag not in line]
    kept += [f"| {tag}{row[2:]}" for row in rows]
    lines[start:end] = [header(table), *sorted(kept, key=lambda line: line.split()[2])]
    _PAGE.write_text("\n".join(lines) + "\n", encoding="utf-8")
