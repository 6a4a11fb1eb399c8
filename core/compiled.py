"""The decorator for numba kernels."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT_NAME = "".join(c if c.isalnum() else "_" for c in __name__.partition(".")[0])


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, release the GIL and keep the machine code on disk.

    numba notices edits only to a kernel's own file, so kernels that call each other share one.
    """
    # The cache's file is named after this. One that was written under another import name, or by
    # an earlier version of the source, can raise an error as it is opened.
    version = zlib.crc32(Path(function.__code__.co_filename).read_bytes())
    function.__qualname__ = f"{_IMPORT_NAME}_{version:x}_{function.__qualname__}"
    compiled = numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function)
    return cast(Function, compiled)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered for SIMD. NaN and infinity keep their meaning."""
    return kernel(function, fastmath={"reassoc", "contract", "arcp", "nsz"})
