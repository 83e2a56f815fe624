import random

import numpy as np
import pytest

from tests.support import contents

EXACT = "Seen at dusk beyond the old mill: a RED\n\x1b[1mfox\x1b[0m, running"
TEXTS = [
    EXACT,
    "The fox is red",
    "Red foxes",
    "Fox cars",
    "Start it with java -jar",
    "Java in a jar",
]
each_mode = pytest.mark.parametrize("mode", ["keyword", "semantic", "hybrid"])


@pytest.fixture(scope="module")
def stored(local):
    scope = local.scope("operators", "m")
    scope.remember_many({"content": text} for text in TEXTS)
    return scope


@each_mode
def test_a_phrase_is_required(stored, mode):
    hits = stored.search('"red fox"', mode=mode)
    assert contents(hits) == [EXACT] and not hits.warnings


@each_mode
def test_a_phrase_that_no_record_holds_is_searched_as_words(stored, mode):
    hits = stored.search('"fox red"', mode=mode)
    assert set(TEXTS[:3]) <= set(contents(hits)) and "any order" in hits.warnings[0]


@each_mode
@pytest.mark.parametrize(
    ("query", "kept", "gone"),
    [
        ("fox -car", TEXTS[:3], ["Fox cars"]),
        ('fox -"red fox"', TEXTS[1:4], [EXACT]),
        ("java -jar", ["Start it with java -jar"], ["Java in a jar"]),
    ],
)
def test_what_is_excluded_is_left_out(stored, mode, query, kept, gone):
    assert set(contents(stored.search(query, mode=mode))) & {*kept, *gone} == set(kept)


def test_a_phrase_of_function_words_is_found_beside_other_words(stored):
    assert contents(stored.search('"in a" teapot', mode="keyword")) == ["Java in a jar"]


def test_a_sentence_favours_what_it_quotes_and_keeps_the_rest(stored):
    first, *rest = contents(stored.search('where was the "red fox"?', mode="keyword"))
    assert first == EXACT and set(rest) == set(TEXTS[1:4])


def test_records_that_are_too_unlike_the_query_cost_no_other_its_phrase(local):
    scope, (near, far) = local.scope("operators", "unlike"), np.eye(2, 384)
    scope.remember_many({"content": "Fox red", "vector": far} for _ in range(120))
    scope.remember_many({"content": text, "vector": near} for text in (EXACT, "The fox is red"))
    hits = scope.search('where was the "red fox"?', vector=near, min_similarity=0.5, mode="keyword")
    assert contents(hits) == [EXACT, "The fox is red"]


def test_a_question_with_a_title_keeps_the_turn_that_answers_it(local):
    chat = local.scope("operators", "chat")
    chat.add_message("c", "assistant", 'How did you like "Red Fox"?')
    chat.add_message("c", "user", "Dull")
    assert "Dull" in contents(chat.search_messages('What did I think of "Red Fox"?'))


def test_a_word_in_one_passage_excludes_its_file(offline, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    (folder / "a.md").write_text("# One\nA kiln\n\n# Two\nA draft")
    (folder / "b.md").write_text("The kiln")
    name = offline.add_workspace(folder).name
    offline.sync_workspace(name)
    assert [hit.path for hit in offline.search_files(name, "kiln -draft")] == ["b.md"]
    passages = offline.search_files(name, "kiln -draft", every_passage=True)
    assert {hit.path for hit in passages} == {"a.md", "b.md"}


def test_any_mix_of_quotes_and_dashes_finds_a_word_that_it_does_not_exclude(stored):
    rng = random.Random(0)
    parts = [*'""“”--  \n\\\u200b\u0301🎉', " -", ' "', '" ', "zebra", "猫", "5"]
    for _ in range(200):
        query = "dusk " + "".join(rng.choices(parts, k=rng.randint(1, 10)))
        assert contents(stored.search(query, mode="keyword")) == [EXACT], ascii(query)
