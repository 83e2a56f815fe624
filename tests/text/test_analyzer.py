import unicodedata

import pytest

from memgrpc.errors import InvalidArgument
from memgrpc.text.analyzer import Analyzer

analyzer = Analyzer()


def finds(query, text, using=analyzer):
    terms = using.query_terms(query)
    return bool(terms) and set(terms) <= set(using.terms(text))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("running", "She runs daily"),
        ("Ana", "Ana’s bike"),
        ("图书馆", "周六去图书馆还书"),
        ("还书", "周六去图书馆还书"),
        ("猫", "我的猫很可爱"),
        ("python", "我用Python写代码"),
        ("コーヒー", "毎朝コーヒーを飲みます"),
        ("ｶﾞｲﾄﾞ", "旅行ガイドを買った"),
        ("도서관", "토요일에 도서관에서 만나요"),
        (unicodedata.normalize("NFD", "도서관"), "도서관에서"),
        ("ห้องสมุด", "วันเสาร์ไปห้องสมุดกับเพื่อน"),
        ("brûlée", "Crème brûlée в субботу"),
        (unicodedata.normalize("NFD", "brûlée"), "Crème brûlée"),
        ("brulee", "Crème brûlée"),
        ("école", unicodedata.normalize("NFD", "monÉcole")),
        (unicodedata.normalize("NFD", "après-midi"), "cet après-midi"),
        ("субботу", "Crème brûlée в субботу"),
        ("суббота", "в СУББОТУ"),
        ("елка", "ёлка"),
        ("άνθρωπος", "οι ΑΝΘΡΩΠΟΙ"),
        ("كتاب", "قرأت الْكِتَاب"),
        ("किताब", "मेरी किताब यहाँ है"),
        ("STRASSE", "die Straße"),
        ("abc123", "ＡＢＣ１２３"),
        ("école", "à l'école"),
        ("get_user_details", "calls get_user_details(id)"),
        ("user details", "getUserDetails failed"),
        ("main.py", "edit src/app/main.py now"),
        ("src\\app\\main.py", "edit src/app/main.py."),
        ("1.2.3", "released v1.2.3."),
        ("bob@example.com", "mail <bob@example.com>"),
        ("C++", "likes C++, mostly"),
        ("email", "sent an e-mail"),
        ("python 3.11.2", "Upgraded to python3.11.2"),
        ("server", "an HTTPServer"),
        ("dont", "I don’t"),
        ("🎉", "done🎉"),
        ("to be", "To be or not"),
    ],
)
def test_a_query_finds(query, text):
    assert finds(query, text)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("1.2.3", "1.2.4 and 3.2.1"),
        ("get_user", "user_get"),
        ("C++", "C# and C"),
        ("src/a.py", "a/src.py"),
        ("काम", "कम"),
        ("Don", "I don't"),
    ],
)
def test_a_query_does_not_find(query, text):
    assert not finds(query, text)


def test_a_question_keeps_its_subject_and_its_acronyms():
    assert analyzer.query_terms("What did the WHO say about her cats?") == ["who", "say", "cat"]


def test_the_latin_stemmer_is_a_setting():
    assert finds("Haus", "die Häuser", Analyzer("german")) and not finds("Haus", "die Häuser")
    assert not finds("run", "running", Analyzer("none"))
    with pytest.raises(InvalidArgument, match="choose from"):
        Analyzer("klingon")
