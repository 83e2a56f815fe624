"""Kills the server at random moments under mixed load, and checks what each restart holds."""

import contextlib
import itertools
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import memgrpc
from memgrpc.errors import Unavailable
from memgrpc.maintenance.backup import verify
from memgrpc.settings import load_settings
from tests.support.server import Server

BATCH = 5


class Writer:
    """One user's calls, in turn. So only the last can be in doubt when the server dies."""

    def __init__(self, user: str, seed: int) -> None:
        self.user, self._random, self._numbers = user, random.Random(seed), itertools.count()
        self.held: Counter[tuple[str, str]] = Counter()  # by kind and text
        self.doubtful: Counter[tuple[str, str]] = Counter()
        self.acknowledged = 0

    def write_until_killed(self, address: str) -> None:
        with memgrpc.connect(address, retry_seconds=0) as client, contextlib.suppress(Unavailable):
            while True:
                self.call(client)

    def call(self, client: memgrpc.Client) -> None:
        self._step(client.scope(self.user, "m"), f"n{next(self._numbers)}")
        self.held.update(self.doubtful)
        self.held = +self.held
        self.acknowledged += bool(self.doubtful)
        self.doubtful = Counter()

    def _step(self, scope: memgrpc.Scope, text: str) -> None:
        choice = self._random.randrange(8)
        batches = [name for kind, name in self.held if kind == "memory"]
        if choice == 0:
            self.doubtful["memory", text] = BATCH
            scope.remember_many([{"content": text, "tags": [text], "bank": "batches"}] * BATCH)
        elif choice == 1:
            self.doubtful["message", text] = BATCH
            scope.add_messages("chat", [{"role": "user", "content": text}] * BATCH)
        elif choice == 2:
            self.doubtful["tool call", text] = 1
            scope.log_tool_call(text)
        elif choice == 3:
            self.doubtful["version", text] = 1
            scope.remember(text, key=f"key{self._random.randrange(20)}", bank="keyed")
        elif choice == 4 and batches:
            doomed = self._random.choice(batches)
            self.doubtful["memory", doomed] = -BATCH
            scope.forget_where(tags=doomed)
        elif choice == 5:
            self.doubtful["chat", text] = 1
            scope.observe([{"role": "user", "content": text}])
        else:
            scope.recall(text)

    def found(self, client: memgrpc.Client) -> Counter[tuple[str, str]]:
        scope = client.scope(self.user, "m")
        keyed = scope.memories(bank="keyed")
        return Counter(
            [
                *(("memory", memory.content) for memory in scope.memories(bank="batches")),
                *(("message", message.content) for message in scope.messages()),
                *(("tool call", call.tool_name) for call in scope.tool_calls()),
                *(("version", v.content) for memory in keyed for v in scope.history(memory.id)),
                *(("chat", blob.messages[0].content) for blob in scope.blobs()),
            ]
        )

    def check(self, client: memgrpc.Client) -> None:
        scope, found = client.scope(self.user, "m"), self.found(client)
        applied = self.held.copy()
        applied.update(self.doubtful)
        assert found in (self.held, +applied), (self.held - found, found - self.held)
        for text in [name for kind, name in found if kind == "memory"][:3]:
            assert len(scope.search(text, mode="keyword")) == BATCH
        self.held, self.doubtful = found, Counter()


def run(data: Path, kills: int, with_model_every: int) -> dict[str, int]:
    rng, at_start = random.Random(0), 0
    usual = {"flush_tokens": 5, "persistent_chat_blobs": None, "maintenance_seconds": 0.2}
    writers: list[Writer] = []
    for number in range(kills + 1):
        model = {} if (number + 1) % with_model_every == 0 else {"embedder": "none"}
        if number % 10 == 1:  # one more, while it opens the folder
            command = [sys.executable, "-m", "memgrpc", "serve", "--listen=127.0.0.1:0"]
            with subprocess.Popen([*command, f"--data={data}"], stderr=subprocess.DEVNULL) as early:
                time.sleep(rng.uniform(0.3, 1.2))
                early.kill()
            at_start += 1
        server = Server(data, **usual, **model)
        try:
            for writer in writers if number == kills else writers[-4:]:
                writer.check(server.client)
            if number % 10 == 0:  # new users, or checking would take ever longer
                writers += [Writer(f"user{number}-{n}", 4 * number + n) for n in range(4)]
            while server.client.health().embedder.state == "loading":
                time.sleep(0.05)
            assert server.client.health().status == "healthy" and "ERROR" not in server.log
            if number < kills:
                with ThreadPoolExecutor() as pool:
                    running = [
                        pool.submit(w.write_until_killed, server.address) for w in writers[-4:]
                    ]
                    time.sleep(rng.uniform(0.05, 0.5))
                    server.process.kill()
                    for each in running:
                        each.result()
        finally:
            server.stop(signal.SIGKILL)
    findings = verify(load_settings(data=data))
    assert not findings.problems, findings.problems
    return {
        "kills under load": kills,
        "kills at start": at_start,
        "acknowledged writes": sum(writer.acknowledged for writer in writers),
        "records at the end": findings.record_count,
    }
