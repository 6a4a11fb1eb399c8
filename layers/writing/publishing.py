"""Puts a run's drafts in place: all of them or, if one cannot be, none.

Windows lets nobody replace or remove an open file, as that of every loaded layer is, but GDAL and
Qt let others write to theirs. So an existing file is overwritten where it is, on every system. It
then also keeps its owner and its permissions.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...core.errors import InputError
from ...core.progress import Progress
from .containers import replace_layer, reserved
from .destination import Destination

_BYTES_PER_COPY = 2**20
_SPARE_BYTES = 2**16


@contextmanager
def published(outputs: Sequence[Destination], progress: Progress) -> Iterator[None]:
    """Within the block no other run writes to these GeoPackages, so styles can be added."""
    parts = [part for output in outputs for part in output.drafted()]
    with ExitStack() as stack:
        # In one order, or two runs could wait for each other.
        for path in sorted(
            {destination.path.resolve() for destination, _ in parts if destination.is_container}
        ):
            stack.enter_context(reserved(path, progress))
        for output in outputs:
            _require_room(output)
        progress.check()  # the last moment at which a cancel changes nothing

        files: dict[Path, Path] = {}
        layers = []
        for destination, drafts in parts:
            if destination.joins_container or (
                destination.is_container and destination.path in files
            ):
                layers.append((destination, drafts[destination.path]))
            else:
                files |= drafts
        with _placing(files):
            for destination, draft in layers:
                replace_layer(destination.path, destination.layer_name, draft)
        for destination, drafts in parts:
            for sidecar in (
                set(destination.sidecars) - drafts.keys()
            ):  # they describe the old content
                _remove_or_empty(sidecar)
        yield


def _require_room(output: Destination) -> None:
    """Some of GDAL's drivers, FlatGeobuf's among them, pass over a write that fails."""
    probe = output.draft.parent.with_name("room")
    try:
        probe.write_bytes(bytes(_SPARE_BYTES))
        probe.unlink()
    except OSError as error:
        raise InputError(
            f"'{output.path}' cannot be written whole ({error.strerror}). Make room on its disk, "
            "or save it elsewhere."
        ) from None


@contextmanager
def _placing(drafts: Mapping[Path, Path]) -> Iterator[None]:
    """If anything fails before the block ends, the files that were there are as they were."""
    existing = {target: draft for target, draft in drafts.items() if target.exists()}
    with overwriting(existing):
        new = [target for target in drafts if target not in existing]
        try:
            for target in new:
                _create(target, drafts[target], existing)
            yield
        except BaseException:
            for target in new:
                target.unlink(missing_ok=True)
            raise


def _create(target: Path, draft: Path, existing: Mapping[Path, Path]) -> None:
    target.parent.mkdir(exist_ok=True)
    kin = next((file for file in existing if file.stem == target.stem), None)
    if kin is None or existing[kin].parent != draft.parent:
        draft.rename(target)
    else:  # the sidecar of an existing file, whose drafts are private
        shutil.copyfile(draft, target)
        shutil.copymode(kin, target)


@contextmanager
def overwriting(drafts: Mapping[Path, Path]) -> Iterator[None]:
    """Claims each file and the room for its draft, and gives it that content as the block ends."""
    with ExitStack() as stack:
        files = {target: stack.enter_context(target.open("r+b")) for target in drafts}
        sizes = {target: target.stat().st_size for target in drafts}
        try:
            # First the bytes past each file's end, as only they need more room.
            for target, draft in drafts.items():
                with draft.open("rb") as source, target.open("ab") as ending:
                    source.seek(sizes[target])
                    shutil.copyfileobj(source, ending, _BYTES_PER_COPY)
            yield
        except BaseException:
            for target, file in files.items():
                file.truncate(sizes[target])
            raise
        for target, file in files.items():
            with drafts[target].open("rb") as source:
                while file.tell() < sizes[target] and (block := source.read(_BYTES_PER_COPY)):
                    file.write(block)
            file.truncate(drafts[target].stat().st_size)


def _remove_or_empty(path: Path) -> None:
    """An index or a pyramid that a layer holds open cannot be removed, but emptied it is unused."""
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        path.write_bytes(b"")
