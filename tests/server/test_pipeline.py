from contextlib import closing

import pytest

from memgrpc.engine import Call
from memgrpc.errors import FailedPrecondition
from memgrpc.server.app import App
from memgrpc.services.memory.service import MemoryService
from memgrpc.settings import Settings
from memgrpc.v1.memory_pb2 import GetMemoryRequest, GetMemoryResponse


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
