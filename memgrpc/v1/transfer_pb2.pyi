from memgrpc.v1 import access_pb2 as _access_pb2
from memgrpc.v1 import common_pb2 as _common_pb2
from memgrpc.v1 import conversation_pb2 as _conversation_pb2
from memgrpc.v1 import memory_pb2 as _memory_pb2
from memgrpc.v1 import profile_pb2 as _profile_pb2
from memgrpc.v1 import tool_log_pb2 as _tool_log_pb2
from memgrpc.v1 import workspace_pb2 as _workspace_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ImportOutcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    IMPORT_OUTCOME_UNSPECIFIED: _ClassVar[ImportOutcome]
    IMPORT_OUTCOME_ADDED: _ClassVar[ImportOutcome]
    IMPORT_OUTCOME_PRESENT: _ClassVar[ImportOutcome]
    IMPORT_OUTCOME_REFUSED: _ClassVar[ImportOutcome]
IMPORT_OUTCOME_UNSPECIFIED: ImportOutcome
IMPORT_OUTCOME_ADDED: ImportOutcome
IMPORT_OUTCOME_PRESENT: ImportOutcome
IMPORT_OUTCOME_REFUSED: ImportOutcome

class Record(_message.Message):
    __slots__ = ("scope", "memory", "memory_version", "message", "tool_call", "user", "blob", "entry", "event", "gist", "job", "usage", "workspace", "file", "profile_config", "vectors", "buffered")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    MEMORY_VERSION_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALL_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    BLOB_FIELD_NUMBER: _ClassVar[int]
    ENTRY_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    GIST_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    PROFILE_CONFIG_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    BUFFERED_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    memory: _memory_pb2.Memory
    memory_version: _memory_pb2.Memory
    message: _conversation_pb2.Message
    tool_call: _tool_log_pb2.ToolCall
    user: _profile_pb2.User
    blob: _profile_pb2.Blob
    entry: _profile_pb2.Entry
    event: _profile_pb2.Event
    gist: _profile_pb2.Gist
    job: _profile_pb2.Job
    usage: _profile_pb2.DailyUsage
    workspace: _workspace_pb2.Workspace
    file: FileText
    profile_config: str
    vectors: bytes
    buffered: _profile_pb2.BufferedBlob
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., memory: _Optional[_Union[_memory_pb2.Memory, _Mapping]] = ..., memory_version: _Optional[_Union[_memory_pb2.Memory, _Mapping]] = ..., message: _Optional[_Union[_conversation_pb2.Message, _Mapping]] = ..., tool_call: _Optional[_Union[_tool_log_pb2.ToolCall, _Mapping]] = ..., user: _Optional[_Union[_profile_pb2.User, _Mapping]] = ..., blob: _Optional[_Union[_profile_pb2.Blob, _Mapping]] = ..., entry: _Optional[_Union[_profile_pb2.Entry, _Mapping]] = ..., event: _Optional[_Union[_profile_pb2.Event, _Mapping]] = ..., gist: _Optional[_Union[_profile_pb2.Gist, _Mapping]] = ..., job: _Optional[_Union[_profile_pb2.Job, _Mapping]] = ..., usage: _Optional[_Union[_profile_pb2.DailyUsage, _Mapping]] = ..., workspace: _Optional[_Union[_workspace_pb2.Workspace, _Mapping]] = ..., file: _Optional[_Union[FileText, _Mapping]] = ..., profile_config: _Optional[str] = ..., vectors: _Optional[bytes] = ..., buffered: _Optional[_Union[_profile_pb2.BufferedBlob, _Mapping]] = ...) -> None: ...

class FileText(_message.Message):
    __slots__ = ("workspace", "file", "content")
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    workspace: str
    file: _workspace_pb2.File
    content: str
    def __init__(self, workspace: _Optional[str] = ..., file: _Optional[_Union[_workspace_pb2.File, _Mapping]] = ..., content: _Optional[str] = ...) -> None: ...

class EmbedderIdentity(_message.Message):
    __slots__ = ("model", "dimension", "probes")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    PROBES_FIELD_NUMBER: _ClassVar[int]
    model: str
    dimension: int
    probes: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, model: _Optional[str] = ..., dimension: _Optional[int] = ..., probes: _Optional[_Iterable[float]] = ...) -> None: ...

class ImportResult(_message.Message):
    __slots__ = ("outcome", "problem", "reason")
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    outcome: ImportOutcome
    problem: str
    reason: str
    def __init__(self, outcome: _Optional[_Union[ImportOutcome, str]] = ..., problem: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class ExportRecordsRequest(_message.Message):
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

class ExportRecordsResponse(_message.Message):
    __slots__ = ("records", "next_page_token", "embedder")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[Record]
    next_page_token: str
    embedder: EmbedderIdentity
    def __init__(self, records: _Optional[_Iterable[_Union[Record, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., embedder: _Optional[_Union[EmbedderIdentity, _Mapping]] = ...) -> None: ...

class ImportRecordsRequest(_message.Message):
    __slots__ = ("records", "embedder", "validate_only", "request_id", "protect_trusted", "embed_later")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    PROTECT_TRUSTED_FIELD_NUMBER: _ClassVar[int]
    EMBED_LATER_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[Record]
    embedder: EmbedderIdentity
    validate_only: bool
    request_id: str
    protect_trusted: bool
    embed_later: bool
    def __init__(self, records: _Optional[_Iterable[_Union[Record, _Mapping]]] = ..., embedder: _Optional[_Union[EmbedderIdentity, _Mapping]] = ..., validate_only: bool = ..., request_id: _Optional[str] = ..., protect_trusted: bool = ..., embed_later: bool = ...) -> None: ...

class ImportRecordsResponse(_message.Message):
    __slots__ = ("results", "warnings")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[ImportResult]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, results: _Optional[_Iterable[_Union[ImportResult, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...
