from collections.abc import Sequence
from typing import Generic, TypeVar

from memgrpc.api import Proto
from memgrpc.search._ranking import Ranked
from memgrpc.search.schema import Schema
from memgrpc.v1.search_pb2 import Match, SearchInfo

_K = TypeVar("_K", bound=Schema)

class Hit(Generic[_K]):
    kind: _K
    before: Sequence[Proto]
    after: Sequence[Proto]
    source: int
    passage_start: int

    def __init__(
        self,
        kind: _K,
        record: Proto | bytes,
        match: Match | bytes,
        source: int = 0,
        passage_start: int = 0,
    ) -> None: ...
    @property
    def record(self) -> Proto: ...
    @property
    def match(self) -> Match: ...

def encode_reply(hits: list[Hit[_K]], info: SearchInfo, numbers: tuple[int, ...]) -> bytes: ...
def encode_match(ranked: Ranked, snippet_parts: list[str]) -> bytes: ...
