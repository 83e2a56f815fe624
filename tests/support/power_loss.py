"""Takes a new data folder through writes, an erasure, a backup, a compaction and two restores, and
checks what a loss of power would leave just before each sync and just after each step."""

import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import lmdb

import memgrpc
from memgrpc.errors import MemgrpcError
from memgrpc.maintenance.backup import verify
from memgrpc.maintenance.verify import verify_store
from memgrpc.settings import load_settings
from tests import support
from tests.support.crashes import Writer
from tests.support.disk import Disk, Image, lay_out, watching, within
from tests.support.server import Server

# Each lies two new folders deep, since the names of both must be synced.
DATA, BACKUP, RESTORED = "first/data", "second/backup", "third/data"
_ERASED = "quokka"


class Cut(NamedTuple):
    """A loss of power, and what callers had been told by then."""

    image: Image
    survivors: str
    steps: tuple[str, ...]  # that had ended
    calls: tuple[int, ...]  # that each writer had finished


class Held(NamedTuple):
    records: list[Counter[tuple[str, str]]]  # of each writer
    has_erased_user: bool


class Broken(Exception):
    pass


class Trial:
    def __init__(self, root: Path, seed: int, writers: int) -> None:
        self._root, self._seed = root, seed
        self.writers = [Writer(f"user{n}", seed * writers + n) for n in range(writers)]
        self.cuts: list[Cut] = []
        # What each writer had stored after none of its calls, after one, and so on.
        self._states: list[list[Counter[tuple[str, str]]]] = [[Counter()] for _ in self.writers]
        self._steps: list[str] = []
        self._held = cache(self._open)
        self._backup_problems = cache(_backup_problems)

    def record(self, calls: int, commands: bool, environment: dict[str, str]) -> None:
        turn = threading.Lock()

        def cut() -> None:
            with turn:
                told = tuple(self._steps), tuple(len(states) - 1 for states in self._states)
                self.cuts += [Cut(image, name, *told) for name, image in disk.outcomes().items()]

        def ended(step: str) -> None:
            self._steps.append(step)
            cut()

        def command(step: str, *words: object, data: str = DATA) -> None:
            if commands:
                support.run(*words, "--data", self._root / data, env=env)
                ended(step)

        with closing(Disk(self._root, self._seed)) as disk, watching(disk, cut) as env:
            env |= environment
            settings = {"embedder": "none", "flush_tokens": 5, "persistent_chat_blobs": None}
            with Server(self._root / DATA, env, **settings) as server:
                server.client.scope("leaver", "m").remember(_ERASED)
                self._write(server.client, calls // 2)
                server.client.erase_user("leaver")
                ended("erase")
                self._backed_up = [states[-1] for states in self._states]
                command("backup", "backup", self._root / BACKUP)
                self._write(server.client, calls - calls // 2)
                ended("write")
            command("compact", "compact")
            command("replace", "restore", self._root / BACKUP, "--replace")
            command("restore", "restore", self._root / BACKUP, data=RESTORED)

    def _write(self, client: memgrpc.Client, calls: int) -> None:
        def write(writer: Writer, states: list[Counter[tuple[str, str]]]) -> None:
            for _ in range(calls):
                writer.call(client)
                states.append(writer.held.copy())

        with ThreadPoolExecutor(len(self.writers)) as pool:
            list(pool.map(write, self.writers, self._states))

    def problems(self) -> Iterator[str]:
        for cut in self.cuts:
            for check in (self._check_data, self._check_backup, self._check_restored):
                try:
                    check(cut)
                except (Broken, MemgrpcError, lmdb.Error) as error:
                    last = ("start", *cut.steps)[-1]
                    yield f"after {last}, keeping {cut.survivors} unsynced: {error}"

    def _check_data(self, cut: Cut) -> None:
        data = within(cut.image, DATA)
        if "compact" in cut.steps and _mentions(data, _ERASED.encode()):
            raise Broken("erased text is still in a file")
        held = self._held(data)
        if "erase" in cut.steps and held.has_erased_user:
            raise Broken("an erased user is back")
        if "compact" in cut.steps and held.records == self._backed_up:
            asides = [folder for name, folder in data if name.startswith("replaced-")]
            if not asides:
                raise Broken("the store that the restore set aside is gone")
            held = self._held(asides[0])
        elif "replace" in cut.steps:
            raise Broken("the restore is undone")
        for found, states, done in zip(held.records, self._states, cut.calls, strict=True):
            if found not in states[done : done + 2]:  # the next call may be there too, whole
                raise Broken(f"acknowledged writes are lost, or half applied, at call {done}")

    def _check_backup(self, cut: Cut) -> None:
        backup = within(cut.image, BACKUP)
        seems_finished = "backup" in cut.steps or "format" in dict(backup)
        if seems_finished and (problems := self._backup_problems(backup)):
            raise Broken(f"the backup is not whole: {problems}")

    def _check_restored(self, cut: Cut) -> None:
        if "replace" in cut.steps:
            records = self._held(within(cut.image, RESTORED)).records
            if records != self._backed_up and ("restore" in cut.steps or any(records)):
                raise Broken("the restored folder lacks what the backup has")

    def _open(self, image: Image) -> Held:
        """The folder must open, pass `verify`, and take a write."""
        # A flush that was under way goes on, and must keep its chats as the server's did.
        settings = {"embedder": "none", "persistent_chat_blobs": True}
        with _laid_out(image) as folder, memgrpc.open(folder, **settings) as client:
            if problems := verify_store(support.app_of(client).store).problems:
                raise Broken(f"verify finds {problems}")
            client.scope("newcomer", "m").remember("the power is back")
            found = [writer.found(client) for writer in self.writers]
            return Held(found, any(client.scope("leaver", "m").memories()))


def _backup_problems(image: Image) -> list[str]:
    with _laid_out(image) as folder:
        return verify(load_settings(data=folder), folder).problems


def _mentions(image: Image, text: bytes) -> bool:
    return any(
        text in held if isinstance(held, bytes) else _mentions(held, text) for _, held in image
    )


@contextmanager
def _laid_out(image: Image) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(image, Path(scratch, "folder"))
        yield Path(scratch, "folder")


def run(seed: int, writers: int, calls: int, lmdb_syncs: bool = True) -> dict[str, Any]:
    """Without `lmdb_syncs`, only the server runs, and it must be seen to lose writes."""
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as site:
        trial = Trial(Path(root), seed, writers)
        environment = {} if lmdb_syncs else _without_sync(Path(site))
        trial.record(calls, lmdb_syncs, environment)
    if not lmdb_syncs:  # its torn files are damaged, and reading one could kill this process
        trial.cuts = [cut for cut in trial.cuts if cut.survivors == "nothing"]
    return {
        "losses of power": len(trial.cuts),
        "acknowledged writes": sum(writer.acknowledged for writer in trial.writers),
        "problems": list(trial.problems()),
    }


def _without_sync(site: Path) -> dict[str, str]:
    (site / "sitecustomize.py").write_text(
        "import functools, lmdb\nlmdb.open = functools.partial(lmdb.open, sync=False)\n"
    )
    return {"PYTHONPATH": f"{site}:{Path(memgrpc.__file__).parents[1]}"}
