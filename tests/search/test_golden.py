"""Rankings must not change by accident. If one is meant to, run this with UPDATE_GOLDEN=1."""

import json
import os
import random
import zlib
from pathlib import Path

import pytest

import memgrpc
from tests.search import corpus
from tests.support.word_embedder import word_embedder, word_vector

GOLDEN = Path(__file__).with_name("golden.jsonl")

SIGNALS = ["margin", "neighbours", "conversation", "bursts", "length", "speaker", "time"]
SIGNALS += ["mentioned_dates", "recency", "readability", "related_words", "opening", "freshness"]

# Each search method is tried with each of these, and with those of its own below.
OPTIONS = [
    *[{}] * 5,
    *[{"mode": "keyword"}, {"mode": "semantic"}] * 2,
    {"limit": 1},
    {"limit": 120},
    {"rrf_k": 60, "keyword_weight": 1, "disabled_signals": "all"},
    {"rrf_k": 0},
    {"keyword_weight": 0},
    {"semantic_weight": 0},
    {"keyword_weight": 0.5, "semantic_weight": 3},
    {"min_similarity": 0.15},
    {"min_similarity": 0.1, "mode": "keyword"},
    {"min_similarity": 0.1, "mode": "semantic"},
    {"vector": "bees on the roof"},
    {"vector": "trains to Viseu", "query": ""},
    {"since": "2025-03-01", "until": "2025-06-10"},
    {"disabled_signals": "margin"},
]
WITH_TEAM = [{"further_scopes": "team", "mode": mode} for mode in ("hybrid", "keyword", "semantic")]
AS_OF = [{"as_of": day, "query": "lives works carries"} for day in ("2021-06-01", "2023-01-01")]
ACROSS_KINDS = [
    *WITH_TEAM,
    *AS_OF,
    *({"kinds": kind} for kind in ("memory", "message", "tool_call", "entry", "event", "gist")),
    {"kinds": ["memory", "message"], "further_scopes": "team"},
    {"workspaces": "*", "query": "bees in winter"},
    {"workspaces": "notes", "collection": "kb", "query": "oboe reeds"},
    {"tags": "food"},
    {"tags": "food", "lenient_filter": True},
    {"speaker": "Priya", "lenient_filter": True},
    {"min_trust": "user", "query": "Heron Labs"},
]
OWN_OPTIONS = {
    "search": [
        *WITH_TEAM,
        *AS_OF,
        {"as_of": "2024-05-01", "query": "where did she go last month", "reference_time": None},
        {"bank": ["health", "money"]},
        {"category": "decision"},
        {"key": "city"},
        {"tags": ["food", "drink"]},
        {"any_tags": ["music", "garden"]},
        {"min_importance": 7},
        {"source": "clinic"},
        {"agent": "planner"},
        {"trust": ["untrusted", "system"]},
        {"min_trust": "verified"},
        {"where": {"project.name": "billing"}},
        {"where": {"project.name": {"in": ["tides", "other"]}}},
        {"where": {"cost": {"gt": 0, "lte": 780}}},
        {"where": {"review": {"lt": "2027-01-01"}}},
        {"where": {"side": {"exists": True}}},
        {"tags": "job", "further_scopes": "team", "query": "releases on Fridays"},
    ],
    "search_messages": [
        *WITH_TEAM,
        {"further_scopes": "team", "query": "What will Tomas review?", "around": 1},
        *({"around": count} for count in (1, 2, 20)),
        {"around": 2, "speaker": "Maya"},
        {"conversation_id": ["hike", "studio"]},
        {"role": "assistant"},
        {"speaker": ["Tomas", "Ines"]},
        {"where": {"turn": {"lt": 4}}},
        {"query": "Tomas"},
        {"query": "What did Maya tell Priya about the swarm?"},
        {"query": "what was said on 13 June", "time_zone": "Asia/Tokyo"},
        {"query": "what was said on 13 June", "time_zone": "-07:00"},
        {"query": "what was said yesterday", "reference_time": "2025-03-17T08:00Z"},
    ],
    "search_tool_calls": [
        {"tool_name": ["weather", "book_hotel"]},
        {"status": "error"},
        {"status": "ok"},
        {"conversation_id": "deploy"},
        {"query": "deploy/billing/values.yaml"},
        {"query": "the weather two weeks ago"},
    ],
    "search_files": [
        *({"every_passage": True, "mode": mode} for mode in ("hybrid", "keyword", "semantic")),
        {"collection": "kb"},
        {"collection": "posts"},
        {"tags": "bees"},
        {"where": {"level": {"gte": 2}}},
        {"query": "what did I write in February"},
    ],
    "search_events": [
        *({"gists": True, "mode": mode} for mode in ("hybrid", "keyword", "semantic")),
        {"tags": "mood=happy"},
        {"tags": "mood=happy", "gists": True},
        {"query": "what happened in March"},
        {"query": "hives on the roof", "gists": True},
    ],
    "recall": ACROSS_KINDS,
    "context": [
        *ACROSS_KINDS,
        *({"max_tokens": tokens} for tokens in (80, 1000)),
        {"query": ""},
        {"only_topics": "work"},
        {"prefer_topics": "health", "profile_ratio": 0.2},
    ],
}
# The corpus's questions share too few words with these records to try the keyword ranker.
PLAIN_QUERIES = {
    "search_tool_calls": ["trains from Tallinn", "hotel in Warsaw", "billing pool", "city sky"],
    "search_files": ["bees in winter", "water for the reeds", "billing pool", "night trains"],
    "search_events": ["hives and a swarm", "lost in Tallinn", "a solo for friends", "the roof"],
}
# The kinds of question that each signal bears on.
SIGNAL_QUESTIONS = {
    "time": "dated",
    "mentioned_dates": "dated",
    "recency": "changed fact",
    "readability": "exact term",
}


def calls():
    """Each is a method's name and its arguments."""
    for method, own_options in OWN_OPTIONS.items():
        queries = [q for m, asked in corpus.QUESTIONS.values() if m == method for q in asked]
        if method in ("recall", "context"):
            queries = [query for _, asked in corpus.QUESTIONS.values() for query in asked]
        queries = PLAIN_QUERIES.get(method, queries)
        for number, options in enumerate(OPTIONS + own_options):
            yield method, {"query": random.Random(f"{method} {number}").choice(queries)} | options
    for method, asked in corpus.QUESTIONS.values():
        for query in asked:
            yield method, {"query": query, "limit": 5}
    for signal in SIGNALS:
        method, asked = corpus.QUESTIONS[SIGNAL_QUESTIONS.get(signal, "answer to a question")]
        for query in list(asked)[:6]:
            yield method, {"query": query, "limit": 5, "disabled_signals": signal}


def answer(client, maya, team, method, arguments):
    given = {"reference_time": corpus.NOW} | arguments
    if "further_scopes" in given:
        given["further_scopes"] = [team]
    if "vector" in given:
        given["vector"] = word_vector(given["vector"])
    if method == "context":
        context = maya.context(**{"max_tokens": 400} | given)
        return {"ids": " ".join(context.ids), "details": checksum(context.text)}
    if method == "search_files":
        hits = client.search_files(corpus.WORKSPACE, **given)
    else:
        hits = getattr(maya, method)(**given)
    return {
        "ids": " ".join(map(corpus.name_of, hits)),
        "scores": [hit.score for hit in hits],
        "sums": [
            sum(hit.keyword_score or 0 for hit in hits),
            sum(hit.similarity or 0 for hit in hits),
        ],
        "details": checksum(list(map(details_of, hits))),
    }


def details_of(hit):
    around = [[turn.id for turn in getattr(hit, side, [])] for side in ("before", "after")]
    return [hit.keyword_rank, hit.semantic_rank, hit.scope_index, hit.snippet, around]


def checksum(value):
    return zlib.crc32(json.dumps(value).encode())


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("golden")
    with word_embedder() as settings, memgrpc.open(folder, **settings) as client:
        scopes = corpus.load(client)
        found = [{"call": list(call)} | answer(client, *scopes, *call) for call in calls()]
    if os.environ.get("UPDATE_GOLDEN"):
        GOLDEN.write_text("".join(map(line_of, found)), encoding="utf-8")
    return found


def line_of(found):
    rounded = json.loads(json.dumps(found), parse_float=lambda text: float(f"{float(text):.6g}"))
    return json.dumps(rounded, ensure_ascii=False, separators=(",", ":")) + "\n"


@pytest.mark.parametrize("method", OWN_OPTIONS)
def test_rankings_are_the_golden_ones(answers, method):
    golden = map(json.loads, GOLDEN.read_text(encoding="utf-8").splitlines())
    changed = []
    for found, expected in zip(answers, golden, strict=True):
        # Sums of floats may differ in their last bits between CPUs.
        close = {
            name: pytest.approx(expected[name], rel=2e-5, abs=1e-6)
            for name in expected.keys() & {"scores", "sums"}
        }
        if found["call"][0] == method and found != expected | close:
            changed.append(f"- {line_of(expected)}+ {line_of(found)}")
    assert not changed, f"{len(changed)} changed, such as:\n{''.join(changed[:5])}"
