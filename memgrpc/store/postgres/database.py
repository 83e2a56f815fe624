"""The connections to PostgreSQL, the schema's version, and failures as our own errors."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any, TypeAlias

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolTimeout

from memgrpc.errors import FailedPrecondition, ResourceExhausted, Unavailable, invalid
from memgrpc.locks import holding
from memgrpc.store.contract import Head

Connection: TypeAlias = psycopg.Connection[Any]
SCHEMA_VERSION = 1
_WAIT_SECONDS = 5
# Unless the URL says otherwise: give up on a silent host within seconds.
_DEFAULTS = {
    "application_name": "memgrpc",
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "15000",
}
_SESSION = """
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '10min';
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 5;
    SET jit = off; SET lock_timeout = '200ms';
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off'"""


class Locked(Unavailable):
    """Another session has held a lock for longer than lock_timeout. Nothing was changed."""


class Database:
    def __init__(self, url: str, connections: int, create: bool) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:  # its message may quote the password
            raise invalid("store", "is not a URL that PostgreSQL's client can read") from None
        # A standby would give stale reads.
        self._options: dict[str, Any] = {
            **_DEFAULTS,
            **given,
            "target_session_attrs": "read-write",
            "client_encoding": "UTF8",  # or a SQL_ASCII database would give its text as bytes
            "autocommit": True,
        }
        self._timeline, self._pinned = 0, threading.local()
        # A transaction lasts as long as its work, so some connections are kept for quick queries.
        self._transactions = threading.Semaphore(connections - max(1, connections // 4))
        with translated():
            self._refuse_shared_sessions()
        with translated(), self.connect() as connection:
            _prepare_schema(connection, create)
        logging.getLogger("psycopg").setLevel(logging.ERROR)  # our own errors say it once
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            kwargs=self._options,
            configure=self._configure,
            min_size=min(2, connections),
            max_size=connections,
            timeout=_WAIT_SECONDS,
            reconnect_timeout=1,  # then the next caller starts afresh, with no long back-off
            open=True,
        )

    def close(self) -> None:
        self._pool.close()

    def connect(self) -> Connection:
        """One outside the pool."""
        connection = psycopg.connect(**self._options)
        self._configure(connection)
        return connection

    def head(self, epoch: int, revision: int, trimmed_through: int) -> Head:
        """A promoted standby may lack the last revisions, so each timeline has its own epochs."""
        return Head(epoch + self._timeline if epoch > 0 else epoch, revision, trimmed_through)

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        with translated():
            if pinned := self.pinned:
                yield pinned
                return
            connection = self._pool.getconn()
            try:
                yield connection
            finally:
                is_broken = connection.broken
                self._pool.putconn(connection)
                if is_broken:  # so are the others, most likely; testing each use would cost a trip
                    self._pool.drain()

    @property
    def pinned(self) -> Connection | None:
        return getattr(self._pinned, "connection", None)

    @contextmanager
    def transaction(self, mode: str = "") -> Iterator[Connection]:
        """All that this thread sends goes through it. It is undone unless `COMMIT` is sent."""
        if self.pinned:
            yield self.pinned
            return
        with holding(self._transactions), self.connection() as connection:
            connection.execute(f"BEGIN {mode}")
            self._pinned.connection = connection
            try:
                yield connection
            finally:
                self._pinned.connection = None
                with suppress(psycopg.Error):
                    connection.rollback()

    def rows(self, query: str, *values: Any) -> list[Any]:
        with self.connection() as connection:
            return connection.execute(query, values, binary=True).fetchall()

    def _refuse_shared_sessions(self) -> None:
        """Claims and settings belong to a session, which a pooler in transaction mode lends out."""
        with psycopg.connect(**self._options) as one, psycopg.connect(**self._options) as other:
            mine, theirs = set[Any](), set[Any]()
            for _ in range(3):
                mine.update(one.execute("SELECT pg_backend_pid()"))
                theirs.update(other.execute("SELECT pg_backend_pid()"))
        if len(mine) > 1 or mine & theirs:
            raise FailedPrecondition(
                "store leads to a pooler in transaction mode, such as PgBouncer's. memgrpc needs "
                "sessions of its own: use pool_mode = session, or connect to PostgreSQL directly"
            )

    def _configure(self, connection: Connection) -> None:
        connection.execute(_SESSION)
        with suppress(psycopg.DatabaseError):  # some hosted services hide their WAL
            for (name,) in connection.execute("SELECT pg_walfile_name(pg_current_wal_lsn())"):
                self._timeline = int(name[:8], 16)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.DiskFull:
        raise ResourceExhausted("PostgreSQL's disk is full", reason="STORE_FULL") from None
    except psycopg.errors.LockNotAvailable:
        raise Locked("PostgreSQL kept a table or a scope locked", reason="STORE_FAILED") from None
    except PoolTimeout:
        problem = f"PostgreSQL gave no connection in {_WAIT_SECONDS} seconds: it is down, or busy"
        raise Unavailable(problem, reason="STORE_FAILED") from None
    except psycopg.errors.InsufficientPrivilege as error:
        raise FailedPrecondition(f"PostgreSQL refuses: {error.diag.message_primary}") from None
    except (psycopg.OperationalError, psycopg.InterfaceError, psycopg.InternalError) as error:
        cause = error.diag.message_primary or " ".join(str(error).split())  # details may quote rows
        raise Unavailable(f"PostgreSQL failed: {cause}", reason="STORE_FAILED") from None


def _prepare_schema(connection: Connection, create: bool) -> None:
    def first(query: str) -> Any:
        return next(connection.execute(query))[0]

    with connection.transaction():
        connection.execute("SET LOCAL lock_timeout = 0")  # another node may be making the tables
        connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('memgrpc schema', 0))")
        if not first("SELECT count(*) FROM pg_tables WHERE schemaname = 'memgrpc'"):
            if not create:
                raise FailedPrecondition(f"the database {connection.info.dbname} holds no store")
            if not first("SELECT count(*) FROM pg_namespace WHERE nspname = 'memgrpc'"):
                connection.execute("CREATE SCHEMA memgrpc")
            connection.execute((files(__package__) / "schema.sql").read_bytes())
        found = first("SELECT max(version) FROM memgrpc.version")
    if found != SCHEMA_VERSION:
        raise FailedPrecondition(
            f"the database has schema version {found}, and this memgrpc reads version "
            f"{SCHEMA_VERSION}: upgrade memgrpc",
            reason="UNKNOWN_FORMAT",
        )
