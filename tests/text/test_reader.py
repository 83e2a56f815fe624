"""The compiled reader gives what its slow twin does."""

import random
from itertools import product

import pytest

from memgrpc.pacing import working_for
from memgrpc.search._bm25 import Postings
from memgrpc.text import rules
from memgrpc.text._words import keys_of
from memgrpc.text.analyzer import Analyzer
from memgrpc.text.memos import Memos
from memgrpc.text.rules import ASCII_STAND_INS, Rules
from memgrpc.text.snippets import snippet_parts
from tests.reference import analyzer as slow
from tests.reference import snippets as slow_snippets

WORDS = "the The WHO I it running Cats dying skies ies yes HTTP Server iPhone get v V x S mengambil"
NUMBERS = "0 1 3 15 007 412 1990 st nd TH s 0x 9fceb02 DEADBEEF1 a1b2c3d4e5f6a7 1.2 .5"
PARTS = [
    [*WORDS.split(), "internationalisation", "abcdefghijklmnop", "don't", "N'T", "'s", "’s"],
    [*NUMBERS.split(), *"vV.,"],
    [*"aAbBnt12"],
    [*"-_./:@'", "-", "--", "://"],
    [*'()",!%$#+~\0\x7f', "++", *ASCII_STAND_INS],
    [*"\\éβ中🎉\u0301\u200b\ud800", "\x1b[1m"],
]
SPACES = [" "] * 20 + ["  ", "\n", "\t", "\x1c", "\x85", "\u00a0", "\u3000"]


def chunk_from(rng):
    weights = [rng.random() ** 2 * share for share in (4, 4, 4, 4, 1, 0.2)]
    size = rng.choice([1, 1, 2, 3, 4, 6, 9]) if rng.random() < 0.99 else rng.randint(40, 120)
    return "".join(map(rng.choice, rng.choices(PARTS, weights, k=size)))


def text_from(rng, chunks):
    text = "".join(rng.choice(SPACES) + chunk_from(rng) for _ in range(chunks))
    return text[rng.random() < 0.8 :] + rng.choice(["", "", " ", "\n"])


def keys_in(analyzer, text):
    (keys,) = analyzer.keys_of_each([text])
    return keys


@pytest.mark.parametrize("stemmer", ["english", "indonesian", "none"])
def test_tokens_terms_and_words_equal_the_twins(stemmer):
    rng, fast, twin = random.Random(stemmer), Analyzer(stemmer), slow.Analyzer(stemmer)
    with Memos().owned_by("ana"):
        for _ in range(1000):
            text = text_from(rng, rng.randint(0, 6))
            assert fast.reader().tokens(text) == twin.tokens(text), ascii(text)
            terms = twin.terms(text)
            assert fast.terms(text) == terms, ascii(text)
            assert keys_in(fast, text) == keys_of(terms), ascii(text)
            assert [*fast.query_words(text).items()] == [*twin.query_words(text).items()]


def test_every_short_chunk_and_those_at_the_limits_equal_the_twins():
    reader, twin = Analyzer().reader(), slow.Analyzer()
    chunks = ["".join(letters) for letters in product("vN1.-'s#", repeat=4)]
    chunks += ["".join(parts) for parts in product(["", "a", "1", "a.", "_"], "cFx", "#", "1a_#")]
    for run in ("a", "A", "1", "aB", "aBc1", "a-", "a/b.", "1.", "1.2a", "abcdef1-"):
        chunks += [(run * 201)[:size] for size in (16, 17, 64, 65, 127, 128, 129, 199, 200, 201)]
    for chunk in [*chunks, "e-mail’s's", "e-mail's’s"]:
        tokens = twin.tokens(chunk)
        assert reader.tokens(chunk) == tokens, chunk
        assert reader.keys_of_each([chunk]) == [keys_of(term for term, *_ in tokens)], chunk


def test_the_keys_of_a_plain_word_equal_the_twins_whatever_is_beside_it():
    fast, twin = Analyzer(), slow.Analyzer()
    texts = ["", " ", "12\u00a0500 teas", *("abcdefghijklmnopqr"[:size] for size in range(18))]
    for other in [*map(chr, range(129)), *"\u00a0éšŁ’中🎉"]:
        texts += [form.replace("_", other) for form in ("_cats", "Cats_", "c_ cats,_", "cats_s ")]
    with Memos().owned_by("ana"):
        for text in [*texts, " ".join(texts)]:
            assert keys_in(fast, text) == keys_of(twin.terms(text)), ascii(text)


def test_postings_hold_each_term_of_rows_of_any_length():
    rng, fast, twin, postings = random.Random(0), Analyzer(), slow.Analyzer(), Postings()
    words = ["".join(letters) for letters in product("abst", repeat=5)]
    sizes = [33, 0, 1, 31, 32, 63, 64, 65, 128, 900]  # the table grows in the middle of rows
    texts = [" ".join(rng.choices(words, k=size)) for size in sizes]
    for row, keys in enumerate(fast.keys_of_each(texts)):
        postings.add(row, keys)
    rows = [set(twin.terms(text)) for text in texts]
    assert postings.total_length == sum(sizes)
    for term in set().union(*rows):
        assert postings.rows_with(term).tolist() == [n for n, own in enumerate(rows) if term in own]


@pytest.mark.parametrize("stemmer", ["english", "indonesian"])
def test_snippets_equal_the_twins(stemmer):
    rng, fast, twin = random.Random(stemmer), Analyzer(stemmer), slow.Analyzer(stemmer)
    for size in [0, 1, 3, 10, 20, 40] * 30 + [700]:
        text = text_from(rng, size)
        terms = twin.terms(f"{text} absent")
        wanted, start = set(rng.choices(terms, k=rng.randint(0, 4))), rng.randint(0, len(text))
        expected = slow_snippets.snippet_parts(twin, text, wanted, start)
        assert snippet_parts(fast.marker(wanted), text, start) == expected, ascii(text)


def test_a_word_is_marked_by_its_stem_however_little_of_it_that_keeps():
    """The marker looks only at words that begin as one of the terms might."""
    analyzer, letters = Analyzer(), "abdeilsty"
    starts = ["".join(own) for size in range(4) for own in product(letters, repeat=size)]
    endings = "s es ies ied ed eed ing ying ingly edly y ly e ation ional".split()  # noqa: SIM905
    irregular = ["skis", "skies", "idly", "ugly", "early", "only", "news", "Dying", "TYING"]
    with Memos().owned_by("ana"):
        for word in [*map("".join, product(starts, endings)), *irregular]:
            assert analyzer.marker(analyzer.terms(word)).parts(word) == ["", word, ""]


def test_the_stemmer_changes_no_word_that_the_reader_spares_it():
    english = Rules()
    starts = ["".join(own) for size in range(4) for own in product("abeilsty1", repeat=size)]
    middles = ["", "ing", "ed", "ies", "ation", "gener", "sk", "ne"]
    for word in map("".join, product(starts, middles, english.kept_endings)):
        assert english.stem(word) == word


def test_common_words_are_stemmed_once_for_all_owners(monkeypatch):
    asked = []
    monkeypatch.setattr(rules, "_stemmer", lambda _: lambda word: asked.append(word) or word[:3])
    analyzer, long = Analyzer(), "internationalisation"
    assert analyzer.learn(["running", long]) == keys_of(["run", "int"])
    asked.clear()
    with Memos().owned_by("ana"):
        assert keys_in(analyzer, f"Running cats {long}") == keys_of(["run", "cat", "int"])
    assert set(asked) == {"cats", long}


def test_usual_text_does_not_reach_the_rules_in_python(monkeypatch):
    asked = []
    monkeypatch.setattr(Rules, "tokens", lambda self, chunk: asked.append(chunk) or [])
    Analyzer().terms("“I don’t e-mail Ana's iPhone15” (v3.5, 0.001%) — src/a.py#b 9fceb02d café")
    assert asked == ["café"]


@pytest.mark.parametrize("read", [keys_in, lambda analyzer, text: keys_of(analyzer.terms(text))])
def test_each_owner_has_its_own_stems_and_they_are_counted(read):
    analyzer, memos = Analyzer(), Memos()

    def entries_added(owner):
        with memos.owned_by(owner):
            before = memos.entry_count
            assert read(analyzer, "running cats") == keys_of(["run", "cat"])
            return memos.entry_count - before

    assert [entries_added(owner) for owner in ("ana", "ana", "ben")] == [2, 0, 2]


def test_a_reader_that_is_full_starts_again(monkeypatch):
    monkeypatch.setattr("memgrpc.text._reader.MOST_ENTRIES", 3)
    text = "cats dogs running cats birds flying dogs cats running"
    terms = slow.Analyzer().terms(text)
    assert Analyzer().terms(text) == terms
    assert keys_in(Analyzer(), text) == keys_of(terms)


@pytest.mark.parametrize("read", [keys_in, Analyzer.terms])
def test_a_long_text_is_left_when_its_caller_has_gone(read):
    def gone():
        raise TimeoutError

    with working_for(gone), pytest.raises(TimeoutError):
        read(Analyzer(), "tea " * 5000)


def test_many_short_texts_have_checkpoints_as_one_long_text_does():
    reached = []
    with working_for(lambda: reached.append(True)):
        Analyzer().keys_of_each(["tea " * 250] * 90)
    assert len(reached) == 10
