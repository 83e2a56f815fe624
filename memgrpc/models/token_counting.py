"""Counts tokens for a prompt's budget. No counter is the LLM's own unless it is set to be."""

import re
import threading
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from memgrpc.errors import FailedPrecondition
from memgrpc.models.encoder import Encoder
from memgrpc.models.files import ModelError, ModelFiles
from memgrpc.text.scanning import pieces

if TYPE_CHECKING:
    from memgrpc.models.tokenizer import Tokenizer

_PIECES = re.compile(r"[A-Z]?[a-z]{1,4}|[0-9]{1,2}|[^ ]")


class Counter(NamedTuple):
    name: str
    count: Callable[[str], int]


def estimate(text: str) -> int:
    """Errs high: four letters or two digits a token, and a token for every two other bytes."""
    count = sum(len(_PIECES.findall(piece)) for piece in pieces(text))
    return count + (len(text.encode()) - len(text)) // 2


def _by_tokenizer(tokenizer: "Tokenizer", text: str) -> int:
    """What a tokenizer does not know it folds into one token or drops; that counts by its bytes."""
    unknown = tokenizer.unknown
    if unknown is None:  # one that works on bytes knows everything
        return len(tokenizer.ids(text))
    plain, unusual = text, list[str]()
    if not (text.isascii() and text.replace("\n", "").isprintable()):
        # Only the unusual words are counted one by one, which is many times slower.
        usual: list[str] = []
        for word in text.split():
            (usual if word.isascii() and word.isprintable() else unusual).append(word)
        plain = " ".join(usual)
    ids = tokenizer.ids(plain)
    if unknown in ids:
        ids, unusual = [], text.split()
    total = len(ids) + text.count("\n")
    for word in unusual:
        ids, size = tokenizer.ids(word), len(word.encode())
        if unknown in ids or not word.isprintable():
            total += size
        else:
            marks = sum(unicodedata.category(character) == "Mn" for character in word)
            total += max(len(ids) + marks, 1)
    return total


class Counters:
    """Gives the counter that the token_counter setting names."""

    def __init__(self, setting: str, embedder: str) -> None:
        self._setting, self._embedder = setting, embedder
        self._loading = threading.Lock()
        self._loaded: Counter | None = None

    def current(self, encoder: Encoder | None) -> Counter:
        if self._setting == "bytes":
            return Counter("bytes", lambda text: len(text.encode()))
        if self._setting not in ("embedder", "estimate"):
            with self._loading:
                self._loaded = self._loaded or self._load()
                return self._loaded
        tokenizer = getattr(encoder, "tokenizer", None)
        if self._setting == "embedder" and tokenizer:
            return Counter(self._embedder, partial(_by_tokenizer, tokenizer))
        return Counter("estimate", estimate)

    def _load(self) -> Counter:
        from memgrpc.models.tokenizer import Tokenizer

        try:
            tokenizer = Tokenizer(ModelFiles(self._setting).require("tokenizer.json"))
        except ModelError as error:
            raise FailedPrecondition(f"token_counter cannot be loaded: {error}") from None
        return Counter(self._setting, partial(_by_tokenizer, tokenizer))
