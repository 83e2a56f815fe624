"""An open Watch, for a front end that runs in an event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress

from memgrpc.server.streams import LOOK_SECONDS, Stream
from memgrpc.v1.watch_pb2 import WatchResponse


class AsyncStream:
    """It waits in the event loop, and borrows a thread only to read the store."""

    def __init__(
        self, begin: Callable[[Callable[[], None]], Stream], threads: Executor | None = None
    ) -> None:
        self._threads = threads
        self._begin, self._loop, self._is_due = begin, asyncio.get_running_loop(), asyncio.Event()
        self._stream: Stream | None = None
        self._is_closed = False

    async def read(self) -> WatchResponse:
        while True:
            self._is_due.clear()
            stream, reply = await self._loop.run_in_executor(self._threads, self._poll)
            if reply:
                return reply
            while not self._is_due.is_set():
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_SECONDS):
                        await self._is_due.wait()
                stream.check()

    def close(self) -> None:
        self._is_closed = True
        if self._stream:
            self._stream.close()

    def _poll(self) -> tuple[Stream, WatchResponse | None]:
        self._stream = self._stream or self._begin(self._wake)
        if self._is_closed:  # while it was being opened
            self._stream.close()
        return self._stream, self._stream.poll()

    def _wake(self) -> None:
        with suppress(RuntimeError):  # the loop has been closed
            self._loop.call_soon_threadsafe(self._is_due.set)
