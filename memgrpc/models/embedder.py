"""Loads the encoder in the background, caches its results, and puts queries before bulk work."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from contextvars import copy_context
from functools import partial
from typing import TypeAlias

from memgrpc import pacing
from memgrpc.errors import MemgrpcError
from memgrpc.models.core_queue import CoreQueue
from memgrpc.models.encoder import Encoder
from memgrpc.models.endpoint import HttpError
from memgrpc.models.files import ModelError, TextRefused
from memgrpc.models.passages import split_passages
from memgrpc.models.prefixes import Prefixes
from memgrpc.models.remote_encoder import HARMLESS
from memgrpc.models.silence import GaveUp, Silence
from memgrpc.models.stray_sentences import stray_sentences
from memgrpc.models.vector_cache import Owner, VectorCache, key_of
from memgrpc.models.vector_cache import Vector as Vector
from memgrpc.settings import Settings, cores
from memgrpc.text.scanning import PIECE

log = logging.getLogger(__name__)

Vectors: TypeAlias = Vector  # a row for each text
Passages: TypeAlias = list[tuple[int, Vector]]  # where each starts in the text, and its vector
Checkpoint: TypeAlias = Callable[[], None]  # raises if the caller no longer wants the result
_Batch: TypeAlias = tuple[Future[list[Vector]], Callable[[], list[Vector]], bool]  # background?

NOBODY: Owner = ("", "")
_RETRY_SECONDS = (1, 2, 5, 15, 60, 300)
_LONGEST_RETRY_AFTER = 3600
_INLINE_TEXTS = 4  # so few are embedded by the caller's own thread, like a query
_INLINE_CHARACTERS = 1 << 16  # more would keep a core from queries while they are tokenised
_BATCHES_AT_ONCE = 32  # that one caller queues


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
        self.prefixes = Prefixes()  # which `load` sets
        self.cache = VectorCache(settings.embedding_cache_size)
        # A quarter of the workers that one namespace's reads may take.
        self.silence = Silence(max(1, settings.workers // 16))
        self._load, self._is_remote = load, bool(settings.embedder_url)
        self._asking_after = threading.Lock()
        self.threads = bulk_threads(settings)
        self._pool, self._loader = pool, loader
        # One query more than cores keeps them busy while another waits for the GIL. Any more gain
        # nothing, and starve the threads that take in calls.
        self._cores = CoreQueue(max(self.threads, cores() + 1))
        self._state = threading.Lock()  # guards what follows
        self._less_work = threading.Condition(self._state)
        self._queues: dict[str, deque[_Batch]] = {}  # by namespace, whose turn comes in this order
        self._urgent = self._bulk = 0
        self._settled, self._closed = threading.Event(), stop

    @property
    def cached_count(self) -> int:
        return self.cache.count()

    @property
    def failure(self) -> str:
        cause = self.cause
        return "" if cause is None else str(cause) or repr(cause)

    def start(self) -> None:
        self._loader.submit(self._load_until_ready, 0)

    def forget(self, namespace: str = "", user_id: str = "") -> None:
        self.cache.forget(namespace, user_id)

    def wait(self, checkpoint: Checkpoint) -> Encoder:
        """Waits for the first attempt to load, but not for later ones."""
        if encoder := self.encoder:
            return encoder
        while not self._settled.wait(0.05) and not self._closed.is_set():
            checkpoint()
        encoder = self.encoder
        if encoder is None:
            raise ModelError(self.failure or "the server is stopping")
        return encoder

    def embed_query(self, text: str, checkpoint: Checkpoint, owner: Owner = NOBODY) -> Vector:
        encoder, text = self.wait(checkpoint), self.prefixes.query + text
        if self._is_remote or len(text) > PIECE:  # nothing else has checkpoints on its way
            with pacing.also_for(checkpoint), self._holding_a_worker():
                return self._encode_now(encoder, [text], owner)[0]
        checkpoint()
        return self._encode_now(encoder, [text], owner)[0]

    def embed_records(
        self,
        records: Sequence[tuple[str, str]],
        checkpoint: Checkpoint,
        background: bool = False,
        owner: Owner = NOBODY,
    ) -> list[Passages]:
        """Embeds each (heading, text) in passages, every one of which begins with the heading."""
        encoder = self.wait(checkpoint)

        def count(text: str) -> int:
            pacing.checkpoint()
            return encoder.count_tokens(text)

        def passages(heading: str, text: str) -> list[tuple[int, int]]:
            if not heading and (not text or text.isspace()):  # such as a call of a tool
                return []
            room = encoder.max_tokens - count(self._prefix(encoder, heading))
            return split_passages(text, count, max(room, encoder.max_tokens // 2))

        with pacing.also_for(checkpoint):
            spans = [passages(*record) for record in records]
            return self._embed_spans(encoder, records, spans, background, owner)

    def embed_sentences(
        self,
        records: Sequence[tuple[str, str]],
        starts: Sequence[Sequence[int]],
        checkpoint: Checkpoint,
        background: bool = False,
        owner: Owner = NOBODY,
    ) -> list[Passages]:
        """Embeds the stray sentences of each (heading, text), whose passages have these starts."""
        encoder = self.wait(checkpoint)
        with pacing.also_for(checkpoint):
            spans = [
                stray_sentences(text, own, encoder.topics)
                for (_, text), own in zip(records, starts, strict=True)
            ]
            return self._embed_spans(encoder, records, spans, background, owner)

    def _prefix(self, encoder: Encoder, heading: str) -> str:
        return self.prefixes.document + (f"{heading[: encoder.max_tokens]}: " if heading else "")

    def _embed_spans(
        self,
        encoder: Encoder,
        records: Sequence[tuple[str, str]],
        spans: list[list[tuple[int, int]]],
        background: bool,
        owner: Owner,
    ) -> list[Passages]:
        texts = [
            self._prefix(encoder, heading) + text[start:end]
            for (heading, text), own in zip(records, spans, strict=True)
            for start, end in own
        ]
        if not texts:
            return [[] for _ in records]
        with nullcontext() if background else self._holding_a_worker():
            if len(texts) <= _INLINE_TEXTS and not background:
                vectors = iter(self._encode_now(encoder, texts, owner))
            else:
                vectors = iter(self._encode_in_bulk(encoder, texts, owner, background))
        return [[(start, next(vectors)) for start, _ in own] for own in spans]

    def _holding_a_worker(self) -> AbstractContextManager[None]:
        return self.silence.waiting() if self._is_remote else nullcontext()

    def _encode_now(self, encoder: Encoder, texts: list[str], owner: Owner) -> list[Vector]:
        if sum(map(len, texts)) > _INLINE_CHARACTERS:
            return self._encode_in_bulk(encoder, texts, owner, background=False)
        return self._encode(encoder, texts, owner, is_urgent=True)

    def _encode_in_bulk(
        self, encoder: Encoder, texts: list[str], owner: Owner, background: bool
    ) -> list[Vector]:
        size, vectors = encoder.batch_size, []
        step = size * max(_BATCHES_AT_ONCE, 4 * self.threads)
        for start in range(0, len(texts), step):
            some = texts[start : start + step]
            with ExitStack() as unwanted:
                queued = []
                for at in range(0, len(some), size):
                    work = partial(
                        self._encode, encoder, some[at : at + size], owner, background=background
                    )
                    queued.append(self._queue(owner[0], work, background))
                    unwanted.callback(queued[-1].cancel)
                for done in queued:
                    while not wait([done], pacing.WAIT_STEP).done:
                        pacing.checkpoint()
                        if self._closed.is_set():
                            raise ModelError("the server is stopping")
                    vectors += done.result()
        return vectors

    def _queue(
        self, namespace: str, work: Callable[[], list[Vector]], background: bool
    ) -> Future[list[Vector]]:
        done: Future[list[Vector]] = Future()
        as_the_caller = partial(copy_context().run, work)  # whose checkpoint goes with it
        with self._state:
            self._queues.setdefault(namespace, deque()).append((done, as_the_caller, background))
        self._pool.submit(self._run_next)
        return done

    def _run_next(self) -> None:
        """Runs once for each batch that was queued, but takes the one whose turn it is."""
        with self._state:
            while True:
                namespace, queue = next(iter(self._queues.items()))
                if self._bulk < self._bulk_share(background=queue[0][2]):
                    break
                self._less_work.wait()
            done, work, _ = queue.popleft()
            del self._queues[namespace]
            if queue:
                self._queues[namespace] = queue
            self._bulk += 1
        try:
            if done.set_running_or_notify_cancel():
                done.set_result(work())
        except Exception as error:
            done.set_exception(error)
        finally:
            with self._state:
                self._bulk -= 1
                self._less_work.notify_all()

    def _encode(
        self,
        encoder: Encoder,
        texts: list[str],
        owner: Owner,
        is_urgent: bool = False,
        background: bool = False,
    ) -> list[Vector]:
        cache, erasures = self.cache, self.cache.erasures
        found, missing = {}, {}
        for text in texts:
            if (vector := cache.find(key := key_of(owner, text))) is None:
                missing[text] = key
            else:
                found[text] = vector
        if missing:
            pacing.checkpoint()
            if is_urgent:
                made = self._ask_first(encoder, [*missing], owner[0])
            else:
                made = self._ask(encoder, [*missing], background=background)
            for at, text in enumerate(missing):
                found[text] = vector = made[at]
                if not background:
                    cache.keep(missing[text], vector, erasures)
        return [found[text] for text in texts]

    def _ask_first(self, encoder: Encoder, texts: list[str], namespace: str) -> Vectors:
        """In the caller's thread, ahead of bulk work."""
        with self._state:
            self._urgent += 1
            is_alone = self._urgent + self._bulk == 1 and self.running_requests() <= 1
        try:
            if is_alone or self._is_remote:
                return self._ask(encoder, texts, is_alone)
            self._cores.take(namespace)
            try:
                return self._ask(encoder, texts)
            finally:
                self._cores.give_back()
        finally:
            with self._state:
                self._urgent -= 1
                if self._queues:
                    self._less_work.notify_all()

    def _ask(
        self, encoder: Encoder, texts: list[str], is_alone: bool = False, background: bool = False
    ) -> Vectors:
        """Calls the encoder, and learns from the outcome how the encoder is."""
        self._check_not_lost(encoder)
        try:
            if not self._is_remote:
                return encoder.encode_alone(texts) if is_alone else encoder.encode(texts)
            if not background:
                self.silence.begin()
            with pacing.also_for(partial(self._check_not_lost, encoder)):
                vectors = encoder.encode(texts)
            self.silence.end()
            return vectors
        except TextRefused:
            self.silence.end()
            raise
        except (GaveUp, MemgrpcError):  # the caller has left, with the question open
            if self.encoder is encoder and self._asking_after.acquire(blocking=False):
                self._loader.submit(self._ask_after, encoder)
            raise
        except ModelError as error:
            self.lose(encoder, error)
            raise

    def _check_not_lost(self, encoder: Encoder) -> None:
        if self.encoder is not encoder:
            raise GaveUp(self.failure or "the embedder was down")

    def _ask_after(self, encoder: Encoder) -> None:
        try:
            with suppress(ModelError):
                self._ask(encoder, [HARMLESS])
        finally:
            self._asking_after.release()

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
        self._loader.submit(self._load_until_ready, max(_RETRY_SECONDS[0], _rest(error)))

    def _load_until_ready(self, pause: float) -> None:
        pauses = iter(_RETRY_SECONDS)
        while not self._closed.wait(pause):
            self.silence.end()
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
            pause = max(next(pauses, _RETRY_SECONDS[-1]), _rest(self.cause))


def _rest(error: Exception | None) -> float:
    """How long an endpoint has asked to be left alone."""
    return min(error.retry_after, _LONGEST_RETRY_AFTER) if isinstance(error, HttpError) else 0


def bulk_threads(settings: Settings) -> int:
    return settings.embedding_threads or cores()
