"""A Patroni cluster with a synchronous standby loses its primary under load.

Needs patroni and etcd.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any

from bench.harness import report, workplace
from tests.support.cluster import running
from tests.support.postgres import UNPRIVILEGED, free_port, programs, scratch_folder, wait_for


def spawn(stack: contextlib.ExitStack, command: list[Any], log: Path) -> subprocess.Popen[bytes]:
    output = stack.enter_context(log.open("wb"))
    plain = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
    process = subprocess.Popen(command, stdout=output, stderr=output, env=plain, **UNPRIVILEGED)
    stack.callback(process.wait)
    stack.callback(process.terminate)
    return process


def member(folder: Path, name: str, etcd: int, port: int, api: int) -> Path:
    users = {
        role: {"username": user}
        for role, user in [("superuser", "postgres"), ("replication", "copier")]
    }
    config = {
        "scope": "memgrpc",
        "name": name,
        "restapi": dict.fromkeys(["listen", "connect_address"], f"127.0.0.1:{api}"),
        "etcd3": {"host": f"127.0.0.1:{etcd}"},
        "bootstrap": {
            "dcs": {"ttl": 20, "loop_wait": 2, "retry_timeout": 5, "synchronous_mode": True},
            "pg_hba": [f"host {what} all 127.0.0.1/32 trust" for what in ("all", "replication")],
        },
        "postgresql": {
            **dict.fromkeys(["listen", "connect_address"], f"127.0.0.1:{port}"),
            "data_dir": str(folder / name),
            "bin_dir": str(programs()),
            "pgpass": str(folder / f"{name}.pgpass"),
            "authentication": users,
            "parameters": {"unix_socket_directories": str(folder)},
        },
    }
    (folder / f"{name}.yaml").write_text(json.dumps(config))
    return folder / f"{name}.yaml"


def main() -> None:
    folder = scratch_folder()
    etcd, peers, *free = (free_port() for _ in range(6))
    ports, apis = free[:2], free[2:]
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, folder)
        urls = {"listen-client": etcd, "advertise-client": etcd, "listen-peer": peers}
        flags = [f"--{name}-urls=http://127.0.0.1:{port}" for name, port in urls.items()]
        spawn(stack, ["etcd", f"--data-dir={folder}/etcd", *flags], folder / "etcd.log")
        members = []
        for at, role in enumerate(["primary", "synchronous"]):
            config = member(folder, f"pg{at}", etcd, ports[at], apis[at])
            members.append(spawn(stack, ["patroni", config], folder / f"pg{at}.log"))
            wait_for(
                lambda at=at, role=role: urllib.request.urlopen(
                    f"http://127.0.0.1:{apis[at]}/{role}"
                )
            )
        url = f"postgresql://postgres@127.0.0.1:{ports[0]},127.0.0.1:{ports[1]}/postgres"
        nodes = stack.enter_context(running(stack.enter_context(workplace(None)), url))
        with nodes.under_load() as history:
            time.sleep(15)
            postmaster = int((folder / "pg0/postmaster.pid").read_text().split()[0])
            children = Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text().split()
            for pid in [
                members[0].pid,
                postmaster,
                *map(int, children),
            ]:  # as if its machine had died
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            wait_for(lambda: urllib.request.urlopen(f"http://127.0.0.1:{apis[1]}/primary"))
            promoted = time.monotonic()
            time.sleep(15)
        ends = [span.ended for writes in history.writes.values() for span in writes.values()]
        later = [end - promoted for end in ends if end > promoted]
        figures = {"writes after the promotion": len(later), "seconds to the first": min(later)}
        health = [wait_for(lambda n=node: n.client.health().status == "healthy") for node in nodes]
    report("failover", history.figures() | figures | {"healthy": health})


if __name__ == "__main__":
    main()
