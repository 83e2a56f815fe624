import json

from tests.importers.chat_files import result, text, use
from tests.importers.reading import Read
from tests.support import at, contents


def read(tmp_path, *documents):
    return Read(tmp_path / "chat", "\n".join(map(json.dumps, documents)))


def call(name, arguments):
    return {"id": "call_0", "type": "function", "function": {"name": name, "arguments": arguments}}


def test_openai_messages_with_parts_and_tool_calls(tmp_path):
    image = {"type": "image_url", "image_url": {"url": "cat.png"}}
    messages = [
        {"role": "user", "name": "Ana", "content": [{"type": "text", "text": "Who?"}, image]},
        {"role": "assistant", "content": None, "tool_calls": [call("look", '{"n": 1}')]},
        {"role": "tool", "tool_call_id": "call_0", "content": "007"},
        {"role": "assistant", "content": "Again", "tool_calls": [call("guess", "{broken")]},
        {"role": "tool", "tool_call_id": "call_0", "content": '{"cat": true}'},
        {"role": "tool", "tool_call_id": "other", "content": "Unasked"},
    ]
    found = read(tmp_path, {"id": "c1", "title": "Cats", "user_id": "ana", "messages": messages})
    question, look, again, guess, unasked = found.values
    assert (question.speaker, question.content) == ("Ana", "Who?")
    assert question.metadata == {"parts": [image], "conversation": {"title": "Cats"}}
    assert (look.tool_name, look.arguments, look.result) == ("look", {"n": 1}, "007")
    assert (guess.arguments, guess.result) == ("{broken", {"cat": True})
    assert contents([again, unasked]) == ["Again", "Unasked"]
    assert {value.conversation_id for value in found.values} == {"c1"}
    assert {record.scope.user_id for record in found.records} == {"ana"}


def test_equal_sharegpt_chats_and_turns_stay_distinct(tmp_path):
    chat = {"conversations": [{"from": who, "value": "hi"} for who in ("human", "gpt", "human")]}
    values = read(tmp_path, [chat, chat]).values
    assert [value.role for value in values] == ["user", "assistant", "user"] * 2
    assert len({v.id for v in values}) == 6 and len({v.conversation_id for v in values}) == 2
    assert values == read(tmp_path, chat, chat).values


def test_an_undated_message_takes_its_neighbours_time(tmp_path):
    table = "Role;Text;Date;Conversation ID\nuser;a;;1\nuser;b;;2\nbot;c;2024-03-15;1\nuser;d;;1"
    values = Read(tmp_path / "chat.csv", table).values
    day = at(2024, 3, 15)
    assert [(v.content, v.event_time) for v in values] == [
        *[("a", day), ("c", day), ("d", day)],
        ("b", None),
    ]


def test_what_is_left_out_is_reported(tmp_path):
    huge = {"type": "image_url", "image_url": {"url": "x" * 100_000}}
    found = read(
        tmp_path,
        {"role": "user", "content": [huge]},
        {"role": "user", "content": ""},
        {"role": "user", "said": "hello"},
        {"content": "hello"},
    )
    assert contents(found.values) == ["[image_url]"]
    assert "attachments of over 16 KiB" in found.notes and "no text" in found.notes
    assert [problem[:6] for problem in found.problems] == ["line 3", "line 4"]


def test_a_memory_with_a_role_is_no_chat(tmp_path):
    (memory,) = read(tmp_path, {"memory": "Likes tea", "role": "user"}).values
    assert memory.metadata == {"role": "user"}


def test_anthropics_tool_blocks_are_calls(tmp_path):
    messages = [
        {"role": "assistant", "content": [use("t1", "weigh", grams=5), use("t2", "fire")]},
        {
            "role": "user",
            "content": [result("t1", "x" * 20_000), result("t2", "No", is_error=True)],
        },
        {"role": "assistant", "content": [text("Again"), use("t3", "fire")]},
        {"role": "user", "content": [result("t3", [text("Hot")]), text("Thanks")]},
    ]
    found = read(tmp_path, {"title": "Glaze", "messages": messages})
    weigh, failed, again, fire, thanks = found.values
    assert (weigh.tool_name, weigh.arguments, weigh.result) == ("weigh", {"grams": 5}, "x" * 20_000)
    assert (failed.error, fire.result) == ("No", "Hot")
    assert (again.content, again.metadata) == ("Again", {"conversation": {"title": "Glaze"}})
    assert (thanks.content, thanks.metadata, found.notes) == ("Thanks", {}, "")
    assert len({v.id for v in found.values}) == 5
    assert len({v.conversation_id for v in found.values}) == 1


def test_a_sender_is_a_role_or_a_speaker(tmp_path):
    said = [{"sender": who, "text": "Hi \ud83c"} for who in ("Mira", "bot", "User")]
    values = read(tmp_path, said).values
    assert [(v.role, v.speaker) for v in values] == [
        ("user", "Mira"),
        ("assistant", ""),
        ("user", ""),
    ]
    assert set(contents(values)) == {"Hi \ufffd"}


def test_reasoning_before_a_call_is_no_message(tmp_path):
    blocks = [{"type": "thinking", "thinking": "Hm"}, use("t", "fire")]
    (fired,) = read(tmp_path, [{"role": "assistant", "content": blocks}]).values
    assert fired.tool_name == "fire"


def test_a_chat_whose_first_message_has_no_text_is_still_a_chat(tmp_path):
    found = read(tmp_path, [{"sender": "Mira", "photo": "a.jpg"}, {"sender": "Jo", "text": "Nice"}])
    assert [(v.speaker, v.content) for v in found.values] == [("Jo", "Nice")]
    assert found.problems == ["line 1, item 1: has no text under content or value"]
