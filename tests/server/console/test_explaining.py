"""The screens that say why: search, turn, conversations, profile and tools."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from memgrpc.search.signals.model import NAMES
from memgrpc.v1.common_pb2 import Filter
from tests.support import contents, exported
from tests.support.browsing import address, button, enter, record, says

WALNUTS = "Allergic to walnuts: never suggest a dessert with nuts"
QUERY = "a dessert for the quartet, without nuts"


def test_a_hits_bars_add_up_to_its_score_and_signals_can_be_switched_off(page, server):
    server.client.erase_user("ana")
    ana = server.client.scope("ana", "assistant")
    ana.remember(WALNUTS, category="preference", importance=9, tags=["health"])
    ana.remember("Plays the oboe in a quartet on Thursdays", tags=["music"])
    ana.remember("Lives in Porto, near the river", key="home")
    chat = ["Shall I plan dinner for the quartet?", "Yes, with a lemon dessert"]
    ana.add_messages("dinner", [says(chat[0], "assistant"), says(chat[1])])
    page.goto(address(server.http_url, "search", ana))
    enter(page, "Query", QUERY)
    tables = page.get_by_role("table", name="How the score adds up")
    expect(tables).to_have_count(5)
    assert {"dessert", "quartet"} <= set(page.locator("mark").all_inner_texts())
    expect(page.locator("#health")).not_to_be_empty()
    if os.environ.get("UPDATE_DOCS"):
        page.screenshot(path=Path(__file__).parents[3] / "docs/console.png")

    best = ana.recall(QUERY)[0]
    rows = [row.split() for row in tables.first.get_by_role("row").all_inner_texts()]
    expected = best.signals | {"score": best.score}
    assert {name: float(value) for name, value in rows} == pytest.approx(expected, abs=0.01)
    *parts, total = tables.first.locator(".bar").evaluate_all(
        "bars => bars.map(bar => [bar.getBoundingClientRect(), bar.matches('.bad')])"
    )
    end = total[0]["left"]
    for box, is_loss in parts:
        start, stop = ("right", "left") if is_loss else ("left", "right")
        assert box[start] == pytest.approx(end, abs=1.5)
        end = box[stop]
    assert end == pytest.approx(total[0]["right"], abs=1.5)

    switches = page.get_by_role("group", name="Signals")
    offered = set(switches.locator("label").all_inner_texts())
    assert offered <= set(NAMES) and all({n, n.split("_")[0]} & offered for n in NAMES)
    switches.get_by_label("keyword").uncheck()
    expect(page.get_by_role("rowheader", name="keyword", exact=True)).to_have_count(0)
    switches.get_by_text("What they mean").press("Enter")
    expect(switches.get_by_text("The two rankings, fused")).to_be_visible()
    page.reload()
    expect(tables).to_have_count(5)
    expect(switches.get_by_label("keyword")).not_to_be_checked()
    page.go_back()
    expect(tables.first.get_by_role("rowheader", name="keyword", exact=True)).to_be_visible()


def test_a_search_takes_every_filter_and_a_time(page, ana, show):
    ana.remember("Lives in Lisbon", key="home", event_time="2021-03-01", tags=["home"])
    ana.remember("Lives in Porto", key="home", event_time="2025-06-01", tags=["home"])
    ana.remember("Lives for music", event_time="2020-01-01", metadata={"mood": "glad"})
    main = show("search", text="lives", tags="home")
    expect(main.get_by_role("article")).to_have_text([re.compile("Porto")])
    names = main.locator("form [name]").evaluate_all("fields => fields.map(field => field.name)")
    assert {field.json_name for field in Filter.DESCRIPTOR.fields} - {*names} == {"metadata"}
    enter(main, "As of", "2022-01-01T00:00")
    expect(main.get_by_role("article")).to_have_text([re.compile("Lisbon.*Changed since.*Porto")])
    button(main, "Edit").click()
    expect(main.get_by_label("Content")).to_have_value("Lives in Porto")
    main.get_by_label("All of these tags").clear()
    main.get_by_label("Metadata key").fill("mood")
    enter(main, "Its value, as JSON", "glad")
    expect(main.get_by_role("alert")).to_contain_text("JSON")
    enter(main, "Its value, as JSON", '"glad"')
    expect(main.get_by_role("article")).to_have_text([re.compile("music")])


def test_the_latest_search_wins_when_the_first_reply_is_slower(page, ana, show):
    ana.remember_many([{"content": "first answer"}, {"content": "second answer"}])
    main, held = show("search", mode="SEARCH_MODE_KEYWORD"), []
    page.route("**/Recall", lambda route: held.append(route), times=1)
    with page.expect_request("**/Recall"):
        enter(main, "Query", "first")
    with page.expect_event("requestfailed", lambda sent: sent.url.endswith("/Recall")) as cancelled:
        enter(main, "Query", "second")
    assert cancelled.value.post_data_json["query"]["text"] == "first"
    expect(main.get_by_role("article")).to_have_text([re.compile("second answer")])


def test_a_wrong_reply_leads_to_its_record_which_is_mended_there(page, ana, show):
    wrong = ana.remember("The ferry to Hydra leaves at 11:00", event_time="2024-01-01")
    ana.remember("Answer in British English", pinned=True, event_time="2024-01-01")
    ana.add_entry("travel", "port", "Rafina")
    ana.add_messages("trip", [says("When is the ferry to Hydra?"), says("At eleven.", "assistant")])
    main = show("conversations")
    main.get_by_role("link", name="trip").click()
    expect(record(main, "At eleven.")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    recalled, standing, window = (
        main.get_by_role("region", name=name) for name in ("Recalled", "Standing", "Window")
    )
    expect(standing.locator("pre")).to_contain_text("British English")
    expect(window.get_by_role("article")).to_have_text([re.compile("When is the ferry")])
    turn = ana.preview_turn("trip", last_message_id=next(iter(ana.messages())).id)
    expect(standing).to_contain_text(f"{turn.standing_token_count} tokens")
    expect(recalled).to_contain_text(f"{turn.turn.token_count - turn.standing_token_count} tokens")
    expect(window).to_contain_text(f"{turn.turn.window_token_count} tokens")

    button(recalled, "Edit").click()
    recalled.get_by_label("Content").fill("The ferry to Hydra leaves at 09:40")
    button(recalled, "Save").click()
    expect(recalled.get_by_label("Content")).to_have_count(0)
    assert "09:40" in ana.get(wrong.id).content
    since = recalled.locator("dl")
    expect(since).to_have_text(re.compile("11:00 → .*09:40"))
    button(recalled, "Pin").click()
    expect(since).to_contain_text("no → yes")
    button(recalled, "Unpin").click()
    expect(since).to_have_text(re.compile("11:00 → .*09:40(?!.*pinned)"))
    assert not ana.get(wrong.id).pinned

    button(record(standing, "Rafina"), "Edit").click()
    standing.get_by_label("Content").fill("Piraeus")
    button(standing, "Save").click()
    changed = main.get_by_role("region", name="Profile entries changed since")
    expect(changed).to_contain_text(re.compile("Piraeus.*Earlier.*Rafina"))
    expect(button(changed, "Edit")).to_be_focused()
    main.get_by_label("Records as of").select_option("now")
    button(main, "Preview").click()
    expect(recalled.locator("pre")).to_contain_text("09:40")
    expect(standing.locator("pre")).to_contain_text("Piraeus")
    expect(changed).to_have_count(0)


def test_a_preview_says_why_it_is_silent_and_stores_nothing(server, ana, show):
    ana.remember(WALNUTS)
    before, main = exported(server.client, user_id=ana.ids.user_id), show("turn")
    enter(main, "The user's message", "Thanks!")
    expect(main).to_contain_text("only small talk")
    enter(main, "The user's message", "Who painted Guernica?")
    expect(main).to_contain_text(re.compile("close enough.*What came closest.*walnuts"))
    main.get_by_label("Recall weak matches too").check()
    button(main, "Preview").click()
    expect(main.locator("pre")).to_contain_text("walnuts")
    assert exported(server.client, user_id=ana.ids.user_id) == before


def test_a_long_conversation_opens_in_view_at_its_latest_or_at_a_linked_message(page, ana, show):
    vector = [1.0] * 384  # which spares the embedder
    moments = ["2024-01-01"] * 20 + ["2024-01-02"] * 160
    said = [says(f"line {n}.", event_time=day, vector=vector) for n, day in enumerate(moments)]
    stored = ana.add_messages("long", said)
    for n in range(25):
        ana.add_messages(f"short {n}", [says("hello", vector=vector)])
    main = show("conversations")
    expect(main.get_by_role("link", name="short 0")).to_contain_text(re.compile(r"\b1 message ·"))
    main.get_by_role("link", name="long").click()
    expect(record(main, "line 179.")).to_be_in_viewport()
    ana.add_messages("long", [says("just said", vector=vector)])
    expect(record(main, "just said")).to_be_in_viewport()
    button(main, "First").click()
    expect(record(main, "line 0.")).to_be_in_viewport()
    button(main, "Later").click()
    expect(main).to_contain_text("51 to 100 of 181")
    button(main, "Latest").click()
    expect(record(main, "just said")).to_be_in_viewport()
    show("conversations", conversation="long", message=stored[120].id)
    expect(main.locator("article[aria-current]")).to_contain_text("line 120.")
    expect(main.locator("article[aria-current]")).to_be_in_viewport()


def test_a_page_that_starts_with_a_reply_leads_to_its_turn_and_one_past_the_end_recovers(ana, show):
    asked, _ = ana.add_messages("chat", [says("Which ferry?"), says("The first.", "assistant")])
    main = show("conversations", conversation="chat", **{"from": 2})
    explain = main.get_by_role("link", name="Explain this turn")
    expect(explain).to_have_attribute("href", re.compile(asked.id))
    show("conversations", conversation="chat", **{"from": 99})
    expect(main.get_by_role("article")).to_have_count(2)


def test_an_entry_opens_its_messages_whatever_their_time_and_shows_what_was_taken_back(ana, show):
    texts = ["I work at Siemens.", "I live in Porto.", "I was laid off."]
    said = [says(text, id=f"m{n}") for n, text in enumerate(texts)]
    ana.add_messages("past", [one | {"event_time": "2020-05-01"} for one in said])
    ana.observe(said[:2])
    ana.flush()
    ana.observe([said[2], says("I love jazz.")])
    main = show("profile")
    expect(main).to_contain_text("1 chat is not yet in the profile")
    button(main, "Flush now").click()
    ended = record(main.get_by_role("region", name="Taken back"), "Siemens")
    button(ended, "Taken back or replaced in (1)").click()
    expect(ended).to_contain_text("I was laid off.")
    entries = main.get_by_role("region", name="Entries")
    button(record(entries, "jazz"), "Sources (1)").click()
    expect(record(entries, "jazz")).to_contain_text("persistent_chat_blobs")
    button(record(entries, "Porto"), "Sources (1)").click()
    record(entries, "I live in Porto.").get_by_role("link", name="Open in its conversation").click()
    expect(main.locator("article[aria-current]")).to_contain_text("I live in Porto.")
    button(main.locator("article[aria-current]"), "Forget").click()
    expect(main).to_contain_text("That message is no longer in this conversation.")
    assert contents(ana.profile()) == ["jazz"]


def test_each_chart_ranks_by_its_own_measure(page, ana, show):
    for n in range(31):
        for error in (None, "busy" if n == 3 else None):
            ana.log_tool_call(f"common{n}", error=error, duration_ms=n)
    ana.log_tool_call("rare", error="broken", duration_ms=1)
    ana.log_tool_call("slow", duration_ms=9000)
    main = show("tools")
    calls, errors, times = (main.get_by_role("table").nth(n) for n in range(3))
    expect(calls).to_contain_text("the top 15 of 33 tools")
    expect(calls).not_to_contain_text("rare")
    expect(errors.get_by_role("rowheader")).to_have_text(["rare", "common3"])
    expect(times.get_by_role("rowheader").first).to_have_text("slow")
    whole, half = (bar.bounding_box()["width"] for bar in errors.locator(".bar").all())
    assert whole == pytest.approx(2 * half, rel=0.02)
