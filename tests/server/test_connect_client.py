"""Connect's own Python client, with its defaults."""

import pytest
from connectrpc import compat
from connectrpc.client import ConnectClientSync
from connectrpc.code import Code
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType

from memgrpc.api import METHODS
from memgrpc.v1.memory_pb2 import CreateMemoryRequest, GetMemoryRequest
from memgrpc.v1.watch_pb2 import WatchRequest


def call(client, request):
    method = METHODS[type(request)]
    info = MethodInfo(
        name=method.name,
        service_name=method.service,
        input=method.request,
        output=method.response,
        idempotency_level=IdempotencyLevel.UNKNOWN,
        stream_type=StreamType.SERVER_STREAM if method.streams else StreamType.UNARY,
    )
    execute = client.execute_server_stream if method.streams else client.execute_unary
    return execute(request=request, method=info)


@pytest.mark.parametrize(
    "codec", [compat.google_protobuf_binary_codec, compat.google_protobuf_json_codec]
)
def test_a_write_a_stream_and_an_error(server, codec):
    client = ConnectClientSync(server.http_url, codec=codec())
    scope, content = {"user_id": codec.__name__, "model_id": "m"}, "Plays the oboe. " * 200
    write = CreateMemoryRequest(scope=scope, write={"memory": {"content": content}})
    memory = call(client, write).result.memory
    assert memory.content == content
    (reply,) = call(client, WatchRequest(scope=scope, after=0, once=True))
    assert [change.id for change in reply.changes] == [memory.id]
    with pytest.raises(ConnectError) as caught:
        call(client, GetMemoryRequest(scope=scope, memory_id="x"))
    assert caught.value.code == Code.NOT_FOUND
