import pytest

from memgrpc.text.analyzer import Analyzer
from memgrpc.text.snippets import snippet_parts

analyzer = Analyzer()
COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"


def shared(query, text):
    return set(analyzer.query_terms(query)) & set(analyzer.terms(text))


@pytest.mark.parametrize(
    ("one", "other", "term"),
    [
        ("$23,905.", "23905", "23905"),
        ("1,234,567.89", "1234567.89", "1234567.89"),
        ("23,905.00", "23905", "23905"),
        ("12,34,567", "1'234'567", "1234567"),
        ("1.234.567", "1_234_567", "1234567"),
        ("23\u202f905", "23,905", "23905"),
        ("2,500km", "2500 km", "2500"),
        ("٢٣٬٩٠٥", "23905", "23905"),
        ("۱۴۰۲", "१४०२", "1402"),
        ("๓.๕", "٣٫٥", "3.5"),
        ("RTX-4090", "rtx4090", "rtx4090"),
        ("GPT\u20114o", "gpt4o", "gpt4o"),
        ("64GB", "64 GB", "gb"),
        ("500g", "500 g", "500"),
        ("iPad11", "iPad 11", "ipad"),
        ("C++20", "C++", "c++"),
        ("C#12", "C#", "c#"),
        ("用C++写", "C++", "c++"),
        ("PR#12", "PR", "pr"),
        (COMMIT, COMMIT[:7], "9fceb02"),
        (COMMIT, COMMIT[:10].upper(), "9fceb02d"),
        (f"sha256:{COMMIT}", COMMIT[:12], "9fceb02d0ae5"),
        ("12345678abcdef00", "12345678", "12345678"),
        ("0x7ffe12ab", "7ffe12ab", "7ffe12ab"),
        ("\x1b[1;31mtimeout\x1b[0m", "timeout", "timeout"),
        (r"\u001b[31mtimeout\u001b[0m", "timeout", "timeout"),
        ("time\x1b[01m\x1b[Kout", "timeout", "timeout"),
        ("time\u200bout", "time\u2060o\u00adut", "timeout"),
        ("red\u200bfox", "fox", "fox"),
        ("\ufeff\u202afox\u202c", "fox", "fox"),
        ("ובבית", "הבית", "בית"),
        ("כשהילד", "ילד", "ילד"),
        ("وبالقلم", "قلم", "قلم"),
        ("للقلم", "والقلم", "قلم"),
        ("کیف", "كيف", analyzer.stem("كيف")),
        ("집에서", "집을", "집-"),
        ("집은", "집", "집-"),
    ],
)
def test_two_spellings_find_each_other(one, other, term):
    assert term in shared(one, other) & shared(other, one)


@pytest.mark.parametrize(
    ("query", "text"),
    [("2.7", "2.7.18"), ("2", "v2.7"), ("10.0.3", "10.0.3.77"), ("200", "100,200"), ("ים", "הים")],
)
def test_a_part_finds_the_whole(query, text):
    assert shared(query, text) == {query}


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("2.7.18", "2.7.17"),
        ("2.7", "2.71.1"),
        ("2", "2.7"),
        ("23,905", "23 or 905"),
        ("125", "0.125"),
        ("1234", "12,34"),
        ("31m", "\x1b[31mred"),
        ("9 02", COMMIT[:7]),
        ("3", "S3"),
    ],
)
def test_what_only_looks_alike_is_not_found(query, text):
    assert not shared(query, text)


def test_a_korean_word_is_told_from_a_syllable_of_another():
    assert shared("집", "편집을") < shared("집", "집을")


def test_plain_prose_has_one_term_for_each_word():
    terms = analyzer.terms("On the 3rd, in the 1990s, she defaced 12 facades (for 2.50).")
    assert " ".join(terms) == "on the 3rd in the 1990s she defac 12 facad for 2.50"


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [("23905", "paid $23,905.", "23,905"), ("failed", "a \x1b[31mfailed\x1b[0m test", "failed")],
)
def test_a_snippet_marks_the_spelling_that_is_stored(query, text, marked):
    assert snippet_parts(analyzer.marker(analyzer.query_terms(query)), text)[1::2] == [marked]
