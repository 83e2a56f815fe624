import json

import pytest

from memgrpc.importers.conversations import MESSAGE_CHARACTERS, TOOL_CHARACTERS
from tests.importers.chat_files import chatgpt, result, stamp, text, turn, use, zipped
from tests.importers.reading import Read
from tests.support import at, contents


def read(tmp_path, *chats):
    return Read(tmp_path / "conversations.json", json.dumps(chats))


def test_chatgpt_gives_the_branch_that_was_shown(tmp_path):
    hidden = {"is_visually_hidden_from_conversation": True}
    photo = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://f"}
    speech = {"content_type": "audio_transcription", "text": "And stoneware?"}
    marked = 'In \ue200entity\ue202["city","Faenza",0]\ue201, 1000 °C.\ue200cite\ue202turn0\ue201'
    chat = chatgpt(
        "glaze",
        turn("system", "", metadata=hidden),
        turn("user", {"content_type": "user_editable_context", "user_profile": "A potter"}),
        turn("user", "How hot? \ud83d then", create_time=None),
        turn("assistant", {"content_type": "thoughts", "thoughts": [{"content": "Hm"}]}),
        turn("assistant", marked, metadata={"model_slug": "gpt-4o"}),
        turn("user", {"content_type": "multimodal_text", "parts": [photo]}, create_time=1.7e9),
        turn("user", {"content_type": "multimodal_text", "parts": [photo, speech]}),
    )
    chat["mapping"]["other"] = {"parent": "n3", "message": turn("assistant", "Regenerated")}
    found = read(tmp_path, chat)
    assert [(v.role, v.content, v.event_time.second) for v in found.values] == [
        ("user", "How hot? \ufffd then", 2),
        ("assistant", "In Faenza, 1000 °C.", 5),
        ("user", "[image]", 5),  # its own time would put it first
        ("user", "And stoneware?", 7),
    ]
    first, second = found.values[:2]
    assert (first.conversation_id, first.source) == ("glaze", "chatgpt")
    assert first.metadata == {"conversation": {"title": "On glaze"}}
    assert (second.metadata, second.event_time) == ({"model": "gpt-4o"}, at(2024, 6, 1, 10, 0, 5))
    assert "regenerated messages were left out" in found.notes


def test_chatgpts_tool_turns_are_calls(tmp_path):
    quote = {"content_type": "tether_quote", "url": "https://example.org", "text": "Cone 6"}
    chat = chatgpt(
        "sums",
        turn("assistant", {"content_type": "code", "text": "6 * 7"}, recipient="python"),
        turn("tool", {"content_type": "execution_output", "text": "42"}, "python"),
        turn("assistant", '{"q": "cones"}', recipient="web.run"),
        turn("tool", quote, "web.run"),
        turn("tool", "Cone 10", "web.run"),
        turn("assistant", "Done"),
        turn("tool", {"content_type": "system_error", "text": "Timed out"}, "file_search"),
    )
    python, web, done, unasked = read(tmp_path, chat).values
    assert (python.tool_name, python.arguments, python.result) == ("python", "6 * 7", "42")
    assert (web.arguments, web.result) == ({"q": "cones"}, "https://example.org\nCone 6\nCone 10")
    assert (done.content, done.metadata["conversation"]) == ("Done", {"title": "On sums"})
    assert (unasked.tool_name, unasked.error) == ("file_search", "Timed out")
    assert python.trust == "untrusted"


def test_what_is_too_long_is_split_or_cut(tmp_path):
    long = "é" * (MESSAGE_CHARACTERS + 5)
    deep = "[" * 40 + "]" * 40
    calls = [turn("assistant", each, recipient="python") for each in (long, deep, "[NaN]")]
    found = read(tmp_path, chatgpt("long", turn("user", long), *calls))
    assert "".join(contents(found.values[:2])) == long
    arguments = [call.arguments for call in found.values[2:]]
    assert arguments == [long[:TOOL_CHARACTERS] + "…", deep, "[NaN]"]
    assert "was cut to" in found.notes


def test_a_broken_chat_spoils_no_other(tmp_path):
    loop, wrong = chatgpt("loop", turn("user", "a")), chatgpt("wrong", turn("user", {"parts": 5}))
    loop["mapping"]["n0"]["parent"] = "n1"
    unmarked = chatgpt("fine", turn("user", "b"), turn("assistant", "c")) | {"current_node": None}
    found = read(tmp_path, loop, wrong, {"title": "Bare"}, unmarked)
    assert contents(found.values) == ["b", "c"]
    assert found.problems == [
        "line 1, item 1: the message 'n1' follows itself",
        "line 1, item 2: parts must be a list, not 5",
        "line 1, item 3: {'title': 'Bare'} is not a chat: it has no mapping",
    ]


def test_split_files_are_read_from_the_zip_or_its_folder(tmp_path):
    files = {f"conversations-00{n}.json": [chatgpt(f"c{n}", turn("user", f"{n}"))] for n in (0, 1)}
    files |= {"user.json": {"text": "no memory"}, "file-1-upload.csv": "text\nno memory"}
    packed = Read(tmp_path / "export.zip", zipped(files))
    assert (packed.source.format, contents(packed.values)) == ("chatgpt", ["0", "1"])
    assert "left out: 'file-1-upload.csv', 'user.json'" in packed.notes
    (tmp_path / "folder").mkdir()
    for name, content in files.items():
        (tmp_path / "folder" / name).write_text(json.dumps(content))
    assert Read(tmp_path / "folder").records == packed.records


def test_an_export_must_be_utf8(tmp_path):
    export = json.dumps([chatgpt("c", turn("user", "Évora"))], ensure_ascii=False)
    assert contents(Read(tmp_path / "a", export.encode("utf-8-sig")).values) == ["Évora"]
    for encoding in ("cp1252", "utf-16"):
        with pytest.raises(ValueError, match="not UTF-8, as this format must be"):
            Read(tmp_path / "a", export.encode(encoding))


def said(number, sender, *blocks, **more):
    message = {"uuid": f"m{number}", "sender": sender, "created_at": stamp(number)}
    return message | {"text": "Old text", "content": list(blocks)} | more


def test_claudes_blocks_and_attachments(tmp_path):
    paste = {"file_name": "recipe.txt", "extracted_content": "I am 40% silica"}
    found = read(
        tmp_path,
        {"uuid": "empty", "name": "", "chat_messages": []},
        {
            "uuid": "c",
            "name": "Glaze",
            "chat_messages": [
                said(1, "human", attachments=[paste], files=[{"file_name": "pot.jpg"}]),
                said(
                    2,
                    "assistant",
                    {"type": "thinking", "thinking": "Hm"},
                    text("I will look."),
                    use(None, "search", q="silica"),
                    result(None, [text("Quartz"), {"type": "image"}], name="search"),
                    text("It is glass."),
                ),
            ],
        },
    )
    question, attached, call, answer = found.values
    assert (question.role, question.content) == ("user", "Old text")
    assert question.event_time == at(2024, 6, 1, 10, 0, 1)
    files = ["recipe.txt", "pot.jpg"]
    assert question.metadata == {"conversation": {"title": "Glaze"}, "attachments": files}
    assert (attached.content, attached.trust) == ("I am 40% silica", "untrusted")
    assert (call.arguments, call.result) == ({"q": "silica"}, "Quartz\n[image]")
    assert answer.content == "I will look.\n\nIt is glass." and not found.problems


@pytest.mark.parametrize(
    ("parents", "shown"),
    [(["root", "m0", "m0", "m2"], "023"), (["root"] * 4, "0123"), ([None] * 4, "0123")],
)
def test_claudes_latest_branch_is_the_chat(tmp_path, parents, shown):
    messages = [
        said(n, "human", text(str(n)), parent_message_uuid=p) for n, p in enumerate(parents)
    ]
    assert contents(read(tmp_path, {"uuid": "c", "chat_messages": messages}).values) == list(shown)


def test_a_file_that_was_sent_to_chatgpt_is_not_read(tmp_path):
    files = {"conversations.json": [chatgpt("c", turn("user", "Mend it"))]}
    found = Read(tmp_path / "a.zip", zipped(files | {f"file-{'Ab1' * 8}-rows.jsonl": "{broken"}))
    assert (contents(found.values), found.problems) == (["Mend it"], [])
    assert "rows.jsonl" in found.notes


def test_chatgpts_old_citation_marks_are_dropped_from_its_answers(tmp_path):
    said = "【Cone 6】 is hot【3†source】【4:0†kiln.pdf】."
    found = read(tmp_path, chatgpt("c", turn("user", said), turn("assistant", said)))
    assert contents(found.values) == [said, "【Cone 6】 is hot."]


UUID = "0a1b2c3d-0000-4000-8000-00000000000{}".format
OUTLINE = {"uuid": "d", "filename": "plan.md", "content": "# Plan", "created_at": stamp(5)}
PROJECT = {"uuid": "p", "name": "Thesis ", "description": "On glazes", "docs": [OUTLINE]}
PROJECTS = [
    PROJECT | {"prompt_template": "Cite sources."},
    PROJECT | {"uuid": "example", "prompt_template": "", "is_starter_project": True},
]
FRIEND = "---\nname: jo\ndescription: A friend: from school\nsources: [chat]\n---\n- Fires raku"
MEMORY = {
    "account_uuid": "a",
    "conversations_memory": "**Work**\n\nA **good** potter.\n\n**Empty**\n\n**Home**\n\nA cat.",
    "project_memories": {"p": "Due in May."},
    "memory_files": [{"path": "/people/jo.md", "content": FRIEND, "updated_at": stamp(9)}],
}


def test_claudes_memory_and_projects_in_one_zip_or_several(tmp_path):
    files = {"memories.json": [MEMORY], "projects.json": PROJECTS, "users.json": [{"uuid": "a"}]}
    found = Read(tmp_path / "a.zip", zipped(files))
    assert [(v.content, v.metadata) for v in found.values] == [
        ("Work\nA **good** potter.", {}),
        ("Home\nA cat.", {}),
        ("Due in May.", {"project": "p"}),
        ("jo: A friend: from school\n- Fires raku", {"path": "/people/jo.md"}),
        ("Thesis\nOn glazes\n\nCite sources.", {"project": "p"}),
        ("# Plan", {"conversation": {"title": "Thesis"}, "attachment": "plan.md"}),
    ]
    friend, _, document = found.values[3:]
    assert friend.event_time == at(2024, 6, 1, 10, 0, 9)
    assert (document.trust, document.conversation_id) == ("untrusted", "p")
    assert "left out: 'users.json'" in found.notes and "example project" in found.notes
    (folder := tmp_path / "parts").mkdir()
    (folder / "memories-000.zip").write_bytes(zipped({f"memories/{UUID(9)}.json": MEMORY}))
    projects = {f"projects/{UUID(n)}.json": each for n, each in enumerate(PROJECTS)}
    (folder / "projects-000.zip").write_bytes(zipped(projects))
    assert Read(folder).records == found.records


def test_a_teams_export_says_that_its_accounts_are_merged(tmp_path):
    messages = [said(1, "human")]
    chats = [{"uuid": n, "account": {"uuid": n}, "chat_messages": messages} for n in "ab"]
    assert "those of 2 accounts" in read(tmp_path, *chats).notes
    assert not read(tmp_path, chats[0]).notes
