"""Finds the sentences that are about something else than their passage, whose vector loses them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from memgrpc.models.passages import SENTENCE_ENDS
from memgrpc.pacing import checkpoint

Topics: TypeAlias = Callable[[list[str]], NDArray[np.float32] | None]

SHORT_TEXT = 300  # characters, up to which a text's own vector serves all its sentences
_MOST_IN_A_PASSAGE = 2
# Below these, a sentence strays. bench/quality/sentences.py shows what they find and cost.
_TOPIC_COSINE, _SHARED_TERMS = 0.33, 0.17
_FEWEST_WORDS, _LEAST_LETTERS = 5, 0.65
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # each such character counts as a word
_WORDS = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_TERMS = re.compile(rf"([{_UNSPACED}])|([^\W{_UNSPACED}]{{4,5}})[^\W{_UNSPACED}]*")  # crude stems


def stray_sentences(text: str, starts: Sequence[int], topics: Topics) -> list[tuple[int, int]]:
    """Their spans, in order, given where the text's passages start."""
    if len(text) <= SHORT_TEXT:
        return []
    passages = pairwise([*sorted(set(starts)), len(text)])
    return sorted(span for start, end in passages for span in _strays(text, start, end, topics))


def _strays(text: str, start: int, end: int, topics: Topics) -> list[tuple[int, int]]:
    checkpoint()
    spans = list(_sentences(text, start, end))
    if len(spans) < 2:
        return []
    sentences = [text[first:last] for first, last in spans]
    vectors = topics(sentences)
    if vectors is None:
        belonging = _shared_terms(sentences) / _SHARED_TERMS
    else:
        belonging = _cosines_with_the_rest(vectors) / _TOPIC_COSINE
    strays = [
        spans[at]
        for at in np.argsort(belonging, kind="stable")
        # A sentence that is half of its passage is not lost in it.
        if belonging[at] < 1 and 2 * len(sentences[at]) < end - start and _is_prose(sentences[at])
    ]
    return strays[:_MOST_IN_A_PASSAGE]


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for gap in SENTENCE_ENDS.finditer(text, start, end):
        stop = gap.start() + (not gap[0].startswith("\n"))  # its full stop belongs to it
        if stop > start:
            yield start, stop
        start = gap.end()
    if start < end:
        yield start, end


def _is_prose(sentence: str) -> bool:
    """Not a greeting, a heading or a line of code, which stray without saying anything."""
    words = _WORDS.findall(sentence)
    return (
        len(words) >= _FEWEST_WORDS
        and sum(map(len, words)) > _LEAST_LETTERS * len(sentence)
        and not sentence.startswith("#")
        and not sentence.rstrip("* ").endswith(":")
    )


def _cosines_with_the_rest(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """1 for a sentence of which the model knows no word."""
    rests = vectors.sum(axis=0) - vectors
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(rests, axis=1)
    products = (vectors * rests).sum(axis=1)
    cosines: NDArray[np.float32] = np.ones_like(lengths)
    np.divide(products, lengths, out=cosines, where=lengths > 0)
    return cosines


def _shared_terms(sentences: list[str]) -> NDArray[np.float32]:
    """The share of each one's terms that another has too, drawn to a half if it has few."""
    terms = [set(_TERMS.findall(sentence.lower())) for sentence in sentences]
    counts = Counter(term for own in terms for term in own)
    shares = [(sum(counts[term] > 1 for term in own) + 0.5) / (len(own) + 1) for own in terms]
    return np.array(shares, np.float32)
