"""WorkspaceService."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from memgrpc import times
from memgrpc.errors import FailedPrecondition, NotFound, PermissionDenied, invalid, quoted
from memgrpc.search.arrays import Bools
from memgrpc.search.view import View
from memgrpc.services.audit import system_entry
from memgrpc.services.background import Background
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.catalogue import ScopeId
from memgrpc.services.core.paging import Page
from memgrpc.services.core.reader import Source
from memgrpc.services.core.transaction import Transaction
from memgrpc.services.core.writer import ScopeMissing
from memgrpc.services.kinds import PASSAGE
from memgrpc.services.workspace import files
from memgrpc.services.workspace.lookup import Collections, closest_paths
from memgrpc.services.workspace.registry import ALL_WORKSPACES, Registry, scope_of
from memgrpc.services.workspace.sync import Sync
from memgrpc.store import keys
from memgrpc.store.v1.format_pb2 import StoredFile
from memgrpc.v1 import workspace_pb2 as pb

log = logging.getLogger(__name__)

_MOST_WORKSPACES = 64  # in one search


class WorkspaceService:
    def __init__(self, core: Core, background: Background) -> None:
        self._core, self._checks, self._background = core, core.checks, background
        self._registry = Registry(core)
        self._collections = Collections(core.settings.collections)
        self._changing: dict[int, threading.Lock] = defaultdict(threading.Lock)
        # For each watched workspace: when it is next due, and the warnings already logged.
        self._watched: dict[int, tuple[float, set[str]]] = {}
        self._find_watched()
        if core.store.is_shared:  # for those that other nodes add
            background.sweeps.append(self._find_watched)

    def _find_watched(self) -> None:
        for partition in self._core.store.holding(keys.WORKSPACE):
            if (workspace := self._registry.at(partition)) and workspace.watch:
                self._watched.setdefault(partition, (0, set()))

    def add_workspace(
        self, request: pb.AddWorkspaceRequest, call: Call, may_be_away: bool = False
    ) -> pb.AddWorkspaceResponse:
        partition, workspace = self._registry.add(request, call, may_be_away)
        if workspace.watch:
            self._watched.setdefault(partition, (0, set()))
        return pb.AddWorkspaceResponse(workspace=workspace)

    def remove_workspace(
        self, request: pb.RemoveWorkspaceRequest, call: Call
    ) -> pb.RemoveWorkspaceResponse:
        self._registry.get(request.workspace)
        scope = self._registry.scope(request.workspace)
        self._core.catalogue.retire(*scope, log_entry=system_entry(call, request, scope.namespace))
        self._background.empty_retired_scopes()
        return pb.RemoveWorkspaceResponse()

    def list_workspaces(
        self, request: pb.ListWorkspacesRequest, call: Call
    ) -> pb.ListWorkspacesResponse:
        page, reply = Page(self._checks, request), pb.ListWorkspacesResponse()
        found = self._registry.all(self._checks.namespace(request.namespace))
        items = ((keys.position(0, partition), workspace) for partition, workspace in found)
        reply.next_page_token = page.fill(reply.workspaces, page.later(items))
        return reply

    def sync_workspace(
        self, request: pb.SyncWorkspaceRequest, call: Call
    ) -> pb.SyncWorkspaceResponse:
        result = self._sync(call, *self._registry.get(request.workspace), request.force)
        result.workspace.CopyFrom(self._registry.get(request.workspace)[1])
        return pb.SyncWorkspaceResponse(result=result)

    def push_files(self, request: pb.PushFilesRequest, call: Call) -> pb.PushFilesResponse:
        partition, workspace = self._registry.get(request.workspace)
        if workspace.folder:
            raise FailedPrecondition("this workspace mirrors a folder; change the files there")
        self._checks.within("deleted_paths", len(request.deleted_paths), "max_batch", "items")
        self._checks.within("files", len(request.files), "max_batch", "items")
        pushed = {}
        for at, file in enumerate(request.files):
            field = f"files[{at}]"
            files.check_path(f"{field}.path", file.path)
            if file.path in pushed or file.path in request.deleted_paths:
                raise invalid(f"{field}.path", f"{quoted(file.path)} is named twice")
            self._checks.within(f"{field}.content", len(file.content), "max_file_bytes", "bytes")
            call.checkpoint()
            try:
                pushed[file.path] = files.parse_file(
                    workspace.name, file.path, file.content, times.now(), self._core.planner.zone
                )
            except ValueError as error:
                raise invalid(f"{field}.content", f"cannot be read: {error}") from None

        def plan(transaction: Transaction) -> pb.SyncResult:
            def etag(path: str) -> str:
                return StoredFile.FromString(
                    transaction.get(keys.FILES + keys.digest(path)) or b""
                ).file.etag

            removed = [path for path in set(request.deleted_paths) if etag(path)]
            new = [
                parsed for path, parsed in pushed.items() if parsed.stored.file.etag != etag(path)
            ]
            changed = sum(bool(etag(parsed.stored.file.path)) for parsed in new)
            files.FileWriter().apply(transaction, removed, new)
            return pb.SyncResult(
                added_count=len(new) - changed,
                changed_count=changed,
                removed_count=len(removed),
                unchanged_count=len(pushed) - len(new),
                warnings=files.warnings_of(parsed.stored for parsed in pushed.values()),
            )

        with self._alone(call, partition):
            result = self._core.writer.apply(partition, call.actor, plan)
        result.workspace.CopyFrom(self._registry.get(request.workspace)[1])
        return pb.PushFilesResponse(result=result)

    def get_workspace_stats(
        self, request: pb.GetWorkspaceStatsRequest, call: Call
    ) -> pb.GetWorkspaceStatsResponse:
        partition, workspace = self._registry.get(request.workspace)
        with self._core.store.read(partition) as snapshot:
            known = files.stored_files(snapshot)
        tests = self._collections.tests
        return pb.GetWorkspaceStatsResponse(
            workspace=workspace,
            file_count=len(known),
            word_count=sum(stored.file.word_count for stored in known.values()),
            size_bytes=sum(stored.file.size_bytes for stored in known.values()),
            collections={name: sum(map(test, known)) for name, test in tests.items()},
            warnings=files.warnings_of(known.values()),
        )

    def list_files(self, request: pb.ListFilesRequest, call: Call) -> pb.ListFilesResponse:
        page, reply = Page(self._checks, request, by_name=True), pb.ListFilesResponse()
        test = self._collections.test(request.collection)
        with self._core.store.read(self._registry.get(request.workspace)[0]) as snapshot:
            known = files.stored_files(snapshot)
        items = ((path.encode(), known[path].file) for path in sorted(filter(test, known)))
        reply.next_page_token = page.fill(reply.files, page.later(items))
        return reply

    def read_file(self, request: pb.ReadFileRequest, call: Call) -> pb.ReadFileResponse:
        partition, workspace = self._registry.get(request.workspace)
        self._checks.text("path", request.path, "max_query_bytes", required=True)
        wanted = request.path.removeprefix(f"{workspace.folder}/" if workspace.folder else "")
        if wanted.startswith("/") or ".." in wanted.split("/"):
            raise invalid("path", f"must lie within the workspace, unlike {quoted(wanted)}")
        with self._core.store.read(partition) as snapshot:
            known = files.stored_files(snapshot)
            paths = [wanted] if wanted in known else []
            if not paths and not request.exact:
                paths = closest_paths(wanted, (stored.file for stored in known.values()))
            if not paths:
                raise NotFound(
                    f"path {quoted(wanted)} matches no file of the workspace", field="path"
                )
            file = known[paths[0]].file
            if not file.passage_count:
                raise FailedPrecondition(f"{file.path} {file.warning}", field="path")
            content = files.stored_text(snapshot, file.path)
        return pb.ReadFileResponse(file=file, content=content, other_matches=paths[1:11])

    def search_files(self, request: pb.SearchFilesRequest, call: Call) -> pb.SearchFilesResponse:
        self._registry.get(request.workspace)
        if request.query.further_scopes:
            raise invalid("query.further_scopes", "does not apply to files; use Recall")
        source = self.source(request.collection)._replace(grouped=not request.every_passage)
        wanted = [(self._registry.scope(request.workspace), source)]
        found = self._core.searcher.search(call, None, request.query, [], others=wanted)
        reply = pb.SearchFilesResponse(info=found.info)
        for hit in found.hits:
            reply.hits.add(passage=hit.record, match=hit.match)
        return reply

    def scopes(self, namespace: str, names: Sequence[str]) -> list[ScopeId]:
        """Those of the workspaces that a Recall names."""
        if ALL_WORKSPACES in names:
            names = [workspace.name for _, workspace in self._registry.all(namespace)]
        elif len(names) > _MOST_WORKSPACES:
            raise invalid("workspaces", f"has {len(names)} items; the limit is {_MOST_WORKSPACES}")
        for name in names:
            self._registry.get(pb.WorkspaceId(namespace=namespace, name=name))
        return [scope_of(namespace, name) for name in dict.fromkeys(names)]

    def source(self, collection: str) -> Source:
        test = self._collections.test(collection)
        if test is None:
            return Source(PASSAGE)

        def in_collection(view: View) -> Bools:
            paths = view.facet("path")
            return paths.having([path for path in paths.code_of if test(path)], view.size)

        return Source(PASSAGE, in_collection)

    def watch(self, call: Call) -> None:
        """Syncs the watched workspaces that are due. Polling works on every kind of mount."""
        if not self._watched or not self._background.leads():
            return
        for partition, (due, logged) in list(self._watched.items()):
            workspace, began = self._registry.at(partition), time.monotonic()
            if not workspace or not workspace.watch:
                del self._watched[partition]
            elif began >= due:
                work = time.thread_time()
                with suppress(NotFound):
                    try:
                        result = self._sync(call, partition, workspace)
                    except PermissionDenied as error:
                        result = pb.SyncResult(warnings=[str(error)])
                    for warning in set(result.warnings) - logged:
                        # What follows a file's name may quote the file.
                        place = warning.partition(": ")[0]
                        log.warning("workspace %s: %s: see its stats", workspace.name, place)
                    # A huge folder is looked at less often, so that watching never takes a core.
                    idle = not (result.added_count or result.changed_count or result.removed_count)
                    rest = 3 * (time.thread_time() - work) if idle else 0
                    self._watched[partition] = time.monotonic() + rest, set(result.warnings)

    def _sync(
        self, call: Call, partition: int, workspace: pb.Workspace, force: bool = False
    ) -> pb.SyncResult:
        if not workspace.folder:
            return pb.SyncResult()
        if not workspace.added_by_owner:  # the settings may have changed since it was added
            self._registry.check_allowed(workspace.namespace, workspace.folder)
        with self._alone(call, partition):
            return Sync(self._core, call, partition, workspace, force).run()

    @contextmanager
    def _alone(self, call: Call, partition: int) -> Iterator[None]:
        lock = self._changing[partition]
        while not lock.acquire(timeout=0.1):
            call.checkpoint()
        try:
            while True:
                with self._core.store.claim(f"syncing {partition}") as is_ours:
                    if is_ours:
                        yield
                        return
                time.sleep(0.1)
                call.checkpoint()
        except ScopeMissing:
            raise NotFound("the workspace has been removed", field="workspace.name") from None
        finally:
            lock.release()
