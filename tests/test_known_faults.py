"""Kinds of fault that users of other memory stores have met, and the tests that rule them out."""

import json
import os
import re
import threading
import unicodedata
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import memgrpc
from memgrpc.errors import FailedPrecondition, InvalidArgument, NotFound
from memgrpc.server.compact import compact
from memgrpc.settings import DEFAULT_EMBEDDER, Settings
from memgrpc.v1.memory_pb2 import ListMemoriesRequest
from tests.support import contents
from tests.support.scripted_llm import ScriptedLlm
from tests.support.server import Server

MODES = ["keyword", "semantic", "hybrid"]
# Each name follows "test_".
TESTS = {
    "Clearing one user clears others": "clearing_a_user_leaves_the_others",
    "A bulk delete stops after a page": "one_clearing_deletes_more_than_a_page",
    "Racing retries each write": "racing_writes_with_one_request_id_store_one_record",
    "Duplicates are sought across users": "the_same_text_of_two_users_is_two_records",
    "A deleted record is still served": "one_clients_change_is_seen_by_another",
    "Two servers share a store": "a_second_server_gets_neither_the_folder_nor_the_address",
    "Too few matches are an error": "asking_for_more_than_match_gives_those_that_do",
    "A filter's operator is ignored": "a_range_holds_in_every_mode_and_no_operator_is_ignored",
    "Distance is taken for similarity": "a_threshold_keeps_the_closest_match",
    "A threshold's scale varies by mode": "min_similarity_is_a_cosine_in_every_mode",
    "Words in unspaced text are missed": "keywords_are_found_in_any_script",
    "Accents and other scripts are cut": "keywords_are_found_in_any_script",
    "Time filters follow the local zone": "a_utc_day_is_the_same_wherever_the_server_is",
    "Two embedders' vectors are mixed": "another_embedder_is_refused_whatever_its_width",
    "A damaged index crashes the start": "a_saved_graph_is_used_only_if_whole",
    "An LLM's reasoning breaks parsing": "a_passing_fault_is_got_over",
    "Broken JSON counts as no facts": "broken_json_is_retried_and_never_taken_for_no_facts",
    "A failed LLM call loses the chat": "a_failure_leaves_the_buffer_whole_and_shows_in_health",
    "Queued work fails unseen": "a_background_extraction_that_fails_says_so_by_its_job",
    "Old chats are dated today": "the_llm_is_told_the_day_of_an_old_chat",
    "Logs break MCP's stdout": "stdout_is_only_protocol_and_nothing_waits_for_the_download",
    "A save by renaming is missed": (
        "watching_follows_edits_renames_moves_and_deletes_across_a_restart"
    ),
    "One bad note holds up a sync": "bad_front_matter_costs_no_note_its_text",
    "An old fact ranks first": "the_newer_of_two_facts_is_first_unless_the_past_is_asked_about",
    "An erased user's text comes back": "nothing_of_an_erased_user_returns_when_she_does",
    "Paging ends early": "fifty_records_come_in_five_pages_of_ten",
    "Some text is refused as an id": "an_email_address_is_a_user_id",
    "A reused id loses a write": "an_id_in_use_is_an_error_and_the_batch_is_not_half_stored",
    "ISO dates fail, or typos are ignored": "an_iso_date_filters_and_an_unknown_option_is_an_error",
}


def test_every_test_in_the_table_exists():
    source = "".join(path.read_text() for path in Path(__file__).parent.rglob("test_*.py"))
    assert not set(TESTS.values()) - set(re.findall(r"def test_(\w+)\(", source))


def notes(count, **fields):
    return [{"content": f"note {n}", **fields} for n in range(count)]


def said(text, **fields):
    return [{"role": "user", "content": text, **fields}]


def facts(content):
    return json.dumps({"facts": [{"topic": "a", "sub_topic": "b", "content": content, "lines": 1}]})


@pytest.fixture
def llm():
    with ScriptedLlm() as endpoint:
        yield endpoint


@pytest.fixture
def extracting(tmp_path, llm):
    with memgrpc.open(tmp_path, embedder="none", llm_url=llm.url) as client:
        yield client


@pytest.fixture(params=["forget_where", "erase_user"])
def clear(request):
    """Either way to clear a user. It returns how many memories went."""
    if request.param == "forget_where":
        return lambda client, user: client.scope(user, "m").forget_where(all=True)
    return lambda client, user: client.erase_user(user).record_counts["memory"]


def test_clearing_a_user_leaves_the_others(tmp_path, clear):
    def counts(client):
        return [len(list(client.scope(user, "m").memories())) for user in ("ana", "bo")]

    with memgrpc.open(tmp_path, embedder="none") as client:
        for user in ("ana", "bo"):
            client.scope(user, "m").remember_many(notes(3))
        with pytest.raises(InvalidArgument, match="user_id is required"):
            clear(client, "")
        assert clear(client, "ana") == 3 and counts(client) == [0, 3]
    with memgrpc.open(tmp_path, embedder="none") as client:
        assert counts(client) == [0, 3]


def test_one_clearing_deletes_more_than_a_page(offline, clear):
    ana = offline.scope("ana", "m")
    ana.remember_many(notes(257, vector=[1, 2]))

    def counts():
        found = [ana.search("note", 1000, mode=mode, vector=[1, 2]) for mode in MODES]
        return {len(list(ana.memories())), *map(len, found)}

    assert counts() == {257}
    assert clear(offline, "ana") == 257 and counts() == {0}


def test_the_same_text_of_two_users_is_two_records(offline):
    ana, bo = offline.scope("ana", "m"), offline.scope("bo", "m")
    hers, his = (s.remember("Avoids walnuts", skip_duplicate=True) for s in (ana, bo))
    ana.forget(hers.id)
    assert hers.id != his.id and [hit.id for hit in bo.search("walnuts")] == [his.id]


def test_one_clients_change_is_seen_by_another(server):
    with memgrpc.connect(server.address) as second:
        reader, writer = (client.scope("two clients", "m") for client in (server.client, second))
        note = reader.remember("Drinks tea")
        assert contents([reader.get(note.id), *reader.search("drinks")]) == ["Drinks tea"] * 2
        writer.update(note.id, "Drinks mate")
        assert contents([reader.get(note.id), *reader.search("drinks")]) == ["Drinks mate"] * 2
        writer.forget(note.id)
        assert not reader.search("drinks")
        with pytest.raises(NotFound):
            reader.get(note.id)


def test_asking_for_more_than_match_gives_those_that_do(ana):
    six = ana.remember_many(notes(6, tags="wanted") + notes(10))[:6]
    assert len(ana.search("note", 6, tags="wanted")) == 6
    for memory in six[:2]:
        ana.forget(memory.id)
    for mode in MODES:
        found = ana.search("note", 6, tags="wanted", mode=mode)
        assert sorted(contents(found)) == contents(six[2:])


def test_a_range_holds_in_every_mode_and_no_operator_is_ignored(ana):
    ana.remember_many({"content": f"note {n}", "metadata": {"floor": n}} for n in (1, 5, 9))
    where = {"floor": {"gte": 4, "lte": 6}}
    assert contents(ana.memories(where=where)) == ["note 5"]
    for mode in MODES:
        assert contents(ana.search("note", mode=mode, where=where)) == ["note 5"]
        with pytest.raises(InvalidArgument, match="operator 'between'"):
            ana.search("note", mode=mode, where={"floor": {"between": [4, 6]}})


@pytest.mark.parametrize("threshold", [0.4, 0.6])
def test_a_threshold_keeps_the_closest_match(ana, threshold):
    ana.remember_many([{"content": "Plays the oboe"}, {"content": "Tax form is due"}])
    for mode in MODES:
        (hit,) = ana.search("Plays the oboe", mode=mode, min_similarity=threshold)
        assert hit.content == "Plays the oboe" and hit.similarity > 0.99


def test_keywords_are_found_in_any_script(ana):
    queries = {
        "周六去图书馆还书": ["图书馆", "还书"],
        "Crème brûlée в субботу": [
            *(unicodedata.normalize(form, "brûlée") for form in ("NFC", "NFD")),
            "brulee",
            "субботу",
        ],
    }
    ana.remember_many({"content": text} for text in queries)
    for text, words in queries.items():
        for word in words:
            assert contents(ana.search(word, mode="keyword")) == [text]


def test_a_utc_day_is_the_same_wherever_the_server_is(tmp_path):
    with memgrpc.open(tmp_path, embedder="none") as client:
        for time in ("2025-03-08T23:59Z", "2025-03-09T23:40Z", "2025-03-10T00:00Z"):
            client.scope("ana", "m").remember(f"note of {time}", event_time=time)
    day = {"since": date(2025, 3, 9), "until": date(2025, 3, 10)}
    for zone in ("Pacific/Auckland", "America/Lima"):
        with Server(tmp_path, os.environ | {"TZ": zone}, embedder="none", time_zone=zone) as server:
            ana = server.client.scope("ana", "m")
            for found in (ana.memories(**day), ana.search("note", **day)):
                assert contents(found) == ["note of 2025-03-09T23:40Z"]


class WideEmbedder(BaseHTTPRequestHandler):
    """An Ollama endpoint whose model "wide-N" has N dimensions."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        width = int(body["model"].removeprefix("wide-"))
        vectors = [[len(text) % (n + 2) for n in range(width)] for text in body["input"]]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"embeddings": vectors}).encode())

    def log_message(self, *arguments):
        pass


def test_another_embedder_is_refused_whatever_its_width(tmp_path):
    with memgrpc.open(tmp_path) as client:
        client.scope("ana", "m").remember("Plays the oboe")
    with ThreadingHTTPServer(("127.0.0.1", 0), WideEmbedder) as endpoint:
        threading.Thread(target=endpoint.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{endpoint.server_port}/api/embed"
        for model in ("wide-384", "wide-768"):
            with pytest.raises(FailedPrecondition, match=f"{DEFAULT_EMBEDDER}.*{model}"):
                memgrpc.open(tmp_path, embedder=model, embedder_url=url)
        endpoint.shutdown()


def test_broken_json_is_retried_and_never_taken_for_no_facts(extracting, llm):
    ana, cut_off = extracting.scope("ana", "m"), '{"facts": [{"content": "Keeps \\u00'
    llm.script, llm.default = [cut_off, facts("Keeps bees")], cut_off
    for outcome in ("succeeded", "failed"):
        ana.observe(said("I keep bees"))
        assert ana.flush().state == outcome and contents(ana.profile()) == ["Keeps bees"]
    assert len(ana.buffer().blobs) == 1


def test_a_background_extraction_that_fails_says_so_by_its_job(extracting, llm):
    llm.default = 500
    ana = extracting.scope("ana", "m")
    ana.observe(said("I keep bees"))
    job = ana.job(ana.flush(wait=False).id, wait=True)
    assert job.state == "failed" and "HTTP 500" in job.reason


def test_the_llm_is_told_the_day_of_an_old_chat(extracting, llm):
    ana = extracting.scope("ana", "m")
    ana.observe(said("I adopted a ferret yesterday", event_time="2021-08-10"))
    ana.flush()
    prompt = json.dumps(llm.requests)
    assert re.search(r"Date: 2021-08-10.{,40}I adopted a ferret yesterday", prompt)


def test_bad_front_matter_costs_no_note_its_text(offline, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for name, tags in (("a", "[shut]"), ("b", "[open"), ("c", "[shut]")):
        (folder / f"{name}.md").write_text(f"---\ntags: {tags}\n---\nThe kiln is hot")
    workspace = offline.add_workspace(folder).name
    (warning,) = offline.sync_workspace(workspace).warnings
    assert warning.startswith("b.md") and len(offline.search_files(workspace, "kiln")) == 3


def test_nothing_of_an_erased_user_returns_when_she_does(tmp_path, llm):
    llm.script = [facts("Keeps axolotls")]
    with memgrpc.open(tmp_path, embedder="none", llm_url=llm.url) as client:
        ana = client.scope("ana", "m")
        ana.update(ana.remember("Has an axolotl", request_id="r").id, "Has two axolotls")
        ana.add_message("chat", "user", "My axolotl is ill")
        ana.log_tool_call("search", {"q": "axolotl"})
        ana.observe(said("I keep axolotls"))
        ana.flush()
        ana.observe(said("The axolotl is still in the buffer"))
        assert "axolotl" in ana.context("axolotl").text

        client.erase_user("ana")
        llm.requests.clear()
        ana.add_message("chat", "user", "Hello again")
        ana.observe(said("Hello again"))
        ana.flush()
        assert "Hello again" in str(llm.requests) and "axolotl" not in str(llm.requests)
        assert "axolotl" not in ana.context("axolotl").text and not ana.recall("axolotl")
    compact(Settings(data=tmp_path))
    files = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"Hello again" in files and b"axolotl" not in files


def test_fifty_records_come_in_five_pages_of_ten(offline):
    ana = offline.scope("ana", "m")
    written = ana.remember_many(notes(50, event_time="2020-01-01"))
    request, seen = ListMemoriesRequest(scope=ana.ids, page_size=10), []
    for _ in range(5):
        page = offline.call(request)
        seen += contents(page.memories)
        request.page_token = page.next_page_token
    assert seen == contents(written)[::-1] and not request.page_token


def test_an_email_address_is_a_user_id(offline):
    offline.scope("bob@example.com", "m").remember("note")
    assert contents(offline.scope("bob@example.com", "m").search("note")) == ["note"]
    assert [scope.user_id for scope in offline.scopes()] == ["bob@example.com"]


def test_an_iso_date_filters_and_an_unknown_option_is_an_error(ana):
    for day in ("2024-01-05", "2024-06-05"):
        ana.remember(f"note {day}", event_time=day, metadata={"due": day})
    for wanted in ({"since": "2024-03-01"}, {"where": {"due": {"gte": "2024-03-01"}}}):
        assert contents(ana.search("note", **wanted)) == ["note 2024-06-05"]
    with pytest.raises(InvalidArgument, match="top_k is not an option"):
        ana.search("note", top_k=3)
