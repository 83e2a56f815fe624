from google.protobuf import timestamp_pb2 as _timestamp_pb2
from memgrpc.v1 import access_pb2 as _access_pb2
from memgrpc.v1 import common_pb2 as _common_pb2
from memgrpc.v1 import conversation_pb2 as _conversation_pb2
from memgrpc.v1 import memory_pb2 as _memory_pb2
from memgrpc.v1 import profile_pb2 as _profile_pb2
from memgrpc.v1 import search_pb2 as _search_pb2
from memgrpc.v1 import tool_log_pb2 as _tool_log_pb2
from memgrpc.v1 import workspace_pb2 as _workspace_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RecordKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RECORD_KIND_UNSPECIFIED: _ClassVar[RecordKind]
    RECORD_KIND_MEMORY: _ClassVar[RecordKind]
    RECORD_KIND_MESSAGE: _ClassVar[RecordKind]
    RECORD_KIND_TOOL_CALL: _ClassVar[RecordKind]
    RECORD_KIND_PASSAGE: _ClassVar[RecordKind]
    RECORD_KIND_ENTRY: _ClassVar[RecordKind]
    RECORD_KIND_EVENT: _ClassVar[RecordKind]
    RECORD_KIND_GIST: _ClassVar[RecordKind]
RECORD_KIND_UNSPECIFIED: RecordKind
RECORD_KIND_MEMORY: RecordKind
RECORD_KIND_MESSAGE: RecordKind
RECORD_KIND_TOOL_CALL: RecordKind
RECORD_KIND_PASSAGE: RecordKind
RECORD_KIND_ENTRY: RecordKind
RECORD_KIND_EVENT: RecordKind
RECORD_KIND_GIST: RecordKind

class RecallHit(_message.Message):
    __slots__ = ("kind", "match", "memory", "message", "tool_call", "passage", "entry", "event", "gist")
    KIND_FIELD_NUMBER: _ClassVar[int]
    MATCH_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALL_FIELD_NUMBER: _ClassVar[int]
    PASSAGE_FIELD_NUMBER: _ClassVar[int]
    ENTRY_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    GIST_FIELD_NUMBER: _ClassVar[int]
    kind: RecordKind
    match: _search_pb2.Match
    memory: _memory_pb2.Memory
    message: _conversation_pb2.Message
    tool_call: _tool_log_pb2.ToolCall
    passage: _workspace_pb2.Passage
    entry: _profile_pb2.Entry
    event: _profile_pb2.Event
    gist: _profile_pb2.Gist
    def __init__(self, kind: _Optional[_Union[RecordKind, str]] = ..., match: _Optional[_Union[_search_pb2.Match, _Mapping]] = ..., memory: _Optional[_Union[_memory_pb2.Memory, _Mapping]] = ..., message: _Optional[_Union[_conversation_pb2.Message, _Mapping]] = ..., tool_call: _Optional[_Union[_tool_log_pb2.ToolCall, _Mapping]] = ..., passage: _Optional[_Union[_workspace_pb2.Passage, _Mapping]] = ..., entry: _Optional[_Union[_profile_pb2.Entry, _Mapping]] = ..., event: _Optional[_Union[_profile_pb2.Event, _Mapping]] = ..., gist: _Optional[_Union[_profile_pb2.Gist, _Mapping]] = ...) -> None: ...

class ProfileOptions(_message.Message):
    __slots__ = ("choice", "ratio", "strict_ratio", "by_relevance", "include_buffer")
    CHOICE_FIELD_NUMBER: _ClassVar[int]
    RATIO_FIELD_NUMBER: _ClassVar[int]
    STRICT_RATIO_FIELD_NUMBER: _ClassVar[int]
    BY_RELEVANCE_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_BUFFER_FIELD_NUMBER: _ClassVar[int]
    choice: _profile_pb2.EntryChoice
    ratio: float
    strict_ratio: bool
    by_relevance: bool
    include_buffer: bool
    def __init__(self, choice: _Optional[_Union[_profile_pb2.EntryChoice, _Mapping]] = ..., ratio: _Optional[float] = ..., strict_ratio: bool = ..., by_relevance: bool = ..., include_buffer: bool = ...) -> None: ...

class ContextItem(_message.Message):
    __slots__ = ("kind", "id", "scope_index", "shortened", "etag")
    KIND_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_INDEX_FIELD_NUMBER: _ClassVar[int]
    SHORTENED_FIELD_NUMBER: _ClassVar[int]
    ETAG_FIELD_NUMBER: _ClassVar[int]
    kind: RecordKind
    id: str
    scope_index: int
    shortened: bool
    etag: str
    def __init__(self, kind: _Optional[_Union[RecordKind, str]] = ..., id: _Optional[str] = ..., scope_index: _Optional[int] = ..., shortened: bool = ..., etag: _Optional[str] = ...) -> None: ...

class Theme(_message.Message):
    __slots__ = ("terms", "size", "start_time", "end_time", "central")
    TERMS_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    CENTRAL_FIELD_NUMBER: _ClassVar[int]
    terms: _containers.RepeatedScalarFieldContainer[str]
    size: int
    start_time: _timestamp_pb2.Timestamp
    end_time: _timestamp_pb2.Timestamp
    central: _containers.RepeatedCompositeFieldContainer[RecallHit]
    def __init__(self, terms: _Optional[_Iterable[str]] = ..., size: _Optional[int] = ..., start_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., end_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., central: _Optional[_Iterable[_Union[RecallHit, _Mapping]]] = ...) -> None: ...

class RecallRequest(_message.Message):
    __slots__ = ("scope", "query", "kinds", "as_of", "workspaces", "collection", "lenient_filter")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    WORKSPACES_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    LENIENT_FILTER_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    query: _search_pb2.Query
    kinds: _containers.RepeatedScalarFieldContainer[RecordKind]
    as_of: _timestamp_pb2.Timestamp
    workspaces: _containers.RepeatedScalarFieldContainer[str]
    collection: str
    lenient_filter: bool
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., query: _Optional[_Union[_search_pb2.Query, _Mapping]] = ..., kinds: _Optional[_Iterable[_Union[RecordKind, str]]] = ..., as_of: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., workspaces: _Optional[_Iterable[str]] = ..., collection: _Optional[str] = ..., lenient_filter: bool = ...) -> None: ...

class RecallResponse(_message.Message):
    __slots__ = ("hits", "info")
    HITS_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    hits: _containers.RepeatedCompositeFieldContainer[RecallHit]
    info: _search_pb2.SearchInfo
    def __init__(self, hits: _Optional[_Iterable[_Union[RecallHit, _Mapping]]] = ..., info: _Optional[_Union[_search_pb2.SearchInfo, _Mapping]] = ...) -> None: ...

class BuildContextRequest(_message.Message):
    __slots__ = ("scope", "query", "kinds", "as_of", "max_tokens", "workspaces", "collection", "lenient_filter", "profile", "template", "created_after", "only_relevant", "known")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    MAX_TOKENS_FIELD_NUMBER: _ClassVar[int]
    WORKSPACES_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    LENIENT_FILTER_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    TEMPLATE_FIELD_NUMBER: _ClassVar[int]
    CREATED_AFTER_FIELD_NUMBER: _ClassVar[int]
    ONLY_RELEVANT_FIELD_NUMBER: _ClassVar[int]
    KNOWN_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    query: _search_pb2.Query
    kinds: _containers.RepeatedScalarFieldContainer[RecordKind]
    as_of: _timestamp_pb2.Timestamp
    max_tokens: int
    workspaces: _containers.RepeatedScalarFieldContainer[str]
    collection: str
    lenient_filter: bool
    profile: ProfileOptions
    template: str
    created_after: _timestamp_pb2.Timestamp
    only_relevant: bool
    known: _containers.RepeatedCompositeFieldContainer[ContextItem]
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., query: _Optional[_Union[_search_pb2.Query, _Mapping]] = ..., kinds: _Optional[_Iterable[_Union[RecordKind, str]]] = ..., as_of: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., max_tokens: _Optional[int] = ..., workspaces: _Optional[_Iterable[str]] = ..., collection: _Optional[str] = ..., lenient_filter: bool = ..., profile: _Optional[_Union[ProfileOptions, _Mapping]] = ..., template: _Optional[str] = ..., created_after: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., only_relevant: bool = ..., known: _Optional[_Iterable[_Union[ContextItem, _Mapping]]] = ...) -> None: ...

class BuildContextResponse(_message.Message):
    __slots__ = ("text", "token_count", "counter", "items", "ids", "info", "omitted_pinned_ids")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TOKEN_COUNT_FIELD_NUMBER: _ClassVar[int]
    COUNTER_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    OMITTED_PINNED_IDS_FIELD_NUMBER: _ClassVar[int]
    text: str
    token_count: int
    counter: str
    items: _containers.RepeatedCompositeFieldContainer[ContextItem]
    ids: _containers.RepeatedScalarFieldContainer[str]
    info: _search_pb2.SearchInfo
    omitted_pinned_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, text: _Optional[str] = ..., token_count: _Optional[int] = ..., counter: _Optional[str] = ..., items: _Optional[_Iterable[_Union[ContextItem, _Mapping]]] = ..., ids: _Optional[_Iterable[str]] = ..., info: _Optional[_Union[_search_pb2.SearchInfo, _Mapping]] = ..., omitted_pinned_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class FindThemesRequest(_message.Message):
    __slots__ = ("scope", "filter", "kinds", "count", "central_count", "summarize")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    CENTRAL_COUNT_FIELD_NUMBER: _ClassVar[int]
    SUMMARIZE_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    filter: _common_pb2.Filter
    kinds: _containers.RepeatedScalarFieldContainer[RecordKind]
    count: int
    central_count: int
    summarize: bool
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., filter: _Optional[_Union[_common_pb2.Filter, _Mapping]] = ..., kinds: _Optional[_Iterable[_Union[RecordKind, str]]] = ..., count: _Optional[int] = ..., central_count: _Optional[int] = ..., summarize: bool = ...) -> None: ...

class FindThemesResponse(_message.Message):
    __slots__ = ("themes", "warnings", "summary")
    THEMES_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    themes: _containers.RepeatedCompositeFieldContainer[Theme]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    summary: str
    def __init__(self, themes: _Optional[_Iterable[_Union[Theme, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ..., summary: _Optional[str] = ...) -> None: ...
