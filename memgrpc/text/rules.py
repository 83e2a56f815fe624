"""What the terms of a chunk of text are, in any script. A chunk holds no white space.

csrc/text repeats these rules for the usual chunks of ASCII, and is tested against them.
"""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from typing import TypeAlias

import regex
import Stemmer

from memgrpc.errors import invalid, quoted
from memgrpc.text import spellings
from memgrpc.text.memos import memo_of
from memgrpc.text.scanning import normalized, pieces

# Scripts that put no space between words, or (Hangul) join particles to them.
_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
    r"&&[\p{L}\p{M}\p{Nl}]]"
)
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_WORD = rf"{_LETTER}[{_LETTER}\p{{M}}\u00ad\u200c\u200d]*+"


def _identifiers(word: str) -> str:
    language = r"(?<=[A-Za-z])(?:\+\+[0-9]*+|#|(?<=\b[CFcf])#[0-9]++)"
    return rf"{word}(?:[-_./\\:@'’]++{word})*+(?:{language}(?!_|{word}))?"


def _words(word: str, letter: str) -> str:
    """Within an identifier: a dotted number stays whole, and so does a negation such as "don't"."""
    return (
        rf"[vV]?\d++(?:\.\d++)++|{letter}++(?=\d++\.\d)|{letter}+[nN]['’][tT]\b|{word}(?:\+\+|#)?"
    )


_PIECES = regex.compile(
    rf"(?P<run>{_UNSPACED}[{_UNSPACED}\p{{M}}]*+)|{_identifiers(_WORD)}"
    r"|(?P<symbol>\p{Extended_Pictographic}|\p{Regional_Indicator}{2})",
    regex.V1,
)
_WORDS = regex.compile(_words(_WORD, r"[\p{L}\p{M}]"), regex.V1)
# The same for ASCII, where the standard library's engine is several times as fast.
_ASCII_PIECES = re.compile(_identifiers("[A-Za-z0-9]++"))
_ASCII_WORDS = re.compile(_words("[A-Za-z0-9]++", "[A-Za-z]"))
_BARE_WORDS = regex.compile(
    rf"{_UNSPACED}\p{{M}}*+|{_LETTER}[{_LETTER}\p{{M}}]*+(?:\+\+|#\B)?|\p{{Extended_Pictographic}}",
    regex.V1,
)
_ASCII_BARE_WORDS = re.compile(r"[a-z0-9]++(?:\+\+|#\B)?")
_HYPHEN_BY_NUMBER = re.compile(r"(?<=[^\W\d])-(?=\d)|(?<=\d)-(?=[^\W\d])")
_OTHER_DIGITS = re.compile(r"[^\D0-9]")
_SEGMENTS = re.compile(r"[^/\\:@]+")
# A letter comes with its marks, so that composed and decomposed text are cut alike.
_UPPER, _LOWER = r"(?:\p{Lu}\p{M}*+)", r"(?:\p{Ll}\p{M}*+)"
_HUMPS = regex.compile(rf"{_UPPER}?{_LOWER}+\d*|{_UPPER}+(?!\p{{Ll}})\d*")
_CAMEL_CASE = regex.compile(rf"\p{{L}}\p{{M}}*+{_UPPER}{_LOWER}{{2}}|{_LOWER}{_UPPER}{_LOWER}")
_CLUSTERS = regex.compile(r"\X")
_HAN = regex.compile(r"\p{Han}")
# Marks that writers leave out at will. Those of other scripts are vowels, and so is that of й.
_OPTIONAL_MARKS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}])\p{Mn}+|(?<=\p{Cyrillic})[\u0300\u0301]|(?<=е)\u0308"
    r"|[\u064b-\u0652\u0670\u0640\u034f\u00ad\u200c\u200d\ufe00-\ufe0f]"
)
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "\\": "/"}
    | {"ð": "d", "þ": "th", "ħ": "h", "ʼ": "'", "ʻ": "'"}
    # Persian and Urdu keyboards have their own forms of Arabic letters.
    | {"ک": "ك", "ی": "ي", "ى": "ي", "ہ": "ه", "ە": "ه", "ٱ": "ا"}
)
_PLAIN_PUNCTUATION = str.maketrans("\u2010\u2011\u066b\u066c", "--.,")
_SCRIPT_STEMMERS = {
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
    "ARMENIAN": "armenian",
}
# Common punctuation that these rules treat just as they do some ASCII character.
ASCII_STAND_INS = {"’": "'", "\u2010": "-", "\u2011": "-"} | dict.fromkeys(
    "‘“”„«»–—−…·•°±×≤≥→€£¿¡", "~"
)
_LONGEST_TERM = 200

# English words that carry a question's grammar, not its subject. They are indexed, and are left
# out of a query that has other words.
FUNCTION_WORDS = frozenset(
    """a an the this that these those i me my mine we us our you your he him his she her hers it its
    they them their am is are was were be been being do does did doing have has had having would
    should could can shall might must what which who whom whose when where why how and or but if
    then than so as of at by for with about to from in on into there here any some such also very
    just s d m ll re ve""".split()  # noqa: SIM905
)


# A term, its start and end, and whether it is weak: a query uses it only if it has nothing better.
Token: TypeAlias = tuple[str, int, int, bool]


class _Stemmers(threading.local):
    """Each thread has its own, since a Snowball stemmer has state."""

    def __init__(self, latin: str) -> None:
        self.latin: Callable[[str], str] = str if latin == "none" else _stemmer(latin)
        self.by_script = {"LATIN": self.latin}


def _stemmer(language: str) -> Callable[[str], str]:
    stem: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    return stem


class Rules:
    """Safe to share between threads."""

    def __init__(self, latin_stemmer: str = "english") -> None:
        choices = [*Stemmer.algorithms(), "none"]
        if latin_stemmer not in choices:
            raise invalid(
                "stemmer", f"is {quoted(latin_stemmer)}; choose from {', '.join(choices)}"
            )
        self.stemmers = _Stemmers(latin_stemmer)
        # Whether a stem is known to begin as its word does: in two letters if it has them, unless
        # the word's second is a y.
        self.keeps_openings = latin_stemmer in ("english", "none")
        # A word of letters and digits that ends in one of these is known to be its own stem.
        self.kept_endings = "abfhjkopquvwxz0123456789" if latin_stemmer == "english" else ""

    def tokens(self, chunk: str) -> list[Token]:
        if not chunk.isascii():
            chunk = chunk.translate(_PLAIN_PUNCTUATION)
        hidden = spellings.hidden_spans(chunk)
        return self._tokens_around(chunk, hidden) if hidden else self._tokens_of_visible(chunk)

    def _tokens_around(self, chunk: str, hidden: list[tuple[int, int]]) -> list[Token]:
        """What cannot be seen may be within a word or between two, so it is read both ways."""
        edges = [0, *chain.from_iterable(hidden), len(chunk)]
        shown = [(at, stop) for at, stop in zip(edges[::2], edges[1::2], strict=True) if at < stop]
        found = [
            (term, at + first, at + last, weak)
            for at, stop in shown
            for term, first, last, weak in self._tokens_of_visible(chunk[at:stop])
        ]
        if len(shown) > 1:
            places = [place for at, stop in shown for place in range(at, stop)]
            joined = self._tokens_of_visible("".join([chunk[at:stop] for at, stop in shown]))
            found += [(t, places[first], places[last - 1] + 1, w) for t, first, last, w in joined]
        return list(dict.fromkeys(found))

    def _tokens_of_visible(self, chunk: str) -> list[Token]:
        cutter, words = (_ASCII_PIECES, _ASCII_WORDS) if chunk.isascii() else (_PIECES, _WORDS)
        found: list[Token] = []
        word_tokens = memo_of(self._tokens_of_word)
        for piece in cutter.finditer(chunk):
            start, end = piece.span()
            if piece.lastgroup == "run":
                found += _overlapping_pairs(chunk, start, end)
            elif piece.lastgroup == "symbol":
                found.append((piece[0], start, end, False))
            else:
                spans = [word.span() for word in words.finditer(chunk, start, end)]
                for at, stop in spans:
                    for term, first, last, weak in word_tokens[chunk[at:stop]]:
                        found.append((term, at + first, at + last, weak))
                if len(spans) > 1:
                    found += self._wholes(chunk, start, end, spans)
        return _with_whole_numbers(chunk, found)

    def _wholes(
        self, chunk: str, start: int, end: int, words: list[tuple[int, int]]
    ) -> list[Token]:
        """An identifier of several words is also a term as a whole, as is each step of a path."""
        whole = chunk[start:end].removesuffix("'s").removesuffix("’s")
        end = start + len(whole)
        if "'" in whole or "’" in whole or (start, end) in words:
            return []
        joined = normalized("NFC", whole.replace("-", ""))
        if joined.isalpha():  # "e-mail" is also written "email"
            return [(self._tokens_of_word(joined)[0][0], start, end, False)]
        spans = {(start, end), *(step.span() for step in _SEGMENTS.finditer(chunk, start, end))}
        found = []
        for first, last in sorted(spans.difference(words)):
            if last - first <= _LONGEST_TERM:
                term = _HYPHEN_BY_NUMBER.sub("", fold(chunk[first:last]))  # "GPT-4" is also "gpt4"
                found.append((self.stem(term) if term.isalnum() else term, first, last, False))
        return found

    def _tokens_of_word(self, word: str) -> list[Token]:
        """The word, its parts if it has humps or digits, and its shorter forms."""
        is_plain = word.isdigit() or (word.isalpha() and word[1:].islower())
        if is_plain and word.isascii():  # as most words are
            folded = word[:_LONGEST_TERM].lower()
            return [(self.stem(folded), 0, len(word), folded in FUNCTION_WORDS)]
        spans = [(0, len(word))]
        if not word[1:].islower() and _CAMEL_CASE.search(word):
            spans += [hump.span() for hump in _HUMPS.finditer(word)]
        whole = fold(word[:_LONGEST_TERM])
        prefixes = spellings.hash_prefixes(whole)
        if not (prefixes or word.isalpha() or "." in word):
            runs = [run for span in spans for run in spellings.letters_and_digits(word, *span)]
            spans = list(dict.fromkeys(spans + runs))
        found = []
        for start, end in spans:
            part = word[start:end]
            folded = (whole if part == word else fold(part[:_LONGEST_TERM])).replace("'", "")
            term = folded.removeprefix("v") if "." in folded else self.stem(folded)
            is_acronym = len(part) > 1 and part.isupper()
            found.append((term, start, end, folded in FUNCTION_WORDS and not is_acronym))
        found += [(self.stem(prefix), 0, len(word), False) for prefix in prefixes]
        if "." in word:  # weak, since a query for 3.5.6 does not ask for 3.5.7
            found += [(series, 0, len(word), True) for series in spellings.version_prefixes(whole)]
        elif not word.isascii():
            bare = {self.stem(rest): len(rest) < 3 for rest in spellings.without_proclitics(whole)}
            found += [(t, 0, len(word), weak) for t, weak in bare.items() if t != found[0][0]]
        return found

    def stem(self, word: str) -> str:
        script = "LATIN" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]
        stemmers = self.stemmers.by_script
        if script not in stemmers:
            if script not in _SCRIPT_STEMMERS:
                return word
            stemmers[script] = _stemmer(_SCRIPT_STEMMERS[script])
        return stemmers[script](word) or word


def fold(text: str) -> str:
    """Removes the differences of case, width, optional marks and the script of digits."""
    if text.isascii():
        return text.lower().replace("\\", "/")
    decomposed = normalized("NFKD", normalized("NFKC", text).casefold())
    bare = _OPTIONAL_MARKS.sub("", decomposed).translate(_PLAIN_LETTERS)
    return normalized("NFC", _OTHER_DIGITS.sub(lambda digit: str(int(digit[0])), bare))


def bare_words(text: str) -> str:
    """The folded words, unstemmed, each between spaces: the form in which phrases are compared."""
    words: list[str] = []
    for piece in pieces(text):
        folded = fold(spellings.visible(piece))
        words += (_ASCII_BARE_WORDS if folded.isascii() else _BARE_WORDS).findall(folded)
    return f" {' '.join(words)} "


def _with_whole_numbers(chunk: str, tokens: list[Token]) -> list[Token]:
    """Adds "17412" for "17,412". The groups stay as weak terms, since "100,200" may be a list."""
    numbers: list[Token] = []
    grouped: set[int] = set()
    for digits, fraction, start, end, is_sure in spellings.grouped_numbers(chunk):
        numbers.append((fold(digits + fraction), start, end, False))
        if fraction:
            numbers.append((fold(digits), start, end, False))
        if is_sure:
            grouped.update(range(start, end))
    if not numbers:
        return tokens
    return [(t, at, stop, w or {at, stop - 1} <= grouped) for t, at, stop, w in tokens] + numbers


def _overlapping_pairs(chunk: str, start: int, end: int) -> Iterator[Token]:
    """Each character, with its marks, and each pair: this finds any word with no dictionary."""
    singles = [(fold(c[0]), *c.span()) for c in _CLUSTERS.finditer(chunk, start, end)]
    for term, first, last in singles:
        # An ideograph means something alone; a letter of a longer run does not.
        yield term, first, last, len(singles) > 1 and not _HAN.match(term)
    for (one, first, _), (other, _, last) in pairwise(singles):
        yield one + other, first, last, False
    # A Korean word of one syllable has no pair. This term tells it from a longer word's syllable.
    term, first, last = singles[0]
    if "가" <= term <= "힣" and term not in spellings.KOREAN_PARTICLES:
        rest = "".join([single[0] for single in singles[1:]])
        if not rest or rest in spellings.KOREAN_PARTICLES:
            yield f"{term}-", first, last, False
