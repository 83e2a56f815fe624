"""mem0's API over plain HTTP. The tests with its own clients are in tests/mem0_clients."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import pytest

from memgrpc.client.local import connect_local
from tests.support import contents
from tests.support.scripted_llm import ScriptedLlm
from tests.support.server import Server
from tests.support.word_embedder import word_embedder

MOST = 20  # hits in a search, so that small scopes reach past it


class Api:
    """A project, which is a namespace, as a token of it sees it."""

    def __init__(self, server, level="write", namespace=None, user_id=None):
        self.server, self.namespace = server, namespace or str(uuid.uuid4())
        self.key = server.owner.create_token(
            level, namespace=self.namespace, user_id=user_id
        ).secret

    def __call__(self, method, path, body=None, status=200, **query):
        reply = self.server.http.request(
            method,
            path,
            content=None if body is None else json.dumps(body),
            params=query or None,
            headers={"Authorization": f"Token {self.key}"},
        )
        assert reply.status_code == status, reply.text
        return reply.json() if status == 200 else reply.json()["detail"]

    def add(self, *texts, status=200, infer=False, **options):
        messages = [{"role": "user", "content": t} if isinstance(t, str) else t for t in texts]
        body = {"messages": messages, "infer": infer, **options}
        return self("POST", "/v3/memories/add/", body, status)

    def one(self, text, **options):
        return self.add(text, **options)["results"][0]["id"]

    def listed(self, filters, **options):
        reply = self("POST", "/v3/memories/", {"filters": filters, **options})
        assert reply["count"] == len(reply["results"])
        return sorted(texts(reply))

    def search(self, query, filters, status=200, **options):
        body = {"query": query, "filters": filters, **options}
        return self("POST", "/v3/memories/search/", body, status)

    def native(self, user):
        return self.server.owner.scope(user, "default", self.namespace)


def texts(reply):
    return [memory["memory"] for memory in reply["results"]]


def serve(data, **settings):
    with (
        Server(data, http="127.0.0.1:0", **settings) as server,
        httpx.Client(base_url=server.http_url, timeout=60, trust_env=False) as server.http,
        connect_local(data) as server.owner,
    ):
        yield server


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with word_embedder() as settings:
        data = tmp_path_factory.mktemp("mem0")
        yield from serve(data, **settings, max_results=MOST, max_further_scopes=1)


@pytest.fixture
def api(served):
    return Api(served)


@pytest.fixture(scope="module")
def llm():
    with ScriptedLlm() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def with_llm(tmp_path_factory, llm):
    """It has no embedder."""
    yield from serve(tmp_path_factory.mktemp("mem0-llm"), embedder="none", llm_url=llm.url)


@pytest.fixture(scope="module")
def filled(served):
    api = Api(served)
    api.add("a", user_id="ana", metadata={"floor": 1, "on": True}, timestamp=1_600_000_000)
    api.add("b", user_id="ana", agent_id="bot", metadata={"floor": 5.0}, categories=["Food"])
    api.add("c", user_id="ana", run_id="r1", metadata={"floor": 9, "on": 1, "at": {"city": "Faro"}})
    api.add("D", user_id="bo", agent_id="bot", app_id="shop", run_id="r1", metadata={"floor": "5"})
    api.add("e", agent_id="bot", categories=["travel"])
    return api


ANA = {"user_id": "ana"}


def test_a_memory_is_added_read_changed_and_deleted_by_its_id_alone(api):
    ids = {"user_id": "a/ñ~a?", "agent_id": "bot", "app_id": "shop", "run_id": "r:1"}
    path = f"/v1/memories/{api.one('Likes tea', **ids, metadata={'n': 1}, timestamp=86_400)}/"
    memory = api("GET", path)
    assert memory.items() >= {**ids, "memory": "Likes tea", "metadata": {"n": 1}}.items()
    assert memory["created_at"] == "1970-01-02T00:00:00+00:00"
    (native,) = api.native(ids["user_id"]).memories(agent="bot", tags=["run_id:r:1"])
    assert (native.content, native.metadata) == ("Likes tea", {"n": 1})

    assert api("PUT", path, {"text": "Likes coffee"})["metadata"] == {"n": 1}
    changed = api("PUT", path, {"metadata": {"m": 2}, "timestamp": 0})
    assert changed.items() >= {**ids, "memory": "Likes coffee", "metadata": {"m": 2}}.items()
    assert api("GET", path)["created_at"] == "1970-01-01T00:00:00+00:00"
    assert [
        (e["event"], e["old_memory"], e["new_memory"]) for e in api("GET", f"{path}history/")
    ] == [
        ("ADD", None, "Likes tea"),
        ("UPDATE", "Likes tea", "Likes coffee"),
        ("UPDATE", "Likes coffee", "Likes coffee"),
    ]
    api("DELETE", path)
    for gone in (path, f"{path}history/", "/v1/memories/x/", "/v1/memories/x~é/"):
        assert "there is no memory" in api("GET", gone, status=404)


def test_what_the_native_client_stored_is_served(api):
    api.native("ana").remember("Keeps bees", id="notes/1~x", tags=["hobbies"])
    (memory,) = api.search("bees", ANA)["results"]
    assert api("GET", f"/v1/memories/{memory['id']}/")["categories"] == ["hobbies"]


FILTERS = [
    (ANA, "abc"),
    ({"user_id": "*"}, "Dabc"),
    ({"user_id": {"in": ["bo", "cy"]}}, "D"),
    ({"user_id": {"in": []}}, ""),
    ({"user_id": {"ne": "ana"}}, "De"),
    ({"AND": [ANA, {"user_id": "bo"}]}, ""),
    ({"AND": [ANA, {"agent_id": "bot"}]}, "b"),
    ({"AND": [ANA, {"agent_id": "bot"}, {"agent_id": "other"}]}, ""),
    (ANA | {"run_id": "*"}, "c"),
    (ANA | {"run_id": None}, "ab"),
    (ANA | {"run_id": {"nin": ["r1"]}}, "ab"),
    ({"agent_id": "bot"}, "e"),
    ({"agent_id": "bot", "user_id": "*"}, "Db"),
    ({"OR": [ANA, {"agent_id": "bot"}]}, "abce"),  # and not what Bo told the agent
    ({"OR": [{"user_id": "*"}, {"agent_id": "*"}]}, "Dabce"),
    ({"run_id": "r1"}, "Dc"),
    ({"app_id": {"in": ["shop", "site"]}}, "D"),
    ({"user_id": {"in": ["ana", "bo"]}, "OR": [ANA, {"app_id": "shop"}]}, "Dabc"),
    (ANA | {"NOT": [{"agent_id": "bot"}, {"run_id": "r1"}]}, "a"),
    (ANA | {"NOT": {"categories": {"in": ["Food"]}}}, "ac"),
    (ANA | {"categories": ["Food", "travel"]}, "b"),
    (ANA | {"categories": {"contains": "foo"}}, ""),
    (ANA | {"categories": {"icontains": "foo"}}, "b"),
    ({"user_id": "*", "keywords": "d"}, "D"),
    ({"user_id": "*", "metadata": {"floor": 5}}, "b"),
    ({"user_id": "*", "metadata": {"floor": {"gte": 4, "lt": 9}}}, "b"),
    (ANA | {"metadata": {"on": True}}, "a"),
    (ANA | {"metadata": {"on": {"ne": True}}}, "bc"),
    (ANA | {"metadata": {"on": "*"}}, "ac"),
    (ANA | {"metadata": {"at.city": "Faro"}}, "c"),
    (ANA | {"metadata": {"at.city": {"contains": "ar"}}}, "c"),
    (ANA | {"created_at": {"lte": "2020-09-13"}}, "a"),
    (ANA | {"created_at": {"gt": "2020-09-13"}}, "bc"),
    (ANA | {"timestamp": {"gte": "2020-09-13T14:26:40+02:00", "lt": 1_600_000_001}}, "a"),
    (ANA | {"updated_at": {"lt": "2021-01-01T00:00:00Z"}}, ""),
]


@pytest.mark.parametrize(("filters", "expected"), FILTERS, ids=str)
def test_a_filter_selects_the_same_in_a_list_and_a_search(filled, filters, expected):
    assert filled.listed(filters) == list(expected)
    assert sorted(texts(filled.search("anything", filters))) == list(expected)


def test_memories_are_selected_by_id_and_by_the_options_that_stand_for_filters(filled):
    (found,) = filled("POST", "/v3/memories/", {"filters": ANA, "categories": ["Food"]})["results"]
    assert filled.listed(ANA | {"memory_ids": [found["id"]]}) == ["b"]
    assert filled.listed(ANA, start_date="2020-01-01", end_date="2020-09-13") == ["a"]
    (hit,) = filled.search("a", ANA, metadata={"floor": 9}, fields=["memory"])["results"]
    assert hit.keys() == {"id", "memory", "score"} and hit["memory"] == "c"


@pytest.mark.parametrize(
    ("route", "more", "named"),
    [
        ("search/", {"filters": ANA | {"colour": "red"}}, "'colour'"),
        ("search/", {"filters": {"user_id": {"gt": "a"}}}, "'gt'"),
        ("search/", {"filters": ANA | {"metadata": {"n": {"between": [1, 2]}}}}, "'between'"),
        ("search/", {"filters": ANA | {"created_at": {"gt": "last week"}}}, "created_at"),
        ("search/", {"filters": ANA | {"OR": []}}, "empty"),
        ("search/", {"filters": {"user_id": ""}}, "user_id"),
        ("search/", {"filters": {"user_id": 7.5}}, "user_id"),
        ("search/", {"filters": {"keywords": "x"}}, "must name one of user_id"),
        ("search/", {"filters": json.loads('{"NOT":' * 40 + "{}" + "}" * 40)}, "max_json_depth"),
        ("search/", {"filters": None}, "must name one of user_id"),
        ("search/", {"enable_graph": True}, "enable_graph"),
        ("search/", {"output_format": "v9"}, "output_format"),
        ("search/", {"project_id": "other"}, "project_id"),
        ("search/", {"top_k": MOST + 1}, "top_k"),
        ("search/", {"top_k": True}, "top_k"),
        ("search/", {"threshold": "high"}, "threshold"),
        ("search/", {"fields": ["hash"]}, "'hash'"),
        ("search/", {"query": " "}, "query"),
        ("add/", {"structured_data_schema": {}}, "structured_data_schema"),
        ("add/", {"immutable": True}, "immutable"),
        ("add/", {"custom_instructions": "Be brief"}, "custom_instructions"),
        ("add/", {"custom_categories": [{"a": "b"}]}, "custom_categories"),
        ("add/", {"filters": None}, "one of user_id"),
        ("add/", {"filters": {"OR": [ANA, {"run_id": "r"}]}}, "filters"),
        ("add/", {"user_id": "bo"}, "has 'ana' as user_id, which is also 'bo'"),
        ("add/", {"agent_id": True}, "agent_id"),
        ("add/", {"agent_id": "a" * 129}, "agent_id has 129 bytes"),
        ("add/", {"run_id": "r" * 122}, "run_id, with the prefix of its tag, has 129 bytes"),
        ("add/", {"categories": ["c" * 129]}, "categories[0] has 129 bytes"),
        ("add/", {"metadata": {"x": "x" * 70_000}}, "metadata has"),
        ("add/", {"prompt": "Be brief"}, "'prompt' is not supported by memgrpc; this call takes"),
        ("add/", {"run_id": "*"}, "run_id"),
        ("add/", {"categories": ["run_id:r"]}, "categories"),
        ("add/", {"expiration_date": "soon"}, "expiration_date"),
        ("add/", {"timestamp": 1_600_000_000_000}, "timestamp"),
        ("add/", {"messages": []}, "messages"),
        ("add/", {"messages": [{"role": "human", "content": "x"}]}, "role"),
        ("add/", {"messages": [{"content": {"type": "image_url"}}]}, "image_url"),
    ],
)
def test_what_is_unsupported_or_wrong_is_refused_by_name(filled, route, more, named):
    body = {"query": "x"} if route == "search/" else {"messages": "I keep bees"}
    assert named in filled("POST", f"/v3/memories/{route}", body | {"filters": ANA} | more, 400)
    assert filled.listed(ANA) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "odd", [10**30, -1.5, "", "cut \ud83d", ["\ud83d"], [None], [{"a": []}], {"a": {}}]
)
def test_no_value_of_any_option_is_a_fault(api, served, odd):
    path = f"/v1/memories/{api.one('I keep bees', **ANA)}/"
    fields = ["user_id", "agent_id", "run_id", "metadata", "categories"]
    kept = ["metadata", "timestamp", "expiration_date"]
    tested = [*fields, "NOT", "created_at", "keywords", "memory_ids"]
    search, add = {"query": "x", "filters": ANA}, {"messages": "I keep bees", **ANA}
    requests = [
        *(("POST", "/v3/memories/add/", add | {n: odd}) for n in [*fields, *kept, "messages"]),
        ("POST", "/v3/memories/add/", add | {"messages": [{"content": odd, "name": odd}]}),
        *(
            ("POST", "/v3/memories/search/", search | {n: odd})
            for n in ["query", "top_k", "fields"]
        ),
        *(("POST", "/v3/memories/", {"filters": ANA | {n: odd}}) for n in tested),
        *(("PUT", path, {n: odd}) for n in [*kept, "text"]),
        *(("DELETE", "/v1/batch/", {"memories": own}) for own in (odd, [{"memory_id": odd}])),
    ]
    for method, url, body in requests:
        headers = {"Authorization": f"Token {api.key}"}
        reply = served.http.request(method, url, content=json.dumps(body), headers=headers)
        assert reply.status_code in (200, 400, 404), body


@pytest.mark.parametrize("path", ["/v1/feedback/", "/api/v1/webhooks/projects/p/"])
def test_an_unsupported_route_is_refused_by_name(filled, path):
    assert path in filled("POST", path, {}, 501)


def test_a_projects_settings_are_refused_with_what_to_do_instead(filled):
    path = "/api/v1/orgs/organizations/o/projects/p/"
    assert "custom_categories to add" in filled("PATCH", path, {"custom_instructions": "x"}, 501)


def test_pages_hold_every_memory_once_newest_first(api):
    for n in range(7):
        api.add(str(n), user_id=f"user {n % 3}", timestamp=n + 1)
    api.add("expired", user_id="user 0", expiration_date="2020-01-01")
    link, pages = "/v3/memories/?page_size=3", []
    while link:
        page = api("POST", link, {"filters": {"user_id": "*"}})
        assert page["count"] == 7 and bool(page["previous"]) == bool(pages)
        link, pages = page["next"], [*pages, "".join(texts(page))]
    assert pages == ["654", "321", "0"]
    assert texts(api.search("5", {"user_id": "*"}, top_k=1)) == ["5"]


def test_a_narrow_filter_fills_a_search_from_past_the_most_hits(api):
    api.add("tax form", user_id="ana", metadata={"n": 2})
    api.add(*(f"plays the oboe {n}" for n in range(2 * MOST)), user_id="ana", metadata={"n": 1})
    api.add("oboe lessons cost more than the rent", user_id="ana", metadata={"n": 3})
    reply = api.search("plays the oboe", ANA | {"metadata": {"n": {"gt": 1}}})
    assert texts(reply) == ["oboe lessons cost more than the rent", "tax form"]
    assert "warnings" not in reply


def test_scores_fall_from_one_and_the_threshold_cuts_by_them(api):
    api.add("Tax form is due", "Plays the oboe", "Sold the oboe last year", user_id="ana")
    scores = [hit["score"] for hit in api.search("Plays the oboe", ANA)["results"]]
    assert 1 >= scores[0] > 0.95 > scores[1] > 0.3 > scores[2] >= 0
    assert texts(api.search("Plays the oboe", ANA, threshold=0.9)) == ["Plays the oboe"]


def test_the_reference_date_says_when_yesterday_was(api):
    for day in (10, 20):
        api.add(f"Went swimming, lap {day}", **ANA, timestamp=f"2021-08-{day}T12:00:00Z")
    for day in (10, 20):
        reply = api.search("swimming yesterday", ANA, reference_date=f"2021-08-{day + 1}")
        assert texts(reply)[0] == f"Went swimming, lap {day}"


def test_with_no_embedder_keywords_give_the_score_and_a_threshold_is_refused(with_llm):
    api = Api(with_llm)
    api.add("Plays the oboe", user_id="ana")
    assert 0 < api.search("oboe", ANA)["results"][0]["score"] < 1
    assert "threshold needs the embedder" in api.search("oboe", ANA, 400, threshold=0.5)


def test_expiry_hides_a_memory_after_its_day_and_deletes_nothing(api):
    path = f"/v1/memories/{api.one('trial', **ANA, run_id='r', expiration_date='2020-01-01')}/"
    assert api.listed(ANA) == texts(api.search("trial", ANA)) == []
    assert api.listed(ANA, show_expired=True) == ["trial"]
    assert api("GET", path)["expiration_date"] == "2020-01-01"
    today = datetime.now(UTC).date()
    api("PUT", path, {"expiration_date": str(today)})
    assert api.listed(ANA) == ["trial"] or datetime.now(UTC).date() != today
    assert api("PUT", path, {"expiration_date": None})["expiration_date"] is None
    assert api.listed(ANA | {"run_id": "r"}) == ["trial"]


def test_with_no_llm_the_users_words_are_kept_and_the_rest_is_reported(api):
    reply = api.add(
        {"role": "system", "content": "Be kind"},
        "Hi, thanks!",
        {"role": "user", "content": [{"type": "text", "text": "I keep bees"}]},
        {"role": "assistant", "content": "Bees are fine animals"},
        user_id="ana",
        infer=True,
    )
    assert texts(reply) == contents(api.native("ana").memories()) == ["I keep bees"]
    assert reply["warnings"] == [
        "messages with no text by the user are not kept: 2 left out",
        "small talk is not kept: 1 left out",
    ]
    assert "by the user" in api.add("", **ANA, infer=True)["warnings"][0]
    own = api.add({"role": "assistant", "content": "I teach maths"}, agent_id="bot", infer=True)
    assert texts(own) == ["I teach maths"] and own["results"][0]["user_id"] is None


def test_an_agents_own_memory_keeps_what_it_said_as_well(api):
    chat = ["Our shop sells tea", {"role": "assistant", "content": "I always answer in haiku"}]
    reply = api.add(*chat, agent_id="bot", infer=True)
    assert texts(reply) == ["Our shop sells tea", "I always answer in haiku"]
    assert "warnings" not in reply
    assert texts(api.add(*chat, **ANA, agent_id="bot", infer=True)) == ["Our shop sells tea"]


def test_an_id_that_is_a_whole_number_is_the_same_as_its_text(api):
    api.add("a", user_id=42, run_id=0)
    api.add("b", filters={"user_id": 42})
    assert api.listed({"user_id": "42"}) == api.listed({"user_id": {"in": [42]}}) == ["a", "b"]
    assert api.listed({"user_id": 42, "run_id": 0}) == ["a"]


def test_a_fact_is_inferred_once_unless_something_about_it_differs(api):
    def add(**options):
        (result,) = api.add("I keep bees", **ANA, infer=True, **options)["results"]
        return result["event"], result["id"]

    with ThreadPoolExecutor(4) as pool:
        events, ids = zip(*pool.map(lambda _: add(), range(4)), strict=True)
    assert sorted(events) == ["ADD", "NOOP", "NOOP", "NOOP"] and len(set(ids)) == 1
    for other in ({"run_id": "r"}, {"agent_id": "bot"}, {"metadata": {"n": 1}}, {"timestamp": 9}):
        event, memory_id = add(**other)
        assert event == "ADD" and add(**other) == ("NOOP", memory_id)
    assert api.add("I keep bees", **ANA)["results"][0]["event"] == "ADD"  # as in mem0


def test_an_llm_extracts_facts_and_categories(with_llm, llm):
    api = Api(with_llm)
    facts = [{"text": "Adopted a ferret on 2021-08-09", "tags": ["pets", "run_id:made-up"]}]
    llm.script.append(json.dumps({"facts": facts}))
    options = {"custom_categories": [{"pets": "Animals"}], "excludes": "money"}
    api.add("I adopted a ferret yesterday", **ANA, infer=True, timestamp=1_628_596_800, **options)
    assert api.listed(ANA | {"categories": "pets", "run_id": None}) == [facts[0]["text"]]
    instructions, chat = (message["content"] for message in llm.requests[-1]["messages"])
    assert "Animals" in instructions and "money" in instructions and "2021-08-10" in chat
    assert "found nothing" in api.add("Nice day", **ANA, infer=True)["warnings"][0]


def test_an_llm_that_fails_loses_nothing_and_breaks_no_instruction(with_llm, llm):
    api = Api(with_llm)
    llm.script += [401, 401]
    assert "LLM failed" in api.add("I keep bees", **ANA, infer=True)["warnings"][0]
    assert "LLM failed" in api.add("My PIN is 1", **ANA, infer=True, excludes="PINs", status=400)
    assert api.listed(ANA) == ["I keep bees"]


def test_delete_all_takes_what_it_names_and_no_more(api):
    api.add(*map(str, range(2 * MOST)), user_id="ana", run_id="r1", expiration_date="2020-01-01")
    api.add("a", user_id="ana", metadata={"n": 1})
    api.add("b", user_id="ana", metadata={"n": 2})
    api.add("c", user_id="bo", run_id="r1")
    for query in ({}, {**ANA, "run_id": ""}, {**ANA, "filters": "[object Object]"}, {"user": "a"}):
        api("DELETE", "/v1/memories/", status=400, **query)
    assert api("DELETE", "/v1/memories/", **ANA, run_id="r1")["count"] == 2 * MOST
    api("DELETE", "/v1/memories/", filters=str(ANA | {"metadata": {"n": {"gt": 1}}}))
    assert api.listed({"user_id": "*"}, show_expired=True) == ["a", "c"]
    api("DELETE", "/v1/memories/", user_id="*")
    assert api.listed({"user_id": "*"}) == []


def test_delete_all_with_four_wildcards_empties_the_project_and_no_other(api, served):
    names, other = ("user_id", "agent_id", "app_id", "run_id"), Api(served)
    other.add("kept", **ANA)
    for name in names:
        api.add(name, **{name: "x"})
    api.add("of a run", **ANA, run_id="r1")
    assert api("DELETE", "/v1/memories/", user_id="*", run_id="*")["count"] == 1
    everything = dict.fromkeys(names, "*")
    assert api("DELETE", "/v1/memories/", **everything, metadata='{"n": 1}')["count"] == 0
    assert api("DELETE", "/v1/memories/", **everything)["count"] == 4
    assert api("GET", "/v1/entities/")["results"] == [] and other.listed(ANA) == ["kept"]


def test_a_batch_spans_users_and_changes_nothing_if_an_item_is_wrong(api):
    items = [{"memory_id": api.one("old", user_id=user)} for user in ("ana", "bo")]
    changes = [item | {"text": "new"} for item in items]
    for wrong, status in [
        ({"memory_id": "x"}, 404),
        ({"text": " "}, 400),
        ({"txt": "x"}, 400),
        ({"text": "x" * (2**20 + 1)}, 400),
        ({"metadata": {"x": "x" * 70_000}}, 400),
    ]:
        api("PUT", "/v1/batch/", {"memories": [changes[0], changes[1] | wrong]}, status)
    api("DELETE", "/v1/batch/", {"memories": [*items, {"memory_id": "x"}]}, 404)
    assert api.listed({"user_id": "*"}) == ["old", "old"]
    stale = items[0] | {"expiration_date": "2999-01-01"}  # read before the first item changed it
    problem = api("PUT", "/v1/batch/", {"memories": [changes[0], stale]}, 409)
    assert "updated before this one: 1" in problem
    api("PUT", "/v1/batch/", {"memories": changes})
    assert api.listed({"user_id": "*"}) == ["new", "new"]
    assert api("DELETE", "/v1/batch/", {"memories": items * 2})["count"] == 2
    assert api.listed({"user_id": "*"}) == []


def test_entities_are_listed_and_deleted(api):
    def entities():
        listed = api("GET", "/v1/entities/")["results"]
        return [(own["type"], own["name"], own["total_memories"]) for own in listed]

    api.add("a", "b", user_id="a/na", agent_id="bot")
    api.add("c", user_id="bo", run_id="r1")
    api.add("d", agent_id="bot", run_id="r1")
    assert entities() == [
        ("user", "a/na", 2),
        ("user", "bo", 1),
        ("agent", "bot", 1),
        ("run", "r1", 2),
    ]
    assert api("DELETE", "/v2/entities/user/*/")["count"] == 0
    assert api("DELETE", "/v2/entities/agent/bot/")["count"] == 1
    api("DELETE", "/v2/entities/user/a%2Fna/")
    assert entities() == [("user", "bo", 1), ("run", "r1", 1)]
    assert "'team'" in api("DELETE", "/v2/entities/team/x/", status=400)


def test_the_older_routes_give_bare_lists(api):
    (added,) = api("POST", "/v1/memories/", {"messages": "I keep bees", **ANA})
    assert added["event"] == "ADD" and added["data"] == {"memory": "I keep bees"}
    assert api("GET", "/v1/memories/", **ANA)[0]["id"] == added["id"]
    assert api("GET", "/v1/memories/", **ANA, page=1, page_size=5)["count"] == 1
    assert api("POST", "/v2/memories/", {"filters": {"AND": [ANA]}})[0]["id"] == added["id"]
    for version in "12":
        path, body = f"/v{version}/memories/search/", {"query": "bees", **ANA}
        assert (
            api("POST", path, body)
            == api("POST", path, body | {"output_format": "v1.1"})["results"]
        )


def writes(memory_id):
    return [
        ("POST", "/v3/memories/add/", {"messages": "I keep wasps", **ANA}),
        ("POST", "/v3/memories/add/", {"messages": "I keep wasps", **ANA, "infer": False}),
        ("PUT", f"/v1/memories/{memory_id}/", {"text": "x"}),
        ("DELETE", f"/v1/memories/{memory_id}/", None),
        ("DELETE", "/v1/memories/?user_id=ana", None),
        ("DELETE", "/v1/memories/", {"user_id": ["Bo", "ana"]}),
        ("PUT", "/v1/batch/", {"memories": [{"memory_id": memory_id, "text": "x"}]}),
        ("DELETE", "/v1/batch/", {"memories": [{"memory_id": memory_id}]}),
        ("DELETE", "/v2/entities/user/ana/", None),
    ]


def test_a_token_reaches_only_what_it_is_for(api, served):
    memory_id = api.one("secret", **ANA, agent_id="bot", run_id="r")
    reads = [
        ("GET", f"/v1/memories/{memory_id}/", None),
        ("GET", f"/v1/memories/{memory_id}/history/", None),
        ("POST", "/v3/memories/", {"filters": ANA}),
        ("POST", "/v3/memories/search/", {"query": "x", "filters": {"user_id": ["Bo", "ana"]}}),
    ]
    bo, reader = Api(served, "admin", api.namespace, "Bo"), Api(served, "read", api.namespace)
    own_id = bo.one("mine", agent_id="bot", run_id="r")
    for request in reads + writes(memory_id):
        assert "secret" not in bo(*request, status=403)
    for filters in ({"user_id": "*"}, {"agent_id": "bot"}, {"run_id": "r"}):
        assert bo.listed(filters) == texts(bo.search("secret", filters)) == ["mine"]
    assert "ana" not in [own["name"] for own in bo("GET", "/v1/entities/")["results"]]
    assert bo("GET", f"/v1/memories/{own_id.partition('~')[0]}/")["user_id"] == "Bo"
    bo("GET", f"/v1/memories/{memory_id.partition('~')[0]}/", status=404)
    assert bo("DELETE", "/v2/entities/run/r/")["count"] == 1

    assert all("secret" in str(reader(*request)) for request in reads)
    for request in writes(memory_id):
        reader(*request, status=403)

    rival = Api(served, "admin")
    assert rival("GET", "/v1/ping/")["project_id"] == rival.namespace
    rival(*reads[0], status=404)
    rival("DELETE", "/v1/memories/", user_id="*")
    rival.key = "wrong"
    assert "unknown or revoked" in rival("GET", "/v1/ping/", status=401)
    assert api.listed({"user_id": "*"}) == ["secret"]
