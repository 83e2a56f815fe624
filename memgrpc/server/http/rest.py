"""What the front ends for other products' REST APIs share: routes, parameters and calls."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qs

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.client.blocking import Client, iterate
from memgrpc.client.steps import Pages
from memgrpc.client.values import build
from memgrpc.errors import quoted
from memgrpc.server.http.port import HttpRequest
from memgrpc.server.in_process import InProcess
from memgrpc.server.pipeline import Pipeline

T = TypeVar("T")
R = TypeVar("R", bound="RestRequest")

_TIMEOUT = 600
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


class Malformed(Exception):
    """A parameter or the body has the wrong form."""


class Router(list[tuple[str, re.Pattern[str], Callable[[R], Any]]], Generic[R]):
    """Methods, patterns of paths, and their handlers. The first that matches is taken."""

    def __init__(self, parameter: str = "[^/]+") -> None:
        self._parameter = parameter

    def route(
        self, method: str, template: str
    ) -> Callable[[Callable[[R], Any]], Callable[[R], Any]]:
        def register(handler: Callable[[R], Any]) -> Callable[[R], Any]:
            pattern = re.sub(r"\{(\w+)\}", rf"(?P<\1>{self._parameter})", template)
            self.append((method, re.compile(pattern), handler))
            return handler

        return register

    def find(self, method: str, path: str) -> tuple[Callable[[R], Any], dict[str, str]] | None:
        """The handler, and the parameters in the path."""
        for own, pattern, handler in self:
            if own == method and (found := pattern.fullmatch(path)):
                return handler, found.groupdict()
        return None


class RestRequest:
    """One HTTP request. Its calls go through the pipeline, with the caller's token."""

    def __init__(self, pipeline: Pipeline, path: dict[str, str], given: HttpRequest) -> None:
        self.path, self.settings, self._body = path, pipeline.settings, given.body
        self.model_id = self.settings.default_model_id or "default"
        self.write_failure = pipeline.write_failure
        transport = InProcess(pipeline, False, given.secret, given.is_wanted, is_paid=True)
        self._client = Client(transport, _TIMEOUT, retry_seconds=0)
        self.query = parse_qs(given.query)

    def call(self, request: type[Proto], /, **fields: Any) -> Proto:
        return self._client.call(build(request, **fields))

    def every(self, field: str, request: type[Proto], /, **fields: Any) -> Iterator[Any]:
        pages: Pages[Any] = Pages(build(request, page_size=1000, **fields), field)
        return (item.proto for item in iterate(self._client, pages))

    def body(self) -> dict[str, Any]:
        try:
            value = json.loads(self._body or b"{}")
        except (ValueError, RecursionError) as error:
            raise Malformed(f"the body is not JSON: {error}") from None
        return typed("the body", value, dict, {})

    def texts(self, name: str) -> list[str]:
        return self.query.get(name, [])

    def text(self, name: str, default: str = "") -> str:
        return (self.texts(name) or [default])[-1]

    def parsed(self, name: str, parse: Callable[[str], T], default: T) -> T:
        try:
            return parse(self.text(name)) if self.text(name) else default
        except (ValueError, KeyError, RecursionError):
            raise Malformed(f"{name} cannot be {quoted(self.text(name))}") from None

    def count(self, name: str, default: int) -> int:
        number = self.parsed(name, int, default)
        if not 0 <= number < 2**31:
            raise Malformed(f"{name} cannot be {number}")
        return number

    def flag(self, name: str, default: bool = False) -> bool:
        return self.parsed(name, lambda text: _FLAGS[text.lower()], default)


def iso(stamp: Proto) -> str:
    return times.to_datetime(times.micros(stamp)).isoformat()


def typed(name: str, value: Any, kind: type[T], default: T | None = None) -> T:
    value = default if value is None else value
    if not isinstance(value, kind):
        raise Malformed(f"{name} must be a {kind.__name__}, not {quoted(value)}")
    return value


def objects(name: str, value: Any) -> list[dict[str, Any]]:
    return [typed(f"each of {name}", item, dict) for item in typed(name, value, list)]
