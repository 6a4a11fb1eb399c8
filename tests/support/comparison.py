"""Whether two runs of a tool gave the same results, whatever formats they were saved in."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsVectorLayer

from support import algorithm, cells, frame
from support.sample import all_cases


def assert_same_results(tool, city, results, *, tolerance=1e-4, any_order=False, text=str):
    """Against the tool's usual run. `text` says what of a text value is to be compared."""
    expected, case = city.result(tool), all_cases()[tool]
    inputs = [str(source) for source in case.inputs(city).values()]
    passed = {"fid", "source_fid", *case.varies}
    for source in (source for source in inputs if source.endswith((".gpkg", ".csv"))):
        passed |= set(QgsVectorLayer(source).fields().names())

    for output in algorithm(tool).outputDefinitions():
        name = output.name()
        one, other = expected.get(name), results.get(name)
        assert (one is None) == (other is None), name
        if one is None:
            continue
        if output.type() == "outputNumber":
            assert other == pytest.approx(one, tolerance, tolerance), name
        elif output.type() == "outputRaster":
            np.testing.assert_allclose(cells(other), cells(one), tolerance, tolerance, err_msg=name)
        elif output.type() == "outputVector":
            one, other = (frame(x).drop(columns="geometry", errors="ignore") for x in (one, other))
            assert len(one) == len(other), name
            # New fields come last, and a format may have cut their names.
            for ours, theirs in zip(one.columns[::-1], other.columns[::-1], strict=False):
                if ours in passed and ours not in other:
                    continue
                if ours in ("fid", "source_fid", *case.varies):
                    continue
                pair = one[ours], other[ours if ours in other else theirs]
                kinds = [pd.api.types.infer_dtype(values) for values in pair]
                kind = kinds[1] if kinds[1].startswith("datetime") else kinds[0]  # a format's guess
                pair = [_comparable(values, kind, text) for values in pair]
                if any_order:
                    pair = [each.sort_values(ignore_index=True).astype(each.dtype) for each in pair]
                pd.testing.assert_series_equal(
                    *pair, check_names=False, rtol=tolerance, atol=tolerance, obj=f"{name} {ours}"
                )


def _comparable(values, kind, text):
    if kind in ("floating", "integer", "boolean", "mixed-integer-float", "empty"):
        return values.map(_number, "ignore").astype(float)
    if kind.startswith("datetime"):
        return pd.to_datetime(values, utc=True, format="mixed").dt.as_unit("ms")
    return values.map(lambda value: text(str(value)), "ignore").astype(object).fillna("")


def _number(value):
    spelt = str(value).lower().replace(",", ".")
    return float({"true": 1, "false": 0}.get(spelt, spelt))
