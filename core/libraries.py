"""Whether a library is missing, too old or fails to load, and what to do about it."""

import importlib
import importlib.metadata
import importlib.util
import re
import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from .requirements import LIBRARIES, Library, is_below, upgrade_advice

INSTALLER = "'Install libraries' (urbimetry:installlibraries)"
# By the loader's error, what the system lacks. The wheels of LightGBM and XGBoost bring no OpenMP.
_SYSTEM_LIBRARIES = {
    r"not loaded: \S*libomp": (
        "macOS lacks the OpenMP library libomp. With Homebrew, type 'brew install libomp' in "
        "Terminal"
    ),
    r"libgomp\S*: cannot open": "Linux lacks an OpenMP library. Install libgomp1 or libgomp",
    r"or one of its dependencies": (
        "Windows lacks a library. Install the latest Microsoft Visual C++ Redistributable"
    ),
}


def package_folder(library: Library) -> Path | None:
    found = importlib.util.find_spec(library.module)
    return Path(found.origin).parent if found and found.origin else None


def is_missing(library: Library) -> bool:
    return package_folder(library) is None


def outdated(libraries: Iterable[Library]) -> list[str]:
    """A sentence for each that is too old. None of them is imported."""
    advice = []
    for library in libraries:
        loaded = getattr(sys.modules.get(library.module), "__version__", "")
        if is_below(version := loaded or _recorded_version(library.name), library.lowest):
            upgrade = f"QGIS, or the {library.name} in '{package_folder(library)}'"
            advice.append(upgrade_advice(library.name, version, library.lowest, upgrade))
    return advice


def import_order(module: str) -> list[str]:
    """On Windows scikit-learn loads the OpenMP library that LightGBM and XGBoost need."""
    return ["sklearn", module] if module in ("lightgbm", "xgboost") else [module]


@cache
def load_problem(module: str) -> str | None:
    """Import one of the libraries. Why it cannot be used, if it cannot."""
    try:
        for name in import_order(module):
            importlib.import_module(name)
    except Exception as error:
        return import_problem(error) or f"The library {module} fails to load: {error}."
    return " ".join(outdated(each for each in LIBRARIES if each.module == module)) or None


def forget_findings() -> None:
    """After an installation."""
    importlib.invalidate_caches()
    load_problem.cache_clear()
    _recorded_version.cache_clear()


def import_problem(error: BaseException) -> str | None:
    """Advice, if the error came from importing one of the libraries."""
    importing = [
        frame.f_globals.get("__name__", "")
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_name == "<module>"
    ]
    if isinstance(error, ImportError):
        importing.append(error.name or "")
    by_module = {library.module: library for library in LIBRARIES}
    packages = (name.partition(".")[0] for name in importing)
    library = next((by_module[package] for package in packages if package in by_module), None)
    if library is None:
        return None
    if is_missing(library):
        return _missing_advice(library)
    return " ".join(outdated([library])) or load_advice(
        library, str(error), package_folder(library)
    )


def _missing_advice(library: Library) -> str:
    switch = ", with 'Also Dask' (DASK) ticked" if library.needed_by == "a cluster" else ""
    return (
        f"This needs the library {library.name}, which this QGIS lacks. Run {INSTALLER}, in the "
        f"toolbox under Set-up{switch}."
    )


def load_advice(library: Library, error: str, folder: Path | None = None) -> str:
    """For a library that raised this error as it loaded. `folder` is where it is installed."""
    for pattern, cause in _SYSTEM_LIBRARIES.items():
        if re.search(pattern, error):
            return f"The library {library.name} fails to load, as {cause}, then run {INSTALLER}."
    error = " ".join(error.split())[-400:].removesuffix(".")
    if folder is None:
        return f"The library {library.name} fails to load: {error}."
    return (
        f"The library {library.name} in '{folder}' fails to load: {error}. It may be built for "
        f"another Python or NumPy. Close QGIS, remove that folder, then run {INSTALLER}."
    )


@cache
def _recorded_version(name: str) -> str:
    """Empty where the library came without pip's records."""
    with suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(name) or ""
    return ""
