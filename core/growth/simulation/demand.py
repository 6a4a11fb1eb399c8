"""How much land changes: from a count, a map, a table of totals or a Markov chain."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Integers, Mask
from ...errors import InputError
from ...progress import Progress
from ..cover import Scheme, cross_table


@dataclass(frozen=True)
class Quota:
    """So many cells of the source states turn into the target."""

    sources: list[int]
    target: int
    cells: int

    def may_take(self, states: Integers) -> Mask:
        found = np.zeros(states.shape, bool)
        for state in self.sources:
            found |= states == state
        return found


@dataclass(frozen=True)
class Supply:
    """The land of the start map, and what may become of it."""

    scheme: Scheme
    present: Integers
    """The cells of each state."""
    free: Integers
    """Those of them that are not restricted and have a potential."""
    allowed: Mask
    """By state of origin and of destination."""

    @classmethod
    def of(cls, scheme: Scheme, start: Integers, free: Mask, allowed: Mask) -> "Supply":
        by_freedom = cross_table(start, free.view(np.uint8), max(2, len(scheme)))[: len(scheme)]
        return cls(scheme, by_freedom.sum(axis=1), by_freedom[:, 1], allowed)

    def for_gain(self, cells: int) -> list[Quota]:
        """Urban growth, from whichever classes may give way."""
        target = self.scheme.targets[0]
        sources = [int(n) for n in np.flatnonzero(self.allowed[:, target]) if n != target]
        self._require(cells, int(self.free[sources].sum()), "to become urban")
        return [Quota(sources, target, cells)]

    def for_map(self, transitions: Integers, progress: Progress) -> list[Quota]:
        """The transitions seen between the start map and a later one."""
        moves = _off_diagonal(transitions)
        if self.scheme.urban or (
            not moves[~self.allowed].any() and (moves.sum(axis=1) <= self.free).all()
        ):
            return self._for_moves(moves)
        progress.warn(
            "The demand map holds transitions that are not allowed or find too little free "
            "land, so only its total of each class is met."
        )
        return self._for_net_change(moves.sum(axis=0) - moves.sum(axis=1), transitions)

    def for_markov(self, transitions: Integers, intervals: float) -> list[Quota]:
        """The past rates of transition, kept up for so many intervals of the same length."""
        stay = np.eye(len(self.scheme))
        gains = self.allowed & np.isin(np.arange(len(stay)), self.scheme.targets)
        rates = _off_diagonal(transitions * gains) / transitions.sum(axis=1, keepdims=True).clip(1)
        change = rates - np.diag(rates.sum(axis=1))
        # A matrix's fractional power can hold negative rates, so part of an interval is linear.
        whole, part = divmod(intervals, 1)
        chain = np.linalg.matrix_power(stay + change, int(whole)) @ (stay + part * change)
        moves = [_rounded(cells * row) for cells, row in zip(self.present, chain, strict=True)]
        return self._for_moves(_off_diagonal(np.array(moves) * self.allowed))

    def for_totals(
        self, totals: Mapping[int, int], transitions: Integers, progress: Progress
    ) -> list[Quota]:
        """Cells per state at the end. States not given share the rest as they do now."""
        if self.scheme.urban:
            target = self.scheme.targets[0]
            if totals.get(target, -1) < self.present[target]:
                raise InputError(
                    f"DEMAND_TABLE must give the urban classes at least the "
                    f"{self.present[target]:,} cells that they have: it holds totals, not gains."
                )
            if len(totals) > 1:
                progress.warn("With urban classes, only their total in DEMAND_TABLE is met.")
            return self.for_gain(int(totals[target] - self.present[target]))
        wanted = self.present.copy()
        wanted[list(totals)] = 0
        rest = self.present.sum() - sum(totals.values())
        if rest < 0 or (rest and not wanted.any()):
            raise InputError(
                f"DEMAND_TABLE adds up to {sum(totals.values()):,} cells, but the map has "
                f"{self.present.sum():,}. Correct it, or leave a class out to take the rest."
            )
        wanted = _rounded(wanted * (rest / max(int(wanted.sum()), 1)))
        wanted[list(totals)] = list(totals.values())
        return self._for_net_change(wanted - self.present, transitions)

    def _for_moves(self, moves: Integers) -> list[Quota]:
        if self.scheme.urban:
            return self.for_gain(int(moves[:, self.scheme.targets[0]].sum()))
        for name, cells, free in zip(self.scheme.names, moves.sum(axis=1), self.free, strict=True):
            self._require(cells, free, f"of {name.lower()} to change")
        quotas = [Quota([int(a)], int(b), int(moves[a, b])) for a, b in np.argwhere(moves)]
        return sorted(quotas, key=lambda quota: -quota.cells)

    def _for_net_change(self, net: Integers, transitions: Integers) -> list[Quota]:
        """The fewest changes that give these totals, by the transitions most seen before."""
        from scipy.optimize import linprog

        origins, ends = np.nonzero(self.allowed | np.eye(len(net), dtype=bool))
        rates = transitions / transitions.sum(axis=1, keepdims=True).clip(1)
        cost = np.where(origins == ends, 0, 1 - 0.4 * rates[origins, ends])
        states = np.arange(len(net))[:, None]
        plan = linprog(
            cost,
            A_eq=np.vstack([origins == states, ends == states]),
            b_eq=np.concatenate([self.free, self.free + net]),
            method="highs-ds",  # ends on a corner, where every amount is whole
        )
        if not plan.success:
            asked = zip(self.scheme.names, net, self.free, strict=True)
            raise InputError(
                "The demand cannot be met with the allowed transitions and the cells that are "
                f"free to change ({'; '.join(f'{n}: {c:+,}, {f:,} free' for n, c, f in asked)}). "
                "Ask for less, or allow more."
            )
        moves = np.zeros_like(transitions)
        moves[origins, ends] = plan.x.round()
        return self._for_moves(_off_diagonal(moves))

    @staticmethod
    def _require(cells: int, free: int, purpose: str) -> None:
        if cells > free:
            raise InputError(
                f"The demand is for {cells:,} cells {purpose}, but only {free:,} are free to "
                "(not restricted, allowed to change and with data). Ask for less, or restrict less."
            )


def _off_diagonal(matrix: Integers) -> Integers:
    return matrix - np.diag(np.diag(matrix))


def _rounded(amounts: Floats) -> Integers:
    """Whole numbers with the same sum."""
    return np.diff(np.cumsum(amounts).round(), prepend=0).astype(np.int64)
