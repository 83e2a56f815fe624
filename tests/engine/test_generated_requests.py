"""What holds for every method, whatever it is sent. PROPERTY_SEEDS=50 makes a longer run."""

import os
import random
import re
from collections import Counter

import pytest
from google.protobuf import json_format, text_format

import memgrpc
from memgrpc.api import METHODS
from memgrpc.errors import Internal, MemgrpcError
from memgrpc.store import keys
from memgrpc.v1.access_pb2 import CreateTokenRequest
from tests.engine.generator import DIMENSION, SENTENCES, Generator
from tests.support import app_of, eventually
from tests.support.poison import poison

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", "2")))
ROUNDS, MOST_ROUNDS = 15, 400
TRIED = [method for method in METHODS.values() if method.name != "StopServer"]
READS = re.compile("Get|List|Search|Read|Export|Recall|BuildContext|FindThemes|Reflect|Review")
SECRET = "What only the bystander knows"


class World:
    """A store with some of everything in it, and a generator that has seen its replies."""

    def __init__(self, client, generator, notes):
        self.client, self.generator, self._notes = client, generator, notes
        self._app = app_of(client)
        self._store, self._catalogue = self._app.store, self._app.catalogue
        client.scope("bystander", "m").remember(SECRET, vector=[1] * DIMENSION)
        (self._bystander,) = (entry.partition for entry in self._catalogue.entries())

    def restock(self):
        """Replaces what the requests so far may have deleted."""
        client, rng = self.client, self.generator.rng
        ana, turns = client.scope("ana", "m"), [{"role": "user", "content": "I love green tea"}]
        vector = [rng.random() for _ in range(DIMENSION)]
        ana.add_messages("chat", turns)
        ana.log_tool_call("tea", {"n": 1}, error=rng.choice([None, "no tea"]), duration_ms=5)
        ana.observe(turns)
        with pytest.MonkeyPatch.context() as patch:
            poison(patch.setattr, "flush", lambda: 1 / 0)
            ana.observe([{"role": "user", "content": "POISON"}])
            job = ana.flush()
        results = [
            job,
            *client.set_aside_items(),
            ana.remember(rng.choice(SENTENCES), tags="tea", metadata={"n": 1}, vector=vector),
            ana.blob(ana.insert_blob("doc", "tea").blob_id),
            *list(ana.events())[:1],
            *ana.profile()[:1],
        ]
        for result in results:
            self.generator.learn(result.proto)
        for name, folder in (("notes", self._notes), ("pushed", None)):
            if any(w.name == name and w.folder != str(folder or "") for w in client.workspaces()):
                client.remove_workspace(name)
            client.add_workspace(folder, name=name)
        client.sync_workspace("notes")
        client.push_files("pushed", {"tea.md": "# Tea\nI love green tea"})
        self._settle()

    def check(self, request):
        """Sends it, asserts the properties, and returns whether it was taken."""
        name, before = METHODS[type(request)].name, self._heads()
        try:
            reply = self.client.call(request)
        except MemgrpcError as error:
            assert not isinstance(error, Internal), repr(error.__cause__)
            assert 0 < len(str(error).encode()) < 2000, "a refusal says why, and briefly"
            assert self._heads() == before, f"it changed the store, though refused: {error}"
            return False
        assert type(reply).FromString(reply.SerializeToString()) == reply
        json_format.MessageToJson(reply)  # refuses a time that is out of range
        shows_bystander = SECRET in str(reply)
        assert not shows_bystander or name.startswith("Export")
        if READS.match(name) or getattr(request, "validate_only", False):
            assert self._heads() == before, "a read changed the store"
        else:
            self._settle()
            self._check_write(request, before)
        if not shows_bystander:  # or later requests would spread the text
            self.generator.learn(reply)
        return True

    def _check_write(self, request, before):
        after = self._heads()
        if "scope" in request.DESCRIPTOR.fields_by_name:
            assert after[self._bystander] == before[self._bystander]
            changed = {partition for partition, _ in before.items() ^ after.items()}
            assert len(changed - {keys.SYSTEM}) <= 1, "it changed more than one scope"
        if getattr(request, "request_id", "") and not isinstance(request, CreateTokenRequest):
            self.client.call(request)  # a repeated CreateToken does write: a further secret
            assert self._heads() == after, "a retry wrote again"

    def _heads(self):
        """Every commit raises its partition's revision."""
        heads = {}
        for partition in [keys.SYSTEM, *(entry.partition for entry in self._catalogue.entries())]:
            with self._store.read(partition) as snapshot:
                heads[partition] = snapshot.head
        return heads

    def _settle(self):
        """Waits for flushes and deferred embedding, which would pass for the next call's work."""

        def is_quiet():
            embedder = self.client.health().embedder
            waiting = embedder.pending_count and embedder.state != "off"
            return not waiting and not self._app.has_work

        eventually(is_quiet, pause=0.001)


@pytest.fixture
def world(tmp_path, monkeypatch, seed):
    """Odd seeds have no embedder."""
    files = tmp_path / "files"
    (files / "notes").mkdir(parents=True)
    (files / "notes/tea.md").write_text("---\ntags: [tea]\n---\n# Tea\nGreen, from Faro")
    monkeypatch.chdir(files / "notes")
    settings = {"maintenance_seconds": 1e6, "watch_seconds": 1e6}
    with memgrpc.open(tmp_path / "data", embedder="none" if seed % 2 else None, **settings) as own:
        yield World(own, Generator(random.Random(seed), files), files / "notes")


@pytest.mark.parametrize("seed", SEEDS)
def test_any_request_is_served_or_refused_cleanly(world, seed):
    sent, taken = Counter(), Counter()
    for number in range(MOST_ROUNDS):
        # After the usual rounds, only the methods that have refused everything go on.
        methods = [method for method in TRIED if number < ROUNDS or not taken[method.name]]
        if not methods:
            break
        world.restock()
        for method in world.generator.rng.sample(methods, len(methods)):
            request = world.generator.request(method.request)
            try:
                taken[method.name] += world.check(request)
            except Exception as failure:
                shown = text_format.MessageToString(request, use_short_repeated_primitives=True)
                failure.add_note(f"{method.name} in round {number}:\n{shown[:6000]}")
                raise
            sent[method.name] += 1
    assert not [method.name for method in TRIED if not taken[method.name]]
    assert 0.4 < taken.total() / sent.total() < 0.9, "the mix of good and bad requests is off"
