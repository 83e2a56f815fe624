"""A coding agent's side of its hooks: events in the shapes that the programs send."""

import json
import subprocess
import uuid

from memgrpc.projects import project_of
from tests.support import run


def repository(folder):
    subprocess.run(["git", "init", "-q", str(folder)], check=True)
    return folder


def scope_of(client, folder, user="default"):
    return client.scope(user, project_of(folder).model_id)


class ClaudeChat:
    """Each method runs the hook as a process, and returns the context that it adds."""

    program = "claude-code"

    def __init__(self, data, folder, *flags, **options):
        self.id, self.folder, self.options = str(uuid.uuid4()), folder, options
        self.words = ["hook", self.program, "--data", data, "--timeout", "120", *flags]

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def compact(self):
        return self.start("compact")

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def reply(self, text):
        return self.send("Stop", stop_hook_active=False, last_assistant_message=text)

    def command(self, command, printed="", code=0):
        call = _call("Bash", command)
        if code:
            return self.send("PostToolUseFailure", **call, error=f"Exit code {code}\n{printed}")
        return self.send("PostToolUse", **call, tool_response={"stdout": printed, "stderr": ""})

    def send(self, name, **fields):
        output = self.output({"session_id": self.id, "cwd": str(self.folder)} | fields, name)
        if output is None:
            return ""
        assert output.keys() == {"hookSpecificOutput"}
        assert output["hookSpecificOutput"]["hookEventName"] == name
        return output["hookSpecificOutput"]["additionalContext"]

    def output(self, event, name):
        done = run(*self.words, input=json.dumps(event | {"hook_event_name": name}), **self.options)
        assert not done.stderr
        return json.loads(done.stdout or "null")


class CodexChat(ClaudeChat):
    program = "codex"

    def command(self, command, printed="", code=0):
        call, transcript = _call("Bash", command), self.folder.parent / f"{self.id}.jsonl"
        item = {"type": "CommandExecution", "id": call["tool_use_id"], "exit_code": code}
        with transcript.open("a") as lines:
            print(json.dumps({"type": "event_msg", "payload": {"item": item}}), file=lines)
        call["transcript_path"] = str(transcript)
        return self.send("PostToolUse", **call, tool_response=printed)


class CursorChat(ClaudeChat):
    program = "cursor"

    def start(self):
        return self.send("sessionStart", session_id=self.id, composer_mode="agent")

    def compact(self):
        return self.send("preCompact", trigger="auto")

    def prompt(self, text):
        return self.send("beforeSubmitPrompt", prompt=text, attachments=[])

    def reply(self, text):
        return self.send("afterAgentResponse", text=text)

    def command(self, command, printed="", code=0):
        result = json.dumps({"exitCode": code, "stdout": printed})
        return self.send("postToolUse", **_call("Shell", command), tool_output=result, duration=12)

    def send(self, name, **fields):
        event = {"conversation_id": self.id, "workspace_roots": [str(self.folder)]}
        output = self.output(event | fields, name)
        if name == "beforeSubmitPrompt":
            assert output == {"continue": True}
        elif name not in ("sessionStart", "postToolUse", "postToolUseFailure"):
            assert output == {}
        return output.get("additional_context", "")


def _call(tool, command):
    return {"tool_name": tool, "tool_input": {"command": command}, "tool_use_id": uuid.uuid4().hex}
