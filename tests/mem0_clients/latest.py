"""Uses each supported method of the latest Python clients."""

import asyncio
import inspect

from mem0 import AsyncMemoryClient, MemoryClient
from mem0.client.types import AddMemoryOptions, DeleteAllMemoryOptions, SearchMemoryOptions
from mem0.exceptions import MemoryError, MemoryNotFoundError, ValidationError

HOST, ANA = "http://127.0.0.1:8019", {"user_id": "ana maría/1"}


def texts(reply):
    return [memory["memory"] for memory in reply["results"]]


async def use(client):
    async def call(method, *arguments, **options):
        result = getattr(client, method)(*arguments, **options)
        return await result if inspect.isawaitable(result) else result

    async def fails(error, named, *arguments, **options):
        try:
            await call(*arguments, **options)
        except error as raised:
            assert named in str(raised), raised
        else:
            raise AssertionError(f"{arguments} did not fail")

    chat = [
        {"role": "user", "content": "I am allergic to peanuts"},
        {"role": "assistant", "content": "Noted."},
    ]
    (nuts,) = (await call("add", chat, **ANA, metadata={"kind": "health"}))["results"]
    options = AddMemoryOptions(filters=ANA | {"run_id": "r1"}, infer=False, timestamp=86_400)
    (oboe,) = (await call("add", "I play the oboe", options))["results"]
    await call("add", "I answer in French", agent_id="bot")

    assert texts(await call("search", "what can't I eat?", filters=ANA))[0] == nuts["memory"]
    options = SearchMemoryOptions(filters=ANA, top_k=5, threshold=0.3, keyword_search=True)
    assert texts(await call("search", "musical instrument", options)) == [oboe["memory"]]
    for option in ({"rerank": True}, {"keyword_search": False}):
        found = await call("search", "musical instrument", filters=ANA, **option)
        assert texts(found) == [oboe["memory"], nuts["memory"]]
    page = await call("get_all", filters=ANA, page=2, page_size=1)
    assert (page["count"], page["next"], texts(page)) == (2, None, [oboe["memory"]])

    await call("update", oboe["id"], text="I play the cello", expiration_date="2020-01-01")
    assert (await call("get", oboe["id"]))["run_id"] == "r1"
    assert texts(await call("get_all", filters=ANA)) == [nuts["memory"]]
    await call("update", oboe["id"], expiration_date=None)
    await call("batch_update", [{"memory_id": oboe["id"], "text": "I play the harp"}])
    history = await call("history", oboe["id"])
    assert [history[at]["new_memory"] for at in (0, -1)] == ["I play the oboe", "I play the harp"]
    assert [own["type"] for own in (await call("users"))["results"]] == ["user", "agent", "run"]

    await call("delete", nuts["id"], delete_linked=True)
    await call("batch_delete", [{"memory_id": oboe["id"]}])
    for memory in (nuts, oboe):
        await fails(MemoryNotFoundError, memory["id"], "get", memory["id"])
    for method, arguments, named in [
        ("delete_all", [], ANA),
        ("delete_all", [DeleteAllMemoryOptions(filters={"AND": [ANA, {"app_id": None}]})], {}),
        ("delete_users", [], ANA),
    ]:
        await call("add", "I keep bees", **ANA)
        await call(method, *arguments, **named)
        assert texts(await call("get_all", filters={"OR": [ANA, {"agent_id": "bot"}]})) == [
            "I answer in French"
        ]
    await call("add", "I keep bees", **ANA, run_id="r2")
    await call("reset")
    assert (await call("users"))["count"] == 0

    await fails(ValidationError, "enable_graph", "search", "x", filters=ANA, enable_graph=True)
    await fails(MemoryError, "/v1/feedback/", "feedback", nuts["id"], "POSITIVE")
    await fails(MemoryError, "not supported", "get_project")


asyncio.run(use(MemoryClient(host=HOST)))
print("blocking")
asyncio.run(use(AsyncMemoryClient(host=HOST)))
print("async")
try:
    MemoryClient(api_key="wrong", host=HOST)
except ValueError as error:
    assert "unknown or revoked" in str(error)
else:
    raise AssertionError("a wrong key was let in")
