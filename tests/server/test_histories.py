"""The checker of histories, and its run on one node. tests/store/postgres runs it on several."""

import pytest

from tests.support import cluster
from tests.support.history import History, Read, Refusal, Span

BEFORE, ERASURE, AFTER, LAST = Span(1, 2), Span(4, 6), Span(7, 8), Span(10, 11)
ACROSS, WITHIN = Span(3, 9), Span(4.5, 5)


def faults(seen, written=None, read=LAST, token=None, refused=None, erased="u"):
    """Of a history with one erasure, one attempt to write "a", and one read."""
    history = History(
        writes={"u": {"a": written} if written else {}},
        reads=[Read("u", read, list(seen))],
        erasures={erased: [ERASURE]},
        tokens={"a": token} if token else {},
        refusals=[Refusal("u", refused, "ABORTED", "a")] if refused else [],
    )
    return [violation.split(":")[0] for violation in history.violations()]


@pytest.mark.parametrize(
    ("history", "if_seen", "if_missing"),
    [
        ({"written": BEFORE}, ["back"], []),
        ({"written": BEFORE, "read": WITHIN}, [], []),
        ({"written": BEFORE, "read": Span(2.5, 3)}, [], ["lost or stale"]),
        ({"written": BEFORE, "erased": "another"}, [], ["lost or stale"]),
        ({"written": ACROSS}, [], []),
        ({"written": WITHIN}, [], []),
        ({"written": AFTER}, [], ["lost or stale"]),
        ({"written": ACROSS, "token": BEFORE}, ["back"], []),
        ({"written": AFTER, "token": BEFORE}, ["back", "revoked"], ["lost or stale", "revoked"]),
        ({"written": AFTER, "token": WITHIN}, [], ["lost or stale"]),
        ({"refused": ACROSS}, ["back"], []),
        ({"refused": WITHIN, "read": Span(5.5, 7)}, [], []),
        ({"refused": AFTER}, ["back", "refused with no erasure"], ["refused with no erasure"]),
        ({}, ["from nowhere a"], []),
    ],
)
def test_what_an_erasure_allows_and_forbids(history, if_seen, if_missing):
    assert (faults("a", **history), faults("", **history)) == (if_seen, if_missing)


@pytest.mark.lmdb_only
def test_nothing_erased_comes_back_on_one_node_that_is_killed(tmp_path):
    found = cluster.run(tmp_path, "", kills=1, count=1, embedder="none")
    assert not found["violations"] + found["problems"] and found["erasures"] >= 5
    assert set(found["errors"]) <= {"UNAVAILABLE"}
