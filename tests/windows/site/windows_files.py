"""Files as Windows treats them, in all that Python does. GDAL's and Qt's own calls go unseen."""

import errno
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

locked = set()
"""Files that a test lets another program hold as Excel does, so that nobody may write to them."""


def imitate():
    sys.addaudithook(_audit)
    replace = os.rename

    def rename(source, target, **folders):
        if not folders and os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, "The file already exists", os.fspath(target))
        replace(source, target, **folders)

    os.rename = rename


def _audit(event, arguments):
    if event == "os.remove":
        # On Windows `tempfile` removes no file itself, but has it deleted when it is last closed.
        if sys._getframe(1).f_globals["__name__"] != "tempfile":
            _require_closed(_resolved(*arguments))
    elif event == "os.rename":  # os.replace too
        source, target = _resolved(*arguments[0::2]), _resolved(*arguments[1::2])
        _require_closed(source)
        _require_closed(target)
        _keep_access_list(source, target)
    elif event == "open" and locked and not isinstance(arguments[0], int):
        path, _, flags = arguments
        if flags & (os.O_WRONLY | os.O_RDWR) and _resolved(path, -1) in locked:
            raise PermissionError(errno.EACCES, "Permission denied", os.fspath(path))


def _resolved(path, folder):
    """All but the last part, since removing a link leaves its file alone."""
    path = Path(f"/proc/self/fd/{folder}" if folder >= 0 else "", os.fsdecode(path))
    return path.parent.resolve() / path.name


def _require_closed(path):
    """An open file cannot be removed, replaced or moved, and nor can a folder that holds one."""
    for descriptor in Path("/proc/self/fd").iterdir():
        held = None
        with suppress(FileNotFoundError):
            held = descriptor.readlink()
        if path in locked or (held and held.is_relative_to(path) and held.is_file()):
            raise PermissionError(errno.EACCES, "The file is in use by another process", str(path))


def _keep_access_list(source, target):
    """What was made in a folder for its owner alone stays so when it is moved out."""
    left = (folder for folder in source.parents if folder not in target.parents)
    if source.exists() and any(stat.S_IMODE(folder.stat().st_mode) == 0o700 for folder in left):
        source.chmod(source.stat().st_mode & 0o700)
