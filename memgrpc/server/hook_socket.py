"""The front end for coding agents' hooks, which cannot spare the time to import gRPC.

It lies beside the private socket, so whoever reaches it is the owner too. Each event becomes
ordinary calls through the pipeline.
"""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memgrpc.client.blocking import Client
from memgrpc.engine import Tasks
from memgrpc.errors import Aborted, DeadlineExceeded, ResourceExhausted, Unavailable
from memgrpc.integrations.coding_agents.chats import Chats
from memgrpc.integrations.coding_agents.events import Event, read_event
from memgrpc.integrations.coding_agents.hook import ANSWER, REFUSAL, SOCKET_NAME, Envelope
from memgrpc.integrations.coding_agents.kept import KeptEvents
from memgrpc.integrations.coding_agents.memory import AgentMemory
from memgrpc.logs import log_fault
from memgrpc.run_folder import answers, private_socket
from memgrpc.server.in_process import InProcess
from memgrpc.server.pipeline import Pipeline

log = logging.getLogger(__name__)

_WORKERS, _CALL_SECONDS, _READ_SECONDS, _CATCH_UP_SECONDS = 4, 60, 5, 0.3
_PASSING = (Aborted, DeadlineExceeded, ResourceExhausted, Unavailable, OSError)


class HookSocket:
    def __init__(self, pipeline: Pipeline, tasks: Tasks, is_ready: Callable[[], bool]) -> None:
        settings, self._tasks, self._is_ready = pipeline.settings, tasks, is_ready
        self._chats, self._kept = Chats(settings.data), KeptEvents(settings.data)
        self._memory = AgentMemory(
            Client(InProcess(pipeline), timeout=_CALL_SECONDS, retry_seconds=0),
            self._chats,
            settings.default_user_id or "default",
            settings.default_model_id or "default",
        )
        self._wake, self._caught_up = threading.Event(), threading.Event()
        self._is_open, self._workers = True, tasks.pool("hook", _WORKERS)
        self._path = private_socket(settings.data, SOCKET_NAME)
        self._listener = _listening(self._path, settings.data.resolve() / "run" / SOCKET_NAME)

    def start(self) -> None:
        self._tasks.detached.submit(self._accept)
        self._tasks.repeat("storing of kept events", self._store_kept, 1, self._wake)
        self._tasks.repeat("forgetting of old chats", self._chats.forget_old, 86_400)

    def refuse_new(self) -> None:
        self._is_open = False
        answers(self._path)  # which ends the wait for a connection

    def drain(self) -> None:
        self.refuse_new()
        self._listener.close()
        self._workers.shutdown()
        self._path.unlink(missing_ok=True)

    def _accept(self) -> None:
        while self._is_open:
            try:
                self._workers.submit(self._serve, self._listener.accept()[0])
            except (OSError, RuntimeError):  # out of files, or stopping; the hook keeps its event
                self._tasks.stopping.wait(0.1)

    def _serve(self, hook: socket.socket) -> None:
        """Closing with no reply tells the hook to keep its event."""
        with hook, suppress(ConnectionError, TimeoutError):  # the hook has given up
            hook.settimeout(_READ_SECONDS)
            request = b"".join(iter(lambda: hook.recv(1 << 16), b""))
            try:
                if request and self._is_ready() and self._has_caught_up():
                    self._answer(hook, Envelope.decoded(request))
            except ValueError as error:
                hook.sendall(REFUSAL + str(error).encode(errors="replace"))
            except ConnectionError:
                raise
            except Exception as error:
                log_fault(log, "a hook's event failed, and is kept", error)

    def _answer(self, hook: socket.socket, envelope: Envelope) -> None:
        if event := read_event(envelope):
            self._memory.handle(event, lambda output: hook.sendall(ANSWER + output.encode()))
        else:
            hook.sendall(ANSWER)

    def _has_caught_up(self) -> bool:
        """No event overtakes those that were kept."""
        if not self._kept.waiting():
            return True
        self._caught_up.clear()
        self._wake.set()
        return self._caught_up.wait(_CATCH_UP_SECONDS)

    def _store_kept(self) -> None:
        while files := self._kept.waiting():
            for file in files:
                if not self._is_ready():
                    return
                try:
                    self._memory.handle(Event.from_json(file.read_text()))
                except _PASSING:
                    raise  # which health reports, and the next step tries again
                except Exception as error:
                    log_fault(log, f"the kept event {file.stem} was refused", error)
                    self._kept.refuse(file)
                else:
                    file.unlink()
        self._caught_up.set()


def _listening(path: Path, usual: Path) -> socket.socket:
    """If the usual path is too long for a socket, it becomes a link to the one that is used."""
    for stale in (path, usual):
        stale.unlink(missing_ok=True)
    listener = socket.create_server(str(path), family=socket.AF_UNIX)
    path.chmod(0o600)
    if path != usual:
        usual.symlink_to(path)
    return listener
