import uuid

import pytest

import memgrpc
from memgrpc.engine import Catalogue, Transaction
from memgrpc.errors import NotFound
from memgrpc.maintenance.verify import verify_store
from memgrpc.services.workspace import files
from memgrpc.store import keys
from memgrpc.v1.workspace_pb2 import ListBacklinksRequest
from tests.services.workspace.test_workspaces import found, indexed, write
from tests.support import app_of, eventually

ID = "9f2c41d07be84a5c8d3e6f1a2b4c5d6e"


@pytest.fixture
def vault(local):
    name = local.add_workspace(name=str(uuid.uuid4())).name
    yield name
    local.remove_workspace(name)


def sources(client, name, path):
    return [source.path for source in client.backlinks(name, path, exact=True)]


def change(client, name, plan):
    store = app_of(client).store
    partition = next(e.partition for e in Catalogue(store).entries() if e.model_id == name)
    with store.read(partition) as snapshot:
        plan(transaction := Transaction(partition, snapshot, "test"))
    transaction.batch.log_entry = transaction.log.SerializeToString()
    store.commit(partition, transaction.batch)


def test_every_way_to_write_a_link(local, vault):
    linking = [
        *["[[Café list]]", "![[cafe\u0301 LIST.md#^b1]]", "[[food/Café\xa0list|at]]", "[[Coffee]]"],
        *["| [[Café list\\|x]] |", "# See [[Café list]]", "#[[Café list]]", "type:: [[Coffee]]"],
        *['---\nup: "[[Café list]]"\n---', "---\nsee:\n  - [[Café list]]\n---"],
        *["[a](../food/Caf%C3%A9%20list.md)", '[a](</food/Café list.md> "title")'],
        *["[a](Café%20list#top)", "[a]: ../food/Café%20list.md", "[![b](b.png)](Café%20list.md)"],
    ]
    others = [
        *["`[[Café list]]`", "```\n[[Café list]]\n```", "\\[[Café list]]", "[[drink/Café list]]"],
        *["[a](https://example.com/Café%20list.md)", "[a](./Café%20list.md)", "[[Cafe list]]"],
        *["[a](../../food/Café%20list.md)", "Café list"],
    ]
    notes = {f"day/{at:02}.md": text for at, text in enumerate(linking + others)}
    target = {"food/Café list.md": "---\naliases: [Coffee]\n---\n[[Café list]] [[#top]]"}
    local.push_files(vault, notes | target)
    assert [notes[path] for path in sources(local, vault, "food/Café list.md")] == linking


def test_a_journal_is_found_by_its_day_as_a_link_writes_it(local, vault):
    days = {f"journals/2024_03_{day}.md": "- Rain" for day in (15, 16)}
    local.push_files(vault, days | {"kiln.md": "Fired on [[Mar 15th, 2024]]"})
    assert local.read_file(vault, "Mar 15th, 2024").path == "journals/2024_03_15.md"
    assert [source.path for source in local.backlinks(vault, "Mar 15th, 2024")] == ["kiln.md"]


def test_what_a_backlink_has(client):
    name = client.add_workspace(name=str(uuid.uuid4())).name
    trip = "# Trip\n[by sea](Boats.md#night%20boat)\n\n  Take [[Ferry#Times|it]] early."
    client.push_files(name, {"Boats.md": "alias:: Ferry", "trip.md": trip})
    (source,) = client.backlinks(name, "ferry")
    assert (source.path, source.title) == ("trip.md", "Trip")
    assert [(link.line, link.heading, link.label, link.text) for link in source.links] == [
        (2, "night boat", "by sea", "[by sea](Boats.md#night%20boat)"),
        (4, "Times", "it", "Take [[Ferry#Times|it]] early."),
    ]
    assert found(client, name, "ferry") and client.read_file(name, "Ferry").aliases == ["Ferry"]
    with pytest.raises(NotFound):
        sources(client, name, "ferry")
    client.remove_workspace(name)


def test_files_of_one_name(local, vault):
    notes = dict.fromkeys(["index.md", "a/index.md", "a/b/todo.md", "c/todo.md"], "")
    notes |= {"a/wiki.md": "[[index]] [[todo]]", "a/md.md": "[x](index.md) [[b/todo]]"}
    local.push_files(vault, notes | {"alias.md": "alias:: todo"})
    assert sources(local, vault, "index.md") == sources(local, vault, "c/todo.md") == ["a/wiki.md"]
    assert sources(local, vault, "a/index.md") == ["a/md.md"]
    assert sources(local, vault, "a/b/todo.md") == ["a/md.md"]
    assert not sources(local, vault, "alias.md")


def test_logseqs_and_notions_links(local, vault):
    notes = {
        "journals/2024_03_15.md": "- [[food/Rye]]",
        "pages/Food___Rye.md": "- baked [[Mar 15th, 2024]]",
        "pages/b.md": "- [[Friday, 15.03.2024]]",
        "pages/c.md": "- [[Mar 16th, 2024]]",
        f"Trips/Visa (new) {ID}.md": "# Visa",
        "n/link.md": f"[Visa](../Old%20place/Visa%20(new)%20{ID}.md)",
        "n/relation.md": f"# A\n\nTask: Visa (../Trips/Visa%20(new)%20{ID}.md)",
        "n/site.md": f"[Visa](https://www.notion.so/Visa-new-{ID}?pvs=21)",
    }
    local.push_files(vault, notes)
    assert sources(local, vault, "journals/2024_03_15.md") == ["pages/Food___Rye.md", "pages/b.md"]
    assert sources(local, vault, "pages/Food___Rye.md") == ["journals/2024_03_15.md"]
    assert sources(local, vault, f"Trips/Visa (new) {ID}.md") == [*notes][-3:]


def test_pages_of_backlinks(local, vault):
    notes = {
        f"{at:03}.md": ["[[hub]]", "[[centre]]", "[[hub]] [[centre]]"][at % 3] for at in range(99)
    }
    local.push_files(vault, notes | {"hub.md": "alias:: centre"})
    request = ListBacklinksRequest(workspace={"name": vault}, path="hub", page_size=40)
    pages = []
    while not pages or request.page_token:
        pages.append(local.call(request))
        request.page_token = pages[-1].next_page_token
    assert [(page.path, len(page.backlinks)) for page in pages] == [
        ("hub.md", size) for size in (40, 40, 19)
    ]
    assert [source.path for page in pages for source in page.backlinks] == [*notes]


def test_links_follow_the_folder_and_survive_an_export(tmp_path):
    notes = tmp_path / "notes"
    write(notes, {"a.md": "[[plan]]", "b.md": "[[plan]] [[goal]]"})
    with memgrpc.open(tmp_path / "data", embedder="none") as client:
        name, _ = indexed(client, notes)

        def synced(path):
            client.sync_workspace(name)
            assert not verify_store(app_of(client).store).problems
            return sources(client, name, path)

        write(notes, {"old/plan.md": ""})
        assert synced("old/plan.md") == ["a.md", "b.md"]
        write(notes, {"plan.md": ""})
        assert (synced("old/plan.md"), synced("plan.md")) == ([], ["a.md", "b.md"])
        (notes / "plan.md").rename(notes / "goal.md")
        (notes / "a.md").rename(notes / "z.md")
        assert (synced("old/plan.md"), synced("goal.md")) == (["b.md", "z.md"], ["b.md"])
        (notes / "z.md").unlink()
        write(notes, {"b.md": "[[goal]]"})
        assert (synced("old/plan.md"), synced("goal.md")) == ([], ["b.md"])

        records = [record for page in client.export_records() for record in page.records]
        client.remove_workspace(name)
        client.import_records(records)
        assert sources(client, name, "goal.md") == ["b.md"]

        key = keys.LINKS + keys.digest("goal") + keys.digest("b.md")
        change(client, name, lambda transaction: transaction.put(key, None))
        assert "links disagree" in verify_store(app_of(client).store).problems[0]


@pytest.mark.parametrize("is_pushed", [False, True])
def test_what_an_earlier_release_stored_gains_its_fields(local, tmp_path, is_pushed):
    notes = {"a.md": "Row to [[b]] #boats", "b.md": "---\naliases: [Skerry]\n---\nAn island."}
    write(tmp_path, notes)
    name = local.add_workspace(None if is_pushed else tmp_path, name=str(uuid.uuid4())).name
    local.push_files(name, notes) if is_pushed else local.sync_workspace(name)

    def as_released(transaction):
        old = [files.parse_file(name, path, text.encode(), 0, None) for path, text in notes.items()]
        for parsed in old:
            parsed.link_entries.clear()
            for field in ("reader", "other_names", "link_keys"):
                parsed.stored.ClearField(field)
            for message in (parsed.stored.file, *parsed.passages):
                del message.tags[:], message.aliases[:]
        files.FileWriter().apply(transaction, [], old)

    eventually(lambda: not local.workspace_stats(name).workspace.pending_count)
    change(local, name, as_released)
    assert not found(local, name, "skerry") and not sources(local, name, "b.md")
    before = local.workspace_stats(name).workspace.revision
    result = local.sync_workspace(name)
    assert (result.changed_count, result.workspace.pending_count) == (0, 0)
    assert found(local, name, "skerry") == ["b.md"]
    assert found(local, name, "row", tags="boats") == sources(local, name, "b.md") == ["a.md"]
    # One commit: nothing was embedded after it, and the next sync has nothing to do.
    assert local.sync_workspace(name).workspace.revision == before + 1
    local.remove_workspace(name)
