import pytest

import memgrpc
from memgrpc.errors import FailedPrecondition
from memgrpc.maintenance.migrate import migrate
from memgrpc.settings import load_settings
from memgrpc.store.postgres import PostgresStore
from tests.support import (
    eventually,
    exported,
    fill_with_every_kind,
    run,
)


def test_migrating_there_and_back_keeps_everything(tmp_path, postgres, monkeypatch):
    url = postgres.new_database()
    with memgrpc.open(tmp_path / "a") as client:
        for user in ("gone", "ana", "bo"):
            fill_with_every_kind(client, user, "oboe")
        client.erase_user("gone")
        client.create_token("read")
        eventually(lambda: not client.health().embedder.pending_count)
        before = exported(client), list(client.audit()), list(client.tokens())
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(PostgresStore, "load", lambda *_: 1 / 0)
        migrate(load_settings(data=tmp_path / "a"), url, True, lambda scopes, _: scopes)
    with pytest.raises(FailedPrecondition, match="unfinished"):
        memgrpc.open(tmp_path / "node", store=url)
    assert run("verify", "--data", tmp_path / "node", "--store", url, status=1)
    assert "found equal" in run("migrate", "--data", tmp_path / "a", "--to", url).stdout
    assert "has data" in run("migrate", "--data", tmp_path / "a", "--to", url, status=1).stderr
    run("migrate", "--data", tmp_path / "b", "--from", url)
    for folder, store in (("node", url), ("b", "")):
        with memgrpc.open(tmp_path / folder, store=store, embedder="none") as client:
            assert (exported(client), list(client.audit()), list(client.tokens())) == before
            assert (
                client.scope("cy", "m").remember("new")
                and client.scope("cy", "m").stats().count == 1
            )
