"""An OpenAI-compatible endpoint on loopback, whose replies a test or a benchmark decides."""

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


class ScriptedLlm(ThreadingHTTPServer):
    """Takes replies from `script`, then repeats `default`.

    A reply is the text to answer with, a status, a status with headers, or a function of the
    request that gives one of those.
    """

    def __init__(self, default: Any = '{"facts": []}', count: Callable[[str], int] = len) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.default, self.count = default, count
        self.script: list[Any] = []
        self.requests: list[dict[str, Any]] = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *arguments: Any) -> None:
        pass  # a caller that timed out has hung up


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedLlm

    def do_POST(self) -> None:
        llm, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        llm.requests.append(request)
        reply = llm.script.pop(0) if llm.script else llm.default
        reply = reply(request) if callable(reply) else reply
        status, headers, body = 200, {}, {}
        if isinstance(reply, str):
            message = {"role": "assistant", "content": reply}
            sent = sum(llm.count(own["content"]) for own in request["messages"])
            body = {
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": sent, "completion_tokens": llm.count(reply)},
            }
        else:
            status, headers = reply if isinstance(reply, tuple) else (reply, {})
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments: Any) -> None:
        pass
