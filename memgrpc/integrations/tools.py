"""A decorator that logs a function's calls to the tool log."""

import asyncio
import functools
import inspect
import logging
import time
from collections.abc import AsyncIterator, Callable, Collection, Generator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any, TypeVar, cast

from memgrpc.client.asynchronous import AsyncScope
from memgrpc.client.blocking import Scope
from memgrpc.integrations.plain_values import check_type, loggable, shortened

F = TypeVar("F", bound=Callable[..., Any])
log = logging.getLogger("memgrpc")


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

    @contextmanager
    def timed(self) -> Iterator[None]:
        began = time.perf_counter()
        try:
            yield
        except GeneratorExit:
            raise
        except BaseException as error:
            self._fields["error"] = shortened(f"{type(error).__name__}: {error}")
            raise
        finally:
            self._fields["duration_ms"] = 1000 * (time.perf_counter() - began)

    def save(self) -> None:
        with self._warning():
            self._send()

    async def save_async(self) -> None:
        with self._warning():
            await (
                self._send()
                if isinstance(self._scope, AsyncScope)
                else asyncio.to_thread(self._send)
            )

    def _send(self) -> Any:
        result = None if self._hides_result else loggable(self.result)
        return self._scope.log_tool_call(self._tool, result=result, **self._fields)

    @contextmanager
    def _warning(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.warning("could not log the call of %s: %s", self._tool, error)


def _blocking(function: Callable[..., Any], begin: Callable[[Any, Any], _Call]) -> Any:
    def plain(*args: Any, **kwargs: Any) -> Any:
        call = begin(args, kwargs)
        try:
            with call.timed():
                call.result = function(*args, **kwargs)
            return call.result
        finally:
            call.save()

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        call = begin(args, kwargs)
        try:
            with call.timed():
                call.result = yield from function(*args, **kwargs)
            return call.result
        finally:
            call.save()

    return generator if inspect.isgeneratorfunction(function) else plain


def _asynchronous(function: Callable[..., Any], begin: Callable[[Any, Any], _Call]) -> Any:
    async def plain(*args: Any, **kwargs: Any) -> Any:
        call = begin(args, kwargs)
        try:
            with call.timed():
                call.result = await function(*args, **kwargs)
            return call.result
        finally:
            await call.save_async()

    async def generator(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        call = begin(args, kwargs)
        try:
            with call.timed():
                async with aclosing(function(*args, **kwargs)) as items:
                    async for item in items:
                        yield item
        finally:
            await call.save_async()

    return generator if inspect.isasyncgenfunction(function) else plain
