"""Rewrites a data folder so that nothing deleted is left in any of its files."""

import shutil
from contextlib import ExitStack

from memgrpc.client.local import taking_over
from memgrpc.run_folder import require_data_folder
from memgrpc.services.background import Background
from memgrpc.services.core import Core
from memgrpc.settings import Settings


def compact(settings: Settings) -> tuple[int, int]:
    """Returns the store's size in bytes, before and after."""
    require_data_folder(settings.data)
    with taking_over(settings.data), ExitStack() as cleanup:
        core = Core(settings, cleanup)
        Background(core).maintain()
        sizes = core.store.compact_and_close()
        # A graph keeps the vectors of deleted records.
        shutil.rmtree(core.folder.graphs, ignore_errors=True)
        return sizes
