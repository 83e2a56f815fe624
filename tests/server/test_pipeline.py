import gc
import weakref
from contextlib import closing

import pytest

from memgrpc.engine import Call
from memgrpc.errors import FailedPrecondition
from memgrpc.server import in_process
from memgrpc.server.app import App
from memgrpc.services.memory.service import MemoryService
from memgrpc.settings import Settings
from memgrpc.v1.memory_pb2 import GetMemoryRequest, GetMemoryResponse
from tests.support import eventually


def test_a_handler_may_return_its_reply_encoded(tmp_path, monkeypatch):
    reply = GetMemoryResponse(memory={"content": "tea"})
    monkeypatch.setattr(MemoryService, "get_memory", lambda *_: reply.SerializeToString())
    limits = {"max_message_bytes": 1 << 20, "max_file_bytes": 1 << 10}
    with closing(App(Settings(data=tmp_path, embedder="none", **limits))) as app:
        assert app.pipeline.handle(GetMemoryRequest(), Call()) == reply
        assert app.pipeline.handle_encoded(GetMemoryRequest(), Call()) == reply.SerializeToString()
        reply.memory.content = "a" * (1 << 20)
        with pytest.raises(FailedPrecondition, match="max_message_bytes"):
            app.pipeline.handle_encoded(GetMemoryRequest(), Call())


USES = {
    "remember": lambda ana: ana.remember("Likes tea"),
    "remember with a vector": lambda ana: ana.remember("Likes tea", vector=[1] * 384),
    "remember_many": lambda ana: ana.remember_many([{"content": "Tea"}, {"content": "Milk"}]),
    "update": lambda ana: ana.update(ana.remember("Likes tea").id, "Likes milk"),
    "add_message": lambda ana: ana.add_message("chat", "user", "I like tea"),
    "log_tool_call": lambda ana: ana.log_tool_call("search", {"q": "tea"}),
    "turn": lambda ana: ana.turn("chat", [{"role": "user", "content": "Which tea?"}]),
    "search": lambda ana: ana.search("tea"),
    "context": lambda ana: ana.context("tea"),
}


@pytest.mark.parametrize("use", USES)
def test_a_served_call_is_freed_without_the_cycle_collector(local, monkeypatch, use):
    """The collector goes by the number of objects, so it would let large requests pile up."""
    calls = []

    class Tracked(Call):
        def __init__(self, *given, **named):
            super().__init__(*given, **named)
            calls.append(weakref.ref(self))

    monkeypatch.setattr(in_process, "Call", Tracked)
    gc.disable()
    try:
        USES[use](local.scope(f"freed {use}", "assistant"))
        eventually(lambda: calls and not any(call() for call in calls))
    finally:
        gc.enable()
