"""The front end behind `memgrpc.open`: a client transport that calls the pipeline directly."""

import asyncio
import os
import time

from memgrpc.api import Proto
from memgrpc.errors import FailedPrecondition
from memgrpc.server.pipeline import Pipeline
from memgrpc.services.core.call import Call


class InProcess:
    def __init__(self, pipeline: Pipeline, is_owner: bool = True, secret: str = "") -> None:
        self._secret = secret
        self.pipeline, self._process, self._is_owner = pipeline, os.getpid(), is_owner

    def send(self, request: Proto, timeout: float) -> Proto:
        if os.getpid() != self._process:  # the store's threads do not survive a fork
            raise FailedPrecondition(
                "a folder opened before a fork cannot be used after it: "
                "run memgrpc serve, and connect from each process"
            )
        # Over a network, gRPC enforces this limit.
        self.pipeline.core.checks.within(
            "request", request.ByteSize(), "max_message_bytes", "bytes"
        )
        call = Call(time.monotonic() + timeout, is_owner=self._is_owner, secret=self._secret)
        return self.pipeline.handle(request, call)

    def close(self) -> None:
        if os.getpid() == self._process:
            self.pipeline.close()


class AsyncInProcess:
    def __init__(self, pipeline: Pipeline) -> None:
        self._blocking = InProcess(pipeline)

    async def send(self, request: Proto, timeout: float) -> Proto:
        return await asyncio.to_thread(self._blocking.send, request, timeout)

    async def close(self) -> None:
        await asyncio.to_thread(self._blocking.close)
