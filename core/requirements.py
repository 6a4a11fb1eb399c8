"""The lowest versions that Urbimetry runs on. QGIS's own stands in metadata.txt.

The plugin, its installer, the Python package and the tests all take them from here. Pythons that
are too old import this module too, so it keeps to their syntax.
"""

import re
from typing import Literal, NamedTuple

LOWEST_PYTHON = "3.11"
LOWEST_GDAL = "3.10"


class Library(NamedTuple):
    name: str
    """As pip knows it."""
    module: str
    lowest: str
    needed_by: Literal["most tools", "some tools", "some learners", "a cluster"] = "most tools"


LIBRARIES = [
    Library("numpy", "numpy", "1.26"),
    Library("scipy", "scipy", "1.11"),
    Library("pandas", "pandas", "2.1"),
    Library("pyarrow", "pyarrow", "17.0"),
    Library("shapely", "shapely", "2.0"),
    Library("numba", "numba", "0.59"),
    Library("threadpoolctl", "threadpoolctl", "3.1"),
    Library("matplotlib", "matplotlib", "3.7"),
    Library("jinja2", "jinja2", "3.1"),
    Library("tzdata", "tzdata", "2024.1", "some tools"),  # Windows has no time zones for Python
    Library("chardet", "chardet", "5.2", "some tools"),
    Library("networkx", "networkx", "2.8", "some tools"),
    Library("scikit-learn", "sklearn", "1.4", "some tools"),
    Library("pykrige", "pykrige", "1.7", "some tools"),
    Library("shap", "shap", "0.45", "some learners"),
    Library("lightgbm", "lightgbm", "4.3", "some learners"),
    Library("xgboost", "xgboost", "2.1", "some learners"),
    Library("distributed", "distributed", "2024.5", "a cluster"),
]


def pip_requirements(library: Library) -> list[str]:
    if library.name != "xgboost":
        return [f"{library.name}>={library.lowest}"]
    # The usual wheel brings hundreds of megabytes for graphics cards. macOS has only that one.
    return [
        f"xgboost>={library.lowest}; sys_platform == 'darwin'",
        f"xgboost-cpu>={library.lowest}; sys_platform != 'darwin'",
    ]


def is_below(version: str, lowest: str) -> bool:
    """An unknown version, which is empty, is not."""
    found, needed = ([int(n) for n in re.findall(r"\d+", text)] for text in (version, lowest))
    return bool(found) and found[: len(needed)] + [0] * (len(needed) - len(found)) < needed


def upgrade_advice(name: str, version: str, lowest: str, upgrade: str = "QGIS") -> str:
    return f"Urbimetry needs {name} {lowest} or later but has {version}, so upgrade {upgrade}."
