import base64
import http.client as raw

import pytest
from google.rpc.error_details_pb2 import ErrorInfo

from memgrpc.v1.memory_pb2 import GetMemoryRequest
from tests.support import http
from tests.support.server import Server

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
        (b'{"memoryId": "\\ud800"}', {}, 400, "urrogate"),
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
    assert post(server, "AdminService/Nothing", {})[0] == 404
    request = {"scope": SCOPE, "toolCall": {"toolName": "late"}}
    assert post(server, "ToolLogService/LogToolCall", request, Connect_Timeout_Ms="0")[0] == 504


def test_a_body_past_the_limit_is_refused_before_it_is_sent(tmp_path):
    with Server(tmp_path, embedder="none", http="127.0.0.1:0") as server:
        connection = raw.HTTPConnection(server.http_url.removeprefix("http://"), timeout=30)
        connection.request(
            "POST", "/memgrpc.v1.AdminService/GetHealth", None, {"Content-Length": "9" * 12}
        )
        reply = connection.getresponse()
        assert reply.status == 413 and b"max_message_bytes" in reply.read()
        connection.close()
