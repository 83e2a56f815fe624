"""The files of an import: one that was named, or those in a folder or a zip."""

import io
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, TextIO

from memgrpc import text_files
from memgrpc.errors import quoted

MOST_UNPACKED_BYTES = 16 << 30  # of a zip, with the zips inside it
ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
_HEAD_BYTES = 1 << 16
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


class File:
    """It can be read any number of times, and is never held whole."""

    def __init__(
        self, name: str, size: int, opener: Callable[[], IO[bytes]], is_member: bool = False
    ) -> None:
        self.name, self.size, self._opener = name, size, opener
        self.is_member = is_member  # of a folder or a zip, and `name` is its path there
        self._open: IO[bytes] | None = None

    @classmethod
    def at(cls, path: Path, folder: Path | None = None) -> "File":
        name = path.relative_to(folder).as_posix() if folder else path.name
        return cls(name, path.stat().st_size, lambda: path.open("rb"), bool(folder))

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def position(self) -> int:
        """How many bytes the latest reading has taken."""
        return self._open.tell() if self._open and not self._open.closed else self.size

    @contextmanager
    def bytes(self) -> Iterator[IO[bytes]]:
        try:
            with self._opener() as self._open:
                yield self._open
        except _DAMAGE as error:
            raise ValueError(f"the zip is damaged: {error}") from None

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """For a file that people save, in whichever encoding."""
        with self._decoded(self._encoding, "strict", f"all {self._encoding} text") as text:
            yield text

    @contextmanager
    def utf8(self) -> Iterator[TextIO]:
        """For a format that a program always writes as UTF-8."""
        with self._decoded("utf-8-sig", "strict", "UTF-8, as this format must be") as text:
            yield text

    @contextmanager
    def preview(self) -> Iterator[TextIO]:
        """Good enough to tell the format by. Unlike `text`, it need not read far ahead."""
        with self.bytes() as stream:
            encoding = text_files.encoding_of(io.BytesIO(stream.read(_HEAD_BYTES)))
        with self._decoded(encoding, "replace", "text") as text:
            yield text

    @cached_property
    def _encoding(self) -> str:
        with self.bytes() as stream:
            return text_files.encoding_of(stream)

    @contextmanager
    def _decoded(self, encoding: str, errors: str, wanted: str) -> Iterator[TextIO]:
        """Without the fence around text that was copied from a chat. Lines keep their numbers."""
        try:
            with self.bytes() as stream, io.TextIOWrapper(stream, encoding, errors) as text:
                start = text.read(_HEAD_BYTES)
                if "\0" in start:
                    raise ValueError(f"it holds NUL bytes, so it is not {wanted}")
                text.seek(0)
                is_fenced = start.lstrip().startswith("```")
                yield io.StringIO(_unfenced(text.read())) if is_fenced else text
        except UnicodeDecodeError as error:
            raise ValueError(f"it is not {wanted}: it has an {error.reason}") from None


def _unfenced(text: str) -> str:
    fenced = re.fullmatch(r"(\s*)```\w* *(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] + fenced[2] if fenced else text


def files_in_folder(folder: Path) -> list[File]:
    """The oldest come first, so that a chat which was copied to a later file stays in its own."""

    def refuse(error: OSError) -> None:
        raise ValueError(f"{error.filename} cannot be read: {error.strerror}")

    paths = (Path(top, name) for top, _, names in os.walk(folder, onerror=refuse) for name in names)
    found = sorted((path.stat().st_mtime, path) for path in paths if path.is_file())
    return [File.at(path, folder) for _, path in found]


class Zips:
    """Opens the zips of one import. Nothing is ever unpacked under its own name."""

    def __init__(self, closing: ExitStack) -> None:
        self._closing, self._unpacked = closing, 0

    def files_in(self, file: File) -> list[File]:
        stream = self._closing.enter_context(file.bytes())
        if isinstance(stream, zipfile.ZipExtFile):  # in which every step back starts over
            copy = self._closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            with file.bytes() as packed:
                shutil.copyfileobj(packed, copy)
            stream = copy
        try:
            archive = zipfile.ZipFile(stream)
        except (*_DAMAGE, OSError):
            raise ValueError(
                "it starts like a zip but is not a whole one; download it again or, if it is a "
                "workbook, save the sheet as CSV"
            ) from None
        self._check(archive.infolist())
        inside = f"{file.name}/" * file.is_member
        return [
            File(inside + entry.filename, entry.file_size, partial(archive.open, entry), True)
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename)
            if not entry.is_dir() and not entry.filename.startswith("__MACOSX/")
        ]

    def _check(self, entries: list[zipfile.ZipInfo]) -> None:
        """The sizes can be trusted, since zipfile reads no more of a file than is declared."""
        self._unpacked += sum(entry.file_size for entry in entries)
        if self._unpacked > MOST_UNPACKED_BYTES:
            raise ValueError(
                f"it unpacks to {self._unpacked:,} bytes; the limit is {MOST_UNPACKED_BYTES:,}. "
                "If you trust it, unpack it and import the folder"
            )
        for entry in entries:
            path = PureWindowsPath(entry.filename)  # which knows both kinds of slash, and drives
            if path.root or ".." in path.parts:
                raise ValueError(f"it names a path outside itself: {quoted(entry.filename)}")
            if entry.flag_bits & 1:
                raise ValueError("it has a password; unpack it and import the folder")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # zipfile unpacks the others without a bound on each step.
                raise ValueError("it is packed in an unusual way; unpack it and import the folder")
            if entry.filename in ("xl/workbook.xml", "META-INF/manifest.xml"):
                raise ValueError("it is a workbook or a document; save the sheet as CSV")
