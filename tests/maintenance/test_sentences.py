"""One sentence on another subject is found in a long text, whenever that text was stored."""

import tarfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import memgrpc
from memgrpc.engine import embedding
from memgrpc.engine.kinds import MEMORY
from memgrpc.maintenance import sentences
from memgrpc.models import embedder
from memgrpc.models.files import ModelError, TextRefused
from memgrpc.models.onnx_encoder import OnnxEncoder
from memgrpc.models.stray_sentences import stray_sentences
from memgrpc.settings import DEFAULT_EMBEDDER
from memgrpc.store.vectors import is_sentence, unpack
from tests.support import app_of, eventually, exported

FACT = "My daughter is allergic to peanuts."
QUESTION = "Which food is dangerous for my child?"
BEFORE = (
    "The database migration failed because the index on the orders table was dangerous to rebuild. "
    "We should rebuild the index before the next database migration. "
    "The orders table has grown, and queries on the table are slow without the index. "
)
AFTER = (
    " After the migration, the slow queries should use the index again. "
    "Please check the database logs for queries that failed during the migration."
)
TEXT = BEFORE + FACT + AFTER
ENCODER = OnnxEncoder(DEFAULT_EMBEDDER)


@pytest.fixture(autouse=True)
def encoded(monkeypatch):
    """Every text that is embedded in bulk."""
    texts = []
    monkeypatch.setattr(embedding, "load_encoder", lambda *_: ENCODER)
    monkeypatch.setattr(
        ENCODER, "encode", lambda own: texts.extend(own) or OnnxEncoder.encode(ENCODER, own)
    )
    return texts


@contextmanager
def as_an_early_release(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(embedder, "stray_sentences", lambda *_: [])
        patch.setattr(sentences.Sentences, "mark_old_scopes", lambda *_: None)
        with memgrpc.open(folder) as client:
            yield client


def sentence_starts(client, user="ana"):
    """By the id of each memory, once the store is up to date."""
    app, found = app_of(client), {}
    eventually(app.backfill.is_up_to_date)
    with app.store.read(app.catalogue.entries("default", user, "m")[0].partition) as snapshot:
        for position, stored in snapshot.scan(MEMORY.keys.vectors):
            rows = unpack(app.embedding.space, stored)
            memory = MEMORY.message.FromString(snapshot.get(MEMORY.keys.records + position))
            found[memory.id] = rows["start"][is_sentence(rows["scale"])].tolist()
    return found


@pytest.mark.parametrize("topics", [ENCODER.topics, lambda _: None], ids=["table", "terms"])
def test_only_the_sentence_that_strays_is_chosen(topics):
    assert [TEXT[start:end] for start, end in stray_sentences(TEXT, [0], topics)] == [FACT]
    for text in (BEFORE + AFTER, BEFORE[:200] + ". " + FACT, "\n" * 400, "图。" * 200):
        assert stray_sentences(text, [0], topics) == []
    assert stray_sentences(TEXT, [10**6, 0, 0], topics) == stray_sentences(TEXT, [0], topics)


def test_it_is_found_and_shown(tmp_path):
    with memgrpc.open(tmp_path) as client:
        ana = client.scope("ana", "m")
        ana.remember(TEXT, id="long")
        ana.remember("The canteen closes early on Fridays")
        (hit,) = ana.search(QUESTION, 1, mode="semantic")
        assert hit.id == "long" and hit.snippet.startswith(f"…{FACT}")
        assert "**peanuts**" in ana.search("allergy to peanuts", 1, mode="semantic")[0].snippet


@pytest.mark.lmdb_only
def test_a_store_of_the_first_release_gains_it(tmp_path, monkeypatch):
    monkeypatch.setattr("memgrpc.models.stray_sentences._FEWEST_WORDS", 4)  # all that it has
    with tarfile.open(Path(__file__).parents[1] / "store/fixtures/format-1-lmdb.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with memgrpc.open(tmp_path / "data") as client:
        gained = {id: starts for id, starts in sentence_starts(client).items() if starts}
        assert gained == {"long": [70 * len("The meeting went on. ")]}
        (hit,) = client.scope("ana", "m").search("a meteor in the sky", 1, mode="semantic")
        assert hit.snippet == "…A comet was seen."


def test_the_update_embeds_only_sentences_and_goes_on_after_a_restart(
    tmp_path, monkeypatch, encoded
):
    facts = [FACT.replace("daughter", who) for who in ("son", "niece", "uncle")]
    with as_an_early_release(tmp_path) as client:
        for number, fact in enumerate(facts):
            client.scope("ana", "m").remember(BEFORE + fact + 10 * AFTER, id=str(number))
    monkeypatch.setattr(sentences, "_READ_AT_ONCE", 1)
    read, real = [], embedding.Embedding.with_sentences

    def stop_at_the_second(self, call, kind, records, stored):
        read.extend(record.id for record in records)
        if read == ["0", "1"]:
            raise ModelError("down")
        return real(self, call, kind, records, stored)

    monkeypatch.setattr(embedding.Embedding, "with_sentences", stop_at_the_second)
    encoded.clear()
    with memgrpc.open(tmp_path, maintenance_seconds=1000) as client:
        eventually(lambda: len(read) >= 2)
    with memgrpc.open(tmp_path) as client:
        assert list(sentence_starts(client).values()) == [[len(BEFORE)]] * 3
    assert read == ["0", "1", "1", "2"]
    assert [text for text in encoded if "peanuts" in text or "index" in text] == facts


def test_an_import_gains_it_once_and_a_callers_vector_is_left_alone(tmp_path):
    with as_an_early_release(tmp_path / "early") as client:
        ana = client.scope("ana", "m")
        ana.remember(TEXT, id="long")
        ana.remember(TEXT + " Thanks.", id="own", vector=np.eye(384)[0])
        records, made_by = exported(client)
    for target in ("new", "newer"):
        with memgrpc.open(tmp_path / target) as client:
            eventually(app_of(client).backfill.is_up_to_date)
            client.import_records(records, embedder=made_by)
            assert sentence_starts(client) == {"long": [len(BEFORE)], "own": []}
            records, made_by = exported(client)


def test_a_refused_sentence_costs_its_record_nothing(tmp_path, monkeypatch):
    with as_an_early_release(tmp_path) as client:
        client.scope("ana", "m").remember(TEXT, id="refused")
        client.scope("ana", "m").remember(TEXT.replace("daughter", "son"), id="taken")

    def refuse(texts):
        if FACT in texts:
            raise TextRefused("not this one")
        return OnnxEncoder.encode(ENCODER, texts)

    monkeypatch.setattr(ENCODER, "encode", refuse)
    with memgrpc.open(tmp_path) as client:
        assert sentence_starts(client) == {"refused": [], "taken": [len(BEFORE)]}
        assert len(client.scope("ana", "m").search("slow SQL", mode="semantic")) == 2
