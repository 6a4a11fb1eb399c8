"""Model files: a ZIP of one JSON document and plain arrays. Opening one runs no code from it."""

import dataclasses
import json
import zipfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from .errors import InputError

Model = TypeVar("Model")

FORMAT_VERSION = 2
"""2 gave a trained model its `surroundings`, `weight_field` and `group_field`. One of format 1 has
none."""
MOST_BYTES = 4 * 2**30
_DOCUMENT = "model.json"
_classes: dict[str, type] = {}
_field_types = cache(get_type_hints)


def stored(kind: str) -> Callable[[type[Model]], type[Model]]:
    """Let a dataclass be saved. `kind` and the field names become part of the file format.

    Fields may hold numbers, text, arrays of numbers, lists, dicts with text keys and other stored
    classes. `__post_init__` raises ValueError for anything a kernel could not index safely.
    """

    def register(cls: type[Model]) -> type[Model]:
        _classes[kind] = cls
        return cls

    return register


class Saved:
    """A model that has a file of its own, which the tools in QGIS open too."""

    def save(self, path: str | Path) -> None:
        save_model(self, Path(path))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return load_model(Path(path), cls)


def save_model(model: object, path: Path) -> None:
    kinds = {cls: kind for kind, cls in _classes.items()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def plain(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            if isinstance(value, np.ndarray):
                name = f"{len(archive.filelist)}.npy"
                with archive.open(name, "w", force_zip64=True) as member:
                    np.save(member, value, allow_pickle=False)
                return {"$array": name}
            fields = (field.name for field in dataclasses.fields(value) if field.init)
            return {"$kind": kinds[type(value)], "fields": {n: getattr(value, n) for n in fields}}

        document = json.dumps({"format": FORMAT_VERSION, "model": model}, default=plain)
        with archive.open(_DOCUMENT, "w") as member:
            member.write(document.encode())


def load_model(path: Path, expected: type[Model]) -> Model:
    if not path.is_file():
        raise InputError(f"The model file '{path}' does not exist. Check its path.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.filelist) > MOST_BYTES:
                raise ValueError(f"it unpacks to more than {MOST_BYTES // 2**30} GB")
            text = archive.read(_DOCUMENT)
            _check_header(json.loads(text), expected, path)
            model: Model = json.loads(text, object_hook=lambda e: _revive(e, archive))["model"]
            return model
    except (
        zipfile.BadZipFile,
        zlib.error,
        ArithmeticError,
        AttributeError,
        EOFError,
        LookupError,
        MemoryError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(
            f"'{path.name}' is damaged or is no Urbimetry model file ({error}). "
            "Get another copy, or train the model again."
        ) from error


def _check_header(document: dict[str, Any], expected: type, path: Path) -> None:
    if document["format"] > FORMAT_VERSION:
        raise InputError(
            f"'{path.name}' was saved by a newer version of Urbimetry (format "
            f"{document['format']}; this one reads up to {FORMAT_VERSION}). Update the plugin."
        )
    kind = document["model"]["$kind"]
    if _classes.get(kind) is not expected:
        wanted = next(name for name, cls in _classes.items() if cls is expected)
        raise InputError(
            f"'{path.name}' holds a {kind}, but this tool needs a {wanted}. Choose another file."
        )


def _revive(entry: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    if entry.keys() == {"$array"}:
        with archive.open(entry["$array"]) as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    if entry.keys() == {"$kind", "fields"}:
        cls = _classes[entry["$kind"]]
        types = _field_types(cls)
        for name, value in entry["fields"].items():
            if not _has_type(value, types[name]):
                raise TypeError(f"'{name}' holds the wrong kind of value")
        return cls(**entry["fields"])
    return entry


def _has_type(value: Any, hint: Any) -> bool:
    container = get_origin(hint)
    if container in (list, dict) and isinstance(value, container):
        items = value.values() if isinstance(value, dict) else value
        return all(_has_type(item, get_args(hint)[-1]) for item in items)
    if container is np.ndarray:
        return isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
    if getattr(hint, "_is_protocol", False):
        return type(value) in _classes.values()
    return container is None and isinstance(value, int | float if hint is float else hint)
