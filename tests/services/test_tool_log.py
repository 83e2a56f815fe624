from tests.support import at, eventually


def test_a_call_comes_back_as_it_was_sent(ana):
    arguments = {"id": 2**64 + 1, "city": "São Paulo"}
    ana.log_tool_call("book", arguments, result=[0.1, None], duration_ms=0.0, conversation_id="c")
    ana.log_tool_call("ping", result="", error=TimeoutError("no answer"), event_time=at(2020, 1, 1))
    book, ping = ana.tool_calls()
    assert (book.arguments, book.result, book.duration_ms) == (arguments, [0.1, None], 0)
    assert (book.status, book.error, ping.status) == ("ok", None, "error")
    assert (ping.arguments, ping.result, ping.error) == (None, "", "TimeoutError: no answer")
    assert list(ana.tool_calls("book")) == list(ana.tool_calls(since="2021-01-01")) == [book]
    assert list(ana.tool_calls(status="error")) == [ping]
    assert ana.delete_tool_calls(tool_name="ping") == 1 and list(ana.tool_calls()) == [book]


def test_a_call_is_found_by_keyword_at_once_and_by_meaning_soon(ana):
    ana.log_tool_call("get_weather", {"city": "São Paulo"}, "first line\nheavy rain")
    ana.log_tool_call("send_invoice", {"amount": 12})
    for word in ("weather", "sao", "heavy"):
        assert [h.tool_name for h in ana.search_tool_calls(word, mode="keyword")] == ["get_weather"]
    eventually(lambda: len(ana.search_tool_calls("billing", mode="semantic")) == 2)
    assert ana.search_tool_calls("billing", mode="semantic")[0].tool_name == "send_invoice"


def test_stats(ana):
    for n in range(1, 101):
        ana.log_tool_call("slow", duration_ms=n * 20, error="" if n <= 25 else None)
    ana.log_tool_call("untimed")
    stats = ana.tool_stats()
    assert (stats.call_count, stats.error_count) == (101, 25)
    assert [list(tool.to_dict().values()) for tool in stats.tools] == [
        ["slow", 100, 25, 0.25, 1000, 1900, 1980],
        ["untimed", 1, 0, 0, None, None, None],
    ]


def test_a_retry_loop_counts_no_success_before_the_failures_or_after_the_recovery(ana):
    for error in (None, None, "busy", "busy", None, None):
        ana.log_tool_call("save", error=error)
    assert [(loop.attempt_count, loop.recovered) for loop in ana.reflect().retry_loops] == [
        (3, True)
    ]


def test_reflection(ana):
    assert ana.reflect().text == "No tool calls match."
    for tool in ("find", "open"):  # interleaved, so sequences must follow each conversation
        for conversation in "abc":
            ana.log_tool_call(tool, conversation_id=conversation, duration_ms=5)
    for n in range(3):
        ana.log_tool_call("pay", {"n": n}, error=f"card {n}X declined", conversation_id="a")
    ana.log_tool_call("pay", result="ok", conversation_id="a", duration_ms=4000)
    for _ in range(3):
        ana.log_tool_call("poll", {"job": 1}, "pending", conversation_id="b")
    for n in range(3):
        ana.log_tool_call("read", {"page": n}, conversation_id="c")

    found = ana.reflect()
    assert [(s.tool_names, s.count) for s in found.sequences] == [(["find", "open"], 3)]
    assert [(r.tool_name, r.attempt_count) for r in found.retry_loops] == [("pay", 4), ("poll", 3)]
    assert found.text.splitlines() == [
        "16 calls of 5 tools; 3 failed (19%).",
        "The most used tool is pay, with 4 calls.",
        "find was followed by open 3 times.",
        "pay failed in 3 of 4 calls, 3 times with an error like 'card 2X declined'.",
        "pay was tried 4 times in conversation 'a' before it worked.",
        "poll was tried 3 times in conversation 'b' without progress.",
        "pay is slow: 4,000 ms at the median and 4,000 ms at the 95th percentile.",
    ]
    assert ana.reflect(max_calls=3).text.startswith("3 calls of 1 tool, the latest of 16;")
