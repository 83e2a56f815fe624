import random

from memgrpc.text.analyzer import Analyzer
from memgrpc.text.snippets import WIDTH, snippet_parts

analyzer = Analyzer()


def snippet(text, query):
    return "**".join(snippet_parts(analyzer.marker(analyzer.query_terms(query)), text))


def test_a_snippet_marks_the_matches():
    assert snippet("She  plays\nthe oboe.", "playing oboes") == "She **plays** the **oboe**."
    assert snippet("周六去图书馆", "图书馆") == "周六去**图书馆**"


def test_a_snippet_shows_where_most_terms_meet_in_a_long_text():
    text = "filler " * 3000 + "kiln " + "filler " * 100 + "the kiln glaze cracked " + "end " * 900
    found = snippet(text, "kiln glaze")
    assert "**kiln** **glaze** cracked" in found
    assert found[0] == found[-1] == "…" and len(found) < WIDTH + 20


def test_a_snippet_of_any_text_is_a_piece_of_it():
    rng, alphabet = random.Random(0), "ab Z\n._-/'é图书ก้ｶﾞ🎉*1\u0301\u200d\0İßﷺ"
    for _ in range(500):
        text = "".join(rng.choices(alphabet, k=rng.choice([3, 40, 600])))
        terms = set(analyzer.query_terms("".join(rng.choices(alphabet, k=6))))
        parts = snippet_parts(analyzer.marker(terms), text)
        assert "".join(parts).strip("…") in " ".join(text.split())
        assert (len(parts) > 1) == bool(terms & set(analyzer.terms(text)))
