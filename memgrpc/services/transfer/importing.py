"""Runs one ImportRecords request: checks each record, embeds what is new, and stores it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import blake2b
from itertools import groupby
from typing import NamedTuple

from memgrpc.engine import Call, Checks, Embedding, ScopeId, Transaction, Writer, copy_of, replay
from memgrpc.engine.kinds import KIND_NAMED
from memgrpc.engine.kinds.memory import LessTrusted
from memgrpc.engine.scopes import add_scope
from memgrpc.errors import (
    AlreadyExists,
    FailedPrecondition,
    InvalidArgument,
    MemgrpcError,
    NotFound,
    PermissionDenied,
    invalid,
)
from memgrpc.logs import cause_of, log_fault
from memgrpc.maintenance.attempts import IMPORTED, Attempts, Work, is_outage
from memgrpc.maintenance.sentences import mark_sentences_due
from memgrpc.models.stray_sentences import SHORT_TEXT
from memgrpc.services.profile.config import Configs
from memgrpc.services.profile.flusher import Flusher
from memgrpc.services.transfer.checking import check_record, checked_vectors
from memgrpc.services.transfer.placing import Placer
from memgrpc.services.workspace.registry import Registry, scope_of
from memgrpc.store import keys
from memgrpc.store.v1.format_pb2 import Fingerprint
from memgrpc.v1 import transfer_pb2 as pb
from memgrpc.v1.access_pb2 import ACCESS_LEVEL_ADMIN
from memgrpc.v1.admin_pb2 import SET_ASIDE_JOB_IMPORT, SetAsideItem
from memgrpc.v1.workspace_pb2 import AddWorkspaceRequest, Workspace, WorkspaceId

log = logging.getLogger(__name__)

_REFUSALS = (InvalidArgument, AlreadyExists, NotFound, PermissionDenied, LessTrusted)
_SET_ASIDE = "the record is set aside, since its import failed twice; see `memgrpc aside list`"


class Importer(NamedTuple):
    """What an import works with."""

    checks: Checks
    writer: Writer
    embedding: Embedding
    registry: Registry
    configs: Configs
    flusher: Flusher
    attempts: Attempts


class Import:
    def __init__(self, importer: Importer, request: pb.ImportRecordsRequest, call: Call) -> None:
        self.checks, self.writer, self.embedding = importer[:3]
        self.registry, self.configs, self.flusher, self.attempts = importer[3:]
        self._request, self._call = request, call
        self._records: list[pb.Record] = list(map(copy_of, request.records))
        self._results = [pb.ImportResult() for _ in self._records]
        self._vectors: dict[int, bytes | None] = {}
        self._warnings: set[str] = set()
        self._protects = request.protect_trusted or self.checks.settings.protect_trusted
        self._is_admin = call.token is None or call.token.level == ACCESS_LEVEL_ADMIN
        given = request.embedder
        theirs = Fingerprint(
            model=given.model, dimension=given.dimension, probes=given.probes, generation=1
        )
        self._space = self.embedding.space_shared_with(call, theirs, not request.validate_only)

    def run(self) -> pb.ImportRecordsResponse:
        places: dict[int, ScopeId | str] = {}
        for at in range(len(self._records)):
            with self._refusing(at):
                places[at] = self._checked(at)
        for place, numbers in groupby(places, places.__getitem__):
            if isinstance(place, ScopeId):
                self._attempt(place, list(numbers))
                continue
            for at in numbers:
                record = self._records[at]
                with self._refusing(at):
                    if record.HasField("workspace"):
                        self._note(at, self._workspace(place, record.workspace))
                    else:
                        self._note(at, self._config(place, record.profile_config))
        return pb.ImportRecordsResponse(results=self._results, warnings=sorted(self._warnings))

    def _checked(self, at: int) -> ScopeId | str:
        """Returns its scope or, if it is in none, its namespace."""
        record, checks = self._records[at], self.checks
        name, namespace = record.WhichOneof("value"), checks.namespace(record.scope.namespace)
        if name is None:
            raise invalid("the record", "is empty, or of a kind that this server does not know")
        if name in ("profile_config", "workspace"):
            return namespace
        value = getattr(record, name)
        check_record(checks, name, value)
        if hasattr(value, "writer") and not self._is_admin:  # or anyone could write as anyone
            value.writer = self._call.actor
        if record.vectors and self._space:
            self._vectors[at] = checked_vectors(self._space, record.vectors)
        elif record.vectors:
            self._warnings.add("the vectors are from another embedder, and were left out")
        if name == "file":
            return scope_of(namespace, value.workspace)
        return checks.scope(record.scope)

    def _attempt(self, scope: ScopeId, numbers: list[int]) -> None:
        """Records that were under way at a death are first rehearsed, each alone.

        The rest is still stored in one commit, so that a request id means what it did before.
        """
        if self._request.validate_only:
            return self._store(scope, numbers, set())
        inputs = [_input_of(self._records[at]) for at in numbers]
        number_of, catalogue = dict(zip(inputs, numbers, strict=True)), self.registry.catalogue

        def create_scope() -> int:
            self.writer.apply(keys.SYSTEM, self._call.actor, partial(add_scope, self._call, scope))
            return catalogue.find(scope)

        def put_aside(transaction: Transaction, key: bytes) -> SetAsideItem:
            record = self._records[number_of[key]]
            name = record.WhichOneof("value") or ""
            given_id = getattr(getattr(record, name), "id", record.file.file.path)
            return SetAsideItem(kind=name, record_id=given_id)

        def rehearse(alone: list[bytes]) -> None:
            at = number_of[alone[0]]
            with suppress(*_REFUSALS), self.writer.read(scope) as trial:
                placer = Placer(trial, self.checks.settings.zone, True, set(), self._protects)
                placer.place(self._records[at], self._vectors.get(at))
            self._embed([] if self._request.embed_later else [at])

        self.attempts.died_in_new_scope(inputs, create_scope)
        work = Work(catalogue.find(scope), SET_ASIDE_JOB_IMPORT, rehearse, put_aside)
        aside = set(self.attempts.run(work, list(self.attempts.setbacks(work, inputs))))
        refused = {at for key, at in zip(inputs, numbers, strict=True) if key in aside}
        for at in refused:
            self._refuse(at, _SET_ASIDE, FailedPrecondition.reason)
        with self.attempts.noted(work, [key for key in inputs if key not in aside]):
            self._store(scope, numbers, refused)

    def _store(self, scope: ScopeId, numbers: list[int], refused: set[int]) -> None:
        records = [self._records[at] for at in numbers]
        part = pb.ImportRecordsRequest()  # each scope saves the reply for its own records
        if self._request.request_id:
            part.request_id = f"{self._request.request_id} {numbers[0]}".removesuffix(" 0")
            part.records.extend(records)
            part.protect_trusted = self._request.protect_trusted

        def plan(transaction: Transaction, is_trial: bool = False) -> pb.ImportRecordsResponse:
            placer = Placer(transaction, self.checks.settings.zone, is_trial, set(), self._protects)
            for at in (at for at in numbers if at not in refused):
                self._call.checkpoint()
                with self._refusing(at), transaction.all_or_nothing():
                    self._note(at, placer.place(self._records[at], self._vectors.get(at)))
            if self._space and any(
                r.vectors and r.ByteSize() - len(r.vectors) > SHORT_TEXT for r in records
            ):
                mark_sentences_due(transaction)  # an early release may have made these vectors
            results = [self._results[at] for at in numbers]
            return pb.ImportRecordsResponse(results=results, warnings=placer.warnings)

        writes = not self._request.validate_only
        if not (writes and self._request.embed_later):
            with self.writer.read(scope) as trial:  # so that only what is new is embedded
                reply = replay.earlier_reply(trial, part) or plan(trial, is_trial=True)
            added = [at for at in numbers if self._results[at].outcome == pb.IMPORT_OUTCOME_ADDED]
            if writes := writes and bool(added):
                self._embed(added)
        if writes:
            reply = self.writer.write(self._call, scope, part, plan, alone=True)
            if any(record.HasField("buffered") for record in records):
                self.flusher.attend(scope)
        for at, result in zip(numbers, reply.results, strict=True):
            self._results[at] = result
        self._warnings.update(reply.warnings)

    def _embed(self, added: list[int]) -> None:
        for name, kind in KIND_NAMED.items():
            own = [at for at in added if self._records[at].WhichOneof("value") == name]
            own = [at for at in own if at not in self._vectors]
            if own and kind.is_searched and not kind.embeds_later:
                writes = [("", getattr(self._records[at], name), b"") for at in own]
                try:
                    embedded = self.embedding.for_writes(self._call, kind, writes, cached=False)
                except Exception as error:
                    if is_outage(error) or isinstance(error, MemgrpcError):
                        raise
                    continue  # they are stored, and the backfill finds the one at fault
                self._vectors.update(zip(own, embedded, strict=True))

    def _config(self, namespace: str, text: str) -> bool:
        configs = self.configs
        configs.check(text)
        if configs.text(namespace) == text:
            return False
        if not self._is_admin:
            raise PermissionDenied("a profile configuration needs an admin token")
        if configs.text(namespace):
            raise AlreadyExists("the namespace has a different profile configuration")
        if not self._request.validate_only:
            configs.set(namespace, text, self._call, pb.ImportRecordsRequest())
        return True

    def _workspace(self, namespace: str, given: Workspace) -> bool:
        registry, name = self.registry, WorkspaceId(namespace=namespace, name=given.name)
        if registry.at(registry.catalogue.find(registry.scope(name))):
            return False
        if given.folder:
            registry.checked_folder(namespace, given.folder, self._call)
        if not self._request.validate_only:
            adding = AddWorkspaceRequest(workspace=name, folder=given.folder, watch=given.watch)
            registry.add(adding, self._call, may_be_away=True)
        return True

    def _note(self, at: int, added: bool) -> None:
        outcome = pb.IMPORT_OUTCOME_ADDED if added else pb.IMPORT_OUTCOME_PRESENT
        self._results[at] = pb.ImportResult(outcome=outcome)

    @contextmanager
    def _refusing(self, at: int) -> Iterator[None]:
        try:
            yield
        except _REFUSALS as error:
            self._refuse(at, str(error), error.reason)
        except Exception as error:
            if is_outage(error) or isinstance(error, MemgrpcError):
                raise
            log_fault(log, "an imported record was refused", error)
            problem = f"a fault in the server, whose log says more: {cause_of(error)}"
            self._refuse(at, problem, MemgrpcError.reason)

    def _refuse(self, at: int, problem: str, reason: str) -> None:
        outcome = pb.IMPORT_OUTCOME_REFUSED
        self._results[at] = pb.ImportResult(outcome=outcome, problem=problem, reason=reason)


def _input_of(record: pb.Record) -> bytes:
    return IMPORTED + blake2b(record.SerializeToString(deterministic=True), digest_size=16).digest()
