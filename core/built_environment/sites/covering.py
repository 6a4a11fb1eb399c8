"""The maximal covering problem with a least spacing: greedy choice, then local search."""

from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...arrays import Floats, Integers, Mask
from ...geometry.pair_limits import sample_of
from ...progress import Progress
from ...threads import in_parallel, slices

_WHOLE_VALUE = 2.0**40
"""Values are whole numbers with this sum, so that gains stay exact however often they change."""
_BARRED = 4 * _WHOLE_VALUE
_PAIRS_PER_TASK = 1_000_000
_CACHE_BYTES = 200_000_000
_SEARCH_EFFORT = 3_000_000
"""Rounds times the cost of one, in pairs of a cell and a candidate."""
_FEWEST_ROUNDS, _LEAST_COST = 20, 5000
_SHORTLIST_PER_SITE = 20
_TOLERATED_LOSS = 0.25
"""Of the mean gain of a site."""


class _Surroundings(NamedTuple):
    """Of one site."""

    cells: Integers
    """Those that it covers."""
    rivals: Integers
    """The candidates that may cover some of them too."""
    covers: Mask
    """By cell and rival."""
    too_near: Integers


class _Cover:
    """Chosen sites, and what each candidate would add to them."""

    def __init__(
        self, xy: Floats, gains: Floats, cells: KDTree, values: Floats, radii: tuple[float, float]
    ) -> None:
        self.xy, self.sites, self.total = xy, list[int](), 0.0
        self.gains = gains.copy()
        """Below zero for a candidate that is too near a site."""
        self._candidates, self._cells, self._values = KDTree(xy), cells, values
        self.distance, self.spacing = radii
        self._times_covered = np.zeros(cells.n, int)
        self._cache: dict[int, _Surroundings] = {}

    def add(self, site: int) -> None:
        self.sites.append(site)
        self._change(site, 1)

    def remove(self, site: int) -> None:
        self.sites.remove(site)
        self._change(site, -1)

    def become(self, sites: list[int]) -> None:
        for site in [each for each in self.sites if each not in sites]:
            self.remove(site)
        for site in [each for each in sites if each not in self.sites]:
            self.add(site)

    def fill(self, count: int) -> None:
        while len(self.sites) < count and self.gains[best := int(self.gains.argmax())] > 0:
            self.add(best)

    def loss(self, site: int) -> float:
        """What it alone covers."""
        cells = self.around(site).cells
        return float(self._values[cells] @ (self._times_covered[cells] == 1))

    def sites_near(self, candidate: int, metres: float) -> list[int]:
        gaps = np.hypot(*(self.xy[self.sites] - self.xy[candidate]).T)
        return [site for site, gap in zip(self.sites, gaps, strict=True) if gap <= metres]

    def around(self, site: int) -> _Surroundings:
        if site not in self._cache:
            cells, rivals, too_near = (
                np.array(tree.query_ball_point(self.xy[site], metres), int)
                for tree, metres in (
                    (self._cells, self.distance),
                    (self._candidates, 2 * self.distance),
                    (self._candidates, self.spacing),
                )
            )
            covers = cdist(self._cells.data[cells], self.xy[rivals]) <= self.distance
            if len(self._cache) * covers.nbytes > _CACHE_BYTES:
                self._cache.clear()
            self._cache[site] = _Surroundings(cells, rivals, covers, too_near)
        return self._cache[site]

    def _change(self, site: int, step: int) -> None:
        cells, rivals, covers, too_near = self.around(site)
        before = self._times_covered[cells]
        self._times_covered[cells] = before + step
        flipped = before == (step < 0)
        values = self._values[cells[flipped]]
        self.total += step * values.sum()
        self.gains[rivals] -= step * np.einsum("c,cr->r", values, covers[flipped])
        self.gains[too_near] -= step * _BARRED


def best_sites(
    candidates: Floats,
    cells: Floats,
    values: Floats,
    count: int,
    distance: float,
    spacing: float,
    progress: Progress,
) -> Integers:
    """Up to `count` candidates, over `spacing` apart, with the most value within `distance`."""
    if not len(candidates):
        return np.zeros(0, int)
    tree, values = KDTree(cells), np.ceil(values / values.sum() * _WHOLE_VALUE)
    gains, spreads = _alone(candidates, tree, values, distance, progress.part(0, 0.5))
    # Best first, so that of equals the one most central to its cells wins.
    order = np.lexsort((spreads.round(1), -gains))[: np.count_nonzero(gains)]
    if not len(order):
        return order
    cover = _Cover(candidates[order], gains[order], tree, values, (distance, spacing))
    for size in range(1, count + 1):
        progress.check()
        cover.fill(size)
    _improve(cover, list(cover.sites), count, progress)
    _search(cover, count, progress.part(0.5, 1))
    return order[cover.sites]


def _alone(
    candidates: Floats, cells: KDTree, values: Floats, distance: float, progress: Progress
) -> tuple[Floats, Floats]:
    """The value that each candidate covers, and its mean distance."""

    def sums(part: slice) -> Floats:
        own = KDTree(candidates[part])
        pairs = own.sparse_distance_matrix(cells, distance, output_type="ndarray")
        weights = values[pairs["j"]]
        return np.array(
            [np.bincount(pairs["i"], w, own.n) for w in (weights, weights * pairs["v"])]
        )

    most = cells.query_ball_point(sample_of(candidates)[0], distance, return_length=True).max()
    parts = slices(len(candidates), 1 + _PAIRS_PER_TASK // max(most, 10))
    gains, moments = np.hstack(in_parallel(sums, parts, progress))
    return gains, moments / np.maximum(gains, 1)


def _improve(cover: _Cover, doubtful: list[int], count: int, progress: Progress) -> None:
    """Swap each of these sites for the best candidate, then the neighbours of any that moved."""
    while doubtful:
        progress.check()
        site, before = doubtful.pop(), cover.total
        cover.remove(site)
        cover.fill(len(cover.sites) + 1)
        if cover.total > before:
            cover.fill(count)
            near = (cover.sites_near(each, _influence(cover)) for each in (site, cover.sites[-1]))
            doubtful = list(dict.fromkeys([*doubtful, *chain(*near)]))
        doubtful = [each for each in doubtful if each in cover.sites]


def _search(cover: _Cover, count: int, progress: Progress) -> None:
    """Swaps stop where two sites would have to move at once. So each round forces a promising
    candidate in, chooses afresh around it, and goes on from there if it is near the best yet."""
    rng = np.random.default_rng(1)
    cost = max(cover.around(0).covers.size / 10, len(cover.xy) / 10, _LEAST_COST)
    rounds = max(int(_SEARCH_EFFORT / cost), _FEWEST_ROUNDS)
    best, most = list(cover.sites), cover.total
    for done in range(rounds):
        progress.advance(done / rounds)
        sites = list(cover.sites)
        forced = _promising(cover, count, rng)
        for site in cover.sites_near(forced, rng.uniform(cover.spacing, _influence(cover))):
            cover.remove(site)
        cover.add(forced)
        if len(cover.sites) > count:
            cover.remove(min(cover.sites[:-1], key=cover.loss))
        cover.fill(count)
        _improve(cover, cover.sites_near(forced, _influence(cover))[::-1], count, progress)
        if cover.total > most:
            best, most = list(cover.sites), cover.total
        elif cover.total < most * (1 - _TOLERATED_LOSS / len(best)):
            cover.become(sites)
    cover.become(best)


def _promising(cover: _Cover, count: int, rng: np.random.Generator) -> int:
    """One beside a chosen site, or one that covers much by itself."""
    if rng.random() < 0.5:
        return int(rng.choice(cover.around(int(rng.choice(cover.sites))).rivals))
    shortlist = min(len(cover.xy), count * max(_SHORTLIST_PER_SITE, len(cover.around(0).rivals)))
    return int(shortlist * rng.random() ** 2)


def _influence(cover: _Cover) -> float:
    """The metres within which one site affects another."""
    return max(2 * cover.distance, 1.5 * cover.spacing)
