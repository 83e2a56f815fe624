"""The client whose methods block. It is safe to share between threads."""

import functools
import time
from collections.abc import Callable, Iterator
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar, Unpack

import grpc

from memgrpc.api import Proto
from memgrpc.client.channel import Stubs, Target, Tls
from memgrpc.client.operations import (
    admin,
    conversations,
    memories,
    profiles,
    recall,
    tools,
    transfer,
    workspaces,
)
from memgrpc.client.steps import DEFAULT_RETRY_SECONDS, DEFAULT_TIMEOUT, Attempts, Pages, Steps
from memgrpc.client.values import build
from memgrpc.errors import FailedPrecondition, MemgrpcError
from memgrpc.v1 import common_pb2

P = ParamSpec("P")
T = TypeVar("T")


class Transport(Protocol):
    def send(self, request: Proto, timeout: float) -> Proto: ...

    def close(self) -> None: ...


class GrpcTransport:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._channel = target.channel(grpc)
        self._stubs = Stubs(self._channel)

    def send(self, request: Proto, timeout: float) -> Proto:
        try:
            return self._stubs[type(request)](request, timeout, self._target.metadata(request))
        except grpc.RpcError as failure:
            raise self._target.translate(failure) from None

    def close(self) -> None:
        self._channel.close()


def run(caller: Any, steps: Steps[T]) -> T:
    """Sends each request that the steps yield, through a client or a scope."""
    try:
        request = next(steps)
        while True:
            try:
                reply = caller.call(request)
            except MemgrpcError as error:
                request = steps.throw(error)
            else:
                request = steps.send(reply)
    except StopIteration as finished:
        result: T = finished.value
        return result


def _method(operation: Callable[Concatenate[Any, P], Steps[T]]) -> Callable[Concatenate[Any, P], T]:
    @functools.wraps(operation)
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(self, operation(self, *args, **kwargs))

    return method


def _iterator(
    operation: Callable[Concatenate[Any, P], Pages[T]],
) -> Callable[Concatenate[Any, P], Iterator[T]]:
    def iterate(self: Any, pages: Pages[T]) -> Iterator[T]:
        more = True
        while more:
            items, more = pages.turn(self.call(pages.request))
            yield from items

    @functools.wraps(operation)
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        return iterate(self, operation(self, *args, **kwargs))

    return method


class Scope:
    """One user's memory with one model. Get it from `Client.scope`."""

    def __init__(self, client: "Client", ids: common_pb2.Scope) -> None:
        self.call, self.ids = client.call, ids

    remember = _method(memories.remember)
    remember_many = _method(memories.remember_many)
    get = _method(memories.get)
    update = _method(memories.update)
    forget = _method(memories.forget)
    forget_where = _method(memories.forget_where)
    history = _method(memories.history)
    search = _method(memories.search)
    stats = _method(memories.stats)
    reminders = _iterator(memories.reminders)
    complete = _method(memories.complete)
    memories = _iterator(memories.memories)

    add_message = _method(conversations.add_message)
    add_messages = _method(conversations.add_messages)
    messages = _iterator(conversations.messages)
    delete_conversation = _method(conversations.delete_conversation)
    search_messages = _method(conversations.search_messages)
    conversations = _iterator(conversations.conversations)

    log_tool_call = _method(tools.log_tool_call)
    tool_calls = _iterator(tools.tool_calls)
    delete_tool_calls = _method(tools.delete_tool_calls)
    search_tool_calls = _method(tools.search_tool_calls)
    tool_stats = _method(tools.tool_stats)
    reflect = _method(tools.reflect)

    create_user = _method(profiles.create_user)
    user = _method(profiles.user)
    update_user = _method(profiles.update_user)
    delete_user = _method(profiles.delete_user)
    observe = _method(profiles.observe)
    insert_blob = _method(profiles.insert_blob)
    blob = _method(profiles.blob)
    blobs = _iterator(profiles.blobs)
    delete_blob = _method(profiles.delete_blob)
    flush = _method(profiles.flush)
    job = _method(profiles.job)
    buffer = _method(profiles.buffer)
    profile = _method(profiles.profile)
    add_entry = _method(profiles.add_entry)
    update_entry = _method(profiles.update_entry)
    delete_entry = _method(profiles.delete_entry)
    events = _iterator(profiles.events)
    update_event = _method(profiles.update_event)
    delete_event = _method(profiles.delete_event)
    search_events = _method(profiles.search_events)

    context = _method(recall.context)
    themes = _method(recall.themes)
    recall = _method(recall.recall)


class Client:
    def __init__(
        self,
        transport: Transport,
        timeout: float | None = DEFAULT_TIMEOUT,
        retry_seconds: float = DEFAULT_RETRY_SECONDS,
    ) -> None:
        self.timeout, self.retry_seconds = timeout, retry_seconds
        self._transport, self._closed = transport, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._transport.close()

    def scope(
        self, user_id: str | None = None, model_id: str | None = None, namespace: str | None = None
    ) -> Scope:
        """Ids that are left out take the server's defaults, if it has any."""
        ids = build(common_pb2.Scope, user_id=user_id, model_id=model_id, namespace=namespace)
        return Scope(self, ids)

    def call(self, request: Proto) -> Proto:
        """Sends any request message of the API, with retries, and returns the reply message."""
        attempts = Attempts(request, self.timeout, self.retry_seconds)
        while not self._closed:
            try:
                return self._transport.send(attempts.request, attempts.time_left())
            except MemgrpcError as error:
                time.sleep(attempts.pause_after(error))
        raise FailedPrecondition("the client is closed")

    health = _method(admin.health)
    scopes = _iterator(admin.scopes)
    erase_user = _method(admin.erase_user)
    create_token = _method(admin.create_token)
    tokens = _iterator(admin.tokens)
    revoke_token = _method(admin.revoke_token)
    audit = _iterator(admin.audit)
    export_records = _iterator(transfer.export_records)
    import_records = _method(transfer.import_records)

    users = _iterator(profiles.users)
    profile_config = _method(profiles.profile_config)
    usage = _method(profiles.usage)

    add_workspace = _method(workspaces.add_workspace)
    remove_workspace = _method(workspaces.remove_workspace)
    sync_workspace = _method(workspaces.sync_workspace)
    push_files = _method(workspaces.push_files)
    workspace_stats = _method(workspaces.workspace_stats)
    files = _iterator(workspaces.files)
    read_file = _method(workspaces.read_file)
    search_files = _method(workspaces.search_files)
    workspaces = _iterator(workspaces.workspaces)


def connect(
    address: str | None = None,
    token: str | None = None,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
    retry_seconds: float = DEFAULT_RETRY_SECONDS,
    **tls: Unpack[Tls],
) -> Client:
    """A client of the server at HOST:PORT, tls://HOST:PORT or unix:PATH. It connects on first use.

    The defaults are MEMGRPC_ADDRESS, or else 127.0.0.1:50051, and MEMGRPC_TOKEN. Each call has
    `timeout` seconds, and a large write more. While the server is unreachable or overloaded, a
    call is tried again for `retry_seconds`; a write is never applied twice.
    """
    return Client(GrpcTransport(Target(address, token, **tls)), timeout, retry_seconds)
