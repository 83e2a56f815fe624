"""The least that a search can cost: one bare int8 embedding and one empty gRPC call.

Run as a module, this is the server of the empty call.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc
import lmdb

from memgrpc.models.onnx_encoder import OnnxEncoder
from memgrpc.settings import DEFAULT_EMBEDDER


def bare_embedding(threads: int = 1) -> Callable[[str], object]:
    """Tokenising, onnxruntime and pooling, with no cache, queue or quantising."""
    encoder = OnnxEncoder(DEFAULT_EMBEDDER, threads, native=False)
    if "quantized" not in encoder.variant:
        raise SystemExit("this CPU cannot run the int8 model, which defines the floor")
    return lambda text: encoder.encode_alone([text])


@contextmanager
def empty_call(address: str, embeds: bool = False) -> Iterator[Callable[..., object]]:
    """With embeds, the call takes a text, which its server embeds and throws away."""
    command = [sys.executable, "-m", "bench.latency.floor", address, *["embeds"] * embeds]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            target = server.stdout.readline().strip()
            with grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
                stub = channel.unary_unary("/Floor/Nothing")
                yield lambda text=b"": stub(text)
        finally:
            server.kill()


@contextmanager
def bare_write(folder: Path) -> Iterator[Callable[[str, Any], None]]:
    """The least that a write can cost: an empty call, and LMDB's synced commit of one key."""
    with (
        empty_call("127.0.0.1:0") as call,
        tempfile.TemporaryDirectory(dir=folder) as own,
        lmdb.open(own) as store,
    ):

        def write(text: str, _: Any) -> None:
            call()
            with store.begin(write=True) as transaction:
                transaction.put(b"key", text.encode())

        yield write


def _serve(address: str, embeds: bool) -> None:
    embed = bare_embedding() if embeds else None

    def answer(request: bytes, context: object) -> bytes:
        if embed:
            embed(request.decode())
        return b""

    server = grpc.server(ThreadPoolExecutor(32))
    nothing = grpc.unary_unary_rpc_method_handler(answer)
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler("Floor", {"Nothing": nothing})]
    )
    port = server.add_insecure_port(address)
    server.start()
    print(address if address.startswith("unix:") else f"127.0.0.1:{port}", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    _serve(sys.argv[1], len(sys.argv) > 2)
