"""A cross-encoder, which reads a query and a text together. Loaded on first use."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor

from memgrpc.models.embedder import Checkpoint
from memgrpc.models.files import ModelError, ModelFiles

_QUERY_TOKENS, _PAIR_TOKENS = 64, 320


class Reranker:
    def __init__(self, name: str, pool: Executor) -> None:
        self._name, self._pool = name, pool
        self._loading = threading.Lock()
        self._model: Callable[[str, str], float] | None = None

    def score(self, query: str, texts: Sequence[str], checkpoint: Checkpoint) -> list[float]:
        """A logit for each text. Raises ModelError."""
        with self._loading:
            model = self._model = self._model or self._load()

        def one(text: str) -> float:
            checkpoint()
            return model(query, text)

        return list(self._pool.map(one, texts))

    def _load(self) -> Callable[[str, str], float]:
        from memgrpc.models.export import exported
        from memgrpc.models.onnx_encoder import Session
        from memgrpc.models.tokenizer import Tokenizer

        files = ModelFiles(self._name)
        tokenizer = Tokenizer(files.require("tokenizer.json"))
        # Exported even where the hub has a graph, since that would be float and half as fast.
        if files.find("model.safetensors"):
            session = Session(exported(files, classifier=True, int8=True))
        else:
            session = Session(files.require("onnx/model.onnx", "model.onnx"))

        def model(query: str, text: str) -> float:
            first = tokenizer.opening + tokenizer.ids(query)[:_QUERY_TOKENS] + tokenizer.between
            second = tokenizer.ids(text)[: _PAIR_TOKENS - len(first)] + tokenizer.closing
            logits = session.run(first + second, second_from=len(first))
            if logits.shape != (1,):
                raise ModelError(f"{self._name} is not a cross-encoder with one score")
            return float(logits[0])

        return model
