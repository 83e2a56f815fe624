import json
import random
from datetime import UTC

import pytest

from memgrpc import times
from memgrpc.services.workspace.documents import parse_document
from tests.support import at

NOTE = """\
---
title: Trip plan
tags: [travel, "#2025"]
date: 2025-03-09
draft: true
---
Intro.

# The *big* `trip`
## Food

Try sardines.

```sh
# not a heading
```
> # nor this

Trains &amp; buses
------
Book early.
## Nothing yet
"""


def parse(text, path="n.md"):
    return parse_document(path, text, UTC)


def test_a_note_is_split_at_its_real_headings():
    note = parse(NOTE)
    assert [(p.headings, p.start_line, p.end_line) for p in note.passages] == [
        ([], 7, 7),
        (["The big trip", "Food"], 10, 17),
        (["The big trip", "Trains & buses"], 19, 21),
        (["The big trip", "Nothing yet"], 22, 22),
    ]
    assert (note.title, note.front.tags) == ("Trip plan", ["travel", "2025"])
    assert json.loads(note.front.metadata_json)["draft"] is True


@pytest.mark.parametrize(
    ("text", "path", "title"),
    [
        ("## Sub\n# Main", "n.md", "Main"),
        ("#\xa0Main", "n.md", "Main"),
        ("", "notes/My Day.MD", "My Day"),
        ("# not markdown", "plain.txt", "plain"),
        ("---\nTitle: 1.10\n---\n", "n.md", "1.10"),
        ('+++\ntitle = "Hugo"\n+++\n', "n.md", "Hugo"),
        ("---\nJust prose\n---\n", "n.md", "n"),
    ],
)
def test_titles(text, path, title):
    note = parse(text, path)
    assert note.title == title and note.passages and not note.front.warning


@pytest.mark.parametrize("tags", ["tags: a, b", "tags: a b", "Tags:\n  - a\n  - b", "tag: #a #b"])
def test_tags_as_people_write_them(tags):
    assert parse(f"---\n{tags}\n---\n").front.tags == ["a", "b"]


@pytest.mark.parametrize(
    "value",
    [
        "2025-03-09",
        "'2025-03-09T01:00+01:00'",
        "March 9, 2025",
        "9.3.2025",
        "2025/03/09",
        "1741478400000",
    ],
)
def test_dates_as_people_write_them(value):
    assert times.to_datetime(parse(f"---\ncreated: {value}\n---\n").front.time) == at(2025, 3, 9)


def test_an_ambiguous_date_is_not_guessed():
    front = parse("---\ndate: 01/02/2024\n---\n").front
    assert front.time is None and "01/02/2024" in front.warning


def test_yaml_aliases_are_not_expanded():
    levels = "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
    assert len(parse(f"---\na0: &a0 [x]\n{levels}---\nbody").front.metadata_json) < 1000


@pytest.mark.parametrize("seed", range(30))
def test_every_word_is_in_one_passage_at_the_lines_it_gives(seed):
    rng = random.Random(seed)
    starts = ["", "", "", "# ", "### ", "- ", "> ", "    ", "```", "===", "<div>", "1. "]
    lines = [
        rng.choice(starts) + " ".join(f"w{n}x{m}" for m in range(rng.choice([0, 0, 2, 30, 900])))
        for n in range(60)
    ]
    passages = parse("\n".join(lines)).passages
    for passage in passages:
        assert passage.text in "\n".join(lines[passage.start_line - 1 : passage.end_line])
        assert len(passage.text) <= 2000
    found = [word for passage in passages for word in passage.text.split() if word[0] == "w"]
    assert len(found) == len(set(found))
    body = [line for line in lines if not line.startswith("#")]
    assert {word for line in body for word in line.split() if word[0] == "w"} <= set(found)


def test_a_description_is_searchable_and_an_unclosed_block_is_named():
    assert parse("---\ndescription: Narwhals\n---\nbody").passages[0].text == "Narwhals"
    assert "never closed" in parse("---\ntitle: x\nbody").front.warning
