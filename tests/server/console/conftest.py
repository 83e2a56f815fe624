import shutil
import uuid

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import require
from tests.support.browsing import address, settled

PATIENCE = 60_000


@pytest.fixture(scope="package")
def browser():
    require(shutil.which("chromium"), "chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails on an error in a script, a breach of the page's policy, and an outside request."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 800}, locale="en-GB", timezone_id="Europe/Lisbon"
    )
    context.set_default_timeout(PATIENCE)
    faults = []
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    context.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    context.on("dialog", lambda dialog: dialog.accept())
    yield context.new_page()
    context.close()
    assert not faults


@pytest.fixture
def ana(server):
    return server.client.scope(f"ana-{uuid.uuid4().hex[:8]}", "assistant")


@pytest.fixture
def show(page, server, ana):
    """Opens one of ana's screens by its link, and returns the page's main part."""

    def opened(screen, tab=page, **params):
        tab.goto(address(server.http_url, screen, ana, **params))
        expect(tab.get_by_role("heading", level=1)).to_have_text(screen.capitalize())
        settled(tab)
        return tab.get_by_role("main")

    return opened
