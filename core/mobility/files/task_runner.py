"""Runs the file tasks on threads of this process, or on a Dask cluster."""

import json
import operator
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from ...errors import InputError
from ...progress import Progress
from ...threads import cancellable, thread_count
from .file_tasks import run_task

Run = Callable[[Sequence[str], Progress], Iterator[dict[str, Any]]]
"""Takes requests, and gives their answers in the same order."""
Wait = Callable[[], str]
"""Gives an answer once it is there."""

_TASK = "urbimetry.core.mobility.files.file_tasks:run_task"
_MOST_THREADS = 8  # each holds a few hundred MB
_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60


@contextmanager
def task_runner(scheduler: str, progress: Progress) -> Iterator[Run]:
    """No task starts after the block ends."""
    with _cluster(scheduler, progress) if scheduler else _threads() as submit:
        yield lambda requests, step: _answers(submit(requests), step)


def _answers(pending: Sequence[Wait], progress: Progress) -> Iterator[dict[str, Any]]:
    for done, wait in enumerate(pending, 1):
        answer = json.loads(cancellable(wait, progress.part(0, 0)))
        if "error" in answer:
            raise InputError(answer["error"])
        progress.advance(done / len(pending))
        yield answer


@contextmanager
def _threads() -> Iterator[Callable[[Sequence[str]], Sequence[Wait]]]:
    pool = ThreadPoolExecutor(min(thread_count(), _MOST_THREADS), thread_name_prefix="file-task")
    try:
        yield lambda requests: [pool.submit(run_task, request).result for request in requests]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _cluster(
    address: str, progress: Progress
) -> Iterator[Callable[[Sequence[str]], Sequence[Wait]]]:
    import distributed

    connect = partial(distributed.Client, address, timeout=_CONNECT_SECONDS, set_as_default=False)
    try:
        client = cancellable(connect, progress)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{address}' ({error}). Check SCHEDULER, or leave it "
            "empty to work on this computer."
        ) from None

    def answer(future: Any) -> str:
        """Dask itself would wait for ever for a worker to take the place of the last."""
        while True:
            with suppress(distributed.TimeoutError):
                return str(future.result(_WORKER_SECONDS))
            client.wait_for_workers(1, 1)

    try:
        cancellable(partial(client.wait_for_workers, 1, _WORKER_SECONDS), progress)
        # By name, as the workers know it: in QGIS the package is named after its folder.
        task = client.submit(pkgutil.resolve_name, _TASK)
        if (problem := cancellable(task.exception, progress)) is not None:
            raise InputError(
                f"The workers at '{address}' cannot load Urbimetry ({problem}). Install the "
                "urbimetry package on each, as the manual shows."
            )
        yield lambda requests: [
            partial(
                answer, client.submit(operator.call, task, request, pure=False, priority=-index)
            )
            for index, request in enumerate(requests)
        ]
    except (
        distributed.KilledWorker,
        distributed.CancelledError,
        distributed.TimeoutError,
    ) as error:
        raise InputError(
            f"The cluster at '{address}' cannot do the work: {error}. Check that the scheduler and "
            "its workers run, and that each worker has 1 GB of memory a thread."
        ) from None
    finally:
        with suppress(OSError):
            client.close(timeout=1)
