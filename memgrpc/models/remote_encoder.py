"""Embeddings from an OpenAI-compatible endpoint, or from Ollama's own."""

import json
from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from memgrpc.models.endpoint import Endpoint, HttpError
from memgrpc.models.files import ModelError, TextRefused
from memgrpc.models.token_counting import estimate
from memgrpc.settings import Settings

HARMLESS = "The ferry leaves at nine."
_MAY_BE_THE_TEXT = (400, 413, 422, 500)


def _full_path(path: str) -> str:
    if path.endswith(("/embeddings", "/api/embed")):
        return path
    return path + ("/embed" if path.endswith("/api") else "/embeddings")


class RemoteEncoder:
    max_tokens = 400  # by estimate, which errs high, so a passage fits a model of 512
    batch_size = 32

    def __init__(self, settings: Settings, poster: Executor) -> None:
        self._endpoint = Endpoint("embedder", settings, _full_path, poster)
        self._model, self.variant, self._dimension = settings.embedder, self._endpoint.name, 0

    def count_tokens(self, text: str) -> int:
        return estimate(text)

    def readability(self, text: str) -> float:
        return 1.0  # its vocabulary cannot be seen

    def related_terms(self, words: list[str]) -> list[bytes]:
        return [b""] * len(words)

    def topics(self, sentences: list[str]) -> NDArray[np.float32] | None:
        return None

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        """A failure is blamed on a text only if it fails alone, just after another has passed."""
        try:
            return self._ask(texts)
        except TextRefused:
            pass
        try:
            self._ask([HARMLESS])
        except TextRefused as error:
            raise ModelError(str(error)) from None
        return self._in_parts(texts)

    encode_alone = encode

    def _in_parts(self, texts: list[str]) -> NDArray[np.float32]:
        """By halves, which also suits an endpoint that takes only small batches."""
        if len(texts) == 1:
            return self._ask(texts)
        vectors = []
        for half in texts[: len(texts) // 2], texts[len(texts) // 2 :]:
            try:
                vectors.append(self._ask(half))
            except TextRefused:
                vectors.append(self._in_parts(half))
        return np.concatenate(vectors)

    def _ask(self, texts: list[str]) -> NDArray[np.float32]:
        cut = [text[: 4 * self.max_tokens] if text.strip() else "." for text in texts]
        try:
            reply = self._endpoint.post({"model": self._model, "input": cut})
        except HttpError as error:
            if error.status in _MAY_BE_THE_TEXT and error.retry_after <= 0:
                raise TextRefused(str(error)) from None
            raise
        try:
            found = json.loads(reply)
            rows = found.get("embeddings") or [
                item["embedding"] for item in sorted(found["data"], key=lambda i: i.get("index", 0))
            ]
            vectors = np.array(rows, np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            if len(vectors) != len(texts) or not np.isfinite(lengths).all() or not lengths.all():
                raise ValueError
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            problem = f"{self.variant} did not answer with a vector for each text"
            raise TextRefused(problem) from None
        self._dimension = self._dimension or vectors.shape[1]
        if vectors.shape[1] != self._dimension:
            raise ModelError(f"{self.variant} has begun to give vectors of another length")
        unit: NDArray[np.float32] = vectors / lengths
        return unit
