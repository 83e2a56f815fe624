"""Runs one ImportRecords request: checks each record, embeds what is new, and stores it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from memgrpc.errors import AlreadyExists, InvalidArgument, NotFound, PermissionDenied, invalid
from memgrpc.services.audit import system_entry
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.catalogue import ScopeId
from memgrpc.services.core.transaction import Transaction, copy_of
from memgrpc.services.kinds import TOOL_CALL
from memgrpc.services.profile.config import Configs
from memgrpc.services.profile.flusher import Flusher
from memgrpc.services.transfer.checking import check_record, checked_vectors
from memgrpc.services.transfer.placing import KIND_NAMED, Placer
from memgrpc.services.workspace.registry import Registry, scope_of
from memgrpc.services.workspace.service import WorkspaceService
from memgrpc.store.v1.format_pb2 import Fingerprint
from memgrpc.v1 import transfer_pb2 as pb
from memgrpc.v1.access_pb2 import ACCESS_LEVEL_ADMIN
from memgrpc.v1.workspace_pb2 import AddWorkspaceRequest, Workspace, WorkspaceId


class Import:
    def __init__(
        self,
        core: Core,
        workspaces: WorkspaceService,
        flusher: Flusher,
        request: pb.ImportRecordsRequest,
        call: Call,
    ) -> None:
        self._core, self._workspaces, self._flusher = core, workspaces, flusher
        self._request, self._call = request, call
        self._records: list[pb.Record] = list(map(copy_of, request.records))
        self._results = [pb.ImportResult() for _ in self._records]
        self._vectors: dict[int, bytes | None] = {}
        self._warnings: set[str] = set()
        self._is_admin = call.token is None or call.token.level == ACCESS_LEVEL_ADMIN
        given = request.embedder
        theirs = Fingerprint(
            model=given.model, dimension=given.dimension, probes=given.probes, generation=1
        )
        self._space = core.embedding.space_shared_with(call, theirs, not request.validate_only)

    def run(self) -> pb.ImportRecordsResponse:
        places: dict[int, ScopeId | str] = {}
        for at in range(len(self._records)):
            with self._refusing(at):
                places[at] = self._checked(at)
        for place, numbers in groupby(places, places.__getitem__):
            if isinstance(place, ScopeId):
                self._store(place, list(numbers))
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
        record, checks = self._records[at], self._core.checks
        name, namespace = record.WhichOneof("value"), checks.namespace(record.scope.namespace)
        if name is None:
            raise invalid("the record", "is empty, or of a kind that this server does not know")
        if name in ("profile_config", "workspace"):
            return namespace
        value = getattr(record, name)
        check_record(checks, name, value)
        if name.startswith("memory") and not self._is_admin:  # or anyone could write as anyone
            value.writer = self._call.actor
        if record.vectors and self._space:
            self._vectors[at] = checked_vectors(self._space, record.vectors)
        elif record.vectors:
            self._warnings.add("the vectors are from another embedder, and were left out")
        if name == "file":
            return scope_of(namespace, value.workspace)
        return checks.scope(record.scope)

    def _store(self, scope: ScopeId, numbers: list[int]) -> None:
        core, is_trial = self._core, self._request.validate_only

        def plan(transaction: Transaction, is_trial: bool = False) -> None:
            placer = Placer(core, transaction, is_trial)
            for at in numbers:
                self._call.checkpoint()
                with self._refusing(at), transaction.all_or_nothing():
                    self._note(at, placer.place(self._records[at], self._vectors.get(at)))
            self._warnings |= placer.warnings

        with core.writer.read(scope) as trial:  # so that only what is new is embedded
            plan(trial, is_trial=True)
        added = [at for at in numbers if self._results[at].outcome == pb.IMPORT_OUTCOME_ADDED]
        if is_trial or not added:
            return
        for name, kind in KIND_NAMED.items():
            own = [at for at in added if self._records[at].WhichOneof("value") == name]
            own = [at for at in own if at not in self._vectors]
            if own and kind.is_searched and kind is not TOOL_CALL:
                writes = [("", getattr(self._records[at], name), ()) for at in own]
                embedded = core.embedding.for_writes(self._call, kind, writes)
                self._vectors.update(zip(own, embedded, strict=True))
        core.writer.write(self._call, scope, self._request, plan, alone=True)
        if any(self._records[at].HasField("buffered") for at in added):
            self._flusher.attend(core.catalogue.find(scope), scope.namespace)

    def _config(self, namespace: str, text: str) -> bool:
        configs = Configs(self._core)
        configs.check(text)
        if configs.text(namespace) == text:
            return False
        if not self._is_admin:
            raise PermissionDenied("a profile configuration needs an admin token")
        if configs.text(namespace):
            raise AlreadyExists("the namespace has a different profile configuration")
        if not self._request.validate_only:
            configs.set(namespace, text, system_entry(self._call, self._request, namespace))
        return True

    def _workspace(self, namespace: str, given: Workspace) -> bool:
        registry, name = Registry(self._core), WorkspaceId(namespace=namespace, name=given.name)
        if registry.at(self._core.catalogue.find(registry.scope(name))):
            return False
        if given.folder:
            registry.checked_folder(namespace, given.folder, self._call)
        if not self._request.validate_only:
            adding = AddWorkspaceRequest(workspace=name, folder=given.folder, watch=given.watch)
            self._workspaces.add_workspace(adding, self._call, may_be_away=True)
        return True

    def _note(self, at: int, added: bool) -> None:
        outcome = pb.IMPORT_OUTCOME_ADDED if added else pb.IMPORT_OUTCOME_PRESENT
        self._results[at] = pb.ImportResult(outcome=outcome)

    @contextmanager
    def _refusing(self, at: int) -> Iterator[None]:
        try:
            yield
        except (InvalidArgument, AlreadyExists, NotFound, PermissionDenied) as error:
            refused = pb.IMPORT_OUTCOME_REFUSED
            self._results[at] = pb.ImportResult(outcome=refused, problem=str(error))
