"""What GDAL does not check of a shapefile: that it is whole, and what its text is written in."""

import struct
from pathlib import Path

from ..core.errors import InputError
from ..core.tables.files.encodings import UTF_8, encoding_of

_UNSTATED_CODE_PAGES = (0, 0x57)  # none, and "that of the computer which wrote it"
_RECORDS_PER_BLOCK = 5000


def require_whole(path: Path) -> None:
    """GDAL reads one that was cut short as far as it goes."""
    for part in filter(Path.is_file, (_part(path, ".shp"), _part(path, ".dbf"))):
        with part.open("rb") as file:
            header = file.read(32).ljust(32, b"\0")
        if part.suffix.lower() == ".shp":
            stated = 2 * struct.unpack_from(">I", header, 24)[0]
        else:
            records, start, length = struct.unpack_from("<IHH", header, 4)
            stated = start + records * length
        if (size := part.stat().st_size) < stated:
            raise InputError(
                f"'{part.name}' is cut short: it has {size:,} of its {stated:,} bytes. Copy or "
                "download it again."
            )


def unstated_encoding(path: Path) -> str:
    """That of its text, if it does not state one; otherwise empty."""
    table = _part(path, ".dbf")
    if _part(path, ".cpg").exists() or not table.is_file():
        return ""
    with table.open("rb") as file:
        header = file.read(32)
        if header[29] not in _UNSTATED_CODE_PAGES:
            return ""
        start, length = struct.unpack_from("<HH", header, 8)
        descriptors = file.read(start - 32)
        names = b"\n".join(descriptors[n : n + 11].rstrip(b"\0") for n in range(0, start - 63, 32))
        records = iter(lambda: file.read(_RECORDS_PER_BLOCK * length), b"")
        # Padding separates the values.
        blocks = (b"" if block.isascii() else b"\n".join(block.split()) for block in records)
        return encoding_of(names + b"\n" + block for block in blocks) if length else UTF_8


def _part(path: Path, suffix: str) -> Path:
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)
