"""Variance inflation factors, and dropping the worst variable in turn."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import reduce

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Integers
from ..errors import listed
from ..progress import Progress
from ..threads import slices, stream
from .association import is_categorical

_SMALL_PRODUCT = 200_000
_NUMBERS_PER_TASK = 250_000
_SINGULAR = 1e-10
"""An eigenvalue of the correlation matrix that is zero but for rounding."""
_TIE = 1e-8

ByName = dict[str, float]


def design_correlations(variables: pd.DataFrame, progress: Progress) -> tuple[Floats, list[str]]:
    """Among the numbers and a dummy for every category but one; and each column's variable."""
    columns: list[tuple[str, Array, int | None, float]] = []
    for name, values in variables.items():
        if is_categorical(values):
            codes: Integers = values.cat.codes.to_numpy()
            shares = np.bincount(codes) / len(codes)
            columns += [(name, codes, code, shares[code]) for code in np.flatnonzero(shares)[1:]]
        else:
            columns.append((name, values.to_numpy(), None, values.to_numpy().mean()))
    if not columns:
        return np.eye(0), []

    def products(part: slice) -> Floats:
        centred = np.empty((len(columns), part.stop - part.start))
        for row, (_, x, code, mean) in zip(centred, columns, strict=True):
            np.subtract(x[part] if code is None else x[part] == code, mean, row)
        # BLAS takes small products on one thread. Its own cost more than they save on a busy core.
        size = _SMALL_PRODUCT // len(columns) ** 2
        pieces = slices(centred.shape[1], size if size > 30 else centred.shape[1])
        return reduce(np.add, (centred[:, piece] @ centred[:, piece].T for piece in pieces))

    parts = slices(len(variables), _NUMBERS_PER_TASK // len(columns))
    total = reduce(np.add, stream(products, parts, progress))
    scale = np.sqrt(np.diag(total))
    return total / np.outer(scale, scale), [name for name, *_ in columns]


def drop_in_turn(
    matrix: Floats,
    variable_of: list[str],
    p: Mapping[str, float],
    most_vif: float,
    progress: Progress,
) -> tuple[ByName, ByName, dict[str, str]]:
    """The VIFs at first, those of the variables that are left, and why each other one went."""
    vifs, ranks, partners = _vifs(matrix, variable_of)
    first = vifs
    dropped: dict[str, str] = {}
    while max(vifs.values(), default=0) > most_vif * (1 + _TIE):
        progress.advance(len(dropped) / len(first))
        # Of those equally bad, the one that says least about the target goes, or else the last.
        bar = max(ranks.values()) * (1 - _TIE)
        tied = [name for name in reversed(ranks) if ranks[name] >= bar]
        worst = max(tied, key=lambda name: float(f"{p[name]:.6g}"))
        dropped[worst] = (
            f"perfectly collinear with {listed(partners[worst], 10)}"
            if worst in partners
            else f"VIF {vifs[worst]:,.1f}, the worst at step {len(dropped) + 1}"
        )
        kept = [index for index, name in enumerate(variable_of) if name != worst]
        matrix, variable_of = matrix[np.ix_(kept, kept)], [variable_of[index] for index in kept]
        vifs, ranks, partners = _vifs(matrix, variable_of)
    return first, vifs, dropped


def _vifs(matrix: Floats, variable_of: list[str]) -> tuple[ByName, ByName, dict[str, list[str]]]:
    """Each variable's VIF, how bad the worst are, and the others that fix an infinite one.

    For m dummies it is the m-th root of the generalised VIF, which is on the same scale.
    Infinite VIFs rank as they would with a trace of noise, so a total goes before its parts.
    """
    inverse, dependence = _inverse(matrix)
    involved = dependence.diagonal() > _SINGULAR
    vifs, ranks, partners, start = {}, {}, {}, 0
    for name, size in Counter(variable_of).items():
        own, start = slice(start, start + size), start + size
        if involved[own].any():
            linked = np.flatnonzero((dependence[own] > _TIE).any(axis=0) & involved)
            partners[name] = list(
                dict.fromkeys(variable_of[n] for n in linked if variable_of[n] != name)
            )
            vifs[name], ranks[name] = np.inf, float(dependence.diagonal()[own].sum())
        elif size == 1:
            vifs[name] = inverse[own.start, own.start]
        else:
            vifs[name] = np.exp(np.linalg.slogdet(matrix[own, own] @ inverse[own, own])[1] / size)
    return vifs, ranks or vifs, partners


def _inverse(matrix: Floats) -> tuple[Floats, Floats]:
    """The pseudo-inverse, and how much each two columns share in an exact relation."""
    with suppress(np.linalg.LinAlgError):  # eigenvectors take far longer, and are seldom needed
        inverse = np.linalg.inv(matrix)
        if np.abs(inverse).sum() < 1 / _SINGULAR:
            return inverse, np.zeros_like(matrix)
    eigenvalues, vectors = np.linalg.eigh(matrix)
    real, null = vectors[:, eigenvalues > _SINGULAR], vectors[:, eigenvalues <= _SINGULAR]
    return (real / eigenvalues[eigenvalues > _SINGULAR]) @ real.T, np.abs(null @ null.T)
