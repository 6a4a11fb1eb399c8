"""The decorators for numba kernels."""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

ZERO = cast(int, np.int64(0))
"""numba compiles a subroutine once more for each plain number that is passed to it."""
_IMPORT_NAME = "".join(c if c.isalnum() else "_" for c in __name__.partition(".")[0])


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, release the GIL and keep the machine code on disk if possible."""
    # The cache's file is named after this. One that was written under another import name, or by
    # an earlier version of the source, can raise an error as it is opened.
    version = _checksum(function.__module__)
    function.__qualname__ = f"{_IMPORT_NAME}_{version:x}_{function.__qualname__}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError, OSError):  # no folder that numba knows can be written to
        compiled._cache = _ForgivingCache(function)
    return cast(Function, compiled)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered for SIMD. NaN and infinity keep their meaning."""
    return kernel(function, fastmath={"reassoc", "contract", "arcp", "nsz"})


def subroutine(function: Function) -> Function:
    """A part that only kernels call, which compiles faster with no way in from Python."""
    return cast(Function, register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """What `cache=True` sets up, except that a damaged file or a full disk only costs time.

    numba raises those errors from the kernel's call, and has no public way to turn that off.
    """

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            found = super().load_overload(signature, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None
        # After a failed write, the index can point at the code for other types.
        return found if found and found.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


@cache
def _checksum(module: str) -> int:
    """Of its source, and of the modules beside it whose functions it uses.

    numba itself notices edits only to a kernel's own file.
    """
    members, package = vars(sys.modules[module]), module.rpartition(".")[0]
    homes = {getattr(member, "__module__", None) or "" for member in members.values()}
    beside = (home for home in homes - {module} if home.rpartition(".")[0] == package)
    return zlib.crc32(Path(members["__file__"]).read_bytes(), sum(map(_checksum, beside)) % 2**32)
