"""The compiled search must rank generated records as its slow twin does, with every kernel."""

import random
from datetime import timedelta
from functools import partial

import numpy as np
import pytest

import memgrpc
from memgrpc.models.related_words import RELATED_TERM
from memgrpc.models.remote_encoder import RemoteEncoder
from memgrpc.search import SIGNAL_NAMES, indexes, rankers
from memgrpc.search._ranking import Search, passing
from memgrpc.search._scan import available_kernels
from memgrpc.settings import Settings
from memgrpc.text._words import keys_of
from tests.reference.ranking import ranking as twin
from tests.reference.ranking.rankers import Rankers
from tests.reference.ranking.selection import Selection
from tests.support import at, eventually
from tests.support.word_embedder import word_embedder

NOW = at(2025, 6, 18, 15)
WORDS = [f"{a}{b}" for a in ("bal", "cor", "dim", "fen", "gur") for b in ("ak", "ot", "um", "ip")]
CUES = ["I", "now", "yesterday", "on 12 June", "last week", "42", "Priya", "moved"]
ASKS = ["when", "how many", "what did you say of", "did Priya", "and it", "Tomas", "before"]
ASKS += ["yesterday", "on 12 June", "in the last 30 hours", "in May 2025", '"balak corot" and']
OPTIONS = [
    *[{}] * 4,
    {"mode": "keyword"},
    {"mode": "semantic"},
    {"limit": 1},
    {"limit": 150},
    {"disabled_signals": "all", "rrf_k": 60},
    {"keyword_weight": 0},
    {"semantic_weight": 0},
    {"keyword_weight": 0.5, "semantic_weight": 3},
    {"min_similarity": 0.2},
    {"since": NOW - timedelta(days=20)},
    {"history": ["balak dimum fenip", "gurot corak"]},
    *({"disabled_signals": name} for name in SIGNAL_NAMES),
]


def sentence(rng):
    words = rng.choices(WORDS, range(len(WORDS), 0, -1), k=rng.randint(1, 12))
    return " ".join([*words, *rng.sample(CUES, rng.randint(0, 2))]) + rng.choice(["", ".", "?"])


def moment(rng):
    return NOW - timedelta(hours=rng.randrange(1500))


def fill(scope, rng):
    """With ties of time, texts of several passages, and records that are gone."""
    texts = [sentence(rng) for _ in range(130)]
    texts += [". ".join(sentence(rng) for _ in range(80)) for _ in range(2)]
    memories = scope.remember_many({"content": text, "event_time": moment(rng)} for text in texts)
    for memory in rng.sample(memories, 10):
        scope.forget(memory.id)
    for chat in range(8):
        start, voices = moment(rng), [("user", "Priya"), ("user", "Tomas"), ("assistant", None)]
        turns = [
            {"role": role, "speaker": speaker, "content": sentence(rng), "event_time": start}
            for role, speaker in rng.choices(voices, k=rng.randint(1, 40))
        ]
        scope.add_messages(f"chat-{chat}", turns)


def related_to(word):
    rng = random.Random(word)
    keys = np.frombuffer(keys_of(rng.choices([*WORDS, "absent"], k=rng.randrange(4))), np.uint64)
    return np.array([(key, rng.uniform(0.4, 1)) for key in keys], RELATED_TERM).tobytes()


def figures(ranked):
    known = ("score", "keyword_rank", "keyword_score", "semantic_rank", "similarity")
    parts = {name: ranked.signals.get(name, 0) for name in [*SIGNAL_NAMES, "rrf", "kind"]}
    return {name: getattr(ranked, name) or 0 for name in known} | parts


@pytest.mark.parametrize("has_helper", [False, True])
@pytest.mark.parametrize("kernel", range(len(available_kernels())), ids=available_kernels())
def test_the_compiled_search_equals_its_twin(tmp_path, monkeypatch, kernel, has_helper):
    rng, rank, pairs = random.Random(2 * kernel + has_helper), indexes.rank, []

    def both(own_rankers, selection, plan):
        masks = [passing(table) for table in selection.tables]
        joint = Selection(selection.views, masks, selection.grouped)
        slow = twin.rank(Rankers(Settings(), own_rankers.analyzer, joint), joint, plan)
        fast = rank(own_rankers, selection, plan)
        expected = [(joint.locate(one.row), figures(one)) for one in slow]
        pairs.append(([((one.source, one.row), figures(one)) for one in fast], expected))
        return fast

    monkeypatch.setattr(RemoteEncoder, "related_terms", lambda _, words: [*map(related_to, words)])
    monkeypatch.setattr(indexes, "rank", both)
    monkeypatch.setattr(rankers, "Search", lambda tables, **_: Search(tables, kernel, has_helper))
    with word_embedder() as settings, memgrpc.open(tmp_path, **settings) as client:
        ana, team = client.scope("ana", "m"), client.scope("team", "m")
        fill(ana, rng)
        fill(team, rng)
        client.add_workspace(name="notes")
        notes = ("\n".join(f"# {n}\n{sentence(rng)}" for n in range(4)) for _ in range(30))
        client.push_files("notes", {f"{n}.md": text for n, text in enumerate(notes)})
        eventually(lambda: not client.health().embedder.pending_count)
        methods = [ana.search, ana.search_messages, partial(client.search_files, "notes")]
        methods.append(partial(ana.recall, further_scopes=[team], workspaces="notes"))
        for options in OPTIONS:
            for method in methods:
                query = " ".join([*rng.sample(ASKS, rng.randint(0, 2)), *rng.sample(WORDS, 3)])
                method(query, reference_time=NOW, **options)
                found, expected = pairs[-1]
                wanted = [(row, pytest.approx(own, abs=1e-4)) for row, own in expected]
                assert found == wanted, (query, options, method)
    assert sum(bool(found) for found, _ in pairs) > 0.9 * len(OPTIONS) * len(methods)
