"""The one path of every request, whichever front end it came by."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from memgrpc.api import METHODS, Method, Proto
from memgrpc.engine import (
    DEFAULT_NAMESPACE,
    Call,
    Catalogue,
    Checks,
    Embedding,
    Fences,
    ScopeId,
    Tokens,
)
from memgrpc.engine.watchers import Watchers
from memgrpc.errors import Internal, MemgrpcError, Unauthenticated, Unavailable
from memgrpc.logs import log_fault
from memgrpc.pacing import Turn, working_for
from memgrpc.server.admission import READ, SLOW, WRITE, Gate
from memgrpc.server.auth import authorise, check_declared, identify
from memgrpc.server.masked_requests import masked
from memgrpc.server.rates import Rates
from memgrpc.store import keys
from memgrpc.store.contract import Head, Store
from memgrpc.times import Stopwatch
from memgrpc.v1.access_pb2 import Token
from memgrpc.v1.common_pb2 import Scope

log = logging.getLogger(__name__)


class Pipeline:
    def __init__(
        self,
        services: Iterable[object],
        checks: Checks,
        store: Store,
        catalogue: Catalogue,
        tokens: Tokens,
        fences: Fences,
        embedding: Embedding,
        watchers: Watchers,
    ) -> None:
        self.checks, self.settings, self.tokens = checks, checks.settings, tokens
        self._store, self._catalogue, self._embedding = store, catalogue, embedding
        self._fences, self.watchers = fences, watchers
        self._open_at: Head | None = None  # of the system partition, when it last had no tokens
        self.rates = Rates(self.settings.rate_limit)
        self.gate = Gate(self.settings)
        self._lock = threading.Lock()  # guards the next three
        self.running, self._closed = 0, False
        self._last_request = time.monotonic()
        self._idle = threading.Condition(self._lock)
        self.observe: Callable[[str, str, float, dict[str, float]], None] | None = None
        by_name = {f"memgrpc.v1.{type(service).__name__}": service for service in services}
        self._handlers: dict[type[Proto], Callable[[Proto, Call], Proto | bytes]] = {}
        for request, method in METHODS.items():
            check_declared(method)
            self._handlers[request] = getattr(by_name[method.service], method.python_name)

    @property
    def idle_seconds(self) -> float:
        return 0 if self.running else time.monotonic() - self._last_request

    @property
    def may_listen_remotely(self) -> bool:
        return self.settings.allow_insecure_remote or self.tokens.are_required

    @property
    def write_failure(self) -> str:
        return self._store.write_failure

    def handle(self, request: Proto, call: Call) -> Proto:
        """The reply as a message. Raises only MemgrpcError."""
        reply = self._run(request, call)
        return METHODS[type(request)].response.FromString(reply) if type(reply) is bytes else reply

    def handle_encoded(self, request: Proto, call: Call) -> bytes:
        """The reply as it goes on the wire. Raises only MemgrpcError."""
        reply = self._run(request, call)
        return reply if isinstance(reply, bytes) else reply.SerializeToString()

    def _run(self, request: Proto, call: Call) -> Proto | bytes:
        """A handler returns its response message, or that message already encoded."""
        method, code, began = METHODS[type(request)], "OK", time.monotonic()
        name = method.name
        with self._lock:
            if self._closed:
                raise Unavailable("the server has stopped")
            self.running += 1
        try:
            if method.rule.skips_queue:
                if call.secret or not call.is_owner:  # the owner is told of a store that is down
                    with self._store.read(keys.SYSTEM) as system:
                        identify(call, system)
                    self._authorise(method, request, call)
                return self._handlers[method.request](request, call)
            with working_for(call.checkpoint):
                if not self._store.is_shared:
                    return self._serve(method, request, call)
                with self._store.caught_up(partial(self._partitions, method, call, request)):
                    return self._serve(method, request, call)
        except MemgrpcError as error:
            code = error.code
            raise
        except Exception as error:
            code = Internal.code
            log_fault(log, f"{name} failed", error)
            raise Internal(f"{name} failed inside the server, whose log says where") from error
        finally:
            self._fences.release(call)
            with self._lock:
                self.running -= 1
                self._last_request = ended = time.monotonic()
                if self._closed:
                    self._idle.notify_all()
            self._note(name, code, ended - began, call.watch, call.actor)

    def admit_request(self, secret: str) -> Token | None:
        """Charges a token once for an HTTP request that makes no call, or several."""
        if token := self.tokens.find(secret):
            self.rates.spend(token.id)
        return token

    def note_refusal(self, name: str, error: MemgrpcError) -> None:
        """For a call that a front end has turned away before it came here."""
        self._note(name, error.code, 0, Stopwatch(), "unknown")

    def _note(self, name: str, code: str, seconds: float, watch: Stopwatch, actor: str) -> None:
        if self.observe:
            self.observe(name, code, seconds, watch.stages())
        if log.isEnabledFor(logging.DEBUG):
            fields = {"method": name, "code": code, "seconds": seconds, "actor": actor}
            log.debug("%s %s %.4f s by %s", *fields.values(), extra={"fields": fields})

    def _serve(self, method: Method, request: Proto, call: Call) -> Proto | bytes:
        self.checks.lists(request, call.size)
        self._admit(call)
        self._authorise(method, request, call)
        if writes := method.rule.writes:
            self.checks.name("request_id", request.request_id)
        self._embedding.follow_other_nodes()
        namespace, _ = call.owner = self._owner(method, request)
        # Reads, writes and calls that wait for an LLM queue apart, as do namespaces.
        sort = SLOW if method.waits(request) else WRITE if writes else READ
        lane = namespace, sort
        self.gate.enter(lane, call)
        try:
            call.watch.lap("queue")
            with Turn(namespace, sort == READ):
                if writes and self.settings.mask_secrets:
                    request = masked(request)
                reply = self._handlers[method.request](request, call)
                if not writes:
                    self.checks.reply(method, reply)
            return reply
        finally:
            self.gate.leave(lane, call)

    def _admit(self, call: Call) -> None:
        """Making a token moves the head, so at the same head there are still none to check."""
        head = self._store.system_head
        if not head or head != self._open_at:
            with self._store.read(keys.SYSTEM) as system:
                head = system.head
                identify(call, system)
            if not call.token and not call.is_owner:
                self._open_at = head
        self._fences.admit(call, head)

    def _authorise(self, method: Method, request: Proto, call: Call) -> None:
        if token := call.token:
            if not call.is_paid:  # even for a call that is then denied
                self.rates.spend(token.id)
            authorise(method, request, token)

    def _owner(self, method: Method, request: Proto) -> tuple[str, str]:
        """By its first scope. An erasure is no work of the user's that it would have to stop."""
        if (scope := method.first_scope(request)) is None:
            return DEFAULT_NAMESPACE, ""
        user_id = "" if method.rule.names_user else getattr(scope, "user_id", "")
        if not user_id and isinstance(scope, Scope):
            user_id = self.settings.default_user_id
        return scope.namespace or DEFAULT_NAMESPACE, user_id

    def _partitions(self, method: Method, call: Call, request: Proto) -> Iterator[int]:
        """A guess at those that a request will read. A wrong one costs only a round trip."""
        yield keys.SYSTEM
        if method.waits(request):  # it must go on seeing what other nodes write
            return
        settings, catalogue, token = self.settings, self._catalogue, Token()
        with suppress(Unauthenticated):
            token = self.tokens.find(call.secret) or token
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
        self.watchers.close()
        with self._idle:
            self._closed = True
            self._idle.wait_for(lambda: not self.running)
