"""Serves gRPC calls so that the thread which takes one also reads, runs and answers it.

grpc.server passes each call between a polling thread and a worker several times, which costs a
quarter of a millisecond, and its one polling thread falls seconds behind in a flood. So this file,
and no other, uses the private layer beneath it, `cygrpc`. grpc_trial.py guards against a grpcio
that changes that layer.

A few threads wait for calls on one queue. Each call then has a queue of its own, on which only its
thread waits. cygrpc frees a call, and a server can stop, only once every batch that was started
has been collected from its queue.
"""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple

import grpc
from grpc._cython import cygrpc  # type: ignore[attr-defined]

from memgrpc.errors import DeadlineExceeded
from memgrpc.logs import log_fault

log = logging.getLogger(__name__)
_MOST_TAKERS = 2  # more would only compete for the GIL, and refuse a flood later
_LOOK_SECONDS = 0.02  # between looks at whether a caller has gone
# A thread waits this long for its reply to leave, and then leaves it to `tidy`.
_SEND_SECONDS, _SEND_SECONDS_PER_BYTE = 0.005, 2e-8
_READ, _SEND, _CLOSE, _FINISH = "read", "send", "close", "finish"  # the tags of batches


class Status(NamedTuple):
    code: int = 0
    message: bytes = b""
    trailers: tuple[tuple[str, str | bytes], ...] | None = None


OK = Status()


class Exchange:
    """One call. Other threads may only ask `is_active`."""

    def __init__(self, event: Any) -> None:
        details, now = event.call_details, time.monotonic()
        self.path: bytes = details.method
        self.peer: bytes = event.call.peer()
        self.metadata: Sequence[tuple[str, str | bytes]] = event.invocation_metadata
        self.deadline: float = now + details.deadline - time.time()
        self.on_end: Callable[[], None] | None = None  # once gRPC has let go of the reply
        self._call, self._queue = event.call, event.tag
        self._started: set[str] = set()  # batches that are yet to be collected
        self._message: bytes | None = None
        self._is_over = self._has_headers = self._awaits_close = False
        self._looking, self._next_look = threading.Lock(), now + _LOOK_SECONDS
        self._patience, self._cancel_at = _SEND_SECONDS, math.inf
        self._farewell: bytes | None = None

    def is_active(self) -> bool:
        """A quick call never pays for a look."""
        if time.monotonic() > self._next_look and self._looking.acquire(blocking=False):
            try:
                self._await_close()
                self._collect(_CLOSE, 0)
                self._next_look = time.monotonic() + _LOOK_SECONDS
            finally:
                self._looking.release()
        return not self._is_over

    def has_message(self, seconds: float) -> bool:
        """Begins or goes on reading, and tells whether the read has ended within the time."""
        if _READ not in self._started:
            self._start(_READ, [cygrpc.ReceiveMessageOperation(0)])
        return self._collect(_READ, seconds)

    def take_message(self) -> bytes | None:
        """None if the caller sends no more. Cancels the call if `has_message` was false."""
        if _READ in self._started:
            self._give_up()
        if self._is_over:
            raise DeadlineExceeded("the call ended before its request was read")
        message, self._message = self._message, None
        return message

    def send(self, message: bytes, seconds: float) -> None:
        """One reply of a stream."""
        self._start(_SEND, self._sending(message))
        if not self._collect(_SEND, seconds):
            self._give_up()
            raise DeadlineExceeded("the caller did not read its reply")

    def send_patiently(self, message: bytes, seconds: float, check: Callable[[], None]) -> None:
        """Waits for a slow reader until `check`, which is called every so many seconds, raises."""
        self._start(_SEND, self._sending(message))
        while not self._collect(_SEND, seconds):
            check()

    def send_and_hold(self, message: bytes, farewell: bytes) -> None:
        """Keeps the stream open, with no thread, and ends it with `farewell` at a stop."""
        self._start(_SEND, self._sending(message))
        self._await_close()
        self._patience, self._farewell = 0, farewell

    def finish(self, message: bytes | None, status: Status, seconds: float) -> None:
        """Never waits. The call is cancelled if its caller has not read all in so many seconds."""
        self._stop_looking()
        code, text, trailers = status
        batch = self._sending(message)
        batch.append(cygrpc.SendStatusFromServerOperation(trailers, code, text, 0))
        if not self._awaits_close:
            batch.append(cygrpc.ReceiveCloseOnServerOperation(0))
        self._start(_FINISH, batch)
        self._cancel_at = time.monotonic() + seconds
        self._patience += len(message or b"") * _SEND_SECONDS_PER_BYTE

    def _stop_looking(self) -> None:
        """Work on another thread may outlive the call, whose queue by then serves another."""
        if self._next_look != math.inf:
            self._looking.acquire()
            self._is_over, self._next_look = True, math.inf

    def _sending(self, message: bytes | None) -> list[Any]:
        batch = [] if self._has_headers else [cygrpc.SendInitialMetadataOperation(None, 0)]
        self._has_headers = True
        if message is not None:
            batch.append(cygrpc.SendMessageOperation(message, 0))
        return batch

    def _await_close(self) -> None:
        if not self._awaits_close:
            self._awaits_close = True
            self._start(_CLOSE, [cygrpc.ReceiveCloseOnServerOperation(0)])

    def _start(self, tag: str, batch: list[Any]) -> None:
        if error := self._call.start_server_batch(batch, tag):
            raise RuntimeError(f"gRPC refused a batch to {tag}, with error {error}")
        self._started.add(tag)

    def _collect(self, tag: str | None, seconds: float) -> bool:
        """Whether that batch, or with None every batch, has ended within the time."""
        until = time.time() + seconds
        while tag in self._started if tag else self._started:
            event = self._queue.poll(until)
            if event.tag is None:
                return False
            self._started.remove(event.tag)
            if event.tag == _CLOSE or not event.success:
                self._is_over = True
            elif event.tag == _READ:
                self._message = event.batch_operations[0].message()
        return True

    def _give_up(self) -> None:
        log.info("cancelled a call whose message took too long (body_seconds)")
        self._is_over, self._cancel_at = True, math.inf
        self._call.cancel()


class Loop:
    """`serve` answers a call. `refuse` is given it instead when no other thread is left."""

    def __init__(
        self,
        options: Sequence[tuple[str, int]],
        pool: Executor,
        threads: int,
        serve: Callable[[Exchange], None],
        refuse: Callable[[Exchange], None],
    ) -> None:
        self._pool, self._serve, self._refuse = pool, serve, refuse
        self._server = cygrpc.Server(tuple(options), False)
        self._arrivals, self._ending = cygrpc.CompletionQueue(), cygrpc.CompletionQueue()
        self._server.register_completion_queue(self._arrivals)
        self._server.register_completion_queue(self._ending)
        self._lock = threading.Lock()  # guards the next two
        self._takers = 0  # threads that wait for a call, or are about to
        self._spare_threads = threads
        self._lingering: set[Exchange] = set()  # those whose threads have moved on
        self.needs_tidying = threading.Event()  # set whenever one is added
        self._tidying = threading.Lock()
        self._is_stopping = self._has_stopped = False

    def bind(self, target: str, credentials: grpc.ServerCredentials | None) -> int:
        """The port, or 0 if it cannot be had."""
        secure = [credentials._credentials] if credentials else []  # type: ignore[attr-defined]
        return int(self._server.add_http2_port(target.encode(), *secure))

    def start(self) -> None:
        self._server.start()
        self._takers, self._spare_threads = 1, self._spare_threads - 1
        self._pool.submit(self._take_calls)

    def refuse_new(self) -> None:
        if not self._is_stopping:
            self._is_stopping = True
            self._server.shutdown(self._ending, "stopped")
            self.tidy()

    def cancel_all(self) -> None:
        self._server.cancel_all_calls()

    def has_stopped(self, seconds: float) -> bool:
        """After `refuse_new`: whether the last call has ended within the time."""
        if not self._has_stopped:
            self.tidy()
            self._has_stopped = self._ending.poll(time.time() + seconds).tag is not None
        return self._has_stopped

    def tidy(self) -> bool:
        """Ends the calls whose replies were slow to leave, and tells whether any are left."""
        with self._tidying:
            for exchange in self._lingering.copy():
                if exchange._collect(None, 0):
                    self._lingering.remove(exchange)
                    _end(exchange)
                elif exchange._cancel_at < time.monotonic():
                    exchange._give_up()
                elif self._is_stopping and exchange._farewell and _SEND not in exchange._started:
                    farewell, exchange._farewell = exchange._farewell, None
                    exchange.finish(farewell, OK, 1)
            return bool(self._lingering)

    def _take_calls(self) -> None:
        queue = cygrpc.CompletionQueue()
        while exchange := self._next_call(queue):
            try:
                (self._serve if self._leave_a_taker() else self._refuse)(exchange)
            except Exception as error:
                log_fault(log, "serving a gRPC call failed", error)
                exchange._call.cancel()
            exchange._stop_looking()
            if exchange._collect(None, exchange._patience):
                queue = exchange._queue
                _end(exchange)
            else:
                queue = cygrpc.CompletionQueue()
                self._lingering.add(exchange)
                self.needs_tidying.set()
            with self._lock:
                if self._takers >= _MOST_TAKERS:
                    self._spare_threads += 1
                    return
                self._takers += 1

    def _next_call(self, queue: Any) -> Exchange | None:
        """None at a stop. The call may come with the queue that another taker has offered."""
        try:
            self._server.request_call(queue, self._arrivals, queue)
        except ValueError:  # the server has begun to stop
            return None
        event = self._arrivals.poll()
        return Exchange(event) if event.success else None

    def _leave_a_taker(self) -> bool:
        """Whether another thread takes calls while this one is busy."""
        with self._lock:
            self._takers -= 1
            if self._takers:
                return True
            if not self._spare_threads:
                return False
            self._takers, self._spare_threads = 1, self._spare_threads - 1
        self._pool.submit(self._take_calls)
        return True


def _end(exchange: Exchange) -> None:
    exchange._call = exchange._queue = exchange._message = None
    if exchange.on_end:
        exchange.on_end()
