"""An OpenAI-compatible endpoint on loopback, whose replies a test or a benchmark decides."""

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


class ScriptedLlm(ThreadingHTTPServer):
    """Takes replies from `script`, then repeats `default`.

    A reply is the text to answer with, a message, a status, a status with headers, or a function
    of the request that gives one of those.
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
        status, headers, body = 200, {}, b"{}"
        if isinstance(reply, str | dict):
            message = {"role": "assistant"} | (
                {"content": reply} if isinstance(reply, str) else reply
            )
            form = _response if self.path.endswith("/responses") else _completion
            whole, chunks = form(llm, request, message)
            body = json.dumps(whole).encode()
            if request.get("stream"):
                headers = {"Content-Type": "text/event-stream"}
                events = [*map(json.dumps, chunks), "[DONE]"]
                body = "".join(f"data: {event}\n\n" for event in events).encode()
        else:
            status, headers = reply if isinstance(reply, tuple) else (reply, {})
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: Any) -> None:
        pass


def _pieces(text: str) -> list[str]:
    return [text[at : at + 4] for at in range(0, len(text), 4)]


def _completion(llm: ScriptedLlm, request: Any, message: Any) -> tuple[Any, list[Any]]:
    """A reply of the Chat Completions API, and the same as a stream."""
    text = message.get("content") or ""
    sent = sum(llm.count(str(own.get("content") or "")) for own in request["messages"])
    usage = {"prompt_tokens": sent, "completion_tokens": llm.count(text), "total_tokens": 0}
    deltas: list[Any] = [{"role": "assistant"}, *({"content": piece} for piece in _pieces(text))]
    for at, call in enumerate(message.get("tool_calls", ())):
        parts = [call | {"function": {"name": call["function"]["name"]}}]
        parts += [{"function": {"arguments": p}} for p in _pieces(call["function"]["arguments"])]
        deltas += [{"tool_calls": [{"index": at, **part}]} for part in parts]
    ends = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": "stop"}]
    head = {"id": "c", "object": "chat.completion.chunk"}
    chunks = [head | {"choices": [{"index": 0, **end}]} for end in ends]
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return {"choices": [choice], "usage": usage}, chunks


def _response(llm: ScriptedLlm, request: Any, message: Any) -> tuple[Any, list[Any]]:
    """The same for the Responses API."""
    text = message.get("content") or ""
    output = [
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    ]
    for call in message.get("tool_calls", ()):
        output.append({"type": "function_call", "call_id": call["id"], **call["function"]})
    place, part = {"output_index": 0, "content_index": 0}, {"type": "output_text", "text": ""}
    chunks: list[Any] = [
        {"type": "response.created", "response": {"id": "r", "output": []}},
        {"type": "response.output_item.added", "item": {"type": "message", "content": []}, **place},
        {"type": "response.content_part.added", "part": part, **place},
        *({"type": "response.output_text.delta", "delta": p, **place} for p in _pieces(text)),
    ]
    whole = {"id": "r", "output": output}
    return whole, [*chunks, {"type": "response.completed", "response": whole}]
