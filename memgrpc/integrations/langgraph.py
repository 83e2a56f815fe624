"""A LangGraph store. Each item is a memory of one scope."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from operator import ge, gt, le, lt
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from memgrpc.client.blocking import Scope
from memgrpc.errors import NotFound
from memgrpc.integrations.plain_values import check_type, digest

_BANK, _INDEXED = "langgraph", "indexed"
_MOST_HITS = 1000
_ORDERS = {"$gt": gt, "$gte": ge, "$lt": lt, "$lte": le}


class MemgrpcStore(BaseStore):
    """`fields` are the paths within a value that are searched; by default, all of it."""

    supports_ttl = True

    def __init__(
        self, scope: Scope, *, fields: Sequence[str] | None = None, mode: str = "hybrid"
    ) -> None:
        check_type("scope", scope, Scope, "a blocking client's scope, from client.scope()")
        self._scope, self._fields, self._mode = scope, fields, mode

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in InMemoryStore, reads do not see the puts of their own batch."""
        ops = list(ops)
        results = list(map(self._read, ops))
        puts = {digest(*op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        self._scope.remember_many(
            self._memory(name, op) for name, op in puts.items() if op.value is not None
        )
        for name in (name for name, op in puts.items() if op.value is None):
            with suppress(NotFound):
                self._scope.forget(name)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            try:
                return Item(**_fields(self._scope.get(digest(*op.namespace, op.key))))
            except NotFound:
                return None
        if isinstance(op, SearchOp):
            found = (item for item in self._candidates(op) if _matches(item.value, op.filter or {}))
            return list(islice(found, op.offset, op.offset + op.limit))
        if isinstance(op, ListNamespacesOp):
            paths = {tuple(m.metadata["namespace"]) for m in self._scope.memories(bank=_BANK)}
            passing = (p for p in paths if all(_fits(p, c) for c in op.match_conditions or ()))
            return sorted({path[: op.max_depth] for path in passing})[op.offset :][: op.limit]
        return None

    def _candidates(self, op: SearchOp) -> Iterator[SearchItem]:
        """The hits of the query, then all the rest, oldest first, so that paging misses none."""
        # The server narrows by what it can; _matches has the last word.
        where = {f"value.{k}": v for k, v in (op.filter or {}).items() if _is_simple(k, v)}
        within, seen = digest(*op.namespace_prefix), set()
        if op.query and op.query.strip():
            is_narrowed = len(where) == len(op.filter or {})
            depth = max(1, min(op.offset + op.limit, _MOST_HITS)) if is_narrowed else _MOST_HITS
            for hit in self._scope.search(
                op.query, depth, mode=self._mode, tags=[within, _INDEXED], where=where
            ):
                seen.add(hit.id)
                yield SearchItem(**_fields(hit), score=hit.score)
        rest = (m for m in self._scope.memories(tags=within, where=where) if m.id not in seen)
        for memory in sorted(rest, key=lambda memory: memory.create_time):
            yield SearchItem(**_fields(memory))

    def _memory(self, name: str, op: PutOp) -> dict[str, Any]:
        value, paths = dict(op.value or {}), self._fields if op.index is None else op.index or []
        texts = (
            _texts(value)
            if paths is None
            else (t for p in paths for t in get_text_at_path(value, p))
        )
        content = "\n".join(texts).strip()
        prefixes = [digest(*op.namespace[:depth]) for depth in range(len(op.namespace) + 1)]
        return {
            "id": name,
            "key": name,
            "bank": _BANK,
            "content": content or "(not indexed)",
            "tags": prefixes + [_INDEXED] * bool(content),
            "metadata": {"namespace": op.namespace, "key": op.key, "value": value},
            "expire_time": datetime.now(UTC) + timedelta(minutes=op.ttl) if op.ttl else None,
        }


def _fields(memory: Any) -> dict[str, Any]:
    stored = memory.metadata | {"created_at": memory.create_time, "updated_at": memory.update_time}
    return dict(stored, namespace=tuple(stored["namespace"]))


def _texts(value: Any, label: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _texts(item, f"{key}: ")
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, label)
    elif value is not None:
        yield f"{label}{value}"


def _is_simple(key: str, value: Any) -> bool:
    return isinstance(value, str) and "." not in key


def _matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, Mapping):
        if any(name.startswith("$") for name in wanted):
            return all(_passes(value, name, bound) for name, bound in wanted.items())
        return isinstance(value, dict) and all(_matches(_at(value, k), wanted[k]) for k in wanted)
    if isinstance(wanted, list | tuple):
        is_alike = isinstance(value, list) and len(value) == len(wanted)
        return is_alike and all(map(_matches, value, wanted))
    return bool(value == wanted)


def _at(value: dict[str, Any], key: str) -> Any:
    """A key with dots is a path, as in LangGraph's SQLite store, unless the value has that key."""
    if key in value:
        return value[key]
    first, _, rest = key.partition(".")
    return _at(value[first], rest) if isinstance(value.get(first), dict) else None


def _passes(value: Any, operator: str, bound: Any) -> bool:
    if operator in ("$eq", "$ne"):
        return bool(value == bound) == (operator == "$eq")
    if operator not in _ORDERS:
        raise ValueError(f"{operator} is no operator; there are $eq, $ne, {', '.join(_ORDERS)}")
    try:
        return bool(_ORDERS[operator](float(value), float(bound)))
    except (TypeError, ValueError):  # such as two dates, or an item that lacks the field
        are_text = isinstance(value, str) and isinstance(bound, str)
        return are_text and bool(_ORDERS[operator](value, bound))


def _fits(path: tuple[str, ...], condition: MatchCondition) -> bool:
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(path[::step], condition.path[::step], strict=False)
    return len(path) >= len(condition.path) and all(wanted in ("*", own) for own, wanted in pairs)
