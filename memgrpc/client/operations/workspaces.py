import os
from collections.abc import Mapping
from pathlib import Path
from typing import Unpack

from memgrpc.client import requests
from memgrpc.client.methods import listing, operation
from memgrpc.client.requests import SearchOptions
from memgrpc.client.results import Hit, Hits, Result, hits_of
from memgrpc.client.steps import Pages, Steps
from memgrpc.client.values import Names, build, listed
from memgrpc.surrogates import well_formed
from memgrpc.v1 import workspace_pb2 as pb


def _id(name: str | None, namespace: str | None) -> pb.WorkspaceId:
    return build(pb.WorkspaceId, name=name, namespace=namespace)


class WorkspaceOperations:
    @operation
    def add_workspace(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        name: str | None = None,
        watch: bool | None = None,
        namespace: str | None = None,
        request_id: str | None = None,
    ) -> Steps[Result]:
        """Creates or returns a workspace: of a folder, or with only a `name`, for pushed files."""
        path = None if folder is None else str(Path(folder).expanduser().absolute())
        own = _id(name, namespace)
        reply = yield build(
            pb.AddWorkspaceRequest, workspace=own, folder=path, watch=watch, request_id=request_id
        )
        return Result(reply.workspace)

    @operation
    def remove_workspace(
        self, name: str, *, namespace: str | None = None, request_id: str | None = None
    ) -> Steps[None]:
        """Erases a workspace's index, and leaves its folder alone."""
        yield build(
            pb.RemoveWorkspaceRequest, workspace=_id(name, namespace), request_id=request_id
        )

    @listing
    def workspaces(self, *, namespace: str | None = None) -> Pages[Result]:
        """Iterates over the workspaces."""
        return Pages(build(pb.ListWorkspacesRequest, namespace=namespace), "workspaces")

    @operation
    def sync_workspace(
        self,
        name: str,
        *,
        force: bool = False,
        namespace: str | None = None,
        request_id: str | None = None,
    ) -> Steps[Result]:
        """Reads what has changed, and returns counts, `skipped` and `warnings`. Embeds later."""
        reply = yield build(
            pb.SyncWorkspaceRequest,
            workspace=_id(name, namespace),
            force=force,
            request_id=request_id,
        )
        return Result(reply.result)

    @operation
    def push_files(
        self,
        name: str,
        files: Mapping[str, str | bytes] | None = None,
        *,
        delete: Names = (),
        namespace: str | None = None,
        request_id: str | None = None,
    ) -> Steps[Result]:
        """Stores files by path, and deletes others, in a workspace that has no folder."""
        pushed = [
            build(
                pb.PushedFile,
                path=path,
                content=well_formed(content).encode() if isinstance(content, str) else content,
            )
            for path, content in (files or {}).items()
        ]
        reply = yield build(
            pb.PushFilesRequest,
            workspace=_id(name, namespace),
            files=pushed,
            deleted_paths=listed("delete", delete),
            request_id=request_id,
        )
        return Result(reply.result)

    @operation
    def workspace_stats(self, name: str, *, namespace: str | None = None) -> Steps[Result]:
        """`file_count`, `word_count`, `collections`, and in `workspace` the `pending_count`."""
        return Result((yield pb.GetWorkspaceStatsRequest(workspace=_id(name, namespace))))

    @listing
    def files(
        self, name: str, collection: str | None = None, *, namespace: str | None = None
    ) -> Pages[Result]:
        """Iterates over a workspace's files in order of path."""
        request = build(
            pb.ListFilesRequest,
            workspace=_id(name, namespace),
            collection=collection,
            page_size=1000,
        )
        return Pages(request, "files")

    @operation
    def read_file(
        self, name: str, path: str, *, exact: bool = False, namespace: str | None = None
    ) -> Steps[Result]:
        """A file's `content` and `path`, found by its path or, unless `exact`, a similar one."""
        request = build(pb.ReadFileRequest, workspace=_id(name, namespace), path=path, exact=exact)
        return Result((yield request))

    @listing
    def backlinks(
        self, name: str, path: str, *, exact: bool = False, namespace: str | None = None
    ) -> Pages[Result]:
        """Iterates over the files that link to a file. Each has a `path`, `title` and `links`."""
        request = build(
            pb.ListBacklinksRequest,
            workspace=_id(name, namespace),
            path=path,
            exact=exact,
            page_size=1000,
        )
        return Pages(request, "backlinks")

    @operation
    def search_files(
        self,
        name: str,
        query: str = "",
        limit: int = 10,
        *,
        collection: str | None = None,
        every_passage: bool = False,
        namespace: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> Steps[Hits[Hit]]:
        """Finds files. A hit has the `path`, `title`, `headings` and lines of the best passage."""
        reply = yield build(
            pb.SearchFilesRequest,
            workspace=_id(name, namespace),
            query=requests.query_of(query, limit, options),
            collection=collection,
            every_passage=every_passage,
        )
        return hits_of(reply)
