"""Runs syncs, one at a time for each workspace, and watches folders."""

import logging
import math
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from memgrpc.engine import Call, ScopeMissing, Tasks, Writer
from memgrpc.errors import NotFound, PermissionDenied
from memgrpc.maintenance.attempts import Attempts
from memgrpc.maintenance.background import Background
from memgrpc.maintenance.sweep import Sweeper
from memgrpc.maintenance.turns import Turns
from memgrpc.services.workspace.registry import Registry
from memgrpc.services.workspace.sync import Sync
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.v1.workspace_pb2 import SyncResult, Workspace

log = logging.getLogger(__name__)

_NAMESPACES_AT_ONCE = 4


@dataclass
class Syncer:
    settings: Settings
    store: Store
    writer: Writer
    registry: Registry
    sweeper: Sweeper
    tasks: Tasks
    background: Background
    attempts: Attempts

    def __post_init__(self) -> None:
        self._changing: dict[int, threading.Lock] = defaultdict(threading.Lock)
        # For each watched workspace: when it is next due, and the warnings already logged.
        self._watched: dict[int, tuple[float, set[str]]] = {}
        self._turns = Turns(self.tasks, "watch", self._take_turn, 1, _NAMESPACES_AT_ONCE)
        self.registry.on_watched = self._note_watched

    def find_watched(self) -> None:
        for partition in self.store.holding(keys.WORKSPACE):
            self.background.run(partition, "finding", partial(self._find, partition), None)

    def _find(self, partition: int, call: Call) -> None:
        if (workspace := self.registry.at(partition)) and workspace.watch:
            self._note_watched(partition)

    def _note_watched(self, partition: int) -> None:
        self._watched.setdefault(partition, (0, set()))

    def watch(self) -> None:
        """Syncs the watched workspaces that are due. Polling works on every kind of mount."""
        if not self._watched or not self.sweeper.leads():
            return
        now, watched = time.monotonic(), self._watched.copy()
        due = [partition for partition, (moment, _) in watched.items() if moment <= now]
        for partition, namespace in self.registry.catalogue.namespaces(due).items():
            self._watched[partition] = math.inf, watched[partition][1]  # until its turn ends
            self._turns.add(partition, namespace)

    def _take_turn(self, partition: int, namespace: str) -> None:
        logged = self._watched[partition][1]
        failed = time.monotonic() + self.settings.maintenance_seconds, logged
        step = partial(self._look_at, partition, logged)
        if state := self.background.run(partition, "watching", step, failed):
            self._watched[partition] = state
        else:
            del self._watched[partition]

    def _look_at(
        self, partition: int, logged: set[str], call: Call
    ) -> tuple[float, set[str]] | None:
        """None if it is watched no longer."""
        workspace, work = self.registry.at(partition), time.thread_time()
        if not workspace or not workspace.watch:
            return None
        try:
            result = self.sync(call, partition, workspace)
        except NotFound:
            return None
        except PermissionDenied as error:
            result = SyncResult(warnings=[str(error)])
        for warning in set(result.warnings) - logged:
            place = warning.partition(": ")[0]  # what follows a file's name may quote the file
            log.warning("workspace %s: %s: see its stats", workspace.name, place)
        # A huge folder is looked at less often, so that watching never takes a core.
        idle = not (result.added_count or result.changed_count or result.removed_count)
        rest = 3 * (time.thread_time() - work) if idle else 0
        return time.monotonic() + rest, set(result.warnings)

    def sync(
        self, call: Call, partition: int, workspace: Workspace, force: bool = False
    ) -> SyncResult:
        # The settings may have changed since it was added.
        if workspace.folder and not workspace.added_by_owner:
            self.registry.check_allowed(workspace.namespace, workspace.folder)
        with self.alone(call, partition):
            return Sync(
                self.settings, self.writer, self.attempts, call, partition, workspace, force
            ).run()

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
