from memgrpc.v1 import admin_pb2 as _admin_pb2
from memgrpc.v1 import workspace_pb2 as _workspace_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Operation(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OPERATION_UNSPECIFIED: _ClassVar[Operation]
    OPERATION_CREATE: _ClassVar[Operation]
    OPERATION_UPDATE: _ClassVar[Operation]
    OPERATION_DELETE: _ClassVar[Operation]
    OPERATION_EMBED: _ClassVar[Operation]
OPERATION_UNSPECIFIED: Operation
OPERATION_CREATE: Operation
OPERATION_UPDATE: Operation
OPERATION_DELETE: Operation
OPERATION_EMBED: Operation

class Change(_message.Message):
    __slots__ = ("kind", "operation", "id", "position", "old_position")
    KIND_FIELD_NUMBER: _ClassVar[int]
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    OLD_POSITION_FIELD_NUMBER: _ClassVar[int]
    kind: int
    operation: Operation
    id: str
    position: bytes
    old_position: bytes
    def __init__(self, kind: _Optional[int] = ..., operation: _Optional[_Union[Operation, str]] = ..., id: _Optional[str] = ..., position: _Optional[bytes] = ..., old_position: _Optional[bytes] = ...) -> None: ...

class LogEntry(_message.Message):
    __slots__ = ("time", "actor", "changes", "method", "namespace", "user_digest", "token_id", "erased_token_ids")
    TIME_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    USER_DIGEST_FIELD_NUMBER: _ClassVar[int]
    TOKEN_ID_FIELD_NUMBER: _ClassVar[int]
    ERASED_TOKEN_IDS_FIELD_NUMBER: _ClassVar[int]
    time: int
    actor: str
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    method: str
    namespace: str
    user_digest: bytes
    token_id: str
    erased_token_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, time: _Optional[int] = ..., actor: _Optional[str] = ..., changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., method: _Optional[str] = ..., namespace: _Optional[str] = ..., user_digest: _Optional[bytes] = ..., token_id: _Optional[str] = ..., erased_token_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class CatalogueEntry(_message.Message):
    __slots__ = ("partition", "namespace", "user_id", "model_id")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    partition: int
    namespace: str
    user_id: str
    model_id: str
    def __init__(self, partition: _Optional[int] = ..., namespace: _Optional[str] = ..., user_id: _Optional[str] = ..., model_id: _Optional[str] = ...) -> None: ...

class Replay(_message.Message):
    __slots__ = ("request_digest", "reply")
    REQUEST_DIGEST_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    request_digest: bytes
    reply: bytes
    def __init__(self, request_digest: _Optional[bytes] = ..., reply: _Optional[bytes] = ...) -> None: ...

class Fingerprint(_message.Message):
    __slots__ = ("model", "dimension", "probes", "generation", "marking")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    PROBES_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    MARKING_FIELD_NUMBER: _ClassVar[int]
    model: str
    dimension: int
    probes: _containers.RepeatedScalarFieldContainer[float]
    generation: int
    marking: bool
    def __init__(self, model: _Optional[str] = ..., dimension: _Optional[int] = ..., probes: _Optional[_Iterable[float]] = ..., generation: _Optional[int] = ..., marking: bool = ...) -> None: ...

class StoredFile(_message.Message):
    __slots__ = ("file", "signature", "reader", "other_names", "link_keys")
    FILE_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    READER_FIELD_NUMBER: _ClassVar[int]
    OTHER_NAMES_FIELD_NUMBER: _ClassVar[int]
    LINK_KEYS_FIELD_NUMBER: _ClassVar[int]
    file: _workspace_pb2.File
    signature: str
    reader: str
    other_names: _containers.RepeatedScalarFieldContainer[str]
    link_keys: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, file: _Optional[_Union[_workspace_pb2.File, _Mapping]] = ..., signature: _Optional[str] = ..., reader: _Optional[str] = ..., other_names: _Optional[_Iterable[str]] = ..., link_keys: _Optional[_Iterable[bytes]] = ...) -> None: ...

class StoredLinks(_message.Message):
    __slots__ = ("path", "links")
    PATH_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    path: str
    links: _containers.RepeatedCompositeFieldContainer[StoredLink]
    def __init__(self, path: _Optional[str] = ..., links: _Optional[_Iterable[_Union[StoredLink, _Mapping]]] = ...) -> None: ...

class StoredLink(_message.Message):
    __slots__ = ("target", "is_wiki", "line", "heading", "label")
    TARGET_FIELD_NUMBER: _ClassVar[int]
    IS_WIKI_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    HEADING_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    target: str
    is_wiki: bool
    line: int
    heading: str
    label: str
    def __init__(self, target: _Optional[str] = ..., is_wiki: bool = ..., line: _Optional[int] = ..., heading: _Optional[str] = ..., label: _Optional[str] = ...) -> None: ...

class NamespaceConfig(_message.Message):
    __slots__ = ("namespace", "yaml")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    YAML_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    yaml: str
    def __init__(self, namespace: _Optional[str] = ..., yaml: _Optional[str] = ...) -> None: ...

class Setback(_message.Message):
    __slots__ = ("job", "deaths", "note_id", "item")
    JOB_FIELD_NUMBER: _ClassVar[int]
    DEATHS_FIELD_NUMBER: _ClassVar[int]
    NOTE_ID_FIELD_NUMBER: _ClassVar[int]
    ITEM_FIELD_NUMBER: _ClassVar[int]
    job: _admin_pb2.SetAsideJob
    deaths: int
    note_id: str
    item: _admin_pb2.SetAsideItem
    def __init__(self, job: _Optional[_Union[_admin_pb2.SetAsideJob, str]] = ..., deaths: _Optional[int] = ..., note_id: _Optional[str] = ..., item: _Optional[_Union[_admin_pb2.SetAsideItem, _Mapping]] = ...) -> None: ...

class AttemptNote(_message.Message):
    __slots__ = ("partition", "job", "inputs", "time", "id")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    partition: int
    job: _admin_pb2.SetAsideJob
    inputs: _containers.RepeatedScalarFieldContainer[bytes]
    time: int
    id: str
    def __init__(self, partition: _Optional[int] = ..., job: _Optional[_Union[_admin_pb2.SetAsideJob, str]] = ..., inputs: _Optional[_Iterable[bytes]] = ..., time: _Optional[int] = ..., id: _Optional[str] = ...) -> None: ...
