"""Each limit, exactly and past it. bench.faults.limits runs these cases at the default limits."""

import json
import uuid

import pytest

import memgrpc
from memgrpc.errors import InvalidArgument
from memgrpc.settings import FIELDS, KIB, MIB, Settings
from memgrpc.v1 import memory_pb2
from tests.support.limit_cases import CASES, nested, records
from tests.support.server import Server

# Small, so that the cases are quick, and each unlike the others, so that none can stand in.
SMALL = {
    "max_id_bytes": 50,
    "max_tags": 7,
    "max_content_bytes": 6000,
    "max_metadata_bytes": 6500,
    "max_json_depth": 5,
    "max_query_bytes": 700,
    "max_results": 30,
    "max_batch": 120,
    "max_further_scopes": 3,
    "max_file_bytes": 7000,
    "max_message_bytes": 200_000,
}
EXEMPT = {
    "max_streams": "it bounds open streams, not a request; test_watch.py reaches it",
    "max_store_bytes": "is on the store, not on an input: see test_folder.py",
    "max_waiting": "is on load, not on an input: see test_a_full_queue_refuses_at_once",
    "max_sub_topics": "shapes a profile and refuses nothing: see test_profiles.py",
    "max_slot_tokens": "shapes a profile and refuses nothing: see test_profiles.py",
}


@pytest.fixture(scope="module", params=["grpc", "in process"])
def strict(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("strict")
    if request.param == "grpc":
        with Server(folder, embedder="none", **SMALL) as server:
            yield server.client
    else:
        with memgrpc.open(folder, embedder="none", **SMALL) as client:
            yield client


def test_every_limit_has_a_case_or_a_reason_not_to():
    limits = {name for name in FIELDS if name.startswith("max_")}
    assert limits - EXEMPT.keys() == {case.limit for case in CASES} == SMALL.keys()
    assert EXEMPT.keys() <= limits


def test_the_defaults_are_those_that_callers_rely_on():
    promised = {
        "max_id_bytes": 128,
        "max_tags": 64,
        "max_content_bytes": MIB,
        "max_metadata_bytes": 64 * KIB,
        "max_json_depth": 32,
        "max_query_bytes": 32 * KIB,
        "max_results": 1000,
        "max_batch": 1000,
        "max_file_bytes": 16 * MIB,
    }
    assert {name: getattr(Settings(), name) for name in promised} == promised


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.limit}: {case.name}")
def test_a_limit_is_exact_and_its_refusal_names_it(strict, case):
    scope, limit = strict.scope(str(uuid.uuid4()), "m"), SMALL[case.limit]
    for size in (limit + 1, 25 * limit):
        with pytest.raises(InvalidArgument, match=case.limit) as refused:
            case.send(strict, scope, size)
        assert refused.value.reason == "LIMIT_EXCEEDED"
    assert not list(strict.scopes(user_id=scope.ids.user_id))
    case.send(strict, scope, limit)


def test_a_refusal_gives_the_field_the_size_and_the_limit(offline):
    with pytest.raises(InvalidArgument) as refused:
        offline.scope("ana", "m").remember("é" * (MIB // 2 + 1))
    assert str(refused.value).endswith(
        "content has 1,048,578 bytes; the limit is 1,048,576 (max_content_bytes)"
    )


def test_metadata_too_deep_for_python_to_encode_names_the_limit(offline):
    metadata = {}
    for _ in range(5000):
        metadata = {"a": metadata}
    with pytest.raises(InvalidArgument, match="max_json_depth"):
        offline.scope("ana", "m").remember("x", metadata=metadata)


def test_a_larger_page_than_the_limit_comes_as_several(strict):
    scope, most = strict.scope("paged", "m"), SMALL["max_results"]
    scope.remember_many(records(most + 1))
    page = strict.call(memory_pb2.ListMemoriesRequest(scope=scope.ids, page_size=2**31 - 1))
    assert len(page.memories) == most and page.next_page_token


def test_a_larger_file_than_the_limit_is_skipped_with_a_warning(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    for name, size in (("fits.md", 1000), ("over.md", 1001), ("far.md", 1000)):
        (notes / name).write_text("tea ".ljust(size, "x"))
    with (notes / "far.md").open("ab") as sparse:
        sparse.truncate(1 << 36)
    with memgrpc.open(tmp_path / "data", embedder="none", max_file_bytes=1000) as client:
        name = client.add_workspace(notes).name
        far, over = client.sync_workspace(name).warnings
        assert far.startswith("far.md") and over.startswith("over.md") and "max_file_bytes" in over
        assert [hit.path for hit in client.search_files(name, "tea")] == ["fits.md"]


def test_a_limit_can_be_raised_past_what_a_key_of_the_store_holds(tmp_path):
    name = "é" * 5000
    with memgrpc.open(tmp_path, embedder="none", max_id_bytes=10_000) as client:
        scope = client.scope(name, name, name)
        scope.remember("x", id=name, key=name, tags=name, request_id=name)
        assert [hit.id for hit in scope.search("x", tags=name)] == [name]


def test_input_at_many_limits_at_once_is_taken(offline):
    name = "é" * 64
    scope = offline.scope(name, name, name)
    tags = [f"{n:0128}" for n in range(64)]
    scope.remember("x " * (MIB // 2), id=name, key=name, tags=tags, metadata=json.loads(nested(32)))
    assert scope.search("x " * 16384, 1000)[0].tags == tags


def test_a_page_of_large_records_fits_a_default_grpc_client(offline):
    ana = offline.scope("ana", "m")
    ana.remember_many([{"content": "x" * MIB}] * 7)
    assert offline.call(memory_pb2.ListMemoriesRequest(scope=ana.ids)).ByteSize() < 4 * MIB
    assert len(list(ana.memories())) == 7
