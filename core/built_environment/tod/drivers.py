"""What raises the potential of each candidate area."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from ...arrays import Floats
from ...learning.explanation.shap_values import shap_values
from ...learning.models.ensembles import Blend
from ...learning.models.links import Predictor
from ...learning.models.model import Model
from ...learning.models.networks import Network
from ...progress import Progress
from .areas import CandidateAreas
from .cells import TodCells

_DRIVERS = 3


def field_effects(
    areas: CandidateAreas, cells: TodCells, model: Model, progress: Progress
) -> pd.DataFrame:
    """For each area and field, how far the field moves the score of the area's best cell.

    A blend is explained part by part, as sampling the whole takes many times as long.
    """
    best = areas.members.drop_duplicates()
    x, whole = cells.learner.examples.x[best.index], model.predictor

    def effects_of(part: Predictor) -> Floats:
        if isinstance(part, Network):
            return logit_effects(part, x, cells.learner.inputs.mean(axis=0))
        return shap_values(replace(model, predictor=part), x, progress).values

    if isinstance(whole, Blend):
        values = whole.combine([effects_of(part) for part in whole.members])
    else:
        values = effects_of(whole)
    return pd.DataFrame(values, best.to_numpy(), model.names)


def logit_effects(logit: Network, x: Floats, mean_inputs: Floats) -> Floats:
    """SHAP values in log odds, scaled to add up to the change in probability from the mean cell."""
    encoding, slopes = logit.encoding, logit.weights[0][:, 0]
    owners = np.append(encoding.owners, encoding.flagged)
    terms = (encoding.apply(x) - mean_inputs) * slopes
    log_odds = terms @ (owners[:, None] == np.arange(x.shape[1]))
    base, change = mean_inputs @ slopes + logit.biases[0], log_odds.sum(axis=1, keepdims=True)
    return log_odds * (expit(base + change) - expit(base)) / np.where(change == 0, 1, change)


def with_drivers(areas: CandidateAreas, effects: pd.DataFrame) -> pd.DataFrame:
    """The areas' table, with the fields that raise each area most."""
    order = np.argsort(-effects.to_numpy(), axis=1, kind="stable")
    raising = np.take_along_axis(effects.to_numpy(), order, axis=1) > 0
    names = pd.DataFrame(effects.columns.to_numpy(object)[order]).where(raising)
    names = names.reindex(columns=range(_DRIVERS)).astype("string")
    return areas.table.join(names.rename(columns=lambda rank: f"driver_{rank + 1}"))
