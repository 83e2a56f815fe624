"""Rewrites a data folder so that nothing deleted is left in any of its files."""

import logging
import shutil
from contextlib import closing

from memgrpc.client.local import taking_over
from memgrpc.engine import Call, Catalogue, Writer
from memgrpc.maintenance.attempt_notes import AttemptNotes
from memgrpc.maintenance.attempts import Attempts
from memgrpc.maintenance.background import Background
from memgrpc.maintenance.backup import refuse_postgres
from memgrpc.maintenance.sweep import Sweeper
from memgrpc.run_folder import require_data_folder
from memgrpc.settings import Settings
from memgrpc.store.folder import DataFolder, sync_folder
from memgrpc.store.lmdb_store import LmdbStore
from memgrpc.store.opening import open_finished_store

log = logging.getLogger(__name__)


def compact(settings: Settings) -> tuple[int, int]:
    """Returns the store's size in bytes, before and after."""
    refuse_postgres(settings, "VACUUM FULL on the tables of the schema memgrpc")
    require_data_folder(settings.data)
    with (
        taking_over(settings.data),
        closing(DataFolder(settings.data)) as folder,
        closing(open_finished_store(settings)) as store,
    ):
        assert isinstance(store, LmdbStore)
        catalogue = Catalogue(store)
        writer, background = Writer(store, catalogue), Background(store, catalogue, Call())
        attempts = Attempts(writer, AttemptNotes(settings.data))
        sweeper = Sweeper(settings, store, catalogue, writer, background, attempts)
        sweeper.sweep()
        sweeper.trim_logs()
        for reason in background.reasons(background.failing()):
            log.warning("what is due to be deleted may still be in the store: %s", reason)
        sizes = store.compact_and_close()
        # A graph keeps the vectors of deleted records.
        shutil.rmtree(folder.graphs, ignore_errors=True)
        # So does the draft of a restore that was cut off.
        (folder.store / "restored.mdb").unlink(missing_ok=True)
        sync_folder(folder.store)
        for aside in settings.data.glob("replaced-*"):
            log.warning("%s, which a restore set aside, still holds its text: delete it", aside)
        return sizes
