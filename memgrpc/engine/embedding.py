"""Joins the embedder to the store: vectors in their stored form, all from one embedder."""

import logging
import shlex
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from memgrpc.api import Proto
from memgrpc.engine import cosine_scale
from memgrpc.engine.call import Call
from memgrpc.engine.kinds import Kind
from memgrpc.engine.tasks import Tasks
from memgrpc.errors import FailedPrecondition, invalid
from memgrpc.models.embedder import Embedder, bulk_threads
from memgrpc.models.encoder import Encoder
from memgrpc.models.files import ModelError, TextRefused
from memgrpc.models.loading import load_encoder
from memgrpc.models.prefixes import AUTO, Prefixes, prefixes_of
from memgrpc.models.token_counting import Counter, Counters
from memgrpc.search import Scale
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.contract import Batch, Conflict, Store
from memgrpc.store.v1.format_pb2 import Fingerprint
from memgrpc.store.vectors import (
    FLOAT_BYTES,
    Quantised,
    Space,
    is_sentence,
    pack,
    pack_sentences,
    pack_whole,
    quantise,
    unpack,
)
from memgrpc.text.analyzer import Analyzer

log = logging.getLogger(__name__)

OFF = "none"
MAX_DIMENSION = 65_536
# An embedder is known by what it makes of these, not by its name or file: the int8 and float
# forms of a model agree, in any folder, and a model swapped under an old name does not.
_PROBES = [
    "The violin lessons were moved to Thursday evenings.",
    "Rotate the database password before the next deployment.",
    "Which of the two trails is shorter in winter?",
]
_SAME_EMBEDDER = 0.96
_UNRELATED = 0.15  # a cosine that vectors of two different embedders seldom reach
_OUTDATED = "the store has been embedded anew: restart this node with the new embedder"


class Embedding:
    def __init__(self, settings: Settings, store: Store, analyzer: Analyzer, tasks: Tasks) -> None:
        self._settings, self._store = settings, store
        self._new_encoder = partial(load_encoder, settings, tasks.detached, analyzer)
        self.is_off = settings.embedder == OFF
        pool = tasks.pool("embed", bulk_threads(settings), low_priority=not settings.embedder_url)
        self.embedder = Embedder(self._load, settings, pool, tasks.detached, tasks.stopping)
        self._counters = Counters(settings.token_counter, settings.embedder)
        self._recording = threading.Lock()
        self._may_replace = False
        self._scale: Scale | None = None
        self.fingerprint, self._is_outdated = self._stored()[0], False

    def start(self, replace: bool = False) -> None:
        """Loads in the background, unless the embedder's name has changed and may be refused.

        With replace, a different embedder is taken, and the stored vectors become outdated.
        """
        self._may_replace = replace
        if self.is_off:
            if replace:
                raise invalid("embedder", f"is {OFF}, so there is nothing to embed with")
            return
        if self._settings.embedder_url:
            self._new_encoder()  # refuses bad settings; contacts nothing
        self.embedder.start()
        settings = self._settings
        has_changed = self.fingerprint.model != settings.embedder or (
            any(self._prefixes()) != _has_prefixes(self.fingerprint)
        )
        if replace or (self.space and has_changed):
            try:
                self.embedder.wait(lambda: None)
            except ModelError as error:
                if replace or isinstance(self.embedder.cause, FailedPrecondition):
                    raise FailedPrecondition(str(error), reason="EMBEDDER_CHANGED") from None
        self._may_replace = False

    @property
    def space(self) -> Space | None:
        known = self.fingerprint
        return Space(known.generation, known.dimension) if known.dimension else None

    @property
    def is_loading(self) -> bool:
        return not (self.is_off or self.embedder.encoder or self.embedder.failure)

    def encoder(self, call: Call) -> Encoder:
        """Raises ModelError if there is no embedder."""
        return self._embedder().wait(call.checkpoint)

    def counter(self, call: Call | None = None) -> Counter:
        """With a call, this waits for an embedder that is loading; without, it makes do."""
        if call:
            with suppress(ModelError):
                self.encoder(call)
        return self._counters.current(self.embedder.encoder)

    def check_alive(self, call: Call) -> None:
        """Raises ModelError if the model refuses even harmless text."""
        self.encoder(call).encode(_PROBES[:1])

    def of_query(self, call: Call, text: str) -> tuple[Space, Quantised]:
        """Raises ModelError if there is no embedder."""
        vector = self._embedder().embed_query(text, call.checkpoint, call.owner)
        assert self.space
        return self.space, quantise(vector)

    def scale(self) -> Scale:
        """What its cosines mean. It is measured once, when first asked for."""
        encoder = self.embedder.encoder
        if encoder and not self._scale:
            with suppress(ModelError):
                self._scale = cosine_scale.scale_of(encoder, self.embedder.prefixes)
        return self._scale or cosine_scale.ASSUMED

    def of_records(
        self,
        call: Call,
        kind: Kind,
        records: Sequence[Proto],
        background: bool = False,
        cached: bool = True,
    ) -> list[bytes]:
        """Raises ModelError if there is no embedder."""
        texts = [(kind.heading(record), kind.text(record)) for record in records]
        owner = call.owner if cached else (call.owner[0], "")
        embedded = self._embedder().embed_records(texts, call.checkpoint, background, owner)
        starts = [[start for start, _ in passages] for passages in embedded]
        strays = self.embedder.embed_sentences(texts, starts, call.checkpoint, background, owner)
        assert self.space
        return [
            pack(self.space, passages) + pack_sentences(self.space, sentences)
            for passages, sentences in zip(embedded, strays, strict=True)
        ]

    def with_sentences(
        self, call: Call, kind: Kind, records: Sequence[Proto], stored: Sequence[bytes]
    ) -> list[bytes]:
        """The records' stored vectors, and those of their stray sentences if they lack them.

        Raises ModelError if there is no embedder.
        """
        self.encoder(call)
        space = self.space
        assert space
        texts = [(kind.heading(record), kind.text(record)) for record in records]
        rows = [unpack(space, own if own.startswith(space.tag) else space.tag) for own in stored]
        starts: list[list[int]] = [
            [] if is_sentence(own["scale"]).any() else own["start"].tolist() for own in rows
        ]
        strays = self.embedder.embed_sentences(texts, starts, call.checkpoint, True, call.owner)

        def is_callers(at: int) -> bool:
            """Nothing marks a caller's vector, so one that seems foreign is made again to see."""
            vector = rows[at]["values"][0] * rows[at]["scale"][0]
            if len(rows[at]) > 1 or max(vector @ own for _, own in strays[at]) > _UNRELATED:
                return False
            (ours,) = self.embedder.embed_records([texts[at]], call.checkpoint, True, call.owner)
            return bool(vector @ ours[0][1] < _SAME_EMBEDDER)

        return [
            own + pack_sentences(space, strays[at]) if strays[at] and not is_callers(at) else own
            for at, own in enumerate(stored)
        ]

    def for_writes(
        self,
        call: Call,
        kind: Kind,
        writes: Sequence[tuple[str, Proto, bytes]],
        validate_only: bool = False,
        cached: bool = True,
    ) -> list[bytes | None]:
        """Vectors for each (field, record, caller's floats). None is left to the backfill.

        Records that may not be the call's owner's must not be `cached`, or erasure would miss them.
        """
        vectors: list[bytes | None] = [None] * len(writes)
        space = self.space
        for at, (field, _, given) in enumerate(writes):
            if given:
                space, vector = self._checked(call, field, given, space)
                vectors[at] = pack_whole(space, vector)
        if space and not self.space and not validate_only:  # the first vectors, with no embedder
            with self._recording:
                if not self.space:
                    self.record(Fingerprint(model=OFF, dimension=space.dimension, generation=1))
            return self.for_writes(call, kind, writes, cached=cached)
        missing = [at for at, vector in enumerate(vectors) if vector is None]
        # A stack, since a nested function that calls itself would keep the request in a cycle.
        groups = [missing] if missing and not validate_only else []
        while groups:
            places = groups.pop()
            records = [writes[at][1] for at in places]
            try:
                embedded = self.of_records(call, kind, records, cached=cached)
            except TextRefused:  # which costs only the record that holds it
                if half := len(places) // 2:
                    groups += places[half:], places[:half]
            except ModelError:  # the write is kept, and health says why it must wait
                break
            else:
                for at, stored in zip(places, embedded, strict=True):
                    vectors[at] = stored
        return vectors

    def given(self, call: Call, field: str, floats: bytes) -> tuple[Space, Quantised]:
        return self._checked(call, field, floats, self.space)

    def space_shared_with(self, call: Call, other: Fingerprint, may_adopt: bool) -> Space | None:
        """Where another store's vectors fit, if they do. A store with none can take them on."""
        if not 0 < other.dimension <= MAX_DIMENSION:
            return None
        with suppress(ModelError):
            self.encoder(call)
        with self._recording:
            if not self.space and self.is_off:
                if may_adopt:
                    self.record(other)
                return Space(other.generation, other.dimension)
        own = self.fingerprint
        are_callers = not own.probes and not other.probes
        fits = own.dimension == other.dimension and (are_callers or is_same_embedder(own, other))
        return self.space if fits else None

    def record(self, fingerprint: Fingerprint) -> None:
        """Unless another node has just recorded one, which is then taken instead."""
        stored, before = self._stored()
        if stored.generation == self.fingerprint.generation:
            writes = {keys.FINGERPRINT: fingerprint.SerializeToString()}
            with suppress(Conflict):
                self._store.commit(
                    keys.SYSTEM, Batch({**writes}, expected={keys.FINGERPRINT: before})
                )
                self.fingerprint = fingerprint
                return
        self.follow_other_nodes()

    def follow_other_nodes(self) -> None:
        """A node that finds the store embedded anew stops embedding, so that no vectors mix."""
        if self._store.is_shared:
            stored = self._stored()[0]
            if self.fingerprint.generation in (0, stored.generation):
                self.fingerprint = stored
            elif stored.generation > self.fingerprint.generation and not self._may_replace:
                self._is_outdated = True
                if encoder := self.embedder.encoder:
                    self.embedder.lose(encoder, ModelError(_OUTDATED))

    def _stored(self) -> tuple[Fingerprint, bytes | None]:
        with self._store.read(keys.SYSTEM) as system:
            stored = system.get(keys.FINGERPRINT)
        return Fingerprint.FromString(stored or b""), stored

    def _embedder(self) -> Embedder:
        if self.is_off:
            raise ModelError(f"the embedder setting is {OFF}")
        return self.embedder

    def _checked(
        self, call: Call, field: str, floats: bytes, space: Space | None
    ) -> tuple[Space, Quantised]:
        if self._is_outdated:
            raise FailedPrecondition(_OUTDATED, reason="EMBEDDER_CHANGED", field=field)
        size = len(floats) // FLOAT_BYTES
        if size > MAX_DIMENSION:
            raise invalid(field, f"has {size:,} dimensions; the limit is {MAX_DIMENSION:,}")
        try:
            vector = quantise(floats)
        except ValueError:
            raise invalid(field, "must be finite and not all zeros") from None
        space = space or self._first_space(call, field, size)
        if size != space.dimension:
            raise invalid(field, f"has {size} dimensions; the store has {space.dimension}")
        return space, vector

    def _first_space(self, call: Call, field: str, dimension: int) -> Space:
        if not self.is_off:
            try:
                self.embedder.wait(call.checkpoint)
            except ModelError as error:
                problem = f"{field} cannot be used until the embedder has loaded once: {error}"
                raise FailedPrecondition(problem, reason="EMBEDDER_DOWN", field=field) from None
        return self.space or Space(1, dimension)

    def _prefixes(self) -> Prefixes:
        """Vectors that were stored without a model's own prefixes go on without them."""
        known = self.fingerprint
        is_free = self._may_replace or not known.dimension
        return prefixes_of(self._settings, by_name=is_free or _has_prefixes(known))

    def _load(self) -> Encoder:
        if self._is_outdated:
            raise ModelError(_OUTDATED)
        encoder, prefixes = self._new_encoder(), self._prefixes()
        found = fingerprint_of(self._settings.embedder, encoder, prefixes)
        if not self.fingerprint.dimension:
            self.record(found)
        known = self.fingerprint
        if self._may_replace and not is_same_embedder(found, known):
            found.generation, found.marking = known.generation + 1, True
            self.record(found)
        elif not is_same_embedder(found, known):
            settings = self._settings
            before = "vectors that callers supplied" if known.model == OFF else known.model
            command = ["memgrpc", "reembed", "--data", str(settings.data)]
            command += ["--embedder", found.model]
            command += ["--store", "URL"] if settings.store else []
            command += ["--embedder-url", "URL"] if settings.embedder_url else []
            for name in Prefixes._fields:
                if (given := getattr(settings, f"embedder_{name}_prefix")) != AUTO:
                    command += [f"--embedder-{name}-prefix", given]
            if _agree(found, known, range(len(_PROBES))):
                raise FailedPrecondition(
                    "this store was embedded with other prefixes. Set embedder_query_prefix and "
                    "embedder_document_prefix as they were, or embed everything again: "
                    + shlex.join(command)
                )
            raise FailedPrecondition(
                f"this store was embedded with {before} ({known.dimension} dimensions), and "
                f"{found.model} ({found.dimension} dimensions) gives different vectors. Go back to "
                f"--embedder {known.model}, or embed everything again: {shlex.join(command)}"
            )
        if prefixes != prefixes_of(self._settings):
            log.warning(
                "%s expects prefixes, but this store was embedded without them, so none are used; "
                "memgrpc reembed adds them",
                found.model,
            )
        self.embedder.prefixes = prefixes
        return encoder


def fingerprint_of(name: str, encoder: Encoder, prefixes: Prefixes) -> Fingerprint:
    """The prefixes, if there are any, are two more probes."""
    probes = encoder.encode([*_PROBES, *prefixes] if any(prefixes) else _PROBES)
    return Fingerprint(
        model=name, dimension=probes.shape[1], probes=probes.ravel().tolist(), generation=1
    )


def is_same_embedder(one: Fingerprint, other: Fingerprint) -> bool:
    if len(one.probes) != len(other.probes) or not _agree(one, other, range(len(_PROBES))):
        return False
    rows = range(len(_PROBES), len(one.probes) // one.dimension)
    return all(_agree(one, other, range(row, row + 1)) for row in rows)


def _agree(one: Fingerprint, other: Fingerprint, rows: range) -> bool:
    part = slice(rows.start * one.dimension, rows.stop * one.dimension)
    ours, theirs = one.probes[part], other.probes[part]
    if one.dimension != other.dimension or len(ours) != len(theirs):
        return False
    return bool(np.dot(ours, theirs) / len(rows) > _SAME_EMBEDDER)


def _has_prefixes(fingerprint: Fingerprint) -> bool:
    return len(fingerprint.probes) > len(_PROBES) * fingerprint.dimension
