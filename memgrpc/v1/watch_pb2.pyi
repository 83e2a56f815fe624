from google.protobuf import timestamp_pb2 as _timestamp_pb2
from memgrpc.v1 import access_pb2 as _access_pb2
from memgrpc.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ChangeOperation(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CHANGE_OPERATION_UNSPECIFIED: _ClassVar[ChangeOperation]
    CHANGE_OPERATION_CREATE: _ClassVar[ChangeOperation]
    CHANGE_OPERATION_UPDATE: _ClassVar[ChangeOperation]
    CHANGE_OPERATION_DELETE: _ClassVar[ChangeOperation]
CHANGE_OPERATION_UNSPECIFIED: ChangeOperation
CHANGE_OPERATION_CREATE: ChangeOperation
CHANGE_OPERATION_UPDATE: ChangeOperation
CHANGE_OPERATION_DELETE: ChangeOperation

class Change(_message.Message):
    __slots__ = ("kind", "id", "operation", "revision", "time", "actor", "resume_token", "scope")
    KIND_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    id: str
    operation: ChangeOperation
    revision: int
    time: _timestamp_pb2.Timestamp
    actor: str
    resume_token: str
    scope: _common_pb2.Scope
    def __init__(self, kind: _Optional[str] = ..., id: _Optional[str] = ..., operation: _Optional[_Union[ChangeOperation, str]] = ..., revision: _Optional[int] = ..., time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., actor: _Optional[str] = ..., resume_token: _Optional[str] = ..., scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ...) -> None: ...

class WatchRequest(_message.Message):
    __slots__ = ("scope", "after", "resume_token", "kinds", "once")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    ONCE_FIELD_NUMBER: _ClassVar[int]
    scope: _common_pb2.Scope
    after: int
    resume_token: str
    kinds: _containers.RepeatedScalarFieldContainer[str]
    once: bool
    def __init__(self, scope: _Optional[_Union[_common_pb2.Scope, _Mapping]] = ..., after: _Optional[int] = ..., resume_token: _Optional[str] = ..., kinds: _Optional[_Iterable[str]] = ..., once: bool = ...) -> None: ...

class WatchResponse(_message.Message):
    __slots__ = ("changes", "revision", "resume_token", "has_more")
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    HAS_MORE_FIELD_NUMBER: _ClassVar[int]
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    revision: int
    resume_token: str
    has_more: bool
    def __init__(self, changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., revision: _Optional[int] = ..., resume_token: _Optional[str] = ..., has_more: bool = ...) -> None: ...
