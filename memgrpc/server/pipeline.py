"""The one path of every request, whichever front end it came by."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from memgrpc.api import METHODS, Proto
from memgrpc.errors import Internal, MemgrpcError, Unavailable
from memgrpc.services.admin import AdminService, Lifetime
from memgrpc.services.background import Background
from memgrpc.services.conversation import ConversationService
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.memory import MemoryService
from memgrpc.services.profile.service import ProfileService
from memgrpc.services.recall import RecallService
from memgrpc.services.tool_log import ToolLogService
from memgrpc.services.workspace.service import WorkspaceService
from memgrpc.settings import Settings

log = logging.getLogger(__name__)


class Pipeline:
    """Opens the data folder and holds it until closed."""

    def __init__(self, settings: Settings, replace_embedder: bool = False) -> None:
        self._idle = threading.Condition(threading.Lock())
        self._running, self._closed = 0, False
        self._last_request = time.monotonic()
        with ExitStack() as cleanup:
            self.core = core = Core(settings, cleanup)
            self.background = Background(core)
            core.embedding.embedder.running_requests = lambda: self._running
            self.lifetime = Lifetime()
            workspaces = WorkspaceService(core, self.background)
            profiles = ProfileService(core, self.background)
            self._flusher = profiles.flusher
            cleanup.callback(self._flusher.close)
            cleanup.callback(self.background.close)  # first, so that running jobs give up
            services = [
                profiles,
                AdminService(core, self.background, self.lifetime),
                workspaces,
                ConversationService(core),
                MemoryService(core),
                RecallService(core, workspaces),
                ToolLogService(core),
            ]
            by_name = {f"memgrpc.v1.{type(service).__name__}": service for service in services}
            self._handlers: dict[type[Proto], Callable[[Proto, Call], Proto]] = {
                request: getattr(by_name[method.service], method.python_name)
                for request, method in METHODS.items()
            }
            core.embedding.start(replace_embedder)
            self.background.start()
            watch = partial(workspaces.watch, self.background.call)
            self.background.repeat("watching", watch, settings.watch_seconds)
            self.background.repeat(
                "flushing", self._flusher.tick, min(1, settings.maintenance_seconds)
            )
            self._cleanup = cleanup.pop_all()

    @property
    def idle_seconds(self) -> float:
        return 0 if self._running else time.monotonic() - self._last_request

    @property
    def has_work(self) -> bool:
        return self.background.is_embedding or self._flusher.is_busy

    def handle(self, request: Proto, call: Call) -> Proto:
        """Raises only MemgrpcError."""
        with self._idle:
            if self._closed:
                raise Unavailable("the server has stopped")
            self._running += 1
        try:
            return self._handlers[type(request)](request, call)
        except MemgrpcError:
            raise
        except Exception as error:
            # The cause may quote stored text, so it goes to the log and not to the caller.
            name = METHODS[type(request)].name
            log.exception("%s failed", name)
            raise Internal(f"{name} failed inside the server, whose log says why") from error
        finally:
            with self._idle:
                self._running -= 1
                self._last_request = time.monotonic()
                if self._closed:
                    self._idle.notify_all()

    def close(self) -> None:
        """Waits for the requests that are running, since they read the store's memory."""
        with self._idle:
            self._closed = True
            self._idle.wait_for(lambda: not self._running)
        self._cleanup.close()
