"""Loads the encoder in the background, caches its results, and puts queries before bulk work."""

import hashlib
import logging
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from memgrpc.models.encoder import Encoder
from memgrpc.models.files import ModelError, TextRefused
from memgrpc.models.passages import split_passages
from memgrpc.settings import Settings

log = logging.getLogger(__name__)

Vector: TypeAlias = NDArray[np.float32]
Passages: TypeAlias = list[tuple[int, Vector]]  # where each starts in the text, and its vector
Checkpoint: TypeAlias = Callable[[], None]  # raises if the caller no longer wants the result

_RETRY_SECONDS = (1, 2, 5, 15, 60, 300)
_INLINE_TEXTS = 4  # so few are embedded by the caller's own thread, like a query
_BATCHES_AT_ONCE = 32  # then other bulk callers get a turn


class Embedder:
    """Embedding raises ModelError while the encoder is down. It is loaded again until it works."""

    def __init__(
        self,
        load: Callable[[], Encoder],
        settings: Settings,
        pool: Executor,
        loader: Executor,
        stop: threading.Event,
    ) -> None:
        self.encoder: Encoder | None = None
        self.cause: Exception | None = None  # of the encoder's absence
        self.running_requests: Callable[[], int] = lambda: 0
        self.on_ready: Callable[[], None] = lambda: None
        self._load, self._cache_size = load, settings.embedding_cache_size
        self._cache: OrderedDict[bytes, Vector] = OrderedDict()
        self.threads = bulk_threads(settings)
        self._pool, self._loader = pool, loader
        # More queries at once than cores gain nothing, and starve the threads that take in calls.
        self._cores = threading.Semaphore(max(self.threads, cores()))
        self._state = threading.Condition()  # guards the cache and the two counts
        self._urgent = self._bulk = 0
        self._settled, self._closed = threading.Event(), stop

    @property
    def cached_count(self) -> int:
        return len(self._cache)

    @property
    def failure(self) -> str:
        cause = self.cause
        return "" if cause is None else str(cause) or repr(cause)

    def start(self) -> None:
        self._loader.submit(self._load_until_ready, 0)

    def forget(self) -> None:
        with self._state:
            self._cache.clear()

    def wait(self, checkpoint: Checkpoint) -> Encoder:
        """Waits for the first attempt to load, but not for later ones."""
        while not self._settled.wait(0.05) and not self._closed.is_set():
            checkpoint()
        encoder = self.encoder
        if encoder is None:
            raise ModelError(self.failure or "the server is stopping")
        return encoder

    def embed_query(self, text: str, checkpoint: Checkpoint) -> Vector:
        return self._encode(self.wait(checkpoint), [text], urgent=True)[0]

    def embed_records(
        self, records: Sequence[tuple[str, str]], checkpoint: Checkpoint, background: bool = False
    ) -> list[Passages]:
        """Embeds each (heading, text) in passages, every one of which begins with the heading."""
        encoder = self.wait(checkpoint)
        starts, texts = [], []
        for heading, text in records:
            checkpoint()
            prefix = f"{heading[: encoder.max_tokens]}: " if heading else ""
            room = max(encoder.max_tokens - encoder.count_tokens(prefix), encoder.max_tokens // 2)
            spans = split_passages(text, encoder.count_tokens, room)
            starts.append([start for start, _ in spans])
            texts += [prefix + text[start:end] for start, end in spans]
        if len(texts) <= _INLINE_TEXTS and not background:
            vectors = iter(self._encode(encoder, texts, urgent=True))
        else:
            vectors = iter(self._encode_in_bulk(encoder, texts, checkpoint, background))
        return [[(start, next(vectors)) for start in record] for record in starts]

    def _encode_in_bulk(
        self, encoder: Encoder, texts: list[str], checkpoint: Checkpoint, background: bool
    ) -> list[Vector]:
        size = encoder.batch_size
        batches = [texts[at : at + size] for at in range(0, len(texts), size)]
        vectors: list[Vector] = []
        step = max(_BATCHES_AT_ONCE, 4 * self.threads)
        for at in range(0, len(batches), step):
            checkpoint()
            done = self._pool.map(
                partial(self._encode, encoder, background=background), batches[at : at + step]
            )
            vectors += chain.from_iterable(done)
        return vectors

    def _encode(
        self, encoder: Encoder, texts: list[str], urgent: bool = False, background: bool = False
    ) -> list[Vector]:
        keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts]
        with self._state:
            found = {key: self._cache[key] for key in keys if key in self._cache}
            missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
            while missing and not urgent and self._bulk >= self._bulk_share(background):
                self._state.wait()
            self._urgent += urgent
            self._bulk += not urgent
            is_alone = urgent and self._urgent + self._bulk == 1 and self.running_requests() <= 1
        try:
            if missing:
                encode = encoder.encode_alone if is_alone else encoder.encode
                with self._cores if urgent and encoder.batch_size == 1 else nullcontext():
                    found.update(zip(missing, encode(list(missing.values())), strict=True))
        except ModelError as error:
            if not isinstance(error, TextRefused):
                self.lose(encoder, error)
            raise
        finally:
            with self._state:
                self._urgent -= urgent
                self._bulk -= not urgent
                self._state.notify_all()
                for key, vector in found.items():
                    self._cache[key] = vector
                    self._cache.move_to_end(key)
                while len(self._cache) > self._cache_size:
                    self._cache.popitem(last=False)
        return [found[key] for key in keys]

    def _bulk_share(self, background: bool) -> int:
        """Each query takes a core from bulk work, and any request takes one from background work.

        One is always left, so that it never stops.
        """
        return max(1, self.threads - max(self._urgent, background * self.running_requests()))

    def lose(self, encoder: Encoder, error: ModelError) -> None:
        with self._state:
            if self.encoder is not encoder:
                return
            self.cause, self.encoder = error, None
        log.warning("the embedder is down, so searches use keywords only: %s", error)
        self._loader.submit(self._load_until_ready, _RETRY_SECONDS[0])

    def _load_until_ready(self, pause: float) -> None:
        pauses = iter(_RETRY_SECONDS)
        while not self._closed.wait(pause):
            try:
                self.encoder, self.cause = self._load(), None
            except Exception as error:
                if str(error) != self.failure and not self._closed.is_set():
                    log.warning("no embedder, so searches use keywords only: %s", error)
                self.cause = error
            self._settled.set()
            if self.encoder:
                log.info("the embedder is ready")
                self.on_ready()
                return
            pause = next(pauses, _RETRY_SECONDS[-1])


def bulk_threads(settings: Settings) -> int:
    return settings.embedding_threads or cores()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
