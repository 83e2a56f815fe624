import pytest

from memgrpc.errors import InvalidArgument, NotFound
from tests.support import contents, exported

FERRY = "The ferry to Hydra leaves at 09:40."


def asks(text):
    return [{"role": "user", "content": text}]


def test_a_preview_is_the_turn_with_its_records_and_stores_nothing(wordy, bo):
    bo.remember("Answer in British English", pinned=True)
    bo.turn("monday", asks(FERRY))
    before = exported(wordy, user_id=bo.ids.user_id)
    preview = bo.preview_turn("friday", asks("When is the Hydra ferry?"))
    assert exported(wordy, user_id=bo.ids.user_id) == before
    turn = bo.turn("friday", asks("When is the Hydra ferry?"))
    assert preview.turn.messages() == turn.messages() and preview.turn.ids == turn.ids
    assert contents(preview.standing_hits) == ["Answer in British English"]
    assert contents(preview.recalled_hits) == [FERRY] and preview.recalled_hits[0].signals
    assert 0 < preview.standing_token_count < preview.turn.token_count == turn.token_count
    assert (preview.silence_reason, preview.silence) == (None, "")


@pytest.mark.parametrize(
    ("conversation", "text", "options", "reason", "closest"),
    [
        ("new", None, {}, "no_query", []),
        ("new", "Thanks!", {}, "small_talk", []),
        ("new", "When is the Hydra ferry?", {"max_tokens": 3}, "no_room", [FERRY]),
        ("monday", "When is the Hydra ferry?", {}, "already_given", [FERRY]),
        ("new", "Which Greek monster did Heracles kill: Hydra?", {}, "not_relevant", [FERRY]),
        ("new", "Who painted Guernica?", {}, "nothing_found", []),
    ],
)
def test_a_silence_has_its_reason(bo, conversation, text, options, reason, closest):
    bo.add_messages("monday", asks(FERRY))
    preview = bo.preview_turn(conversation, asks(text) if text else [], **options)
    assert (preview.silence_reason, contents(preview.closest_hits)) == (reason, closest)
    assert preview.silence and not preview.turn.recalled


def test_an_earlier_turn_is_seen_without_what_followed(bo):
    bo.remember("The Hydra ferry leaves at nine", key="ferry", event_time="2024-01-01")
    bo.remember("The Hydra ferry leaves at ten", key="ferry", event_time="2024-03-01")
    question = asks("When is the Hydra ferry?")
    (asked,) = bo.add_messages("chat", [question[0] | {"event_time": "2024-02-01"}])
    bo.add_messages("chat", [{"role": "assistant", "content": "The Hydra ferry? Noon."}] * 300)
    now = bo.preview_turn("chat", last_message_id=asked.id)
    then = bo.preview_turn("chat", last_message_id=asked.id, as_of=asked.event_time)
    assert now.turn.window == then.turn.window == question
    assert contents(now.recalled_hits) == ["The Hydra ferry leaves at ten"]
    assert contents(then.recalled_hits) == ["The Hydra ferry leaves at nine"]
    with pytest.raises(NotFound, match="has no message"):
        bo.preview_turn("other", last_message_id=asked.id)
    with pytest.raises(InvalidArgument, match="cannot be used together"):
        bo.preview_turn("chat", question, last_message_id=asked.id)
