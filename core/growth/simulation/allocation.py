"""The cellular automaton: which cells change, and in what order, until demand is met."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...arrays import Array, Floats, Integers, Mask
from ...errors import InputError
from ...grid import NO_CLASS, ClassGrid
from ...progress import Progress
from ..cover import NEIGHBOURHOOD, Scheme, neighbour_count
from .demand import Quota

Potential = Callable[[Integers, int, Progress], Floats]
"""For a map of states and a target state, how likely each cell is to turn into it."""

MOST_CELL_STEPS = 30_000_000_000
_MOST_ROUNDS = 20
_TINY = np.float32(1e-9)


@dataclass(frozen=True)
class AllocationRules:
    steps: int = 1
    """How often the potential is worked out anew from the changed map."""
    threshold: float | None = None
    """None ranks the cells by potential alone."""
    disturbance: float = 1.0
    new_patches: float = 0.0
    """The least share of each quota that lies away from land of its target state."""


@dataclass(frozen=True)
class GrowthRun:
    states: Integers
    cells: Integers
    """The changed cells, as indices in the flattened grid."""
    moments: Floats
    """When each changed: above 0, and 1 at the end of the period."""
    forced: int
    """Cells taken from below the threshold or, by the ranked rule, with a potential of 0."""

    def land_cover(self, start: ClassGrid, scheme: Scheme) -> Integers:
        """Raster values, with the type's largest for nodata. Old urban land keeps its class."""
        values = (*start.values, *scheme.values)
        kind = np.uint8 if 0 <= min(values) <= max(values) < NO_CLASS else np.int32
        lookup = np.full(NO_CLASS + 1, np.iinfo(kind).max, kind)
        lookup[: len(start.values)] = start.values
        cover: Array = lookup[start.codes]
        cover.ravel()[self.cells] = np.array(scheme.values)[self.states.ravel()[self.cells]]
        return cover

    def years(self, first: float, last: float) -> Floats:
        """NaN where a cell did not change."""
        years = np.full(self.states.shape, np.nan, np.float32)
        years.ravel()[self.cells] = np.ceil((first + self.moments * (last - first)).round(9))
        return years

    def shares(self, changes: Integers, runs: int) -> Floats:
        return np.where(self.states == NO_CLASS, np.float32(np.nan), changes / np.float32(runs))


@dataclass(frozen=True)
class Automaton:
    start: Integers
    free: Mask
    quotas: Sequence[Quota]
    potential: Potential
    rules: AllocationRules = field(default_factory=AllocationRules)

    def simulate(self, runs: int, seed: int, progress: Progress) -> tuple[GrowthRun, Integers]:
        """The first run, and in how many runs each cell changed.

        Under the ranked rule the first run is the best guess, and the others are draws.
        """
        if (work := self.start.size * self.rules.steps * runs) > MOST_CELL_STEPS:
            raise InputError(
                f"{runs:,} runs of {self.rules.steps} steps on {self.start.size:,} cells make "
                f"{work:,} cell steps; the limit is {MOST_CELL_STEPS:,}. Lower RUNS or STEPS."
            )
        # All runs share the potential of the start map, so the first has more to do.
        shared: dict[int, Floats] = {}
        costs = np.cumsum([0, self.rules.steps, *[self.rules.steps - 0.9] * (runs - 1)])
        changes = np.zeros(self.start.shape, np.uint16)
        for number in range(runs):
            stretch = progress.part(*costs[number : number + 2] / costs[-1])
            run = self._run(np.random.default_rng([seed, number]), number > 0, shared, stretch)
            changes.ravel()[run.cells] += 1
            if number == 0:
                first = run
        if first.forced:
            why = "from below the threshold"
            if self.rules.threshold is None:
                why = "by lot from land with a potential of 0, which RESTRICTED would spare"
            progress.warn(
                f"To meet the demand, {first.forced:,} of the {len(first.cells):,} changed cells "
                f"were taken {why}."
            )
        return first, changes

    def _run(
        self, rng: np.random.Generator, draw: bool, shared: dict[int, Floats], progress: Progress
    ) -> GrowthRun:
        states, free, steps = self.start.copy(), self.free.copy(), self.rules.steps
        cells: list[Integers] = [np.empty(0, np.int64)]
        moments, forced = [np.empty(0)], 0
        for step in range(steps):
            before, potentials = states.copy(), {} if step else shared
            for number, quota in enumerate(self.quotas):
                done, due = quota.cells * step // steps, quota.cells * (step + 1) // steps
                if due == done:
                    continue
                turn = step * len(self.quotas) + number + np.arange(2)
                stretch = progress.part(*turn / (steps * len(self.quotas)))
                if quota.target not in potentials:
                    potentials[quota.target] = self.potential(before, quota.target, stretch)
                candidates = np.flatnonzero(free & quota.may_take(states))
                probabilities = potentials[quota.target].ravel()[candidates]
                selection = _Selection(
                    states, quota.target, candidates, probabilities, due - done, rng
                )
                if self.rules.threshold is None:
                    forced += selection.by_rank(self.rules, draw)
                else:
                    forced += selection.by_threshold(self.rules.threshold, self.rules, stretch)
                cells.append(selection.taken)
                free.ravel()[cells[-1]] = False
                moments.append(np.arange(done + 1, due + 1) / quota.cells)
                stretch.advance(1)
        return GrowthRun(states, np.concatenate(cells), np.concatenate(moments), forced)


@dataclass
class _Selection:
    """Turns `count` of the cells at `candidates` into the target, and lists them in `taken`."""

    states: Integers
    target: int
    candidates: Integers
    probabilities: Floats
    count: int
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self._order = np.empty(0, np.int64)

    @property
    def taken(self) -> Integers:
        return self.candidates[self._order]

    def by_rank(self, rules: AllocationRules, draw: bool) -> int:
        """Returns how many cells with no potential had to be taken."""
        scores = self.probabilities
        if draw:  # the best of these are a draw with probability in proportion to the potential
            scores = (scores + _TINY) / (self._exponential() + _TINY)
        self._take(scores, round((1 - rules.new_patches) * self.count))
        if rules.new_patches:
            self._finish_with_new_patches(scores)
            self._order = self._order[np.argsort(-scores[self._order], kind="stable")]
        return int(np.count_nonzero(self.probabilities[self._order] == 0))

    def by_threshold(self, threshold: float, rules: AllocationRules, progress: Progress) -> int:
        """Returns how many cells had to be taken from below the threshold."""
        # The threshold is meant for a balanced sample, where the average cell has even odds.
        mean = np.float32(self.probabilities.mean(dtype=float))
        weighted = self.probabilities * (1 - mean)
        probabilities = weighted / (weighted + (1 - self.probabilities) * mean + _TINY)
        below, due = 0, round((1 - rules.new_patches) * self.count)
        while left := due - len(self._order):
            progress.check()
            density = self._neighbours() / np.float32(NEIGHBOURHOOD**2 - 1)
            disturbance = 1 + self._exponential() ** np.float32(rules.disturbance)
            combined = probabilities * (density + _TINY) * disturbance
            combined[self._order] = -1
            passing = min(int((combined > threshold).sum()), left)
            count = min(max(passing, -(-due // _MOST_ROUNDS)), left)
            self._take(combined, count)
            below += count - passing
        self._finish_with_new_patches(probabilities)
        return below

    def _finish_with_new_patches(self, scores: Floats) -> None:
        """Last, so that the other growth does not swallow them."""
        if left := self.count - len(self._order):
            apart = self._neighbours() == 0
            apart[self._order] = False
            self._take(np.where(apart, scores, -np.inf), min(left, int(apart.sum())))
            self._take(scores, self.count - len(self._order))

    def _take(self, scores: Floats, count: int) -> None:
        """The best cells not yet taken, best first. Ties are broken at random."""
        if not count:
            return
        if len(self._order):
            scores = scores.copy()
            scores[self._order] = -np.inf
        better, tied = highest(scores, count, self.rng)
        self.states.ravel()[self.candidates[np.append(better, tied)]] = self.target
        better = self.rng.permutation(better)
        self._order = np.concatenate([self._order, better[np.argsort(-scores[better])], tied])

    def _neighbours(self) -> Integers:
        return neighbour_count(self.states == self.target).ravel()[self.candidates]

    def _exponential(self) -> Floats:
        """-ln γ, for γ drawn evenly between 0 and 1."""
        return self.rng.standard_exponential(len(self.candidates), np.float32)


def as_probabilities(scores: Floats) -> Floats:
    """Scores on another scale, such as 0 to 100, are brought between 0 and 1. Unknown is 0."""
    low, high = min(float(np.nanmin(scores)), 0), max(float(np.nanmax(scores)), 1)
    return np.fmax(scores if (low, high) == (0, 1) else (scores - low) / (high - low), 0)


def highest(scores: Floats, count: int, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """The indices of so many scores: those above the last, and a draw of those tied with it."""
    last = np.partition(scores, -count)[-count]
    better, tied = np.flatnonzero(scores > last), np.flatnonzero(scores == last)
    return better, rng.choice(tied, count - len(better), replace=False)
