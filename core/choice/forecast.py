"""The probabilities and shares that a model gives, before and after a scenario."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..progress import Progress
from ..tables.names import folded
from .formula import Values
from .model import LogitModel
from .prediction import LogitPredictor
from .scenario import Change, parse_shares
from .sets import ChoiceSituations


@dataclass(frozen=True)
class Forecast:
    sets: ChoiceSituations
    changes: Sequence[Change]
    base: Floats
    probability: Floats
    """Under the scenario, if there is one."""
    offsets: Floats | None
    """What calibration added to each alternative's constant."""

    @property
    def mapped_field(self) -> str:
        """Of the zones: the change for the alternative that a scenario is about, or a share."""
        named = [name for change in self.changes for name in change.alternatives]
        shares = self.shares()
        size = shares["change"].abs() if self.changes else shares.share
        present = [n for n in self.sets.alternatives if folded(n) in map(folded, named[:1])]
        focus = present[0] if present else shares.alternative[size.round(9).idxmax()]
        return f"{'change' if self.changes else 'share'}_{focus}"

    def row_columns(self) -> dict[str, Floats]:
        after, before = self.sets.on_table(self.probability), self.sets.on_table(self.base)
        compared = {"base_probability": before, "change": after - before}
        return {"probability": after} | (compared if self.changes else {})

    def shares(self) -> pd.DataFrame:
        sets = self.sets
        table = pd.DataFrame({"alternative": sets.alternatives})
        table["share"] = sets.shares(self.probability)
        table["choices"] = table.share * sets.weights.sum()
        if self.changes:
            table["base_share"] = sets.shares(self.base)
            table["change"] = table.share - table.base_share
        if self.offsets is not None:
            table["calibration"] = self.offsets
        return table

    def zone_columns(self, zone: Integers, shown: Integers) -> dict[str, Floats]:
        """Shares in the zones `shown`, given each observation's. -1 is no zone, and has none."""
        sets, count, zone_count = self.sets, len(self.sets.alternatives), int(shown.max()) + 1
        zone = np.where(zone < 0, zone_count, zone)  # past the zones, but before the place -1
        cell, weights = zone[sets.owner] * count + sets.alternative, sets.weights[sets.owner]
        before, after = (
            np.bincount(cell, weights * p, (zone_count + 2) * count).reshape(-1, count)[shown]
            for p in (self.base, self.probability)
        )
        totals = after.sum(axis=1)
        totals[totals == 0] = np.nan
        columns = {"observations": np.bincount(zone, minlength=zone_count + 2)[shown]}
        measures = {"share": after} | ({"change": after - before} if self.changes else {})
        for prefix, amounts in measures.items():
            columns |= {
                f"{prefix}_{name}": amounts[:, place] / totals
                for place, name in enumerate(sets.alternatives)
            }
        return columns


def forecast(
    model: LogitModel,
    sets: ChoiceSituations,
    values: Values,
    changes: Sequence[Change],
    observed_shares: str,
    progress: Progress,
) -> Forecast:
    predictor, offsets = LogitPredictor(model, sets), None
    predictor.check_known(values)
    if observed_shares:
        sets.require_few_alternatives("calibration")
        given = parse_shares(observed_shares, sets.offered)
        shares = np.array([given.get(name, 0) for name in sets.alternatives])
        offsets = predictor.calibrate(values, shares, progress.part(0, 0.6))
    base = probability = predictor.probabilities(values, progress.part(0.6, 0.8), offsets)
    if changes:
        changed = dict(values)
        for change in changes:
            changed[change.field] = change.applied(model, sets, changed, values, progress)
        probability = predictor.probabilities(changed, progress.part(0.8, 1), offsets)
    return Forecast(sets, changes, base, probability, offsets)
