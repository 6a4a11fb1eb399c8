"""The loops over tracks. Positions are x, y and z in metres, and times are seconds."""

import numpy as np

from ...arrays import Floats, Integers
from ...compiled import kernel, subroutine, vector_kernel
from ...geometry.earth import ECCENTRICITY_SQUARED, SEMI_MAJOR_AXIS

KEPT, SAME_TIME, JUMP, PING_PONG = range(4)
_LONGEST_EXCURSION = 10  # fixes
_CANDIDATES = 64


@subroutine
def _apart(at: Floats, one: int, other: int) -> float:
    x, y, z = at[one, 0] - at[other, 0], at[one, 1] - at[other, 1], at[one, 2] - at[other, 2]
    return np.sqrt(x * x + y * y + z * z)


@kernel
def mark_same_times(times: Floats, at: Floats, starts: Integers, fate: Integers) -> None:
    """Of the fixes at one moment, keep the one nearest to the fix before."""
    for track in range(len(starts) - 1):
        before, kept = -1, starts[track]
        for fix in range(starts[track] + 1, starts[track + 1]):
            if times[fix] > times[kept]:
                before, kept = kept, fix
            elif before >= 0 and _apart(at, fix, before) < _apart(at, kept, before):
                fate[kept], kept = SAME_TIME, fix
            else:
                fate[fix] = SAME_TIME


@kernel
def mark_false_excursions(
    times: Floats,
    at: Floats,
    starts: Integers,
    fate: Integers,
    distance: float,
    duration: float,
    top_speed: float,
    ping_pong: float,
) -> None:
    """Mark the fixes that leap out of range and back, too briefly to be a stay or a trip."""
    for track in range(len(starts) - 1):
        before, end = starts[track], starts[track + 1]
        for out in range(before + 1, end):
            if fate[out] != KEPT:
                continue
            leap = _apart(at, before, out)
            back, seen = out + 1, 1
            while leap > distance and back < end and seen <= _LONGEST_EXCURSION:
                if fate[back] == KEPT and _apart(at, before, back) <= distance:
                    cause = KEPT
                    if top_speed > 0 and 2 * leap > top_speed * (times[back] - times[before]):
                        cause = JUMP
                    elif times[back] - times[out] <= ping_pong:
                        cause = PING_PONG
                    for fix in range(out, back):
                        fate[fix] = fate[fix] or cause
                    break
                if times[back] - times[out] >= duration:
                    break
                seen += fate[back] == KEPT
                back += 1
            if fate[out] == KEPT:
                before = out


@kernel
def find_runs(
    times: Floats,
    at: Floats,
    starts: Integers,
    runs: Integers,
    distance: float,
    duration: float,
    until_next_fix: bool,
) -> int:
    """Fill `runs` with each stay's first fix, last fix and the fix that times its end.

    `starts` cuts the fixes into stretches without a long silence. Returns the number of stays.
    """
    count = 0
    for stretch in range(len(starts) - 1):
        anchor, end = starts[stretch], starts[stretch + 1]
        due = outlier = anchor
        while anchor < end:
            due = max(due, anchor)
            while due < end and times[due] - times[anchor] < duration:
                due += 1
            if due == end:
                break
            # All fixes up to this one must be in range. The fix that spoiled the last anchor
            # mostly spoils this one too, which spares a dense track a scan for every fix.
            last = max(anchor, due - until_next_fix)
            if outlier <= anchor or _apart(at, anchor, outlier) <= distance:
                outlier = last
                while outlier > anchor and _apart(at, anchor, outlier) <= distance:
                    outlier -= 1
            if outlier == anchor:
                while last + 1 < end and _apart(at, anchor, last + 1) <= distance:
                    last += 1
                runs[count, 0], runs[count, 1] = anchor, last
                runs[count, 2] = min(last + until_next_fix, end - 1)
                count += 1
                anchor = last
            anchor += 1
    return count


@kernel
def describe_runs(
    runs: Integers,
    times: Floats,
    at: Floats,
    places: Integers,
    spent: Floats,
    centres: Floats,
    longest: Integers,
) -> None:
    """Each run's mean position, and the place it spent longest at; of equals, the first.

    `spent` is a zero for each place, and one more for fixes with none (-1).
    """
    for run in range(len(runs)):
        first, last, ending = runs[run, 0], runs[run, 1], runs[run, 2]
        for fix in range(first, last + 1):
            spent[places[fix]] += times[min(fix + 1, ending)] - times[fix]
            for axis in range(3):
                centres[run, axis] += at[fix, axis] - at[first, axis]
        for axis in range(3):
            centres[run, axis] = at[first, axis] + centres[run, axis] / (last + 1 - first)
        most = -1.0
        for fix in range(first, last + 1):
            if places[fix] >= 0 and spent[places[fix]] > most:
                most, longest[run] = spent[places[fix]], places[fix]
            spent[places[fix]] = 0


@kernel
def label_main_place(
    at: Floats,
    starts: Integers,
    hours: Floats,
    labels: Integers,
    label: int,
    distance: float,
    least_hours: float,
    least_share: float,
) -> None:
    """Label each person's unlabelled (0) stays around the spot that holds most of these hours."""
    for person in range(len(starts) - 1):
        first, end = starts[person], starts[person + 1]
        total = 0.0
        for stay in range(first, end):
            total += hours[stay]
        best, most, passed = -1, 0.0, total
        for candidate in range(first, end):
            # A candidate per 64th of the hours finds every spot that matters, in linear time.
            if labels[candidate] == 0:
                passed += hours[candidate]
            if labels[candidate] or hours[candidate] == 0 or passed < total / _CANDIDATES:
                continue
            passed = near = 0.0
            for stay in range(first, end):
                if labels[stay] == 0 and _apart(at, candidate, stay) <= distance:
                    near += hours[stay]
            if near > most:
                best, most = candidate, near
        if most >= max(least_hours, least_share * total):
            for stay in range(first, end):
                if labels[stay] == 0 and _apart(at, best, stay) <= distance:
                    labels[stay] = label


@vector_kernel
def onto_globe(lonlat: Floats, at: Floats) -> None:
    """`earth_centred` for flat arrays, many times as fast: the C library's sine prevents SIMD."""
    for fix in range(len(lonlat) // 2):
        lon_sine, lon_cosine = _sine_and_cosine(lonlat[2 * fix])
        sine, cosine = _sine_and_cosine(lonlat[2 * fix + 1])
        radius = SEMI_MAJOR_AXIS / np.sqrt(1 - ECCENTRICITY_SQUARED * sine * sine)
        at[3 * fix], at[3 * fix + 1] = radius * cosine * lon_cosine, radius * cosine * lon_sine
        at[3 * fix + 2] = radius * (1 - ECCENTRICITY_SQUARED) * sine


@subroutine
def _sine_and_cosine(degrees: float) -> tuple[float, float]:
    """Up to 360° either way: the series of an eighth of the angle, doubled three times."""
    angle, sine, cosine = degrees * (np.pi / 1440), 1.0, 1.0
    for order in range(16, 0, -2):
        sine = 1 - sine * angle * angle * (1 / (order * (order + 1)))
        cosine = 1 - cosine * angle * angle * (1 / (order * (order - 1)))
    sine *= angle
    for _ in range(3):
        sine, cosine = 2 * sine * cosine, (cosine - sine) * (cosine + sine)
    return sine, cosine
