"""Follows what other processes sync in a folder, to tell what a loss of power could leave of it."""

import os
import random
import socketserver
import stat
import subprocess
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

Image: TypeAlias = tuple[tuple[str, "bytes | Image"], ...]  # a folder's names, and what they hold
_BLOCK = 4096


class Node(NamedTuple):
    """A file or folder, whatever its name is now."""

    descriptor: int  # kept open, so that its inode's number is not used again
    is_folder: bool


class Disk:
    """The root is empty at first, and is itself safe."""

    def __init__(self, root: Path, seed: int) -> None:
        self._seed = seed
        self._nodes: dict[int, Node] = {}
        self._synced_bytes: dict[Node, bytes] = {}
        self._synced_names: dict[Node, dict[str, Node]] = {}
        self._root = self._node(root)

    def outcomes(self) -> dict[str, Image]:
        """What may be there if the power goes now, by what survives of all that is not synced."""
        return {
            "nothing": self._image(self._root, lambda n: self._synced_names.get(n, {}), self._safe),
            "names": self._image(self._root, self._names, self._safe),
            "names and some blocks": self._image(self._root, self._names, self._torn),
        }

    def sync(self, path: str, start: int, length: int) -> None:
        """A negative length stands for all of it."""
        node = self._node(path)
        if node.is_folder:
            self._synced_names[node] = self._names(node)
        elif length < 0:
            self._synced_bytes[node] = _read(node)
        else:
            old, new = self._safe(node), os.pread(node.descriptor, length, start)
            self._synced_bytes[node] = old[:start].ljust(start, b"\0") + new + old[start + length :]

    def close(self) -> None:
        for node in self._nodes.values():
            os.close(node.descriptor)

    def _image(
        self, folder: Node, names: Callable[[Node], dict[str, Node]], read: Callable[[Node], bytes]
    ) -> Image:
        return tuple(
            (name, self._image(node, names, read) if node.is_folder else read(node))
            for name, node in sorted(names(folder).items())
        )

    def _safe(self, file: Node) -> bytes:
        return self._synced_bytes.get(file, b"")

    def _torn(self, file: Node) -> bytes:
        """The same content tears in the same way, so that it is checked only once."""
        old, new = self._safe(file), _read(file)
        if old == new:
            return old
        versions, tearing = (
            (old.ljust(len(new), b"\0"), new),
            random.Random(zlib.crc32(new, self._seed)),
        )
        blocks = range(0, len(new), _BLOCK)
        return b"".join(tearing.choice(versions)[at : at + _BLOCK] for at in blocks)

    def _names(self, folder: Node) -> dict[str, Node]:
        names = {}
        for entry in list(os.scandir(f"/proc/self/fd/{folder.descriptor}")):
            with suppress(FileNotFoundError):
                if entry.is_dir() or entry.is_file():
                    names[entry.name] = self._node(entry.path)
        return names

    def _node(self, path: str | Path) -> Node:
        descriptor = os.open(path, os.O_RDONLY)
        facts = os.fstat(descriptor)
        if facts.st_ino in self._nodes:
            os.close(descriptor)
        return self._nodes.setdefault(facts.st_ino, Node(descriptor, stat.S_ISDIR(facts.st_mode)))


def _read(file: Node) -> bytes:
    return os.pread(file.descriptor, os.fstat(file.descriptor).st_size, 0)


@contextmanager
def watching(disk: Disk, before_sync: Callable[[], None]) -> Iterator[dict[str, str]]:
    """Gives the environment for the processes to follow. Each sync waits for `before_sync`."""

    class Sync(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            path, start, length = self.rfile.readline().decode().split()
            before_sync()
            disk.sync(path, int(start), int(length))
            self.wfile.write(b".")

    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        source, library = Path(__file__).with_name("report_syncs.c"), f"{scratch}/report_syncs.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        server = stack.enter_context(socketserver.UnixStreamServer(f"{scratch}/socket", Sync))
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        stack.callback(server.shutdown)
        preloaded = f"{os.environ.get('LD_PRELOAD', '')} {library}"
        yield os.environ | {"LD_PRELOAD": preloaded, "SYNC_SOCKET": f"{scratch}/socket"}


def within(image: Image, path: str) -> Image:
    """A folder that is not there is empty."""
    for name in path.split("/"):
        image = dict(image).get(name, ())
    return image


def lay_out(image: Image, folder: Path) -> None:
    folder.mkdir()
    for name, held in image:
        if isinstance(held, bytes):
            (folder / name).write_bytes(held)
        else:
            lay_out(held, folder / name)
