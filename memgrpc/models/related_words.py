"""The words that lie nearest to a word in an embedder's input table. Finding them runs no model."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memgrpc.models.files import cache_file
from memgrpc.models.onnx_file import OnnxFile
from memgrpc.models.tokenizer import Tokenizer
from memgrpc.text._words import Glossary

_NEAREST, _LEAST_LIKENESS = 12, 0.4
_ROWS_AT_ONCE = 256
_WORD_BYTES = 18
RELATED_TERM = np.dtype([("key", np.uint64), ("cosine", np.float64)])  # the key is of its stem


def related_words(
    model: Path, tokenizer: Tokenizer, stem_keys: Callable[[list[str]], bytes]
) -> Glossary:
    """For each word in lower case, a RELATED_TERM for each word that is near it.

    Comparing all pairs takes a few seconds, so the result is kept beside the models.
    """
    facts = model.stat()
    saved = cache_file(f"related-1-{facts.st_size}-{facts.st_mtime_ns}.npy")
    try:
        table = np.load(saved)
    except (OSError, ValueError, EOFError):
        table = _compared(model, tokenizer.vocabulary())
        with suppress(OSError):  # then it is worked out at each start
            np.save(draft := saved.with_suffix(f".{os.getpid()}.npy"), table)
            draft.replace(saved)
    words = table["word"].astype(str).tolist()
    keys = np.frombuffer(stem_keys(words), np.uint64)
    is_near = table["likeness"].astype(float) > _LEAST_LIKENESS
    pairs = keys[table["nearest"][is_near]], table["likeness"][is_near]
    sizes = RELATED_TERM.itemsize * is_near.sum(axis=1)
    return Glossary(words, sizes.tolist(), np.rec.fromarrays(pairs, RELATED_TERM).tobytes())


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
