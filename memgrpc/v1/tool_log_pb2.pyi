from google.protobuf import timestamp_pb2 as _timestamp_pb2
from memgrpc.v1 import access_pb2 as _access_pb2
from memgrpc.v1 import common_pb2 as _common_pb2
from memgrpc.v1 import search_pb2 as _search_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ToolCall(_message.Message):
    __slots__ = ("id", "tool_name", "arguments_json", "result_json", "error", "duration_ms", "conversation_id", "metadata_json", "provenance", "event_time", "create_time", "status")
    ID_FIELD_NUMBER: _ClassVar[int]
    TOOL_NAME_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_JSON_FIELD_NUMBER: _ClassVar[int]
    RESULT_JSON_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    DURATION_MS_FIELD_NUMBER: _ClassVar[int]
    CONVERSATION_ID_FIELD_NUMBER: _ClassVar[int]
    METADATA_JSON_FIELD_NUMBER: _ClassVar[int]
    PROVENANCE_FIELD_NUMBER: _ClassVar[int]
    EVENT_TIME_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    id: str
    tool_name: str
    arguments_json: str
    result_json: str
    error: str
    duration_ms: float
    conversation_id: str
    metadata_json: str
    provenance: _common_pb2.Provenance
    event_time: _timestamp_pb2.Timestamp
    create_time: _timestamp_pb2.Timestamp
    status: _common_pb2.ToolStatus
    def __init__(self, id: _Optional[str] = ..., tool_name: _Optional[str] = ..., arguments_json: _Optional[str] = ..., result_json: _Optional[str] = ..., error: _Optional[str] = ..., duration_ms: _Optional[float] = ..., conversation_id: _Optional[str] = ..., metadata_json: _Optional[str] = ..., provenance: _Optional[_Union[_common_pb2.Provenance, _Mapping]] = ..., event_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., create_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., status: _Optional[_Union[_common_pb2.ToolStatus, str]] = ...) -> None: ...

class ToolCallHit(_message.Message):
    __slots__ = ("tool_call", "match")
    TOOL_CALL_FIELD_NUMBER: _ClassVar[int]
    MATCH_FIELD_NUMBER: _ClassVar[int]
    tool_call: ToolCall
    match: _search_pb2.Match
    def __init__(self, tool_call: _Optional[_Union[ToolCall, _Mapping]] = ..., match: _Optional[_Union[_search_pb2.Match, _Mapping]] = ...) -> None: ...

class ToolStats(_message.Message):
    __slots__ = ("tool_name", "call_count", "error_count", "error_rate", "p50_ms", "p95_ms", "p99_ms")
    TOOL_NAME_FIELD_NUMBER: _ClassVar[int]
    CALL_COUNT_FIELD_NUMBER: _ClassVar[int]
    ERROR_COUNT_FIELD_NUMBER: _ClassVar[int]
    ERROR_RATE_FIELD_NUMBER: _ClassVar[int]
    P50_MS_FIELD_NUMBER: _ClassVar[int]
    P95_MS_FIELD_NUMBER: _ClassVar[int]
    P99_MS_FIELD_NUMBER: _ClassVar[int]
    tool_name: str
    call_count: int
    error_count: int
    error_rate: float
    p50_ms: float
    p95_ms: float
    p99_ms: float
    def __init__(self, tool_name: _Optional[str] = ..., call_count: _Optional[int] = ..., error_count: _Optional[int] = ..., error_rate: _Optional[float] = ..., p50_ms: _Optional[float] = ..., p95_ms: _Optional[float] = ..., p99_ms: _Optional[float] = ...) -> None: ...

class ToolSequence(_message.Message):
    __slots__ = ("tool_names", "count")
    TOOL_NAMES_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    tool_names: _containers.RepeatedScalarFieldContainer[str]
    count: int
    def __init__(self, tool_names: _Optional[_Iterable[str]] = ..., count: _Optional[int] = ...) -> None: ...

class RepeatedFailure(_message.Message):
    __slots__ = ("tool_name", "count", "call_count", "common_error", "common_error_count")
    TOOL_NAME_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    CALL_COUNT_FIELD_NUMBER: _ClassVar[int]
    COMMON_ERROR_FIELD_NUMBER: _ClassVar[int]
    COMMON_ERROR_COUNT_FIELD_NUMBER: _ClassVar[int]
    tool_name: str
    count: int
    call_count: int
    common_error: str
    common_error_count: int
    def __init__(self, tool_name: _Optional[str] = ..., count: _Optional[int] = ..., call_count: _Optional[int] = ..., common_error: _Optional[str] = ..., common_error_count: _Optional[int] = ...) -> None: ...

class RetryLoop(_message.Message):
    __slots__ = ("tool_name", "conversation_id", "attempt_count", "recovered", "start_time")
    TOOL_NAME_FIELD_NUMBER: _ClassVar[int]
    CONVERSATION_ID_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_COUNT_FIELD_NUMBER: _ClassVar[int]
    RECOVERED_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    tool_name: str
    conversation_id: str
    attempt_count: int
    recovered: bool
    start_time: _timestamp_pb2.Timestamp
    def __init__(self, tool_name: _Optional[str] = ..., conversation_id: _Optional[str] = ..., attempt_count: _Optional[int] = ..., recovered: bool = ..., start_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class LogToolCallRequest(_message.Message):
    __slots__ = ("scope", "tool_call", "request_id")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALL_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    tool_call: ToolCall
    request_id: str
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., tool_call: _Optional[_Union[ToolCall, _Mapping]] = ..., request_id: _Optional[str] = ...) -> None: ...

class LogToolCallResponse(_message.Message):
    __slots__ = ("tool_call",)
    TOOL_CALL_FIELD_NUMBER: _ClassVar[int]
    tool_call: ToolCall
    def __init__(self, tool_call: _Optional[_Union[ToolCall, _Mapping]] = ...) -> None: ...

class ListToolCallsRequest(_message.Message):
    __slots__ = ("scope", "filter", "page_size", "page_token")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    filter: _common_pb2.Filter
    page_size: int
    page_token: str
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., filter: _Optional[_Union[_common_pb2.Filter, _Mapping]] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListToolCallsResponse(_message.Message):
    __slots__ = ("tool_calls", "next_page_token", "total_size")
    TOOL_CALLS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOTAL_SIZE_FIELD_NUMBER: _ClassVar[int]
    tool_calls: _containers.RepeatedCompositeFieldContainer[ToolCall]
    next_page_token: str
    total_size: int
    def __init__(self, tool_calls: _Optional[_Iterable[_Union[ToolCall, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., total_size: _Optional[int] = ...) -> None: ...

class DeleteToolCallsRequest(_message.Message):
    __slots__ = ("scope", "filter", "all", "request_id")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    filter: _common_pb2.Filter
    all: bool
    request_id: str
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., filter: _Optional[_Union[_common_pb2.Filter, _Mapping]] = ..., all: bool = ..., request_id: _Optional[str] = ...) -> None: ...

class DeleteToolCallsResponse(_message.Message):
    __slots__ = ("deleted_count",)
    DELETED_COUNT_FIELD_NUMBER: _ClassVar[int]
    deleted_count: int
    def __init__(self, deleted_count: _Optional[int] = ...) -> None: ...

class SearchToolCallsRequest(_message.Message):
    __slots__ = ("scope", "query")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    query: _search_pb2.Query
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., query: _Optional[_Union[_search_pb2.Query, _Mapping]] = ...) -> None: ...

class SearchToolCallsResponse(_message.Message):
    __slots__ = ("hits", "info")
    HITS_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    hits: _containers.RepeatedCompositeFieldContainer[ToolCallHit]
    info: _search_pb2.SearchInfo
    def __init__(self, hits: _Optional[_Iterable[_Union[ToolCallHit, _Mapping]]] = ..., info: _Optional[_Union[_search_pb2.SearchInfo, _Mapping]] = ...) -> None: ...

class GetToolStatsRequest(_message.Message):
    __slots__ = ("scope", "filter")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    filter: _common_pb2.Filter
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., filter: _Optional[_Union[_common_pb2.Filter, _Mapping]] = ...) -> None: ...

class GetToolStatsResponse(_message.Message):
    __slots__ = ("tools", "call_count", "error_count")
    TOOLS_FIELD_NUMBER: _ClassVar[int]
    CALL_COUNT_FIELD_NUMBER: _ClassVar[int]
    ERROR_COUNT_FIELD_NUMBER: _ClassVar[int]
    tools: _containers.RepeatedCompositeFieldContainer[ToolStats]
    call_count: int
    error_count: int
    def __init__(self, tools: _Optional[_Iterable[_Union[ToolStats, _Mapping]]] = ..., call_count: _Optional[int] = ..., error_count: _Optional[int] = ...) -> None: ...

class ReflectRequest(_message.Message):
    __slots__ = ("scope", "filter", "limit", "max_calls", "slow_ms", "summarize")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    MAX_CALLS_FIELD_NUMBER: _ClassVar[int]
    SLOW_MS_FIELD_NUMBER: _ClassVar[int]
    SUMMARIZE_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    filter: _common_pb2.Filter
    limit: int
    max_calls: int
    slow_ms: float
    summarize: bool
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., filter: _Optional[_Union[_common_pb2.Filter, _Mapping]] = ..., limit: _Optional[int] = ..., max_calls: _Optional[int] = ..., slow_ms: _Optional[float] = ..., summarize: bool = ...) -> None: ...

class ReflectResponse(_message.Message):
    __slots__ = ("text", "call_count", "sequences", "repeated_failures", "retry_loops", "slow_tools", "summary")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CALL_COUNT_FIELD_NUMBER: _ClassVar[int]
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    REPEATED_FAILURES_FIELD_NUMBER: _ClassVar[int]
    RETRY_LOOPS_FIELD_NUMBER: _ClassVar[int]
    SLOW_TOOLS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    text: str
    call_count: int
    sequences: _containers.RepeatedCompositeFieldContainer[ToolSequence]
    repeated_failures: _containers.RepeatedCompositeFieldContainer[RepeatedFailure]
    retry_loops: _containers.RepeatedCompositeFieldContainer[RetryLoop]
    slow_tools: _containers.RepeatedCompositeFieldContainer[ToolStats]
    summary: str
    def __init__(self, text: _Optional[str] = ..., call_count: _Optional[int] = ..., sequences: _Optional[_Iterable[_Union[ToolSequence, _Mapping]]] = ..., repeated_failures: _Optional[_Iterable[_Union[RepeatedFailure, _Mapping]]] = ..., retry_loops: _Optional[_Iterable[_Union[RetryLoop, _Mapping]]] = ..., slow_tools: _Optional[_Iterable[_Union[ToolStats, _Mapping]]] = ..., summary: _Optional[str] = ...) -> None: ...
