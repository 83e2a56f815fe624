"""The one path of every request, whichever front end it came by."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial

from memgrpc.api import METHODS, Proto
from memgrpc.errors import Internal, MemgrpcError, Unauthenticated, Unavailable
from memgrpc.logs import log_fault
from memgrpc.server.gate import SLOW, Gate, Lane
from memgrpc.server.guard import LEVELS, Guard
from memgrpc.services.access import AccessService
from memgrpc.services.admin import AdminService, Lifetime
from memgrpc.services.background import Background
from memgrpc.services.conversation import ConversationService
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.catalogue import DEFAULT_NAMESPACE, ScopeId
from memgrpc.services.memory import MemoryService
from memgrpc.services.profile.service import ProfileService
from memgrpc.services.recall import RecallService
from memgrpc.services.tool_log import ToolLogService
from memgrpc.services.transfer import TransferService
from memgrpc.services.workspace.service import WorkspaceService
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.v1.access_pb2 import ACCESS_LEVEL_READ, Token

log = logging.getLogger(__name__)


class Pipeline:
    """Opens the data folder and holds it until closed."""

    def __init__(self, settings: Settings, replace_embedder: bool = False) -> None:
        self._idle = threading.Condition(threading.Lock())
        self._running, self._closed = 0, False
        self._last_request = time.monotonic()
        self.observe: Callable[[str, str, float, dict[str, float]], None] = lambda *_: None
        with ExitStack() as cleanup:
            self.core = core = Core(settings, cleanup)
            self._guard, self.gate = Guard(core), Gate(settings)
            self.background = Background(core)
            core.embedding.embedder.running_requests = lambda: self._running
            self.lifetime = Lifetime()
            workspaces = WorkspaceService(core, self.background)
            profiles = ProfileService(core, self.background)
            self.flusher = profiles.flusher
            cleanup.callback(self.flusher.close)
            cleanup.callback(self.background.close)  # first, so that running jobs give up
            services = [
                profiles,
                AccessService(core),
                TransferService(core, workspaces, self.flusher),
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
                "flushing", self.flusher.tick, min(1, settings.maintenance_seconds)
            )
            self._cleanup = cleanup.pop_all()

    @property
    def idle_seconds(self) -> float:
        return 0 if self._running else time.monotonic() - self._last_request

    @property
    def has_work(self) -> bool:
        return self.background.is_embedding or self.flusher.busy > 0

    @property
    def may_listen_remotely(self) -> bool:
        return self.core.settings.allow_insecure_remote or self.core.tokens.are_required

    def handle(self, request: Proto, call: Call) -> Proto:
        """Raises only MemgrpcError."""
        name, code, began = METHODS[type(request)].name, "OK", time.perf_counter()
        with self._idle:
            if self._closed:
                raise Unavailable("the server has stopped")
            self._running += 1
        try:
            if name == "GetHealth":  # it must answer when nothing else can
                self._guard.admit(request, call)
                return self._handlers[type(request)](request, call)
            with self.core.store.caught_up(partial(self._partitions, call, request)):
                return self._serve(request, call)
        except MemgrpcError as error:
            code = error.code
            raise
        except Exception as error:
            code = Internal.code
            log_fault(log, f"{name} failed", error)
            raise Internal(f"{name} failed inside the server, whose log says where") from error
        finally:
            with self._idle:
                self._running -= 1
                self._last_request = time.monotonic()
                if self._closed:
                    self._idle.notify_all()
            seconds = time.perf_counter() - began
            self.observe(name, code, seconds, call.stages)
            if log.isEnabledFor(logging.DEBUG):
                fields = {"method": name, "code": code, "seconds": seconds, "actor": call.actor}
                log.debug("%s %s %.4f s by %s", *fields.values(), extra={"fields": fields})

    def _serve(self, request: Proto, call: Call) -> Proto:
        self._guard.admit(request, call)
        self.core.embedding.follow_other_nodes()
        lane = _lane(request)
        self.gate.enter(lane, call)
        try:
            call.lap("queue")
            return self._handlers[type(request)](request, call)
        finally:
            self.gate.leave(lane, call)

    def _partitions(self, call: Call, request: Proto) -> Iterator[int]:
        """A guess at those that a request will read. A wrong one costs only a round trip."""
        yield keys.SYSTEM
        if getattr(request, "wait", False):  # it must go on seeing what other nodes write
            return
        core, token = self.core, Token()
        with suppress(Unauthenticated):
            token = core.tokens.find(call.secret) or token
        settings, most = core.settings, core.settings.max_further_scopes
        scopes = [request.scope] if hasattr(request, "scope") else []
        scopes += request.query.further_scopes[:most] if hasattr(request, "query") else []
        for scope in scopes:
            yield core.catalogue.find(
                ScopeId(
                    scope.namespace or token.namespace or DEFAULT_NAMESPACE,
                    scope.user_id or token.user_id or settings.default_user_id,
                    scope.model_id or settings.default_model_id,
                )
            )
        if hasattr(request, "workspace") or getattr(request, "workspaces", None):
            namespace = (scopes[0] if scopes else request.workspace).namespace or token.namespace
            yield from (
                e.partition for e in core.catalogue.entries(namespace or DEFAULT_NAMESPACE, "")
            )

    def close(self) -> None:
        """Waits for the requests that are running, since they read the store's memory."""
        with self._idle:
            self._closed = True
            self._idle.wait_for(lambda: not self._running)
        self._cleanup.close()


def _lane(request: Proto) -> Lane:
    """Reads, writes and calls that wait for an LLM queue apart, as do namespaces."""
    place = getattr(request, "scope", None) or getattr(request, "workspace", request)
    if records := getattr(request, "records", None):
        place = records[0].scope
    namespace = getattr(place, "namespace", "") or DEFAULT_NAMESPACE
    if getattr(request, "wait", False) or getattr(request, "summarize", False):
        return namespace, SLOW
    return namespace, "read" if LEVELS[type(request)] == ACCESS_LEVEL_READ else "write"
