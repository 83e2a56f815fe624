"""Where the processes that share a data folder meet: its private socket, and its locks."""

import fcntl
import hashlib
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memgrpc.addresses import LONGEST_SOCKET_PATH
from memgrpc.errors import FailedPrecondition

NODE_NOTE = "uses-postgresql"  # holds a hash of the store's URL


def make_data_folder(data: Path) -> None:
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(data.iterdir()):
            data.chmod(0o700)  # a folder with other files keeps its mode; ours are private
        (data / "run").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise FailedPrecondition(f"cannot use {data} as the data folder: {error}") from None


def require_data_folder(data: Path) -> None:
    if not (data / "format").exists():
        raise FailedPrecondition(f"{data} is not a data folder")


def note_store(data: Path, url: str) -> None:
    (data / NODE_NOTE).touch(0o600)
    (data / NODE_NOTE).write_text(_hash(url))


def require_store(data: Path, url: str) -> None:
    """Or a command would work on whichever store the folder's running server has."""
    note = data / NODE_NOTE
    is_same = note.exists() and note.read_text() == _hash(url)
    if not is_same and data.exists() and answers(private_socket(data)):
        raise FailedPrecondition(
            f"the server of {data} was started with another store: run `memgrpc stop` for that "
            "folder, give another --data, or leave store unset"
        )


def _hash(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()


def private_socket(data: Path, name: str = "socket") -> Path:
    """Only the folder's owner can reach it, so whoever does is treated as the owner."""
    path = data.resolve() / "run" / name
    if len(bytes(path)) <= LONGEST_SOCKET_PATH and str(path).isascii():
        return path
    # Not TMPDIR, which differs between an editor's processes and a shell's.
    folder = Path(f"/tmp/memgrpc-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    facts = folder.lstat()
    if facts.st_uid != os.getuid() or facts.st_mode & 0o077:
        raise FailedPrecondition(f"{folder} is not private to this user: remove it")
    return folder / hashlib.sha256(bytes(path)).hexdigest()[:24]


def answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


@contextmanager
def starting(data: Path) -> Iterator[None]:
    """Held by whoever starts or replaces the folder's server, so that others wait for that one."""
    make_data_folder(data)
    descriptor = os.open(data / "run" / "start", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def is_held(data: Path) -> bool:
    """Whether a process has the data folder open."""
    try:
        with (data / "lock").open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
