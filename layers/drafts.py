"""Draft files, and how they take the place of others, also of those that are open.

Windows lets nobody replace or remove an open file, as that of every loaded layer is, but GDAL and
Qt let others write to theirs. So an existing file is overwritten where it is, on every system. It
then also keeps its owner and its permissions.
"""

import secrets
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

_BYTES_PER_COPY = 2**20


def draft_folder(parent: Path, *, private: bool = False) -> Path:
    """Only for drafts that will be copied out may it be private: on Windows a file that is moved
    keeps the access list of the folder that it was made in."""
    folder = parent / f".urbimetry-{secrets.token_hex(4)}"
    folder.mkdir(0o700 if private else 0o777)
    return folder


def overwrite(drafts: Mapping[Path, Path]) -> None:
    """Give each existing file the content of its draft.

    If another program locks one of them, or the disk fills up, they all stay as they were.
    """
    with ExitStack() as stack:
        files = {target: stack.enter_context(target.open("r+b")) for target in drafts}
        sizes = {target: target.stat().st_size for target in drafts}
        try:
            # First the bytes past each file's end, as only they need more room.
            for target, draft in drafts.items():
                with draft.open("rb") as source, target.open("ab") as ending:
                    source.seek(sizes[target])
                    shutil.copyfileobj(source, ending, _BYTES_PER_COPY)
        except OSError:
            for target, file in files.items():
                file.truncate(sizes[target])
            raise
        for target, file in files.items():
            with drafts[target].open("rb") as source:
                while file.tell() < sizes[target] and (block := source.read(_BYTES_PER_COPY)):
                    file.write(block)
            file.truncate(drafts[target].stat().st_size)


def remove_or_empty(path: Path) -> None:
    """An index or a pyramid that a layer holds open cannot be removed, but emptied it is unused."""
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        path.write_bytes(b"")
