"""Turns the bytes of a file, as people save it, into text."""

import codecs
from pathlib import Path
from typing import TextIO

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
]


def decode(data: bytes) -> str:
    """Text with \\n line ends, from UTF-8, UTF-16, UTF-32 or Windows-1252.

    Raises ValueError if the bytes are not text in any of them.
    """
    encoding = _encoding_of(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding not in (None, "utf-8-sig"):
            raise ValueError(f"it is not valid {encoding} at byte {error.start}") from None
        # UTF-8 with the odd byte from Windows-1252 is as common as a whole file of them.
        text = data.decode("utf-8-sig", "memgrpc-windows-1252")
    if "\0" in text:
        raise ValueError("it holds NUL bytes, so it is not text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def open_text(path: Path) -> TextIO:
    """Reads as `decode` does, for a file that is too large to hold."""
    with path.open("rb") as file:
        encoding = _encoding_of(file.read(4096)) or "utf-8-sig"
    errors = "memgrpc-windows-1252" if encoding == "utf-8-sig" else "strict"
    return path.open(encoding=encoding, errors=errors)


def cut(text: str, size: int) -> str:
    """On one line, and of at most so many UTF-8 bytes."""
    return " ".join(text.split()).encode()[:size].decode(errors="ignore")


def _encoding_of(data: bytes) -> str | None:
    marked = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    return marked or _unmarked_utf16(data)


def _unmarked_utf16(data: bytes) -> str | None:
    """Spaces, line ends and Latin letters put UTF-16's zero bytes nearly all on one side."""
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if len(data) % 2 or max(even, odd) * 50 <= min(len(data), 4096):
        return None
    if even * 8 < odd:
        return "utf-16-le"
    return "utf-16-be" if odd * 8 < even else None


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("memgrpc-windows-1252", _as_windows_1252)
