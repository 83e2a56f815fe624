"""Reads memories from the rows of a table or the objects of a JSON file, Engram's among them."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC
from itertools import islice
from typing import Any

from memgrpc.client.values import build, choice
from memgrpc.errors import quoted
from memgrpc.importers.dates import Dates
from memgrpc.importers.files import File
from memgrpc.importers.json_values import Value, flattened
from memgrpc.importers.reading import (
    TIME_NAMES,
    Fields,
    Item,
    Problem,
    Reading,
    attempt,
    folded,
    metadata_json,
    parsed,
)
from memgrpc.importers.samples import CONTENT_NAMES, SAMPLE_SIZE, Sample, values_in
from memgrpc.v1.common_pb2 import Provenance, TrustLevel
from memgrpc.v1.memory_pb2 import Memory
from memgrpc.v1.transfer_pb2 import Record

_LISTS = ("memories", "results", "items", "records", "data", "notes", "facts")
_SOURCE_BYTES = 128


def recognises(sample: Sample) -> bool:
    """Where few objects have a text, those that do are not memories, but something else."""
    rows = rows_in(sample)
    with_text = [row for row in rows if not set(CONTENT_NAMES).isdisjoint(map(folded, row))]
    return bool(with_text) and 2 * len(with_text) >= len(rows)


def read(file: File, reading: Reading, syntax: str | None = None) -> Iterator[Item]:
    return read_memories(values_in(file, reading, syntax), reading, memory_record)


def read_memories(
    values: Iterable[Value | Problem],
    reading: Reading,
    make: Callable[[Any, Reading], Record | None],
) -> Iterator[Item]:
    for row in _rows(values, reading):
        if isinstance(row, Problem):
            yield row
        else:
            yield from attempt(row.place, make, row.value, reading)


def rows_in(sample: Sample) -> list[dict[str, Any]]:
    """The first objects that would be memories."""
    rows = islice(_rows(sample.values, Reading(Dates(UTC))), SAMPLE_SIZE)
    return [row.value for row in rows if isinstance(row, Value) and isinstance(row.value, dict)]


def _rows(values: Iterable[Value | Problem], reading: Reading) -> Iterator[Value | Problem]:
    for item in values:
        if isinstance(item, Problem):
            yield item
        elif item.is_array:
            for row in flattened([item]):
                is_text = isinstance(row, Value) and isinstance(row.value, str)
                yield Value(row.place, {"content": row[1]}) if is_text else row
        elif name := _list_in(item.value):
            if others := [key for key in item.value if key != name]:
                reading.notes[f"the fields beside {name!r} were left out: {quoted(others)}"] += 1
            yield from _rows([Value(item.place, item.value[name])], reading)
        else:
            yield item


def _list_in(value: Any) -> str | None:
    """The key of the memories, in an object that only wraps them."""
    if not isinstance(value, dict):
        return None
    if any(folded(key) in CONTENT_NAMES and isinstance(value[key], str) for key in value):
        return None
    lists = [key for key in value if folded(key) in _LISTS and isinstance(value[key], list)]
    return lists[0] if len(lists) == 1 else None


def memory_record(given: Any, reading: Reading) -> Record:
    fields = Fields(given, reading)
    # Where the best name is there but blank, a lesser one is something else, such as a remark.
    present = set(map(folded, given))
    content = fields.text(*[name for name in CONTENT_NAMES if name in present][:1])
    if content is None:
        raise ValueError("has no text under content, text or memory")
    scope = fields.scope()
    memory = build(
        Memory,
        content=content,
        id=fields.text("id", "memory_id", "uuid"),
        key=fields.text("key"),
        bank=fields.text("bank", "memory_bank"),
        category=fields.text("category", "memory_type", "type"),
        tags=tags_of(fields.take("tags", "tag", "labels", "keywords")),
        importance=_importance(fields.text("importance", "importance_level")),
        event_time=fields.time(*TIME_NAMES),
        expire_time=fields.time("expire_time", "expires_at", "expires"),
        due_time=fields.time("due_time", "due_datetime", "due_date", "due_at", "due"),
        complete_time=fields.time("complete_time", "completed_at"),
        provenance=provenance_of(fields),
        metadata_json=metadata_json(fields.rest()),
    )
    return reading.with_id(Record(scope=scope, memory=memory))


def provenance_of(fields: Fields) -> Provenance | None:
    """A source that is no short name, such as a long URL, stays in the metadata."""
    source = fields.peek("source")
    is_name = isinstance(source, str) and len(source.encode(errors="replace")) <= _SOURCE_BYTES
    trust = fields.text("trust")
    provenance = build(
        Provenance,
        source=fields.take("source") if is_name else None,
        agent=fields.text("agent", "agent_id"),
        trust=choice("trust", TrustLevel, trust and trust.lower()),
    )
    return provenance if provenance.ListFields() else None


def tags_of(given: Any) -> list[str]:
    if isinstance(given, str) and given.startswith("["):
        try:
            given = parsed("tags", given, list)
        except ValueError:
            with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                given = ast.literal_eval(given)  # as pandas writes a list
    elif isinstance(given, str):
        given = [tag.strip() for tag in re.split(r"[,;|\n]", given)]
    elif not isinstance(given, list):
        given = [] if given is None else [given]
    if not isinstance(given, list) or any(type(tag) not in (str, int) for tag in given):
        raise ValueError(f"tags {quoted(given)} is not a list of words")
    return [str(tag) for tag in given if tag != ""]


def _importance(text: str | None) -> int | None:
    if text is None:
        return None
    with suppress(ValueError):
        if (number := float(re.sub(r",(?=\d\d?$)", ".", text))) in range(1, 11):
            return int(number)
    raise ValueError(f"importance {quoted(text)} is not a whole number from 1 to 10")
