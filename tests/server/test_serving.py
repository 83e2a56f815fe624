import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import memgrpc
from memgrpc.api import SERVICES
from memgrpc.v1.memory_pb2 import SearchMemoriesRequest
from tests.support import eventually, http2
from tests.support.server import Server


def refusal(*flags):
    command = [sys.executable, "-m", "memgrpc", "serve", "--embedder=none", *map(str, flags)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode and "Traceback" not in done.stderr
    return done.stderr


def test_health_and_reflection(server):
    with grpc.insecure_channel(server.address) as channel:
        reflected = ProtoReflectionDescriptorDatabase(channel)
        for service in SERVICES:
            request = health_pb2.HealthCheckRequest(service=service.full_name)
            reply = health_pb2_grpc.HealthStub(channel).Check(request)
            assert reply.status == reply.SERVING and service.full_name in reflected.get_services()
            assert reflected.FindFileContainingSymbol(service.full_name).name == service.file.name


def test_bytes_that_are_no_request_are_an_invalid_argument(server):
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as failed:
        channel.unary_unary("/memgrpc.v1.MemoryService/GetMemory")(b"\x12\x01\xff")
    assert failed.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_a_second_server_gets_neither_the_folder_nor_the_address(tmp_path, server):
    socket = f"unix:{tmp_path}/a b%20.sock"
    with Server(tmp_path / "one", listen=socket, embedder="none") as first:
        assert f"process {first.process.pid}" in refusal(
            "--data", tmp_path / "one", "--listen", socket
        )
        assert "another server" in refusal("--data", tmp_path / "two", "--listen", socket)
        assert "in use" in refusal("--data", tmp_path / "two", "--listen", server.address)
        assert first.client.health().status == "healthy"


def test_listening_beyond_loopback_must_be_asked_for(tmp_path):
    assert "allow_insecure_remote" in refusal("--data", tmp_path, "--listen", "0.0.0.0:0")


def test_sigterm_lets_a_running_write_finish(tmp_path):
    server = Server(tmp_path)
    with memgrpc.connect(server.address) as client, ThreadPoolExecutor() as pool:
        items = [{"content": f"note number {n}"} for n in range(600)]
        writing = pool.submit(client.scope("ana", "m").remember_many, items)
        eventually(lambda: client.health().embedder.cache_size)
        assert server.stop() == 0
        assert len(writing.result()) == 600


def test_a_health_watch_does_not_hold_up_a_stop(tmp_path):
    server = Server(tmp_path, embedder="none", drain_seconds=1000)
    with grpc.insecure_channel(server.address) as channel:
        watch = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        next(watch)
        assert server.stop() == 0


def test_a_caller_that_has_stopped_reading_does_not_hold_up_a_stop(tmp_path):
    with Server(tmp_path, embedder="none", drain_seconds=1) as server, socket.socket() as peer:
        ana = server.client.scope("ana", "m")
        ana.remember_many({"content": "tea " + " " * 900_000} for _ in range(20))
        request = SearchMemoriesRequest(scope=ana.ids, query={"text": "tea", "limit": 20})
        peer.settimeout(60)
        peer.connect(("127.0.0.1", int(server.address.rpartition(":")[2])))
        headers = http2.headers(server.address, "/memgrpc.v1.MemoryService/SearchMemories")
        peer.sendall(http2.greeting() + http2.call(1, headers, http2.body(request)))
        eventually(lambda: len(peer.recv(5000, socket.MSG_PEEK)) == 5000)
        server.process.terminate()
        assert server.process.wait(15) == 0  # gRPC would wait for 20 s
