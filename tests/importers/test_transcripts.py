import os

from memgrpc.projects import project_of
from tests.importers.chat_files import (
    ITEMS,
    KEY,
    code_line,
    lines,
    result,
    rollout,
    stamp,
    text,
    use,
)
from tests.importers.reading import Read
from tests.support import at, contents


def test_claude_code_gives_only_what_was_said_and_done(tmp_path):
    command = "<command-message>x</command-message>\n<command-name>/fix</command-name>\n"
    queued = {"type": "queued_command", "prompt": "Also the docs"}
    transcript = lines(
        {"type": "summary", "summary": "Firing", "leafUuid": "u5"},
        {"type": "summary", "summary": "Another chat", "leafUuid": "elsewhere"},
        {"type": "queue-operation", "operation": "enqueue", "content": "Hi", "sessionId": "s1"},
        code_line(1, "user", "Caveat", isMeta=True),
        code_line(2, "user", [text("<system-reminder>a</system-reminder>"), text(f"Use {KEY}")]),
        code_line(3, "assistant", [{"type": "thinking", "thinking": "Hm"}]),
        code_line(4, "assistant", [use("t1", "Bash", command="make", password="hunter22")]),
        code_line(5, "assistant", [use("t2", "Read", path="a")], cwd="/elsewhere"),
        code_line(6, "user", [result("t2", [text(f"token {KEY}")])]),
        code_line(7, "user", [result("t1", "No rule", is_error=True)]),
        code_line(8, "user", "A subagent's task", isSidechain=True),
        code_line(9, "system", "", message="A notice") | {"content": "Compacted"},
        code_line(10, "user", "This session is continued", isCompactSummary=True),
        code_line(11, "user", command + "<command-args></command-args>"),
        code_line(12, "user", command + "<command-args>the kiln</command-args>"),
        code_line(13, "user", "<local-command-stdout>ok</local-command-stdout>"),
        code_line(14, "user", [text("[Request interrupted by user]")]),
        code_line(15, "attachment", None, attachment=queued),
        code_line(16, "user", "<private>My diary</private>"),
        code_line(16, "assistant", [use("t4", "mcp__memgrpc__recall"), result("t4", "A memory")]),
        code_line(17, "assistant", [text("Fixed")]),
        code_line(18, "assistant", [use("t3", "Bash", command="sleep 9")]),
    )
    found = Read(tmp_path / "s1.jsonl", transcript)
    first, make, look, *rest = found.values
    assert (first.content, first.event_time) == ("Use [masked]", at(2024, 6, 1, 10, 0, 2))
    assert (first.conversation_id, first.metadata) == ("s1", {"conversation": {"title": "Firing"}})
    assert (make.arguments, make.error) == ({"command": "make", "password": "[masked]"}, "No rule")
    assert (look.tool_name, look.result) == ("Read", "token [masked]")
    assert contents(rest) == ["/fix the kiln", "Also the docs", "Fixed"]
    assert {r.scope.model_id for r in found.records} == {project_of("/home/mira/kiln").model_id}
    assert "had not ended" in found.notes and "subagent" in found.notes and not found.problems


def test_a_long_transcript_keeps_its_order_and_its_results(tmp_path):
    turns = []
    for n in range(400):
        turns += [[text(str(n)), use(f"t{n}", "Read")], [result(f"t{n}", f"r{n}")]]
    written = [code_line(n, "assistant", each, timestamp=stamp(0)) for n, each in enumerate(turns)]
    values = Read(tmp_path / "s1.jsonl", lines(*written)).values
    assert contents(values[::2]) == [str(n) for n in range(400)]
    assert [call.result for call in values[1::2]] == [f"r{n}" for n in range(400)]


def test_codexs_old_and_new_rollouts_give_the_same(tmp_path):
    header = {"id": "s2", "timestamp": stamp(1), "instructions": None}
    old = Read(tmp_path / "old.jsonl", lines(header, {"record_type": "state"}, *ITEMS))
    new = Read(tmp_path / "new.jsonl", rollout())
    assert old.records == new.records and not new.problems + old.problems
    yes, listed, failed, patch, again, reply, search = new.values
    assert contents([yes, again, reply]) == ["yes", "yes", "Set [masked]"] and yes.id != again.id
    assert (listed.arguments, listed.result, listed.error) == ({"command": ["ls"]}, "a.py", None)
    assert failed.error.endswith("No such file")
    assert (patch.tool_name, patch.arguments, patch.result) == ("apply_patch", "*** Begin", "Done")
    assert (search.tool_name, search.conversation_id) == ("web_search", "s2")
    assert {r.scope.model_id for r in new.records} == {project_of("/home/mira/kiln").model_id}


def test_a_type_that_is_not_known_is_mentioned(tmp_path):
    blocks = [text("Hi"), {"type": "hologram"}]
    found = Read(tmp_path / "a", lines(code_line(1, "user", blocks), code_line(2, "narrator", "")))
    assert "type 'hologram' was left out" in found.notes and "type 'narrator'" in found.notes
    found = Read(tmp_path / "a", rollout().replace('"reasoning"', '"dream"'))
    assert found.notes == "an item of the type 'dream' was left out"


def test_an_agents_folder_gives_its_transcripts_alone(tmp_path):
    files = {
        "projects/kiln/s1.jsonl": lines(code_line(1, "user", "One")) + '{"type": "us',
        "sessions/2024/rollout-2.jsonl": rollout(),
        "sessions/2024/rollout-3.jsonl": rollout(id="s3", source={"subagent": "review"}),
        "history.jsonl": lines({"session_id": "s2", "ts": 1, "text": "yes"}),
        "__store.db": "",
        "projects/kiln/crashed.jsonl": "\0" * 9,
    }
    for age, (name, content) in enumerate(files.items()):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
        os.utime(tmp_path / name, (age, age))
    found = Read(tmp_path)
    assert (found.source.format, len(found.values)) == ("claude-code, codex", 8)
    crashed, problem = found.problems
    assert crashed.startswith("projects/kiln/crashed.jsonl: it holds NUL bytes")
    assert problem.startswith("projects/kiln/s1.jsonl, line 2: is not JSON")
    assert len(Read(tmp_path, format="codex").values) == 7
