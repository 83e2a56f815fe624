"""One request to mem0's API: its options, and the scopes that its ids stand for."""

import ast
import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import parse_qs

from memgrpc.client.values import build, to_json
from memgrpc.engine import DEFAULT_NAMESPACE
from memgrpc.errors import invalid, quoted
from memgrpc.server.http.mem0.records import NO_USER, Stored
from memgrpc.server.http.port import HttpRequest
from memgrpc.server.http.rest import RestRequest, Router, typed
from memgrpc.server.pipeline import Pipeline
from memgrpc.v1.access_pb2 import Token
from memgrpc.v1.admin_pb2 import ListScopesRequest
from memgrpc.v1.common_pb2 import Filter, Scope
from memgrpc.v1.memory_pb2 import ListMemoriesRequest

T = TypeVar("T")
ROUTES: Router["Request"] = Router(parameter=".+")  # an id may hold a slash
route = ROUTES.route

_FEATURES = ("enable_graph", "filter_memories", "immutable")  # which may only be turned off
_CHOICES = {"output_format": ("v1.0", "v1.1"), "version": ("v1", "v2", "v3")}
_COMMON = ("org_id", "project_id", "source", *_FEATURES, *_CHOICES)
_LISTS = ("categories", "fields")  # a query repeats these


class Request(RestRequest):
    def __init__(
        self, pipeline: Pipeline, path: dict[str, str], given: HttpRequest, token: Token | None
    ) -> None:
        super().__init__(pipeline, path, given)
        token = token or Token()
        self.checks, self.url_path = pipeline.checks, given.path
        self.namespace, self._only_user = token.namespace or DEFAULT_NAMESPACE, token.user_id
        self.default_user = token.user_id or self.settings.default_user_id or NO_USER
        # A blank id is kept, to be refused. Without it a deletion would take more than was meant.
        self.query = parse_qs(given.query, keep_blank_values=True)
        self.options: dict[str, Any] = {}

    def accept(self, *names: str) -> None:
        """Reads the options from the query and the body, and refuses any but these."""
        for name, values in self.query.items():
            if len(values) > 1 and name not in _LISTS:
                raise invalid(name, "is given more than once")
            self.options[name] = values if name in _LISTS else values[0]
        self.options |= self.body()
        for name, value in self.options.items():
            if value is None:
                continue
            if name not in (*names, *_COMMON):
                takes = f"this call takes {', '.join(names) or 'no options'}"
                raise invalid(f"the option {quoted(name)}", f"is not supported by memgrpc; {takes}")
            if name in _FEATURES and self.is_on(name):
                raise invalid(f"the option {quoted(name)}", "is not supported by memgrpc")
            if name in _CHOICES and value not in _CHOICES[name]:
                raise invalid(name, f"is {quoted(value)}; choose from {', '.join(_CHOICES[name])}")
            if name in ("org_id", "project_id") and value != self.namespace:
                problem = f"is {quoted(value)}, but this key's is {quoted(self.namespace)}"
                raise invalid(name, f"{problem}: leave it out, and give each project a token")

    def option(self, name: str, kind: type[T]) -> T | None:
        value = self.options.get(name)
        if isinstance(value, str) and name in self.query and kind in (int, dict):
            value = _literal(value)
        if isinstance(value, bool):
            raise invalid(name, f"cannot be {value}")
        return None if value is None else typed(name, value, kind)

    def is_on(self, name: str, default: bool = False) -> bool:
        if name in self.query:
            return self.flag(name, default)
        return typed(name, self.options.get(name), bool, default)

    def names(self, name: str) -> list[str]:
        return [typed(f"each of {name}", item, str) for item in self.option(name, list) or ()]

    def positive(self, name: str, default: int, most: int = 2**31) -> int:
        number = self.option(name, int)
        if number is not None and not 1 <= number <= most:
            raise invalid(name, f"is {quoted(number)}; it must be from 1 to {most:,}")
        return number or default

    def small_json(self, name: str, value: Any) -> Any:
        """Refuses a value that is too large or too deep, or that is not valid Unicode."""
        text = to_json(name, value).encode(errors="backslashreplace").decode()
        return self.checks.json(name, text, "max_metadata_bytes")

    def metadata_json(self, given: Any) -> str:
        """Checked here, so that an error has mem0's name for it, and comes before any write."""
        self.small_json("metadata", typed("metadata", given, dict))
        return to_json("metadata", given)

    def reply(self, results: list[Any], warnings: Collection[str] = (), **fields: Any) -> Any:
        """The older routes give a bare list, unless the caller asks for the newer form."""
        if self.path["version"] != "3" and self.options.get("output_format") != "v1.1":
            return results
        if warnings:
            fields["warnings"] = list(warnings)
        return {"results": results, **fields}

    def scope(self, user_id: str) -> Scope:
        return build(Scope, namespace=self.namespace, user_id=user_id, model_id=self.model_id)

    def all_users(self) -> list[str]:
        """Those with memories, whom the token reaches."""
        if self._only_user:
            return [self._only_user]
        return [
            own.scope.user_id
            for own in self.every("scopes", ListScopesRequest, namespace=self.namespace)
            if own.scope.model_id == self.model_id and own.record_counts["memory"]
        ]

    def memories(self, user_id: str, wanted: Filter) -> Iterator[Stored]:
        """Newest first."""
        found = self.every(
            "memories", ListMemoriesRequest, scope=self.scope(user_id), filter=wanted
        )
        return (Stored(user_id, memory) for memory in found)


def _literal(text: str) -> Any:
    """The Python client puts a dict in a query as Python prints it."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return text
