"""A PostgreSQL server of its own, on loopback, for tests and benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psycopg

# PostgreSQL refuses to run as root.
UNPRIVILEGED: dict[str, Any] = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}


def programs() -> Path | None:
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found).resolve().parent if found else None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def scratch_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="memgrpc-"))
    if UNPRIVILEGED:
        shutil.chown(folder, "nobody")
    return folder


def wait_for(condition: Callable[[], Any], seconds: float = 120) -> Any:
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := condition():
                return value
        except (psycopg.OperationalError, OSError):
            pass
        if time.monotonic() > deadline:
            raise TimeoutError("it did not happen in time")
        time.sleep(0.05)


class Postgres:
    def __init__(self, folder: Path | None = None, **settings: Any) -> None:
        """The folder is that of the programs, if not of the usual ones."""
        self._programs = folder or programs() or Path()
        self._data, self.port, self._count = scratch_folder(), free_port(), 0
        self._settings = settings | {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 300,
        }
        command = [self._programs / "initdb", "-N", "-Atrust", "-Upostgres", "-EUTF8", "--locale=C"]
        subprocess.run(
            [*command, self._data], check=True, stdout=subprocess.DEVNULL, **UNPRIVILEGED
        )
        self.start()

    def start(self) -> None:
        flags = [f"--{name}={value}" for name, value in self._settings.items()]
        command = [self._programs / "postgres", "-D", self._data, *flags]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **UNPRIVILEGED)
        wait_for(lambda: psycopg.connect(self.url("postgres")).close() or True)

    def stop(self) -> None:
        """With no checkpoint, as in a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def url(self, database: str) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def new_database(self, options: str = "") -> str:
        self._count += 1
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE store{self._count} {options}")
        return self.url(f"store{self._count}")

    def __enter__(self) -> "Postgres":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        shutil.rmtree(self._data)
