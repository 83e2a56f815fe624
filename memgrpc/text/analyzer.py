"""Turns text in any script into search terms.

Text is cut at white space into chunks. rules.py says what the terms of a chunk are, and the
compiled reader gives the same for the usual chunks, in a small part of the time.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import partial

from memgrpc.text import spellings
from memgrpc.text._reader import Marker, Reader
from memgrpc.text._words import WordTable, keys_of
from memgrpc.text.memos import Memo, memo_of, owned
from memgrpc.text.rules import FUNCTION_WORDS, Rules, Token, bare_words, fold

__all__ = ["FUNCTION_WORDS", "Analyzer", "Marker", "bare_words", "fold"]


class Analyzer:
    """Safe to share between threads. It remembers words only for their owner (see memos.py)."""

    def __init__(self, latin_stemmer: str = "english") -> None:
        self._new_reader = partial(Reader, Rules(latin_stemmer), WordTable())

    def reader(self) -> Reader:
        """The current owner's, so it must not be kept."""
        return owned(self._new_reader)

    def marker(self, terms: Collection[str]) -> Marker:
        """It uses the current owner's reader, so it must not be kept either."""
        return Marker(self.reader(), terms)

    @property
    def chunk_tokens(self) -> Memo[list[Token]]:
        return memo_of(self._tokens)

    def terms(self, text: str) -> list[str]:
        (terms,) = self.terms_of_each([text])
        return terms

    def terms_of_each(self, texts: Iterable[str]) -> Iterator[list[str]]:
        terms_of = self.reader().terms
        for text in texts:
            terms = terms_of(text)
            if not text.isascii():
                terms += map(fold, spellings.spaced_numbers(text))
            yield terms

    def keys_of_each(self, texts: list[str]) -> list[bytes]:
        """The same terms in the form that an index takes: eight bytes for each."""
        keys = self.reader().keys_of_each(texts)
        for at, text in enumerate(texts):
            if not text.isascii():
                keys[at] += keys_of(map(fold, spellings.spaced_numbers(text)))
        return keys

    def query_terms(self, text: str) -> list[str]:
        """The distinct terms to look for, in order."""
        return list(self.query_words(text))

    def query_words(self, text: str) -> dict[str, str]:
        """The same, each with how it was written, in lower case."""
        strong, weak = self.reader().words(text)
        if not text.isascii():
            strong |= {fold(number): number for number in spellings.spaced_numbers(text)}
        return strong or weak

    def stem(self, word: str) -> str:
        return self.reader().stem(word)

    def learn(self, words: Iterable[str]) -> bytes:
        """The keys of the stems of these common words, which it keeps for every owner.

        The words must not come from a caller, since others could then tell by their own speed
        which words that caller has used.
        """
        return keys_of(map(self.reader().note_common, words))

    def _tokens(self, chunk: str) -> list[Token]:
        return self.reader().tokens(chunk)
