"""Claims on background work, as advisory locks, which PostgreSQL frees when a node dies."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memgrpc.errors import Unavailable
from memgrpc.store.postgres.database import Connection, Database, translated


class Claims:
    """All on one connection of their own, since such a lock lasts as long as its session."""

    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._connection: Connection | None = None

    @contextmanager
    def claim(self, work: str, keep: bool) -> Iterator[bool]:
        is_ours = self._call("pg_try_advisory_lock", work)
        try:
            yield is_ours
        finally:
            if is_ours and not keep:
                with suppress(Unavailable):  # then the lock has gone with the session
                    self._call("pg_advisory_unlock", work)

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _call(self, function: str, work: str) -> bool:
        with self._lock, translated():
            if self._connection is None or self._connection.closed:
                self._connection = self._database.connect()
            query = f"SELECT {function}(hashtextextended(%s, 0))"
            return bool(next(self._connection.execute(query, [f"memgrpc {work}"]))[0])
