"""AdminService."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field

from memgrpc.errors import FailedPrecondition, PermissionDenied, Unavailable
from memgrpc.search._scan import available_kernels
from memgrpc.search.graph import Graph
from memgrpc.services.audit import system_entry
from memgrpc.services.background import Background
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.catalogue import scope_in
from memgrpc.services.core.paging import Page
from memgrpc.services.kinds import KINDS
from memgrpc.store import keys
from memgrpc.store.v1.format_pb2 import CatalogueEntry
from memgrpc.v1 import admin_pb2 as pb
from memgrpc.v1.access_pb2 import Token
from memgrpc.version import VERSION


@dataclass
class Lifetime:
    """How the process that holds the pipeline runs, and how to end it."""

    is_served: bool = False
    in_background: bool = False
    stop: threading.Event = field(default_factory=threading.Event)


class AdminService:
    def __init__(self, core: Core, background: Background, lifetime: Lifetime) -> None:
        self._lifetime = lifetime
        self._core, self._checks, self._background = core, core.checks, background

    def get_health(self, request: pb.GetHealthRequest, call: Call) -> pb.GetHealthResponse:
        try:
            return self._health(call)
        except Unavailable as error:  # the database cannot be reached
            status, embedder = pb.HEALTH_STATUS_CRITICAL, self._embedder_status(0)
            return pb.GetHealthResponse(
                status=status, reason=str(error), embedder=embedder, version=VERSION
            )

    def _health(self, call: Call) -> pb.GetHealthResponse:
        core = self._core
        core.embedding.follow_other_nodes()
        token = call.token or Token()
        scopes = core.catalogue.reached(token.namespace, token.user_id)
        counts, pending = self._counts(scopes)
        reminders = core.store.totals([entry.partition for entry in scopes], [keys.REMINDERS])
        parts = (part for index in core.indexes.cached() for part in index.parts.values())
        reply = pb.GetHealthResponse(
            status=pb.HEALTH_STATUS_DEGRADED,
            record_counts=counts,
            scope_count=len(scopes),
            reminder_count=reminders[keys.REMINDERS],
            embedder=self._embedder_status(pending),
            kernel=available_kernels()[0],
            index_cache_bytes=core.indexes.nbytes,
            graph_count=sum(isinstance(part, Graph) and part.covered > 0 for part in parts),
            version=VERSION,
            in_background=self._lifetime.in_background,
        )
        if core.store.write_failure:
            reply.status, reply.reason = pb.HEALTH_STATUS_CRITICAL, core.store.write_failure
        elif reply.embedder.state == pb.EMBEDDER_STATE_FAILED:
            failure = core.embedding.embedder.failure
            reply.reason = f"the embedder is down, so searches use keywords only: {failure}"
        elif reply.embedder.state == pb.EMBEDDER_STATE_LOADING:
            reply.reason = "the embedder is loading, and calls that need it wait"
        elif self._background.failures:
            reply.reason = "; ".join(self._background.failures.values())
        else:
            reply.status = pb.HEALTH_STATUS_HEALTHY
        return reply

    def list_scopes(self, request: pb.ListScopesRequest, call: Call) -> pb.ListScopesResponse:
        self._checks.name("namespace", request.namespace)
        self._checks.name("user_id", request.user_id)
        page, reply = Page(self._checks, request), pb.ListScopesResponse()
        items = (
            (position, self._summary(entry))
            for entry in self._core.catalogue.entries(*filter(None, [request.namespace]))
            if entry.user_id and request.user_id in ("", entry.user_id)
            if (position := keys.position(0, entry.partition)) > page.after
        )
        reply.next_page_token = page.fill(reply.scopes, items)
        return reply

    def erase_user(self, request: pb.EraseUserRequest, call: Call) -> pb.EraseUserResponse:
        namespace = self._checks.namespace(request.namespace)
        self._checks.name("user_id", request.user_id, required=True)
        core, user_id = self._core, request.user_id
        logged = system_entry(call, request, namespace, user_id)
        scopes = core.catalogue.retire(namespace, user_id, log_entry=logged)
        counts, _ = self._counts(scopes)
        self._background.empty_retired_scopes()
        tokens = core.tokens.matching(namespace, user_id)  # last: the caller may hold one of them
        for key, token in tokens.items():
            core.tokens.remove(key, system_entry(call, request, namespace, user_id, token.id))
        return pb.EraseUserResponse(
            scope_count=len(scopes), record_counts=counts, token_count=len(tokens)
        )

    def stop_server(self, request: pb.StopServerRequest, call: Call) -> pb.StopServerResponse:
        if not call.is_owner:
            raise PermissionDenied("only the server's owner can stop it: run memgrpc stop")
        if not self._lifetime.is_served:
            raise FailedPrecondition("this folder is open in your own process: close the client")
        stopping = self._lifetime.in_background or not request.only_background
        if stopping:
            self._lifetime.stop.set()
        return pb.StopServerResponse(stopping=stopping)

    def _summary(self, entry: CatalogueEntry) -> pb.ScopeSummary:
        return pb.ScopeSummary(scope=scope_in(entry), record_counts=self._counts([entry])[0])

    def _counts(self, scopes: Iterable[CatalogueEntry]) -> tuple[dict[str, int], int]:
        """Records by kind, and how many of them wait to be embedded."""
        counters = [name for kind in KINDS for name in (kind.keys.records, kind.keys.pending)]
        totals = self._core.store.totals([entry.partition for entry in scopes], counters)
        pending = sum(totals[kind.keys.pending] for kind in KINDS)
        return {kind.name: totals[kind.keys.records] for kind in KINDS}, pending

    def _embedder_status(self, pending: int) -> pb.EmbedderStatus:
        embedding = self._core.embedding
        encoder, state = embedding.embedder.encoder, pb.EMBEDDER_STATE_LOADING
        if embedding.is_off:
            state = pb.EMBEDDER_STATE_OFF
        elif encoder:
            state = pb.EMBEDDER_STATE_READY
        elif embedding.embedder.failure:
            state = pb.EMBEDDER_STATE_FAILED
        return pb.EmbedderStatus(
            state=state,
            model=self._core.settings.embedder,
            variant=encoder.variant if encoder else "",
            dimension=embedding.fingerprint.dimension,
            cache_size=embedding.embedder.cached_count,
            pending_count=pending,
        )
