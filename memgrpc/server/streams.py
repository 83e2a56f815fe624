"""An open Watch, for any front end.

Each reply is a request of its own to the pipeline, which checks the token again. Between replies a
stream has only its place in the log, so a slow reader costs no worker, lock, snapshot or queue.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from memgrpc.engine import Call, copy_of
from memgrpc.engine.watchers import Watcher
from memgrpc.errors import DeadlineExceeded
from memgrpc.server.pipeline import Pipeline
from memgrpc.services.watch import SCOPE_KIND
from memgrpc.times import Stopwatch
from memgrpc.v1.watch_pb2 import WatchRequest, WatchResponse

LOOK_SECONDS = 0.25  # between looks at whether the caller is still there


class Stream:
    """One thread reads it at a time. Any may close it, and one must."""

    def __init__(
        self,
        pipeline: Pipeline,
        request: WatchRequest,
        call: Call,
        on_wake: Callable[[], None] = lambda: None,
    ) -> None:
        self._pipeline, self._request, self._call = pipeline, copy_of(request), call
        self._request.DiscardUnknownFields()
        self._on_wake, self._is_due = on_wake, threading.Event()
        self._first: WatchResponse | None = self._fetch()  # so a refused caller takes no place
        secret = None if call.is_owner and not call.secret else call.secret
        scope = pipeline.checks.scope(self._request.scope)
        self._watcher = Watcher(scope, secret, self._wake, SCOPE_KIND in request.kinds)
        pipeline.watchers.add(self._watcher)
        self._is_due.set()

    def check(self) -> None:
        """Raises if the stream has ended."""
        if self._watcher.end:
            raise self._watcher.end
        if time.monotonic() > self._call.deadline or not self._call.is_wanted():
            raise DeadlineExceeded("the stream ran out of time or was cancelled")

    def poll(self) -> WatchResponse | None:
        """The next reply, if there is one now."""
        self.check()
        if first := self._first:
            self._first = None
            return first
        if not self._is_due.is_set():
            return None
        self._is_due.clear()
        before = self._request.resume_token
        reply = self._fetch()
        return reply if reply.resume_token != before else None

    def read(self) -> WatchResponse:
        """Waits for the next reply."""
        while (reply := self.poll()) is None:
            self._is_due.wait(min(LOOK_SECONDS, self._call.deadline - time.monotonic()))
        return reply

    def close(self) -> None:
        self._pipeline.watchers.remove(self._watcher)
        self._watcher.end = self._watcher.end or DeadlineExceeded("the stream was closed")
        self._wake()

    def _fetch(self) -> WatchResponse:
        call = replace(self._call, watch=Stopwatch())
        reply: WatchResponse = self._pipeline.handle(self._request, call)
        self._request.resume_token = reply.resume_token
        self._call.is_paid = True  # the rate limit counts a stream once
        if reply.has_more:
            self._wake()
        return reply

    def _wake(self) -> None:
        self._is_due.set()
        self._on_wake()
