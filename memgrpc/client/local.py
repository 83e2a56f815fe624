"""A client of the server that holds a data folder. If none does, it starts one."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memgrpc.api import Proto
from memgrpc.client.blocking import Client, GrpcTransport
from memgrpc.client.channel import Target
from memgrpc.client.watching import Replies
from memgrpc.errors import FailedPrecondition, Unavailable
from memgrpc.full_package import require_full_package
from memgrpc.run_folder import answers, is_held, private_socket, starting
from memgrpc.v1.admin_pb2 import StopServerRequest

_LINGER_SECONDS = 5  # how long a server may hold the folder once its socket has closed
_STOP_SECONDS, _START_SECONDS = 120, 600


class LocalTransport:
    def __init__(self, data: Path, config: Path | None) -> None:
        self._data, self._config = data, config
        self._connecting = threading.Lock()
        self._current: GrpcTransport | None = None

    def send(self, request: Proto, timeout: float) -> Proto:
        transport = self._connected()
        try:
            return transport.send(request, timeout)
        except Unavailable:
            if self._current is transport:
                self._current = None  # the client's retry then finds or starts the next server
            raise

    def stream(self, request: Proto, timeout: float | None) -> Replies:
        if not answers(private_socket(self._data)):
            self._current = None
        return self._connected().stream(request, timeout)

    def close(self) -> None:
        if self._current:
            self._current.close()

    def _connected(self) -> GrpcTransport:
        with self._connecting:
            if self._current is None:
                path = private_socket(self._data)
                if not answers(path):
                    _start_server(self._data, self._config, path)
                self._current = GrpcTransport(Target(f"unix:{path}", token=""))
            return self._current


def connect_local(data: Path, config: Path | None = None) -> Client:
    require_full_package("Starting a server for a data folder")
    return Client(LocalTransport(data, config), timeout=_START_SECONDS, retry_seconds=30)


def stop_server(data: Path, only_background: bool = False) -> bool:
    """Returns, once the folder is free, whether a server was stopped."""
    path = private_socket(data)
    if not answers(path):
        return False
    stopping = True
    with Client(GrpcTransport(Target(f"unix:{path}", token="")), retry_seconds=0) as client:  # noqa: SIM117
        with suppress(Unavailable):  # it was stopping already
            stopping = client.call(StopServerRequest(only_background=only_background)).stopping
    if stopping and not _wait_until(lambda: not is_held(data), _STOP_SECONDS):
        raise FailedPrecondition(f"the server of {data} did not stop in {_STOP_SECONDS} seconds")
    return stopping


@contextmanager
def taking_over(data: Path) -> Iterator[None]:
    """Stops a background server, and keeps clients from starting another within the block."""
    with starting(data):
        if not stop_server(data, only_background=True):
            _await_leaver(data)
        yield


def _await_leaver(data: Path) -> None:
    _wait_until(lambda: answers(private_socket(data)) or not is_held(data), _LINGER_SECONDS)


def _start_server(data: Path, config: Path | None, path: Path) -> None:
    import subprocess

    with starting(data):
        _await_leaver(data)
        if answers(path):
            return
        # -P keeps the working folder, which may be anyone's notes, off the import path.
        command = [sys.executable, "-P", "-m", "memgrpc", "serve", "--background", f"--data={data}"]
        command += [f"--config={config}"] if config else []
        log = data / "run" / "server.log"
        log.touch(0o600)
        with log.open("wb") as output:
            server = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        threading.Thread(target=server.wait, daemon=True).start()  # so that it leaves no zombie
        _wait_until(lambda: answers(path) or server.returncode is not None, _START_SECONDS)
        if not answers(path):
            last = log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise FailedPrecondition(
                last.removeprefix("memgrpc: ") or f"no server started; see {log}"
            )


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True
