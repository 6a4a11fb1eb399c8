"""Lengths and speeds that are written with their unit. Each reader gives None for other text."""

import re

_METRES_PER_FOOT = 0.3048
_NUMBER = r"(\d{1,9}(?:[.,]\d{1,9})?)"
_WITH_UNIT = re.compile(rf"{_NUMBER} ?([a-z/]*)\.?", re.ASCII)
_FEET_AND_INCHES = re.compile(rf"{_NUMBER} ?(?:'|ft|feet) ?(?:{_NUMBER} ?(?:\"|''|in)?)?", re.ASCII)
_METRES = dict.fromkeys(("", "m", "metre", "metres", "meter", "meters"), 1.0)
_KM_PER_HOUR = dict.fromkeys(("", "km/h", "kmh", "kph", "kmph"), 1.0)
_KM_PER_HOUR |= {"mph": 1.609344, "knots": 1.852, "m/s": 3.6}


def metres(text: str) -> float | None:
    """From lower-case text.

    >>> metres("12,5 m"), metres("10'6\\""), metres("tall")
    (12.5, 3.2004, None)
    """
    if imperial := _FEET_AND_INCHES.fullmatch(text):
        feet, inches = map(_number, imperial.groups("0"))
        return round(_METRES_PER_FOOT * (feet + inches / 12), 6)
    return _converted(text, _METRES)


def km_per_hour(text: str) -> float | None:
    return _converted(text, _KM_PER_HOUR)


def _converted(text: str, factors: dict[str, float]) -> float | None:
    match = _WITH_UNIT.fullmatch(text)
    return _number(match[1]) * factors[match[2]] if match and match[2] in factors else None


def _number(digits: str) -> float:
    return float(digits.replace(",", "."))
