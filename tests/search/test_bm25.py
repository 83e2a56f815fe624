import math
import random

import pytest

import memgrpc
from memgrpc.search._bm25 import Postings
from memgrpc.text._words import keys_of

WORDS = [f"w{n}" for n in range(40)]


def plain_bm25(documents, query, k1, b):
    average = sum(map(len, documents.values())) / len(documents)
    scores = {}
    for term in set(query):
        holders = [name for name, words in documents.items() if term in words]
        idf = math.log(1 + (len(documents) - len(holders) + 0.5) / (len(holders) + 0.5))
        for name in holders:
            count, length = documents[name].count(term), len(documents[name])
            saturated = count * (k1 + 1) / (count + k1 * (1 - b + b * length / average))
            scores[name] = scores.get(name, 0) + idf * saturated
    return scores


@pytest.mark.parametrize(
    "given", [{}, {"bm25_k1": 0.9, "bm25_b": 0.4}, {"bm25_k1": 0, "bm25_b": 1}]
)
def test_scores_equal_a_plain_twin_through_appends_and_deletes(tmp_path, given):
    rng, documents = random.Random(1), {}
    with memgrpc.open(tmp_path, embedder="none", **given) as client:
        ana = client.scope("ana", "m")
        for step in range(150):
            words = rng.choices(WORDS, range(40, 0, -1), k=rng.randint(1, 30))
            documents[ana.remember(" ".join(words)).id] = words
            if step % 3 == 2:
                gone = rng.choice(list(documents))
                ana.forget(gone)
                del documents[gone]
            query = rng.choices(WORDS, k=3)
            hits = ana.search(" ".join(query), 1000, mode="keyword")
            expected = plain_bm25(
                documents, query, given.get("bm25_k1", 1.5), given.get("bm25_b", 0.75)
            )
            assert {hit.id: hit.score for hit in hits} == pytest.approx(expected, rel=1e-5)


def test_terms_whose_bytes_in_memory_are_equal_stay_apart():
    postings = Postings()
    postings.add(0, keys_of(["ab"]))
    assert (postings.frequency("ab"), postings.frequency("\u6261")) == (1, 0)
