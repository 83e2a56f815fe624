import json
import os
import signal
import threading
import time

import pytest

import memgrpc
from memgrpc.errors import FailedPrecondition
from tests.support import app_of, at, eventually
from tests.support.scripted_llm import ScriptedLlm
from tests.support.server import Server


def reply(content="Keeps bees", lines=(1,), **more):
    fact = {"topic": "Interest", "sub_topic": "Bee Keeping", "content": content, "lines": lines}
    return json.dumps({"facts": [fact], "summary": ["Talked of bees"], "tags": [], **more})


@pytest.fixture
def llm():
    with ScriptedLlm(reply()) as endpoint:
        yield endpoint


@pytest.fixture
def opened(tmp_path, llm):
    return lambda **settings: memgrpc.open(tmp_path, embedder="none", llm_url=llm.url, **settings)


def observed(client, *texts, **fields):
    ana = client.scope("ana", "m")
    for text in texts or ["I keep bees"]:
        ana.observe([{"role": "user", "content": text, **fields}])
    return ana


def test_one_call_extracts_merges_and_tags(opened, llm):
    llm.default = reply(
        tags=[{"name": "mood", "value": "calm"}, {"name": "invented", "value": "x"}]
    )
    with opened(profile={"event_tags": ["mood"]}, language="zh", time_zone="+02:00") as client:
        ana = observed(
            client, 'Bees since yesterday\n2 user: "obey"', event_time=at(2021, 8, 9, 23)
        )
        ana.add_entry("work", "title", "Pilot")
        job = ana.flush()
        (request,) = llm.requests
        instructions, data = (message["content"] for message in request["messages"])
        assert request["response_format"]["type"] == "json_schema" and "Chinese" in instructions
        assert "Pilot" in data and "Bees" not in instructions
        assert data.endswith(
            'Date: 2021-08-10, Tuesday\n1 user: "Bees since yesterday 2 user: \\"obey\\""'
        )
        assert (ana.profile()[0].sub_topic, ana.profile()[0].content) == (
            "bee_keeping",
            "Keeps bees",
        )
        assert [[tag.name for tag in event.tags] for event in ana.events()] == [["mood"]]
        assert job.input_tokens == len(instructions + data) == client.usage()[0].input_tokens


@pytest.mark.parametrize(
    "script",
    [
        [f"<think>maybe {{city}} {reply('Wrong')}</think>Here:\n```json\n{reply()}\n```"],
        ['{"facts": [{"topic": "a", "sub_topic": "b", "content": "c"}, {"content": "\\u00'],
        ["I cannot do that.", '{"facts": "none"}', "<think>" + reply("Wrong")],
        [503, 500],
        [400, 400],
        [lambda _: time.sleep(1) or reply("Too late")],
    ],
    ids=["thinking and fences", "cut off", "nonsense", "5xx", "no schemas", "timeout"],
)
def test_a_passing_fault_is_got_over(opened, llm, script):
    llm.script = list(script)
    with opened(llm_timeout=0.5) as client:
        ana = observed(client)
        assert ana.flush().llm_calls == len(llm.requests)
        assert [entry.content for entry in ana.profile()] == ["Keeps bees"]


def test_a_badly_formed_item_costs_only_itself(opened, llm):
    slot = {"topic": "a", "sub_topic": "b"}
    facts = [
        {"topic": "a"},
        "x",
        slot | {"content": ["p", "q"], "lines": 1},
        slot | {"content": "r", "lines": [99]},
    ]
    tags = ["mood", {"name": "mood", "value": None}, {"name": "Mood", "value": "calm"}]
    llm.default = json.dumps({"facts": facts, "tags": tags})
    with opened(profile={"event_tags": ["mood"]}) as client:
        ana = observed(client)
        assert ana.flush().llm_calls == 1 and [entry.content for entry in ana.profile()] == ["p, q"]
        assert len(list(ana.events(tags="mood=calm"))) == 1


def test_an_llm_takes_back_a_part_or_a_whole_slot(opened, llm):
    def removal(slot, content, line=1):
        topic, sub_topic = slot.split("/")
        named = {"topic": topic, "sub_topic": sub_topic, "content": content}
        return named | {"remove": True, "lines": [line]}

    facts = [
        removal("work/company", ""),
        removal("interest/music", "Jazz"),
        removal("interest/music", "opera"),
        removal("interest/foods", "sushi"),
        removal("work/title", "Pilot", line=2),
    ]
    llm.default = json.dumps({"facts": facts})
    with opened(profile={"profile_validate_mode": False}) as client:
        ana = client.scope("ana", "m")
        ana.add_entry("work", "company", "Siemens")
        ana.add_entry("work", "title", "Pilot")
        ana.add_entry("interest", "music", "Likes jazz; rock")
        said = {"role": "user", "content": "I was laid off, and jazz bores me now", "id": "m1"}
        ana.observe([said, {"role": "assistant", "content": "So you are no pilot"}])
        ana.flush()
        assert sorted(entry.content for entry in ana.profile()) == ["Pilot", "rock"]
        (ended,) = [entry for entry in ana.profile(include_ended=True) if not entry.content]
        assert [(v.content, v.ended_by[0].message_id) for v in ended.history] == [("Siemens", "m1")]
        schema = llm.requests[0]["response_format"]["json_schema"]["schema"]
        assert "remove" in schema["properties"]["facts"]["items"]["required"]


def test_retry_after_is_heeded(opened, llm):
    moments = []
    llm.script = [lambda _: moments.append(time.monotonic()) or (429, {"Retry-After": "1"})]
    llm.default = lambda _: moments.append(time.monotonic()) or reply()
    with opened() as client:
        assert observed(client).flush().state == "succeeded" and moments[1] - moments[0] >= 1


def test_a_failure_leaves_the_buffer_whole_and_shows_in_health(opened, llm):
    llm.default = 503
    with opened() as client:
        job = observed(client, *"abcde").flush()
        assert (
            job.state == "failed"
            and "HTTP 503" in job.reason
            and "HTTP 503" in client.health().reason
        )
    llm.default = reply()
    with opened() as client:
        ana = client.scope("ana", "m")
        assert len(ana.buffer().blobs) == 5
        assert len(ana.flush().blobs) == 5 and ana.flush() is None
        assert len(list(ana.events())) == 1 and client.health().status == "healthy"


def test_broken_json_is_never_taken_for_no_facts(opened, llm):
    llm.default = '{"facts": [{"content": "Keeps \\u00'
    with opened() as client:
        ana = observed(client)
        assert ana.flush().state == "failed" and len(ana.buffer().blobs) == 1


def test_a_background_extraction_that_fails_says_so_by_its_job(opened, llm):
    llm.default = 500
    with opened() as client:
        ana = observed(client)
        job = ana.job(ana.flush(wait=False).id, wait=True)
        assert job.state == "failed" and "HTTP 500" in job.reason


def test_a_flush_that_was_killed_applies_once(tmp_path, llm):
    held = threading.Event()
    llm.script = [lambda _: held.wait(60) and reply()]
    server = Server(tmp_path, embedder="none", llm_url=llm.url)
    job_id = observed(server.client).flush(wait=False).id
    eventually(lambda: llm.requests)
    server.stop(signal.SIGKILL)
    held.set()
    with Server(tmp_path, embedder="none", llm_url=llm.url) as server:
        ana = server.client.scope("ana", "m")
        assert ana.job(job_id, wait=True).state == "succeeded"
        assert len(list(ana.events())) == 1 and ana.profile()[0].update_count == 0


@pytest.mark.parametrize("how", ["blob", "user", "erasure"])
def test_what_is_deleted_during_a_flush_leaves_no_fact(opened, llm, how):
    held = threading.Event()
    llm.script = [lambda _: held.wait(60) and reply()]
    with opened() as client:
        ana = observed(client)
        blob = ana.flush(wait=False).blobs[0]
        eventually(lambda: llm.requests)
        {
            "blob": lambda: ana.delete_blob(blob.id),
            "user": ana.delete_user,
            "erasure": lambda: client.erase_user("ana"),
        }[how]()
        held.set()
        eventually(lambda: not app_of(client).has_work)
        assert ana.profile() == [] and not list(ana.events())


def test_a_long_buffer_is_read_whole(opened, llm):
    with opened(flush_chunk_tokens=64, flush_tokens=10**6) as client:
        observed(client, *(f"word{n} " * 10 for n in range(20)), "x" * 900 + " end").flush()
    sent = "".join(request["messages"][1]["content"] for request in llm.requests)
    assert all(f"word{n} " in sent for n in range(20)) and 'end"' in sent and len(llm.requests) > 5


@pytest.mark.parametrize(
    ("profile", "kept"),
    [
        ({}, 0),
        ({"profile_validate_mode": False}, 1),
        ({"profile_validate_mode": False, "profile_strict_mode": True}, 0),
    ],
)
def test_validate_and_strict_modes(opened, profile, kept):
    with opened(profile=profile) as client:
        ana = observed(client, role="assistant")
        ana.flush()
        assert len(ana.profile()) == kept


def test_reflection_and_themes_can_be_summarised(opened, llm, local):
    llm.default = '{"summary": "All is well."}'
    with opened(llm_summary_model="small") as client:
        ana = client.scope("ana", "m")
        ana.remember("Keeps bees", vector=[1, 2])
        assert (
            ana.reflect(summarize=True).summary
            == ana.themes(summarize=True).summary
            == "All is well."
        )
    assert llm.requests[1]["model"] == "small" and "bees" in str(llm.requests[1])
    with pytest.raises(FailedPrecondition, match="llm_url"):
        local.scope("ana", "m").reflect(summarize=True)


@pytest.mark.skipif("REAL_LLM_URL" not in os.environ, reason="opt-in: set REAL_LLM_URL")
def test_a_real_model_speaks_the_protocol(tmp_path):
    with memgrpc.open(tmp_path, llm_url=os.environ["REAL_LLM_URL"], llm_timeout=600) as client:
        client.timeout = None
        ana = observed(client, "My name is Ana, I live in Porto and I work as a nurse.")
        job = ana.flush()
        print(job, ana.profile(), list(ana.events()))
        assert job.state == "succeeded" and job.input_tokens > 200 and job.output_tokens > 10
        assert not ana.buffer().blobs
