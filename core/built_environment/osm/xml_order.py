"""OpenStreetMap XML as Overpass and editors save it, put in the order that GDAL needs."""

import mmap
import re
from pathlib import Path

from ...errors import InputError
from ...progress import Progress

_KINDS = (b"node", b"way", b"relation")
_ELEMENT = re.compile(rb"<(node|way|relation)(\s[^<>]*?)(?:/>|>.*?</\1>)", re.DOTALL)
_ID = re.compile(rb"""\sid=["'](-?\d+)""")
_DELETED = re.compile(rb"""action=["']delete""")


def in_order(path: Path, folder: Path, progress: Progress) -> Path:
    """The file itself, or a copy in the folder: nodes first, each element once, none deleted."""
    if not path.is_file() or not path.stat().st_size:
        return path
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        ending = text[-1000:]
        if b"</osm>" not in ending:  # another format, or cut short, which GDAL reports
            return path
        if b"<remark>" in ending and b"error" in ending.partition(b"<remark>")[2]:
            raise InputError(
                f"'{path.name}' is incomplete: it ends in an error from the Overpass server. "
                "Download it again, with a longer timeout or a smaller area."
            )
        first_way = text.find(b"<way ")
        if first_way >= 0 and re.search(
            rb"<nd [^>]*lat=|<center ", text[first_way : first_way + 5000]
        ):
            raise InputError(
                f"'{path.name}' lacks the nodes of its ways. End the Overpass query with "
                "'(._;>;); out;' in place of 'out geom' or 'out center'."
            )
        late_nodes = first_way >= 0 and text.find(b"<node ", first_way) >= 0
        if not late_nodes and not _DELETED.search(text):
            return path
        whole = text[:]  # a map cannot be closed while a search holds it
    elements: dict[bytes, dict[bytes, bytes]] = {kind: {} for kind in _KINDS}
    for element, kind, attributes in (found.group(0, 1, 2) for found in _ELEMENT.finditer(whole)):
        progress.check()
        if (number := _ID.search(attributes)) and not _DELETED.search(attributes):
            # Overpass lists a member once more, with no tags.
            elements[kind][number[1]] = max(element, elements[kind].get(number[1], b""), key=len)
    with (folder / "ordered.osm").open("wb") as copy:
        copy.write(b'<osm version="0.6">')
        for of_kind in elements.values():
            copy.writelines(of_kind.values())
        copy.write(b"</osm>")
    return folder / "ordered.osm"
