"""What operations are made of: pages, batches and retries."""

import os
import random
import time
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from memgrpc.api import METHODS, Proto
from memgrpc.client.results import view
from memgrpc.errors import AlreadyExists, InvalidArgument, MemgrpcError, invalid, quoted

T = TypeVar("T")
Steps: TypeAlias = Generator[Proto, Proto, T]

DEFAULT_TIMEOUT = 60.0
DEFAULT_RETRY_SECONDS = 3.0
NO_DEADLINE = 1e7
_BATCH_RECORDS, _BATCH_BYTES = 1000, 2 << 20
_EMBEDDED_BYTES_PER_SECOND = 2000  # far below any CPU's rate; sets the extra time for large writes


class Pages(NamedTuple, Generic[T]):
    """A List request, and the field of its replies that holds items of type T."""

    request: Proto
    field: str

    def turn(self, reply: Proto) -> tuple[list[T], bool]:
        """The reply's items, and whether the request now asks for another page."""
        self.request.page_token = reply.next_page_token
        return list(map(view, getattr(reply, self.field))), bool(reply.next_page_token)

    def all(self) -> Steps[list[T]]:
        found: list[T] = []
        more = True
        while more:
            items, more = self.turn((yield self.request))
            found += items
        return found


class Attempts:
    """The deadline of one request, and the pauses between tries at it."""

    _pause = 0.02
    _first_failed: float | None = None

    def __init__(self, request: Proto, timeout: float | None, retry_seconds: float) -> None:
        if (method := METHODS.get(type(request))) is None:
            raise invalid("request", f"must be a request of memgrpc.v1, not {quoted(request)}")
        if timeout is None or timeout > NO_DEADLINE:
            timeout = NO_DEADLINE
        if method.rule.writes:
            # With an id, a write that was stored but not acknowledged is safe to send again.
            if not request.request_id:
                request = _copy_of(request)
                request.request_id = os.urandom(16).hex()
            timeout += max(0, request.ByteSize() - 4096) / _EMBEDDED_BYTES_PER_SECOND
        elif method.streams:  # a call has one reply
            request = _copy_of(request)
            request.once = True
        self.request = request
        self._deadline = time.monotonic() + timeout
        self._retry_seconds = retry_seconds

    def time_left(self) -> float:
        return self._deadline - time.monotonic()

    def pause_after(self, error: MemgrpcError) -> float:
        """Raises the error unless another try may help."""
        pause = self._pause * random.uniform(0.5, 1.5)
        self._pause = min(2 * self._pause, 0.5)
        self._first_failed = self._first_failed or time.monotonic()
        is_late = time.monotonic() + pause > self._first_failed + self._retry_seconds
        passing = error.code == "UNAVAILABLE" or error.reason in ("OVERLOADED", "RATE_LIMITED")
        if not passing or is_late or pause > self.time_left():
            raise error
        return pause


def _copy_of(request: Proto) -> Proto:
    """copy.copy would serialise it and parse it again."""
    copy = type(request)()
    copy.CopyFrom(request)
    return copy


def in_batches(
    items: Iterable[Any],
    write_of: Callable[[Any], Proto],
    request_of: Callable[[list[Proto]], Proto],
    field: str,
) -> Steps[list[Proto]]:
    """Sends any number of writes. Several batches are all checked before any is stored."""
    if isinstance(items, str | bytes | dict) or not isinstance(items, Iterable):
        raise invalid("the items", f"must be a list of dicts, not {quoted(items)}")
    requests = [request_of(batch) for batch in batches(_writes(items, write_of), _BATCH_RECORDS)]
    for number, request in enumerate(requests):
        request.request_id = batch_id(request.request_id, number) or ""
    stored: list[Proto] = []
    for checking in [True, False] if len(requests) > 1 else [False]:
        first = 0
        for request in _trials(requests) if checking else requests:
            try:
                stored += getattr((yield request), field)
            except MemgrpcError as error:
                if first:
                    done = "nothing was stored" if checking else f"the first {first:,} were stored"
                    error.args = (f"{error} (in the batch that starts at item {first:,}; {done})",)
                raise
            first += len(request.writes)
    return stored


def batch_id(request_id: str | None, number: int) -> str | None:
    """Each batch of one operation has an id of its own, which is the same on a retry."""
    if request_id and number:
        return uuid.uuid5(uuid.NAMESPACE_OID, f"{number} {request_id}").hex
    return request_id


def _trials(requests: list[Proto]) -> Iterator[Proto]:
    """Requests that only check. They cannot refer to what an earlier batch has yet to store."""
    earlier: set[str] = set()
    for request in requests:
        trial = _copy_of(request)
        trial.validate_only = True
        for write in trial.writes:
            if getattr(write, "supersedes", None) in earlier:
                write.supersedes, trial.request_id = "", ""
        yield trial
        earlier.update(write.memory.id for write in trial.writes if hasattr(write, "memory"))
        earlier.discard("")


def batches(messages: Iterable[Proto], most: int) -> Iterator[list[Proto]]:
    """Lists of up to `most` messages, each small enough for one request."""
    batch: list[Proto] = []
    size = 0
    for message in messages:
        own = message.ByteSize()
        if batch and (len(batch) == most or size + own > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(message)
        size += own
    if batch:
        yield batch


def _writes(items: Iterable[Any], write_of: Callable[[Any], Proto]) -> Iterator[Proto]:
    ids = set()
    for number, item in enumerate(items):
        try:
            write = write_of(item)
        except InvalidArgument as error:
            error.args = (f"item {number}: {error}",)
            raise
        if not isinstance(item, Mapping) or "model" in item:  # a provider's id is not kept
            yield write
            continue
        # The server finds an id that repeats within a batch, but cannot see across them.
        repeats = item.get("id") in ids and not (item.get("key") or item.get("supersedes"))
        if repeats:
            raise AlreadyExists(
                f"item {number}: id {quoted(item['id'])} is given twice", field="id"
            )
        if item.get("id"):
            ids.add(item["id"])
        yield write
