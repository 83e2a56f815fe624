"""A decorator that logs a function's calls to the tool log."""

import asyncio
import functools
import inspect
import time
from collections.abc import AsyncIterator, Callable, Collection, Generator
from contextlib import AbstractContextManager, aclosing
from typing import Any, Self, TypeVar, cast

from memgrpc.client.asynchronous import AsyncScope
from memgrpc.client.blocking import Scope
from memgrpc.integrations.link import or_warn
from memgrpc.integrations.plain_values import check_type, loggable, shortened

F = TypeVar("F", bound=Callable[..., Any])


def log_calls(
    scope: Scope | AsyncScope,
    *,
    name: str | None = None,
    conversation_id: str | None = None,
    hide: Collection[str] = (),
) -> Callable[[F], F]:
    """Logs arguments, result or error, and duration. If logging fails, the call does not.

    `hide` names arguments to leave out, or "return". A generator is logged when it ends.
    """
    check_type("log_calls' scope", scope, Scope | AsyncScope, "a scope, from client.scope()")
    hidden = {hide} if isinstance(hide, str) else set(hide)

    def decorate(function: F) -> F:
        tool = name or getattr(function, "__name__", type(function).__name__)
        signature = inspect.signature(function)
        for unknown in hidden - {"return", *signature.parameters}:
            if all(p.kind is not p.VAR_KEYWORD for p in signature.parameters.values()):
                raise TypeError(f"hide names {unknown!r}, which is no argument of {tool}")

        begin = functools.partial(_Call, scope, tool, conversation_id, hidden, signature)
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            return cast(F, functools.wraps(function)(_asynchronous(function, begin)))
        if isinstance(scope, AsyncScope):
            raise TypeError(f"{tool} is not async, so it needs the scope of a blocking client")
        return cast(F, functools.wraps(function)(_blocking(function, begin)))

    return decorate


class _Call:
    """Times its block, and then logs the call however the block ended."""

    def __init__(
        self,
        scope: Scope | AsyncScope,
        tool: str,
        conversation_id: str | None,
        hidden: set[str],
        signature: inspect.Signature,
        args: Any,
        kwargs: Any,
    ) -> None:
        self._scope, self._tool, self._hides_result = scope, tool, "return" in hidden
        self._fields: dict[str, Any] = {"conversation_id": conversation_id}
        self.result: Any = None
        with self._warning():  # now, since the function may change its arguments
            given = signature.bind_partial(*args).arguments | kwargs
            left_out = {*hidden, "self", "cls"}
            self._fields["arguments"] = loggable({k: given[k] for k in given if k not in left_out})

    def __enter__(self) -> Self:
        self._began = time.perf_counter()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._warning():
            self._end(error)
            self._send()

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._warning():
            self._end(error)
            is_async = isinstance(self._scope, AsyncScope)
            await (self._send() if is_async else asyncio.to_thread(self._send))

    def _end(self, error: BaseException | None) -> None:
        self._fields["duration_ms"] = 1000 * (time.perf_counter() - self._began)
        if not isinstance(error, GeneratorExit | None):
            self._fields["error"] = shortened(f"{type(error).__name__}: {error}")

    def _send(self) -> Any:
        result = None if self._hides_result else loggable(self.result)
        return self._scope.log_tool_call(self._tool, result=result, **self._fields)

    def _warning(self) -> AbstractContextManager[None]:
        return or_warn(f"could not log the call of {self._tool}", Exception)


def _blocking(function: Callable[..., Any], begin: Callable[[Any, Any], _Call]) -> Any:
    def plain(*args: Any, **kwargs: Any) -> Any:
        with begin(args, kwargs) as call:
            call.result = function(*args, **kwargs)
        return call.result

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with begin(args, kwargs) as call:
            call.result = yield from function(*args, **kwargs)
        return call.result

    return generator if inspect.isgeneratorfunction(function) else plain


def _asynchronous(function: Callable[..., Any], begin: Callable[[Any, Any], _Call]) -> Any:
    async def plain(*args: Any, **kwargs: Any) -> Any:
        async with begin(args, kwargs) as call:
            call.result = await function(*args, **kwargs)
        return call.result

    async def generator(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        async with begin(args, kwargs), aclosing(function(*args, **kwargs)) as items:
            async for item in items:
                yield item

    return generator if inspect.isasyncgenfunction(function) else plain
