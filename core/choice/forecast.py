"""The probabilities and shares that a model gives, before and after a scenario."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arguments import checked
from ..arrays import Array, Floats, Integers
from ..geometry.zone_lookup import zone_at, zone_of_id
from ..progress import Progress
from ..ranges import sums_by
from ..tables.frames import TableLike, as_optional_table, as_table
from ..tables.names import folded
from ..tables.table import Table
from ..threads import one_blas_thread
from ..tool_result import ToolResult
from .data.long_table import read_for_prediction
from .data.sets import ChoiceSituations
from .model import LogitModel
from .prediction import LogitPredictor
from .scenario import Change, parse_scenario, parse_shares


@dataclass(frozen=True, repr=False)
class Forecast(ToolResult):
    probabilities: pd.DataFrame
    """Each row's `probability` and, with a scenario, its `base_probability` and `change`."""
    shares: pd.DataFrame
    """Each `alternative`'s `share` and expected `choices`; with a scenario its `base_share` and
    `change`, and with observed shares the `calibration` that was added to its constant."""
    zones: pd.DataFrame | None
    """Each zone's `observations`, `share_<alternative>` and `change_<alternative>`."""
    observations: int
    changes: Sequence[Change]

    @property
    def mapped_field(self) -> str:
        """Of the zones: the change for the alternative that a scenario is about, or a share."""
        named, shares = [n for change in self.changes for n in change.alternatives], self.shares
        size = shares["change"].abs() if self.changes else shares.share
        present = [name for name in shares.alternative if folded(name) in map(folded, named[:1])]
        focus = present[0] if present else shares.alternative[size.round(9).idxmax()]
        return f"{'change' if self.changes else 'share'}_{focus}"


@one_blas_thread()
@checked
def apply_logit(
    choices: TableLike,
    model: LogitModel,
    zones: TableLike | None = None,
    *,
    scenario: str = "",
    observed_shares: str = "",
    zone_field: str | None = None,
    origin_field: str | None = None,
    observation_field: str | None = None,
    alternative_field: str | None = None,
    available_field: str | None = None,
    weight_field: str | None = None,
    progress: Progress | None = None,
) -> Forecast:
    """Predict choice probabilities and shares from a logit model, and what a scenario changes.

    A share is the weighted mean of the probabilities.

    Args:
        choices: A row per observation and alternative.
        model: `estimate_logit(...).model`, or `LogitModel.load(path)`.
        zones: Polygons to give the shares by.
        scenario: A change per line, as in "cost of transit x 0.8" or "time of car + 10%".
        observed_shares: As in "car = 60, transit = 40". The constants are first shifted so that
            the model gives these without the scenario.
        zone_field: The zones' id, to match by. Without it, observations are matched by position.
        origin_field: The zone id of the choices, if it has another name.
        observation_field: By default the field that the model was estimated with.
        alternative_field: The same.
        available_field: The same.
        weight_field: The same.

    Example:
        >>> from urbimetry.core.choice import estimate_logit
        >>> choices = pd.DataFrame({"observation": np.repeat([1, 2, 3, 4], 2)})
        >>> choices["alternative"], choices["cost"] = ["bus", "car"] * 4, [2, 3] * 4
        >>> choices["chosen"] = [1, 0, 1, 0, 1, 0, 0, 1]
        >>> model = estimate_logit(choices, variables=["cost"], constants=False).model
        >>> apply_logit(choices, model, scenario="cost of bus - 1").shares.round(2)
          alternative  share  choices  base_share  change
        0         bus    0.9      3.6        0.75    0.15
        1         car    0.1      0.4        0.25   -0.15
    """
    progress = progress or Progress.in_python()
    table, zones = (
        as_table(choices, "choices", progress),
        as_optional_table(zones, "zones", progress),
    )
    changes = parse_scenario(scenario, model)
    roles = {
        "observation": observation_field,
        "alternative": alternative_field,
        "available": available_field,
        "weight": weight_field,
    }
    sets, values = read_for_prediction(table, roles, model, changes)
    if zones is not None:
        sets.require_few_alternatives("a map by zone")
        first_rows = sets.rows[sets.starts[:-1]]
        if field := origin_field or zone_field:
            zone, shown = _zones_by_id(table, first_rows, field, zones, zone_field or field)
        else:
            zone, shown = _zones_by_position(table, first_rows, zones), np.arange(len(zones))

    predictor, offsets = LogitPredictor(model, sets), None
    predictor.check_known(values)
    if observed_shares:
        sets.require_few_alternatives("calibration")
        given = parse_shares(observed_shares, sets.offered)
        shares = np.array([given.get(name, 0) for name in sets.alternatives])
        offsets = predictor.calibrate(values, shares, progress.part(0, 0.6))
    probability, base = predictor.probabilities(values, progress.part(0.6, 0.8), offsets), None
    if changes:
        changed, base = dict(values), probability
        for change in changes:
            changed[change.field] = change.applied(model, sets, changed, values, progress)
        probability = predictor.probabilities(changed, progress.part(0.8, 1), offsets)

    return Forecast(
        table.per_row(_by_row(sets, probability, base)),
        _by_alternative(sets, probability, base, offsets),
        None if zones is None else zones.per_row(_by_zone(sets, probability, base, zone, shown)),
        len(sets),
        changes,
    )


def _zones_by_id(
    table: Table, rows: Integers, field: str, zones: Table, zone_field: str
) -> tuple[Integers, Integers]:
    """The zone of each of these rows, and of each row of `zones`. -1 is none."""
    ids, known = table.ids(field)[rows], zones.ids(zone_field)
    zone = zone_of_id(ids, known.categories, table.column(field), zones.name, "observations")
    table.progress.left_out(int(ids.isna().sum()), f"observations with no '{field}', from the map")
    return zone, known.codes


def _zones_by_position(table: Table, rows: Integers, zones: Table) -> Integers:
    located = table.geometry_of(rows)
    origins = located.geometry_ends()[0] or located
    zone = zone_at(zones.geometries(), origins.xy(), table.progress)
    if (zone < 0).all():
        raise table.error(f"no observation lies in '{zones.name}'. Check the CRS of each layer.")
    table.progress.left_out(int((zone < 0).sum()), "observations in no zone, from the map")
    return zone


def _by_row(sets: ChoiceSituations, probability: Floats, base: Floats | None) -> dict[str, Floats]:
    after = sets.on_table(probability)
    if base is None:
        return {"probability": after}
    before = sets.on_table(base)
    return {"probability": after, "base_probability": before, "change": after - before}


def _by_alternative(
    sets: ChoiceSituations, probability: Floats, base: Floats | None, offsets: Floats | None
) -> pd.DataFrame:
    table = pd.DataFrame({"alternative": sets.alternatives, "share": sets.shares(probability)})
    table["choices"] = table.share * sets.weights.sum()
    if base is not None:
        table["base_share"] = sets.shares(base)
        table["change"] = table.share - table.base_share
    if offsets is not None:
        table["calibration"] = offsets
    return table


def _by_zone(
    sets: ChoiceSituations,
    probability: Floats,
    base: Floats | None,
    zone: Integers,
    shown: Integers,
) -> dict[str, Array]:
    """Shares in the zones `shown`, given each observation's. -1 is no zone, and has none."""
    count, zone_count = len(sets.alternatives), int(shown.max()) + 1
    # Two more rows: one for the observations in no zone, and an empty one that -1 shows.
    zone, rows = np.where(zone < 0, zone_count, zone), zone_count + 2
    cell = zone[sets.observation_of] * count + sets.alternative

    def expected_choices(probabilities: Floats) -> Floats:
        amounts = sets.weights[sets.observation_of] * probabilities
        return sums_by(cell, amounts, rows * count).reshape(-1, count)[shown]

    measures = {"share": expected_choices(probability)}
    if base is not None:
        measures["change"] = measures["share"] - expected_choices(base)
    totals = measures["share"].sum(axis=1)
    totals[totals == 0] = np.nan
    columns: dict[str, Array] = {"observations": np.bincount(zone, minlength=rows)[shown]}
    for prefix, amounts in measures.items():
        for name, amount in zip(sets.alternatives, amounts.T, strict=True):
            columns[f"{prefix}_{name}"] = amount / totals
    return columns
