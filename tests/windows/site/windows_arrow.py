"""Arrow as QGIS ships it.

On Windows, up to version 25, it is built without RE2 (src/arrow-cpp in OSGeo4W), and finds no
time-zone database. On macOS it is built without Acero and Dataset (vcpkg/vcpkg.json in QGIS).
"""

import importlib.machinery
import re
import sys
from functools import wraps

_NEEDS_RE2 = re.compile(r"_regex|match_like")
_NEEDS_ZONES = re.compile(
    r"assume_timezone|local_timestamp|strftime|is_dst|is_leap_year|\w+_temporal|\w+s_between"
    r"|year|year_month_day|quarter|month|week|day|day_of_\w+|hour|minute|second|(iso|us)_\w+"
)
_ABSENT = ("pyarrow._acero", "pyarrow._dataset")


def imitate():
    sys.meta_path.insert(0, _Finder())


class _Finder:
    """Arrow must not be imported before the plugin asks for it."""

    def find_spec(self, name, path, target=None):
        if name in _ABSENT:
            raise ModuleNotFoundError(f"No module named '{name}'", name=name)
        if name != "pyarrow.compute":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), _reduce(module))
        return spec


def _reduce(compute):
    names = compute.list_functions()
    for name in names:
        if _NEEDS_RE2.search(name):
            delattr(compute, name)
        elif _NEEDS_ZONES.fullmatch(name) or re.search("_substring$|s_with$", name):
            setattr(compute, name, _checked(getattr(compute, name), name))
    for module in (compute, sys.modules["pyarrow._compute"]):
        # `Array.cast` and `compute.cast` come through `call_function` too.
        module.call_function = _checked(module.call_function)
        module.get_function = _checked(module.get_function)
        module.list_functions = lambda: [name for name in names if not _NEEDS_RE2.search(name)]


def _checked(function, name=None):
    """Without a name, the function takes one as its first argument."""

    @wraps(function)
    def call(*arguments, **keywords):
        called, given = (name, arguments) if name else (arguments[0], arguments[1:])
        _check(called, [*(given[0] if given and not name else given)], [*given, *keywords.items()])
        return function(*arguments, **keywords)

    return call


def _check(name, inputs, settings):
    import pyarrow as pa
    from pyarrow.compute import FunctionOptions

    if _NEEDS_RE2.search(name):
        raise pa.ArrowKeyError(f"No function registered with name: {name}")
    pairs = [each if isinstance(each, tuple) else (None, each) for each in settings]
    options = " ".join(
        repr(value) if isinstance(value, FunctionOptions) else f"{key}={value is True}"
        for key, value in pairs
    ).lower()
    if "ignore_case=true" in options:
        raise pa.ArrowNotImplementedError("ignore_case requires RE2")
    zoned = any(getattr(getattr(each, "type", None), "tz", None) for each in inputs)
    shows_clock = _NEEDS_ZONES.fullmatch(name) or re.search(
        r"to_type=\w*(string|date|time\d)", options
    )
    if name == "assume_timezone" or (zoned and shows_clock):
        raise pa.ArrowInvalid("Cannot locate timezone: Timezone database not found")
