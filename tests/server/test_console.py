import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from memgrpc.client.local import connect_local
from tests.support import contents, require
from tests.support.server import Server

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    require(shutil.which("chromium"), "chromium")
    data = tmp_path_factory.mktemp("console")
    with Server(data, http="127.0.0.1:0") as server, connect_local(data) as owner:
        server.ana = ana = owner.scope("ana", "assistant")
        ana.remember("Lives in Lisbon", key="home", event_time="2021-03-01")
        ana.remember("Lives in Porto, near the river", key="home", event_time="2025-06-01")
        ana.remember(
            "Allergic to walnuts: never suggest a dessert with nuts", category="preference"
        )
        ana.remember(
            "Plays the oboe in a quartet on Thursdays", tags=["music"], event_time="2025-09-12"
        )
        said = [
            "I work as a nurse",
            "Shall I plan dinner for the quartet?",
            "Yes, with a lemon dessert",
        ]
        turns = [
            {"id": f"m{n}", "role": ["user", "assistant"][n % 2], "content": text}
            for n, text in enumerate(said)
        ]
        ana.add_messages("dinner", turns)
        ana.observe(turns)
        ana.flush()
        for n in range(8):
            ana.log_tool_call(
                "recipes" if n % 4 else "order", error=None if n else "x", duration_ms=n * 20
            )
        server.bo = bo = owner.scope(MARKUP, "assistant")
        bo.remember_many([{"content": f"note {n}"} for n in range(60)])
        bo.remember(MARKUP, tags=[MARKUP], category=MARKUP, metadata={"a": MARKUP})
        bo.add_message(MARKUP, "user", MARKUP, speaker=MARKUP)
        bo.log_tool_call(MARKUP, error=MARKUP, duration_ms=1)
        bo.add_entry(MARKUP, MARKUP, MARKUP)
        server.secrets = {level: owner.create_token(level).secret for level in ("read", "write")}
        with sync_playwright() as playwright:
            server.browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            yield server


@pytest.fixture
def page(console):
    page, faults = console.browser.new_page(viewport={"width": 1100, "height": 620}), []
    page.on("pageerror", faults.append)
    page.on(
        "request", lambda sent: sent.url.startswith(console.http_url) or faults.append(sent.url)
    )
    page.on("dialog", lambda dialog: dialog.accept())
    expect.set_options(timeout=30_000)
    page.goto(console.http_url)
    sign_in(page, console.secrets["write"])
    expect(page.locator("#health")).to_have_text("healthy")
    yield page
    page.close()
    assert not faults


def sign_in(page, secret):
    expect(page.get_by_label("Token", exact=True)).to_be_focused()
    page.keyboard.type(secret + "\n")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def go(page, view, query=None):
    page.get_by_role("link", name=view).press("Enter")
    expect(page.get_by_role("link", name=view)).to_have_attribute("aria-current", "page")
    if query:
        page.get_by_label("Query").fill(query)
        page.keyboard.press("Enter")
    expect(page.locator("main article, main pre, main .item").first).to_be_visible()


def test_add_edit_history_and_forget_by_keyboard(console, page):
    page.get_by_label("A new memory").fill("Keeps bees")
    page.keyboard.press("Enter")
    card = page.locator("main > div > div > article").first
    expect(card).to_contain_text("Keeps bees")
    press(page, "Tab", "Tab", "Enter", "Control+a")
    page.keyboard.type("Keeps wasps")
    press(page, "Tab", "Enter")
    expect(card.get_by_role("button", name="Edit")).to_be_focused()
    press(page, "Tab", "Enter")
    expect(card).to_contain_text("Version 1")
    expect(card).to_contain_text("Keeps bees")
    assert contents(console.ana.memories())[0] == "Keeps wasps"
    press(page, "Tab", "Enter")
    expect(page.locator("main")).not_to_contain_text("Keeps")
    assert console.ana.stats().count == 3


def test_each_view_shows_why(page):
    go(page, "Search", "which dessert for the quartet dinner")
    for text in ("keyword #1", "semantic #1", "embed", "ms in the server"):
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator("article").first).to_contain_text(re.compile(r"[a-z] \+\d+\.\d{3}"))
    assert {"dessert", "quartet"} <= set(page.locator("mark").all_inner_texts())
    if os.environ.get("UPDATE_DOCS"):
        page.screenshot(path=Path(__file__).parents[2] / "docs/console.png")
    with page.expect_request("**/Recall") as sent:
        page.get_by_label("Previous turn").fill("Who comes?")
        page.keyboard.press("Enter")
    assert sent.value.post_data_json["query"]["history"] == ["Who comes?"]
    go(page, "Conversations")
    page.get_by_role("button", name="dinner").press("Enter")
    expect(page.locator("article")).to_have_count(3)
    go(page, "Profile")
    page.get_by_role("button", name="Sources (1)").first.press("Enter")
    expect(page.locator("article article")).to_contain_text("I work as a nurse")
    go(page, "Context", "dessert")
    expect(page.locator("main")).to_contain_text("of 500 tokens")
    expect(page.locator("pre")).to_contain_text("walnuts")
    go(page, "Tools")
    expect(page.get_by_role("table", name="Error rate")).to_contain_text("50.0% (1)")
    widths = [bar.bounding_box()["width"] for bar in page.locator(".bar").all()]
    assert widths[0] == pytest.approx(3 * widths[1], rel=0.02)


def test_stored_text_stays_text_everywhere(page):
    page.get_by_label("Scope").select_option(index=1)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("article")).to_have_count(61)
    for view in ("Memories", "Search", "Conversations", "Profile", "Context", "Tools"):
        go(page, view, "bold" if view in ("Search", "Context") else None)
        expect(page.locator("main")).to_contain_text("img src=x")
        assert not page.locator("img, b").count() and page.title() == "memgrpc"


def test_a_wrong_token_is_asked_for_again_and_a_weak_one_gets_an_error(console, page):
    page.get_by_role("button", name="Forget token").click()
    sign_in(page, "wrong")
    expect(page.get_by_role("dialog")).to_contain_text("unknown or revoked")
    sign_in(page, console.secrets["read"])
    page.get_by_role("button", name="Forget", exact=True).first.click()
    expect(page.get_by_role("alert")).to_contain_text("needs write access")


def test_the_theme_follows_the_system_until_it_is_switched(page):
    light, dark = "rgb(246, 247, 249)", "rgb(20, 23, 28)"
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_role("button", name="Switch theme").press("Enter")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
