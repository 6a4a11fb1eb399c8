"""Where each stage ended, by the first rule that applies.

Every rule weighs the stops that lie ahead and chooses one. Its confidence is that stop's
share of all the weight, some of which each rule keeps back for its being wrong altogether.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import gammaln

from ...arrays import Floats, Integers, Mask
from ...networks.transit.network import TransitNetwork
from ...progress import Progress
from ...ranges import (
    argmin_by_group,
    batches,
    expand_ranges,
    group_bounds,
    group_starts,
    take_or_fill,
)
from ...threads import in_parallel
from .boarding import OBSERVED, Boardings

RULES = ("tap-out", "next boarding", "first boarding", "usual stop", "similar rides", "Poisson")
TAP_OUT, NEXT_BOARDING, FIRST_BOARDING, USUAL_STOP, SIMILAR_RIDES, POISSON = range(len(RULES))
LastResort = Literal["similar", "poisson", "none"]

_WALK_DECAY = 150.0
_EVEN_ODDS_WALK = 500.0
"""At this walk, a stop is as likely wrong as right."""
_CLOCK_SLACK = 120.0
_ENOUGH_RIDES = 30
_LINE_PRIOR_RIDES = 5.0
_FAR_DECAY = 1000.0

Likelihood = Callable[[Integers, Integers, Integers], Floats]
"""The weights for arrays of stages, their boarding calls and the calls that lie ahead."""


@dataclass(frozen=True)
class AlightingRules:
    walk: float
    last_resort: LastResort
    stop_distance: float


class Alighting:
    """Fills `board` and `alight` (rows of the calls, or -1), `rule` and `confidence`."""

    def __init__(
        self,
        stages: pd.DataFrame,
        boardings: Boardings,
        network: TransitNetwork,
        progress: Progress,
    ) -> None:
        self._stages, self._calls, self._progress = stages, boardings.calls, progress
        calls, count = boardings.calls, len(stages)
        self._option_stage, self._option = boardings.options[["stage", "call"]].to_numpy().T
        self._stop, self._stop_xy = calls.stop.to_numpy(), network.xy
        self._area_of_stop = network.stop_areas
        self._stop_area = self._area_of_stop[self._stop]
        self._onward, self._end = calls.onward.to_numpy(), calls.end.to_numpy()
        self._drop_off = calls.drop_off.to_numpy()
        self._observed = calls.arrival.where(calls.source == OBSERVED).to_numpy()
        self._card, self._line = (stages[n].to_numpy(np.int64) for n in ("card", "line"))

        self.board, self.alight, self.rule = np.full((3, count), -1)
        self.confidence = np.full(count, np.nan)
        self.board[self._option_stage[::-1]] = self._option[::-1]
        self._boarded = self.board >= 0
        own = stages[["x", "y"]].to_numpy()
        xy = np.where(self._boarded[:, None], network.xy[self._stop[self.board]], own)
        first, end = group_bounds(group_starts(self._card, stages.day.to_numpy()))
        following = np.arange(count) + 1
        self._is_last = following == end
        self._next_seconds = take_or_fill(
            stages.seconds.to_numpy(), np.where(self._is_last, -1, following)
        )
        self._target = take_or_fill(
            xy, np.where(self._is_last, np.where(end - first > 1, first, -1), following)
        )

    def infer(self, rules: AlightingRules, *, use_exits: bool = True) -> pd.DataFrame:
        if use_exits:
            self._tap_outs(rules.stop_distance)
        error_weight = np.exp(-_EVEN_ODDS_WALK / _WALK_DECAY)
        self._apply(NEXT_BOARDING, ~self._is_last, self._near_target(rules.walk), error_weight)
        self._apply(FIRST_BOARDING, self._is_last, self._near_target(rules.walk), error_weight)
        known, everyone = self.alight >= 0, np.ones(len(self.rule), bool)
        self._apply(USUAL_STOP, everyone, self._card_habits(known), 1.0)
        if rules.last_resort == "similar":
            rides = np.bincount(self._line[known], minlength=self._line.max() + 1)
            no_order = self._calls.metres.isna().to_numpy()[self.board]
            enough = (rides[self._line] >= _ENOUGH_RIDES) | no_order
            self._apply(SIMILAR_RIDES, enough, self._line_habits(known), 0.0)
        if rules.last_resort != "none":
            self._apply(POISSON, everyone, self._poisson(known), 0.0)
        columns = {name: getattr(self, name) for name in ("board", "alight", "rule", "confidence")}
        return pd.DataFrame(columns, self._stages.index)

    def _apply(self, rule: int, chosen: Mask, likelihood: Likelihood, error_weight: float) -> None:
        open_options = (chosen & (self.rule < 0))[self._option_stage]
        stages, boards = self._option_stage[open_options], self._option[open_options]
        ahead = self._end[boards] - self._onward[boards]
        edges = np.append(np.flatnonzero(group_starts(stages)), len(stages))

        def decide(batch: slice) -> None:
            part = slice(edges[batch.start], edges[batch.stop])
            option, call = expand_ranges(self._onward[boards[part]], ahead[part])
            stage, board = stages[part][option], boards[part][option]
            possible = self._stop[call] != self._stop[board]
            possible &= self._drop_off[call] | (rule == TAP_OUT)
            possible &= ~(self._observed[call] > self._next_seconds[stage] + _CLOCK_SLACK)
            weight = np.where(possible, likelihood(stage, board, call), 0)
            kept = weight > 0
            stage, board, call, weight = stage[kept], board[kept], call[kept], weight[kept]
            best, owner = argmin_by_group(-weight, stage), np.cumsum(group_starts(stage)) - 1
            if rule == SIMILAR_RIDES:
                best = _proportional_choice(weight, owner, stage[best])
            agrees = self._stop_area[call] == self._stop_area[call[best]][owner]
            won = stage[best]
            self.board[won], self.alight[won], self.rule[won] = board[best], call[best], rule
            total = np.bincount(owner, weight) + error_weight * np.bincount(owner, agrees)
            self.confidence[won] = np.bincount(owner, weight * agrees) / total

        sizes = np.diff(np.append(0, np.cumsum(ahead))[edges])
        step = self._progress.part(rule / len(RULES), (rule + 1) / len(RULES))
        in_parallel(decide, batches(sizes), step)

    def _distance(self, xy: Floats, stage: Integers, call: Integers) -> Floats:
        stop = self._stop[call]
        east, north = (self._stop_xy[:, axis][stop] - xy[:, axis][stage] for axis in (0, 1))
        return np.sqrt(east * east + north * north)

    def _tap_outs(self, furthest: float) -> None:
        """An exit has its position or, on a tracked vehicle, at least its time."""
        xy = self._stages[["exit_x", "exit_y"]].to_numpy()
        seconds, located = self._stages.exit_seconds.to_numpy(), np.isfinite(xy[:, 0])

        def likelihood(stage: Integers, board: Integers, call: Integers) -> Floats:
            gap, wait = self._distance(xy, stage, call), self._observed[call] - seconds[stage]
            in_time = np.where(np.abs(wait) <= 2 * _CLOCK_SLACK, 1 / (1 + np.abs(wait)), 0)
            return np.where(located[stage], np.where(gap <= furthest, 1 / (1 + gap), 0), in_time)

        self._apply(TAP_OUT, located | np.isfinite(seconds), likelihood, 0.0)
        self.rule[self._boarded & (self._stages.exit_stop >= 0)] = TAP_OUT  # on another line, say
        self.confidence[self.rule == TAP_OUT] = 1.0

    def _near_target(self, walk: float) -> Likelihood:
        def likelihood(stage: Integers, board: Integers, call: Integers) -> Floats:
            gap = self._distance(self._target, stage, call)
            near = np.flatnonzero(gap <= walk)
            # Nobody rides to get further from where they are going.
            near = near[gap[near] < self._distance(self._target, stage[near], board[near])]
            weight = np.zeros(len(gap))
            weight[near] = np.exp(-gap[near] / _WALK_DECAY)
            return weight

        return likelihood

    def _use_counts(self, owner: Integers, known: Mask) -> Callable[[Integers, Integers], Floats]:
        """How often each card or line boards in each stop area, or is known to alight there."""
        owners = np.append(owner[self._boarded], owner[known])
        return self._counts(owners, np.append(self.board[self._boarded], self.alight[known]))

    def _counts(self, owners: Integers, calls: Integers) -> Callable[[Integers, Integers], Floats]:
        size = len(self._area_of_stop)
        keys, counts = np.unique(owners * size + self._stop_area[calls], return_counts=True)
        keys, counts = np.append(keys, np.iinfo(np.int64).max), np.append(counts, 0.0)

        def count(owner: Integers, call: Integers) -> Floats:
            key = owner * size + self._stop_area[call]
            row = np.searchsorted(keys, key)
            return np.where(keys[row] == key, counts[row], 0.0)

        return count

    def _card_habits(self, known: Mask) -> Likelihood:
        uses = self._use_counts(self._card, known)
        return lambda stage, board, call: np.where(
            self._stop_area[call] == self._stop_area[board], 0, uses(self._card[stage], call)
        )

    def _line_habits(self, known: Mask) -> Likelihood:
        """Where others went from this stop, drawn towards the line's busy stops and the target."""
        start = self._line * len(self._area_of_stop) + self._stop_area[self.board]
        from_here, uses = (
            self._counts(start[known], self.alight[known]),
            self._use_counts(self._line, known),
        )
        total = np.bincount(np.append(self._line[self._boarded], self._line[known]))

        def likelihood(stage: Integers, board: Integers, call: Integers) -> Floats:
            line, gap = self._line[stage], self._distance(self._target, stage, call)
            busy = (uses(line, call) + 0.5) / total[line]
            onward = gap < self._distance(self._target, stage, board) - _FAR_DECAY
            pull = np.where(onward, 1 / (1 + gap / _FAR_DECAY) ** 2, 0)
            leads = np.bincount(stage - stage[0], onward)[stage - stage[0]] > 0
            weight = from_here(start[stage], call) + _LINE_PRIOR_RIDES * busy
            weight *= np.where(leads, pull, 1)
            return np.where(self._stop_area[call] == self._stop_area[board], 0, weight)

        return likelihood

    def _poisson(self, known: Mask) -> Likelihood:
        """Stops travelled, with the mean of the line's complete rides, else half of those ahead."""
        ordered = self._calls.metres.notna().to_numpy()
        known = known & ordered[self.board]
        means = pd.Series((self.alight - self.board)[known]).groupby(self._line[known]).mean()
        usual = means.reindex(self._line).to_numpy()

        def likelihood(stage: Integers, board: Integers, call: Integers) -> Floats:
            ahead, stops = np.maximum(self._end[board] - board - 1, 1), np.maximum(call - board, 0)
            mean = np.minimum(np.where(np.isnan(usual[stage]), ahead / 2, usual[stage]), ahead)
            probability = np.exp(stops * np.log(mean) - mean - gammaln(stops + 1))
            probability *= 1 - 1e-9 * stops  # of two equals, the nearer
            return np.where(ordered[board], probability, 0)

        return likelihood


def _proportional_choice(weight: Floats, owner: Integers, stages: Integers) -> Integers:
    """A row for each owner, in proportion to the weights.

    Always taking the likeliest stop would pile these riders up at the hubs. Multiples of the
    golden ratio spread them as evenly as can be, and the same way every time.
    """
    shares = weight / np.bincount(owner, weight)[owner]
    wanted = np.arange(len(stages)) + (0.5 + stages * (5**0.5 - 1) / 2) % 1
    first, end = (edge[group_starts(owner)] for edge in group_bounds(group_starts(owner)))
    return np.searchsorted(np.cumsum(shares), wanted).clip(first, end - 1)
