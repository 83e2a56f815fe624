"""The one path of every request, whichever front end it came by."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial

from memgrpc.api import METHODS, Method, Proto
from memgrpc.errors import Internal, MemgrpcError, Unauthenticated, Unavailable
from memgrpc.logs import log_fault
from memgrpc.server.gate import SLOW, Gate, Lane
from memgrpc.server.guard import Guard, check_declared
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
from memgrpc.v1.access_pb2 import Token
from memgrpc.v1.common_pb2 import Scope

log = logging.getLogger(__name__)


class Pipeline:
    """Opens the data folder and holds it until closed."""

    def __init__(self, settings: Settings, replace_embedder: bool = False) -> None:
        for method in METHODS.values():
            check_declared(method)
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
        method, code, began = METHODS[type(request)], "OK", time.perf_counter()
        name = method.name
        with self._idle:
            if self._closed:
                raise Unavailable("the server has stopped")
            self._running += 1
        try:
            if method.rule.skips_queue:
                self._guard.admit(method, request, call)
                return self._handlers[type(request)](request, call)
            with self.core.store.caught_up(partial(self._partitions, method, call, request)):
                return self._serve(method, request, call)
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

    def _serve(self, method: Method, request: Proto, call: Call) -> Proto:
        self._guard.admit(method, request, call)
        self.core.embedding.follow_other_nodes()
        lane = _lane(method, request)
        self.gate.enter(lane, call)
        try:
            call.lap("queue")
            return self._handlers[type(request)](request, call)
        finally:
            self.gate.leave(lane, call)

    def _partitions(self, method: Method, call: Call, request: Proto) -> Iterator[int]:
        """A guess at those that a request will read. A wrong one costs only a round trip."""
        yield keys.SYSTEM
        if method.waits(request):  # it must go on seeing what other nodes write
            return
        settings, catalogue, token = self.core.settings, self.core.catalogue, Token()
        with suppress(Unauthenticated):
            token = self.core.tokens.find(call.secret) or token
        namespace = ""
        for _, scope in method.scopes_in(request)[settings.max_further_scopes :: -1]:
            namespace = scope.namespace or token.namespace or DEFAULT_NAMESPACE
            if isinstance(scope, Scope):
                user_id = scope.user_id or token.user_id or settings.default_user_id
                model_id = scope.model_id or settings.default_model_id
                yield catalogue.find(ScopeId(namespace, user_id, model_id))
        if method.reaches_shared(request):
            yield from (workspace.partition for workspace in catalogue.entries(namespace, ""))

    def close(self) -> None:
        """Waits for the requests that are running, since they read the store's memory."""
        with self._idle:
            self._closed = True
            self._idle.wait_for(lambda: not self._running)
        self._cleanup.close()


def _lane(method: Method, request: Proto) -> Lane:
    """Reads, writes and calls that wait for an LLM queue apart, as do namespaces."""
    scopes = method.scopes_in(request)
    namespace = (scopes[0][1].namespace if scopes else "") or DEFAULT_NAMESPACE
    return namespace, SLOW if method.waits(request) else "write" if method.rule.writes else "read"
