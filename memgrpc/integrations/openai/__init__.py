"""Gives an OpenAI client a memory: pass `user_id`, and a chat gets its context and is saved."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from openai import AsyncOpenAI, OpenAI

from memgrpc.client import blocking
from memgrpc.client.asynchronous import AsyncClient
from memgrpc.client.blocking import Client
from memgrpc.client.values import positive
from memgrpc.integrations.link import impatient, run
from memgrpc.integrations.openai.exchange import ChatExchange, Exchange, Options, ResponsesExchange
from memgrpc.integrations.openai.streams import AsyncWatchedStream, WatchedStream
from memgrpc.integrations.openai.turns import ChatTurn, ResponsesTurn
from memgrpc.integrations.plain_values import check_type

_RAW = "X-Stainless-Raw-Response"  # the header by which the SDK marks with_raw_response


def with_memory(
    client: OpenAI | AsyncOpenAI,
    memory: Client | AsyncClient,
    *,
    model_id: str = "default",
    namespace: str | None = None,
    max_tokens: int = 1000,
    profile: bool = True,
    timeout: float = 5,
    turn: bool = False,
    window_tokens: int = 2000,
    only_relevant: bool | None = None,
) -> Any:
    """A copy of the client whose `create`, `parse` and `stream` take user_id and conversation_id.

    With `turn`, a chat goes through `Scope.turn`: the model reads the stored conversation's latest
    `window_tokens`, so the caller need send only what is new. `only_relevant` defaults to `turn`.
    With `profile`, exchanges also feed the user's profile. Memory gets `timeout` seconds a call; if
    it fails, the chat goes through without it, and a warning is logged.
    """
    check_type("memory", memory, Client | AsyncClient, "a client, from memgrpc.connect()")
    if isinstance(memory, AsyncClient) and not isinstance(client, AsyncOpenAI):
        raise TypeError("a blocking OpenAI client needs a blocking memory client")
    memory = impatient(memory, timeout)
    positive("window_tokens", window_tokens)
    settings = Options(max_tokens, window_tokens, only_relevant, profile)
    wrap = _asynchronous if isinstance(client, AsyncOpenAI) else _blocking

    def begin(kind: Callable[..., Exchange], request: dict[str, Any]) -> Exchange | None:
        user_id, conversation = request.pop("user_id", None), request.pop("conversation_id", None)
        if user_id is None:
            return None
        check_type("user_id", user_id, str, "a string")
        check_type("conversation_id", conversation, str | None, "a string")
        raw = (request.get("extra_headers") or {}).get(_RAW)
        if raw and (raw == "stream" or request.get("stream")):
            raise TypeError("a raw stream cannot be saved: call create(stream=True) with user_id")
        scope = memory.scope(user_id, model_id, namespace)
        return kind(scope, request, conversation or "default", settings)

    def remembering(source: Any, **options: Any) -> Any:
        wrapped = type(source).copy(source, **options)
        wrapped.copy = wrapped.with_options = functools.partial(remembering, wrapped)
        for resource, kind in [
            (wrapped.chat.completions, ChatTurn if turn else ChatExchange),
            (getattr(wrapped, "responses", None), ResponsesTurn if turn else ResponsesExchange),
        ]:
            for name in ("create", "parse"):
                if method := getattr(resource, name, None):
                    own = wrap(method, functools.partial(begin, kind), memory)
                    setattr(resource, name, functools.wraps(method)(own))
            if resource and hasattr(resource, "stream"):
                resource.stream = functools.wraps(resource.stream)(_streaming(resource))
        return wrapped

    return remembering(client)


def _streaming(resource: Any) -> Any:
    """The SDK's helper calls its resource's `create`, so it gets a copy that knows the user."""

    def stream(**request: Any) -> Any:
        ids = {name: request.pop(name, None) for name in ("user_id", "conversation_id")}
        if ids["user_id"] is not None and request.get("response_id"):
            raise TypeError("a response that has begun cannot be given memory: leave out user_id")
        own = copy.copy(resource)
        own.create = functools.partial(resource.create, **ids)
        return type(resource).stream(own, **request)

    return stream


def _parsed(reply: Any) -> Any:
    return reply.parse() if hasattr(reply, "http_response") else reply


def _blocking(method: Any, begin: Callable[[Any], Exchange | None], memory: Any) -> Any:
    def call(**request: Any) -> Any:
        exchange = begin(request)
        if exchange is None:
            return method(**request)
        reply = method(**blocking.run(memory, exchange.with_context()))
        if request.get("stream"):
            return WatchedStream(
                reply, exchange.hear, lambda: blocking.run(memory, exchange.save())
            )
        exchange.hear(_parsed(reply))
        blocking.run(memory, exchange.save())
        return reply

    return call


def _asynchronous(method: Any, begin: Callable[[Any], Exchange | None], memory: Any) -> Any:
    async def call(**request: Any) -> Any:
        exchange = begin(request)
        if exchange is None:
            return await method(**request)
        reply = await method(**await run(memory, exchange.with_context()))
        if request.get("stream"):
            return AsyncWatchedStream(reply, exchange.hear, lambda: run(memory, exchange.save()))
        exchange.hear(_parsed(reply))
        await run(memory, exchange.save())
        return reply

    return call
