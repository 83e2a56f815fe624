"""Turns the bytes of a file, as people save it, into text."""

from io import BytesIO, TextIOWrapper
from typing import IO, TYPE_CHECKING, TextIO

from memgrpc.surrogates import well_formed

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

# Each further candidate is one more way to misread a short file, so rare ones are left out. So are
# those, such as UTF-7 and ISO-2022, that give another meaning to bytes that are plain ASCII.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "gb18030", "big5hkscs", "cp949"),
)
_BLOCK_BYTES, _SAMPLE_BYTES = 1 << 8, 1 << 18


def decode(data: bytes) -> str:
    """Text with \\n line ends. Raises ValueError if the bytes are not text."""
    try:
        text = data.decode(encoding_of(BytesIO(data)))
    except UnicodeDecodeError as error:
        raise ValueError(f"it is not text: byte {error.start:,} is not {error.encoding}") from None
    if "\0" in text:
        raise ValueError("it holds NUL bytes, so it is not text")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def decode_utf8(data: bytes) -> str:
    """For a format that must be UTF-8, such as TOML. Drops a byte-order mark and keeps line ends.

    Raises ValueError, naming the line, if the bytes are anything else.
    """
    try:
        text = data.decode()
        wrong = data.find(0)  # UTF-16 with no mark would pass for UTF-8
    except UnicodeDecodeError as error:
        wrong = error.start
    if wrong >= 0:
        line = data.count(b"\n", 0, wrong) + 1
        raise ValueError(f"it must be UTF-8, and line {line:,} is not; save the file as UTF-8")
    return text.removeprefix("\ufeff")


def open_text(path: "Traversable") -> TextIO:
    """Reads as `decode` does, for a file too large to hold. Takes a Path or a zipfile.Path."""
    with path.open("rb") as file:
        encoding = encoding_of(file)
    return TextIOWrapper(path.open("rb"), encoding)


def encoding_of(file: IO[bytes]) -> str:
    """What chardet makes of the bytes from here on."""
    import chardet  # slow to load, and most commands read no file

    # chardet weighs only the start of what it is given, so that must be where the accents begin.
    sample = b""
    while sample.isascii() and (block := file.read(_BLOCK_BYTES)):
        sample = sample[-_BLOCK_BYTES:] + block
    found = chardet.detect(sample + file.read(_SAMPLE_BYTES), include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"  # it names none for text with control codes, such as a log


def cut(text: str, size: int) -> str:
    """On one line, and of at most so many UTF-8 bytes."""
    return well_formed(" ".join(text.split())).encode()[:size].decode(errors="ignore")
