"""The default model and ranking must go on finding the evidence for the corpus's questions."""

from statistics import mean

import pytest

import memgrpc
from tests.search import corpus

DEPTH = 5
ALL = "all questions"
# Each is a little under the measured figure beside it, since the int8 model's vectors differ
# between CPUs. Raise them when ranking improves.
FLOORS = {
    "paraphrased fact": 0.63,  # 0.670
    "changed fact": 0.93,  # 0.978
    "exact term": 0.96,  # 1.000
    "said in a conversation": 0.50,  # 0.558
    "answer to a question": 0.64,  # 0.692
    "dated": 0.86,  # 0.927
    "tool call": 0.84,  # 0.900
    "note": 0.82,  # 0.886
    ALL: 0.76,  # 0.782
}


@pytest.fixture(scope="module")
def measure(tmp_path_factory):
    with memgrpc.open(tmp_path_factory.mktemp("recall")) as client:
        maya, _ = corpus.load(client)

        def found(method, query, options):
            options = {"limit": DEPTH, "reference_time": corpus.NOW} | options
            if method == "search_files":
                return [hit.path for hit in client.search_files(corpus.WORKSPACE, query, **options)]
            return [hit.id for hit in getattr(maya, method)(query, **options)]

        def by_kind(**options):
            recalls = {
                kind: [recall(found(method, query, options), ids) for query, ids in asked.items()]
                for kind, (method, asked) in corpus.QUESTIONS.items()
            }
            recalls[ALL] = [value for values in recalls.values() for value in values]
            return {kind: round(mean(values), 3) for kind, values in recalls.items()}

        yield by_kind


def recall(found, evidence):
    """The mean of recall@1 to recall@5, so that a fall from first place counts too."""
    wanted = set(evidence.split(", "))
    return mean(len(wanted.intersection(found[:k])) / len(wanted) for k in range(1, DEPTH + 1))


def too_low(recalls):
    return {kind: value for kind, value in recalls.items() if value < FLOORS[kind]}


def test_recall_stays_above_the_floors(measure):
    assert too_low(measure()) == {}


@pytest.mark.parametrize(
    ("worse", "kind"),
    [
        ({"disabled_signals": "all"}, ALL),
        ({"disabled_signals": "neighbours"}, "answer to a question"),
        ({"disabled_signals": "speaker"}, "answer to a question"),
        ({"disabled_signals": "time"}, "dated"),
        ({"disabled_signals": "recency"}, "changed fact"),
        ({"semantic_weight": 0}, "paraphrased fact"),
        ({"keyword_weight": 0}, "answer to a question"),
    ],
    ids=str,
)
def test_a_worse_ranking_falls_below_them(measure, worse, kind):
    assert kind in too_low(measure(**worse))
