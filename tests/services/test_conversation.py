import pytest

from memgrpc.errors import NotFound
from tests.support import at, contents


def turns(*texts, **fields):
    return [{"role": "user", "content": text, **fields} for text in texts]


def test_history_is_in_order_by_page_offset_or_from_the_end(ana):
    ana.add_messages("a", turns(*"0123456", event_time=at(2020, 1, 2)))
    ana.add_message("b", "assistant", "x", speaker="Bot", metadata={"n": 1})
    ana.add_messages("a", turns("7"))
    ana.add_messages("a", turns("-", event_time=at(2020, 1, 1)))

    def text(*conversation, **options):
        return "".join(contents(ana.messages(*conversation, page_size=2, **options)))

    assert (text("a"), text(), text("unknown")) == ("-01234567", "-0123456x7", "")
    assert (text("a", offset=4), text("a", offset=99)) == ("34567", "")
    assert (text("a", last=5), text(last=2), text("b", last=9)) == ("34567", "x7", "x")
    (message,) = ana.messages(role="assistant")
    assert (message.conversation_id, message.speaker, message.metadata) == ("b", "Bot", {"n": 1})


def test_conversations_are_listed_and_deleted(ana):
    ana.add_messages(
        "a", turns("trip", event_time=at(2020, 1, 1)) + turns("2", event_time=at(2020, 1, 9))
    )
    ana.add_messages("b", turns("trip", event_time=at(2020, 1, 5)))
    listed = [
        (c.id, c.message_count, c.start_time.day, c.end_time.day)
        for c in ana.conversations(page_size=1)
    ]
    assert listed == [("a", 2, 1, 9), ("b", 1, 5, 5)]
    assert ana.delete_conversation("a") == 2
    assert [hit.conversation_id for hit in ana.search_messages("trip")] == ["b"]
    with pytest.raises(NotFound):
        ana.delete_conversation("a")


def test_messages_are_found_by_meaning_once_appended(ana):
    ana.add_messages("a", turns("We fly to Rome in June", "The printer is jammed"))
    ana.add_messages("b", turns("My holiday was lovely"))
    hits = ana.search_messages("the trip", conversation_id="a", mode="semantic")
    assert contents(hits) == ["We fly to Rome in June", "The printer is jammed"]
