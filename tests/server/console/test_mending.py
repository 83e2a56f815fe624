"""Adding, changing and merging records, and what the page does to any text."""

import re

from playwright.sync_api import expect

from tests.support import contents, eventually
from tests.support.browsing import MARKUP, address, button, enter, go, record, settled


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_memory_is_added_edited_pinned_and_forgotten_by_keyboard(page, ana, show):
    main = show("memories")
    expect(main).to_contain_text("No memories yet")
    enter(main, "A new memory", "Keeps bees")
    expect(main).to_contain_text(re.compile("1 memory(?!s)"))
    press(page, "Tab", "Tab", "Tab", "Enter")
    expect(main.get_by_label("Content")).to_be_focused()
    press(page, "Control+a")
    page.keyboard.type("Keeps wasps")
    press(page, "Control+Enter")
    expect(button(main, "Edit")).to_be_focused()
    press(page, "Tab", "Enter")
    expect(button(main, "Unpin")).to_be_focused()
    assert [(one.content, one.pinned) for one in ana.memories()] == [("Keeps wasps", True)]
    press(page, "Tab", "Enter")
    expect(main).to_contain_text("No memories yet")


def test_a_hit_is_pinned_and_forgotten_and_its_history_shows_each_change(ana, show):
    made = ana.remember("Keeps bees", tags=["hobby"], expire_time="2999-01-02")
    ana.update(made.id, tags=["work"])
    ana.update(made.id, importance=9)
    main = show("search", text="bees")
    expect(main).to_contain_text("expires 2 Jan 2999")
    button(main, "Pin").click()
    button(main, "History (4)").click()
    changes = ["tags#hobby → #work", "importance5 → 9", "pinnedno → yes"]
    expect(main.locator("article dl")).to_have_text(changes)
    button(main, "Forget").click()
    expect(main).not_to_contain_text("Keeps bees")
    assert not ana.stats().count


def test_a_double_click_or_a_lost_reply_stores_one_memory(page, ana, show):
    main = show("memories")
    field = main.get_by_label("A new memory")
    field.fill("clicked twice")
    button(main, "Remember").dblclick()
    expect(record(main, "clicked twice")).to_be_visible()

    held = []
    page.route("**/CreateMemory", lambda route: held.append(route))
    field.fill("sent thrice")
    press(page, "Enter", "Enter")
    eventually(lambda: page.title() and held)  # a route is handled only during a call to the page
    expect(button(main, "Remember")).to_be_disabled()
    (sent,) = held
    assert sent.fetch().ok
    sent.abort()
    expect(main.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute("**/CreateMemory")
    field.press("Enter")
    expect(field).to_be_empty()
    assert contents(ana.memories()) == ["sent thrice", "clicked twice"]


def test_an_edit_in_two_tabs_shows_both_versions_and_a_choice(page, ana, show):
    made = ana.remember("Lives in Lisbon")
    first, second = show("memories"), show("memories", page.context.new_page())
    for main, text in ((first, "Lives in Porto"), (second, "Lives in Braga")):
        button(main, "Edit").click()
        main.get_by_label("Content").fill(text)
    first.get_by_label("Importance", exact=True).fill("8")
    button(first, "Save").click()
    expect(button(second, "Show the latest changes")).to_be_visible()
    button(second, "Save").click()
    expect(second.get_by_role("group", name="Conflict")).to_contain_text(re.compile("Porto.*Braga"))
    button(second, "Save mine").click()
    expect(button(first, "History (3)")).to_be_visible()
    assert (ana.get(made.id).content, ana.get(made.id).importance) == ("Lives in Braga", 8)

    entry = ana.add_entry("work", "company", "Siemens")
    main = show("profile")
    button(main, "Edit").click()
    main.get_by_label("Content").fill("Bosch")
    ana.update_entry(entry.id, "Nokia")
    button(main, "Save").click()
    expect(main.get_by_role("group", name="Conflict")).to_contain_text(re.compile("Nokia.*Bosch"))
    button(main, "Keep theirs").click()
    expect(main).not_to_contain_text("Bosch")
    assert contents(ana.profile()) == ["Nokia"]


def test_typed_text_outlasts_a_change_of_screen_and_a_live_change(page, ana, show):
    ana.remember("Keeps bees")
    main = show("memories")
    button(main, "Edit").click()
    typed = {
        "Memories": ("A new memory", "Content"),
        "Search": ("Query",),
        "Turn": ("The user's message",),
    }
    for screen, labels in typed.items():
        go(page, screen)
        for label in labels:
            main.get_by_label(label).fill(f"half of {label}")
    for screen, labels in typed.items():
        go(page, screen)
        for label in labels:
            expect(main.get_by_label(label)).to_have_value(f"half of {label}")
    go(page, "Memories")
    ana.remember("Arrived meanwhile")
    button(main, "Show the latest changes").click()
    expect(record(main, "Arrived meanwhile")).to_be_visible()
    expect(main.get_by_label("Content")).to_have_value("half of Content")


def test_duplicates_and_conflicts_lie_side_by_side_and_merge_with_one_click(ana, show):
    texts = ["Lives in Lisbon", "Lives in Porto", "Plays the oboe", "Plays the oboe."]
    *_, oboe = ana.remember_many({"content": text} for text in texts)
    main = show("review")
    conflict, twins = (main.get_by_role("group", name=kind) for kind in ("conflict", "duplicate"))
    left, right = (side.bounding_box() for side in conflict.get_by_role("article").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    button(record(conflict, "Lisbon"), "Merge into this one").click()
    expect(conflict).to_contain_text("Merged")
    assert sorted(contents(ana.memories())) == [texts[0], *texts[2:]]
    ana.update(oboe.id, importance=9)
    button(twins, "Merge into this one").first.click()
    expect(twins.get_by_role("alert")).to_contain_text("changed since the review")
    button(main, "Review again").click()
    expect(main).to_contain_text("1 group among 3 memories")
    main.get_by_text("Filters", exact=True).click()
    enter(main, "Least importance", "9")
    expect(main).to_contain_text("0 groups among 1 memory")


def test_every_screen_keeps_text_as_text_fits_a_phone_and_labels_its_fields(page, server):
    text = MARKUP + "w" * 70
    bo = server.client.scope(text, "assistant")
    for _ in range(2):
        made = bo.remember(text, tags=[text], category=text, metadata={"a": text}, pinned=True)
    bo.add_message(text, "user", text, speaker=text)
    bo.log_tool_call(text, {"a": text}, error=text, duration_ms=1)
    bo.add_entry(text, text, text)
    page.set_viewport_size({"width": 360, "height": 740})
    screens = [
        ("memories", {"id": made.id}),
        ("users", {"find": "onerror"}),
        ("memories", {"tags": text}),
        ("search", {"text": "bold", "limit": 9}),
        ("conversations", {}),
        ("conversations", {"conversation": text}),
        ("turn", {"conversation": text}),
        *((screen, {}) for screen in ("start", "profile", "tools", "review")),
    ]
    for screen, params in screens:
        with page.expect_response(re.compile(r"/(Get|List|Re|Preview)(?!Caller|Health)")):
            page.goto(address(server.http_url, screen, bo, **params))
        settled(page)
        expect(page.get_by_role("main")).to_contain_text("img src=x")
        assert not page.locator("img, b, [role=alert]").count() and "memgrpc" in page.title()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, screen
        fields = page.locator("input, select, textarea")
        assert fields.evaluate_all("all => all.every(field => field.labels.length)"), screen


def test_the_theme_follows_the_system_until_it_is_switched(page, show):
    light, dark = "rgb(246, 247, 249)", "rgb(20, 23, 28)"
    show("memories")
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    button(page, "Switch theme").press("Enter")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
