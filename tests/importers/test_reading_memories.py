import csv
import io
import json
import random
import sys

import pytest

from tests.importers.reading import Read
from tests.support import at, contents

TABLE = """content,tags,timestamp,importance,mood
"Café, not tea","food,drink",2024-03-15T00:00:00Z,7,007
Lives in Évora,,2024-04-01T00:00:00Z,,
"""
SAVED = {
    "mark": TABLE.encode("utf-8-sig"),
    "utf-16": TABLE.replace("\n", "\r\n").encode("utf-16"),
    "windows": TABLE.encode("cp1252"),
    "title": "Notes,,,,\n\n" + TABLE.replace("\n", "\n,,,,\n"),
    "fenced": f"```csv\n{TABLE}```\n",
    "joined": TABLE.replace("\nLives", "\ncontent,tags,timestamp,importance,mood\nLives"),
    "spreadsheet": "sep=;\n Text ;TAGS;Created At;Importance;Mood;\n"
    "Café, not tea;food, drink;15.03.2024;7,0;007;\nLives in Évora;;01.04.2024\n",
    "pandas": "mood\tmemory\ttags\tdate\timportance\n"
    "007\tCafé, not tea\t['food', 'drink']\t3/15/2024\t7.0\n\tLives in Évora\t[]\t4/1/2024\t\n",
    "json": '{"memories": [{"memory": "Café, not tea", "tags": ["food", "drink"], "importance": 7,'
    '"createdAt": 1710460800, "metadata": {"mood": "007"}}, {"text": "Lives in Évora", '
    '"tags": null, "date": "1 April 2024"}]}',
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_same_records(tmp_path, form):
    clean, saved = Read(tmp_path / "a", TABLE), Read(tmp_path / "b", SAVED[form])
    assert saved.records == clean.records and not saved.problems
    first = saved.values[0]
    assert (first.content, first.tags, first.importance) == ("Café, not tea", ["food", "drink"], 7)
    assert (first.event_time, first.metadata) == (at(2024, 3, 15), {"mood": "007"})


def test_ids_are_the_same_in_every_release(tmp_path):
    assert [v.id for v in Read(tmp_path / "a", "text\ntea\ntea").values] == [
        "22cb7283-ab2a-514a-b7cc-375c1a9e4772",
        "380ab1d7-e6d0-5682-b6c2-e68941aa3f20",
    ]


def test_one_column_may_hold_commas(tmp_path):
    read = Read(tmp_path / "a.csv", "content\ntea\nnote, to self\ncake\n")
    assert contents(read.values) == ["tea", "note, to self", "cake"]


def test_a_title_and_a_short_row_are_mentioned(tmp_path):
    notes = Read(tmp_path / "a.csv", "My list\ntext,tags\ntea,\nEnd of list").notes
    assert "line 1, above the header" in notes and "first on line 4" in notes


def test_engrams_folder(tmp_path):
    line = {"id": "m_20260101120000_ab12", "timestamp": "2026-01-01T12:00:00+00:00"}
    line |= {"category": "decision", "content": "MIT", "tags": ["a"], "source": "conversation"}
    (tmp_path / ".aiengram_memory.jsonl").write_text(json.dumps(line))
    read = Read(tmp_path)
    (memory,) = read.values
    assert (read.source.format, memory.id, memory.source) == ("engram", line["id"], "conversation")
    assert (memory.category, memory.event_time) == ("decision", at(2026, 1, 1, 12))


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ('text,n\n"two\nlines",1\na,b,c', "line 4: has 3 cells"),
        ('text,n\nok,1\n"open,2\nnext,3', "line 3: has a quote that is neither closed nor doubled"),
        ("text,notes\nok,\n,a remark", "line 3: has no text"),
        ("text,importance\nok,1\nx,0.8", "line 3: importance '0.8'"),
        ("text,metadata\nok,\nx,[1]", "line 3: metadata '[1]' is not a JSON object"),
        ('{"text": "a\n\n{"text": "ok"}', "line 1: is not JSON"),
        ('[\n{"text": "{ok", "n": {}},\n{"text": "a",\n"text": "b"}]', "line 3: 'text' is given"),
        ('["ok", 5]', "line 1, item 2: 5 is not an object"),
        ('{"text": "ok"}\n{"text": "a", "n": 1, "metadata": {"n": 2}}', "line 2: 'n' has one"),
        ('{"text": "ok"}\n' + "[" * 5000, "line 2: is nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_problem_names_its_line_and_spoils_no_other(tmp_path, content, problem):
    read = Read(tmp_path / "a", content)
    assert len(read.values) == len(read.problems) == 1 and read.problems[0].startswith(problem)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "nothing to import"),
        ("a,b\n1,2", "no header names a column of text"),
        ("a,b\n1,note\n2,task", "no header names a column of text"),
        ("text,Text\n1,2", "there twice"),
        (b"PK\x03\x04", "save the sheet as CSV"),
        ('{"memgrpc_export": 2}', "upgrade memgrpc"),
    ],
)
def test_an_unusable_file_is_refused_whole(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        Read(tmp_path / "a", content)


@pytest.mark.parametrize("seed", range(40))
def test_any_rows_come_back_however_they_are_saved(tmp_path, seed):
    rng = random.Random(seed)
    bits = [*",;\t|\"'{}[]\\\n é€", "007", "text", "null", "\u2028"]

    def text():
        return f"<{''.join(rng.choices(bits, k=rng.randrange(6)))}>"

    rows = [{"content": text(), "extra": text()} for _ in range(rng.randint(1, 40))]
    rows += rng.choices(rows, k=3)
    table = io.StringIO()
    writer = csv.DictWriter(table, rng.sample(list(rows[0]), 2), delimiter=rng.choice(",;\t|"))
    writer.writeheader()
    writer.writerows(rows)
    lines = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    results = [
        Read(tmp_path / "a", form.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-32"])))
        for form in (table.getvalue(), lines, json.dumps(rows, indent=rng.choice([None, 2])))
    ]
    assert [{"content": v.content, **v.metadata} for v in results[0].values] == rows
    assert len({value.id for value in results[0].values}) == len(rows)
    assert results[0].records == results[1].records == results[2].records


CALL = {"id": "1", "function": {"name": "f", "arguments": "{}"}}
CHAT = [{"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "content": [{"text": "a"}]}]
EXPORT = '{"memgrpc_export": 1}\n{"memory": {"id": "a", "tags": ["b"]}}\n{"record_count": 1}'


@pytest.mark.parametrize(
    "sample", [TABLE, SAVED["json"], json.dumps({"id": 1, "messages": CHAT}), EXPORT], ids=len
)
def test_a_damaged_file_gives_records_or_problems_and_no_crash(tmp_path, sample):
    rng, outcomes = random.Random(sample), set()
    bits = [*'{}[]",:\n\\\0', "null", "1e999", "true", "\\ud800", '"x"', "[]", "{}", ""]
    for _ in range(500):
        start = rng.randrange(len(sample))
        damaged = sample[:start] + rng.choice(bits) + sample[start + rng.randrange(9) :]
        try:
            read = Read(tmp_path / "a", damaged)
        except ValueError:
            continue
        assert all(problem.startswith("line ") for problem in read.problems)
        assert read.records or read.problems
        outcomes.add(bool(read.problems))
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    "row",
    [
        "same,01/02/2024",
        '{"text": "same"}',
        '{"text": broken}\n{"text": "a"}',
        '{"role": "user", "text": 1}',
    ],
)
def test_ten_times_the_rows_take_ten_times_the_calls(tmp_path, row):
    def calls(count):
        events = []
        sys.setprofile(lambda *event: events.append(None))
        try:
            Read(tmp_path / "a", "text,date\n" * (row[0] != "{") + f"{row}\n" * count)
        finally:
            sys.setprofile(None)
        return len(events)

    assert calls(1000) < 11 * calls(100)
