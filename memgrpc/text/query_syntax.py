"""Reads `"exact phrase"` and `-word` in a query.

A query is often a turn of a chat, whose quotes and dashes are only punctuation. So they restrict
a search only where the query is written as for a search box, and in doubt they do not.
"""

import re
from typing import NamedTuple

from memgrpc.text.analyzer import FUNCTION_WORDS, bare_words

_MOST_KEYWORDS = 6  # besides the operators; more are a sentence, in whatever language
_MOST_OPERATORS = 32  # more are a pasted text
# A quote after a digit is an inch, and one beside a space on its inner side is a stray.
_OPERATOR = re.compile(
    r"(?P<minus>(?<!\S)-)?(?<![A-Za-z0-9])"
    r'["“„«「](?P<phrase>[^\s"“”„«»「」][^"“”„«»「」]*+)(?<!\s)["”“»」](?![A-Za-z0-9])'
    r"|(?<!\S)-(?P<word>[^\W\d_]\S*+)"
)
_OPENING = re.compile(r'["“„«「-](?<!\S-)')  # of any operator; far quicker to look for
_COMMAND = re.compile(r"(?<!\S)(?:--[A-Za-z]|-[A-Za-z]{1,2}(?!\S)|[|<>$]\s|&&)|`")
_NOT_A_WORD = re.compile(r"""[=,;!?()\[\]{}"*]|[-.:'’]$""")


class Syntax(NamedTuple):
    phrases: tuple[str, ...] = ()
    requires_phrases: bool = False  # or else they are only favoured
    excluded_words: tuple[str, ...] = ()
    excluded_phrases: tuple[str, ...] = ()

    @property
    def narrows(self) -> bool:
        return self.requires_phrases or bool(self.excluded_words or self.excluded_phrases)


_PLAIN = Syntax()


def read(query: str) -> tuple[str, Syntax]:
    """The query without what it excludes, and what its operators ask."""
    if not _OPENING.search(query):
        return query, _PLAIN
    found = [each for each in _OPERATOR.finditer(query) if _says_something(each)]
    if not 0 < len(found) <= _MOST_OPERATORS:
        return query, _PLAIN
    is_keywords = all(_stands_alone(each) for each in found) and _is_keywords(query, found)
    minuses = [each for each in found if each["minus"] or each["word"]]
    if "\n" in query.strip() or _COMMAND.search(query):
        minuses = []
    elif not is_keywords:
        minuses = _after_the_sentence(query, minuses)
    text = _without(query, minuses)
    if minuses and bare_words(text).isspace():  # there would be nothing to search for
        text, minuses = query, []
    phrases = [each["phrase"] for each in found if each["phrase"] and not each["minus"]]
    if not is_keywords:  # one word has no order to favour
        phrases = [phrase for phrase in phrases if len(bare_words(phrase).split()) > 1]
    return text, Syntax(
        tuple(dict.fromkeys(phrases)),
        is_keywords and bool(phrases),
        tuple(each["word"] for each in minuses if each["word"]),
        tuple(each["phrase"] for each in minuses if each["phrase"]),
    )


def _says_something(operator: re.Match[str]) -> bool:
    if operator["word"]:
        return not _NOT_A_WORD.search(operator["word"])
    return not bare_words(operator["phrase"]).isspace()


def _stands_alone(operator: re.Match[str]) -> bool:
    query, (start, end) = operator.string, operator.span()
    return not (query[max(start - 1, 0) : start] + query[end : end + 1]).strip()


def _is_keywords(query: str, operators: list[re.Match[str]]) -> bool:
    words = _without(query, operators).split()
    return (
        len(words) <= _MOST_KEYWORDS
        and "\n" not in query.strip()
        and not any(_is_of_a_sentence(word) for word in words)
    )


def _is_of_a_sentence(word: str) -> bool:
    word = word.lower().replace("’", "'")
    return (
        word.partition("'")[0] in FUNCTION_WORDS
        or word.endswith(("n't", "-", "。", "？", "！", "؟"))
        or bool(_NOT_A_WORD.search(word))
    )


def _after_the_sentence(query: str, minuses: list[re.Match[str]]) -> list[re.Match[str]]:
    """Those that end the query. A capital is more likely a signature: "See you! -Ana"."""
    last: list[re.Match[str]] = []
    end = len(query)
    for each in reversed(minuses):
        if query[each.end() : end].strip() or (each["word"] or "").istitle():
            break
        last.insert(0, each)
        end = each.start()
    return last


def _without(query: str, operators: list[re.Match[str]]) -> str:
    if not operators:
        return query
    starts = [0, *(each.end() for each in operators)]
    ends = [*(each.start() for each in operators), len(query)]
    parts = (query[start:end].strip() for start, end in zip(starts, ends, strict=True))
    return " ".join(filter(None, parts))
