"""Opens the store that the settings name."""

from contextlib import ExitStack

from memgrpc.errors import FailedPrecondition, invalid
from memgrpc.run_folder import NODE_NOTE
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.store.lmdb_store import LmdbStore


def open_store(settings: Settings, create: bool = True) -> Store:
    note = settings.data / NODE_NOTE
    if not settings.store:
        # Or a command that lacks the setting would quietly work on a new, empty store.
        if note.exists():
            raise FailedPrecondition(
                f"{settings.data} belongs to a node whose store is in PostgreSQL: set store, or "
                f"delete {note} to use the folder's own"
            )
        (settings.data / "store").mkdir(mode=0o700, exist_ok=True)
        return LmdbStore(settings.data / "store", settings.max_store_bytes)
    if not settings.store.startswith(("postgresql://", "postgres://")):
        raise invalid("store", "must begin with postgresql://, or be empty for the data folder")
    try:
        from memgrpc.store.postgres import PostgresStore
    except ImportError as error:
        problem = f"PostgreSQL needs the extra: install memgrpc[postgres] ({error})"
        raise FailedPrecondition(problem) from None
    return PostgresStore(settings, create)


def open_finished_store(settings: Settings) -> Store:
    """Refuses one that a migration has yet to fill."""
    store = open_store(settings)
    with ExitStack() as failing:
        failing.callback(store.close)
        with store.read(keys.SYSTEM) as system:
            if system.get(keys.MIGRATING) is not None:
                raise FailedPrecondition("the store is an unfinished copy: run the migration again")
        failing.pop_all()
    return store
