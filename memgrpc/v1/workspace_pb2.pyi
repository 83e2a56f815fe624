from google.protobuf import timestamp_pb2 as _timestamp_pb2
from memgrpc.v1 import access_pb2 as _access_pb2
from memgrpc.v1 import common_pb2 as _common_pb2
from memgrpc.v1 import search_pb2 as _search_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SkipReason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SKIP_REASON_UNSPECIFIED: _ClassVar[SkipReason]
    SKIP_REASON_OTHER_TYPE: _ClassVar[SkipReason]
    SKIP_REASON_IGNORED: _ClassVar[SkipReason]
    SKIP_REASON_UNREADABLE: _ClassVar[SkipReason]
SKIP_REASON_UNSPECIFIED: SkipReason
SKIP_REASON_OTHER_TYPE: SkipReason
SKIP_REASON_IGNORED: SkipReason
SKIP_REASON_UNREADABLE: SkipReason

class WorkspaceId(_message.Message):
    __slots__ = ("namespace", "name")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class Workspace(_message.Message):
    __slots__ = ("name", "folder", "watch", "added_by_owner", "revision", "passage_count", "pending_count", "namespace")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FOLDER_FIELD_NUMBER: _ClassVar[int]
    WATCH_FIELD_NUMBER: _ClassVar[int]
    ADDED_BY_OWNER_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    PASSAGE_COUNT_FIELD_NUMBER: _ClassVar[int]
    PENDING_COUNT_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    name: str
    folder: str
    watch: bool
    added_by_owner: bool
    revision: int
    passage_count: int
    pending_count: int
    namespace: str
    def __init__(self, name: _Optional[str] = ..., folder: _Optional[str] = ..., watch: bool = ..., added_by_owner: bool = ..., revision: _Optional[int] = ..., passage_count: _Optional[int] = ..., pending_count: _Optional[int] = ..., namespace: _Optional[str] = ...) -> None: ...

class File(_message.Message):
    __slots__ = ("path", "title", "tags", "event_time", "size_bytes", "word_count", "passage_count", "etag", "warning", "aliases")
    PATH_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    EVENT_TIME_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    WORD_COUNT_FIELD_NUMBER: _ClassVar[int]
    PASSAGE_COUNT_FIELD_NUMBER: _ClassVar[int]
    ETAG_FIELD_NUMBER: _ClassVar[int]
    WARNING_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    path: str
    title: str
    tags: _containers.RepeatedScalarFieldContainer[str]
    event_time: _timestamp_pb2.Timestamp
    size_bytes: int
    word_count: int
    passage_count: int
    etag: str
    warning: str
    aliases: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, path: _Optional[str] = ..., title: _Optional[str] = ..., tags: _Optional[_Iterable[str]] = ..., event_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., size_bytes: _Optional[int] = ..., word_count: _Optional[int] = ..., passage_count: _Optional[int] = ..., etag: _Optional[str] = ..., warning: _Optional[str] = ..., aliases: _Optional[_Iterable[str]] = ...) -> None: ...

class Passage(_message.Message):
    __slots__ = ("id", "workspace", "path", "title", "headings", "start_line", "end_line", "content", "tags", "metadata_json", "provenance", "event_time", "create_time", "aliases")
    ID_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    HEADINGS_FIELD_NUMBER: _ClassVar[int]
    START_LINE_FIELD_NUMBER: _ClassVar[int]
    END_LINE_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    METADATA_JSON_FIELD_NUMBER: _ClassVar[int]
    PROVENANCE_FIELD_NUMBER: _ClassVar[int]
    EVENT_TIME_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    id: str
    workspace: str
    path: str
    title: str
    headings: _containers.RepeatedScalarFieldContainer[str]
    start_line: int
    end_line: int
    content: str
    tags: _containers.RepeatedScalarFieldContainer[str]
    metadata_json: str
    provenance: _common_pb2.Provenance
    event_time: _timestamp_pb2.Timestamp
    create_time: _timestamp_pb2.Timestamp
    aliases: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., workspace: _Optional[str] = ..., path: _Optional[str] = ..., title: _Optional[str] = ..., headings: _Optional[_Iterable[str]] = ..., start_line: _Optional[int] = ..., end_line: _Optional[int] = ..., content: _Optional[str] = ..., tags: _Optional[_Iterable[str]] = ..., metadata_json: _Optional[str] = ..., provenance: _Optional[_Union[_common_pb2.Provenance, _Mapping]] = ..., event_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., create_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., aliases: _Optional[_Iterable[str]] = ...) -> None: ...

class Backlink(_message.Message):
    __slots__ = ("path", "title", "links")
    PATH_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    path: str
    title: str
    links: _containers.RepeatedCompositeFieldContainer[Link]
    def __init__(self, path: _Optional[str] = ..., title: _Optional[str] = ..., links: _Optional[_Iterable[_Union[Link, _Mapping]]] = ...) -> None: ...

class Link(_message.Message):
    __slots__ = ("line", "heading", "label", "text")
    LINE_FIELD_NUMBER: _ClassVar[int]
    HEADING_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    line: int
    heading: str
    label: str
    text: str
    def __init__(self, line: _Optional[int] = ..., heading: _Optional[str] = ..., label: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class PassageHit(_message.Message):
    __slots__ = ("passage", "match")
    PASSAGE_FIELD_NUMBER: _ClassVar[int]
    MATCH_FIELD_NUMBER: _ClassVar[int]
    passage: Passage
    match: _search_pb2.Match
    def __init__(self, passage: _Optional[_Union[Passage, _Mapping]] = ..., match: _Optional[_Union[_search_pb2.Match, _Mapping]] = ...) -> None: ...

class PushedFile(_message.Message):
    __slots__ = ("path", "content")
    PATH_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    path: str
    content: bytes
    def __init__(self, path: _Optional[str] = ..., content: _Optional[bytes] = ...) -> None: ...

class SyncResult(_message.Message):
    __slots__ = ("added_count", "changed_count", "removed_count", "unchanged_count", "warnings", "workspace", "skipped_count", "skipped")
    ADDED_COUNT_FIELD_NUMBER: _ClassVar[int]
    CHANGED_COUNT_FIELD_NUMBER: _ClassVar[int]
    REMOVED_COUNT_FIELD_NUMBER: _ClassVar[int]
    UNCHANGED_COUNT_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_COUNT_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    added_count: int
    changed_count: int
    removed_count: int
    unchanged_count: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    workspace: Workspace
    skipped_count: int
    skipped: _containers.RepeatedCompositeFieldContainer[SkippedFiles]
    def __init__(self, added_count: _Optional[int] = ..., changed_count: _Optional[int] = ..., removed_count: _Optional[int] = ..., unchanged_count: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ..., workspace: _Optional[_Union[Workspace, _Mapping]] = ..., skipped_count: _Optional[int] = ..., skipped: _Optional[_Iterable[_Union[SkippedFiles, _Mapping]]] = ...) -> None: ...

class SkippedFiles(_message.Message):
    __slots__ = ("reason", "count", "example_paths")
    REASON_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    EXAMPLE_PATHS_FIELD_NUMBER: _ClassVar[int]
    reason: SkipReason
    count: int
    example_paths: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, reason: _Optional[_Union[SkipReason, str]] = ..., count: _Optional[int] = ..., example_paths: _Optional[_Iterable[str]] = ...) -> None: ...

class AddWorkspaceRequest(_message.Message):
    __slots__ = ("workspace", "folder", "watch", "request_id")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    FOLDER_FIELD_NUMBER: _ClassVar[int]
    WATCH_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    workspace: WorkspaceId
    folder: str
    watch: bool
    request_id: str
    def __init__(self, workspace: _Optional[_Union[WorkspaceId, _Mapping]] = ..., folder: _Optional[str] = ..., watch: bool = ..., request_id: _Optional[str] = ...) -> None: ...

class AddWorkspaceResponse(_message.Message):
    __slots__ = ("workspace",)
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    workspace: Workspace
    def __init__(self, workspace: _Optional[_Union[Workspace, _Mapping]] = ...) -> None: ...

class RemoveWorkspaceRequest(_message.Message):
    __slots__ = ("workspace", "request_id")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    workspace: WorkspaceId
    request_id: str
    def __init__(self, workspace: _Optional[_Union[WorkspaceId, _Mapping]] = ..., request_id: _Optional[str] = ...) -> None: ...

class RemoveWorkspaceResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListWorkspacesRequest(_message.Message):
    __slots__ = ("namespace", "page_size", "page_token")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    page_size: int
    page_token: str
    def __init__(self, namespace: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListWorkspacesResponse(_message.Message):
    __slots__ = ("workspaces", "next_page_token")
    WORKSPACES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    workspaces: _containers.RepeatedCompositeFieldContainer[Workspace]
    next_page_token: str
    def __init__(self, workspaces: _Optional[_Iterable[_Union[Workspace, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class SyncWorkspaceRequest(_message.Message):
    __slots__ = ("workspace", "force", "request_id")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    workspace: WorkspaceId
    force: bool
    request_id: str
    def __init__(self, workspace: _Optional[_Union[WorkspaceId, _Mapping]] = ..., force: bool = ..., request_id: _Optional[str] = ...) -> None: ...

class SyncWorkspaceResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: SyncResult
    def __init__(self, result: _Optional[_Union[SyncResult, _Mapping]] = ...) -> None: ...

class PushFilesRequest(_message.Message):
    __slots__ = ("workspace", "files", "deleted_paths", "request_id")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    DELETED_PATHS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    workspace: WorkspaceId
    files: _containers.RepeatedCompositeFieldContainer[PushedFile]
    deleted_paths: _containers.RepeatedScalarFieldContainer[str]
    request_id: str
    def __init__(self, workspace: _Optional[_Union[WorkspaceId, _Mapping]] = ..., files: _Optional[_Iterable[_Union[PushedFile, _Mapping]]] = ..., deleted_paths: _Optional[_Iterable[str]] = ..., request_id: _Optional[str] = ...) -> None: ...

class PushFilesResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: SyncResult
    def __init__(self, result: _Optional[_Union[SyncResult, _Mapping]] = ...) -> None: ...

class GetWorkspaceStatsRequest(_message.Message):
    __slots__ = ("workspace",)
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    workspace: WorkspaceId
    def __init__(self, workspace: _Optional[_Union[WorkspaceId, _Mapping]] = ...) -> None: ...

class GetWorkspaceStatsResponse(_message.Message):
    __slots__ = ("workspace", "file_count", "word_count", "size_bytes", "collections", "warnings")
    class CollectionsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    FILE_COUNT_FIELD_NUMBER: _ClassVar[int]
    WORD_COUNT_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    workspace: Workspace
    file_count: int
    word_count: int
    size_bytes: int
    collections: _containers.ScalarMap[str, int]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, workspace: _Optional[_Union[Workspace, _Mapping]] = ..., file_count: _Optional[int] = ..., word_count: _Optional[int] = ..., size_bytes: _Optional[int] = ..., collections: _Optional[_Mapping[str, int]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class ListFilesRequest(_message.Message):
    __slots__ = ("workspace", "collection", "page_size", "page_token")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    workspace: WorkspaceId
    collection: str
    page_size: int
    page_token: str
    def __init__(self, workspace: _Optional[_Union[WorkspaceId, _Mapping]] = ..., collection: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListFilesResponse(_message.Message):
    __slots__ = ("files", "next_page_token")
    FILES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[File]
    next_page_token: str
    def __init__(self, files: _Optional[_Iterable[_Union[File, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ReadFileRequest(_message.Message):
    __slots__ = ("workspace", "path", "exact")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    workspace: WorkspaceId
    path: str
    exact: bool
    def __init__(self, workspace: _Optional[_Union[WorkspaceId, _Mapping]] = ..., path: _Optional[str] = ..., exact: bool = ...) -> None: ...

class ReadFileResponse(_message.Message):
    __slots__ = ("file", "content", "other_matches")
    FILE_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    OTHER_MATCHES_FIELD_NUMBER: _ClassVar[int]
    file: File
    content: str
    other_matches: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, file: _Optional[_Union[File, _Mapping]] = ..., content: _Optional[str] = ..., other_matches: _Optional[_Iterable[str]] = ...) -> None: ...

class ListBacklinksRequest(_message.Message):
    __slots__ = ("workspace", "path", "exact", "page_size", "page_token")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    workspace: WorkspaceId
    path: str
    exact: bool
    page_size: int
    page_token: str
    def __init__(self, workspace: _Optional[_Union[WorkspaceId, _Mapping]] = ..., path: _Optional[str] = ..., exact: bool = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListBacklinksResponse(_message.Message):
    __slots__ = ("backlinks", "next_page_token", "path")
    BACKLINKS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    backlinks: _containers.RepeatedCompositeFieldContainer[Backlink]
    next_page_token: str
    path: str
    def __init__(self, backlinks: _Optional[_Iterable[_Union[Backlink, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., path: _Optional[str] = ...) -> None: ...

class SearchFilesRequest(_message.Message):
    __slots__ = ("workspace", "query", "collection", "every_passage")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    EVERY_PASSAGE_FIELD_NUMBER: _ClassVar[int]
    workspace: WorkspaceId
    query: _search_pb2.Query
    collection: str
    every_passage: bool
    def __init__(self, workspace: _Optional[_Union[WorkspaceId, _Mapping]] = ..., query: _Optional[_Union[_search_pb2.Query, _Mapping]] = ..., collection: _Optional[str] = ..., every_passage: bool = ...) -> None: ...

class SearchFilesResponse(_message.Message):
    __slots__ = ("hits", "info")
    HITS_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    hits: _containers.RepeatedCompositeFieldContainer[PassageHit]
    info: _search_pb2.SearchInfo
    def __init__(self, hits: _Optional[_Iterable[_Union[PassageHit, _Mapping]]] = ..., info: _Optional[_Union[_search_pb2.SearchInfo, _Mapping]] = ...) -> None: ...
