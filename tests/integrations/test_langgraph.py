"""Each test runs on LangGraph's own InMemoryStore too."""

# ruff: noqa: B023  # each lambda is called within its own turn of the loop

import asyncio
import random
import uuid
from typing import TypedDict

import pytest
from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp
from langgraph.store.memory import InMemoryStore

from memgrpc.integrations.langgraph import MemgrpcStore
from memgrpc.models.onnx_encoder import OnnxEncoder
from memgrpc.settings import DEFAULT_EMBEDDER


@pytest.fixture(scope="module")
def index():
    encoder = OnnxEncoder(DEFAULT_EMBEDDER)
    return {"dims": 384, "embed": lambda texts: encoder.encode(texts).tolist()}


@pytest.fixture(params=["theirs", "ours"])
def store(request, local, index):
    if request.param == "theirs":
        return InMemoryStore(index=index)
    return MemgrpcStore(local.scope(str(uuid.uuid4()), "graph"))


def keys(items):
    return [item.key for item in items]


def test_put_get_replace_and_delete(store):
    name, value = ("users", "ana@example"), {"n": 2**70, "deep": {"list": [1.5, None, "é"]}}
    store.put(name, "k" * 500, {})
    assert store.get(name, "k" * 500).value == {}
    store.put(name, "k" * 500, value)
    item = store.get(name, "k" * 500)
    assert (item.namespace, item.value) == (name, value) and item.created_at <= item.updated_at
    for _ in range(2):
        store.delete(name, "k" * 500)
    assert store.get(name, "k" * 500) is None and store.get(("users",), "ana@example") is None
    with pytest.raises(InvalidNamespaceError):
        store.put(("a.b",), "k", {})


def test_a_batch_reads_what_was_there_before_and_its_last_put_wins(store):
    ops = [PutOp(("a",), "k", {"v": 1}), GetOp(("a",), "k"), PutOp(("a",), "k", {"v": 2})]
    assert asyncio.run(store.abatch(ops)) == [None] * 3
    assert asyncio.run(store.aget(("a",), "k")).value == {"v": 2}


def test_search_by_meaning_with_filters_and_chosen_fields(store):
    store.put(("m", "ana"), "tax", {"text": "The tax form is due", "n": 1})
    store.put(("m", "ana"), "oboe", {"text": "Plays the oboe", "n": 2})
    store.put(("m", "ana"), "hidden", {"text": "woodwind music", "n": 3}, index=False)
    store.put(
        ("m", "bo"), "aside", {"text": "Rent is late", "x": "woodwind", "n": 4}, index=["text"]
    )
    found = store.search(("m",), query="woodwind music")
    assert (found[0].key, found[-1].key, found[-1].score) == ("oboe", "hidden", None)
    assert found[0].score > found[1].score
    assert keys(store.search(("m", "ana"), query="woodwind", filter={"n": {"$lt": 2}})) == ["tax"]


@pytest.mark.parametrize("query", [None, "note"])
def test_paging_gives_every_item_once(store, query):
    store.batch([PutOp(("p",), str(n), {"text": f"note {n}"}) for n in range(50)])
    pages = [store.search(("p",), query=query, limit=10, offset=at) for at in range(0, 60, 10)]
    assert sorted(int(item.key) for page in pages for item in page) == list(range(50))


def test_a_graph_remembers_across_runs(store):
    class State(TypedDict):
        seen: int

    def count(state):
        get_store().put(("visits",), str(uuid.uuid4()), {})
        return {"seen": len(get_store().search(("visits",)))}

    graph = StateGraph(State).add_node(count).add_edge(START, "count").compile(store=store)
    assert [graph.invoke({"seen": 0})["seen"] for _ in range(2)] == [1, 2]


@pytest.mark.parametrize("seed", range(3))
def test_generated_operations_give_the_same_answers(offline, seed):
    rng, stores = random.Random(seed), [InMemoryStore(), MemgrpcStore(offline.scope("a", "m"))]

    def path(least, labels=("a", "b", "ab")):
        return tuple(rng.choices(labels, k=rng.randint(least, 3)))

    def agree(ask):
        theirs, ours = map(ask, stores)
        assert theirs == ours

    for _ in range(60):
        name, key, n, s = path(1), rng.choice("xy"), rng.randrange(4), rng.choice("pq")
        agree(lambda store: store.put(name, key, {"n": n, "s": s, "d": {"e": [n], "f": s}}))
        operator = rng.choice(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"])
        wanted = rng.choice([None, {"s": s}, {"n": {operator: n}}, {"d": {"e": [n]}}, {"z": None}])
        prefix, (first, last) = path(0), (path(0, "ab*") for _ in range(2))
        listing = {
            "prefix": first,
            "suffix": last,
            "max_depth": rng.choice([None, 1, 2]),
            "offset": n % 2,
        }
        agree(
            lambda store: {
                (i.namespace, i.key, str(i.value))
                for i in store.search(prefix, filter=wanted, limit=99)
            }
        )
        agree(lambda store: store.list_namespaces(**listing))


def test_an_item_with_a_ttl_expires(offline):
    store = MemgrpcStore(offline.scope("a", "m"))
    store.put(("a",), "brief", {}, ttl=1e-9)
    store.put(("a",), "lasting", {}, ttl=60)
    assert keys(store.search(("a",))) == ["lasting"]


def test_a_filter_key_with_dots_is_a_path_unless_the_value_has_that_key(offline):
    store = MemgrpcStore(offline.scope("a", "m"))
    store.put(("a",), "nested", {"user": {"level": "high"}})
    store.put(("a",), "literal", {"user.level": "high", "user": {"level": "low"}})
    store.put(("a",), "neither", {"user": "high"})
    assert keys(store.search(("a",), filter={"user.level": "high"})) == ["nested", "literal"]
