from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TrustLevel(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TRUST_LEVEL_UNSPECIFIED: _ClassVar[TrustLevel]
    TRUST_LEVEL_UNTRUSTED: _ClassVar[TrustLevel]
    TRUST_LEVEL_USER: _ClassVar[TrustLevel]
    TRUST_LEVEL_VERIFIED: _ClassVar[TrustLevel]
    TRUST_LEVEL_SYSTEM: _ClassVar[TrustLevel]

class ToolStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TOOL_STATUS_UNSPECIFIED: _ClassVar[ToolStatus]
    TOOL_STATUS_OK: _ClassVar[ToolStatus]
    TOOL_STATUS_ERROR: _ClassVar[ToolStatus]
TRUST_LEVEL_UNSPECIFIED: TrustLevel
TRUST_LEVEL_UNTRUSTED: TrustLevel
TRUST_LEVEL_USER: TrustLevel
TRUST_LEVEL_VERIFIED: TrustLevel
TRUST_LEVEL_SYSTEM: TrustLevel
TOOL_STATUS_UNSPECIFIED: ToolStatus
TOOL_STATUS_OK: ToolStatus
TOOL_STATUS_ERROR: ToolStatus

class Scope(_message.Message):
    __slots__ = ("namespace", "user_id", "model_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    user_id: str
    model_id: str
    def __init__(self, namespace: _Optional[str] = ..., user_id: _Optional[str] = ..., model_id: _Optional[str] = ...) -> None: ...

class Provenance(_message.Message):
    __slots__ = ("source", "agent", "trust")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    TRUST_FIELD_NUMBER: _ClassVar[int]
    source: str
    agent: str
    trust: TrustLevel
    def __init__(self, source: _Optional[str] = ..., agent: _Optional[str] = ..., trust: _Optional[_Union[TrustLevel, str]] = ...) -> None: ...

class Filter(_message.Message):
    __slots__ = ("banks", "categories", "tags", "any_tags", "sources", "agents", "trust_levels", "min_trust", "start_time", "end_time", "metadata", "min_importance", "conversation_ids", "roles", "speakers", "tool_names", "tool_status", "keys", "pinned")
    BANKS_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    ANY_TAGS_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    AGENTS_FIELD_NUMBER: _ClassVar[int]
    TRUST_LEVELS_FIELD_NUMBER: _ClassVar[int]
    MIN_TRUST_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    MIN_IMPORTANCE_FIELD_NUMBER: _ClassVar[int]
    CONVERSATION_IDS_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    SPEAKERS_FIELD_NUMBER: _ClassVar[int]
    TOOL_NAMES_FIELD_NUMBER: _ClassVar[int]
    TOOL_STATUS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    banks: _containers.RepeatedScalarFieldContainer[str]
    categories: _containers.RepeatedScalarFieldContainer[str]
    tags: _containers.RepeatedScalarFieldContainer[str]
    any_tags: _containers.RepeatedScalarFieldContainer[str]
    sources: _containers.RepeatedScalarFieldContainer[str]
    agents: _containers.RepeatedScalarFieldContainer[str]
    trust_levels: _containers.RepeatedScalarFieldContainer[TrustLevel]
    min_trust: TrustLevel
    start_time: _timestamp_pb2.Timestamp
    end_time: _timestamp_pb2.Timestamp
    metadata: _containers.RepeatedCompositeFieldContainer[MetadataCondition]
    min_importance: int
    conversation_ids: _containers.RepeatedScalarFieldContainer[str]
    roles: _containers.RepeatedScalarFieldContainer[str]
    speakers: _containers.RepeatedScalarFieldContainer[str]
    tool_names: _containers.RepeatedScalarFieldContainer[str]
    tool_status: ToolStatus
    keys: _containers.RepeatedScalarFieldContainer[str]
    pinned: bool
    def __init__(self, banks: _Optional[_Iterable[str]] = ..., categories: _Optional[_Iterable[str]] = ..., tags: _Optional[_Iterable[str]] = ..., any_tags: _Optional[_Iterable[str]] = ..., sources: _Optional[_Iterable[str]] = ..., agents: _Optional[_Iterable[str]] = ..., trust_levels: _Optional[_Iterable[_Union[TrustLevel, str]]] = ..., min_trust: _Optional[_Union[TrustLevel, str]] = ..., start_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., end_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., metadata: _Optional[_Iterable[_Union[MetadataCondition, _Mapping]]] = ..., min_importance: _Optional[int] = ..., conversation_ids: _Optional[_Iterable[str]] = ..., roles: _Optional[_Iterable[str]] = ..., speakers: _Optional[_Iterable[str]] = ..., tool_names: _Optional[_Iterable[str]] = ..., tool_status: _Optional[_Union[ToolStatus, str]] = ..., keys: _Optional[_Iterable[str]] = ..., pinned: bool = ...) -> None: ...

class MetadataCondition(_message.Message):
    __slots__ = ("key", "equals_json", "in_json", "range", "exists")
    KEY_FIELD_NUMBER: _ClassVar[int]
    EQUALS_JSON_FIELD_NUMBER: _ClassVar[int]
    IN_JSON_FIELD_NUMBER: _ClassVar[int]
    RANGE_FIELD_NUMBER: _ClassVar[int]
    EXISTS_FIELD_NUMBER: _ClassVar[int]
    key: str
    equals_json: str
    in_json: str
    range: Range
    exists: bool
    def __init__(self, key: _Optional[str] = ..., equals_json: _Optional[str] = ..., in_json: _Optional[str] = ..., range: _Optional[_Union[Range, _Mapping]] = ..., exists: bool = ...) -> None: ...

class Range(_message.Message):
    __slots__ = ("gt_json", "gte_json", "lt_json", "lte_json")
    GT_JSON_FIELD_NUMBER: _ClassVar[int]
    GTE_JSON_FIELD_NUMBER: _ClassVar[int]
    LT_JSON_FIELD_NUMBER: _ClassVar[int]
    LTE_JSON_FIELD_NUMBER: _ClassVar[int]
    gt_json: str
    gte_json: str
    lt_json: str
    lte_json: str
    def __init__(self, gt_json: _Optional[str] = ..., gte_json: _Optional[str] = ..., lt_json: _Optional[str] = ..., lte_json: _Optional[str] = ...) -> None: ...
