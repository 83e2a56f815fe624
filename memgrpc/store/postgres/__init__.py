"""The store on PostgreSQL, which any number of nodes share."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import TypeVar

from memgrpc.errors import Aborted, DeadlineExceeded, MemgrpcError, ResourceExhausted
from memgrpc.locks import PartitionLocks
from memgrpc.pacing import checkpoint
from memgrpc.run_folder import make_data_folder
from memgrpc.settings import Settings
from memgrpc.store.contract import DROPPED, Batch, Conflict, Head, Snapshot, check_keys, new_epoch
from memgrpc.store.postgres.claims import Claims
from memgrpc.store.postgres.copies import Copies
from memgrpc.store.postgres.database import Connection, Database, Locked, translated
from memgrpc.store.postgres.snapshots import DirectSnapshot, heads, key_range

T = TypeVar("T")

_COMMIT = """SELECT memgrpc.commit(%s, %s, %s, %b::bytea[], %b::bytea[], %b::bytea[], %b::bytea[],
    %b::bytea[], %s::bigint[], %b)"""
_LOCK_HEAD = """INSERT INTO memgrpc.heads AS h VALUES (%s, 0, 0, 0)
    ON CONFLICT (scope) DO UPDATE SET epoch = h.epoch"""
_TABLES = ("data", "counters", "log")


class _Trusted(threading.local):
    """The copies that this thread may read without asking the database first."""

    partitions: frozenset[int] = frozenset()
    is_guessing = False  # which partitions a request needs, from any copy however old


class PostgresStore:
    is_shared = True
    system_head: Head | None = None  # another node may move it at any time

    def __init__(self, settings: Settings, create: bool = True) -> None:
        self.write_failure = ""
        make_data_folder(settings.data)
        self._database = Database(settings.store, settings.store_connections, create)
        self._copies = Copies(self._database, settings.data, settings.store_cache_bytes)
        self._claims, self._trusted = Claims(self._database), _Trusted()
        # Only one of this node's writers to a partition uses a connection; the rest wait here.
        self._turns = PartitionLocks()

    @contextmanager
    def read(self, partition: int) -> Iterator[Snapshot]:
        is_trusted = partition in self._trusted.partitions or self._trusted.is_guessing
        while True:
            if not is_trusted:
                self._copies.reach(partition, heads(self._database, [partition])[partition])
            with self._copies.read(partition) as snapshot:
                if snapshot.head.epoch == DROPPED:  # then what led here is out of date too
                    self._distrust()
                if snapshot.has_head:
                    yield snapshot
                    return
            is_trusted = False

    @contextmanager
    def peek(self, partition: int) -> Iterator[Snapshot]:
        if partition in self._copies:
            with self.read(partition) as snapshot:
                yield snapshot
        else:
            with self._database.transaction("ISOLATION LEVEL REPEATABLE READ READ ONLY"):
                yield DirectSnapshot(self._database, partition)

    @contextmanager
    def caught_up(self, partitions: Callable[[], Iterable[int]]) -> Iterator[None]:
        self._trusted.is_guessing = True
        try:
            # Nothing new is fetched, since the caller has yet to be admitted.
            wanted = [partition for partition in partitions() if partition in self._copies]
        finally:
            self._trusted.is_guessing = False
        for partition, head in heads(self._database, wanted).items():
            self._copies.reach(partition, head)
        self._trusted.partitions = frozenset(wanted)
        try:
            yield
        finally:
            self._distrust()

    @contextmanager
    def alone(self, partition: int) -> Iterator[None]:
        with self._locked(partition):
            yield

    def claim(self, work: str, keep: bool = False) -> AbstractContextManager[bool]:
        self._distrust()  # whoever had it before may have written since
        return self._claims.claim(work, keep)

    def heads(self, partitions: Iterable[int]) -> dict[int, Head]:
        return heads(self._database, list(partitions))

    def is_dropped(self, partition: int) -> bool:
        return heads(self._database, [partition])[partition].epoch == DROPPED

    def dropped(self, partitions: Iterable[int]) -> set[int]:
        found = heads(self._database, [*partitions, *self._copies.partitions()])
        gone = {partition for partition, head in found.items() if head.epoch == DROPPED}
        for partition in gone:
            self._copies.evict(partition)
        return gone

    def holding(self, prefix: bytes, before: bytes | None = None) -> list[int]:
        rows = self._database.rows(
            "SELECT scope FROM memgrpc.heads h, LATERAL (SELECT FROM memgrpc.data d"
            " WHERE d.scope = h.scope AND key >= %s AND key < %s LIMIT 1) one ORDER BY scope",
            *key_range(prefix, before),
        )
        return [scope for (scope,) in rows]

    def totals(self, partitions: Sequence[int], counters: Sequence[bytes]) -> dict[bytes, int]:
        rows = self._database.rows(
            "SELECT name, sum(value)::bigint FROM memgrpc.counters"
            " WHERE scope = ANY(%s::bigint[]) AND name = ANY(%s::bytea[]) GROUP BY name",
            *(list(partitions), list(counters)),
        )
        return dict.fromkeys(counters, 0) | dict(rows)

    def size(self) -> int:
        query = """SELECT sum(pg_total_relation_size(oid)) FROM pg_class
            WHERE relnamespace = 'memgrpc'::regnamespace AND relkind = 'r'"""
        return int(self._database.rows(query)[0][0])

    def commit(self, partition: int, batch: Batch) -> int:
        check_keys(batch)
        maps = (batch.expected, batch.writes, batch.counts)
        arrays = [list(side) for items in maps for side in (items.keys(), items.values())]
        given = [partition, new_epoch(), batch.expected_revision, *arrays, batch.log_entry]
        try:
            if pinned := self._database.pinned:  # within `alone`
                with translated():
                    revision: int | None = next(pinned.execute(_COMMIT, given))[0]
                    pinned.commit()
            else:
                with self._turns[partition].writing():
                    revision = self._when_free(lambda: self._database.rows(_COMMIT, *given)[0][0])
        except MemgrpcError as error:
            self.write_failure = str(error) if isinstance(error, ResourceExhausted) else ""
            raise
        self.write_failure = ""
        if revision is None:
            self._distrust()
            raise Conflict
        with suppress(
            ResourceExhausted, DeadlineExceeded, Aborted
        ):  # it is stored, whatever becomes of the copy
            if self._copies.note_commit(partition, batch, revision):
                return revision
        self._distrust()
        return revision

    def load(self, partition: int, source: Snapshot) -> None:
        entries = source.changes(source.head.trimmed_through)
        rows = (source.scan(b""), source.counters().items(), ((*e, "{}") for e in entries))
        with self._locked(partition) as connection:
            self._empty(connection, partition, new_epoch(), *source.head[1:])
            for table, own in zip(_TABLES, rows, strict=True):
                with connection.cursor().copy(f"COPY memgrpc.{table} FROM STDIN") as copy:
                    for row in own:
                        copy.write_row((partition, *row))
            connection.commit()

    def trim_log(self, partition: int, through: int) -> None:
        with self._locked(partition) as connection:
            connection.execute(
                """WITH h AS (
                    UPDATE memgrpc.heads
                    SET trimmed_through = greatest(trimmed_through, least(%(through)s, revision))
                    WHERE scope = %(scope)s RETURNING trimmed_through
                ) DELETE FROM memgrpc.log
                WHERE scope = %(scope)s AND revision <= (SELECT trimmed_through FROM h)""",
                {"scope": partition, "through": through},
            )
            connection.commit()

    def drop(self, partition: int) -> None:
        with self._locked(partition) as connection:
            self._empty(connection, partition, DROPPED, 0, 0)
            connection.commit()
        self._copies.evict(partition)

    def close(self) -> None:
        self._claims.close()
        self._database.close()
        self._copies.close()

    @contextmanager
    def _locked(self, partition: int) -> Iterator[Connection]:
        self._distrust()

        def lock() -> tuple[ExitStack, Connection]:
            with ExitStack() as attempt:
                connection = attempt.enter_context(self._database.transaction())
                connection.execute(_LOCK_HEAD, [partition])
                return attempt.pop_all(), connection

        with self._turns[partition].writing():
            held, connection = self._when_free(lock)
            with held:
                yield connection

    def _when_free(self, attempt: Callable[[], T]) -> T:
        """Waits for another node's lock on a head in spells, with no connection in between."""
        while True:
            with suppress(Locked):
                return attempt()
            checkpoint()

    def _empty(self, connection: Connection, partition: int, *head: int) -> None:
        for table in _TABLES:
            connection.execute(f"DELETE FROM memgrpc.{table} WHERE scope = %s", [partition])
        connection.execute(
            "UPDATE memgrpc.heads SET (epoch, revision, trimmed_through) = (%s, %s, %s)"
            " WHERE scope = %s",
            [*head, partition],
        )

    def _distrust(self) -> None:
        self._trusted.partitions = frozenset()
