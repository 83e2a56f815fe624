from google.protobuf import timestamp_pb2 as _timestamp_pb2
from memgrpc.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SearchMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SEARCH_MODE_UNSPECIFIED: _ClassVar[SearchMode]
    SEARCH_MODE_HYBRID: _ClassVar[SearchMode]
    SEARCH_MODE_KEYWORD: _ClassVar[SearchMode]
    SEARCH_MODE_SEMANTIC: _ClassVar[SearchMode]

class Signal(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SIGNAL_UNSPECIFIED: _ClassVar[Signal]
    SIGNAL_ALL: _ClassVar[Signal]
    SIGNAL_MARGIN: _ClassVar[Signal]
    SIGNAL_NEIGHBOURS: _ClassVar[Signal]
    SIGNAL_CONVERSATION: _ClassVar[Signal]
    SIGNAL_BURSTS: _ClassVar[Signal]
    SIGNAL_LENGTH: _ClassVar[Signal]
    SIGNAL_SPEAKER: _ClassVar[Signal]
    SIGNAL_TIME: _ClassVar[Signal]
    SIGNAL_MENTIONED_DATES: _ClassVar[Signal]
    SIGNAL_RECENCY: _ClassVar[Signal]
    SIGNAL_READABILITY: _ClassVar[Signal]
SEARCH_MODE_UNSPECIFIED: SearchMode
SEARCH_MODE_HYBRID: SearchMode
SEARCH_MODE_KEYWORD: SearchMode
SEARCH_MODE_SEMANTIC: SearchMode
SIGNAL_UNSPECIFIED: Signal
SIGNAL_ALL: Signal
SIGNAL_MARGIN: Signal
SIGNAL_NEIGHBOURS: Signal
SIGNAL_CONVERSATION: Signal
SIGNAL_BURSTS: Signal
SIGNAL_LENGTH: Signal
SIGNAL_SPEAKER: Signal
SIGNAL_TIME: Signal
SIGNAL_MENTIONED_DATES: Signal
SIGNAL_RECENCY: Signal
SIGNAL_READABILITY: Signal

class Query(_message.Message):
    __slots__ = ("text", "mode", "limit", "filter", "min_similarity", "vector", "fusion", "further_scopes", "rerank", "reference_time", "time_zone", "disabled_signals", "time_stages", "history", "disabled_signal_names")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    MIN_SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    FUSION_FIELD_NUMBER: _ClassVar[int]
    FURTHER_SCOPES_FIELD_NUMBER: _ClassVar[int]
    RERANK_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_TIME_FIELD_NUMBER: _ClassVar[int]
    TIME_ZONE_FIELD_NUMBER: _ClassVar[int]
    DISABLED_SIGNALS_FIELD_NUMBER: _ClassVar[int]
    TIME_STAGES_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    DISABLED_SIGNAL_NAMES_FIELD_NUMBER: _ClassVar[int]
    text: str
    mode: SearchMode
    limit: int
    filter: _common_pb2.Filter
    min_similarity: float
    vector: _containers.RepeatedScalarFieldContainer[float]
    fusion: Fusion
    further_scopes: _containers.RepeatedCompositeFieldContainer[_common_pb2.Scope]
    rerank: bool
    reference_time: _timestamp_pb2.Timestamp
    time_zone: str
    disabled_signals: _containers.RepeatedScalarFieldContainer[Signal]
    time_stages: bool
    history: _containers.RepeatedScalarFieldContainer[str]
    disabled_signal_names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, text: _Optional[str] = ..., mode: _Optional[_Union[SearchMode, str]] = ..., limit: _Optional[int] = ..., filter: _Optional[_Union[_common_pb2.Filter, _Mapping]] = ..., min_similarity: _Optional[float] = ..., vector: _Optional[_Iterable[float]] = ..., fusion: _Optional[_Union[Fusion, _Mapping]] = ..., further_scopes: _Optional[_Iterable[_Union[_common_pb2.Scope, _Mapping]]] = ..., rerank: bool = ..., reference_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., time_zone: _Optional[str] = ..., disabled_signals: _Optional[_Iterable[_Union[Signal, str]]] = ..., time_stages: bool = ..., history: _Optional[_Iterable[str]] = ..., disabled_signal_names: _Optional[_Iterable[str]] = ...) -> None: ...

class Fusion(_message.Message):
    __slots__ = ("k", "keyword_weight", "semantic_weight")
    K_FIELD_NUMBER: _ClassVar[int]
    KEYWORD_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    SEMANTIC_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    k: float
    keyword_weight: float
    semantic_weight: float
    def __init__(self, k: _Optional[float] = ..., keyword_weight: _Optional[float] = ..., semantic_weight: _Optional[float] = ...) -> None: ...

class Match(_message.Message):
    __slots__ = ("score", "similarity", "keyword_rank", "keyword_score", "semantic_rank", "snippet", "snippet_parts", "scope_index", "rerank_score", "signals")
    class SignalsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    SCORE_FIELD_NUMBER: _ClassVar[int]
    SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    KEYWORD_RANK_FIELD_NUMBER: _ClassVar[int]
    KEYWORD_SCORE_FIELD_NUMBER: _ClassVar[int]
    SEMANTIC_RANK_FIELD_NUMBER: _ClassVar[int]
    SNIPPET_FIELD_NUMBER: _ClassVar[int]
    SNIPPET_PARTS_FIELD_NUMBER: _ClassVar[int]
    SCOPE_INDEX_FIELD_NUMBER: _ClassVar[int]
    RERANK_SCORE_FIELD_NUMBER: _ClassVar[int]
    SIGNALS_FIELD_NUMBER: _ClassVar[int]
    score: float
    similarity: float
    keyword_rank: int
    keyword_score: float
    semantic_rank: int
    snippet: str
    snippet_parts: _containers.RepeatedScalarFieldContainer[str]
    scope_index: int
    rerank_score: float
    signals: _containers.ScalarMap[str, float]
    def __init__(self, score: _Optional[float] = ..., similarity: _Optional[float] = ..., keyword_rank: _Optional[int] = ..., keyword_score: _Optional[float] = ..., semantic_rank: _Optional[int] = ..., snippet: _Optional[str] = ..., snippet_parts: _Optional[_Iterable[str]] = ..., scope_index: _Optional[int] = ..., rerank_score: _Optional[float] = ..., signals: _Optional[_Mapping[str, float]] = ...) -> None: ...

class SearchInfo(_message.Message):
    __slots__ = ("keyword_only", "warnings", "stages")
    KEYWORD_ONLY_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    STAGES_FIELD_NUMBER: _ClassVar[int]
    keyword_only: bool
    warnings: _containers.RepeatedScalarFieldContainer[str]
    stages: _containers.RepeatedCompositeFieldContainer[Stage]
    def __init__(self, keyword_only: bool = ..., warnings: _Optional[_Iterable[str]] = ..., stages: _Optional[_Iterable[_Union[Stage, _Mapping]]] = ...) -> None: ...

class Stage(_message.Message):
    __slots__ = ("name", "milliseconds")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MILLISECONDS_FIELD_NUMBER: _ClassVar[int]
    name: str
    milliseconds: float
    def __init__(self, name: _Optional[str] = ..., milliseconds: _Optional[float] = ...) -> None: ...
