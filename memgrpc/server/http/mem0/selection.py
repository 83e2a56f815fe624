"""The memories that a request's filters select: whose scopes to read, and what to ask of each.

A native Filter has no OR or NOT. It takes what it can, and the rest is tested on what comes back.
"""

import heapq
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from memgrpc import times
from memgrpc.client.values import to_json
from memgrpc.errors import invalid
from memgrpc.server.http.mem0.filters import Node, Test, conjuncts, parse, tests_in
from memgrpc.server.http.mem0.records import ENTITIES, Stored, is_expired_tag, tags_of
from memgrpc.server.http.mem0.request import Request
from memgrpc.v1 import memory_pb2 as pb
from memgrpc.v1.common_pb2 import Filter

OPTIONS = ("filters", *ENTITIES, "metadata", "categories", "start_date", "end_date")


class Selection:
    def __init__(self, request: Request, filters: dict[str, Any], show_expired: bool) -> None:
        self._request, self._show_expired = request, show_expired
        self._today = datetime.now(UTC).date()
        tree = parse(request.small_json("filters", filters))
        self.users = _users(request, tree)
        self.native = Filter()
        self.rest = [part for part in conjuncts(tree) if not self._hand_over(part)]

    @classmethod
    def asked_for(
        cls, request: Request, show_expired: bool, ids: list[dict[str, Any]] | None = None
    ) -> "Selection":
        """By the request's filters, and by its options that are short for filters.

        `ids` are conditions to use in place of the options that give ids.
        """
        options = request.options
        parts = ids or [{name: options[name]} for name in ENTITIES if options.get(name) is not None]
        for name, word in (("start_date", "gte"), ("end_date", "lte")):
            if options.get(name) is not None:
                parts.append({"created_at": {word: options[name]}})
        if metadata := request.option("metadata", dict):
            parts.append({"metadata": metadata})
        if categories := request.names("categories"):
            parts.append({"categories": categories})
        if filters := request.option("filters", dict):
            parts.append(filters)
        if not parts:
            raise _no_entity()
        return cls(request, {"AND": parts}, show_expired)

    def holds(self, stored: Stored) -> bool:
        """For a memory that has passed the native filter."""
        is_hidden = any(map(self._hides, stored.proto.tags))
        return not is_hidden and all(part.holds(stored) for part in self.rest)

    def newest_first(self) -> Iterator[Stored]:
        lists = [self._request.memories(user, self.native) for user in self.users]
        merged = heapq.merge(*lists, key=lambda own: -times.micros(own.proto.event_time))
        return filter(self.holds, merged)

    def count(self) -> int:
        if self.rest:
            return sum(1 for _ in self.newest_first())
        total = 0
        for scope in map(self._request.scope, self.users):
            stats = self._request.call(pb.GetMemoryStatsRequest, scope=scope, filter=self.native)
            total += stats.count - sum(n for tag, n in stats.tags.items() if self._hides(tag))
        return total

    def delete(self) -> int:
        """Everything is read first, so that a scope that is refused leaves the others whole."""
        request = self._request
        if self.rest:
            doomed = list(self.newest_first())
            for own in doomed:
                scope = request.scope(own.owner)
                request.call(pb.DeleteMemoryRequest, scope=scope, memory_id=own.proto.id)
            return len(doomed)
        self.count()  # reads every scope
        return sum(
            request.call(
                pb.DeleteMemoriesRequest, scope=scope, filter=self.native, all=True
            ).deleted_count
            for scope in map(request.scope, self.users)
        )

    def _hides(self, tag: str) -> bool:
        return not self._show_expired and is_expired_tag(tag, self._today)

    def _hand_over(self, test: Node) -> bool:
        """Leaves a test to the choice of scopes or to the native filter, if they can make it."""
        native = self.native
        if not isinstance(test, Test) or not test.choices or None in test.choices:
            return False
        if test.field == "agent_id" and not native.agents:
            native.agents.extend(test.choices)
        elif test.field in ("app_id", "run_id") and len(test.choices) == 1:
            native.tags.extend(tags_of({test.field: test.choices[0]}))
        elif test.field == "categories" and not native.any_tags:
            native.any_tags.extend(tags_of({}, test.choices))
        elif test.field == "metadata":
            native.metadata.add(key=test.key, in_json=to_json("filters", test.choices))
        else:
            return test.field == "user_id"
        return True


def _users(request: Request, tree: Node) -> list[str]:
    tests = [(test, is_negated) for test, is_negated in tests_in(tree) if test.field in ENTITIES]
    if not tests:
        raise _no_entity()
    if (users := _only_users(tree)) is None:
        of_users = [(test, is_negated) for test, is_negated in tests if test.field == "user_id"]
        is_open = any(test.choices is None or is_negated for test, is_negated in of_users)
        if is_open or not any(test.field in ("user_id", "agent_id") for test, _ in tests):
            return request.all_users()
        # "Ana's or the agent's" must not bring up what Bo told that agent.
        users = {None, *(user for test, _ in of_users for user in test.choices or ())}
    return sorted({user or request.default_user for user in users})


def _only_users(node: Node) -> set[str | None] | None:
    """Those whose memories could pass, unless anyone's could."""
    if isinstance(node, Test):
        return set(node.choices) if node.field == "user_id" and node.choices is not None else None
    bounds = [users for users in map(_only_users, node.parts) if users is not None]
    if node.word == "AND" and bounds:
        return set.intersection(*bounds)
    return set.union(*bounds) if node.word == "OR" and len(bounds) == len(node.parts) else None


def _no_entity() -> Exception:
    return invalid("filters", f"must name one of {', '.join(ENTITIES)}")
