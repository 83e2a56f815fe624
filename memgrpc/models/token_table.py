"""What a sentence is about, by its tokens' rows in the embedder's input table. It runs no model."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgrpc.models.onnx_file import OnnxFile
from memgrpc.models.tokenizer import Tokenizer

log = logging.getLogger(__name__)

_HALF_WEIGHT_RANK = 300
_LEAST_WEIGHT = 0.02


class _Table(NamedTuple):
    rows: NDArray[Any]  # as the model has them, which is often int8
    centre: NDArray[np.float32]
    weights: NDArray[np.float32]


class TokenTable:
    """For an English WordPiece vocabulary. Rows that are not given are read at the first need."""

    def __init__(self, model: Path, tokenizer: Tokenizer, rows: NDArray[Any] | None) -> None:
        self._model, self._tokenizer, self._rows = model, tokenizer, rows

    def topics(self, sentences: list[str]) -> NDArray[np.float32] | None:
        """A weighted sum of rows for each sentence, or None if the model has no such table."""
        if self._table is None:
            return None
        rows, centre, weights = self._table
        tokens = (np.array(self._tokenizer.ids(sentence), np.intp) for sentence in sentences)
        return np.array([weights[ids] @ (rows[ids] - centre) for ids in tokens], np.float32)

    @cached_property
    def _table(self) -> _Table | None:
        try:
            vocabulary = self._tokenizer.vocabulary()
            rows = self._rows
            if rows is None:
                rows = OnnxFile(self._model).input_table(len(vocabulary))
        except (OSError, ValueError) as error:
            log.warning("stray sentences are found by their words alone: %s", error)
            return None
        if rows is None:
            return None
        # Words are listed from the commonest, and common words say little about a subject.
        ranks = np.maximum(np.arange(len(rows), dtype=np.float32) - vocabulary.get("the", 0), 0)
        weights = np.maximum(ranks / (ranks + _HALF_WEIGHT_RANK), _LEAST_WEIGHT)
        weights[[at for token, at in vocabulary.items() if not token.lstrip("#").isalpha()]] = 0
        return _Table(rows, rows.mean(axis=0, dtype=np.float32), weights)
