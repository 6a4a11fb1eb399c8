"""Amounts cut into bands, at limits that are typed or that suit the values."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...errors import InputError

MINUTE_LIMITS = (10.0, 20, 30, 45, 60)
MOST_LIMITS = 100


def parse_limits(text: str) -> list[float]:
    """From "0.5, 1, 2", "0.5 1 2" or "0,5; 1; 2"."""
    bare = text.strip().strip(",;")
    if re.search(r"\d,\d{3}\b" if ";" in bare else r"\d,\d.*\s|\s.*\d,\d", bare[:2000]):
        raise InputError(
            f"The commas of '{text[:80]}' in BANDS could be read in two ways. Write it as "
            "0.5, 2, 1000."
        )
    parts = re.split(r"[\s,;]+", bare.replace(",", ".") if ";" in bare else bare)
    try:
        limits = [float(part) for part in parts]
    except ValueError:
        limits = [np.nan]
    if not np.isfinite(limits).all() or (np.diff(limits) <= 0).any() or len(parts) > MOST_LIMITS:
        raise InputError(
            f"'{text[:80]}' in BANDS is not a list of up to {MOST_LIMITS} rising numbers. Write "
            "it as 5, 10, 20."
        )
    return limits


def round_limits(values: Floats) -> list[float]:
    """Round numbers that part the values into about five bands of like size."""
    known = values[np.isfinite(values)]
    if not len(known):
        return [0.0]
    return sorted({float(f"{q:.2g}") for q in np.quantile(known, (0.2, 0.4, 0.6, 0.8))})


def distance_limits(values: Floats) -> list[float]:
    """1, 2, 5, 10 and so on over the usual distances, whatever their unit."""
    positive = values[values > 0]
    low, high = np.quantile(positive, (0.08, 0.97)) if len(positive) else (0, 0)
    steps = [float(f"{digit}e{power}") for power in range(-2, 7) for digit in (1, 2, 5)]
    return [step for step in steps if low <= step <= high] or round_limits(values)


def banded(values: Floats, limits: Sequence[float]) -> pd.Categorical:
    """Each band includes its upper limit."""
    text = [f"{limit:,}".removesuffix(".0") for limit in limits]
    between = [f"over {low} to {high}" for low, high in pairwise(text)]
    codes = np.where(np.isnan(values), -1, np.searchsorted(limits, values))
    return pd.Categorical.from_codes(
        codes, [f"up to {text[0]}", *between, f"over {text[-1]}"], ordered=True
    )
