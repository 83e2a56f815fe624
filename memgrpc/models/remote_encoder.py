"""Embeddings from an OpenAI-compatible endpoint, or from Ollama's own."""

import json
import urllib.error
import urllib.request
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from memgrpc.addresses import is_loopback
from memgrpc.errors import invalid
from memgrpc.models.files import ModelError, TextRefused
from memgrpc.models.token_counting import estimate

_TIMEOUT = 30


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the key to wherever it points."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


class RemoteEncoder:
    max_tokens = 400  # by estimate, which errs high, so a passage fits a model of 512
    batch_size = 32

    def __init__(self, model: str, url: str, key: str) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise invalid(
                "embedder_url", "must be an http:// or https:// address with no user name"
            )
        if not (key.isascii() and key.isprintable()):
            raise invalid("embedder_api_key", "may hold printable ASCII only")
        path = parts.path.rstrip("/") or "/v1"
        if not path.endswith(("/embeddings", "/api/embed")):
            path += "/embed" if path.endswith("/api") else "/embeddings"
        self._model, self._url = model, parts._replace(path=path).geturl()
        self.variant = f"{parts.netloc}{path}"  # without the query, which may hold a secret
        self._dimension = 0
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        proxies = urllib.request.ProxyHandler({} if is_loopback(parts.hostname) else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

    def count_tokens(self, text: str) -> int:
        return estimate(text)

    def readability(self, text: str) -> float:
        return 1.0  # its vocabulary cannot be seen

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        cut = [text[: 4 * self.max_tokens] if text.strip() else "." for text in texts]
        reply = self._post({"model": self._model, "input": cut})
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

    def _post(self, body: dict[str, Any]) -> bytes:
        request = urllib.request.Request(self._url, json.dumps(body).encode(), self._headers)
        try:
            with self._opener.open(request, timeout=_TIMEOUT) as response:
                return bytes(response.read())
        except urllib.error.HTTPError as error:
            # Its body is left out, since it may quote a user's text or the key.
            hint = {401: ": check embedder_api_key", 404: f": check that it has {self._model}"}
            problem = f"{self.variant} answered HTTP {error.code}{hint.get(error.code, '')}"
            raise (TextRefused if error.code in (400, 413, 422) else ModelError)(problem) from None
        except (OSError, HTTPException) as error:
            raise ModelError(f"cannot reach {self.variant}: {error}") from None
