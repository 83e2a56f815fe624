import io
import json
import random
import tracemalloc
import zipfile
from datetime import UTC

import pytest

from memgrpc.cli.transfer import FORMATS
from memgrpc.importers import files, json_values
from memgrpc.importers.dates import Dates
from memgrpc.importers.reading import Problem
from memgrpc.importers.recognising import FORMAT_NAMED
from memgrpc.importers.sources import open_source
from tests.importers.chat_files import chatgpt, code_line, lines, result, rollout, turn, use, zipped
from tests.importers.reading import Read
from tests.support import contents

CHATS = [chatgpt("c", turn("user", "Hello"))]


def test_the_command_offers_every_format():
    assert set(FORMATS) == {*FORMAT_NAMED, "persistent-ai-memory"}


@pytest.mark.parametrize(
    ("content", "found"),
    [
        ('{"name": "app", "version": 2}', "the keys 'name', 'version'"),
        (lines({"event": "a"}, {"event": "b", "content": "junk"}, {"at": 1}), "'event', 'content'"),
        ('{"messages": [{"author": "Mira", "content": "Hi"}]}', "the keys 'messages'"),
        ("[1, 2]", r"the JSON \[1, 2\]"),
        ("Name,Phone\nMira,555", "starts with 'Name,Phone'"),
        (zipped({"a.png": "", "b.json": '{"text": "junk"}'}), "'a.png', 'b.json'"),
    ],
    ids=range(6),
)
def test_an_unknown_shape_is_refused_with_what_it_holds_and_what_is_known(tmp_path, content, found):
    with pytest.raises(ValueError, match=f"{found}.*memgrpc reads the exports of ChatGPT"):
        Read(tmp_path / "a", content)


def test_notes_are_sent_to_the_index(tmp_path):
    note = "# Notes\n\nOrder clay, and glaze\n"
    for name, content in [("a.md", note), ("a.zip", zipped({"a.md": note, "b.md": note}))]:
        with pytest.raises(ValueError, match="run `memgrpc index FOLDER`"):
            Read(tmp_path / name, content)
    assert contents(Read(tmp_path / "a.md", "text,tags\ntea,drink").values) == ["tea"]


def test_claudes_list_of_downloads_says_what_to_do(tmp_path):
    with pytest.raises(ValueError, match="download them, and import their folder"):
        Read(tmp_path / "manifest.json", '{"total_files": 1, "data_files": [{"filename": "a"}]}')


def test_a_zip_of_one_file_is_that_file(tmp_path):
    assert contents(Read(tmp_path / "a.zip", zipped({"a.csv": "text\ntea"})).values) == ["tea"]


@pytest.mark.parametrize("name", ["../a", "/etc/a", "b/../../a", "..\\a", "C:\\a"])
def test_a_zip_may_name_no_path_outside_itself(tmp_path, name):
    bad = zipped({"conversations.json": CHATS, name: ""})
    for content in (bad, zipped({"inner.zip": bad})):
        with pytest.raises(ValueError, match="names a path outside itself"):
            Read(tmp_path / "a.zip", content)


def test_zips_within_a_zip_share_its_limit(tmp_path, monkeypatch):
    inner = zipped({"conversations.json": json.dumps(CHATS).ljust(6000)})
    monkeypatch.setattr(files, "MOST_UNPACKED_BYTES", 10_000)
    assert contents(Read(tmp_path / "a.zip", zipped({"1.zip": inner})).values) == ["Hello"]
    with pytest.raises(ValueError, match=r"unpacks to 12,\d+ bytes; the limit is 10,000"):
        Read(tmp_path / "a.zip", zipped({"1.zip": inner, "2.zip": inner}))


def test_a_zip_that_cannot_be_read_says_why(tmp_path):
    whole = zipped({"conversations.json": CHATS})
    for content, cause in [
        (whole[:-30], "not a whole one"),
        (whole[:60] + bytes(20) + whole[80:], "zip is damaged"),
        (zipped({"conversations.json": CHATS}, zipfile.ZIP_BZIP2), "packed in an unusual way"),
        (zipped({"xl/workbook.xml": ""}), "save the sheet as CSV"),
        (zipped({"conversations.json": json.dumps(CHATS)[:-9]}), "json': line 1: is not JSON"),
    ]:
        with pytest.raises(ValueError, match=cause):
            Read(tmp_path / "a.zip", content)


@pytest.mark.parametrize("seed", range(20))
def test_json_is_the_same_wherever_its_blocks_end(monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(json_values, "_BLOCK", rng.randrange(80, 200))
    bits = [-1.25e-30, 10**25, True, None, '"\\ é😀' * 30, {"a": [{}], "b": "}"}, []]
    values = rng.choices(bits, k=60)
    for written in (
        json.dumps(values, indent=rng.choice([None, 1])),
        lines(*([v] for v in values)),
    ):
        found = json_values.flattened(json_values.read_json(io.StringIO(written)))
        assert [item.value for item in found] == values


def test_a_break_far_into_an_array_is_placed(monkeypatch):
    monkeypatch.setattr(json_values, "_BLOCK", 100)
    written = "[\n" + '{"a": 1},\n' * 50 + '{"a": 1}, ' * 50 + '{"a" 1}, {}]'
    *good, last = json_values.flattened(json_values.read_json(io.StringIO(written)))
    assert (len(good), good[49].place) == (100, "line 51")
    cause = "is not JSON: Expecting ':' delimiter at column 506; no more was read"
    assert last == Problem("line 52", cause)


def test_one_value_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(json_values, "MOST_CHARACTERS", 300_000)
    with pytest.raises(ValueError, match="one value has over 300,000 characters"):
        Read(tmp_path / "a", '{"text": "' + "a" * 400_000)


@pytest.mark.parametrize("form", ["chatgpt", "json", "csv"])
def test_a_large_file_is_never_held(tmp_path, form):
    words, count = "clay " * 4000, 600
    content = {
        "chatgpt": json.dumps([chatgpt(str(n), turn("user", words)) for n in range(count)]),
        "json": json.dumps([{"text": words}] * count),
        "csv": "text\n" + f"{words}\n" * count,
    }[form]
    (tmp_path / "a.zip").write_bytes(
        zipped({"conversations.json" if form != "csv" else "a": content})
    )
    with open_source(tmp_path / "a.zip", Dates(UTC)) as source:
        tracemalloc.start()
        try:
            positions = [source.position for _ in source.items()]
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert len(positions) == count and peak < len(content) / 3
    assert positions[0] < positions[count // 2] < source.position == source.size == len(content)


CLAUDE = {"uuid": "m", "sender": "human", "content": [use("t", "f"), result("t", "r")]}
FILE = {"path": "/a.md", "content": "b", "updated_at": "2025-01-01"}
SAMPLES = [
    lines(chatgpt("c", turn("assistant", "a", recipient="f"), turn("tool", "b", "f"))),
    lines({"uuid": "c", "chat_messages": [CLAUDE | {"attachments": [{"file_name": "a"}]}]}),
    lines(code_line(1, "assistant", [use("t", "f")]), code_line(2, "user", [result("t", "r")])),
    rollout(),
    lines({"uuid": "p", "name": "a", "prompt_template": "b", "docs": [{"content": "c"}]}),
    lines({"conversations_memory": "a", "project_memories": {"p": "b"}, "memory_files": [FILE]}),
    lines({"name": "a", "entityType": "b", "observations": ["c"]}),
    lines({"memory": "a", "categories": ["b"], "expiration_date": "2025-01-01"}),
    lines({"export_meta": 1, "categories": [{"id": "c"}], "memories": [{"content": "a"}]}),
    lines({"messages": [{"role": "user", "content": CLAUDE["content"]}]}),
]


def _changed(value, rng):
    """With one part, at any depth, of another type."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.15:
        return rng.choice([None, 5, True, "x", "\ud800", [], [5], [[]], {}, {"a": None}])
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = _changed(value[key], rng)
    return value


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_a_member_of_the_wrong_type_is_no_crash(tmp_path, sample):
    rng, outcomes = random.Random(sample), set()
    for _ in range(100):
        values = [json.loads(line) for line in sample.splitlines()]
        at = rng.randrange(len(values))
        values[at] = _changed(values[at], rng)
        try:
            outcomes.add(bool(Read(tmp_path / "a", lines(*values)).problems))
        except ValueError:
            outcomes.add(True)
    assert outcomes == {True, False}
