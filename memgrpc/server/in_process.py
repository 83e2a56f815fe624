"""The front end behind `memgrpc.open`: a client transport that calls the pipeline directly."""

import asyncio
import math
import os
import time
from collections.abc import Callable
from functools import partial

from memgrpc.api import Proto
from memgrpc.engine import Call
from memgrpc.errors import FailedPrecondition
from memgrpc.server.app import App
from memgrpc.server.async_stream import AsyncStream
from memgrpc.server.pipeline import Pipeline
from memgrpc.server.streams import Stream


class InProcess:
    def __init__(
        self,
        pipeline: Pipeline,
        is_owner: bool = True,
        secret: str = "",
        is_wanted: Callable[[], bool] = lambda: True,
        is_paid: bool = False,
    ) -> None:
        self._secret, self._is_wanted, self._is_paid = secret, is_wanted, is_paid
        self.pipeline, self._process, self._is_owner = pipeline, os.getpid(), is_owner

    def send(self, request: Proto, timeout: float) -> Proto:
        return self.pipeline.handle(request, self._call(request, timeout))

    def stream(
        self, request: Proto, timeout: float | None, on_wake: Callable[[], None] = lambda: None
    ) -> Stream:
        call = self._call(request, math.inf if timeout is None else timeout)
        return Stream(self.pipeline, request, call, on_wake)

    def _call(self, request: Proto, timeout: float) -> Call:
        if os.getpid() != self._process:  # the store's threads do not survive a fork
            raise FailedPrecondition(
                "a folder opened before a fork cannot be used after it: "
                "run memgrpc serve, and connect from each process"
            )
        # Over a network, gRPC enforces this limit.
        self.pipeline.checks.within("request", request.ByteSize(), "max_message_bytes", "bytes")
        return Call(
            time.monotonic() + timeout,
            self._is_wanted,
            is_owner=self._is_owner,
            secret=self._secret,
            is_paid=self._is_paid,
        )

    def close(self) -> None:
        pass


class Opened(InProcess):
    """Owns its app."""

    def __init__(self, app: App) -> None:
        super().__init__(app.pipeline)
        self.app = app

    def close(self) -> None:
        if os.getpid() == self._process:
            self.app.close()


class AsyncOpened:
    def __init__(self, app: App) -> None:
        self._blocking = Opened(app)

    async def send(self, request: Proto, timeout: float) -> Proto:
        return await asyncio.to_thread(self._blocking.send, request, timeout)

    def stream(self, request: Proto, timeout: float | None) -> AsyncStream:
        return AsyncStream(partial(self._blocking.stream, request, timeout))

    async def close(self) -> None:
        await asyncio.to_thread(self._blocking.close)
