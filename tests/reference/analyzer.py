"""The slow twin of memgrpc/text/analyzer.py: every chunk goes through the rules in Python."""

import re

from memgrpc.text import spellings
from memgrpc.text.rules import Rules, Token, fold


class Analyzer:
    def __init__(self, latin_stemmer: str = "english") -> None:
        self._rules = Rules(latin_stemmer)

    def tokens(self, text: str) -> list[Token]:
        return [
            (term, chunk.start() + start, chunk.start() + end, is_weak)
            for chunk in re.finditer(r"\S+", text)
            for term, start, end, is_weak in self._rules.tokens(chunk[0])
        ]

    def terms(self, text: str) -> list[str]:
        return [term for term, *_ in self.tokens(text)] + [
            *map(fold, spellings.spaced_numbers(text))
        ]

    def query_words(self, text: str) -> dict[str, str]:
        strong, weak = dict[str, str](), dict[str, str]()
        for term, start, end, is_weak in self.tokens(text):
            (weak if is_weak else strong)[term] = text[start:end].lower()
        strong |= {fold(number): number for number in spellings.spaced_numbers(text)}
        return strong or weak
