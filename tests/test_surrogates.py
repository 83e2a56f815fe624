import pytest

from memgrpc.surrogates import well_formed


@pytest.mark.parametrize(
    ("given", "mended"),
    [
        ("cut \ud83d", "cut \ufffd"),
        ("\ude00 cut", "\ufffd cut"),
        ("a\ud83db\ud83d\ud83dc", "a\ufffdb\ufffd\ufffdc"),
        ("\ud83d\ude00", "😀"),
        ("\ufeffZoë 😀", "\ufeffZoë 😀"),
        (
            {"\ud83d": [1, None, ("\udc80", b"\xff")]},
            {"\ufffd": [1, None, ("\ufffd", b"\xff")]},
        ),
    ],
)
def test_half_a_pair_is_replaced_and_nothing_else(given, mended):
    assert well_formed(given) == mended
