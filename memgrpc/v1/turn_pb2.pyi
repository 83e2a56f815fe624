from google.protobuf import timestamp_pb2 as _timestamp_pb2
from memgrpc.v1 import access_pb2 as _access_pb2
from memgrpc.v1 import common_pb2 as _common_pb2
from memgrpc.v1 import conversation_pb2 as _conversation_pb2
from memgrpc.v1 import recall_pb2 as _recall_pb2
from memgrpc.v1 import search_pb2 as _search_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SilenceReason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SILENCE_REASON_UNSPECIFIED: _ClassVar[SilenceReason]
    SILENCE_REASON_NO_QUERY: _ClassVar[SilenceReason]
    SILENCE_REASON_SMALL_TALK: _ClassVar[SilenceReason]
    SILENCE_REASON_NO_ROOM: _ClassVar[SilenceReason]
    SILENCE_REASON_ALREADY_GIVEN: _ClassVar[SilenceReason]
    SILENCE_REASON_NOT_RELEVANT: _ClassVar[SilenceReason]
    SILENCE_REASON_NOTHING_FOUND: _ClassVar[SilenceReason]
SILENCE_REASON_UNSPECIFIED: SilenceReason
SILENCE_REASON_NO_QUERY: SilenceReason
SILENCE_REASON_SMALL_TALK: SilenceReason
SILENCE_REASON_NO_ROOM: SilenceReason
SILENCE_REASON_ALREADY_GIVEN: SilenceReason
SILENCE_REASON_NOT_RELEVANT: SilenceReason
SILENCE_REASON_NOTHING_FOUND: SilenceReason

class TurnRequest(_message.Message):
    __slots__ = ("scope", "conversation_id", "messages", "request_id", "max_tokens", "window_tokens", "only_relevant", "query", "kinds", "workspaces", "collection", "lenient_filter", "skip_profile", "store_only", "regenerate", "from_start")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    CONVERSATION_ID_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    MAX_TOKENS_FIELD_NUMBER: _ClassVar[int]
    WINDOW_TOKENS_FIELD_NUMBER: _ClassVar[int]
    ONLY_RELEVANT_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    WORKSPACES_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    LENIENT_FILTER_FIELD_NUMBER: _ClassVar[int]
    SKIP_PROFILE_FIELD_NUMBER: _ClassVar[int]
    STORE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REGENERATE_FIELD_NUMBER: _ClassVar[int]
    FROM_START_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    conversation_id: str
    messages: _containers.RepeatedCompositeFieldContainer[_conversation_pb2.MessageWrite]
    request_id: str
    max_tokens: int
    window_tokens: int
    only_relevant: bool
    query: _search_pb2.Query
    kinds: _containers.RepeatedScalarFieldContainer[_recall_pb2.RecordKind]
    workspaces: _containers.RepeatedScalarFieldContainer[str]
    collection: str
    lenient_filter: bool
    skip_profile: bool
    store_only: bool
    regenerate: bool
    from_start: bool
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., conversation_id: _Optional[str] = ..., messages: _Optional[_Iterable[_Union[_conversation_pb2.MessageWrite, _Mapping]]] = ..., request_id: _Optional[str] = ..., max_tokens: _Optional[int] = ..., window_tokens: _Optional[int] = ..., only_relevant: bool = ..., query: _Optional[_Union[_search_pb2.Query, _Mapping]] = ..., kinds: _Optional[_Iterable[_Union[_recall_pb2.RecordKind, str]]] = ..., workspaces: _Optional[_Iterable[str]] = ..., collection: _Optional[str] = ..., lenient_filter: bool = ..., skip_profile: bool = ..., store_only: bool = ..., regenerate: bool = ..., from_start: bool = ...) -> None: ...

class TurnResponse(_message.Message):
    __slots__ = ("standing", "recalled", "window", "overflow", "items", "ids", "stored_ids", "replaced_ids", "token_count", "window_token_count", "counter", "info", "omitted_pinned_ids")
    STANDING_FIELD_NUMBER: _ClassVar[int]
    RECALLED_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    OVERFLOW_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    STORED_IDS_FIELD_NUMBER: _ClassVar[int]
    REPLACED_IDS_FIELD_NUMBER: _ClassVar[int]
    TOKEN_COUNT_FIELD_NUMBER: _ClassVar[int]
    WINDOW_TOKEN_COUNT_FIELD_NUMBER: _ClassVar[int]
    COUNTER_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    OMITTED_PINNED_IDS_FIELD_NUMBER: _ClassVar[int]
    standing: str
    recalled: str
    window: _containers.RepeatedCompositeFieldContainer[_conversation_pb2.Message]
    overflow: _containers.RepeatedCompositeFieldContainer[_conversation_pb2.Message]
    items: _containers.RepeatedCompositeFieldContainer[_recall_pb2.ContextItem]
    ids: _containers.RepeatedScalarFieldContainer[str]
    stored_ids: _containers.RepeatedScalarFieldContainer[str]
    replaced_ids: _containers.RepeatedScalarFieldContainer[str]
    token_count: int
    window_token_count: int
    counter: str
    info: _search_pb2.SearchInfo
    omitted_pinned_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, standing: _Optional[str] = ..., recalled: _Optional[str] = ..., window: _Optional[_Iterable[_Union[_conversation_pb2.Message, _Mapping]]] = ..., overflow: _Optional[_Iterable[_Union[_conversation_pb2.Message, _Mapping]]] = ..., items: _Optional[_Iterable[_Union[_recall_pb2.ContextItem, _Mapping]]] = ..., ids: _Optional[_Iterable[str]] = ..., stored_ids: _Optional[_Iterable[str]] = ..., replaced_ids: _Optional[_Iterable[str]] = ..., token_count: _Optional[int] = ..., window_token_count: _Optional[int] = ..., counter: _Optional[str] = ..., info: _Optional[_Union[_search_pb2.SearchInfo, _Mapping]] = ..., omitted_pinned_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class PreviewTurnRequest(_message.Message):
    __slots__ = ("scope", "conversation_id", "messages", "last_message_id", "max_tokens", "window_tokens", "only_relevant", "query", "kinds", "workspaces", "collection", "lenient_filter", "as_of")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    CONVERSATION_ID_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    LAST_MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    MAX_TOKENS_FIELD_NUMBER: _ClassVar[int]
    WINDOW_TOKENS_FIELD_NUMBER: _ClassVar[int]
    ONLY_RELEVANT_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    WORKSPACES_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    LENIENT_FILTER_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    conversation_id: str
    messages: _containers.RepeatedCompositeFieldContainer[_conversation_pb2.MessageWrite]
    last_message_id: str
    max_tokens: int
    window_tokens: int
    only_relevant: bool
    query: _search_pb2.Query
    kinds: _containers.RepeatedScalarFieldContainer[_recall_pb2.RecordKind]
    workspaces: _containers.RepeatedScalarFieldContainer[str]
    collection: str
    lenient_filter: bool
    as_of: _timestamp_pb2.Timestamp
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., conversation_id: _Optional[str] = ..., messages: _Optional[_Iterable[_Union[_conversation_pb2.MessageWrite, _Mapping]]] = ..., last_message_id: _Optional[str] = ..., max_tokens: _Optional[int] = ..., window_tokens: _Optional[int] = ..., only_relevant: bool = ..., query: _Optional[_Union[_search_pb2.Query, _Mapping]] = ..., kinds: _Optional[_Iterable[_Union[_recall_pb2.RecordKind, str]]] = ..., workspaces: _Optional[_Iterable[str]] = ..., collection: _Optional[str] = ..., lenient_filter: bool = ..., as_of: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class PreviewTurnResponse(_message.Message):
    __slots__ = ("turn", "standing_token_count", "standing_hits", "recalled_hits", "query", "silence_reason", "silence", "closest_hits")
    TURN_FIELD_NUMBER: _ClassVar[int]
    STANDING_TOKEN_COUNT_FIELD_NUMBER: _ClassVar[int]
    STANDING_HITS_FIELD_NUMBER: _ClassVar[int]
    RECALLED_HITS_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    SILENCE_REASON_FIELD_NUMBER: _ClassVar[int]
    SILENCE_FIELD_NUMBER: _ClassVar[int]
    CLOSEST_HITS_FIELD_NUMBER: _ClassVar[int]
    turn: TurnResponse
    standing_token_count: int
    standing_hits: _containers.RepeatedCompositeFieldContainer[_recall_pb2.RecallHit]
    recalled_hits: _containers.RepeatedCompositeFieldContainer[_recall_pb2.RecallHit]
    query: str
    silence_reason: SilenceReason
    silence: str
    closest_hits: _containers.RepeatedCompositeFieldContainer[_recall_pb2.RecallHit]
    def __init__(self, turn: _Optional[_Union[TurnResponse, _Mapping]] = ..., standing_token_count: _Optional[int] = ..., standing_hits: _Optional[_Iterable[_Union[_recall_pb2.RecallHit, _Mapping]]] = ..., recalled_hits: _Optional[_Iterable[_Union[_recall_pb2.RecallHit, _Mapping]]] = ..., query: _Optional[str] = ..., silence_reason: _Optional[_Union[SilenceReason, str]] = ..., silence: _Optional[str] = ..., closest_hits: _Optional[_Iterable[_Union[_recall_pb2.RecallHit, _Mapping]]] = ...) -> None: ...
