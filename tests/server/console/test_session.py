"""The first screen, tokens, many users, a proxy and outages."""

import json
import re
import shlex

import pytest
from playwright.sync_api import expect

import memgrpc
from memgrpc.client.local import connect_local
from memgrpc.importers.formats.export_file import write_export
from tests.support import contents, eventually, http
from tests.support.browsing import (
    OF_A_USER,
    Proxy,
    address,
    button,
    enter,
    go,
    record,
    says,
    settled,
    sign_in,
)
from tests.support.poison import poison
from tests.support.server import Server

CHANGING = re.compile("^(Edit|Pin|Unpin|Forget|Remember|Merge into this one|Retry|Flush now)$")


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    data = tmp_path_factory.mktemp("console")
    with memgrpc.open(data, embedder="none") as client, pytest.MonkeyPatch.context() as patch:
        poison(patch.setattr, "flush", lambda: 1 / 0)
        for user in ("ana", "bo"):
            scope = client.scope(user, "m")
            scope.remember_many([{"content": f"The secret of {user}"}] * 2)
            scope.turn("chat", [says("I live in Faro")])
            scope.observe([says("I love POISON")])
            scope.flush()
        for n in range(60):
            client.scope(f"Customer-{n}-of-many", "m").remember("tea")
    with Server(data, embedder="none", http="127.0.0.1:0") as server, connect_local(data) as owner:
        server.owner = owner
        owner.create_token("admin")  # from which on every call needs one
        yield server


def test_an_empty_server_says_what_to_do_and_an_outage_is_told_and_outlived(page, tmp_path):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    main, health = page.get_by_role("main"), page.locator("#health")
    with Server(tmp_path, embedder="none", http="127.0.0.1:0") as server:
        page.goto(url := server.http_url)
        expect(main).to_contain_text("Nothing is stored yet")
        button(main.get_by_role("group", name="curl"), "Copy").click()
        expect(main).to_contain_text("Copied.")
        words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
        assert words[1].startswith(url) and http(words[1], "POST", json.loads(words[-1]))[0] == 200
        expect(main.get_by_role("link", name="ana")).to_contain_text("1 memory")
        server.client.scope("ana", "assistant").add_messages("chat", [says("Hello")])
        expect(main.get_by_role("link", name="ana")).to_contain_text("1 message")
        enter(main, "A memory", "Keeps bees")
        expect(main.get_by_role("article")).to_have_count(2)
        expect(health).to_have_text("healthy")
    expect(health).to_have_text("unreachable")
    go(page, "Profile")
    expect(main.get_by_role("alert").first).to_contain_text("The server does not answer.")
    with Server(tmp_path, embedder="none", http=url.removeprefix("http://")) as server:
        expect(health).to_have_text("healthy")
        expect(main).to_contain_text("No profile yet")
        server.client.scope("ana", "assistant").add_entry("work", "title", "nurse")
        expect(main).to_contain_text("nurse")
        server.client.erase_user("ana")
        expect(main).to_contain_text("No profile yet")


def test_an_export_is_imported_and_another_file_gets_its_command(page, server, ana, tmp_path):
    ana.remember_many([{"content": "Keeps bees"}, {"content": "Plays the oboe"}])
    with (path := tmp_path / "ana.jsonl").open("wb") as file:
        write_export(server.client.export_records(user_id=ana.ids.user_id), file)
    server.client.erase_user(ana.ids.user_id)
    page.goto(address(server.http_url, "start"))
    part = page.get_by_role("region", name="Import a file")

    def choose(name, data):
        expect(part.get_by_label("File to import")).to_be_enabled()
        part.get_by_label("File to import").set_input_files(
            {"name": name, "mimeType": "text/plain", "buffer": data}
        )

    choose("cut.jsonl", b"".join(path.read_bytes().splitlines(True)[:-1]))
    expect(part.get_by_role("alert")).to_contain_text("Nothing was stored: the export was cut off")
    choose("legacy.jsonl", path.read_bytes().replace(b"bees", b"b\xe9es"))
    expect(part.get_by_role("alert")).to_contain_text("not in UTF-8")
    assert not ana.stats().count
    choose("ana.jsonl", b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    expect(part).to_contain_text("Of 2 records: 2 added, 0 already there, 0 refused.")
    assert sorted(contents(ana.memories())) == ["Keeps bees", "Plays the oboe"]
    choose("changed.jsonl", path.read_bytes().replace(b'"Keeps bees"', b'""'))
    expect(part).to_contain_text(re.compile(r"1 already there, 1 refused.Line \d: "))
    choose("Ana's notes.csv", b"content\ntea\n")
    command = shlex.split(part.locator("pre").inner_text())
    assert command[:3] == ["memgrpc", "import", "./Ana's notes.csv"] and "--user=ana" in command


def test_under_a_proxys_prefix_it_is_live_and_a_502_is_a_plain_message(page, server, ana):
    main = page.get_by_role("main")
    with Proxy(server.http_url) as proxy:
        page.goto(address(proxy.url, "memories", ana))
        settled(page)
        ana.remember("Came by the stream")
        expect(main).to_contain_text("Came by the stream")
        proxy.is_broken = True
        go(page, "Conversations")
        expect(main.get_by_role("alert")).to_contain_text(re.compile("^[^<]*status 502.Try again$"))
        expect(page.locator("#health")).to_have_text("unreachable")
        proxy.is_broken = False
        expect(main).to_contain_text("No conversations yet")
        expect(page.locator("body")).not_to_contain_text("does not answer")


def test_health_is_asked_again_soon_while_the_embedder_loads(page, show):
    embedder = {"state": "EMBEDDER_STATE_LOADING"}
    loading = {"status": "HEALTH_STATUS_DEGRADED", "reason": "it is loading", "embedder": embedder}
    replies = [{"status": "HEALTH_STATUS_HEALTHY"}, loading]
    page.route("**/GetHealth", lambda route: route.fulfill(json=replies.pop()), times=2)
    page.clock.install(time=0)
    page.clock.pause_at(60)
    show("memories")
    expect(page.locator("#notices")).to_contain_text("it is loading")
    page.clock.run_for(2000)
    expect(page.locator("#notices")).to_be_empty()


def test_a_user_is_found_by_part_of_the_name_and_a_new_one_appears(page, guarded):
    page.goto(guarded.http_url)
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    sign_in(page, guarded.owner.create_token("read").secret)
    listed = page.get_by_role("main").get_by_role("link")
    expect(listed).to_have_count(50)
    guarded.owner.scope("newcomer", "m").remember("tea")
    expect(listed.first).to_contain_text("newcomer")
    button(page, "Show more").click()
    expect(listed).to_have_count(64)
    page.get_by_label("Find a user").fill("TOMER-59")
    expect(listed).to_have_text([re.compile("Customer-59-of-many")])
    listed.press("Enter")
    expect(record(page, "tea")).to_be_visible()


def test_nothing_of_one_token_stays_for_the_next(page, guarded):
    anas, bos = (guarded.owner.create_token("write", user_id=user) for user in ("ana", "bo"))
    page.goto(address(guarded.http_url, "memories", guarded.owner.scope("ana", "m")))
    sign_in(page, anas.secret)
    expect(page.get_by_role("main")).to_contain_text("The secret of ana")
    guarded.owner.revoke_token(anas.id)
    expect(page.get_by_role("main")).to_contain_text("no longer accepted")
    assert not re.search(r"\bana\b", page.content())
    sign_in(page, bos.secret)
    expect(page.get_by_role("main").get_by_role("link")).to_have_text([re.compile("^bo")])
    assert not re.search(r"\bana\b", page.content() + page.url)
    button(page, "Sign out").click()
    expect(page.get_by_role("main")).to_contain_text("needs a token")
    assert not page.evaluate("sessionStorage.length")


def test_a_read_token_is_offered_no_change_and_a_write_token_can_retry(page, guarded):
    ana, main = guarded.owner.scope("ana", "m"), page.get_by_role("main")
    page.goto(address(guarded.http_url, "search", ana, text="secret Faro"))
    sign_in(page, guarded.owner.create_token("read").secret)
    expect(main).to_contain_text("The secret of ana")
    for screen in ("Get started", *OF_A_USER):
        go(page, screen)
        assert not main.get_by_role("button", name=CHANGING).count(), screen
        assert not main.locator("[type=file], [role=alert]").count(), screen
    aside = main.get_by_role("region", name="Set aside")
    expect(aside.get_by_role("article")).to_have_count(2)
    button(page, "Sign out").click()
    sign_in(page, guarded.owner.create_token("write").secret)
    expect(page.locator("#health")).to_have_text("degraded")
    page.get_by_role("link", name="See what is set aside").click()
    button(record(aside, "ana / m"), "Retry").click()
    expect(aside.get_by_role("article")).to_have_text([re.compile("flush.*bo / m")])
    eventually(lambda: len(ana.profile()) == 2)
