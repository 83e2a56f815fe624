"""Which workspaces exist, and which folders the server may read."""

import os
from pathlib import Path

from memgrpc.errors import AlreadyExists, NotFound, PermissionDenied, invalid, quoted
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.catalogue import DEFAULT_NAMESPACE, ScopeId
from memgrpc.services.core.transaction import Transaction
from memgrpc.services.kinds import PASSAGE
from memgrpc.services.workspace.folders import is_within, printable
from memgrpc.store import keys
from memgrpc.v1.workspace_pb2 import (
    AddWorkspaceRequest,
    AddWorkspaceResponse,
    Workspace,
    WorkspaceId,
)

ALL_WORKSPACES = "*"


def scope_of(namespace: str, name: str) -> ScopeId:
    """No request can name this as a user's scope, since those need a user id."""
    return ScopeId(namespace or DEFAULT_NAMESPACE, "", name)


class Registry:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._roots = [os.path.realpath(root) for root in core.settings.workspace_roots]

    def scope(self, given: WorkspaceId) -> ScopeId:
        self._core.checks.name("workspace.namespace", given.namespace)
        self._core.checks.name("workspace.name", given.name, required=True)
        return scope_of(given.namespace, given.name)

    def get(self, given: WorkspaceId) -> tuple[int, Workspace]:
        """Its partition, and its state."""
        partition = self._core.catalogue.find(self.scope(given))
        workspace = self.at(partition)
        if workspace is None:
            problem = f"workspace.name {quoted(given.name)} names no workspace"
            raise NotFound(problem, field="workspace.name")
        return partition, workspace

    def at(self, partition: int) -> Workspace | None:
        with self._core.store.peek(partition) as snapshot:
            stored = snapshot.get(keys.WORKSPACE)
            if stored is None:
                return None
            workspace = Workspace.FromString(stored)
            workspace.revision = snapshot.head.revision
            workspace.passage_count = snapshot.count(PASSAGE.keys.records)
            workspace.pending_count = snapshot.count(PASSAGE.keys.pending)
            return workspace

    def all(self, namespace: str | None = None) -> list[tuple[int, Workspace]]:
        catalogue = self._core.catalogue
        entries = catalogue.entries() if namespace is None else catalogue.entries(namespace, "")
        found = ((e.partition, self.at(e.partition)) for e in entries if not e.user_id)
        return [(partition, workspace) for partition, workspace in found if workspace]

    def add(
        self, request: AddWorkspaceRequest, call: Call, may_be_away: bool = False
    ) -> tuple[int, Workspace]:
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

        self._core.writer.write(call, self.scope(given), request, plan)
        return self.get(given)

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
