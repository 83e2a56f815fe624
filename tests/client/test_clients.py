import asyncio
import inspect
import pydoc
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

import memgrpc
from memgrpc.client.steps import Attempts
from memgrpc.errors import FailedPrecondition, NotFound, Unavailable
from memgrpc.v1.admin_pb2 import GetHealthRequest
from tests.support import contents
from tests.support.server import Server


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_both_clients_have_the_same_methods():
    assert public(memgrpc.Scope) == public(memgrpc.AsyncScope)
    assert public(memgrpc.Client) == public(memgrpc.AsyncClient)


@pytest.mark.parametrize("owner", [memgrpc.Scope, memgrpc.AsyncScope])
def test_an_operation_is_an_ordinary_method(owner):
    scope = owner(mock.Mock(), None)
    assert list(inspect.signature(scope.get).parameters) == ["memory_id", "key", "as_of"]
    assert inspect.iscoroutinefunction(owner.get) == (owner is memgrpc.AsyncScope)
    assert "Returns the version that holds now" in pydoc.render_doc(owner)
    with mock.patch.object(owner, "memories", autospec=True, return_value=["mocked"]):
        assert scope.memories(page_size=1) == ["mocked"]
    assert inspect.isfunction(owner.memories)


def test_a_subclass_may_override_an_operation_and_call_it_through_the_class(tmp_path):
    class Loud(memgrpc.Scope):
        def remember(self, content):
            return memgrpc.Scope.remember(self, content.upper())

    with memgrpc.open(tmp_path, embedder="none") as client:
        assert Loud(client, client.scope("ana", "m").ids).remember("tea").content == "TEA"


@pytest.mark.parametrize("remote", [True, False])
def test_the_async_client(server, tmp_path, remote):
    client = memgrpc.connect_async(server.address) if remote else memgrpc.open_async(tmp_path)

    async def use():
        async with client:
            ana = client.scope("async", "m")
            await asyncio.gather(*(ana.remember(text) for text in ("Keeps bees", "Plays oboe")))
            assert (await ana.search("honey"))[0].content == "Keeps bees"
            assert len([memory async for memory in ana.memories(page_size=1)]) == 2
            with pytest.raises(NotFound) as missing:
                await ana.get("nothing")
            assert missing.value.field == "memory_id"

    asyncio.run(use())


def test_connecting_loads_none_of_the_server(server):
    program = f"""
import sys, memgrpc
memgrpc.connect("{server.address}").health()
print([m for m in sys.modules if m.startswith(("onnx", "lmdb", "numpy", "memgrpc.search"))])"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_no_server_is_a_typed_error_that_names_the_address():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        client = memgrpc.connect(address, retry_seconds=0.1)
        with client, pytest.raises(Unavailable, match=address):
            client.health()
    with pytest.raises(FailedPrecondition, match="closed"):
        client.health()


def test_a_write_whose_reply_was_lost_is_stored_once(offline):
    class LosesFirstReply:
        sent = 0

        def send(self, request, timeout):
            reply = offline.call(request)
            self.sent += 1
            if self.sent == 1:
                raise Unavailable("the connection broke")
            return reply

    ana = memgrpc.Client(LosesFirstReply()).scope("ana", "m")
    assert ana.remember("once").content == "once"
    assert contents(ana.memories()) == ["once"]


def test_a_client_outlives_a_restart(tmp_path):
    address = f"unix:{tmp_path}/s"
    with memgrpc.connect(address, retry_seconds=60) as client, ThreadPoolExecutor() as pool:
        ana = client.scope("ana", "m")
        with Server(tmp_path / "data", listen=address, embedder="none"):
            ana.remember("before")
        writing = pool.submit(ana.remember, "after")
        with Server(tmp_path / "data", listen=address, embedder="none"):
            writing.result()
            assert contents(ana.memories()) == ["after", "before"]


def test_slow_failures_use_up_the_time_for_retries(monkeypatch):
    attempts, later = Attempts(GetHealthRequest(), 600, retry_seconds=3), time.monotonic() + 5
    assert attempts.pause_after(Unavailable("down")) < 1
    monkeypatch.setattr(time, "monotonic", lambda: later)
    with pytest.raises(Unavailable):
        attempts.pause_after(Unavailable("down"))


def test_one_clients_change_is_seen_by_another(server):
    with memgrpc.connect(server.address) as second:
        reader, writer = (client.scope("two clients", "m") for client in (server.client, second))
        note = reader.remember("Drinks tea")
        assert contents([reader.get(note.id), *reader.search("drinks")]) == ["Drinks tea"] * 2
        writer.update(note.id, "Drinks mate")
        assert contents([reader.get(note.id), *reader.search("drinks")]) == ["Drinks mate"] * 2
        writer.forget(note.id)
        assert not reader.search("drinks")
        with pytest.raises(NotFound):
            reader.get(note.id)
