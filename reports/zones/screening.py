"""The report of variable screening."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...core.palette import BLUE, GREY
from ...core.zones.screening import Screening
from ..page import Report, p_text
from ..plots import bars
from .figures import colour_table

_STRONG = 0.7
_MOST_IN_MATRIX = 60


def screening_report(report: Report, result: Screening, aliases: Mapping[str, str]) -> None:
    table, matrix = result.table.rename(index=aliases), result.correlations
    report.headline(
        {
            "Variables": len(table),
            "Suggested": int(table.keep.sum()),
            "Largest VIF among those": table.vif_kept.max(),
            "Rows": len(result.variables),
            "Rows with every value": result.complete_rows,
        }
    )
    report.text(f"Suggested set: {', '.join(table.index[table.keep]) or 'none'}.")
    _collinearity(report, table, result.most_vif)
    if result.target is not None and table.r.notna().any():
        _target(report, table.dropna(subset="r"), aliases.get(result.target, result.target))
    if len(matrix) > 1:
        _correlations(report, matrix.rename(index=aliases, columns=aliases))


def _collinearity(report: Report, table: pd.DataFrame, most_vif: float) -> None:
    report.section("Collinearity")
    report.text(
        "The variance inflation factor (VIF) is 1 for a variable that the others do not predict "
        f"at all. The worst was dropped in turn until none was above {most_vif:g}."
    )
    shown = pd.DataFrame(
        {
            "VIF": table.vif,
            "VIF in the suggested set": table.vif_kept,
            "Verdict": ("Drop: " + table.reason.fillna("")).where(~table.keep, "Keep"),
        }
    )
    formats = dict.fromkeys(shown.columns[:2], ",.2f")
    report.table(shown.rename_axis("Variable"), "Variance inflation factors", formats)
    finite = table[np.isfinite(table.vif)].sort_values("vif", ascending=False, kind="stable")
    caption = "VIF among all variables, where it is finite; those to drop are grey"
    bars(report, finite.vif, caption, "VIF", colours=_colours(finite), spec=",.1f")


def _target(report: Report, table: pd.DataFrame, target: str) -> None:
    report.section(f"Association with {target}")
    table = table.sort_values("r", key=abs, ascending=False, kind="stable")
    caption = "Each variable by itself, with those to drop in grey"
    bars(report, table.r, caption, "r, η or V", colours=_colours(table), spec=".2f")
    shown = pd.DataFrame({"Measure": table.test, "Value": table.r, "p": p_text(table.p)})
    report.table(shown.rename_axis("Variable"), "Tests against the target", {"Value": ".3f"})
    report.text(
        "The tests take the rows as independent. Trips of one household, or neighbouring zones, "
        "are not, which makes p too small. A weak r does not rule out a curved relation."
    )


def _correlations(report: Report, matrix: pd.DataFrame) -> None:
    report.section("Correlations")
    lower = matrix.where(np.tri(len(matrix), k=-1, dtype=bool))
    caption = "Pearson's r; where categories take part, η or Cramér's V, which have no sign"
    if len(matrix) > _MOST_IN_MATRIX:
        caption += f" (first {_MOST_IN_MATRIX} variables)"
    shown = lower.iloc[:_MOST_IN_MATRIX, :_MOST_IN_MATRIX].iloc[1:, :-1]
    colour_table(report, shown, caption, reach=1, spec=".2f")
    rows, columns = np.nonzero(lower.abs().to_numpy() >= _STRONG)
    if len(rows):
        pairs = pd.DataFrame(
            {
                "Variable": matrix.index[columns],
                "With": matrix.index[rows],
                "Correlation": matrix.to_numpy()[rows, columns],
            }
        ).sort_values("Correlation", key=abs, ascending=False, kind="stable")
        report.table(pairs, f"Pairs at {_STRONG} or beyond", {"Correlation": ".3f"})


def _colours(table: pd.DataFrame) -> list[str]:
    return [BLUE if keep else GREY for keep in table.keep]
