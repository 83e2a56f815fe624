"""WorkspaceService."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from memgrpc import times
from memgrpc.engine import Call, Checks, Page, ScopeMissing, Searcher, Transaction, Writer, replay
from memgrpc.engine.orders import KeyOrders
from memgrpc.engine.scopes import retire_scopes
from memgrpc.errors import FailedPrecondition, NotFound, invalid, quoted
from memgrpc.maintenance.sweep import Sweeper
from memgrpc.services.workspace import files, links
from memgrpc.services.workspace.lookup import closest_paths
from memgrpc.services.workspace.registry import Registry, no_workspace
from memgrpc.services.workspace.syncer import Syncer
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot, Store
from memgrpc.store.v1.format_pb2 import StoredFile, StoredLink
from memgrpc.text.globs import glob_test
from memgrpc.v1 import workspace_pb2 as pb

_MOST_LINKS, _LINE_CHARACTERS = 100, 300  # in one Backlink, and in each link's text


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
    _by_source: KeyOrders = field(default_factory=links.source_order, init=False)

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
        self._by_source.forget()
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
                    workspace.name,
                    file.path,
                    content,
                    times.now(),
                    self.checks.settings.zone,
                    masks=self.checks.settings.mask_secrets,
                )
            except ValueError as error:
                raise invalid(f"{field}.content", f"cannot be read: {error}") from None

        def plan(transaction: Transaction) -> pb.PushFilesResponse:
            def etag(path: str) -> str:
                return (files.stored_file(transaction, path) or StoredFile()).file.etag

            def is_new(path: str, parsed: files.Parsed) -> bool:
                stored = files.stored_file(transaction, path)
                return (
                    stored is None
                    or stored.file.etag != parsed.stored.file.etag
                    or files.is_outdated(stored, is_pushed=True)
                    or files.stored_text(transaction, path) != parsed.text  # misread at the time
                )

            removed = [path for path in set(request.deleted_paths) if etag(path)]
            new = [parsed for path, parsed in pushed.items() if is_new(path, parsed)]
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
        with self.store.read(partition) as snapshot:
            stored, others = self._file_meant(snapshot, workspace, request.path, request.exact)
            file = stored.file
            if not file.passage_count:
                raise FailedPrecondition(f"{file.path} {file.warning}", field="path")
            content = files.stored_text(snapshot, file.path)
        return pb.ReadFileResponse(file=file, content=content, other_matches=others[:10])

    def list_backlinks(
        self, request: pb.ListBacklinksRequest, call: Call
    ) -> pb.ListBacklinksResponse:
        page = Page(self.checks, request, by_name=True)
        partition, workspace = self.registry.get(request.workspace)
        with self.store.read(partition) as snapshot:
            stored, _ = self._file_meant(snapshot, workspace, request.path, request.exact)
            found = links.links_to(snapshot, self._by_source, stored, page.after)
            reply = pb.ListBacklinksResponse(path=stored.file.path)
            return page.fill(reply, _backlinks(snapshot, found))

    def _file_meant(
        self, snapshot: Snapshot, workspace: pb.Workspace, given: str, exact: bool
    ) -> tuple[StoredFile, list[str]]:
        """The best match, and the paths of those that match as well."""
        self.checks.text("path", given, "max_query_bytes", required=True)
        wanted = given.removeprefix(f"{workspace.folder}/" if workspace.folder else "")
        if wanted.startswith("/") or ".." in wanted.split("/"):
            raise invalid("path", f"must lie within the workspace, unlike {quoted(wanted)}")
        if stored := files.stored_file(snapshot, wanted):
            return stored, []
        known = {} if exact else files.stored_files(snapshot)
        paths = closest_paths(wanted, (stored.file for stored in known.values()))
        if not paths:
            raise NotFound(f"path {quoted(wanted)} matches no file of the workspace", field="path")
        return known[paths[0]], paths[1:]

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


def _backlinks(
    snapshot: Snapshot, found: Iterator[tuple[str, list[StoredLink]]]
) -> Iterator[tuple[bytes, pb.Backlink]]:
    for path, own in found:
        source = files.stored_file(snapshot, path)
        if source is None:  # deleted by a release that kept no links
            continue
        backlink, own = pb.Backlink(path=path, title=source.file.title), own[:_MOST_LINKS]
        lines = files.stored_text(snapshot, path).split("\n", own[-1].line)
        for link in own:
            text = "".join(lines[link.line - 1 : link.line]).strip()[:_LINE_CHARACTERS]
            backlink.links.add(line=link.line, heading=link.heading, label=link.label, text=text)
        yield path.encode(), backlink
