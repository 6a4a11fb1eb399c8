"""The imitation of Windows forbids what Windows does, or the suite under it would show nothing."""

import sys
import tempfile
import zoneinfo
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from qgis.core import QgsVectorLayer

from support import layer
from support.probe import copy

pytestmark = pytest.mark.skipif("windows_files" not in sys.modules, reason="needs ./run --windows")
TEXT = pa.array(["a"])


@pytest.mark.parametrize(
    "route",
    [
        lambda: pc.match_substring_regex(TEXT, "a"),
        lambda: pc.match_like(TEXT, "a"),
        lambda: pc.call_function("extract_regex", [TEXT], pc.ExtractRegexOptions("(?P<a>a)")),
        lambda: pc.get_function("replace_substring_regex"),
        lambda: pc.match_substring(TEXT, "A", ignore_case=True),
        lambda: pc.starts_with(TEXT, options=pc.MatchSubstringOptions("A", ignore_case=True)),
        lambda: pd.Series(["a"], dtype="string[pyarrow]").str.contains("a+"),
    ],
)
def test_no_route_leads_to_a_regex_kernel(route):
    with pytest.raises((AttributeError, pa.ArrowException), match="regex|match_like|RE2"):
        route()


def test_arrow_has_no_joins():
    with pytest.raises(ImportError):
        pa.table({"a": [1]}).group_by("a").aggregate([])


def test_only_the_package_tzdata_knows_time_zones():
    assert zoneinfo.TZPATH == ()
    stamps = pa.array([0], pa.timestamp("s", "UTC"))
    for use in (lambda: stamps.cast(pa.string()), lambda: pc.hour(stamps)):
        with pytest.raises(pa.ArrowInvalid, match="Timezone database not found"):
            use()
    assert stamps.cast(pa.int64()).to_pylist() == [0]


def test_text_is_in_a_code_page_unless_told_otherwise(tmp_path):
    (tmp_path / "a.txt").write_text("é\n")
    assert (tmp_path / "a.txt").read_bytes() == b"\xe9\r\n"
    with pytest.raises(UnicodeEncodeError):
        (tmp_path / "a.txt").write_text("北京")


def test_the_file_of_a_loaded_layer_cannot_be_replaced_or_removed(tmp_path):
    path = Path(copy(layer({"n": [1]}, [(0, 0)]), tmp_path / "a.shp"))
    loaded = QgsVectorLayer(str(path))
    (tmp_path / "other").touch()
    for change in (path.unlink, lambda: (tmp_path / "other").replace(path)):
        with pytest.raises(PermissionError):
            change()
    del loaded
    path.unlink()


def test_a_file_that_leaves_a_private_folder_stays_private(tmp_path):
    draft = Path(tempfile.mkdtemp(dir=tmp_path), "a.txt")
    draft.touch(0o644)
    assert draft.rename(tmp_path / "a.txt").stat().st_mode & 0o777 == 0o600
