"""Offers the chosen tools, runs each call of one, and logs it."""

import inspect
import logging
import threading
import time
import uuid
from typing import Any

import anyio

from memgrpc.client.channel import acting_as
from memgrpc.errors import MemgrpcError, PermissionDenied, quoted
from memgrpc.integrations.mcp import (  # noqa: F401  # they fill TOOLS
    SETS,
    file_tools,
    history_tools,
    memory_tools,
    profile_tools,
    reminder_tools,
    search_tools,
    transports,
)
from memgrpc.integrations.mcp.arguments import Arguments
from memgrpc.integrations.mcp.sdk import Json, sdk_server
from memgrpc.integrations.mcp.tokens import token_in
from memgrpc.integrations.mcp.toolbox import TOOLS, Toolbox, ToolError
from memgrpc.masking import mask_json

log = logging.getLogger(__name__)

# By the field at fault, or else by the status code.
_ADVICE = {
    "memory_id": "Get ids from {search} or list_memories.",
    "memory.id": "Get ids from {search} or list_memories.",
    "update_mask": "Give content, category or tags.",
    "page_token": "Keep the other arguments as they were, or leave it out to start again.",
    "folder": "Tell the user that the --workspace folder is missing.",
    "path": "Get paths from search_blog or list_blog_files.",
    "INVALID_ARGUMENT": "Correct the argument and call again.",
    "UNAVAILABLE": "Try again in a moment; if it lasts, ask the user to run `memgrpc health`.",
    "DEADLINE_EXCEEDED": "Try again in a moment.",
}
# The log outlives a memory that is forgotten, so it gets the size of these and not their text.
_UNLOGGED = (
    "content",
    "text",
    "messages",
    "history",
    "tags",
    "key",
    "arguments",
    "result",
    "error",
)


class Server:
    def __init__(self, toolbox: Toolbox, sets: list[str], log_calls: bool) -> None:
        self._toolbox, self._log_calls = toolbox, log_calls
        self._conversation = f"mcp-{uuid.uuid4()}"
        self._arguments = {
            name: Arguments(TOOLS[name].function) for chosen in sets for name in SETS[chosen]
        }
        self._search = "search" if "core" in sets else "recall"
        instructions = None
        if "core" in sets or "memory" in sets:
            search = "search" if "core" in sets else "recall_all"
            instructions = memory_tools.instructions(toolbox, search)
        self._sdk = sdk_server(
            instructions, list(map(self._described, self._arguments)), self._call
        )

    def serve(self, http: str | None) -> None:
        listener = transports.listen(http) if http else None
        # The handshake waits for none of this: not the server, the folder or the model.
        threading.Thread(target=self._warm_up, daemon=True).start()
        if http and listener:
            transports.serve_http(self._sdk, self._toolbox.client, http, listener)
        else:
            transports.serve_stdio(self._sdk)

    def _described(self, name: str) -> Json:
        function, effect = TOOLS[name]
        return {
            "name": name,
            "description": inspect.getdoc(function),
            "inputSchema": self._arguments[name].schema,
            "outputSchema": inspect.signature(function).return_annotation.model_json_schema(),
            "annotations": {
                "readOnlyHint": effect == "reads",
                "destructiveHint": effect == "destroys",
                "openWorldHint": False,
            },
        }

    async def _call(self, name: str, arguments: Json, request: Any) -> Json:
        token = None if request is None else token_in(request.headers)
        return await anyio.to_thread.run_sync(self.answer, name, arguments, token)

    def answer(self, name: str, arguments: Json, token: str | None = None) -> Json:
        """The result of a call, as the protocol has it. A failure too is for the model."""
        if name not in self._arguments:
            tools = ", ".join(self._arguments)
            return _failure(f"There is no tool {quoted(name)}. There are: {tools}.")
        acting_as.set(token)  # each call has a context of its own
        began, failure = time.perf_counter(), None
        try:
            return self._run(name, arguments)
        except ToolError as error:
            failure = str(error)
        except MemgrpcError as error:
            advice = _ADVICE.get(error.field) or _ADVICE.get(error.code, "Tell the user.")
            failure = f"{error}. {advice.format(search=self._search)}"
        except Exception:
            log.exception("%s failed", name)
            failure = f"{name} failed inside the MCP server, whose log says where. Tell the user."
        finally:
            if self._log_calls and name != "log_tool_call":
                self._log_call(name, arguments, failure, 1000 * (time.perf_counter() - began))
        return _failure(failure)

    def _run(self, name: str, given: Json) -> Json:
        box, (function, effect) = self._toolbox, TOOLS[name]
        box.notes.folder = []
        arguments = self._arguments[name].read(self._storable(given) if effect == "adds" else given)
        result = function(box, **arguments)
        text = str(result)
        notes = [f"Note: {note}" for note in box.notes.folder if note not in text]
        return {
            "content": [{"type": "text", "text": "\n".join([text, *notes])}],
            "structuredContent": result.model_dump(mode="json"),
        }

    def _storable(self, value: Any) -> Any:
        """A coding agent sees many secrets, so what it stores in a project is masked."""
        return mask_json(value) if self._toolbox.scopes.project else value

    def _log_call(self, name: str, arguments: Json, error: str | None, duration: float) -> None:
        kept = {
            key: f"({len(str(value))} characters)"
            if key in _UNLOGGED or key not in self._arguments[name].names
            else value
            for key, value in arguments.items()
        }
        try:
            self._toolbox.scope.log_tool_call(
                name,
                self._storable(kept),
                error=self._storable(error),
                duration_ms=duration,
                conversation_id=self._conversation,
                source="mcp",
            )
        except PermissionDenied:
            pass  # a token that only reads leaves no trace
        except MemgrpcError as failure:
            log.warning("could not log the call of %s: %s", name, failure)

    def _warm_up(self) -> None:
        try:
            self._toolbox.sync() if self._toolbox.folder else self._toolbox.client.health()
        except MemgrpcError as error:
            log.warning("%s", error)


def _failure(text: str) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": True}
