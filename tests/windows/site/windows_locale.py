"""Text in a legacy code page with CR LF, and no time zones but those of the package tzdata."""

import builtins
import io
import locale
import os

_CODE_PAGE = "cp1252"


def imitate():
    os.environ["PYTHONTZPATH"] = ""
    locale.getencoding = lambda: _CODE_PAGE
    locale.getpreferredencoding = lambda do_setlocale=True: _CODE_PAGE
    io.text_encoding = lambda encoding, stacklevel=2: encoding or _CODE_PAGE
    io.open = builtins.open = _Open(io.open)


class _Open:
    """No function, which would become a method in a class that keeps `open` as an attribute."""

    def __init__(self, original):
        self._original = original

    def __call__(
        self, file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, *more, **rest
    ):
        if "b" not in mode:
            encoding = _CODE_PAGE if encoding in (None, "locale") else encoding
            newline = "\r\n" if newline is None and mode.strip("t") in "wax" else newline
        return self._original(file, mode, buffering, encoding, errors, newline, *more, **rest)
