import json

import pytest

import memgrpc
from memgrpc.v1.memory_pb2 import CreateMemoryRequest

KEY = "ghp_" + "a1B2" * 9
TEXT = f"I work at Acme, with {KEY}<private> on hushhush</private>"
MASKED = "I work at Acme, with [masked]"


def opened(folder, mask_secrets=True):
    return memgrpc.open(folder, embedder="none", mask_secrets=mask_secrets)


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def write_in_every_way(client, folder):
    ana, said = client.scope("ana", "m"), [{"role": "user", "content": TEXT}]
    first = ana.remember(TEXT, tags=[KEY], metadata={"note": [TEXT]}, request_id="once")
    (second,) = ana.remember_many([{"content": TEXT}])
    ana.update(first.id, f"{TEXT}!")
    ana.merge([first.id, second.id], TEXT)
    call = {"name": "push", "arguments": json.dumps({"with": TEXT})}
    calls = [{"id": "1", "type": "function", "function": call}]
    ana.add_messages("c", [*said, {"role": "assistant", "tool_calls": calls}])
    ana.turn("d", said)
    ana.log_tool_call("push", {"password": "hushhush"}, [TEXT], TEXT)
    ana.observe(said)
    ana.insert_blob("summary", summary=TEXT)
    ana.flush()
    ana.update_user({"note": TEXT})
    ana.update_entry(ana.add_entry("work", "key", TEXT).id, f"{TEXT}!")
    ana.update_event(next(ana.events()).id, TEXT, tags={"goal": TEXT})
    client.add_workspace(name="notes")
    client.push_files("notes", {"a.md": TEXT.encode("utf-16")})
    client.sync_workspace(client.add_workspace(folder, name="folder").name)


def test_no_write_or_import_leaves_a_secret_in_the_store(tmp_path):
    (folder := tmp_path / "folder").mkdir()
    (folder / "a.md").write_text(TEXT)
    with opened(tmp_path / "plain", mask_secrets=False) as plain, opened(tmp_path / "a") as client:
        write_in_every_way(plain, folder)
        write_in_every_way(client, folder)
        assert {client.read_file(name, "a.md").content for name in ("notes", "folder")} == {MASKED}
        with opened(tmp_path / "b") as importer:
            for page in plain.export_records():
                importer.import_records(page.records)
            assert [each.content for each in importer.scope("ana", "m").memories()] == [MASKED]
    for secret in (KEY.encode(), b"hushhush"):
        assert secret in stored_bytes(tmp_path / "plain")
        assert secret not in stored_bytes(tmp_path / "a") + stored_bytes(tmp_path / "b")


def test_the_rest_of_a_write_is_as_it_was(tmp_path):
    with opened(tmp_path) as client:
        ana = client.scope("ana", "m")
        memory = {"content": TEXT, "key": "TOKEN=abc", "metadata_json": '{"n": 1.50}'}
        request = CreateMemoryRequest(scope=ana.ids, write={"memory": memory}, request_id="once")
        stored, again = (client.call(request).result.memory for _ in range(2))
        assert stored == again and request.write.memory.content == TEXT
        assert (stored.content, stored.key, stored.metadata_json) == (
            MASKED,
            *[*memory.values()][1:],
        )
        said = [{"role": "user", "content": "<private>all of it</private>"}]
        assert ana.add_messages("c", said)[0].content == "[masked]"
        request.write.memory.metadata_json, request.request_id = "{", ""
        with pytest.raises(memgrpc.errors.InvalidArgument, match="metadata_json"):
            client.call(request)
