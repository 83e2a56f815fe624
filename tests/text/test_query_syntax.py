import pytest

from memgrpc.text.query_syntax import Syntax, read


@pytest.mark.parametrize(
    ("query", "text", "syntax"),
    [
        ('"red fox"', None, Syntax(("red fox",), True)),
        ('“red fox” den "at dusk"', None, Syntax(("red fox", "at dusk"), True)),
        ("jaguar -car -Ford speed", "jaguar speed", Syntax(excluded_words=("car", "Ford"))),
        ('fox -"red fox" -"AI"', "fox", Syntax(excluded_phrases=("red fox", "AI"))),
        ('"red fox" -den', '"red fox"', Syntax(("red fox",), True, ("den",))),
        ("宠物 -猫", "宠物", Syntax(excluded_words=("猫",))),
        ("what are my pets? -cat", "what are my pets?", Syntax(excluded_words=("cat",))),
        ('Who wrote "Red Fox"?', None, Syntax(("Red Fox",))),
        ('i loved "Red Fox"', None, Syntax(("Red Fox",))),
        ('¿Quién escribió "Zorro Rojo"?', None, Syntax(("Zorro Rojo",))),
        ("我喜欢“红狐”", None, Syntax(("红狐",))),
    ],
)
def test_operators_are_read(query, text, syntax):
    assert read(query) == (text or query, syntax)


@pytest.mark.parametrize(
    "query",
    [
        "ls -la",
        "git push --force",
        "grep -r -include foo",
        "find . -name foo",
        "run `java -jar app`",
        "cc -std=c99",
        "-5 degrees",
        "tea - coffee",
        "well-known e-mail",
        "fine -honestly- fine",
        "it was good -really good",
        "See you! -Ana",
        "buy\n-milk\n-eggs",
        "-verbose",
        'a 5" by 7" print',
        'she said "hello',
        'a " b " c',
        '"" "..."',
        'that was "fun"',
        '{"name": "Ana"}',
        '"a b" ' * 33,
    ],
)
def test_punctuation_is_not_syntax(query):
    assert read(query) == (query, Syntax())
