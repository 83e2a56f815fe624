import pytest

from memgrpc.text.small_talk import without_small_talk


@pytest.mark.parametrize(
    "text",
    [
        "thanks!",
        "OK, sounds good. See you later",
        "Hi there! How are you doing today?",
        "hahaha",
        "What's up today?",
        "👍",
        "",
        "Muchas gracias",
        "Спасибо!",
        "谢谢！",
    ],
)
def test_small_talk_leaves_nothing(text):
    assert without_small_talk(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        "What do I do in the morning?",
        "Where is the well?",
        "How was my day?",
        "and then?",
        "No coffee",
        "3.5",
        "Bring tea, please, and milk",
        "ERR_OK",
    ],
)
def test_a_subject_is_left_whole(text):
    assert without_small_talk(text) == text


def test_small_talk_is_taken_from_both_ends():
    assert without_small_talk("Hi! Great, when is the ferry? Thanks.") == "when is the ferry?"
    assert without_small_talk("谢谢！渡轮几点开？") == "渡轮几点开？"
