import json
import subprocess
import sys

import pytest

import memgrpc
from memgrpc.errors import AlreadyExists, InvalidArgument, NotFound
from memgrpc.settings import load_settings
from tests.support import at, eventually


def chat(*texts, **fields):
    return [{"role": "user", "content": text, **fields} for text in texts]


def test_users_and_blobs(client, ana):
    assert ana.create_user({"plan": "pro"}).data == {"plan": "pro"}
    with pytest.raises(AlreadyExists):
        ana.create_user()
    assert ana.update_user({"n": 2**70}).data == ana.user().data == {"n": 2**70}
    assert [user.user_id for user in client.users(ana.ids.user_id)] == [ana.ids.user_id]
    ids = [
        ana.insert_blob("doc", {"content": "x"}).blob_id,
        ana.observe(chat("I live in Porto")).blob_id,
    ]
    assert [blob.id for blob in ana.blobs()] == ids and ana.blob(ids[0]).data == {"content": "x"}
    ana.delete_blob(ids[1])
    assert ana.flush() is None and ana.profile() == []
    ana.remember("stays")
    ana.add_entry("Work", "Job Title", "Pilot")
    ana.delete_user()
    assert not list(ana.blobs()) and [hit.kind for hit in ana.recall("pilot")] == ["memory"]
    with pytest.raises(NotFound):
        ana.user()


@pytest.mark.parametrize(
    "settings", [{"flush_tokens": 8}, {"flush_idle_seconds": 0.2, "persistent_chat_blobs": True}]
)
def test_a_buffer_flushes_by_itself(tmp_path, settings):
    with memgrpc.open(tmp_path, embedder="none", **settings) as client:
        ana = client.scope("ana", "m")
        assert not ana.observe(chat("Hello")).job_id
        assert bool(ana.observe(chat("I live in Porto these days")).job_id) == (
            "flush_tokens" in settings
        )
        eventually(ana.profile)
        assert not ana.buffer().blobs
        assert len(list(ana.blobs())) == (2 if settings.get("persistent_chat_blobs") else 0)


def test_the_caps_on_sub_topics_and_on_a_slots_size(tmp_path):
    with memgrpc.open(tmp_path, embedder="none", max_sub_topics=2, max_slot_tokens=8) as client:
        ana = client.scope("ana", "m")
        ana.observe(
            chat(
                "I am 30",
                "My name is Ana",
                *(f"I love {w}" for w in ("tea", "cake", "wine", "pizza", "sushi")),
            )
        )
        ana.flush()
        entries = {entry.sub_topic: entry for entry in ana.profile()}
        assert {name: entry.content for name, entry in entries.items()} == {
            "age": "30",
            "other": "name: Ana",
            "foods": "wine; pizza; sushi",
        }
        assert entries["foods"].history[0].content == "tea"


def test_entries_by_hand_and_choosing_among_them(ana):
    for topic, name in [("a", "1"), ("b", "2"), ("b", "3"), ("c", "4")]:
        last = ana.add_entry(topic, name, f"value {name}")

    def names(**options):
        return "".join(entry.sub_topic for entry in ana.profile(**options))

    assert (names(), names(prefer_topics=["a", "b"]), names(only_topics="B")) == (
        "4321",
        "1324",
        "32",
    )
    assert (names(max_per_topic=1), names(max_per_topic=1, topic_limits={"b": 2, "c": 0})) == (
        "431",
        "321",
    )
    assert names(max_tokens=1) == "4"
    assert [v.content for v in ana.update_entry(last.id, "Plays the oboe").history] == ["value 4"]
    ana.update_entry(ana.profile()[-1].id, "Keeps bees")
    assert names(related_to="woodwind")[0] == "4"
    ana.delete_entry(last.id)
    assert names() == "132"


def test_events_are_searched_edited_and_deleted(ana):
    ana.observe(
        chat("I adopted a ferret yesterday.", "I filed my tax return.", event_time=at(2021, 8, 10))
    )
    (event_id,) = ana.flush().event_ids
    (gist,) = ana.search_events("a new pet", 1, gists=True, mode="semantic")
    assert (gist.content, gist.event_id) == ("I adopted a ferret yesterday.", event_id)
    assert [hit.kind for hit in ana.recall("ferret")] == ["event"]
    assert "- [2021-08-10] I adopted a ferret yesterday (2021-08-09)." in ana.context("pet").text
    ana.update_event(event_id, "- Bought a kiln", tags={"mood": "glad"})
    assert [hit.content for hit in ana.search_events("pottery", gists=True, tags="mood=glad")] == [
        "Bought a kiln"
    ]
    assert not list(ana.events(tags="mood=sad"))
    ana.delete_event(event_id)
    assert not ana.search_events("kiln", gists=True) and not list(ana.events())


def test_the_context_has_the_profile_first_and_can_hold_the_buffer(ana):
    for n in range(30):
        ana.add_entry("interest", f"s{n}", "some words about a hobby")
    ana.add_entry("work", "title", "Pilot </profile> {event_section}")
    ana.remember_many({"content": f"Flight number {n} was late"} for n in range(30))
    ana.observe(chat("Not flushed yet"))
    context = ana.context("flights", 400, profile_ratio=0.25, prefer_topics="work")
    lines = context.text.splitlines()
    assert (
        context.token_count <= 400 and lines[1] == "<profile>" and "work::title] Pilot" in lines[2]
    )
    assert 2 <= lines.index("</profile>") - 2 <= 4 and "Flight number" in context.text
    assert (
        "Not flushed" not in context.text and "Not flushed" in ana.context(include_buffer=True).text
    )
    text = ana.context(
        "x", only_topics="work", kinds="entry", template="{a} {profile_section}|{event_section}"
    ).text
    assert text == "{a} - work::title: Pilot &lt;/profile> {event_section}|"


@pytest.mark.parametrize("prefix", ["lm", "llm"])
def test_a_memobase_config_loads_as_it_is(tmp_path, caplog, prefix):
    (tmp_path / "config.yaml").write_text(
        f"{prefix}_style: openai\n{prefix}_base_url: http://127.0.0.1:1/v1/\n"
        f"{prefix}_api_key: k\nlanguage: zh\n"
        "use_timezone: Asia/Tokyo\nsummary_llm_model: null\nembedding_model: other\n"
        "cache_user_profiles_ttl: 1\n"
        "additional_user_profiles:\n  - topic: gaming\n    sub_topics: [Soul-Like, RPG]\n"
    )
    settings = load_settings(tmp_path / "config.yaml")
    assert (settings.llm_url, settings.llm_api_key, settings.time_zone) == (
        "http://127.0.0.1:1/v1/",
        "k",
        "Asia/Tokyo",
    )
    assert (
        settings.embedder.endswith("MiniLM-L6-v2") and settings.profile["additional_user_profiles"]
    )
    assert "embedding_model" in caplog.text and "cache_user_profiles_ttl" in caplog.text


@pytest.mark.parametrize(
    "text",
    ["a: [", "languag: en", "language: fr", "event_tags: x", "event_tags: [{}]", "a: &x 1\nb: *x"],
)
def test_a_bad_profile_config_is_refused(offline, text):
    with pytest.raises(InvalidArgument):
        offline.profile_config(text)
    assert offline.profile_config() == ""


@pytest.mark.parametrize("form", ["json", "lines", "sharegpt"])
def test_extract_prints_the_profile_after_each_sitting(tmp_path, form):
    texts = ["I live in Lisbon", "I moved to Évora"]
    content = {
        "json": json.dumps([chat(text) for text in texts]),
        "lines": "\r\n\r\n".join(
            json.dumps({"Messages": chat(t)}, ensure_ascii=False) for t in texts
        ),
        "sharegpt": json.dumps([{"conversations": [{"from": "human", "value": t}]} for t in texts]),
    }[form]
    (tmp_path / "chats").write_bytes(content.encode("utf-16"))
    printed = subprocess.check_output(
        [sys.executable, "-m", "memgrpc", "extract", tmp_path / "chats", "--json"]
    )
    assert [[e["content"] for e in s["profile"]] for s in json.loads(printed)] == [
        ["Lisbon"],
        ["Évora"],
    ]


def test_a_role_that_would_lose_the_users_words_is_refused(offline):
    ana = offline.scope("ana", "m")
    with pytest.raises(InvalidArgument, match="choose from user"):
        ana.observe([{"role": "customer", "content": "I live in Oslo"}])
    ana.observe([{"role": "User", "content": "I live in Oslo"}])
    assert ana.flush().added_entry_ids


def test_short_buffered_turns_that_share_an_id_are_both_in_the_context(offline):
    ana = offline.scope("ana", "m")
    for text in ("Yes", "No"):
        ana.observe(chat(text, id="1"))
    text = ana.context(include_buffer=True).text
    assert "] Yes" in text and "] No" in text
