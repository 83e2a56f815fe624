"""Which workspaces exist, and which folders the server may read."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from memgrpc.engine import DEFAULT_NAMESPACE, Call, Catalogue, Checks, ScopeId, Transaction, Writer
from memgrpc.engine.kinds import PASSAGE, Source
from memgrpc.errors import AlreadyExists, NotFound, PermissionDenied, invalid, quoted
from memgrpc.search import Globs
from memgrpc.services.workspace.folders import is_within, printable
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.text.globs import glob_test
from memgrpc.v1.workspace_pb2 import (
    AddWorkspaceRequest,
    AddWorkspaceResponse,
    Workspace,
    WorkspaceId,
)

ALL_WORKSPACES, _EVERY_FILE = "*", "all"
_MOST_WORKSPACES = 64  # in one search


def scope_of(namespace: str, name: str) -> ScopeId:
    """No request can name this as a user's scope, since those need a user id."""
    return ScopeId(namespace or DEFAULT_NAMESPACE, "", name)


def no_workspace(given: WorkspaceId) -> NotFound:
    return NotFound(
        f"workspace.name {quoted(given.name)} names no workspace", field="workspace.name"
    )


@dataclass
class Registry:
    checks: Checks
    store: Store
    catalogue: Catalogue
    writer: Writer

    def __post_init__(self) -> None:
        self._roots = [os.path.realpath(root) for root in self.checks.settings.workspace_roots]
        self.collections = self.checks.settings.collections
        self.on_watched: Callable[[int], None] = lambda partition: None
        try:
            for lines in self.collections.values():
                glob_test(lines)
        except ValueError as error:
            raise invalid("collections", f"has a glob that cannot be read: {error}") from None

    def globs(self, collection: str) -> tuple[str, ...] | None:
        """None stands for every file."""
        if collection not in ("", _EVERY_FILE, *self.collections):
            choices = ", ".join([_EVERY_FILE, *self.collections])
            hint = "A server reads its settings when it starts; see memgrpc stop"
            raise invalid("collection", f"is {quoted(collection)}; choose from {choices}. {hint}")
        return self.collections.get(collection) if collection else None

    def source(self, collection: str) -> Source:
        lines = self.globs(collection)
        return Source(PASSAGE, () if lines is None else (Globs("path", lines),))

    def scopes(self, namespace: str, names: Sequence[str]) -> list[ScopeId]:
        """Those of the workspaces that a Recall names."""
        if ALL_WORKSPACES in names:  # one that is removed meanwhile is then found empty
            return [scope_of(namespace, workspace.name) for _, workspace in self.all(namespace)]
        if len(names) > _MOST_WORKSPACES:
            raise invalid("workspaces", f"has {len(names)} items; the limit is {_MOST_WORKSPACES}")
        for name in names:
            self.get(WorkspaceId(namespace=namespace, name=name))
        return [scope_of(namespace, name) for name in dict.fromkeys(names)]

    def scope(self, given: WorkspaceId) -> ScopeId:
        self.checks.name("workspace.namespace", given.namespace)
        self.checks.name("workspace.name", given.name, required=True)
        return scope_of(given.namespace, given.name)

    def get(self, given: WorkspaceId) -> tuple[int, Workspace]:
        """Its partition, and its state."""
        partition = self.catalogue.find(self.scope(given))
        workspace = self.at(partition)
        if workspace is None:
            raise no_workspace(given)
        return partition, workspace

    def at(self, partition: int) -> Workspace | None:
        with self.store.peek(partition) as snapshot:
            stored = snapshot.get(keys.WORKSPACE)
            if stored is None:
                return None
            workspace = Workspace.FromString(stored)
            workspace.revision = snapshot.head.revision
            workspace.passage_count = snapshot.count(PASSAGE.keys.records)
            workspace.pending_count = snapshot.count(PASSAGE.keys.pending)
            return workspace

    def all(self, namespace: str | None = None) -> list[tuple[int, Workspace]]:
        catalogue = self.catalogue
        entries = catalogue.entries() if namespace is None else catalogue.entries(namespace, "")
        found = ((e.partition, self.at(e.partition)) for e in entries if not e.user_id)
        return [(partition, workspace) for partition, workspace in found if workspace]

    def add(self, request: AddWorkspaceRequest, call: Call, may_be_away: bool = False) -> Workspace:
        given = WorkspaceId(namespace=request.workspace.namespace, name=request.workspace.name)
        folder = (
            self.checked_folder(given.namespace, request.folder, call) if request.folder else ""
        )
        if folder and not given.name:
            given.name = f"{Path(folder).name[:24]}-{keys.digest(folder).hex()[:8]}"
        if given.name == ALL_WORKSPACES:
            raise invalid("workspace.name", f"may not be {ALL_WORKSPACES}, which stands for all")
        if request.watch and not folder:
            raise invalid("watch", "needs a folder")

        def plan(transaction: Transaction) -> AddWorkspaceResponse:
            stored = transaction.get(keys.WORKSPACE)
            workspace = Workspace(
                name=given.name, folder=folder, namespace=given.namespace or DEFAULT_NAMESPACE
            )
            if stored is not None:
                workspace = Workspace.FromString(stored)
                if workspace.folder != folder:
                    problem = f"workspace.name {quoted(given.name)} is in use for other files"
                    raise AlreadyExists(problem, field="workspace.name")
            elif folder and not may_be_away and not Path(folder).is_dir():
                raise invalid("folder", f"{quoted(folder, 300)} is not a folder")
            workspace.added_by_owner |= call.is_owner
            workspace.watch = request.watch if request.HasField("watch") else workspace.watch
            if workspace.SerializeToString() != stored:
                transaction.put(keys.WORKSPACE, workspace.SerializeToString())
            return AddWorkspaceResponse()

        self.writer.write(call, self.scope(given), request, plan)
        partition, workspace = self.get(given)
        if workspace.watch:
            self.on_watched(partition)
        return workspace

    def check_allowed(self, namespace: str, folder: str) -> None:
        if is_within(folder, self._roots):
            return
        own = self.all(namespace or DEFAULT_NAMESPACE)
        if not is_within(folder, [w.folder for _, w in own if w.added_by_owner and w.folder]):
            raise PermissionDenied(
                "folder is not under one of the server's workspace_roots. Add it to that setting, "
                "or run memgrpc index FOLDER on the server's machine, or push the files",
                field="folder",
            )

    def checked_folder(self, namespace: str, given: str, call: Call) -> str:
        if not given.startswith("/") or "\0" in given or len(given) > 4096:
            raise invalid("folder", f"must be an absolute path, not {quoted(given)}")
        folder = os.path.realpath(given)
        if not call.is_owner:  # before anything else, so that a refusal tells nothing of the disk
            self.check_allowed(namespace, folder)
        if printable(folder) != folder:
            raise invalid("folder", "leads to a path that is not UTF-8")
        return folder
