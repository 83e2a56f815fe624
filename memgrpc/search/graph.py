"""HNSW graphs, which stand in for the scan of a large index.

A graph covers the slots that existed when it was last extended; later ones are scanned. It is
built on a background thread, and the scan answers whenever it is absent or being changed.
"""

import hashlib
import logging
import struct
import threading
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import hnswlib
import numpy as np

from memgrpc.locks import ReadWriteLock
from memgrpc.logs import log_fault
from memgrpc.search._table import Table
from memgrpc.search.arrays import Floats, Int8s, Ints
from memgrpc.search.index import Part, Rows
from memgrpc.search.vectors import Vectors
from memgrpc.store.folder import replace_durably
from memgrpc.store.vectors import Quantised

log = logging.getLogger(__name__)

LINKS, BUILD_EF = 16, 128
_ADDED_AT_ONCE = 256
_CHECKSUM_BYTES = 32


class Members(NamedTuple):
    """The slots of node n are slots[firsts[n] : ends[n]]."""

    slots: Ints
    firsts: Ints
    ends: Ints


class Graph(Part):
    """An index part that is filled in the background, not row by row.

    A node stands for a vector's content, named by a hash. So a saved graph fits any rebuilt index
    whatever its slot numbers are, and equal vectors share one node.
    """

    def __init__(self, path: Path, dimension: int) -> None:
        self._path, self._dimension = path, dimension
        self._lock = ReadWriteLock()
        self._hnsw: Any = None
        self._hashes = np.empty(0, np.int64)  # by node
        self._members: Members | None = None
        self.covered = 0
        self.wanted = False

    @property
    def nbytes(self) -> int:
        return len(self._hashes) * (4 * self._dimension + 8 * LINKS + 150)

    def add(self, rows: Rows) -> None:
        pass

    def offer(self, table: Table, number: int, probe: Quantised, count: int) -> None:
        """Gives the table about the nearest so many vectors for one of its probes, if it can."""
        if not self._lock.acquire_read(wait=False):
            return
        try:
            if self.covered and self._members:
                k = min(count, len(self._hashes))  # hnswlib searches with an ef of at least k
                with suppress(RuntimeError):  # it reached fewer than k nodes
                    table.ask_graph(number, probe.array, k, self._hnsw, self._members, self.covered)
        finally:
            self._lock.release_read()

    def extend(self, values: Int8s, scales: Floats, live: Ints, stop: threading.Event) -> None:
        """Makes the graph cover these vectors, of which the slots in live are in use."""
        hashes = _content_hashes(values)[live]
        with self._lock.writing():
            self.covered = 0
            if self._hnsw is None:
                self._load()
            if self._hnsw is None or np.isin(self._hashes, hashes).mean() < 0.7:
                self._start_anew()
            distinct, examples = np.unique(hashes, return_index=True)
            missing = np.sort(examples[~np.isin(distinct, self._hashes)])
            if len(missing):
                self._hnsw.resize_index(len(self._hashes) + len(missing))
            for start in range(0, len(missing), _ADDED_AT_ONCE):
                if stop.is_set():
                    return
                added = missing[start : start + _ADDED_AT_ONCE]
                nodes = np.arange(len(added)) + len(self._hashes)
                slots = live[added]
                self._hnsw.add_items(values[slots] * scales[slots, None], nodes, num_threads=1)
                self._hashes = np.concatenate([self._hashes, hashes[added]])
            order = np.argsort(hashes, kind="stable")
            firsts = np.searchsorted(hashes[order], self._hashes)
            ends = np.searchsorted(hashes[order], self._hashes, "right")
            self._members = Members(live[order], firsts, ends)
            self.covered = len(values)
        if len(missing):
            self._save()

    def _start_anew(self) -> None:
        self._hnsw = hnswlib.Index("ip", self._dimension)
        self._hnsw.init_index(1, M=LINKS, ef_construction=BUILD_EF)
        self._hashes = np.empty(0, np.int64)

    def _save(self) -> None:
        """hnswlib reports no error when it saves, and trusts what it loads: hence the checksum."""
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        draft, nodes_draft = self._path.with_suffix(".new"), self._path.with_suffix(".nodes-new")
        try:
            self._hnsw.save_index(str(draft))
            if draft.stat().st_size != self._hnsw.index_file_size():
                raise OSError("the file came out short")
            nodes = self._hashes.astype("<i8").tobytes()
            nodes_draft.write_bytes(self._checksum(draft, nodes) + nodes)
            replace_durably(draft, self._path)
            replace_durably(nodes_draft, self._path.with_suffix(".nodes"))
        except OSError as error:
            log.warning("could not save the graph %s: %s", self._path, error)
            draft.unlink(missing_ok=True)
            nodes_draft.unlink(missing_ok=True)

    def _load(self) -> None:
        if not self._path.exists():
            return
        try:
            saved = self._path.with_suffix(".nodes").read_bytes()
            checksum, nodes = saved[:_CHECKSUM_BYTES], saved[_CHECKSUM_BYTES:]
            if checksum != self._checksum(self._path, nodes):
                raise OSError("its checksum is wrong")
            hnsw = hnswlib.Index("ip", self._dimension)
            hnsw.load_index(str(self._path))
            self._hnsw, self._hashes = hnsw, np.frombuffer(nodes, "<i8")
        except (OSError, RuntimeError) as error:
            log.warning("the graph %s is damaged and will be rebuilt: %s", self._path, error)

    def _checksum(self, graph: Path, nodes: bytes) -> bytes:
        with graph.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(struct.pack("<I", self._dimension) + nodes)
        return digest.digest()


class Graphs:
    """Has graphs built, one at a time, and keeps the folder that they are saved in."""

    def __init__(
        self, folder: Path, threshold: int, builder: Executor, stop: threading.Event
    ) -> None:
        self._folder, self.threshold = folder, threshold
        self._builder, self._stop = builder, stop
        self._erased: set[int] = set()

    def create(self, partition: int, kind_code: int, dimension: int) -> Graph:
        return Graph(self._folder / f"{partition}-{kind_code}.hnsw", dimension)

    def keep_up(self, partition: int, graph: Graph, vectors: Vectors) -> None:
        """Extends the graph once enough is left to the scan. The caller holds the read lock."""
        if graph.wanted or len(vectors.owners) - graph.covered <= self.threshold // 5:
            return
        graph.wanted = True
        values, scales = vectors.values.values, vectors.scales.values
        live = np.flatnonzero(vectors.owners.values >= 0)

        def build() -> None:
            try:
                graph.extend(values, scales, live, self._stop)
                graph.wanted = False
            except Exception as error:
                log_fault(log, "could not build a graph; the exact scan goes on answering", error)
            if partition in self._erased:
                self.erase(partition)

        self._builder.submit(build)

    def saved(self) -> set[int]:
        return {int(path.name.partition("-")[0]) for path in self._folder.glob("[0-9]*-*")}

    def erase(self, partition: int) -> None:
        self._erased.add(partition)
        for path in self._folder.glob(f"{partition}-*"):
            path.unlink(missing_ok=True)


def _content_hashes(values: Int8s) -> Ints:
    digests = (hashlib.blake2b(row.data, digest_size=8).digest() for row in values)
    return np.frombuffer(b"".join(digests), "<i8")
