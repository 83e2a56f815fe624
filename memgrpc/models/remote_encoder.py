"""Embeddings from an OpenAI-compatible endpoint, or from Ollama's own."""

import json

import numpy as np
from numpy.typing import NDArray

from memgrpc.models.endpoint import Endpoint, HttpError
from memgrpc.models.files import ModelError, TextRefused
from memgrpc.models.token_counting import estimate

_TIMEOUT = 30


def _full_path(path: str) -> str:
    if path.endswith(("/embeddings", "/api/embed")):
        return path
    return path + ("/embed" if path.endswith("/api") else "/embeddings")


class RemoteEncoder:
    max_tokens = 400  # by estimate, which errs high, so a passage fits a model of 512
    batch_size = 32

    def __init__(self, model: str, url: str, key: str) -> None:
        self._endpoint = Endpoint("embedder", url, key, _full_path)
        self._model, self.variant, self._dimension = model, self._endpoint.name, 0

    def count_tokens(self, text: str) -> int:
        return estimate(text)

    def readability(self, text: str) -> float:
        return 1.0  # its vocabulary cannot be seen

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        cut = [text[: 4 * self.max_tokens] if text.strip() else "." for text in texts]
        try:
            reply = self._endpoint.post({"model": self._model, "input": cut}, _TIMEOUT)
        except HttpError as error:
            if error.status in (400, 413, 422):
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
            self._dimension = self._dimension or vectors.shape[1]
            if vectors.shape[1] != self._dimension:
                raise ModelError(f"{self.variant} has begun to give vectors of another length")
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ModelError(f"{self.variant} did not answer with a vector for each text") from None
        unit: NDArray[np.float32] = vectors / lengths
        return unit

    encode_alone = encode
