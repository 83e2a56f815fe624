"""What the noisy namespace of the isolation benchmark sends to the benchmark's own server."""

import itertools
import json
import multiprocessing
import os
import random
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

import grpc

import memgrpc
from memgrpc.errors import MemgrpcError
from memgrpc.v1.memory_pb2 import BatchCreateMemoriesRequest, ListMemoriesRequest
from memgrpc.v1.workspace_pb2 import PushFilesRequest

Step = Callable[[int], object]  # one round of a load, given its number
_HANG = "hang"
_WORDS = "tea train garden invoice doctor Lisbon piano winter meeting bicycle sister budget".split()  # noqa: SIM905


@dataclass
class Target:
    address: str
    http_url: str
    secret: str
    erased: int
    nice: int

    def client(self, timeout: float = 60) -> Any:
        return memgrpc.connect(self.address, self.secret, timeout=timeout, retry_seconds=0)


def sentences(seed: int) -> Iterator[str]:
    """No two are alike, so the embedding cache never helps."""
    chance = random.Random(seed)
    return (f"{' '.join(chance.sample(_WORDS, 6))} {n}" for n in itertools.count())


def spaces(target: Target) -> Step:
    client, text = target.client(), f"I pasted a table:{' ' * 1_000_000}end of it"

    def step(n: int) -> None:
        scope = client.scope(f"u{n}", "m")
        scope.observe([{"role": "user", "content": text}])
        scope.flush()

    return step


def accents(target: Target) -> Step:
    client, text = target.client(), "a" + "\u0301\u0316" * 250_000

    def step(n: int) -> None:
        scope = client.scope(f"u{n}", "m")
        scope.remember(f"note {text}")
        scope.context("note")

    return step


def huge_notes(target: Target) -> Step:
    client, notes = target.client(), ["\n" * (15 << 20), "# h\n" * 100_000]
    client.add_workspace(name="notes")

    def step(n: int) -> None:
        files = [{"path": f"{n}.md", "content": f"{n}{notes[n % 2]}".encode()}]
        client.call(PushFilesRequest(workspace={"name": "notes"}, files=files))

    return step


def many_versions(target: Target) -> Step:
    client = target.client()
    scope = client.scope("bo", "m")

    def step(n: int) -> None:
        days = range(1000 * n, 1000 * n + 1000)
        memories = (
            {
                "key": "weight",
                "content": f"{d} kg",
                "event_time": {"seconds": 1_600_000_000 - 3600 * d},
            }
            for d in days
        )
        writes = [{"memory": memory, "skip_duplicate": True} for memory in memories]
        client.call(BatchCreateMemoriesRequest(scope=scope.ids, writes=writes))

    return step


def many_filter_keys(target: Target) -> Step:
    client = target.client()
    scope, metadata = client.scope("bo", "m"), {f"k{n}": n for n in range(640)}
    scope.remember_many({"content": "a", "metadata": metadata} for _ in range(1000))

    def step(n: int) -> None:
        keys = [{"key": f"k{(64 * n + k) % 640}", "exists": True} for k in range(64)]
        client.call(ListMemoriesRequest(scope=scope.ids, page_size=1, filter={"metadata": keys}))

    return step


def similar_batches(target: Target) -> Step:
    client = target.client()
    scope, metadata = client.scope("bo", "m"), {"a": "x" * 60_000}
    scope.remember_many({"content": f"note {n}", "metadata": metadata} for n in range(100))

    def step(n: int) -> None:
        writes = [{"memory": {"content": f"note {k}"}, "similar_limit": 100} for k in range(1000)]
        client.call(BatchCreateMemoriesRequest(scope=scope.ids, writes=writes))

    return step


def large_no_token(target: Target) -> Step:
    call = grpc.insecure_channel(target.address).unary_unary(
        "/memgrpc.v1.MemoryService/CreateMemory"
    )
    body = bytes(60 << 20)
    return lambda n: call(body, 60)


def slow_bodies(target: Target) -> Step:
    """Over both ports, half of them with a token."""
    url, peers, never = urlsplit(target.http_url), [], threading.Event()
    path, calls = "/memgrpc.v1.AdminService/GetHealth", []
    channel = grpc.insecure_channel(target.address)
    for n in range(700):
        bearer = f"Bearer {target.secret * (n % 2)}"
        peers.append(socket.create_connection((url.hostname, url.port)))
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: {bearer}\r\n"
        peers[-1].sendall(f"{head}Content-Length: 9999\r\n\r\n".encode())
        silence = iter(never.wait, True)
        calls.append(channel.stream_unary(path).future(silence, 600, [("authorization", bearer)]))

    def step(n: int) -> object:
        with suppress(OSError):
            peers[n % len(peers)].sendall(b" ")
        time.sleep(0.002)
        return channel, calls  # which must stay open

    return step


def large_erasure(target: Target) -> Step:
    client = target.client(600)
    for n in range(4):
        notes = ({"content": f"note {k % 100}"} for k in range(target.erased // 4))
        client.scope("bo", f"m{n}").remember_many(notes)

    def step(n: int) -> None:
        if n:
            raise StopIteration
        client.erase_user("bo")

    return step


def bulk_load(target: Target) -> Step:
    scope = target.client().scope("bo", "m")
    return lambda n: scope.remember_many(
        {"content": text} for text in itertools.islice(sentences(n + 2), 100)
    )


def hanging_llm(target: Target) -> Step:
    client = target.client(0.5)

    def step(n: int) -> None:
        scope = client.scope(f"u{n}", "m")
        scope.observe([{"role": "user", "content": f"I like to {_HANG} pictures"}])
        scope.flush()

    return step


def hanging_embedder(target: Target) -> Step:
    scope = target.client(0.5).scope("bo", "m")
    scope.remember("a note")
    return lambda n: scope.search(f"{_HANG} {n}")


# Each with the number of callers that send it at once.
LOADS: dict[str, tuple[Callable[[Target], Step], int]] = {
    load.__name__: (load, callers)
    for load, callers in [
        (spaces, 2),
        (accents, 2),
        (huge_notes, 2),
        (many_versions, 2),
        (many_filter_keys, 2),
        (similar_batches, 2),
        (large_no_token, 8),
        (slow_bodies, 1),
        (large_erasure, 1),
        (bulk_load, 8),
        (hanging_llm, 20),
        (hanging_embedder, 20),
    ]
}


def send(name: str, target: Target, seconds: float, pipe: Any) -> None:
    """Tells the pipe when the load begins, and at its end how its calls went."""
    os.nice(target.nice)  # it stands for another machine, whose CPU time would not be the server's
    load, callers = LOADS[name]
    step, numbers, outcomes = load(target), itertools.count(), []

    def repeat() -> None:
        with suppress(StopIteration):
            while True:
                try:
                    step(next(numbers))
                    outcomes.append("OK")
                except MemgrpcError as error:
                    outcomes.append(error.reason)
                except grpc.RpcError as error:
                    outcomes.append(error.code().name)

    pipe.send(None)
    pool = ThreadPoolExecutor(callers)
    with suppress(TimeoutError):
        for caller in as_completed([pool.submit(repeat) for _ in range(callers)], seconds):
            caller.result()
    pipe.send(dict(Counter(outcomes)))


class _Endpoint(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if _HANG.encode() in body:
            threading.Event().wait()
        vectors = ([random.Random(t).random(), 0.5] for t in json.loads(body)["input"])
        data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *arguments: Any) -> None:
        pass


def _serve_endpoint(pipe: Any) -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Endpoint) as server:
        server.socket.listen(128)
        pipe.send(server.server_port)
        server.serve_forever()


@contextmanager
def endpoint() -> Iterator[str]:
    """Embeds texts, but never answers a request that comes from the load.

    It has its own process, so that it does not take the GIL from the caller that is timed.
    """
    processes = multiprocessing.get_context("spawn")
    ours, theirs = processes.Pipe()
    process = processes.Process(target=_serve_endpoint, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    try:
        yield f"http://127.0.0.1:{ours.recv()}/v1"
    finally:
        process.kill()
        process.join()
