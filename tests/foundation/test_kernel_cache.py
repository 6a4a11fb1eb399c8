"""numba's cache is only a cache: whatever happens to it, a kernel runs."""

import os
import subprocess
import sys

import pytest

MODULE = """
from urbimetry.core.compiled import kernel

@kernel
def twice(value):
    return 2 * value

@kernel
def twice_and_one(value):
    return twice(value) + 1
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


@pytest.fixture
def hits(tmp_path):
    """Calls the kernel in a new process, and gives how often it came from the cache."""
    (tmp_path / "methods").mkdir()
    (tmp_path / "methods/kernels.py").write_text(MODULE)

    def call(value=20, before="", **environment):
        code = f"{before}\nfrom methods.kernels import twice_and_one as f\n"
        code += f"print(f({value}), sum(f.stats.cache_hits.values()))"
        environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
        printed = subprocess.check_output(
            [sys.executable, "-c", code], cwd=tmp_path, env=environment
        )
        result, count = printed.split()
        assert float(result) == 2 * value + 1
        return int(count)

    return call


@pytest.mark.parametrize(("ending", "content"), [("nbi", b""), ("nbc", b"\x80\x05damaged")])
def test_a_damaged_file_is_written_anew(hits, tmp_path, ending, content):
    assert hits() == 0
    files = list(tmp_path.glob(f"methods/__pycache__/*.{ending}"))
    assert len(files) == 2
    for file in files:
        file.write_bytes(content)
    assert [hits(), hits()] == [0, 1]


def test_code_that_was_compiled_for_other_types_is_not_used(hits, tmp_path):
    hits(20)
    for_integers = {file: file.read_bytes() for file in tmp_path.glob("methods/__pycache__/*.nbc")}
    for index in tmp_path.glob("methods/__pycache__/*.nbi"):
        index.unlink()
    hits(0.25)
    for file, content in for_integers.items():  # as if only the index could be written
        file.write_bytes(content)
    assert hits(0.25) == 0


def test_a_full_disk_stops_no_kernel(hits, tmp_path):
    assert hits(before=FULL_DISK) == 0
    assert not list(tmp_path.glob("methods/__pycache__/*.nb?"))


def test_a_kernel_runs_where_no_folder_can_be_written(hits, tmp_path):
    for name in ("methods/__pycache__", "home"):  # a file in the way stops root too
        (tmp_path / name).touch()
    home = str(tmp_path / "home")
    assert hits(HOME=home, XDG_CACHE_HOME=home) == 0
