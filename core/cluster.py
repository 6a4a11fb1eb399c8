"""Work on a Dask cluster, whose workers have Urbimetry as a Python package."""

import dataclasses
import operator
import pkgutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from .errors import InputError
from .progress import Progress
from .threads import cancellable, stream

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60
_CLASS = "__class__"


@dataclasses.dataclass(frozen=True)
class Cluster:
    client: Any
    address: str
    progress: Progress

    def load(self, function: Callable[..., Any]) -> Any:
        """A future of one of our functions, as the workers have it."""
        found = self.client.submit(pkgutil.resolve_name, _name_on_workers(function))
        if (problem := cancellable(found.exception, self.progress)) is not None:
            raise InputError(
                f"The workers at '{self.address}' cannot load Urbimetry ({problem}). Install the "
                "urbimetry package on each, as the manual shows."
            )
        return found

    def call(self, function: Any, argument: Any, order: int = 0) -> Any:
        """A future. The function is one too."""
        return self.client.submit(operator.call, function, argument, pure=False, priority=-order)

    def result(self, future: Any) -> Any:
        """Dask itself would wait for ever for a worker to take the place of the last."""
        import distributed

        while True:
            with suppress(distributed.TimeoutError):
                return future.result(_WORKER_SECONDS)
            self.client.wait_for_workers(1, 1)


@contextmanager
def connected(address: str, progress: Progress) -> Iterator[Cluster]:
    import distributed

    connect = partial(distributed.Client, address, timeout=_CONNECT_SECONDS, set_as_default=False)
    try:
        client = cancellable(connect, progress)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{address}' ({error}). Check SCHEDULER, or leave it "
            "empty to work on this computer."
        ) from None
    try:
        cancellable(partial(client.wait_for_workers, 1, _WORKER_SECONDS), progress)
        yield Cluster(client, address, progress)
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


def spread(
    work: Callable[[Item], Result], items: Sequence[Item], scheduler: str, progress: Progress
) -> Iterator[Result]:
    """As `stream`, but on the cluster if a scheduler is given.

    `work` is a dataclass of arrays, numbers and more such dataclasses, which is sent once. Items
    and results are of plain types.
    """
    if not scheduler:
        yield from stream(work, items, progress)
        return
    waiting = progress.part(0, 0)
    with connected(scheduler, waiting) as cluster:
        rebuild = cluster.load(rebuilt)
        send = partial(cluster.client.scatter, [_as_plain(work)], broadcast=True, hash=False)
        function = cluster.call(rebuild, cancellable(send, waiting)[0])
        most_pending = 4 * sum(cluster.client.nthreads().values())
        pending: deque[Any] = deque()
        for done in range(len(items)):
            for index in range(done + len(pending), min(done + most_pending, len(items))):
                pending.append(cluster.call(function, items[index], index))
            result = cancellable(partial(cluster.result, pending.popleft()), waiting)
            progress.advance((done + 1) / len(items))
            yield result


def rebuilt(plain: Any) -> Any:
    if not isinstance(plain, dict):
        return plain
    fields = {name: rebuilt(value) for name, value in plain.items()}
    return pkgutil.resolve_name(fields.pop(_CLASS))(**fields)


def _as_plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    elif not (names := getattr(value, "_fields", [])):
        return value
    fields = {name: _as_plain(getattr(value, name)) for name in names}
    return {_CLASS: _name_on_workers(type(value)), **fields}


def _name_on_workers(member: Any) -> str:
    """In QGIS the package is named after its folder, so the workers could not unpickle it."""
    return f"urbimetry.{member.__module__.partition('.')[2]}:{member.__name__}"
