from google.protobuf import timestamp_pb2 as _timestamp_pb2
from memgrpc.v1 import access_pb2 as _access_pb2
from memgrpc.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class HealthStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    HEALTH_STATUS_UNSPECIFIED: _ClassVar[HealthStatus]
    HEALTH_STATUS_HEALTHY: _ClassVar[HealthStatus]
    HEALTH_STATUS_DEGRADED: _ClassVar[HealthStatus]
    HEALTH_STATUS_CRITICAL: _ClassVar[HealthStatus]

class EmbedderState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EMBEDDER_STATE_UNSPECIFIED: _ClassVar[EmbedderState]
    EMBEDDER_STATE_LOADING: _ClassVar[EmbedderState]
    EMBEDDER_STATE_READY: _ClassVar[EmbedderState]
    EMBEDDER_STATE_FAILED: _ClassVar[EmbedderState]
    EMBEDDER_STATE_OFF: _ClassVar[EmbedderState]

class SetAsideJob(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SET_ASIDE_JOB_UNSPECIFIED: _ClassVar[SetAsideJob]
    SET_ASIDE_JOB_FLUSH: _ClassVar[SetAsideJob]
    SET_ASIDE_JOB_EMBEDDING: _ClassVar[SetAsideJob]
    SET_ASIDE_JOB_IMPORT: _ClassVar[SetAsideJob]
    SET_ASIDE_JOB_EXPIRY: _ClassVar[SetAsideJob]
    SET_ASIDE_JOB_RETENTION: _ClassVar[SetAsideJob]
    SET_ASIDE_JOB_SYNC: _ClassVar[SetAsideJob]
HEALTH_STATUS_UNSPECIFIED: HealthStatus
HEALTH_STATUS_HEALTHY: HealthStatus
HEALTH_STATUS_DEGRADED: HealthStatus
HEALTH_STATUS_CRITICAL: HealthStatus
EMBEDDER_STATE_UNSPECIFIED: EmbedderState
EMBEDDER_STATE_LOADING: EmbedderState
EMBEDDER_STATE_READY: EmbedderState
EMBEDDER_STATE_FAILED: EmbedderState
EMBEDDER_STATE_OFF: EmbedderState
SET_ASIDE_JOB_UNSPECIFIED: SetAsideJob
SET_ASIDE_JOB_FLUSH: SetAsideJob
SET_ASIDE_JOB_EMBEDDING: SetAsideJob
SET_ASIDE_JOB_IMPORT: SetAsideJob
SET_ASIDE_JOB_EXPIRY: SetAsideJob
SET_ASIDE_JOB_RETENTION: SetAsideJob
SET_ASIDE_JOB_SYNC: SetAsideJob

class EmbedderStatus(_message.Message):
    __slots__ = ("state", "model", "dimension", "cache_size", "pending_count", "variant")
    STATE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    CACHE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PENDING_COUNT_FIELD_NUMBER: _ClassVar[int]
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    state: EmbedderState
    model: str
    dimension: int
    cache_size: int
    pending_count: int
    variant: str
    def __init__(self, state: _Optional[_Union[EmbedderState, str]] = ..., model: _Optional[str] = ..., dimension: _Optional[int] = ..., cache_size: _Optional[int] = ..., pending_count: _Optional[int] = ..., variant: _Optional[str] = ...) -> None: ...

class ScopeSummary(_message.Message):
    __slots__ = ("scope", "record_counts")
    class RecordCountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    RECORD_COUNTS_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    record_counts: _containers.ScalarMap[str, int]
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., record_counts: _Optional[_Mapping[str, int]] = ...) -> None: ...

class GetHealthRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetHealthResponse(_message.Message):
    __slots__ = ("status", "reason", "record_counts", "scope_count", "embedder", "kernel", "index_cache_bytes", "graph_count", "version", "in_background", "reminder_count", "set_aside_count")
    class RecordCountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    RECORD_COUNTS_FIELD_NUMBER: _ClassVar[int]
    SCOPE_COUNT_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    INDEX_CACHE_BYTES_FIELD_NUMBER: _ClassVar[int]
    GRAPH_COUNT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    IN_BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    REMINDER_COUNT_FIELD_NUMBER: _ClassVar[int]
    SET_ASIDE_COUNT_FIELD_NUMBER: _ClassVar[int]
    status: HealthStatus
    reason: str
    record_counts: _containers.ScalarMap[str, int]
    scope_count: int
    embedder: EmbedderStatus
    kernel: str
    index_cache_bytes: int
    graph_count: int
    version: str
    in_background: bool
    reminder_count: int
    set_aside_count: int
    def __init__(self, status: _Optional[_Union[HealthStatus, str]] = ..., reason: _Optional[str] = ..., record_counts: _Optional[_Mapping[str, int]] = ..., scope_count: _Optional[int] = ..., embedder: _Optional[_Union[EmbedderStatus, _Mapping]] = ..., kernel: _Optional[str] = ..., index_cache_bytes: _Optional[int] = ..., graph_count: _Optional[int] = ..., version: _Optional[str] = ..., in_background: bool = ..., reminder_count: _Optional[int] = ..., set_aside_count: _Optional[int] = ...) -> None: ...

class ListScopesRequest(_message.Message):
    __slots__ = ("namespace", "user_id", "page_size", "page_token", "search")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    user_id: str
    page_size: int
    page_token: str
    search: str
    def __init__(self, namespace: _Optional[str] = ..., user_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., search: _Optional[str] = ...) -> None: ...

class ListScopesResponse(_message.Message):
    __slots__ = ("scopes", "next_page_token")
    SCOPES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    scopes: _containers.RepeatedCompositeFieldContainer[ScopeSummary]
    next_page_token: str
    def __init__(self, scopes: _Optional[_Iterable[_Union[ScopeSummary, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class EraseUserRequest(_message.Message):
    __slots__ = ("namespace", "user_id", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    user_id: str
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., user_id: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class EraseUserResponse(_message.Message):
    __slots__ = ("scope_count", "record_counts", "token_count")
    class RecordCountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SCOPE_COUNT_FIELD_NUMBER: _ClassVar[int]
    RECORD_COUNTS_FIELD_NUMBER: _ClassVar[int]
    TOKEN_COUNT_FIELD_NUMBER: _ClassVar[int]
    scope_count: int
    record_counts: _containers.ScalarMap[str, int]
    token_count: int
    def __init__(self, scope_count: _Optional[int] = ..., record_counts: _Optional[_Mapping[str, int]] = ..., token_count: _Optional[int] = ...) -> None: ...

class StopServerRequest(_message.Message):
    __slots__ = ("only_background", "request_id")
    ONLY_BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    only_background: bool
    request_id: str
    def __init__(self, only_background: bool = ..., request_id: _Optional[str] = ...) -> None: ...

class StopServerResponse(_message.Message):
    __slots__ = ("stopping",)
    STOPPING_FIELD_NUMBER: _ClassVar[int]
    stopping: bool
    def __init__(self, stopping: bool = ...) -> None: ...

class SetAsideItem(_message.Message):
    __slots__ = ("id", "scope", "job", "kind", "record_id", "reason", "create_time")
    ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    RECORD_ID_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    id: str
    scope: _common_pb2.Scope
    job: SetAsideJob
    kind: str
    record_id: str
    reason: str
    create_time: _timestamp_pb2.Timestamp
    def __init__(self, id: _Optional[str] = ..., scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., job: _Optional[_Union[SetAsideJob, str]] = ..., kind: _Optional[str] = ..., record_id: _Optional[str] = ..., reason: _Optional[str] = ..., create_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ListSetAsideItemsRequest(_message.Message):
    __slots__ = ("namespace", "user_id", "page_size", "page_token")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    user_id: str
    page_size: int
    page_token: str
    def __init__(self, namespace: _Optional[str] = ..., user_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListSetAsideItemsResponse(_message.Message):
    __slots__ = ("items", "next_page_token")
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[SetAsideItem]
    next_page_token: str
    def __init__(self, items: _Optional[_Iterable[_Union[SetAsideItem, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class RetrySetAsideItemRequest(_message.Message):
    __slots__ = ("namespace", "user_id", "item_id", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    user_id: str
    item_id: str
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., user_id: _Optional[str] = ..., item_id: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class RetrySetAsideItemResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DeleteSetAsideItemRequest(_message.Message):
    __slots__ = ("namespace", "user_id", "item_id", "request_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    user_id: str
    item_id: str
    request_id: str
    def __init__(self, namespace: _Optional[str] = ..., user_id: _Optional[str] = ..., item_id: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class DeleteSetAsideItemResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
