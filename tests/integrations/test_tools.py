import asyncio
import inspect
import math
from dataclasses import dataclass
from datetime import date

import pytest

import memgrpc
from memgrpc.integrations.tools import log_calls


@dataclass
class Trip:
    day: date


def test_results_errors_and_any_value_are_logged(offline):
    ana = offline.scope("ana", "m")

    @log_calls(ana, hide="password")
    def book(what, password=None, **more):
        if what == "moon":
            raise KeyError("no flights")
        return what

    circle = []
    circle.append(circle)
    values = [Trip(date(2030, 1, 2)), math.nan, circle, {1: b"x"}, "\ud800", "x" * 2_000_000]
    assert all(book(value, "hunter2", seats=2) is value for value in values)
    with pytest.raises(KeyError):
        book("moon")
    *calls, failed = reversed(list(ana.tool_calls("book")))
    assert [call.result for call in calls[:5]] == [
        {"day": "2030-01-02"},
        "nan",
        ["…"],
        {"1": "b'x'"},
        "\ufffd",
    ]
    assert calls[1].arguments == {"what": "nan", "seats": 2} and "cut from" in calls[5].result
    assert failed.error == "KeyError: 'no flights'" and failed.duration_ms >= 0
    assert list(inspect.signature(book).parameters) == ["what", "password", "more"]
    with pytest.raises(TypeError, match="pasword"):
        log_calls(ana, hide="pasword")(lambda password: None)


def test_coroutines_generators_and_methods(server, ana):
    async def use():
        async with memgrpc.connect_async(server.address) as client:
            for scope in (ana, client.scope(ana.ids.user_id, "assistant")):

                class Tools:
                    @log_calls(scope)
                    async def double(self, n):
                        return 2 * n

                    @log_calls(scope)
                    async def count(self):
                        yield 1

                assert await Tools().double(2) == 4 and [n async for n in Tools().count()] == [1]

    asyncio.run(use())
    assert list(log_calls(ana, name="lazy")(lambda: (yield 1))()) == [1]
    calls = [(call.tool_name, call.arguments, call.result) for call in ana.tool_calls()]
    assert {"lazy", "count"} < {name for name, _, _ in calls} and ("double", {"n": 2}, 4) in calls


def test_the_function_works_with_memory_down(tmp_path, caplog):
    scope = memgrpc.connect(f"unix:{tmp_path}/x", retry_seconds=0).scope("ana", "m")
    assert log_calls(scope)(abs)(-1) == 1 and "could not log the call of abs" in caplog.text
