"""Reads the CSV of a Notion database, in which each row has a title."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from pathlib import PurePosixPath
from typing import Any, TextIO

from memgrpc.client.values import build
from memgrpc.importers.dates import Dates
from memgrpc.importers.files import File
from memgrpc.importers.formats.memories import memory_record, read_memories, tags_of
from memgrpc.importers.json_values import Value
from memgrpc.importers.reading import Fields, Item, Problem, Reading, folded, metadata_json
from memgrpc.importers.samples import CONTENT_NAMES, Sample
from memgrpc.importers.tables import NoHeader, read_table
from memgrpc.v1.common_pb2 import Scope
from memgrpc.v1.memory_pb2 import Memory
from memgrpc.v1.transfer_pb2 import Record

_NAME = re.compile(r"(?:(.*) )?[0-9a-f]{32}(?:_all)?\.(?:csv|md|html)")
_TITLES = ("name", "title", "task_name", "project_name", "doc_name", "meeting_name", "page")
_TEXTS = (*CONTENT_NAMES, "description", "summary")
_TIMES = ("date", "event_time", "created", "created_time", "date_created", "created_at")
_TAGS = ("tags", "tag", "labels", "keywords", "multiselect")
_DUE = ("due", "due_date", "deadline")
_USUAL = set(map(folded, [*_TIMES, *_TAGS, *_DUE, "last_edited_time", "status", "category"]))
# Notion gives a zone as an offset from GMT, but for those of the United States.
_ZONE = re.compile(r"\((?:(UTC|GMT[-+:\d]*)|([ECMP])([SD])T)\)$")


def recognises(sample: Sample) -> bool:
    """By the id in its name, or by a title and another of the columns that Notion offers."""
    if not sample.is_table:
        return False
    if _NAME.fullmatch(PurePosixPath(sample.file.name).name):
        return True
    with sample.file.preview() as text, suppress(NoHeader):
        row = next(_rows(sample.file, text, Reading(Dates(UTC))), None)
        names = list(row.value) if isinstance(row, Value) else sample.first_line.split(",")
        columns = list(map(folded, names))
        if sample.values and columns[0] != "name":  # a plain table, whose rows have a title too
            return False
        return bool(_USUAL.intersection(columns) and set(map(folded, _TITLES)) & set(columns))
    return False


def read(file: File, reading: Reading) -> Iterator[Item]:
    named = _NAME.fullmatch(PurePosixPath(file.name).name)
    database = named[1] if named else None

    def record(row: dict[str, str], reading: Reading) -> Record | None:
        # The first release took a table by its column of text, and that must not be stored twice.
        text = next((row[key] for name in CONTENT_NAMES for key in row if folded(key) == name), "")
        if text and not file.is_member:
            return memory_record(row, reading)
        return _record(row, database, reading)

    with file.text() as text:
        yield from read_memories(_rows(file, text, reading), reading, record)


def is_repeated(file: File, names: set[str]) -> bool:
    """An export has a database twice: as it was shown, and with all its rows and columns."""
    return file.name.removesuffix(".csv") + "_all.csv" in names


def is_page(file: File) -> bool:
    return file.suffix != ".csv" and bool(_NAME.fullmatch(PurePosixPath(file.name).name))


def _rows(file: File, text: TextIO, reading: Reading) -> Iterator[Value | Problem]:
    wanted = [*_TITLES, *CONTENT_NAMES]
    if _NAME.fullmatch(PurePosixPath(file.name).name):  # its title may have any name, and is first
        with suppress(csv.Error):
            wanted += next(csv.reader([text.readline()]))[:1]
        text.seek(0)
    return read_table(text, wanted, reading)


def _record(row: dict[str, Any], database: str | None, reading: Reading) -> Record | None:
    titles = (key for name in _TITLES for key in row if folded(key) == folded(name))
    title = next(titles, next(iter(row)))
    times = {key: _moment(row[key]) for key in row if folded(key) in map(folded, _TIMES + _DUE)}
    fields = Fields({**row, **times, title: None}, reading)
    content = "\n".join(filter(None, [row[title], fields.text(*_TEXTS)]))
    if not content:
        reading.notes["a row with no title was left out"] += 1
        return None
    memory = build(Memory, content=content, event_time=fields.time(*_TIMES))
    memory.id = reading.new_id(Scope(), memory)  # and so a row with a new status is no new memory
    rest = build(
        Memory,
        tags=tags_of(fields.take(*_TAGS)),
        category=fields.text("category", "type"),
        due_time=fields.time(*_DUE),
        metadata_json=metadata_json(({"database": database} if database else {}) | fields.rest()),
    )
    memory.MergeFrom(rest)
    return Record(memory=memory)


def _moment(cell: str) -> str:
    """The start of a range, with its zone as an offset."""
    start = cell.partition("→")[0].strip()
    zone = _ZONE.search(cell)
    if not zone:
        return start
    offset = zone[1] or f"GMT-{'ECMP'.index(zone[2]) + 4 + (zone[3] == 'S')}"
    return f"{_ZONE.sub('', start).strip()} {offset}"
