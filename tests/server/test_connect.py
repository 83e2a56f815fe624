import base64
import gzip
import http.client as raw
import json
import struct
from contextlib import closing

import pytest
from google.rpc.error_details_pb2 import ErrorInfo

from memgrpc.settings import Settings
from memgrpc.v1.memory_pb2 import GetMemoryRequest
from tests.support import eventually, http
from tests.support.server import Server

STREAMED = "application/connect+json"
SCOPE = {"userId": "connect", "model_id": "m"}


def post(server, method, body, **headers):
    return http(f"{server.http_url}/memgrpc.v1.{method}", "POST", body, **headers)


def test_json_in_and_out(server):
    memory = {"content": "Crème brûlée 🍮", "metadataJson": '{"n": 9007199254740993}'}
    written = post(
        server, "MemoryService/CreateMemory", {"scope": SCOPE, "write": {"memory": memory}}
    )
    assert written[1]["result"]["outcome"] == "WRITE_OUTCOME_CREATED"
    status, found = post(
        server, "RecallService/Recall", {"scope": SCOPE, "query": {"text": "creme"}}
    )
    assert status == 200 and memory.items() <= found["hits"][0]["memory"].items()
    assert post(server, "AdminService/GetHealth", b"")[0] == 200


def test_an_error_has_its_code_and_details_also_for_binary(server):
    body = GetMemoryRequest(
        scope={"user_id": "a", "model_id": "m"}, memory_id="x"
    ).SerializeToString()
    status, error = post(server, "MemoryService/GetMemory", body, Content_Type="application/proto")
    (detail,) = error["details"]
    assert (status, error["code"], detail["type"]) == (404, "not_found", "google.rpc.ErrorInfo")
    assert (
        ErrorInfo.FromString(base64.b64decode(detail["value"] + "==")).metadata["field"]
        == "memory_id"
    )


@pytest.mark.parametrize(
    ("body", "headers", "status", "says"),
    [
        ({"scope": SCOPE, "memoryid": "x"}, {}, 400, "memoryid"),
        ({"scope": 3}, {}, 400, "GetMemoryRequest"),
        ({"scope": "ana"}, {}, 400, "scope must be a JSON object"),
        (b"{", {}, 400, "line 1"),
        (b"[]", {}, 400, "object"),
        (b"\xff", {}, 400, "utf-8"),
        (b'{"memoryId": "a", "memoryId": "b"}', {}, 400, "twice"),
        (b"{}", {"Content_Encoding": "gzip"}, 400, "not gzip"),
        (gzip.compress(b"{}")[:-3], {"Content_Encoding": "gzip"}, 400, "whole"),
        (gzip.compress(b"{}") * 2, {"Content_Encoding": "gzip"}, 400, "whole"),
        (b"[" * 100_000, {}, 400, "decoding a JSON array"),
        ({}, {"Content_Type": "text/plain"}, 415, "Content-Type"),
        ({}, {"Content_Encoding": "br"}, 501, "identity"),
        ({}, {"Connect_Timeout_Ms": "soon"}, 400, "Connect-Timeout-Ms"),
        ({}, {"Origin": "http://page.example"}, 403, "web pages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_names_its_cause(server, body, headers, status, says):
    found, error = post(server, "MemoryService/GetMemory", body, **headers)
    assert found == status and says in error["message"] and error["code"]


def test_other_verbs_unknown_methods_and_deadlines(server):
    assert http(f"{server.http_url}/memgrpc.v1.AdminService/GetHealth")[0] == 405
    status, error = post(server, "AdminService/Nothing", {})
    assert status == 404 and "AdminService/Nothing" in error["message"]
    request = {"scope": SCOPE, "toolCall": {"toolName": "late"}}
    assert post(server, "ToolLogService/LogToolCall", request, Connect_Timeout_Ms="0")[0] == 504


def test_a_body_past_the_limit_is_refused_before_it_is_sent_or_unpacked(tmp_path):
    with Server(tmp_path, embedder="none", http="127.0.0.1:0") as server:
        connection = raw.HTTPConnection(server.http_url.removeprefix("http://"), timeout=30)
        connection.request(
            "POST", "/memgrpc.v1.AdminService/GetHealth", None, {"Content-Length": "9" * 12}
        )
        reply = connection.getresponse()
        assert reply.status == 413 and b"max_message_bytes" in reply.read()
        connection.close()
        packed = gzip.compress(b" " * (Settings.max_message_bytes + 1), compresslevel=1)
        status, error = post(server, "AdminService/GetHealth", packed, Content_Encoding="gzip")
        assert status == 413 and "max_message_bytes" in error["message"]


def send(server, path, body, **headers):
    """The reply, not yet read. Closing it closes the connection."""
    connection = raw.HTTPConnection(server.http_url.removeprefix("http://"), timeout=60)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("POST", f"/memgrpc.v1.{path}", body, headers | {"Connection": "close"})
    return connection.getresponse()


def test_half_of_a_surrogate_pair_is_replaced(server):
    write = {"scope": SCOPE, "write": {"memory": {"content": "Cut at \ud83d"}}}
    _, reply = post(server, "MemoryService/CreateMemory", write)
    assert reply["result"]["memory"]["content"] == "Cut at \ufffd"


@pytest.mark.parametrize(
    ("accepted", "is_packed"),
    [("br, gzip", True), ("gzip;q=0.5", True), ("gzip;q=0, br", False), ("identity", False)],
)
def test_gzip_both_ways(server, accepted, is_packed):
    content = "A long and dull memory. " * 4000
    write = json.dumps({"scope": SCOPE, "write": {"memory": {"content": content}}}).encode()
    headers = {"Content_Type": "application/json", "Content_Encoding": "gzip"}
    path = "MemoryService/CreateMemory"
    with send(server, path, gzip.compress(write), Accept_Encoding=accepted, **headers) as reply:
        assert reply.getheader("Content-Encoding") == ("gzip" if is_packed else None)
        body = gzip.decompress(reply.read()) if is_packed else reply.read()
    assert json.loads(body)["result"]["memory"]["content"] == content


def watch(server, request, **headers):
    message = json.dumps(request).encode()
    body = struct.pack(">BI", 0, len(message)) + message
    return send(server, "WatchService/Watch", body, Content_Type=STREAMED, **headers)


def next_message(reply):
    flags, size = struct.unpack(">BI", reply.read(5))
    return flags, json.loads(reply.read(size))


def test_a_stream_gives_changes_and_ends_with_its_caller_or_the_server(tmp_path):
    with Server(tmp_path, embedder="none", http="127.0.0.1:0", max_streams=1) as server:

        def opened():
            reply = watch(server, {"scope": SCOPE})
            return reply if next_message(reply)[0] == 0 else reply.close()

        with closing(opened()) as reply:
            memory = server.client.scope("connect", "m").remember("Plays the oboe")
            assert next_message(reply)[1]["changes"][0]["id"] == memory.id
            assert not opened()
        with closing(eventually(opened)) as reply:
            assert server.stop() == 0
            flags, end = next_message(reply)
            assert (flags, end["error"]["code"]) == (2, "unavailable")


@pytest.mark.parametrize(
    ("more", "headers", "replies", "code"),
    [
        ({"once": True}, {}, 1, None),
        ({"kinds": ["tea"]}, {}, 0, "invalid_argument"),
        ({}, {"Connect_Timeout_Ms": "0"}, 0, "deadline_exceeded"),
    ],
)
def test_the_last_message_of_a_stream_says_how_it_ended(server, more, headers, replies, code):
    with watch(server, {"scope": SCOPE} | more, **headers) as reply:
        *messages, (flags, end) = [next_message(reply) for _ in range(replies + 1)]
        assert (reply.status, flags, reply.read()) == (200, 2, b"")
    assert end.get("error", {}).get("code") == code and all(flag == 0 for flag, _ in messages)


@pytest.mark.parametrize("body", [b"", b"{}", b"\0\0\0\0\3{}", b"\0\0\0\0\2{}" * 2])
def test_a_stream_takes_one_message_in_an_envelope(server, body):
    with send(server, "WatchService/Watch", body, Content_Type=STREAMED) as reply:
        assert "one message" in next_message(reply)[1]["error"]["message"]
