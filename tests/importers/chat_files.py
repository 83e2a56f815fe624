"""Small chats in the forms that other programs write."""

import io
import json
import zipfile

KEY = "ghp_" + "a1B2" * 9
START = 1_717_236_000  # 2024-06-01 10:00 in UTC


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(
                name, content if isinstance(content, str | bytes) else json.dumps(content)
            )
    return packed.getvalue()


def turn(role, content, name=None, **more):
    """A message of ChatGPT's."""
    content = {"content_type": "text", "parts": [content]} if isinstance(content, str) else content
    return {"author": {"role": role, "name": name}, "content": content, "recipient": "all", **more}


def chatgpt(name, *turns, start=START):
    mapping = {"n0": {"id": "n0", "message": None, "parent": None}}
    for at, message in enumerate(turns, 1):
        message = {"id": f"n{at}", "create_time": start + at} | message
        mapping[f"n{at}"] = {"id": f"n{at}", "message": message, "parent": f"n{at - 1}"}
    chat = {"title": f"On {name}", "create_time": start, "conversation_id": name}
    return chat | {"mapping": mapping, "current_node": f"n{len(turns)}"}


def stamp(second):
    return f"2024-06-01T10:00:{second:02}.000Z"


def code_line(number, role, content, session="s1", cwd="/home/mira/kiln", **more):
    """A line of Claude Code's."""
    line = {"type": role, "uuid": f"u{number}", "parentUuid": f"u{number - 1}", "cwd": str(cwd)}
    line |= {"sessionId": session, "timestamp": stamp(number), "isSidechain": False}
    return line | {"message": {"role": role, "content": content}} | more


def use(call_id, name, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(call_id, content, **more):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **more}


def text(words):
    return {"type": "text", "text": words}


def message(role, *texts):
    """An item of Codex's."""
    return {"type": "message", "role": role, "content": [{"text": each} for each in texts]}


def call(call_id, output):
    arguments = '{"command": ["ls"]}'
    asked = {"type": "function_call", "name": "shell", "arguments": arguments, "call_id": call_id}
    return [asked, {"type": "function_call_output", "call_id": call_id, "output": output}]


ITEMS = [
    message("developer", "Sandbox rules"),
    message(
        "user",
        "# AGENTS.md instructions for /home/mira/kiln\n\nBe brief",
        "<environment_context>\n  <cwd>/home/mira/kiln</cwd>\n</environment_context>",
    ),
    message("user", "# Context from my IDE setup:\n\n## My request for Codex:\nyes"),
    {"type": "reasoning", "summary": [], "encrypted_content": "x"},
    *call("c1", json.dumps({"output": "a.py", "metadata": {"exit_code": 0}})),
    *call("c2", "Exit code: 2\nOutput:\nNo such file"),
    {"type": "custom_tool_call", "name": "apply_patch", "input": "*** Begin", "call_id": "c3"},
    {"type": "custom_tool_call_output", "call_id": "c3", "output": "Done"},
    message("user", "yes"),
    message("assistant", f"Set {KEY}"),
    {"type": "web_search_call", "action": {"query": "cones"}},
]


def rollout(**header):
    header = {"id": "s2", "cwd": "/home/mira/kiln", "timestamp": stamp(0)} | header
    wrapped = [("session_meta", header), *(("response_item", item) for item in ITEMS)]
    wrapped += [("event_msg", {"type": "user_message", "message": "yes"})]
    wrapped += [("compacted", {"message": "So far", "replacement_history": ITEMS})]
    return lines(*({"timestamp": stamp(1), "type": t, "payload": p} for t, p in wrapped))
