"""Opens a file, a folder or a zip as a source of records."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import TypeAlias, TypeVar

from memgrpc.errors import quoted
from memgrpc.importers.dates import Dates
from memgrpc.importers.files import ZIP_MARKS, File, Zips, files_in_folder
from memgrpc.importers.formats import chats, export_file, notion
from memgrpc.importers.formats.persistent_ai_memory import database_files, read_databases
from memgrpc.importers.reading import Found, Item, Problem, Reading, value_of
from memgrpc.importers.recognising import (
    AS_NOTES,
    ENGRAM_FILE,
    FORMAT_NAMED,
    KNOWN,
    NOTE_SUFFIXES,
    Format,
    format_among_others,
    format_of,
)
from memgrpc.importers.samples import Sample

T = TypeVar("T")
Parts: TypeAlias = list[tuple[File, Format]]
_DATABASES = "persistent-ai-memory"  # the one format that is read by its path, as SQLite must be
_AGENT_FOLDERS = ("projects", "sessions")  # beside which a coding agent may keep a database
_ZIPS_DEEP = 3
_SHOWN_NAMES = 6


class Source:
    """Each call of `items` reads it again. It raises ValueError if the whole of it is unusable."""

    def __init__(
        self, parts: Parts, dates: Dates, notes: list[str], unreadable: Sequence[Problem] = ()
    ) -> None:
        self._unreadable = unreadable
        self._parts, self._dates, self._opening_notes = parts, dates, notes
        self.formats = list(dict.fromkeys(format for _, format in parts))
        self.format = ", ".join(format.name for format in self.formats)
        self.size = sum(file.size for file, _ in parts)
        self.notes = notes  # they are complete once the items have been read
        self.embedder = None
        if self.format == "memgrpc":
            self.embedder = export_file.read_header(Sample(parts[0][0]))
        self._passed, self._current = 0, parts[0][0]

    @property
    def position(self) -> int:
        """How many bytes of `size` have been read."""
        return min(self._passed + self._current.position, self.size)

    def items(self) -> Iterator[Item]:
        reading, is_empty, self._passed = Reading(self._dates), not self._unreadable, 0
        yield from self._unreadable
        for file, format in self._parts:
            self._current = file
            for item in _items_of(file, format, reading):
                is_empty = False
                yield item
            self._passed += file.size
        notes = [note + f" ({n:,} times)" * (n > 1) for note, n in reading.notes.items()]
        self.notes = self._opening_notes + notes
        if is_empty:
            raise ValueError("; ".join(["it holds nothing to import", *self.notes]))
        if self._dates.used_zone:
            zone = self._dates.zone
            self.notes.append(f"times with no zone were read as {zone}; --time-zone sets another")

    def with_settled_dates(self, first_reading: Callable[[], T]) -> T:
        """It is repeated if one of the dates needed the rest of its column."""
        result = first_reading()
        return first_reading() if self._dates.needed_a_column else result


def _items_of(file: File, format: Format, reading: Reading) -> Iterator[Item]:
    """A file that cannot be read spoils no other."""
    if not file.is_member:
        yield from format.read(file, reading)
        return
    try:
        for item in format.read(file, reading):
            yield item._replace(place=f"{file.name}, {item.place}")
    except ValueError as error:
        yield Problem(file.name, str(error))


@contextmanager
def open_source(path: Path, dates: Dates, format: str | None = None) -> Iterator[Source]:
    """Raises ValueError if the whole of it is unusable."""
    if path.is_dir() and format in (None, "engram") and (path / ENGRAM_FILE).exists():
        path = path / ENGRAM_FILE
    start = b"" if path.is_dir() else _start_of(path)
    with ExitStack() as closing:
        if format == _DATABASES or (not format and _has_databases(path, start)):
            yield _databases(path, dates)
        elif path.is_dir():
            yield _among(files_in_folder(path), Zips(closing), dates, format)
        elif start.startswith(ZIP_MARKS):
            zips = Zips(closing)
            yield _among(zips.files_in(File.at(path)), zips, dates, format, may_be_any=True)
        elif start.startswith(b"\x1f\x8b"):
            raise ValueError("it is compressed; pipe it in through zcat")
        else:
            yield _alone(File.at(path), dates, format)


def chats_in(path: Path, dates: Dates) -> list[list[Item]]:
    """The items of a file of chats, chat by chat."""

    def chat_of(item: Item) -> object:
        if not isinstance(item, Found):
            return None
        return item.record.scope, getattr(value_of(item.record), "conversation_id", None)

    with open_source(path, dates) as source:
        if source.format == "chat" and not _start_of(path).startswith(ZIP_MARKS):
            # Its sittings may share one id.
            file = File.at(path)
            return source.with_settled_dates(lambda: list(chats.sittings(file, Reading(dates))))
        items = source.with_settled_dates(lambda: list(source.items()))
    return [list(chat) for _, chat in groupby(items, chat_of)]


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _has_databases(path: Path, start: bytes) -> bool:
    if not path.is_dir():
        return start == b"SQLite format 3\0"
    is_agents = any((path / name).is_dir() for name in _AGENT_FOLDERS)
    return (path / "memory_data").is_dir() or (not is_agents and bool(database_files(path)))


def _databases(path: Path, dates: Dates) -> Source:
    if not database_files(path):
        raise ValueError("it holds no .db files")
    format = Format(_DATABASES, bool, lambda _, reading: read_databases(path, reading))
    return Source([(File.at(path), format)], dates, [])


def _alone(file: File, dates: Dates, format: str | None) -> Source:
    return Source([(file, FORMAT_NAMED[format] if format else format_of(file))], dates, [])


def _among(
    files: list[File], zips: Zips, dates: Dates, format: str | None, may_be_any: bool = False
) -> Source:
    """Zips inside are opened only if nothing else is found: a chat's uploads may be zips too."""
    for depth in range(_ZIPS_DEEP):
        parts, unreadable = _recognised(files, format)
        inner = [file for file in files if file.suffix == ".zip"]
        if parts or not inner or depth == _ZIPS_DEEP - 1:
            break
        files = [file for file in files if file.suffix != ".zip"]
        for file in inner:
            try:
                files += zips.files_in(file)
            except ValueError as error:
                raise ValueError(f"{quoted(file.name, 200)}: {error}") from None
    notes, pages = [], sum(map(notion.is_page, files))
    if pages:
        notes.append(
            f"Notion's pages ({pages:,}) are notes, not memories: unpack the export, as Markdown, "
            "and run `memgrpc index FOLDER` to search them"
        )
    if not parts and may_be_any and len(files) == 1 and not (pages or unreadable):
        files[0].is_member = False  # it is only packed
        return _alone(files[0], dates, format)
    if not parts and unreadable:
        raise ValueError(f"{quoted(unreadable[0].place, 200)}: {unreadable[0].problem}")
    if not parts:
        kind = f"file of the format {format}" if format else "file that is known"
        hint = f"{AS_NOTES}. " * any(file.suffix in NOTE_SUFFIXES for file in files)
        found = f"it holds no {kind}{_listed(files)}. {hint}{KNOWN}"
        raise ValueError(notes[0] if pages else found)
    taken, names = {id(file) for file, _ in parts}, {file.name for file in files}
    rest = [file for file in files if id(file) not in taken and not notion.is_page(file)]
    if rest := [file for file in rest if not notion.is_repeated(file, names)]:
        notes.append(f"other files were left out{_listed(rest)}")
    return Source(parts, dates, notes, unreadable)


def _recognised(files: list[File], only: str | None) -> tuple[Parts, list[Problem]]:
    parts, unreadable, names = [], [], {file.name for file in files}
    for file in files:
        try:
            if not notion.is_repeated(file, names) and (format := format_among_others(file, only)):
                parts.append((file, format))
        except ValueError as error:
            unreadable.append(Problem(file.name, str(error)))
    return parts, unreadable


def _listed(files: list[File]) -> str:
    """By their names if they are few, and otherwise by their endings."""
    if len(files) <= _SHOWN_NAMES:
        return f": {', '.join(quoted(file.name) for file in files)}" if files else ""
    endings = Counter(file.suffix for file in files).most_common(_SHOWN_NAMES)
    return ": " + ", ".join(f"{n:,} {quoted(f'*{ending}')}" for ending, n in endings)
