"""How an operation that is written once becomes a method of both clients.

To add one, write it under `@operation` or `@listing` in a class of `operations/`. Type checkers
learn its two signatures from `Operation.__get__`. At run time `with_methods` puts a plain function
in its place, so a call pays for no descriptor, and help() and mocks see an ordinary method.
"""

import inspect
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from memgrpc.client.steps import Pages, Steps
from memgrpc.client.values import build
from memgrpc.v1.common_pb2 import Scope

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S")  # what the operation itself returns
B = TypeVar("B")  # what its blocking method returns
A = TypeVar("A")  # and its asynchronous one


class Scoped:
    def __init__(self, client: Any, ids: Scope) -> None:
        self.call: Callable[[Any], Any] = client.call
        self.ids, self._client = ids, client

    def _request(self, message: type[T], /, **fields: Any) -> T:
        """A request for this scope, from the fields that are not None."""
        return build(message, scope=self.ids, **fields)


class Blocking:
    """Its operations return their results."""


class Asynchronous:
    """Its operations are awaited, or iterated with async."""


class Operation(Generic[P, S, B, A]):
    """One operation calls another as `yield from Class.name.steps(self, ...)`."""

    def __init__(self, steps: Callable[Concatenate[Any, P], S], is_listing: bool) -> None:
        self.steps, self.is_listing = steps, is_listing

    if TYPE_CHECKING:

        @overload
        def __get__(self, on: Blocking, owner: Any) -> Callable[P, B]: ...
        @overload
        def __get__(self, on: Asynchronous, owner: Any) -> Callable[P, A]: ...
        @overload
        def __get__(self, on: None, owner: type[Blocking]) -> Callable[Concatenate[Any, P], B]: ...
        @overload
        def __get__(
            self, on: None, owner: type[Asynchronous]
        ) -> Callable[Concatenate[Any, P], A]: ...
        @overload
        def __get__(self, on: None, owner: Any) -> "Operation[P, S, B, A]": ...
        def __get__(self, on: Any, owner: Any) -> Any: ...


def operation(
    steps: Callable[Concatenate[Any, P], Steps[T]],
) -> Operation[P, Steps[T], T, Coroutine[Any, Any, T]]:
    """For a generator that yields requests, is sent their replies, and returns a result."""
    return Operation(steps, is_listing=False)


def listing(
    pages: Callable[Concatenate[Any, P], Pages[T]],
) -> Operation[P, Pages[T], Iterator[T], AsyncIterator[T]]:
    """For a function that returns a List request, whose items the method iterates over."""
    return Operation(pages, is_listing=True)


def with_methods(
    method: Callable[[Any], Any], iterator: Callable[[Any], Any]
) -> Callable[[type[T]], type[T]]:
    """Replaces each operation that a class inherits with what one of these makes of it."""

    def replace(owner: type[T]) -> type[T]:
        for name, found in inspect.getmembers(owner):
            if isinstance(found, Operation):
                setattr(owner, name, (iterator if found.is_listing else method)(found.steps))
        return owner

    return replace
