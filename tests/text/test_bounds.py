"""What keeps work and replies in bounds changes no ordinary result, and names its limit."""

import random
import re
import unicodedata
from datetime import UTC

import pytest
from pathspec import GitIgnoreSpec

import memgrpc
from memgrpc.errors import FailedPrecondition, InvalidArgument
from memgrpc.memobase_config import load_mapping
from memgrpc.services.workspace.documents import parse_document
from memgrpc.text import scanning
from memgrpc.text.globs import glob_pattern
from memgrpc.text.memos import Memos, memo_of
from memgrpc.v1.memory_pb2 import SearchMemoriesRequest
from memgrpc.v1.profile_pb2 import UpdateEventRequest
from memgrpc.v1.recall_pb2 import FindThemesRequest


@pytest.fixture
def local(tmp_path):
    with memgrpc.open(
        tmp_path, embedder="none", max_message_bytes=200_000, max_file_bytes=1000
    ) as client:
        yield client


def test_pieces_give_what_the_whole_would(monkeypatch):
    monkeypatch.setattr(scanning, "PIECE", 20)
    rng, pattern = random.Random(1), re.compile(r"\bab+\b|b$")
    for _ in range(200):
        text = "".join(rng.choices("abb ", k=rng.randrange(1500)))
        spans = [found.span() for found in scanning.short_matches(pattern, text)]
        assert spans == [found.span() for found in pattern.finditer(text)]
        assert "".join(scanning.pieces(text)) == text


def test_every_character_that_is_sorted_counts_as_a_mark():
    for character in map(chr, range(0x80, 0x1F000)):
        if unicodedata.combining(unicodedata.normalize("NFKD", character)[0]):
            assert scanning._MANY_MARKS.match(character * 30), ascii(character)


def test_globs_match_as_pathspec_has_them():
    rng, matched = random.Random(2), 0
    for _ in range(400):
        names = ("".join(rng.choices(["a", "b", "*", "?", "[a-b]", "[!a]"], k=3)) for _ in "12")
        glob = rng.choice(["{}", "/{}", "{}/{}", "**/{}/{}", "{}/**/{}"]).format(*names)
        if "**" in glob.replace("**/", "") or re.search(r"[^/]\*\*", glob):
            continue
        theirs = GitIgnoreSpec.from_lines([glob.replace("[!a]", "[b]")]).patterns[0].regex
        for _ in range(10):
            steps = rng.randint(1, 3)
            path = "/".join("".join(rng.choices("ab", k=rng.randint(2, 4))) for _ in range(steps))
            found = theirs.search(path)
            if not found or found.lastindex is None:  # and not by way of a parent folder
                assert bool(glob_pattern(glob).fullmatch(f"{path}/")) == bool(found), (glob, path)
                matched += bool(found)
    assert matched > 100


@pytest.mark.parametrize(
    ("body", "cause"),
    [("# a\n" * 5000, "headings"), ("\n" * 600_000, "lines"), (">" * 600_000, "marks")],
    ids=["headings", "lines", "marks"],
)
def test_an_intricate_note_is_cut_by_size_and_loses_nothing(body, cause):
    text = f"---\ntags: [tea]\n---\nfirst\n{body}\nlast"
    document = parse_document("note.md", text, UTC)
    assert cause in document.front.warning and document.front.tags == ["tea"]
    assert len(document.passages) <= 2 + len(text) / 500
    assert "".join("".join(p.text for p in document.passages).split()) == "".join(text.split())
    assert document.passages[-1].end_line == text.count("\n") + 1


def test_aliases_in_front_matter_are_not_multiplied():
    lines = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(20))
    note = f"---\na0: &a0 [x]\ntags: *a0\n{lines}? *a20\n: [1]\n---\nx"
    front = parse_document("note.md", note, UTC).front
    assert front.tags == ["x"] and "Node" not in front.metadata_json
    note = "---\na: &a x\n" + "b: *a\n" * 51 + "---\nx"
    assert "more than 50 aliases" in parse_document("note.md", note, UTC).front.warning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: " + "[" * 600 + "]" * 600, "500 levels"),
        ("- " * 30_000, "500 levels"),
        ("a: !!bool x", "type"),
    ],
    ids=["brackets", "dashes", "tag"],
)
def test_bad_yaml_is_refused_by_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        load_mapping(text)


def test_a_list_of_any_kind_has_a_limit(local):
    scope = {"user_id": "ana", "model_id": "m"}
    query = {"text": "tea", "disabled_signals": [1] * 1001}
    with pytest.raises(InvalidArgument, match="disabled_signals has 1,001 items"):
        local.call(SearchMemoriesRequest(scope=scope, query=query))
    with pytest.raises(InvalidArgument, match=r"update_mask\.paths has 70,000 items"):
        local.call(UpdateEventRequest(scope=scope, update_mask={"paths": [""] * 70_000}))


def test_a_reply_that_is_not_paged_has_a_limit(local):
    ana = local.scope("ana", "m")
    for n in range(5):
        ana.remember(f"tea {n} " * 10_000, vector=[1, n])
    with pytest.raises(FailedPrecondition, match="max_message_bytes"):
        local.call(
            FindThemesRequest(scope={"user_id": "ana", "model_id": "m"}, count=1, central_count=5)
        )
    for n in range(40):
        ana.remember("tea", tags=[f"{n} {tag:0120}" for tag in range(64)])
    with pytest.raises(FailedPrecondition, match="max_message_bytes"):
        ana.stats()


def test_a_template_pays_for_each_time_that_it_shows_a_section(local):
    ana = local.scope("ana", "m")
    ana.remember_many({"content": f"tea number {n}"} for n in range(50))
    context = ana.context("tea", template="{event_section}" * 10, max_tokens=600)
    assert 0 < context.token_count <= 600


def test_the_words_of_one_scope_speed_up_no_other(tmp_path, monkeypatch):
    stemmed = []
    monkeypatch.setattr("memgrpc.text.rules._stemmer", lambda language: stemmed.append)

    def work_of(user):
        stemmed.clear()
        local.scope(user, "m").remember("a wallaby")
        assert local.scope(user, "m").search("wallaby wombat")
        return sorted(stemmed)

    with memgrpc.open(tmp_path, embedder="none") as local:
        first = work_of("ana")
        assert "wallaby" in first and work_of("bo") == first
        assert len(work_of("ana")) < len(first)


def test_memos_are_bounded_and_can_be_forgotten(monkeypatch):
    monkeypatch.setattr("memgrpc.text.memos.MOST_ENTRIES", 100)
    memos = Memos()
    for owner in range(50):
        with memos.owned_by(owner):
            assert memo_of(str.upper)["tea"] == "TEA"
        assert memos.entry_count <= 100
    memos.forget()
    with memos.owned_by(49):
        assert not memo_of(str.upper)
