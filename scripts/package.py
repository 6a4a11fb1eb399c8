"""Builds the ZIP that QGIS installs: the plugin, without tests, benchmarks or tooling."""

import configparser
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_FILES = (
    "__init__.py",
    "plugin.py",
    "provider.py",
    "unsupported.py",
    "metadata.txt",
    "LICENSE",
    "README.md",
)
_FOLDERS = (
    "algorithms",
    "core",
    "framework",
    "installer",
    "layers",
    "reports",
    "resources",
    "sample",
)


def build(folder: Path) -> Path:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    files = [ROOT / name for name in _FILES]
    files += [file for name in _FOLDERS for file in sorted((ROOT / name).rglob("*"))]
    folder.mkdir(exist_ok=True)
    path = folder / f"urbimetry-{metadata['general']['version']}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in filter(Path.is_file, files):
            name = file.relative_to(ROOT)
            if not any(part == "__pycache__" or part.startswith(".") for part in name.parts):
                archive.write(file, "urbimetry" / name)
    return path


if __name__ == "__main__":
    print(build(ROOT / "dist"))
