"""Reads OpenMemory's export. Its memories.json has tables, and its JSON Lines has plain rows."""

from collections.abc import Iterable, Iterator
from typing import Any

from memgrpc.errors import quoted
from memgrpc.importers.files import File
from memgrpc.importers.formats.mem0 import move_to_tags
from memgrpc.importers.formats.memories import memory_record, read_memories, rows_in
from memgrpc.importers.json_values import Value
from memgrpc.importers.reading import Fields, Item, Problem, Reading, folded, member
from memgrpc.importers.samples import Sample, values_in
from memgrpc.v1.transfer_pb2 import Record

_HIDDEN = ("paused", "archived", "deleted")


def recognises(sample: Sample) -> bool:
    return sample.has("memories", "export_meta") or any(
        _state_of(row) in ("active", *_HIDDEN)
        and {"categories", "categoryids", "app", "appid", "appname"} & set(map(folded, row))
        for row in rows_in(sample)
    )


def read(file: File, reading: Reading) -> Iterator[Item]:
    return read_memories(_joined(values_in(file, reading), file.is_member), reading, _record)


def _joined(values: Iterable[Value | Problem], names_user: bool) -> Iterator[Value | Problem]:
    """Puts names in place of the tables' ids.

    The first release could read memories.json by itself, and stored it under the user's UUID. That
    stays so, or importing it again would store everything twice.
    """
    for item in values:
        tables = item.value if isinstance(item, Value) else None
        if not isinstance(tables, dict) or not {"memories", "categories"} <= tables.keys():
            yield item
            continue
        categories, apps = (_names(member(tables, name, list)) for name in ("categories", "apps"))
        user = member(tables, "user", dict).get("user_id")
        for row in member(tables, "memories", list):
            ids = member(row, "category_ids", list)
            row["categories"] = [categories[str(each)] for each in ids if str(each) in categories]
            row["app"], row["category_ids"] = apps.get(str(row.pop("app_id", None))), None
            if names_user and user:
                row["user_id"] = user
        yield Value(item.place, tables["memories"])


def _names(table: list[Any]) -> dict[str, str]:
    return {member(row, "id", str): member(row, "name", str) for row in table}


def _state_of(row: dict[str, Any]) -> str:
    return next((str(row[key]).strip().lower() for key in row if folded(key) == "state"), "")


def _record(given: Any, reading: Reading) -> Record | None:
    record, state = memory_record(given, reading), _state_of(given)
    if state in _HIDDEN:
        reading.notes[f"a memory that was {state} was left out"] += 1
        return None
    if state not in ("active", "", "none"):
        raise ValueError(f"state {quoted(state)} is not one of active, {', '.join(_HIDDEN)}")
    move_to_tags(record.memory, Fields(given, reading))
    return record
