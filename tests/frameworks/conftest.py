"""Run by .ci/check-frameworks, in environments that hold a framework and the client alone."""

import ast
import asyncio
import inspect
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import pytest

import memgrpc

ROOT = Path(__file__).parents[2]
_HOME = tempfile.TemporaryDirectory()

# Set before any framework is imported, so that none reports to its makers or writes in the home.
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    OTEL_SDK_DISABLED="true",
    ANONYMIZED_TELEMETRY="false",
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_TRACKING="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_TESTING="true",
    CREWAI_STORAGE_DIR=_HOME.name,
    XDG_DATA_HOME=_HOME.name,
)
for name in list(os.environ):
    if name.startswith(("MEMGRPC_", "ANTHROPIC_")) or name.endswith("_API_KEY"):
        del os.environ[name]


def pytest_sessionstart():
    assert Path(memgrpc.__file__).is_relative_to(sys.prefix), "not the installed client"


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    log = folder / "log"
    serve = ["-m", "memgrpc", "serve", f"--data={folder / 'data'}", "--listen=127.0.0.1:0"]
    with log.open("w") as output:
        server = subprocess.Popen([ROOT / ".venv/bin/python", *serve], cwd=ROOT, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not (found := re.search(r"listening on (.+?), with", log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.02)
        with memgrpc.connect(found[1], timeout=600) as client:
            client.scope("first", "model").remember("Waits until the embedder has loaded")
        yield found[1]
    finally:
        server.terminate()
        server.wait(60)


@pytest.fixture(scope="session")
def client(address):
    with memgrpc.connect(address) as client:
        yield client


@pytest.fixture
def ana(client):
    return client.scope(f"ana-{uuid.uuid4()}", "assistant")


@pytest.fixture
def ben(client):
    return client.scope(f"ben-{uuid.uuid4()}", "assistant")


@pytest.fixture(params=["blocking", "asynchronous"])
def either(request, address, ana):
    """Ana's scope, from each kind of client."""
    if request.param == "blocking":
        return ana
    return memgrpc.connect_async(address).scope(ana.ids.user_id, ana.ids.model_id)


@pytest.fixture
def down():
    """A client of a port that is held here, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with memgrpc.connect(f"127.0.0.1:{held.getsockname()[1]}") as client:
            yield client


@pytest.fixture
def warned(caplog):
    return lambda: [r.getMessage() for r in caplog.records if r.name == "memgrpc"]


@pytest.fixture
def leaves_the_loop_free():
    """Checks that the loop runs while `use(client)` waits for a server that says nothing."""

    async def check(use):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            silent.setblocking(False)
            client = memgrpc.connect(f"127.0.0.1:{silent.getsockname()[1]}")
            task = asyncio.ensure_future(use(client))
            connection, _ = await asyncio.get_running_loop().sock_accept(silent)
            was_waiting = not task.done()
        connection.close()
        await asyncio.gather(task, return_exceptions=True)
        client.close()
        assert was_waiting

    return lambda use: asyncio.run(check(use))


@pytest.fixture
def run_example(client, ana, capsys, warned):
    """Runs the example under a heading of docs/adapters.md, and checks what it prints."""

    def run(heading, **names):
        section = (ROOT / "docs/adapters.md").read_text().split(f"\n## {heading}\n")[1]
        source = re.search(r"```py\n(.*?)```", section, re.S)[1]
        code = compile(source, heading, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if inspect.iscoroutine(running := eval(code, {"client": client, "ana": ana, **names})):
            asyncio.run(running)
        promised = re.findall(r"print\(.*\)  # (.*)", source)
        assert promised and set(promised) <= set(capsys.readouterr().out.splitlines())
        assert not warned()

    return run
