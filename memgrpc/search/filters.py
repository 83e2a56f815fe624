"""Turns a Filter message and a source's conditions into the tests that a table's rows must pass."""

import json
import operator
from collections.abc import Callable, Hashable, Iterable
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeAlias

from memgrpc import times
from memgrpc.errors import invalid
from memgrpc.pacing import checkpoint
from memgrpc.search._ranking import passing
from memgrpc.search._table import Table
from memgrpc.search.arrays import Bools
from memgrpc.search.columns import ValueColumn
from memgrpc.search.plan import NEVER, Besides, Between, Condition, Globs, Reached, Source
from memgrpc.search.schema import FACETS
from memgrpc.search.view import View
from memgrpc.store import keys
from memgrpc.text.globs import glob_test
from memgrpc.times import micros
from memgrpc.v1.common_pb2 import Filter, MetadataCondition

BOUNDS = {
    "gt_json": operator.gt,
    "gte_json": operator.ge,
    "lt_json": operator.lt,
    "lte_json": operator.le,
}

# A JSON value in a form that hashes, and in which true is not 1: its type, then the value.
_Value: TypeAlias = tuple[str, Any]


def table(view: View, wanted: Filter, source: Source[Any]) -> Table:
    """The rows that are present and pass the filter, which has been validated."""
    fields = wanted.ListFields()
    unsupported = view.kind.unsupported_fields(wanted) if fields else []
    if unsupported and not source.lenient:
        raise invalid(f"filter.{unsupported[0]}", f"does not apply to a {view.kind.label}")
    rows = view.present()
    for condition in source.conditions:
        _keep_meeting(view, rows, condition)
    for field, value in fields:
        if field.name == "start_time":
            rows.keep_between(view.times, micros(value), NEVER)
        elif field.name == "end_time":
            rows.keep_between(view.times, -NEVER, micros(value) - 1)
        elif field.name == "metadata":
            makers = {f"metadata {c.key}": partial(_metadata_column, c.key) for c in value}
            columns = view.index.several_parts(makers, view.snapshot)
            for condition in value:
                checkpoint()
                _keep_by_metadata(rows, columns[f"metadata {condition.key}"], condition)
        elif field.name not in unsupported:
            column = view.facet(FACETS[field.name])
            for choices in _choices(field.name, value, column.code_of):
                rows.keep_codes(column, column.codes_of(choices))
    return rows


def select(view: View, wanted: Filter, source: Source[Any]) -> Bools:
    """The same as a mask, for reads that go through every row anyway."""
    return passing(table(view, wanted, source))


def next_change(view: View, source: Source[Any], now: int) -> int:
    """When the clock alone may next change what `select` gives."""
    moments, kind = [NEVER], view.kind
    for expiring in filter(None, [kind if kind.expires else None, kind.owner]):
        for key, _ in view.snapshot.scan(expiring.keys.expiries, keys.position(now + 1, 0)):
            moments.append(keys.time_and_sequence(key[: keys.POSITION_BYTES])[0])
            break
    columns = [c.column for c in source.conditions if isinstance(c, Reached)]
    for column in columns + ["expire_time"] * (kind.expires and view.index.shares_sequences):
        numbers = view.numbers(column)
        moments.append(int(numbers.min(initial=NEVER, where=numbers > now)))
    return min(moments)


def _keep_meeting(view: View, rows: Table, condition: Condition) -> None:
    if isinstance(condition, Reached):
        rows.keep_between(view.numbers(condition.column), -NEVER, times.now())
    elif isinstance(condition, Between):
        rows.keep_between(view.numbers(condition.column), condition.low, condition.high)
    elif isinstance(condition, Besides):
        rows.keep_rows(view.index.rows_at(condition.positions), is_negated=True)
    elif isinstance(condition, Globs):
        paths, matches = view.facet(condition.column), glob_test(condition.lines)
        rows.keep_codes(paths, paths.codes_of(filter(matches, paths.code_of)))
    elif condition.column in view.kind.facets:
        column = view.facet(condition.column)
        rows.keep_codes(column, column.codes_of(condition.values))
    else:
        rows.keep_numbers(view.numbers(condition.column), condition.values)


def _choices(name: str, value: Any, known: Iterable[Any]) -> list[Iterable[Hashable]]:
    """Sets of values. A row passes if it has one from each."""
    if name == "tags":
        return [[tag] for tag in value]
    if name.startswith("min_"):
        return [[level for level in known if level >= value]]
    return [[value] if isinstance(value, int) else value]


def _metadata_column(key: str) -> ValueColumn:
    return ValueColumn(lambda rows: (_lookup(metadata, key) for metadata in rows.metadata))


def _keep_by_metadata(rows: Table, column: ValueColumn, condition: MetadataCondition) -> None:
    values: Iterable[_Value]
    match condition.WhichOneof("test"):
        case "equals_json":
            values = [_comparable(json.loads(condition.equals_json))]
        case "in_json":
            values = map(_comparable, json.loads(condition.in_json))
        case "range":
            values = column.code_of
            for field, bound in condition.range.ListFields():
                values = filter(_bounded(BOUNDS[field.name], json.loads(bound)), values)
        case _:
            rows.keep_codes(column, None, is_negated=not condition.exists)
            return
    rows.keep_codes(column, column.codes_of(values))


def _lookup(value: Any, key: str) -> list[_Value]:
    for step in [key] if key in value else key.split("."):
        if not isinstance(value, dict) or step not in value:
            return []
        value = value[step]
    return [_comparable(value)]


def _comparable(value: Any) -> _Value:
    if isinstance(value, dict):
        return "object", frozenset((key, _comparable(item)) for key, item in value.items())
    if isinstance(value, list):
        return "array", tuple(map(_comparable, value))
    return "number" if type(value) in (int, float) else type(value).__name__, value


def _bounded(compare: Callable[[Any, Any], bool], bound: Any) -> Callable[[_Value], bool]:
    kind, limit = _comparable(bound)
    instant = _instant(limit) if kind == "str" else None
    if instant is None:
        return lambda value: value[0] == kind and compare(value[1], limit)

    def test(value: _Value) -> bool:
        moment = _instant(value[1]) if value[0] == kind else None
        return moment is not None and compare(moment, instant)

    return test


def _instant(text: str) -> datetime | None:
    if text[4:5] != "-":  # fromisoformat would also take eight digits, which may be any code
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
