"""Input past a stated limit is refused quickly, and before it takes the memory."""

import re
import resource
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from qgis.core import QgsProcessingException

from support import run
from support.contract import inputs_of
from support.sample import declared, output_files

pytestmark = pytest.mark.exhaustive


@contextmanager
def memory_cap(gigabytes):
    """On top of what the process holds now."""
    held = int(re.findall(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (held + int(gigabytes * 2**30), before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=case.tool, marks=pytest.mark.xdist_group(case.tool))
        for case in declared("TOO_LARGE")
    ],
)
def test_input_past_a_limit_is_refused_quickly_under_a_memory_cap(case, city, tmp_path):
    city.result(case.tool)  # loads the libraries and kernels
    inputs = inputs_of(case.tool, city) | case.changes(city, tmp_path)
    inputs = {name: value for name, value in inputs.items() if value is not None}
    (tmp_path / "out").mkdir()
    start = time.process_time()
    with memory_cap(1.5), pytest.raises(QgsProcessingException, match=case.message) as caught:
        run(case.tool, **output_files(case.tool, tmp_path / "out") | inputs)
    assert time.process_time() - start < 10
    assert not re.search("Traceback|ran out of memory", str(caught.value))
    assert not list((tmp_path / "out").iterdir())
