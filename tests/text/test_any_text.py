"""What holds for the analyzer, whatever the text."""

import random
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from memgrpc.text.analyzer import Analyzer, fold
from memgrpc.text.memos import Memos

# Letters of many scripts, and the marks, joiners and compatibility forms that come between them.
ALPHABETS = [
    "abcnst ABT 012 .-_/\\:@'’+#",
    "aeéèüßøİıǅﬁ \u0301\u0308\u00ad-",
    "субйёЕЁ άςΣΐ \u0301",
    "图书馆の ガｶﾞﾟー々 도서\u1103\u1169 a1",
    "ห้องสำ किताब\u200d كِتَابـ\u064b\ufe70 שָׁל ﷺ",
    "🎉👩\u200d\ufe0f🇵🇹 ½²①™ⅷ＿Ａ１ \0\u2028\u00a0ͺ\uff9e",
]
analyzer = Analyzer()
each_seed = pytest.mark.parametrize("seed", range(3))


def texts(seed, count=1000):
    rng = random.Random(seed)
    for _ in range(count):
        anything = [chr(rng.randrange(rng.choice([0x3000, sys.maxunicode]))) for _ in range(8)]
        anything = [letter for letter in anything if unicodedata.category(letter) != "Cs"]
        alphabet = [*"".join(rng.sample(ALPHABETS, rng.randint(1, 2))), *anything]
        yield "".join(rng.choices(alphabet, k=rng.choice([1, 2, 5, 30])))


@each_seed
def test_a_text_is_found_by_itself_and_by_each_of_its_chunks(seed):
    for text in texts(seed):
        terms = set(analyzer.terms(text))
        assert bool(analyzer.query_terms(text)) == bool(terms)
        for query in [text, *text.split()]:
            wanted = analyzer.query_terms(query)
            assert set(wanted) <= terms and len(set(wanted)) == len(wanted), ascii(text)


@each_seed
def test_every_letter_and_digit_is_in_a_token_that_lies_within_the_text(seed):
    for chunk in " ".join(texts(seed)).split():
        tokens = analyzer.chunk_tokens[chunk]
        assert [term for term, *_ in tokens] == analyzer.terms(chunk)
        assert all(0 <= start < end <= len(chunk) for _, start, end, _ in tokens), ascii(chunk)
        covered = {at for _, start, end, _ in tokens for at in range(start, end)}
        assert {at for at, c in enumerate(chunk) if c.isalnum()} <= covered, ascii(chunk)


@each_seed
def test_composed_and_decomposed_text_have_the_same_terms(seed):
    for text in texts(seed):
        composed, decomposed = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
        assert fold(composed) == fold(decomposed), ascii(text)
        assert analyzer.terms(composed) == analyzer.terms(decomposed), ascii(text)


@each_seed
def test_case_and_the_punctuation_around_a_word_do_not_matter(seed):
    rng = random.Random(seed)
    for _ in range(1000):
        letters = rng.choice(["abeinst", "aéüßøç", "субйё", "αάσωη"])
        word = "".join(rng.choices(letters, k=rng.randint(1, 9)))
        dressed = rng.choice("(«“*¿ ") + rng.choice([word.upper(), word.title()])
        assert analyzer.terms(dressed + rng.choice(".,!?)»”。")) == analyzer.terms(word), dressed


def test_threads_and_a_cache_that_is_emptied_change_nothing():
    sample, shared, memos = list(texts(3)), Analyzer(), Memos()

    def analysed(number):
        if number % 50 == 0:
            memos.forget()
        with memos.owned_by("ana"):
            return shared.terms(sample[number])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(analysed, range(len(sample)))) == list(map(analyzer.terms, sample))
