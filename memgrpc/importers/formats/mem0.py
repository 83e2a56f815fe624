"""Reads what mem0's `get_all` returns: memories, with their categories and expiry."""

import json
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from memgrpc import times
from memgrpc.client.values import build, timestamp
from memgrpc.importers.files import File
from memgrpc.importers.formats.memories import memory_record, read_memories, rows_in, tags_of
from memgrpc.importers.reading import Fields, Item, Reading, folded, metadata_json
from memgrpc.importers.samples import Sample, values_in
from memgrpc.v1.memory_pb2 import Memory
from memgrpc.v1.transfer_pb2 import Record

_OWN_NAMES = {"categories", "expirationdate", "hash", "userid", "agentid", "runid"}


def recognises(sample: Sample) -> bool:
    names = [set(map(folded, row)) for row in rows_in(sample)]
    return all("memory" in own for own in names) and any(own & _OWN_NAMES for own in names)


def read(file: File, reading: Reading) -> Iterator[Item]:
    return read_memories(values_in(file, reading), reading, _record)


def _record(given: Any, reading: Reading) -> Record:
    """The id comes first, as it must be the one that the plain reading gives."""
    record, fields = memory_record(given, reading), Fields(given, reading)
    move_to_tags(record.memory, fields)
    if expiry := fields.peek("expiration_date"):
        used_zone = reading.dates.used_zone
        moment = fields.time("expiration_date")
        if moment and not re.search(r":|\d{9}|[ap]\.?m\b", str(expiry), re.IGNORECASE):
            day = times.local_date(times.micros(moment), reading.dates.zone)
            moment = timestamp("expiration_date", day + timedelta(days=1))  # through it, in UTC
            reading.dates.used_zone = used_zone
        record.memory.MergeFrom(build(Memory, expire_time=moment))
        _drop_metadata(record.memory, "expiration_date")
    return record


def move_to_tags(memory: Memory, fields: Fields) -> None:
    """Makes tags of the categories, which the plain reading leaves in the metadata."""
    tags = dict.fromkeys(tags_of(fields.take("categories")))
    memory.MergeFrom(build(Memory, tags=[tag for tag in tags if tag not in memory.tags]))
    _drop_metadata(memory, "categories")


def _drop_metadata(memory: Memory, name: str) -> None:
    metadata = json.loads(memory.metadata_json or "{}")
    kept = {key: value for key, value in metadata.items() if folded(key) != folded(name)}
    memory.metadata_json = metadata_json(kept) or ""
