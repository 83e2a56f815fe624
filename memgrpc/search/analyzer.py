"""Turns text in any script into search terms.

Text is cut at white space into chunks, and each distinct chunk is analysed once and remembered,
so most of the work is a dictionary lookup for each word.
"""

import threading
import unicodedata
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import regex
import Stemmer

from memgrpc.errors import invalid, quoted

T = TypeVar("T")

# Scripts that put no space between words, or (Hangul) join particles to them.
_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
    r"&&[\p{L}\p{M}\p{Nl}]]"
)
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_WORD = rf"{_LETTER}[{_LETTER}\p{{M}}\u00ad\u200c\u200d]*+"
_PIECES = regex.compile(
    rf"(?P<run>{_UNSPACED}[{_UNSPACED}\p{{M}}]*+)"
    rf"|{_WORD}(?:[-_./\\:@'’]++{_WORD})*+(?:(?<=[A-Za-z])(?:\+\+|#)(?!\w))?"
    r"|(?P<symbol>\p{Extended_Pictographic}|\p{Regional_Indicator}{2})",
    regex.V1,
)
# Within an identifier: a dotted number stays whole, and so does a negation such as "don't".
_WORDS = regex.compile(
    rf"[vV]?\d++(?:\.\d++)++|\p{{L}}+[nN]['’][tT]\b|{_WORD}(?:\+\+|#)?",
    regex.V1,
)
_SEGMENTS = regex.compile(r"[^/\\:@]+")
_HUMPS = regex.compile(r"\p{Lu}?[\p{Ll}\p{M}]+\d*|\p{Lu}+(?!\p{Ll})\d*")
_CAMEL_CASE = regex.compile(r"\p{Ll}\p{Lu}\p{Ll}")
_CLUSTERS = regex.compile(r"\X")
_HAN = regex.compile(r"\p{Han}")
# Marks that writers leave out at will. Those of other scripts are vowels, and so is that of й.
_OPTIONAL_MARKS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}])\p{Mn}+|(?<=\p{Cyrillic})[\u0300\u0301]|(?<=е)\u0308"
    r"|[\u064b-\u0652\u0670\u0640\u00ad\u200c\u200d\ufe00-\ufe0f]"
)
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "\\": "/"}
)
_SCRIPT_STEMMERS = {
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
    "ARMENIAN": "armenian",
}
_LONGEST_TERM = 200
_CACHED_CHUNKS, _LONGEST_CACHED = 50_000, 64

# English words that carry a question's grammar, not its subject. They are indexed, and are left
# out of a query that has other words.
FUNCTION_WORDS = frozenset(
    """a an the this that these those i me my mine we us our you your he him his she her hers it its
    they them their am is are was were be been being do does did doing have has had having would
    should could can shall might must what which who whom whose when where why how and or but if
    then than so as of at by for with about to from in on into there here any some such also very
    just s d m ll re ve""".split()  # noqa: SIM905
)


class Token(NamedTuple):
    term: str
    start: int
    end: int
    weak: bool = False  # a query uses it only if it has nothing better


class _Memo(dict[str, T]):
    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute

    def __missing__(self, chunk: str) -> T:
        value = self._compute(chunk)
        if len(chunk) <= _LONGEST_CACHED:
            if len(self) >= _CACHED_CHUNKS:
                self.clear()
            self[chunk] = value
        return value


class Analyzer:
    """Safe to share between threads."""

    def __init__(self, latin_stemmer: str = "english") -> None:
        choices = [*Stemmer.algorithms(), "none"]
        if latin_stemmer not in choices:
            raise invalid(
                "stemmer", f"is {quoted(latin_stemmer)}; choose from {', '.join(choices)}"
            )
        self._languages = dict(_SCRIPT_STEMMERS)
        if latin_stemmer != "none":
            self._languages["LATIN"] = latin_stemmer
        self._stemmers = threading.local()  # a Snowball stemmer has state
        self.chunk_tokens = _Memo(lambda chunk: tuple(self._analyse(chunk)))
        self.chunk_terms = _Memo(lambda chunk: tuple(t.term for t in self._analyse(chunk)))

    def terms(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self.chunk_terms.__getitem__, text.split())))

    def query_terms(self, text: str) -> list[str]:
        """The distinct terms to look for, in order."""
        tokens = [token for chunk in text.split() for token in self.chunk_tokens[chunk]]
        strong = [token for token in tokens if not token.weak]
        return list(dict.fromkeys(token.term for token in strong or tokens))

    def forget(self) -> None:
        self.chunk_tokens.clear()
        self.chunk_terms.clear()

    def _analyse(self, chunk: str) -> Iterator[Token]:
        word = chunk.rstrip(".,;:!?)")
        if word.isascii() and word.isalpha() and word[1:].islower():  # most chunks, and quick
            yield self._word(word, 0, len(word))
            return
        for piece in _PIECES.finditer(chunk):
            if piece.lastgroup == "run":
                yield from _overlapping_pairs(chunk, *piece.span())
            elif piece.lastgroup == "symbol":
                yield Token(piece[0], *piece.span())
            else:
                yield from self._identifier(chunk, *piece.span())

    def _identifier(self, chunk: str, start: int, end: int) -> Iterator[Token]:
        """Its words and, if it has several, the whole and each step of a path, unstemmed."""
        words = list(_WORDS.finditer(chunk, start, end))
        for word in words:
            yield self._word(word[0], *word.span())
            if _CAMEL_CASE.search(word[0]):
                for hump in _HUMPS.finditer(chunk, *word.span()):
                    yield self._word(hump[0], *hump.span())
        whole = chunk[start:end].removesuffix("'s").removesuffix("’s")
        if len(words) > 1 and not {"'", "’"} & set(whole):
            end = start + len(whole)
            if whole.replace("-", "").isalpha():  # "e-mail" is also written "email"
                yield self._word(whole.replace("-", ""), start, end)._replace(weak=False)
                return
            spans = [(start, end), *(s.span() for s in _SEGMENTS.finditer(chunk, start, end))]
            single_words = {word.span() for word in words}
            for first, last in dict.fromkeys(spans):
                if (first, last) not in single_words and last - first <= _LONGEST_TERM:
                    yield Token(fold(chunk[first:last]), first, last)

    def _word(self, word: str, start: int, end: int) -> Token:
        folded = fold(word[:_LONGEST_TERM]).replace("'", "")
        if "." in folded:
            return Token(folded.removeprefix("v"), start, end)
        acronym = len(word) > 1 and word.isupper()
        return Token(self._stem(folded), start, end, folded in FUNCTION_WORDS and not acronym)

    def _stem(self, word: str) -> str:
        script = "LATIN" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]
        language = self._languages.get(script)
        if language is None:
            return word
        stemmer = getattr(self._stemmers, language, None)
        if stemmer is None:
            stemmer = Stemmer.Stemmer(language, 0)
            setattr(self._stemmers, language, stemmer)
        return str(stemmer.stemWord(word)) or word


def fold(text: str) -> str:
    """Removes the differences of case, width and optional marks."""
    if text.isascii():
        return text.lower().replace("\\", "/")
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
    bare = _OPTIONAL_MARKS.sub("", decomposed).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", bare)


def _overlapping_pairs(chunk: str, start: int, end: int) -> Iterator[Token]:
    """Each character, with its marks, and each pair: this finds any word with no dictionary."""
    singles = [Token(fold(c[0]), *c.span()) for c in _CLUSTERS.finditer(chunk, start, end)]
    for single in singles:
        # An ideograph means something alone; a letter of a longer run does not.
        yield single._replace(weak=len(singles) > 1 and not _HAN.match(single.term))
    for first, second in pairwise(singles):
        yield Token(first.term + second.term, first.start, second.end)
