from collections.abc import Iterable, Mapping
from typing import Any

HAS_DIGIT: int

class WordTable: ...

class Lexicon(WordTable):
    def __init__(self, words_by_flag: Mapping[Any, Iterable[str]]) -> None: ...
    def flags_in(self, lowered: str) -> int: ...
