"""Reads a file as JSON or as a table, whichever it is. Its start is the sample that formats see."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC
from functools import cached_property
from itertools import islice
from typing import Any, TextIO

from memgrpc.importers.dates import Dates
from memgrpc.importers.files import File
from memgrpc.importers.json_values import Value, flattened, read_json
from memgrpc.importers.reading import Item, Problem, Reading
from memgrpc.importers.tables import NoHeader, read_table

CONTENT_NAMES = ("content", "text", "memory", "fact", "body", "note", "notes", "message")
SAMPLE_SIZE = 20
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")
_LONGEST_LINE = 1 << 20


class Sample:
    def __init__(self, file: File) -> None:
        self.file = file
        with file.preview() as text:
            lines = iter(lambda: text.readline(_LONGEST_LINE), "")
            self.first_line = next((line for line in lines if line.strip()), "")
        looks_like_json = self.first_line.lstrip().startswith(("{", "["))
        self.is_table = bool(self.first_line) and not (
            file.suffix in _JSON_SUFFIXES
            or (looks_like_json and file.suffix not in _TABLE_SUFFIXES)
        )

    @cached_property
    def values(self) -> list[Value | Problem]:
        """The first values or rows, and the start of each array. A table needs a text column."""
        found: list[Value | Problem] = []
        with self.file.preview() as text, suppress(NoHeader):
            for item in islice(_values(text, self.is_table, Reading(Dates(UTC))), SAMPLE_SIZE):
                if isinstance(item, Value) and isinstance(item.value, Iterator):
                    return [*found, Value(item.place, list(islice(item.value, SAMPLE_SIZE)))]
                found.append(item)
        return found

    @cached_property
    def objects(self) -> list[dict[str, Any]]:
        """The first objects or rows, whether or not they lie in arrays."""
        level = [item.value for item in self.values if isinstance(item, Value)]
        while any(isinstance(value, list) for value in level):
            inner = (x for each in level for x in (each if isinstance(each, list) else [each]))
            level = list(islice(inner, SAMPLE_SIZE))
        return [value for value in level if isinstance(value, dict)]

    def has(self, *keys: str) -> bool:
        """Whether one of the first objects has all these keys."""
        return any(all(key in each for key in keys) for each in self.objects)


def values_in(file: File, reading: Reading, syntax: str | None = None) -> Iterator[Value | Problem]:
    """All of them. The syntax is "json" or "csv", or else is told from the file."""
    is_table = syntax == "csv" if syntax else Sample(file).is_table
    with file.text() as text:
        yield from _values(text, is_table, reading)


def read_each(file: File, take: Callable[[str, Any], Iterable[Item]]) -> Iterator[Item]:
    """For a program's array or lines, with their places. One that is broken spoils no other."""
    with file.utf8() as text:
        for item in flattened(read_json(text, by_hand=False)):
            if isinstance(item, Problem):
                yield item
                continue
            try:
                yield from take(item.place, item.value)
            except ValueError as error:
                yield Problem(item.place, str(error))


def _values(text: TextIO, is_table: bool, reading: Reading) -> Iterable[Value | Problem]:
    return read_table(text, CONTENT_NAMES, reading) if is_table else read_json(text)
