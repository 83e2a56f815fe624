"""The words that lie nearest to a word in an embedder's input table. Finding them runs no model."""

import os
import struct
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memgrpc.models.files import cache_file
from memgrpc.models.onnx_file import OnnxFile

_NEAREST = 12
_ROWS_AT_ONCE = 256
_WORD_BYTES = 18
_ROW = struct.Struct(f"<{_WORD_BYTES}x{_NEAREST}I{_NEAREST}e")  # of the table, without its word


class RelatedWords:
    """Comparing all pairs takes a few seconds, so the result is kept beside the models."""

    def __init__(self, model: Path, vocabulary: Callable[[], dict[str, int]]) -> None:
        facts = model.stat()
        saved = cache_file(f"related-1-{facts.st_size}-{facts.st_mtime_ns}.npy")
        try:
            table = np.load(saved)
        except (OSError, ValueError, EOFError):
            table = _compared(model, vocabulary())
            with suppress(OSError):  # then it is worked out at each start
                np.save(draft := saved.with_suffix(f".{os.getpid()}.npy"), table)
                draft.replace(saved)
        # Plain Python finds one row several times as fast as NumPy does.
        self._words: list[str] = table["word"].astype(str).tolist()
        self._rows: bytes = table.tobytes()

    def of(self, word: str) -> list[tuple[str, float]]:
        """Each with its cosine, the nearest first. The word is in lower case."""
        words = self._words
        at = bisect_left(words, word)
        if at == len(words) or words[at] != word:
            return []
        row = _ROW.unpack_from(self._rows, at * _ROW.size)
        return list(zip(map(words.__getitem__, row[:_NEAREST]), row[_NEAREST:], strict=True))


def _compared(model: Path, vocabulary: dict[str, int]) -> NDArray[Any]:
    words = sorted(
        w for w in vocabulary if w.isascii() and w.isalpha() and w.islower() and len(w) > 2
    )
    inputs = OnnxFile(model).input_table(len(vocabulary))
    words = words if inputs is not None else []
    near = [("nearest", "<u4", _NEAREST), ("likeness", "<f2", _NEAREST)]
    table = np.zeros(len(words), [("word", f"S{_WORD_BYTES}"), *near])
    if inputs is not None:
        vectors = inputs[[vocabulary[word] for word in words]].astype(np.float32)
        vectors -= vectors.mean(axis=0)  # which also takes out an int8 table's zero point
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        table["word"] = words
        for start in range(0, len(words), _ROWS_AT_ONCE):
            cosines = vectors[start : start + _ROWS_AT_ONCE] @ vectors.T
            rows = np.arange(len(cosines))
            cosines[rows, start + rows] = -1
            for place in range(_NEAREST):
                nearest = cosines.argmax(axis=1)
                table["nearest"][start + rows, place] = nearest
                table["likeness"][start + rows, place] = cosines[rows, nearest]
                cosines[rows, nearest] = -1
    return table
