"""A model on loopback that speaks Anthropic's Messages API and OpenAI's Responses API."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedModel(ThreadingHTTPServer):
    """Makes each of `commands`, one a request, and then says `reply`.

    A command is text for the agent's shell, or a dict of arguments for our MCP tool `remember`.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commands, self.reply, self.requests = [], "", []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model, command = self.server, None
        if request.get("tools"):  # the programs also ask for titles and the like
            model.requests.append(request)
            command = model.commands.pop(0) if model.commands else None
            if isinstance(command, dict) and "mcp__memgrpc" not in json.dumps(request):
                model.commands.insert(0, command)  # a chat may begin before its MCP servers have
                command = "sleep 0.5"
        events = _responses if self.path.endswith("/responses") else _messages
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(uuid.uuid4().hex, command, model.reply):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _messages(id, command, reply):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted"}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    if command:
        name, arguments = "mcp__memgrpc__remember", command
        if isinstance(command, str):
            name, arguments = "Bash", {"command": command}
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    ending = {"stop_reason": "tool_use" if command else "end_turn"}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def _responses(id, command, reply):
    content = [{"type": "output_text", "text": reply}]
    item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
    if command:
        call = {"namespace": "mcp__memgrpc", "name": "remember", "arguments": json.dumps(command)}
        if isinstance(command, str):
            call = {"name": "exec_command", "arguments": json.dumps({"cmd": command})}
        item = {"type": "function_call", "call_id": f"call_{id}"} | call
    yield {"type": "response.created", "response": {"id": id}}
    yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 999, "output_tokens": 1, "total_tokens": 1000}
    yield {"type": "response.completed", "response": {"id": id, "usage": usage}}
