"""Prints environment.yml with QGIS, Python, GDAL and each library at its lowest version.

It runs before there is an environment, so it needs only Python itself.
"""

import configparser
import re
import runpy
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_CONDA_NAMES = {"matplotlib": "matplotlib-base", "tzdata": "python-tzdata"}
# conda-forge has no Arrow this old for its QGIS. The others always come from pip.
_FROM_PIP = {"xgboost": "xgboost-cpu"} | {
    name: name for name in ("pyarrow", "chardet", "scikit-learn", "shap", "pykrige")
}


def lowest_environment() -> str:
    stated = runpy.run_path(str(ROOT / "core" / "requirements.py"))
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    lowest = {
        "qgis": metadata["general"]["qgisMinimumVersion"],
        "python": stated["LOWEST_PYTHON"],
        "gdal": stated["LOWEST_GDAL"],
    }
    lowest |= {library.name: library.lowest for library in stated["LIBRARIES"]}

    text = (ROOT / "environment.yml").read_text(encoding="utf-8")
    for name, version in lowest.items():
        package = _FROM_PIP.get(name) or _CONDA_NAMES.get(name, name)
        line = "" if name in _FROM_PIP else f"  - {package}={version}\n"
        text, found = re.subn(rf"(?m)^ +- {package}(=.*)?\n", line, text)
        if not found:
            raise SystemExit(f"environment.yml lacks {package}.")
        if name in _FROM_PIP:  # pip's list comes last
            text += f"      - {package}=={version}.*\n"
    return text


if __name__ == "__main__":
    print(lowest_environment(), end="")
