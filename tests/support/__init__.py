"""What tests share. The benchmarks use it too, and it uses nothing of theirs."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from memgrpc.v1.transfer_pb2 import ExportRecordsRequest


def at(*parts):
    return datetime(*parts, tzinfo=UTC)


def contents(records):
    return [record.content for record in records]


def app_of(client):
    return client._transport.app


def eventually(condition, seconds=60, pause=0.02):
    """Waits for work that happens in the background, and returns the condition's value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(pause)
    return value


def http(url, method="GET", body=None, token=None, context=None, **headers):
    """The status, and the body: parsed if it is JSON."""
    headers = {"Content-Type": "application/json"} | {
        name.replace("_", "-"): value for name, value in headers.items()
    }
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    request = urllib.request.Request(url, data, headers, method=method)
    try:
        reply = urllib.request.urlopen(request, context=context, timeout=60)
    except urllib.error.HTTPError as refused:
        reply = refused
    with reply:
        text = reply.read().decode()
        return reply.status, json.loads(text) if "json" in reply.headers["Content-Type"] else text


def run(*words, status=0, **options):
    """Runs the command line."""
    command = [sys.executable, "-m", "memgrpc", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def fill_with_every_kind(client, user, word, namespace=None):
    scope = client.scope(user, "m", namespace)
    scope.remember(f"{word} in Lisbon", key="home", event_time="2020-01-01", request_id=word)
    scope.remember(f"{word} in Porto", key="home", tags=[word], metadata={word: 2**70})
    scope.remember(f"{word} dentist", due_time="2030-01-01", expire_time="2999-01-01")
    scope.add_messages(f"chat-{word}", [{"role": "user", "content": f"{word} {n}"} for n in "ab"])
    scope.log_tool_call("search", {"q": word}, error=word, duration_ms=3)
    scope.create_user({"name": word})
    scope.observe([{"role": "user", "content": f"I love {word} pizza"}])
    scope.flush()
    scope.add_entry("a", "b", word)
    scope.insert_blob("doc", word)
    scope.observe([{"role": "user", "content": f"I work at {word}"}])  # stays buffered
    return scope


def files_holding(folder, text):
    return [p.name for p in folder.rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


def exported(client, **fields):
    """The records of an export, and its embedder."""
    request, records, embedder = ExportRecordsRequest(**fields), [], None
    while not records or request.page_token:
        reply = client.call(request)
        records += reply.records
        embedder, request.page_token = embedder or reply.embedder, reply.next_page_token
        if not reply.records:
            break
    return records, embedder


@contextmanager
def over_http(words):
    with subprocess.Popen(
        [sys.executable, *words, "--http", "127.0.0.1:0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stderr.readline().split()[-1]
        finally:
            server.terminate()


def require(present, what):
    """Skips a test that needs something from outside Python, but not in CI."""
    if not present:
        is_fatal = os.environ.get("SKIP_NOTHING") and what != os.environ.get("MAY_LACK")
        (pytest.fail if is_fatal else pytest.skip)(f"needs {what}; .ci/run installs it")
