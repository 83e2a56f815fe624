"""Anthropic's memory tool, whose files are the memories of one scope."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool

from memgrpc.client import blocking
from memgrpc.client.asynchronous import AsyncScope
from memgrpc.client.blocking import Scope
from memgrpc.errors import MemgrpcError
from memgrpc.integrations.anthropic.commands import Commands
from memgrpc.integrations.link import Link, warn
from memgrpc.integrations.plain_values import check_type


class MemgrpcMemoryTool(BetaAbstractMemoryTool):
    """For the `tools` of a tool runner. In a loop of your own, pass a block's input to `call`."""

    def __init__(self, scope: Scope, *, timeout: float = 5, cache_control: Any = None) -> None:
        check_type("scope", scope, Scope, "a blocking client's scope, from client.scope()")
        super().__init__(cache_control=cache_control)
        self._link = Link(scope, timeout)

    def execute(self, command: Any) -> str:
        with _telling_the_model():
            return blocking.run(self._link.scope, Commands(self._link.scope).execute(command))

    view = create = str_replace = insert = delete = rename = execute

    def clear_all_memory(self) -> str:
        return blocking.run(self._link.scope, Commands(self._link.scope).clear())


class AsyncMemgrpcMemoryTool(BetaAsyncAbstractMemoryTool):
    """The same for `AsyncAnthropic`, with a scope of either client."""

    def __init__(
        self, scope: Scope | AsyncScope, *, timeout: float = 5, cache_control: Any = None
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._link = Link(scope, timeout)

    async def execute(self, command: Any) -> str:
        with _telling_the_model():
            return await self._link.run(Commands(self._link.scope).execute(command))

    view = create = str_replace = insert = delete = rename = execute

    async def clear_all_memory(self) -> str:
        return await self._link.run(Commands(self._link.scope).clear())


@contextmanager
def _telling_the_model() -> Iterator[None]:
    """The runner sends a ToolError to the model as the tool's result, and goes on."""
    try:
        yield
    except MemgrpcError as error:
        warn("a command of the memory tool failed", error)
        raise ToolError(f"Error: The memory store could not do this: {error}") from error
