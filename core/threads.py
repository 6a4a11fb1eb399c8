"""The one thread pool. Inside QGIS there can be no worker processes."""

import gc
import os
import re
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from .progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_NAME = "urbimetry"
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Twice the cores, so that work abandoned by a cancel does not hold up the next tool.
_pool = ThreadPoolExecutor(2 * _CORES + 2, thread_name_prefix=_NAME)
_CANCEL_POLL_SECONDS = 0.1
_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


def thread_count() -> int:
    """Threads to keep busy: every core, unless `URBIMETRY_THREADS` says otherwise."""
    return max(1, int(os.environ.get("URBIMETRY_THREADS", _CORES)))


def slices(length: int, size: int) -> list[slice]:
    """Pieces of a fixed size, so that sums do not depend on the number of threads."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def stream(
    work: Callable[[Item], Result], items: Sequence[Item], progress: Progress
) -> Iterator[Result]:
    """Results in order, computed side by side, with only a few held at a time.

    The caller waits rather than works, so a cancel is answered at once even while a library
    call that cannot be interrupted runs on.
    """
    if threading.current_thread().name.startswith(_NAME):  # waiting here could starve the pool
        for item in items:
            progress.check()
            yield work(item)
        return

    threads = thread_count()
    turns = threading.Semaphore(threads)
    abandoned = threading.Event()

    def take_turn(item: Item) -> Result:
        with turns:
            if abandoned.is_set():
                raise TimeoutError
            return work(item)

    pending: deque[Future[Result]] = deque()
    try:
        for done in range(len(items)):
            ahead = items[done + len(pending) : done + 2 * threads]
            pending.extend(_pool.submit(take_turn, item) for item in ahead)
            while not wait([pending[0]], _CANCEL_POLL_SECONDS).done:
                progress.check()
            result = pending.popleft().result()
            progress.advance((done + 1) / len(items))
            yield result
    finally:
        abandoned.set()


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], progress: Progress
) -> list[Result]:
    return list(stream(work, items, progress))


def cancellable(work: Callable[[], Result], progress: Progress) -> Result:
    """Run one long library call so that Cancel still answers."""
    return in_parallel(lambda call: call(), [work], progress)[0]


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """While objects are made by the thousand, which sets off searches of all that QGIS holds."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's threads wait by spinning, which on a busy machine can slow a fit a hundredfold."""
    with _blas_lock:
        _blas_limits.append(_library_threads().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:  # whoever leaves last undoes the first limit, which knows the original
            _blas_limits.pop().restore_original_limits()


@cache
def _library_threads() -> Any:
    """Finding the loaded libraries takes 30 ms inside QGIS."""
    import scipy.linalg  # noqa: F401 - its wheels bring a second BLAS
    from threadpoolctl import ThreadpoolController

    class Controller(ThreadpoolController):  # type: ignore[misc]
        def _find_libraries_with_dl_iterate_phdr(self) -> None:
            """On Linux, before version 3.7, it takes the loader's lock and then waits for the GIL.
            That freezes QGIS if another thread does the reverse, as NumPy does in large sums."""
            mapped = os.fsdecode(Path("/proc/self/maps").read_bytes())
            for path in set(re.findall(r"(?m) (/.*\.so[.\d]*)$", mapped)):
                self._make_controller_from_path(path)

    return Controller() if sys.platform == "linux" else ThreadpoolController()
