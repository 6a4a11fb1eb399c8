"""Runs the file tasks on threads of this process, or on a Dask cluster."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from ...cluster import connected
from ...errors import InputError
from ...progress import Progress
from ...threads import cancellable, thread_count
from .file_tasks import run_task

Run = Callable[[Sequence[str], Progress], Iterator[dict[str, Any]]]
"""Takes requests, and gives their answers in the same order."""
Wait = Callable[[], str]
"""Gives an answer once it is there."""

_MOST_THREADS = 8  # each holds a few hundred MB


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
    with connected(address, progress) as cluster:
        task = cluster.load(run_task)
        yield lambda requests: [
            partial(cluster.result, cluster.call(task, request, order))
            for order, request in enumerate(requests)
        ]
