"""A model file that was altered gives a result or a clear error, never a crash."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from support import run
from support.contract import inputs_of

TRIES = 20
ODD_VALUES = [None, -1, 0, 10**9, 0.5, "", "x", [], {}, [0], ["x"], True]


def places_in(document):
    """Each container with one of its keys."""
    keys = document if isinstance(document, dict) else range(len(document))
    for key in list(keys)[:8]:
        yield document, key
        if isinstance(document[key], dict | list):
            yield from places_in(document[key])


def altered_array(values, rng):
    changes = [
        lambda: values[:-1],
        lambda: values[:0],
        lambda: values[..., None],
        lambda: values.astype(str),
        lambda: values.astype(float) + 0.5,
        lambda: np.full(values.shape, 10**6).astype(values.dtype),
        lambda: np.full(values.shape, -7).astype(values.dtype),
        lambda: values[::-1],
    ]
    return changes[rng.integers(len(changes))]()


def altered(source, path, rng):
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    arrays = sorted(name for name in members if name.endswith(".npy"))
    if rng.random() < 0.5:
        name, saved = rng.choice(arrays), io.BytesIO()
        np.save(saved, altered_array(np.atleast_1d(np.load(io.BytesIO(members[name]))), rng))
        members[name] = saved.getvalue()
    else:
        document = json.loads(members["model.json"])
        places = list(places_in(document))
        container, key = places[rng.integers(len(places))]
        container[key] = ODD_VALUES[rng.integers(len(ODD_VALUES))]
        members["model.json"] = json.dumps(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    "tool",
    [
        pytest.param(tool, marks=pytest.mark.xdist_group(tool))
        for tool in ("predict", "explainmodel", "applylogit", "simulategrowth")
    ],
)
def test_an_altered_model_gives_a_result_or_a_clear_error(tool, city, tmp_path):
    inputs, rng = inputs_of(tool, city), np.random.default_rng(0)
    refused = []
    for _ in range(TRIES):
        model = altered(Path(inputs["MODEL"]), tmp_path / "altered.urbimodel", rng)
        try:
            run(tool, **inputs | {"MODEL": model})
        except QgsProcessingException as error:
            refused.append(str(error))
    assert refused
    assert not {message.splitlines()[-1] for message in refused if "Traceback" in message}
