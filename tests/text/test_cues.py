"""The quick tests that come before the patterns never keep one from matching."""

import random
import re
from itertools import product

import pytest

from memgrpc.text import cues
from memgrpc.text._words import HAS_DIGIT, Glossary, Lexicon
from tests.reference import cues as slow

PATTERNS = [*cues._ASKS.values(), cues._PRESENT, cues._FORMER, cues._PAST_TENSE, cues._NUMBER]
PATTERNS += [cues._CHANGE]


def words_of(pattern):
    written = re.sub(r"\\[a-zA-Z]", " ", pattern.pattern)
    own = re.findall("[a-z]+", written)
    joined = re.findall("[a-z]+", re.sub(r"[(?]", "", written))  # such as current(ly)?
    shortened = re.findall(r"([a-z]+)[a-z]\?", written)
    return sorted({*own, *joined, *shortened})


def assert_same(text):
    for name in ("asks", "direction", "tells_of_a_change", "says"):
        assert getattr(cues, name)(text) == getattr(slow, name)(text), (name, ascii(text))


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern.pattern[:20])
def test_each_pair_of_a_patterns_own_words_is_read_as_by_the_twin(pattern):
    for pair in product(words_of(pattern), repeat=2):
        assert_same("A tea, {} {} to drink".format(*pair))


def test_generated_text_is_read_as_by_the_twin():
    rng = random.Random(0)
    others = ["tea", "I", "last", "7", "٣", "in the", "did I", "ſtill", "fİrst", "K", "?", "؟"]
    for words in [[*words_of(pattern), *others] for pattern in PATTERNS] * 300:
        cases = rng.choices([str, str.upper, str.title], [8, 1, 1], k=rng.randint(0, 7))
        joints = [" "] * 12 + ["", "_", "é", "’", ". ", "1"]
        assert_same("".join(case(rng.choice(words)) + rng.choice(joints) for case in cases))


def test_a_glossary_gives_what_a_dict_does():
    words = ["tea", "", "telecommunications", "é", "中", *(f"w{n}" for n in range(500))]
    known = {word: word.encode() * (at % 3) for at, word in enumerate(words, 1)}
    glossary = Glossary(known, map(len, known.values()), b"".join(known.values()))
    asked = [*words, "teas", "telecommunication"]
    assert glossary.of_each(asked) == [known.get(word, b"") for word in asked]
    assert Glossary([], [], b"").of_each(["tea"]) == [b""]
    with pytest.raises(ValueError, match="more than the content"):
        Glossary(["tea", "cup"], [2, 2], b"abc")


def test_a_lexicon_finds_only_whole_words():
    longest = "abcdefghijklmnop"
    lexicon = Lexicon({1: ["tea", longest], 2: ["tea", "cup"]})
    texts = ["", "teas", "a cup", "é-tea", longest, f"{longest}q", f"z{longest[1:]}", "cup٣"]
    assert list(map(lexicon.flags_in, texts)) == [0, 0, 2, 3, 1, 0, 0, 2 | HAS_DIGIT]
    with pytest.raises(ValueError, match="at most 16"):
        Lexicon({1: [f"{longest}q"]})
