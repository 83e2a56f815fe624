"""Rewrites a data folder so that nothing deleted is left in any of its files."""

import logging
import shutil
from contextlib import ExitStack

from memgrpc.client.local import taking_over
from memgrpc.run_folder import require_data_folder
from memgrpc.server.backup import refuse_postgres
from memgrpc.services.background import Background
from memgrpc.services.core import Core
from memgrpc.settings import Settings
from memgrpc.store.lmdb_store import LmdbStore

log = logging.getLogger(__name__)


def compact(settings: Settings) -> tuple[int, int]:
    """Returns the store's size in bytes, before and after."""
    refuse_postgres(settings, "VACUUM FULL on the tables of the schema memgrpc")
    require_data_folder(settings.data)
    with taking_over(settings.data), ExitStack() as cleanup:
        core = Core(settings, cleanup)
        background = Background(core)
        background.maintain()
        background.trim_logs()
        assert isinstance(core.store, LmdbStore)
        sizes = core.store.compact_and_close()
        # A graph keeps the vectors of deleted records.
        shutil.rmtree(core.folder.graphs, ignore_errors=True)
        for aside in settings.data.glob("replaced-*"):
            log.warning("%s, which a restore set aside, still holds its text: delete it", aside)
        return sizes
