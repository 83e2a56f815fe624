"""Turns the bytes of a file, as people save it, into text."""

from pathlib import Path
from typing import TextIO

# Each further candidate is one more way to misread a short file, so rare ones are left out. So are
# those, such as UTF-7 and ISO-2022, that give another meaning to bytes that are plain ASCII.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "gb18030", "big5hkscs", "cp949"),
)
_BLOCK_BYTES = 1 << 18


def decode(data: bytes) -> str:
    """Text with \\n line ends. Raises ValueError if the bytes are not text."""
    try:
        text = data.decode(_encoding_of(data))
    except UnicodeDecodeError as error:
        raise ValueError(f"it is not text: byte {error.start:,} is not {error.encoding}") from None
    if "\0" in text:
        raise ValueError("it holds NUL bytes, so it is not text")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def open_text(path: Path) -> TextIO:
    """Reads as `decode` does, for a file that is too large to hold."""
    with path.open("rb") as file:
        # ASCII fits most encodings, so the sample is the start, and what first goes beyond ASCII.
        sample = b""
        while sample.isascii() and (block := file.read(_BLOCK_BYTES)):
            sample = sample[:_BLOCK_BYTES] + block
        sample += file.read(_BLOCK_BYTES)
    return path.open(encoding=_encoding_of(sample))


def cut(text: str, size: int) -> str:
    """On one line, and of at most so many UTF-8 bytes."""
    return " ".join(text.split()).encode()[:size].decode(errors="ignore")


def _encoding_of(data: bytes) -> str:
    import chardet  # slow to load, and most commands read no file

    if data.isascii():  # more of it would tell nothing, and chardet holds the GIL as it reads
        data = data[:_BLOCK_BYTES]
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"  # it names none for text with control codes, such as a log
