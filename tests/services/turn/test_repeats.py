"""Retries, regenerated replies and chats that are sent whole. Lower case is the assistant's."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from memgrpc.errors import InvalidArgument
from tests.support.providers import ANTHROPIC, assistant, calling, result, user


def chat(letters):
    return [(user if letter.isupper() else assistant)(letter) for letter in letters]


def stored(scope):
    return "".join(message.content for message in scope.messages("c"))


@pytest.mark.parametrize(
    ("turns", "kept", "window"),
    [
        ("A A", "A", "A"),  # a retry
        ("A aB aB", "AaB", "AaB"),
        ("A Aa Aa", "Aa", "Aa"),
        ("A a A", "AaA", "AaA"),  # said again
        ("A aY aY bY aY", "AaYbYaY", "AaYbYaY"),
        ("A AaB AaBbC", "AaBbC", "AaBbC"),  # the whole chat each time
        ("AaB BbC CcD", "AaBbCcD", "AaBbCcD"),  # or its end
        ("YaY YaYaY", "YaYaY", "YaYaY"),
        ("AaBb AaB", "AaB", "AaB"),  # regenerated
        ("AaBb aB", "AaB", "AaB"),
        ("AaBb AaBxC", "AaBxC", "AaBxC"),
        ("Aa Ax", "Ax", "Ax"),
        ("AaBb AaX", "AaBbX", "AaX"),  # edited
        ("AaBb AaX x AaXxC", "AaBbXxC", "AaXxC"),
        ("AaBb AaX x AaXy", "AaBbXy", "AaXy"),
        ("AaBbCc AaB", "AaBbCc", "AaB"),
        ("AaBb ABC", "AaBbC", "AaBbC"),  # the caller keeps no replies
        ("AaBb Ax", "AaBbAx", "AaBbAx"),  # another chat, with the same greeting
        ("Bb AaBbC", "BbC", "BbC"),  # retention has taken the start
        ("AaCc AaBbCcD", "AaCcD", "AaCcD"),  # or an exchange has been deleted
    ],
)
def test_nothing_is_stored_twice_and_no_question_is_lost(bo, turns, kept, window):
    for letters in turns.split():
        turn = bo.turn("c", chat(letters))
    assert stored(bo) == kept
    assert turn.window == chat(window)
    buffered = [message.content for blob in bo.blobs() for message in blob.messages]
    assert "".join(filter(str.isupper, buffered)) == "".join(filter(str.isupper, kept))


@pytest.mark.parametrize(
    ("letters", "options", "kept"),
    [
        ("A", {"regenerate": True}, "A"),
        ("", {"regenerate": True}, "A"),
        ("x", {"regenerate": True}, "Ax"),
        ("A", {"from_start": True}, "A"),
    ],
)
def test_a_caller_can_say_that_it_regenerates(bo, letters, options, kept):
    first = bo.turn("c", [user("A"), calling("t"), result("t"), assistant("a")])
    turn = bo.turn("c", chat(letters), **options)
    assert (stored(bo), turn.window, turn.replaced_ids) == (kept, chat(kept), first.stored_ids[1:])


@pytest.mark.parametrize("only_relevant", [True, False])
def test_a_reply_that_is_being_replaced_is_not_recalled(bo, only_relevant):
    kept = bo.remember("My boat is green")
    bo.turn("c", [user("Name my boat"), assistant("I name the boat Seagull")])
    turn = bo.turn("c", regenerate=True, only_relevant=only_relevant)
    assert turn.ids == [kept.id] and "Seagull" not in turn.recalled


def test_a_turn_that_only_stored_gives_no_empty_prompt(bo):
    turn = bo.turn("c", chat("A"), store_only=True)
    for prompt in (turn.messages, turn.for_anthropic):
        with pytest.raises(InvalidArgument, match="store_only"):
            prompt(system="Be brief")


def test_ids_and_times_tell_messages_apart(bo):
    for said in [{"id": "1"}, {"id": "2"}, {"id": "1"}, *[{"event_time": "2999-01-01"}] * 2]:
        bo.turn("c", [user("Y", **said)])
    bo.turn("c", chat("a"))  # which follows, though the clock says otherwise
    assert stored(bo) == "YYYa"


def test_a_replay_stores_nothing_and_shows_the_present(bo):
    first = bo.turn("c", chat("A"), request_id="r")
    bo.turn("c", chat("a"), store_only=True)
    again = bo.turn("c", chat("A"), request_id="r")
    assert (stored(bo), again.stored_ids, again.window) == ("Aa", first.stored_ids, chat("Aa"))


def test_what_applications_change_between_turns_makes_no_new_message(bo):
    bo.turn("c", [{"role": "system", "content": "It is Monday."}, *ANTHROPIC[:3]])
    picture, _ = ANTHROPIC[0]["content"]
    again = [
        {"role": "system", "content": "It is Tuesday."},
        user([picture, {"type": "text", "text": "Which boat is this?"}]),
        assistant(ANTHROPIC[1]["content"][1:], refusal=None),
        ANTHROPIC[2],
    ]
    turn = bo.turn("c", again)
    assert (turn.stored_ids, turn.messages()) == ([], [again[0], *ANTHROPIC[:3]])


def test_a_long_chat_is_known_far_beyond_the_window(bo):
    whole = [m for n in range(300) for m in (user(f"Q{n}"), assistant(f"a{n}"))]
    bo.turn("c", whole, profile=False, store_only=True)
    assert len(bo.turn("c", [*whole, user("Next")], window_tokens=50).stored_ids) == 1
    assert len(bo.turn("c", [*whole[:10], user("Edited")], window_tokens=50).stored_ids) == 1


def test_retries_that_race_store_the_turn_once(bo):
    with ThreadPoolExecutor(4) as pool:
        for letters in ["A", "aB", "bC"]:
            turns = list(pool.map(bo.turn, "cccc", [chat(letters)] * 4))
            assert all(turn.window == turns[0].window for turn in turns)
    assert stored(bo) == "AaBbC"
