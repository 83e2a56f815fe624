"""What the ports decide before they read a body, and how long they wait for a peer."""

import contextlib
import socket
import ssl
import threading
from types import SimpleNamespace
from urllib.parse import urlsplit

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

import memgrpc
from memgrpc import pacing
from memgrpc.client.local import connect_local
from memgrpc.engine import Call
from memgrpc.errors import ResourceExhausted
from memgrpc.server.rates import Rates
from memgrpc.server.room import Room
from memgrpc.v1.memory_pb2 import ListMemoriesRequest
from tests.support import eventually, http
from tests.support.scripted_llm import ScriptedLlm
from tests.support.server import Server

HEALTH = "/memgrpc.v1.AdminService/GetHealth"
LIST = "/memgrpc.v1.MemoryService/ListMemories"
MIB = 1 << 20


@contextlib.contextmanager
def guarded_server(data, **settings):
    ports = {"http": "127.0.0.1:0", "metrics": "127.0.0.1:0"}
    with Server(data, embedder="none", **ports, **settings) as server, connect_local(data) as owner:
        server.owner = owner
        for name, namespace in {"shop": "shop", "colleague": "shop", "bank": "bank"}.items():
            setattr(server, name, owner.create_token("write", namespace=namespace).secret)
        yield server


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    sizes = {"max_message_bytes": 4 * MIB, "workers": 4, "max_waiting": 8}
    with guarded_server(tmp_path_factory.mktemp("door"), **sizes) as server:
        yield server


@pytest.fixture
def stack():
    with contextlib.ExitStack() as opened:
        yield opened


def connected(stack, server):
    url = urlsplit(server.http_url)
    return stack.enter_context(socket.create_connection((url.hostname, url.port), 30))


def posted(stack, server, secret, length, path=HEALTH, body=b"{"):
    peer = connected(stack, server)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {secret}\r\n"
    head += f"Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
    peer.sendall(head.encode() + body)
    return peer


def stalled(stack, server, secret, count=1, path=HEALTH):
    """gRPC calls on a connection of their own, which never send their requests."""
    options = [("grpc.use_local_subchannel_pool", 1)]
    channel = stack.enter_context(grpc.insecure_channel(server.address, options))
    stack.callback((ended := threading.Event()).set)
    metadata = [("authorization", f"Bearer {secret}")]
    send = channel.stream_unary(path).future
    return [send(iter(ended.wait, True), 30, metadata) for _ in range(count)]


def test_a_stranger_is_refused_before_the_body(guarded, stack):
    assert stalled(stack, guarded, "wrong")[0].code() == grpc.StatusCode.UNAUTHENTICATED
    for path in (HEALTH, "/api/v1/users"):
        assert b" 401 " in posted(stack, guarded, "wrong", 1000, path).recv(100)


def test_stalled_grpc_requests_hold_up_no_other_token_and_no_probe(guarded, stack):
    calls = [call for _ in range(3) for call in stalled(stack, guarded, guarded.shop, 15)]
    stalled(stack, guarded, "", 3, "/grpc.health.v1.Health/Check")
    eventually(lambda: any(call.done() for call in calls))
    assert {call.code().name for call in calls if call.done()} == {"RESOURCE_EXHAUSTED"}
    for secret in (guarded.colleague, guarded.bank):
        with memgrpc.connect(guarded.address, secret, retry_seconds=0) as client:
            assert client.health().status == "healthy"
    with grpc.insecure_channel(guarded.address) as channel:
        probed = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), 30)
    assert probed.status == probed.SERVING


def test_stalled_connections_do_not_stop_a_server_without_tokens(tmp_path, stack):
    with Server(tmp_path, embedder="none", workers=4, max_waiting=8) as server, stack:
        calls = [call for _ in range(4) for call in stalled(stack, server, "", 2)]
        calls += stalled(stack, server, "", 40)
        eventually(lambda: any(call.done() for call in calls))  # refused, so the rest are in
        with memgrpc.connect(server.address, timeout=10, retry_seconds=0) as client:
            assert client.health().status == "healthy"
        assert not any(call.done() for call in calls[:8])


def test_stalled_http_requests_lose_their_own_connections(guarded, stack):
    honest = posted(stack, guarded, guarded.bank, 2)
    assert http(guarded.http_url + HEALTH, "POST", {}, guarded.shop)[0] == 200
    peers = [posted(stack, guarded, guarded.shop, 1000) for _ in range(240)]
    assert http(guarded.http_url + HEALTH, "POST", {}, guarded.colleague)[0] == 200
    peers += [connected(stack, guarded) for _ in range(230)]  # more than the port keeps
    assert peers[0].recv(100) == b""
    honest.sendall(b"}")
    assert b" 200 " in honest.recv(100)


def test_one_namespace_cannot_take_all_the_room(guarded, stack):
    def send(secret):
        return http(guarded.http_url + HEALTH, "POST", b"{}".ljust(MIB), secret)[0]

    for _ in range(3):
        posted(stack, guarded, guarded.shop, 4 * MIB)
    eventually(lambda: send(guarded.shop) == 429)
    assert send(guarded.bank) == 200
    stack.close()
    eventually(lambda: send(guarded.shop) == 200)


def test_the_room_has_a_bound_for_all_namespaces_together():
    room = Room(MIB)
    for namespace in "abc":
        room.take(namespace, MIB)
    with pytest.raises(ResourceExhausted, match="large"):
        room.take("d", MIB)
    room.take("d", 1000)


def test_a_body_and_a_reply_have_deadlines(tmp_path, stack):
    with guarded_server(tmp_path, body_seconds=0.5) as server:
        ana = server.owner.scope("ana", "m", "shop")
        ana.remember_many({"content": f"{n}".ljust(MIB // 8, "-")} for n in range(4))
        options = [("grpc.http2.bdp_probe", 0)]
        channel = stack.enter_context(grpc.insecure_channel(server.address, options))
        request = ListMemoriesRequest(scope=ana.ids).SerializeToString()
        metadata = [("authorization", f"Bearer {server.shop}")]
        unread = channel.unary_stream(LIST)(request, 30, metadata)
        eventually(lambda: "body_seconds" in server.log)
        unread.cancel()
        [call], peer = stalled(stack, server, server.shop), posted(stack, server, server.shop, 9)
        assert b" 408 " in peer.recv(100) and call.code() == grpc.StatusCode.CANCELLED


def test_work_stops_when_an_http_caller_has_gone(tmp_path, stack):
    release = threading.Event()
    with (
        ScriptedLlm(lambda _: release.wait(60) and '{"facts": []}') as llm,
        guarded_server(tmp_path, llm_url=llm.url, default_model_id="m") as server,
        contextlib.ExitStack() as peers,
    ):
        peers.callback(release.set)

        def running():
            return http(f"{server.metrics_url}/metrics")[1].split("\nmemgrpc_requests_running ")[1]

        http(f"{server.http_url}/api/v1/users", "POST", {"id": "ana"}, server.shop)
        chat = {"blob_type": "chat", "blob_data": {"messages": [{"role": "user", "content": "Hi"}]}}
        http(f"{server.http_url}/api/v1/blobs/insert/ana", "POST", chat, server.shop)
        flush = "/api/v1/users/buffer/ana/chat?wait_process=true"
        posted(stack, server, server.shop, 2, flush, b"{}")
        eventually(lambda: llm.requests and running().startswith("1"))
        stack.close()
        eventually(lambda: running().startswith("0"))


def test_health_and_metrics_tell_a_token_nothing_of_other_tenants(guarded):
    def seen():
        health = http(guarded.http_url + HEALTH, "POST", {}, guarded.colleague)
        return health, http(f"{guarded.http_url}/metrics", token=guarded.colleague)

    before, bo = seen(), guarded.owner.scope("bo", "m", "bank")
    bo.remember("The PIN is 4831")
    assert bo.search("PIN") and seen() == before and "memgrpc_scopes 0" in before[1][1]
    assert 'memgrpc_records{kind="memory"} 1' in http(f"{guarded.metrics_url}/metrics")[1]


def test_each_http_request_counts_once_against_the_rate_limit(tmp_path):
    with guarded_server(tmp_path, rate_limit=0.001, default_model_id="m") as server:
        http(f"{server.http_url}/api/v1/users", "POST", {"id": "ana"}, server.colleague)
        for path, secret in {
            "/api/v1/users/profile/ana": server.shop,
            "/metrics": server.bank,
        }.items():
            assert [http(server.http_url + path, token=secret)[0] for _ in range(2)] == [200, 429]


def test_the_rate_limiter_forgets_quiet_tokens(monkeypatch):
    rates, now = Rates(10), [100.0]
    monkeypatch.setattr("memgrpc.server.rates.time", SimpleNamespace(monotonic=lambda: now[0]))
    for number in range(1000):
        rates.spend(str(number))
    now[0] += 2
    rates.spend("last")
    assert len(rates) == 1


def test_handshakes_that_never_end_keep_nobody_out(tmp_path, stack):
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(context)
    pem = tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    sizes = {"workers": 4, "max_waiting": 8, "tls_cert": pem, "tls_key": pem}
    with Server(tmp_path / "data", embedder="none", http="127.0.0.1:0", **sizes) as server:
        connected(stack, server).sendall(b"GET / HTTP/1.1\r\n\r\n")
        peers = [connected(stack, server) for _ in range(470)]
        assert peers[0].recv(100) == b""
        assert http(server.http_url + HEALTH, "POST", {}, context=context)[0] == 200
    assert "Traceback" not in server.log


def test_a_client_that_pings_is_not_thrown_out(guarded):
    ping, pong = (b"\0\0\x08\x06" + flags + b"\0\0\0\0pingpong" for flags in (b"\0", b"\x01"))
    host, port = guarded.address.split(":")
    with socket.create_connection((host, int(port)), 30) as peer:
        peer.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0")
        for _ in range(10):
            peer.sendall(ping)
            heard = b""
            while pong not in heard:
                heard += (part := peer.recv(1000))
                assert part and b"too_many_pings" not in heard


@pytest.mark.parametrize(("reader", "pauses"), [("shop", False), ("bank", True)])
def test_long_work_gives_way_to_another_namespace_but_never_starves(monkeypatch, reader, pauses):
    monkeypatch.setattr(pacing, "_LONG", -1)
    waits = []

    class Endless:
        def acquire(self, timeout):
            waits.append(timeout)

    monkeypatch.setattr(pacing, "_reads", {Endless(): (reader, float("inf"))})
    with pacing.working_for(Call().checkpoint), pacing.Turn("shop", is_read=False):
        pacing.checkpoint()
    assert bool(waits) == pauses and sum(waits) <= 0.1
