"""`memgrpc import` of other programs' chats, against a server."""

import json
from datetime import UTC

import pytest

from memgrpc.cli import transfer
from memgrpc.cli.extract import _sittings
from memgrpc.importers.dates import Dates
from memgrpc.projects import project_of
from tests.importers.chat_files import START, chatgpt, code_line, lines, result, turn, use, zipped
from tests.support import at, contents, eventually, run


@pytest.fixture
def namespace(request):
    return request.node.name[:100]


@pytest.fixture
def bring(server, namespace, tmp_path):
    def bring(content, *words, status=0):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / "brought"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        target = ["--address", server.address, "--namespace", namespace]
        done = run("import", path, *target, "--json", *words, status=status)
        return json.loads(done.stdout) if done.stdout else done.stderr

    return bring


def export(*chats):
    return zipped({"conversations.json": chats})


def test_a_later_export_adds_only_what_is_new(server, namespace, bring):
    old = chatgpt("clay", turn("user", "Which clay?"), turn("assistant", "Stone"))
    assert bring(export(old))["added"] == 2
    said = ["Which clay?", "Stoneware", "Why?"]
    grown = chatgpt("clay", *map(turn, ["user", "assistant", "user"], said)) | {"title": "Renamed"}
    report = bring(export(chatgpt("copy", turn("user", "Which clay?")), grown))
    assert (report["format"], report["added"], report["present"]) == ("chatgpt", 2, 2)
    assert "were left alone" in report["warnings"][-1]
    scope = server.client.scope("default", "default", namespace)
    assert contents(scope.messages("clay")) == ["Which clay?", "Stone", "Why?"]


def test_a_large_import_is_found_by_keyword_and_then_embedded(
    server, namespace, bring, monkeypatch
):
    monkeypatch.setattr(transfer, "_EMBEDDED_AT_ONCE", 1)
    bring(export(chatgpt("c", turn("user", "I play the violin"), turn("user", "Taxes are due"))))
    scope = server.client.scope("default", "default", namespace)
    assert contents(scope.search_messages("violin", mode="keyword", limit=1)) == [
        "I play the violin"
    ]
    eventually(lambda: not server.client.health().embedder.pending_count)
    assert scope.search_messages("music", mode="semantic")[0].content == "I play the violin"


def test_the_profile_reads_the_oldest_chat_first_and_none_twice(server, namespace, bring):
    chats = export(
        chatgpt("new", turn("user", "I live in Oslo"), start=START + 10**6),
        chatgpt("old", turn("user", "I live in Lisbon")),
    )
    bring(chats, "--profile", "--dry-run")
    scope = server.client.scope("default", "default", namespace)
    assert not bring(chats, "--profile")["warnings"]
    assert contents(scope.profile()) == ["Oslo"]
    events = len(list(scope.events()))
    assert "memgrpc extract" in bring(chats, "--profile")["warnings"][0]
    assert len(list(scope.events())) == events
    scope.delete_messages(conversation_id="new")
    assert "Oslo" not in contents(scope.profile())


def test_transcripts_go_to_their_projects_and_a_resumed_one_adds_its_own(
    server, namespace, bring, tmp_path
):
    (tmp_path / "kiln/.git").mkdir(parents=True)
    (tmp_path / "kiln/.git/HEAD").touch()
    first = code_line(1, "user", "Use cone 6", cwd=tmp_path / "kiln/src")
    resumed = [first | {"sessionId": "s2"}, code_line(2, "user", "Go on", "s2", tmp_path / "kiln")]
    (folder := tmp_path / "projects").mkdir()
    for name, written in [("s1", [first]), ("s2", resumed), ("s3", [code_line(3, "user", "Hi")])]:
        (folder / f"{name}.jsonl").write_text(lines(*written))
    assert [bring(folder, *words)["added"] for words in (["--dry-run"], [], [])] == [3, 3, 0]
    kiln = server.client.scope("default", project_of(tmp_path / "kiln").model_id, namespace)
    found = [(message.conversation_id, message.content) for message in kiln.messages()]
    assert found == [("s1", "Use cone 6"), ("s2", "Go on")]
    (scope,) = bring(folder, "--model", "all")["added_by_scope"]
    assert (scope["model_id"], scope["added"]) == ("all", 3)
    assert bring(folder, "--project", tmp_path / "kiln")["added"] == 1
    (tmp_path / "kiln/.memgrpc-off").touch()
    report = bring(folder, "--user", "other")
    assert report["added"] == 1 and ".memgrpc-off was left out (2 times)" in report["warnings"][0]


def test_what_the_hooks_stored_is_not_stored_again(server, namespace, bring):
    project = server.client.scope("default", project_of("/home/mira/kiln").model_id, namespace)
    for second, role, said in [(4, "user", "Again"), (8, "assistant", "Done")]:
        moment = at(2024, 6, 1, 10, 0, second)
        project.add_message("s1", role, said, agent="claude-code", event_time=moment)
    transcript = lines(
        code_line(1, "user", "Again", timestamp="2024-06-01T09:00:00Z"),  # before the hooks
        code_line(2, "assistant", [use("t1", "Read")]),
        code_line(3, "user", [result("t1", "a")]),
        code_line(4, "user", "Again"),
        code_line(5, "assistant", [use("t2", "Edit")]),
        code_line(6, "user", [result("t2", "b")]),
        code_line(7, "assistant", "Done\n"),
    )
    assert [bring(transcript)["added"], bring(transcript)["added"]] == [2, 0]
    found = [(message.content, message.event_time.hour) for message in project.messages("s1")]
    assert found == [("Again", 9), ("Again", 10), ("Done", 10)]
    assert [call.tool_name for call in project.tool_calls()] == ["Read"]


def test_extract_reads_an_export_but_not_its_attachments(tmp_path):
    attached = [{"extracted_content": "I live in Oslo"}]
    message = {"sender": "human", "text": "I live in Lisbon", "attachments": attached}
    (tmp_path / "a.zip").write_bytes(export({"uuid": "c", "chat_messages": [message]}))
    (sitting,) = _sittings(tmp_path / "a.zip", Dates(UTC))
    assert [message["content"] for message in sitting] == ["I live in Lisbon"]


def test_an_unknown_shape_is_not_stored_even_with_skip_bad(server, namespace, bring):
    events = lines({"event": "start"}, {"event": "note", "content": "junk"}, {"event": "end"})
    assert "its shape is not known" in bring(events, "--skip-bad", status=2)
    assert not list(server.client.scopes(namespace=namespace))


def test_what_claude_has_rewritten_replaces_what_it_knew(server, namespace, bring):
    def knowing(home):
        summary = f"**Work**\n\nA potter.\n\n**Home**\n\n{home}"
        return json.dumps([{"account_uuid": "a", "conversations_memory": summary}])

    reports = [bring(knowing(home)) for home in ("Faro", "Porto", "Porto", "Faro")]
    assert [report["added"] for report in reports] == [2, 1, 0, 0]
    assert reports[1]["warnings"] == []
    memories = server.client.scope("default", "default", namespace).memories()
    assert sorted(contents(memories)) == ["Home\nPorto", "Work\nA potter."]


def test_an_expired_memory_is_not_said_to_be_there(bring):
    report = bring('[{"memory": "Has a cold", "expiration_date": "2020-01-01"}]')
    assert (report["added"], report["present"], report["expired"]) == (0, 0, 1)
    assert report["warnings"] == ["memories that have expired were left out"]


@pytest.mark.parametrize("flag", ["--project", "--model"])
def test_an_export_names_the_flag_that_it_refuses(server, tmp_path, flag):
    done = run("export", flag, tmp_path, "--address", server.address, status=2)
    assert f"{flag} cannot narrow" in done.stderr
