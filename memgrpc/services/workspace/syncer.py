"""Runs syncs, one at a time for each workspace, and watches folders."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from memgrpc.engine import Call, ScopeMissing, Writer
from memgrpc.errors import NotFound, PermissionDenied
from memgrpc.maintenance.sweep import Sweeper
from memgrpc.services.workspace.registry import Registry
from memgrpc.services.workspace.sync import Sync
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.v1.workspace_pb2 import SyncResult, Workspace

log = logging.getLogger(__name__)


@dataclass
class Syncer:
    settings: Settings
    store: Store
    writer: Writer
    registry: Registry
    sweeper: Sweeper

    def __post_init__(self) -> None:
        self._changing: dict[int, threading.Lock] = defaultdict(threading.Lock)
        # For each watched workspace: when it is next due, and the warnings already logged.
        self._watched: dict[int, tuple[float, set[str]]] = {}
        self.registry.on_watched = self._note_watched

    def find_watched(self) -> None:
        for partition in self.store.holding(keys.WORKSPACE):
            if (workspace := self.registry.at(partition)) and workspace.watch:
                self._note_watched(partition)

    def _note_watched(self, partition: int) -> None:
        self._watched.setdefault(partition, (0, set()))

    def watch(self, call: Call) -> None:
        """Syncs the watched workspaces that are due. Polling works on every kind of mount."""
        if not self._watched or not self.sweeper.leads():
            return
        for partition, (due, logged) in list(self._watched.items()):
            workspace, began = self.registry.at(partition), time.monotonic()
            if not workspace or not workspace.watch:
                del self._watched[partition]
            elif began >= due:
                work = time.thread_time()
                with suppress(NotFound):
                    try:
                        result = self.sync(call, partition, workspace)
                    except PermissionDenied as error:
                        result = SyncResult(warnings=[str(error)])
                    for warning in set(result.warnings) - logged:
                        # What follows a file's name may quote the file.
                        place = warning.partition(": ")[0]
                        log.warning("workspace %s: %s: see its stats", workspace.name, place)
                    # A huge folder is looked at less often, so that watching never takes a core.
                    idle = not (result.added_count or result.changed_count or result.removed_count)
                    rest = 3 * (time.thread_time() - work) if idle else 0
                    self._watched[partition] = time.monotonic() + rest, set(result.warnings)

    def sync(
        self, call: Call, partition: int, workspace: Workspace, force: bool = False
    ) -> SyncResult:
        if not workspace.folder:
            return SyncResult()
        if not workspace.added_by_owner:  # the settings may have changed since it was added
            self.registry.check_allowed(workspace.namespace, workspace.folder)
        with self.alone(call, partition):
            return Sync(self.settings, self.writer, call, partition, workspace, force).run()

    @contextmanager
    def alone(self, call: Call, partition: int) -> Iterator[None]:
        lock = self._changing[partition]
        while not lock.acquire(timeout=0.1):
            call.checkpoint()
        try:
            while True:
                with self.store.claim(f"syncing {partition}") as is_ours:
                    if is_ours:
                        yield
                        return
                time.sleep(0.1)
                call.checkpoint()
        except ScopeMissing:
            raise NotFound("the workspace has been removed", field="workspace.name") from None
        finally:
            lock.release()
