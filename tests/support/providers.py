"""Chats in each provider's form."""

PICTURE = "iVBORw0KGgo" * 2000


def user(text, **fields):
    return {"role": "user", "content": text, **fields}


def assistant(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def calling(*ids):
    function = {"name": "ferries", "arguments": '{"to": "Hydra"}'}
    calls = [{"id": each, "type": "function", "function": function} for each in ids]
    return assistant(None, tool_calls=calls)


def result(call_id, text="09:40"):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


OPENAI = [
    user(
        [
            {"type": "text", "text": "Which boat is this?"},
            {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PICTURE}"}},
        ],
        name="ana",
    ),
    calling("a", "b"),
    result("a", ""),
    result("b", [{"type": "text", "text": "The catamaran leaves at 09:40"}]),
    {
        "role": "assistant",
        "tool_calls": [{"id": "c", "type": "custom", "custom": {"name": "sh", "input": "date"}}],
    },
    result("c"),
    assistant(None, function_call={"name": "tides", "arguments": "{}"}),
    {"role": "function", "name": "tides", "content": None},
    assistant(""),
    user("Book it in her name"),
    assistant(None, refusal="I cannot do that."),
]
ANTHROPIC = [
    user(
        [
            {
                "type": "image",
                "source": {"type": "base64", "media_type": "image/png", "data": PICTURE},
            },
            {"type": "text", "text": "Which boat is this?", "cache_control": {"type": "ephemeral"}},
        ]
    ),
    assistant(
        [
            {"type": "thinking", "thinking": "The timetable will say.", "signature": "s"},
            {
                "type": "tool_use",
                "id": "a",
                "name": "ferries",
                "input": {"to": "Hydra", "on": None},
            },
        ]
    ),
    user([{"type": "tool_result", "tool_use_id": "a", "content": "The catamaran leaves at 09:40"}]),
    assistant([{"type": "tool_use", "id": "b", "name": "book", "input": {}}]),
    user(
        [
            {"type": "tool_result", "tool_use_id": "b", "is_error": True},
            {"type": "text", "text": "Try again"},
        ]
    ),
    assistant([]),
]
