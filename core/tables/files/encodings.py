"""The encoding of text that does not state its own."""

import re
from collections.abc import Iterable
from itertools import filterfalse

UTF_8 = "utf-8"
_CELL_WITH_LETTERS = re.compile(rb"(?<![^,;\t\r\n])[^,;\t\r\n\x80-\xff]*[\x80-\xff][^,;\t\r\n]*")
_MOST_BYTES_SHOWN = 2**20


def encoding_of(blocks: Iterable[bytes]) -> str:
    """The blocks of a table, which end between characters."""
    for block in filterfalse(bytes.isascii, blocks):
        try:
            block.decode(UTF_8)
        except UnicodeDecodeError as error:
            import chardet

            # Digits and repeated values would drown the evidence.
            start = block.rfind(b"\n", 0, error.start) + 1
            cells = _CELL_WITH_LETTERS.findall(block[start : start + _MOST_BYTES_SHOWN])
            return chardet.detect(b"\n".join(dict.fromkeys(cells)))["encoding"] or UTF_8
    return UTF_8
