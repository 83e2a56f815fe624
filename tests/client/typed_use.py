"""Never run: mypy checks here that each client gives an operation its own types."""

from collections.abc import AsyncIterator, Iterator
from typing import assert_type

from memgrpc import AsyncClient, AsyncScope, Client, Scope
from memgrpc.client.results import Hit, Hits, Memory, Result


def blocking(client: Client, scope: Scope) -> None:
    assert_type(client.health(), Result)
    assert_type(scope.search("tea", mode="keyword"), Hits[Hit])
    assert_type(scope.memories(), Iterator[Memory])
    assert_type(Scope.get(scope, "id"), Memory)
    # An ignore that is not needed is itself an error.
    scope.remember("tea", bnk="food")  # type: ignore[call-arg]
    scope.remember("tea", bank=1)  # type: ignore[arg-type]


async def asynchronous(client: AsyncClient, scope: AsyncScope) -> None:
    assert_type(await client.health(), Result)
    assert_type(await scope.search("tea", mode="keyword"), Hits[Hit])
    assert_type(scope.memories(), AsyncIterator[Memory])
    assert_type(await AsyncScope.get(scope, "id"), Memory)
    await scope.forget()  # type: ignore[call-arg]
