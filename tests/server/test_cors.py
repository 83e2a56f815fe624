import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import sync_playwright

from memgrpc.client.local import connect_local
from memgrpc.errors import InvalidArgument
from memgrpc.server.http.cors import Cors
from memgrpc.server.http.port import HttpRequest
from tests.support import require
from tests.support.server import Server

CALL = """async ([url, token]) => {
  const headers = {"Content-Type": "application/json", Authorization: `Bearer ${token}`};
  const body = JSON.stringify({scope: {userId: "ana", modelId: "web"}, memoryId: "x"});
  try {
    const path = "memgrpc.v1.MemoryService/GetMemory";
    const reply = await fetch(`${url}/${path}`, {method: "POST", headers, body});
    return [(await reply.json()).code, reply.headers.get("memgrpc-field")];
  } catch (error) {
    return error.name;
  }
}"""


@pytest.mark.parametrize(
    ("setting", "origin", "is_allowed"),
    [
        ("https://a.example, HTTPS://App.example/", "https://app.example", True),
        ("https://app.example:443", "https://app.example", True),
        ("http://[::1]:3000", "http://[::1]:3000", True),
        ("https://app.example", "http://app.example", False),
        ("https://app.example", "https://app.example:8443", False),
        ("https://app.example", "https://app.example.other.example", False),
        ("", "null", False),
    ],
)
def test_an_origin_must_be_named(setting, origin, is_allowed):
    assert Cors(setting).allows(HttpRequest("POST", "/", "", {"origin": origin})) == is_allowed


@pytest.mark.parametrize("setting", ["*", "null", "app.example", "https://*.example", "http://a/b"])
def test_what_is_no_origin_is_refused(setting):
    with pytest.raises(InvalidArgument, match="cors_origins holds"):
        Cors(setting)


def test_a_browser_calls_from_a_named_origin_and_from_no_other(tmp_path):
    require(chromium := shutil.which("chromium"), "chromium")
    pages = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    )
    Thread(target=pages.serve_forever, daemon=True).start()
    named, other = (f"http://{host}:{pages.server_port}" for host in ("127.0.0.1", "localhost"))
    data = tmp_path / "data"
    with (
        Server(data, embedder="none", http="127.0.0.1:0", cors_origins=named) as server,
        connect_local(data) as owner,
        sync_playwright() as playwright,
    ):
        secret = owner.create_token(level="read").secret
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(named)
        assert page.evaluate(CALL, [server.http_url, secret]) == ["not_found", "memory_id"]
        assert page.evaluate(CALL, [server.http_url, "wrong"])[0] == "unauthenticated"
        page.goto(other)
        assert page.evaluate(CALL, [server.http_url, secret]) == "TypeError"
    pages.shutdown()
