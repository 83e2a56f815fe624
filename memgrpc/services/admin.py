"""AdminService."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from memgrpc.engine import (
    Call,
    Catalogue,
    Checks,
    Embedding,
    Fences,
    Page,
    Tasks,
    Transaction,
    Writer,
    replay,
    scope_in,
)
from memgrpc.engine.fences import add_fence
from memgrpc.engine.kinds import KINDS
from memgrpc.engine.scopes import retire_scopes
from memgrpc.engine.tokens import revoke
from memgrpc.errors import FailedPrecondition, PermissionDenied, ResourceExhausted, Unavailable
from memgrpc.maintenance.sweep import Sweeper
from memgrpc.search import Indexes
from memgrpc.services.set_aside import SetAside
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.store.v1.format_pb2 import CatalogueEntry
from memgrpc.v1 import admin_pb2 as pb
from memgrpc.v1.access_pb2 import Token
from memgrpc.version import VERSION

_SEE_THE_LOG = "the server's log says why"


@dataclass
class Lifetime:
    """How the process that holds the pipeline runs, and how to end it."""

    is_served: bool = False
    in_background: bool = False
    stop: threading.Event = field(default_factory=threading.Event)


@dataclass
class AdminService:
    checks: Checks
    store: Store
    catalogue: Catalogue
    writer: Writer
    embedding: Embedding
    indexes: Indexes
    sweeper: Sweeper
    tasks: Tasks
    lifetime: Lifetime
    fences: Fences
    set_aside: SetAside

    def get_health(self, request: pb.GetHealthRequest, call: Call) -> pb.GetHealthResponse:
        try:
            return self._health(call)
        except Unavailable as error:  # the database cannot be reached
            status, embedder = pb.HEALTH_STATUS_CRITICAL, self._embedder_status(call, 0)
            return pb.GetHealthResponse(
                status=status, reason=str(error), embedder=embedder, version=VERSION
            )

    def _health(self, call: Call) -> pb.GetHealthResponse:
        self.embedding.follow_other_nodes()
        token = call.token or Token()
        scopes = self.catalogue.reached(token.namespace, token.user_id)
        counts, pending = self._counts(scopes)
        partitions = [entry.partition for entry in scopes]
        totals = self.store.totals(partitions, [keys.REMINDERS, keys.SET_ASIDE])
        reply = pb.GetHealthResponse(
            status=pb.HEALTH_STATUS_DEGRADED,
            record_counts=counts,
            scope_count=len(scopes),
            reminder_count=totals[keys.REMINDERS],
            set_aside_count=totals[keys.SET_ASIDE],
            embedder=self._embedder_status(call, pending),
            kernel=self.indexes.kernel,
            version=VERSION,
            in_background=self.lifetime.in_background,
        )
        # Shared caches and the causes of failures would tell a token what other tenants do.
        if not call.token:
            reply.index_cache_bytes = self.indexes.nbytes
            reply.graph_count = self.indexes.graph_count
        if self.store.write_failure:
            reply.status, reply.reason = pb.HEALTH_STATUS_CRITICAL, self.store.write_failure
        elif reply.embedder.state == pb.EMBEDDER_STATE_FAILED:
            failure = _SEE_THE_LOG if call.token else self.embedding.embedder.failure
            reply.reason = f"the embedder is down, so searches use keywords only: {failure}"
        elif silence := self.embedding.embedder.silence.problem:
            reply.reason = silence
        elif reply.embedder.state == pb.EMBEDDER_STATE_LOADING:
            reply.reason = "the embedder is loading, and calls that need it wait"
        elif problems := self._background_problems(token, partitions, reply.set_aside_count):
            reply.reason = "; ".join(problems)
        else:
            reply.status = pb.HEALTH_STATUS_HEALTHY
        return reply

    def _background_problems(self, token: Token, partitions: list[int], aside: int) -> list[str]:
        """The server's own, and those of the scopes that the caller reaches."""
        shared = list(self.tasks.failures.values())
        if shared and token.id:
            shared = [f"background work is failing: {_SEE_THE_LOG}"]
        problems = [*shared, *self.set_aside.failures(partitions)]
        if aside:
            problems.append(self.set_aside.summary(token.namespace, token.user_id, aside))
        return list(filter(None, problems))

    def list_set_aside_items(
        self, request: pb.ListSetAsideItemsRequest, call: Call
    ) -> pb.ListSetAsideItemsResponse:
        return self.set_aside.list_items(request)

    def retry_set_aside_item(
        self, request: pb.RetrySetAsideItemRequest, call: Call
    ) -> pb.RetrySetAsideItemResponse:
        return self.set_aside.retry(request, call)

    def delete_set_aside_item(
        self, request: pb.DeleteSetAsideItemRequest, call: Call
    ) -> pb.DeleteSetAsideItemResponse:
        return self.set_aside.delete(request, call)

    def list_scopes(self, request: pb.ListScopesRequest, call: Call) -> pb.ListScopesResponse:
        self.checks.name("namespace", request.namespace)
        self.checks.name("user_id", request.user_id)
        self.checks.name("search", request.search)
        page, leading_ids = Page(self.checks, request), filter(None, [request.namespace])
        search = request.search.casefold()
        items = (
            (keys.position(0, entry.partition), self._summary(entry))
            for entry in self.catalogue.entries_after(page.after_partition, *leading_ids)
            if entry.user_id and request.user_id in ("", entry.user_id)
            if search in entry.user_id.casefold()
        )
        return page.fill(pb.ListScopesResponse(), items)

    def erase_user(self, request: pb.EraseUserRequest, call: Call) -> pb.EraseUserResponse:
        namespace = self.checks.namespace(request.namespace)
        self.checks.name("user_id", request.user_id, required=True)

        def plan(system: Transaction) -> pb.EraseUserResponse:
            tokens = revoke(system, namespace, request.user_id)
            add_fence(system, namespace, request.user_id)
            system.log.erased_token_ids.extend(token.id for token in tokens)
            scopes = retire_scopes(system, namespace, request.user_id)
            return pb.EraseUserResponse(
                scope_count=len(scopes),
                record_counts=self._counts(scopes)[0],
                token_count=len(tokens),
            )

        reply = self.writer.write_system(call, request, plan, namespace, request.user_id)
        self.fences.stop_erased()
        self.embedding.embedder.forget(namespace, request.user_id)  # even if they only searched
        self.sweeper.empty_retired_scopes(namespace)
        return reply

    def stop_server(self, request: pb.StopServerRequest, call: Call) -> pb.StopServerResponse:
        if not call.is_owner:
            raise PermissionDenied("only the server's owner can stop it: run memgrpc stop")
        if not self.lifetime.is_served:
            raise FailedPrecondition("this folder is open in your own process: close the client")
        stopping = self.lifetime.in_background or not request.only_background
        if stopping and not self._is_repeat(request):
            self.lifetime.stop.set()
        return pb.StopServerResponse(stopping=stopping)

    def _is_repeat(self, request: pb.StopServerRequest) -> bool:
        """Of a request that stopped an earlier server. A store that fails prevents no stop."""

        def plan(system: Transaction) -> bool:
            if replay.earlier_reply(system, request) is not None:
                return True
            replay.save_reply(system, request, pb.StopServerResponse())
            return False

        with suppress(ResourceExhausted, Unavailable):
            return bool(request.request_id) and self.writer.apply(keys.SYSTEM, "local", plan)
        return False

    def _summary(self, entry: CatalogueEntry) -> pb.ScopeSummary:
        return pb.ScopeSummary(scope=scope_in(entry), record_counts=self._counts([entry])[0])

    def _counts(self, scopes: Iterable[CatalogueEntry]) -> tuple[dict[str, int], int]:
        """Records by kind, and how many of them wait to be embedded."""
        counters = [name for kind in KINDS for name in (kind.keys.records, kind.keys.pending)]
        totals = self.store.totals([entry.partition for entry in scopes], counters)
        pending = sum(totals[kind.keys.pending] for kind in KINDS)
        return {kind.name: totals[kind.keys.records] for kind in KINDS}, pending

    def _embedder_status(self, call: Call, pending: int) -> pb.EmbedderStatus:
        embedding, token = self.embedding, call.token or Token()
        encoder, state = embedding.embedder.encoder, pb.EMBEDDER_STATE_LOADING
        if embedding.is_off:
            state = pb.EMBEDDER_STATE_OFF
        elif encoder:
            state = pb.EMBEDDER_STATE_READY
        elif embedding.embedder.failure:
            state = pb.EMBEDDER_STATE_FAILED
        return pb.EmbedderStatus(
            state=state,
            model=self.checks.settings.embedder,
            variant=encoder.variant if encoder else "",
            dimension=embedding.fingerprint.dimension,
            cache_size=embedding.embedder.cache.count(token.namespace, token.user_id),
            pending_count=pending,
        )
