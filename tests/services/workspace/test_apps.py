"""Notes as Obsidian, Logseq and Notion write them."""

import base64
import json
import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from memgrpc import times
from memgrpc.services.workspace.documents import parse_document
from tests.support import at

ID = "9f2c41d07be84a5c8d3e6f1a2b4c5d6e"


def parse(text, path="n.md", zone=UTC):
    return parse_document(path, text, zone, is_pushed=False)


def dated(text, path="n.md", zone=UTC):
    moment = parse(text, path, zone).front.time
    return moment and times.to_datetime(moment)


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#first then #a/b, #y1984 and #日本語。#x", ["first", "a/b", "y1984", "日本語"]),
        ("---\ntags: [own]\nx: a #comment\n---\n- [ ] pay #bills #own", ["own", "bills"]),
        ("- #[[deep work]]\n> #quoted", ["deep work", "quoted"]),
        ("# Day\n\t- under a heading #logseq", ["logseq"]),
        ("- ```c\n  #include\n  ```\n- #after\n\n      #indented\n- #last", ["after", "last"]),
        ("#1984, #12-14, C# and a#b, \\#escaped, # alone, #-", []),
        ("# Title #no\n- ## Inner #no", []),
        ("`a #no` and ``b ` #no``\n\n~~~\n#no\n~~~\n\n    #no", []),
        ("https://example.com/#no [a](#no) [[Note #no]]", []),
        ('<b style="color: #fff">x</b> <!-- #no -->\n<style>\na { color: #fff }\n</style>', []),
        ("A stray ` hides #nothing", ["nothing"]),
    ],
)
def test_inline_tags(text, tags):
    assert parse(text).front.tags == tags


@pytest.mark.parametrize(
    "top",
    [
        "---\naliases: [PG, the database]\n---",
        "---\nAliases:\n  - PG\n  - the database\n---",
        "---\nalias: PG, the database\n---",
        "alias:: PG, [[the database]]",
        "alias::\xa0PG,\xa0the\xa0database",
    ],
)
def test_aliases(top):
    assert parse(f"{top}\nStores rows.").front.aliases == ["PG", "the database"]


@pytest.mark.parametrize("form", ["![map]({})", '<img src="{}">', "[image1]: <{}>"])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
def test_an_embedded_image_is_left_out_and_lines_keep_their_numbers(form, encode):
    image = encode(random.Random(0).randbytes(57 * 999)).decode().rstrip()
    text = f"# Garden\n\n{form.format('data:image/png;base64,' + image)}\n\n## Pond\nFrogs"
    *first, last = parse(text).passages
    assert sum(len(passage.text.split()) for passage in first) <= 5
    assert (last.text, last.end_line) == ("## Pond\nFrogs", text.count("\n") + 1)


def test_a_packed_drawing_is_left_out():
    packed = "N4KAkARALgngDgUwgLgAQQQDwMYEMA2AlgCYBOuA7hADTgQBuCpAzoQPYB2KqATL\n\n" * 99
    *_, last = passages = parse(f"A kiln\n```compressed-json\n{packed}```\n# End").passages
    assert ([each.text for each in passages], last.start_line) == (["A kiln", "# End"], 202)


def test_a_logseq_page():
    text = (
        "title:: Sourdough\ntags:: baking, slow food, [[a, b]] #c\nRating:: 8\nempty::\n"
        "date:: [[Mar 9th, 2025]]\n\n- Feed it\n  type:: of a block"
    )
    note = parse(text, "pages/bread.md")
    assert (note.title, note.front.tags) == ("Sourdough", ["baking", "slow food", "a, b", "c"])
    metadata = json.loads(note.front.metadata_json)
    assert metadata["rating"] == 8 and not {"empty", "type"} & metadata.keys()
    assert dated(text) == at(2025, 3, 9)
    assert parse("- x", "pages/Food___Why rye%3F.md").title == "Food/Why rye?"
    assert not parse("std::vector is fast").front.metadata_json


def test_a_notion_page():
    text = "# Visa\n\nStatus: In progress\nTags: admin, long trips\nTitle: Dr\nFee: 80\n\nWhy: work"
    note = parse(text, f"Tasks/Visa {ID}.md")
    assert (note.title, note.front.tags) == ("Visa", ["admin", "long trips"])
    assert json.loads(note.front.metadata_json) == {
        "Status": "In progress",
        "Tags": ["admin", "long trips"],
        "Fee": 80,
    }
    assert parse("No heading", f"Visa {ID}.md").title == "Visa"
    assert not parse(text, "Visa.md").front.metadata_json


@pytest.mark.parametrize(
    ("line", "moment"),
    [
        ("Created: May 3, 2024 2:49 PM", "2024-05-03T14:49+09:00"),
        ("Created time: May 3, 2024 12:05 AM", "2024-05-03T00:05+09:00"),
        ("Date: May 3, 2024 9:00 AM (GMT-3) → 10:00 AM", "2024-05-03T09:00-03:00"),
        ("Date: May 3, 2024 → May 7, 2024", "2024-05-03T00:00+09:00"),
        ("Last edited time: 2024/05/03 17:30", "2024-05-03T17:30+09:00"),
        ("Created: 2024年5月3日 17:30", "2024-05-03T17:30+09:00"),
    ],
)
def test_notions_dates(line, moment):
    found = dated(f"# Visa\n\n{line}", f"Visa {ID}.md", ZoneInfo("Asia/Tokyo"))
    assert found == datetime.fromisoformat(moment)


@pytest.mark.parametrize(
    "path",
    [
        *["2023-11-25.md", "journals/2023_11_25.md", "2023.11.25.txt", "2023-11-25-a-post.md"],
        *["Standup_2023-11-25.md", "20231125.md", "202311250930 Idea.md", "2023/11/25.md"],
        *["25-11-2023.md", "November 25, 2023.md", "2023年11月25日.md", f"Nov 25th, 2023 {ID}.md"],
    ],
)
def test_a_date_in_a_name(path):
    assert dated("x", path) == at(2023, 11, 25)


@pytest.mark.parametrize(
    "path",
    ["Budget 2023.md", "2023-11.md", "2023-13-45.md", "Order 2023112.md", "today.md", "May 5.md"],
)
def test_other_numbers_in_a_name_are_no_date(path):
    assert dated("x", path) is None and not parse("x", path).front.warning


def test_which_date_wins():
    assert dated("---\ndate: 2020-01-01\n---", "2023-11-25.md") == at(2020, 1, 1)
    assert dated("---\nupdated: 2024-01-01\n---", "2023-11-25.md") == at(2023, 11, 25)
    front = parse("x", "03-04-2023.md").front
    assert front.time is None and "2023-03-04" in front.warning and "2023-04-03" in front.warning


def test_restructured_text_is_split_at_its_headings():
    text = (
        "=======\n Guide\n=======\n\nIntro #no\n\nInstall\n=======\nRun it::\n\n    Not\n    ---\n"
        "\n----\n\nOn Linux\n~~~~~~~~\n\nUse apt.\n\nUse\n===\n\nCall it."
    )
    note = parse(text, "guide.rst")
    assert (note.title, note.front.tags) == ("Guide", [])
    assert [(passage.headings, passage.start_line) for passage in note.passages] == [
        (["Guide"], 1),
        (["Guide", "Install"], 7),
        (["Guide", "Install", "On Linux"], 16),
        (["Guide", "Use"], 21),
    ]


def test_other_files_are_plain_text_unless_they_were_pushed():
    assert parse("# A comment", "run.sh").title == "run"
    assert parse_document("page.v2", "# A title", UTC, is_pushed=True).title == "A title"


def test_a_note_with_too_many_links_says_so():
    note = parse("[[a]] " * 10_001)
    assert len(note.links) == 10_000 and "first 10,000 links" in note.front.warning
