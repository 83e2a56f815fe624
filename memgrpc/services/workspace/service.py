"""WorkspaceService."""

from contextlib import suppress
from dataclasses import dataclass, field

from memgrpc import times
from memgrpc.engine import Call, Checks, Page, ScopeMissing, Searcher, Transaction, Writer, replay
from memgrpc.engine.orders import KeyOrders
from memgrpc.engine.scopes import retire_scopes
from memgrpc.errors import FailedPrecondition, NotFound, invalid, quoted
from memgrpc.maintenance.sweep import Sweeper
from memgrpc.services.workspace import files
from memgrpc.services.workspace.lookup import closest_paths
from memgrpc.services.workspace.registry import Registry, no_workspace
from memgrpc.services.workspace.syncer import Syncer
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.store.v1.format_pb2 import StoredFile
from memgrpc.text.globs import glob_test
from memgrpc.v1 import workspace_pb2 as pb


@dataclass
class WorkspaceService:
    checks: Checks
    store: Store
    writer: Writer
    searcher: Searcher
    registry: Registry
    syncer: Syncer
    sweeper: Sweeper
    _by_path: KeyOrders = field(default_factory=files.path_order, init=False)

    def add_workspace(self, request: pb.AddWorkspaceRequest, call: Call) -> pb.AddWorkspaceResponse:
        return pb.AddWorkspaceResponse(workspace=self.registry.add(request, call))

    def remove_workspace(
        self, request: pb.RemoveWorkspaceRequest, call: Call
    ) -> pb.RemoveWorkspaceResponse:
        scope = self.registry.scope(request.workspace)

        def plan(system: Transaction) -> pb.RemoveWorkspaceResponse:
            if not retire_scopes(system, *scope):
                raise no_workspace(request.workspace)
            return pb.RemoveWorkspaceResponse()

        reply = self.writer.write_system(call, request, plan, scope.namespace)
        self._by_path.forget()
        self.sweeper.empty_retired_scopes(scope.namespace)
        return reply

    def list_workspaces(
        self, request: pb.ListWorkspacesRequest, call: Call
    ) -> pb.ListWorkspacesResponse:
        page, namespace = Page(self.checks, request), self.checks.namespace(request.namespace)
        items = (
            (keys.position(0, entry.partition), workspace)
            for entry in self.registry.catalogue.entries_after(page.after_partition, namespace, "")
            if (workspace := self.registry.at(entry.partition))
        )
        return page.fill(pb.ListWorkspacesResponse(), items)

    def sync_workspace(
        self, request: pb.SyncWorkspaceRequest, call: Call
    ) -> pb.SyncWorkspaceResponse:
        partition, workspace = self.registry.get(request.workspace)
        with self.writer.read_partition(partition) as transaction:
            reply: pb.SyncWorkspaceResponse | None = replay.earlier_reply(transaction, request)
        if reply is None:
            result = self.syncer.sync(call, partition, workspace, request.force)
            reply = pb.SyncWorkspaceResponse(result=result)
            if request.request_id and (
                result.added_count or result.changed_count or result.removed_count
            ):
                with suppress(ScopeMissing):
                    self.writer.apply(
                        partition, call.actor, lambda t: replay.save_reply(t, request, reply)
                    )
        reply.result.workspace.CopyFrom(self.registry.get(request.workspace)[1])
        return reply

    def push_files(self, request: pb.PushFilesRequest, call: Call) -> pb.PushFilesResponse:
        partition, workspace = self.registry.get(request.workspace)
        if workspace.folder:
            raise FailedPrecondition("this workspace mirrors a folder; change the files there")
        self.checks.within("deleted_paths", len(request.deleted_paths), "max_batch", "items")
        self.checks.within("files", len(request.files), "max_batch", "items")
        pushed = {}
        for at, file in enumerate(request.files):
            field = f"files[{at}]"
            files.check_path(f"{field}.path", file.path)
            if file.path in pushed or file.path in request.deleted_paths:
                raise invalid(f"{field}.path", f"{quoted(file.path)} is named twice")
            content = file.content  # each read of the field copies it
            self.checks.within(f"{field}.content", len(content), "max_file_bytes", "bytes")
            call.checkpoint()
            try:
                pushed[file.path] = files.parse_file(
                    workspace.name, file.path, content, times.now(), self.checks.settings.zone
                )
            except ValueError as error:
                raise invalid(f"{field}.content", f"cannot be read: {error}") from None

        def plan(transaction: Transaction) -> pb.PushFilesResponse:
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
            result = pb.SyncResult(
                added_count=len(new) - changed,
                changed_count=changed,
                removed_count=len(removed),
                unchanged_count=len(pushed) - len(new),
                warnings=files.warnings_of(parsed.stored for parsed in pushed.values()),
            )
            return pb.PushFilesResponse(result=result)

        with self.syncer.alone(call, partition):
            reply = self.writer.apply(partition, call.actor, self.writer.once(call, request, plan))
        reply.result.workspace.CopyFrom(self.registry.get(request.workspace)[1])
        return reply

    def get_workspace_stats(
        self, request: pb.GetWorkspaceStatsRequest, call: Call
    ) -> pb.GetWorkspaceStatsResponse:
        partition, workspace = self.registry.get(request.workspace)
        with self.store.read(partition) as snapshot:
            known = files.stored_files(snapshot)
        tests = {name: glob_test(lines) for name, lines in self.registry.collections.items()}
        return pb.GetWorkspaceStatsResponse(
            workspace=workspace,
            file_count=len(known),
            word_count=sum(stored.file.word_count for stored in known.values()),
            size_bytes=sum(stored.file.size_bytes for stored in known.values()),
            collections={name: sum(map(test, known)) for name, test in tests.items()},
            warnings=files.warnings_of(known.values()),
        )

    def list_files(self, request: pb.ListFilesRequest, call: Call) -> pb.ListFilesResponse:
        page = Page(self.checks, request, by_name=True)
        lines = self.registry.globs(request.collection)
        test = None if lines is None else glob_test(lines)
        with self.store.read(self.registry.get(request.workspace)[0]) as snapshot:
            later = self._by_path.after(snapshot, keys.FILES, page.after)
            found = ((path, StoredFile.FromString(stored).file) for path, stored in later)
            items = (item for item in found if test is None or test(item[1].path))
            return page.fill(pb.ListFilesResponse(), items)

    def read_file(self, request: pb.ReadFileRequest, call: Call) -> pb.ReadFileResponse:
        partition, workspace = self.registry.get(request.workspace)
        self.checks.text("path", request.path, "max_query_bytes", required=True)
        wanted = request.path.removeprefix(f"{workspace.folder}/" if workspace.folder else "")
        if wanted.startswith("/") or ".." in wanted.split("/"):
            raise invalid("path", f"must lie within the workspace, unlike {quoted(wanted)}")
        with self.store.read(partition) as snapshot:
            exact = snapshot.get(keys.FILES + keys.digest(wanted))
            known = {wanted: StoredFile.FromString(exact)} if exact else {}
            paths = list(known)
            if not paths and not request.exact:
                known = files.stored_files(snapshot)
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

    def search_files(self, request: pb.SearchFilesRequest, call: Call) -> bytes:
        self.registry.get(request.workspace)
        if request.query.further_scopes:
            raise invalid("query.further_scopes", "does not apply to files; use Recall")
        source = self.registry.source(request.collection)._replace(
            grouped=not request.every_passage
        )
        wanted = [(self.registry.scope(request.workspace), source)]
        found = self.searcher.search(call, None, request.query, [], others=wanted)
        return found.reply(pb.SearchFilesResponse, "passage")
