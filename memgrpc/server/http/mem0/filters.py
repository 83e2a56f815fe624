"""mem0's filter language: a tree of tests, which is checked as it is read."""

import json
import operator
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from memgrpc import times
from memgrpc.errors import invalid, quoted
from memgrpc.server.http.mem0.records import ENTITIES, Stored, entity_id, moment_of
from memgrpc.server.http.rest import objects, typed

ANY = "*"
_ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_PARTS = ("contains", "icontains")
_CHOICES = ("eq", "ne", "in", "nin")
_NEGATIONS = {"ne": "eq", "nin": "in"}
_TIMES = {"created_at": "event_time", "timestamp": "event_time", "updated_at": "update_time"}
_OPERATORS = {  # by field. A bare value means the first, and a bare list means "in".
    **dict.fromkeys(ENTITIES, _CHOICES),
    **dict.fromkeys(_TIMES, ("eq", "ne", *_ORDERS)),
    "categories": (*_CHOICES, *_PARTS),
    "keywords": ("icontains", "contains"),
    "memory_ids": _CHOICES,
    "metadata": (*_CHOICES, *_ORDERS, *_PARTS),
}


@dataclass
class Test:
    field: str
    key: str  # of the metadata
    choices: list[Any] | None  # if it asks for one of these values
    accepts: Callable[[Any], bool]

    def holds(self, stored: Stored) -> bool:
        return any(map(self.accepts, self._values(stored)))

    def _values(self, stored: Stored) -> list[Any]:
        if self.field in _TIMES:
            return [times.to_datetime(times.micros(getattr(stored.proto, _TIMES[self.field])))]
        match self.field:
            case "categories":
                return stored.categories
            case "keywords":
                return [stored.memory]
            case "memory_ids":
                return [stored.id, stored.proto.id]
            case "metadata":
                value = stored.metadata or {}
                for step in [self.key] if self.key in value else self.key.split("."):
                    value = value.get(step) if isinstance(value, dict) else None
                return [value]
        return [getattr(stored, self.field)]


@dataclass
class Group:
    word: str  # AND, OR, or NOT for none of them
    parts: list["Node"]

    def holds(self, stored: Stored) -> bool:
        results = (part.holds(stored) for part in self.parts)
        return all(results) if self.word == "AND" else any(results) == (self.word == "OR")


Node: TypeAlias = Test | Group


def parse(filters: dict[str, Any]) -> Node:
    parts: list[Node] = []
    for name, given in filters.items():
        if name in ("AND", "OR", "NOT"):
            listed = objects(name, [given] if isinstance(given, dict) else given)
            parts.append(_group(name, list(map(parse, listed))))
        elif name == "metadata":
            for key, condition in typed(name, given, dict).items():
                parts.append(_condition(name, key, condition))
        elif name in _OPERATORS:
            parts.append(_condition(name, "", given))
        else:
            choices = ", ".join(["AND", "OR", "NOT", *_OPERATORS])
            raise invalid(f"the filter {quoted(name)}", f"is not supported; choose from {choices}")
    return _group("AND", parts)


def tests_in(node: Node, is_negated: bool = False) -> Iterator[tuple[Test, bool]]:
    """Each with whether it stands under a NOT."""
    if isinstance(node, Test):
        yield node, is_negated
    else:
        for part in node.parts:
            yield from tests_in(part, is_negated or node.word == "NOT")


def conjuncts(node: Node) -> list[Node]:
    """The parts that must all hold."""
    if isinstance(node, Group) and node.word == "AND":
        return [own for part in node.parts for own in conjuncts(part)]
    return [node]


def _group(word: str, parts: list[Node]) -> Node:
    if not parts:  # it would match all or nothing, and may be about to delete
        raise invalid("filters", "has a condition that is empty")
    return parts[0] if len(parts) == 1 and word != "NOT" else Group(word, parts)


def _condition(field: str, key: str, given: Any) -> Node:
    if not isinstance(given, dict):
        given = {"in" if isinstance(given, list) else _OPERATORS[field][0]: given}
    parts: list[Node] = []
    for word, value in given.items():
        if word not in _OPERATORS[field]:
            problem = f"is not supported for {field}; choose from {', '.join(_OPERATORS[field])}"
            raise invalid(f"the operator {quoted(word)}", problem)
        test = _test(field, key, _NEGATIONS.get(word, word), value)
        parts.append(Group("NOT", [test]) if word in _NEGATIONS else test)
    return _group("AND", parts)


def _test(field: str, key: str, word: str, given: Any) -> Test:
    name = f"the filter on {quoted(key) if key else field}"
    if word == "eq" and given == ANY:
        return Test(field, key, None, lambda value: value is not None)
    if field in _TIMES:
        return Test(field, key, None, _time_test(name, _ORDERS.get(word, operator.eq), given))
    if word in _ORDERS:
        if (kind := _kind(given)) not in (float, str):
            raise invalid(name, f"needs a number or text for {word}, not {quoted(given)}")
        return Test(field, key, None, lambda own: _kind(own) is kind and _ORDERS[word](own, given))
    if word in _PARTS:
        fold = str.casefold if word == "icontains" else str
        part = fold(typed(name, given, str))

        def contains(value: Any) -> bool:
            texts = value if isinstance(value, list) else [value]
            return any(isinstance(text, str) and part in fold(text) for text in texts)

        return Test(field, key, None, contains)
    choices = typed(name, given, list) if word == "in" else [given]
    if field in ENTITIES:
        choices = [None if own is None else _filled(name, entity_id(own)) for own in choices]
    elif field != "metadata":
        choices = [_filled(name, own) for own in choices]
    known = set(map(_hashable, choices))
    return Test(field, key, choices, lambda own: _hashable(own) in known)


def _filled(name: str, given: Any) -> str:
    if not typed(name, given, str):
        raise invalid(name, "is blank")
    return str(given)


def _time_test(name: str, compare: Callable[[Any, Any], bool], given: Any) -> Callable[[Any], bool]:
    bound = moment_of(name, given)
    if isinstance(given, str) and len(given) <= len("2030-01-31"):  # a date is the whole day
        return lambda moment: compare(moment.date(), bound.date())
    return lambda moment: compare(moment, bound)


def _kind(value: Any) -> type:
    """1 is 1.0, and is not true."""
    return float if type(value) is int else type(value)


def _hashable(value: Any) -> Hashable:
    is_nested = isinstance(value, list | dict)
    return _kind(value), json.dumps(value, sort_keys=True) if is_nested else value
