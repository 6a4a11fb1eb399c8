"""Ids that stand for nobody, such as the card 0 of all cash fares."""

import re

import numpy as np
import pandas as pd

from ..arrays import Integers
from ..errors import listed
from ..progress import Progress

_FILLER = re.compile(r"(?i)[0-]+|9{3,}|-\d+|f{4,}|x+|\*+|\?+|n/?a|none")
_WORD_FOR_NOBODY = re.compile(r"(?i)unknown|anonymous|cash|ticket|no ?card")
_FEWEST_IDS = 20


def placeholders(ids: pd.Categorical, most_records: float = np.inf) -> Integers:
    """The codes of the ids with far more records than the others.

    `most_records` is what one person could make. Short of that, the id must look like a stand-in.
    """
    counts = np.bincount(ids.codes + 1, minlength=len(ids.categories) + 1)[1:]
    if len(counts) < _FEWEST_IDS:
        return np.flatnonzero(counts > 10 * most_records)
    usual, busiest = np.quantile(counts, (0.9, 0.99), method="lower")
    heavy = np.flatnonzero(counts > 3 * usual)
    names = [str(name) for name in ids.categories[heavy]]
    is_word = np.array([bool(_WORD_FOR_NOBODY.search(name)) for name in names], bool)
    is_filler = np.array([bool(_FILLER.fullmatch(name)) for name in names], bool)
    is_filler &= counts[heavy] > 3 * busiest  # somebody may really be number 0
    return heavy[is_word | is_filler | (counts[heavy] > most_records)]


def without_placeholders(
    ids: pd.Categorical, where: str, progress: Progress, most_records: float = np.inf
) -> pd.Categorical:
    """With the rows of placeholders as rows with no id."""
    names = ids.categories[placeholders(ids, most_records)]
    if names.empty:
        return ids
    kept = ids.remove_categories(names)
    progress.warn(
        f"{where}: {len(names):,} id(s) have far more rows than one person could make, so their "
        f"{kept.isna().sum() - ids.isna().sum():,} rows count as having none.",
        private=f"They are {listed(names)}.",
    )
    return kept
