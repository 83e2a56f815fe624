import asyncio
import json
from datetime import UTC, datetime

import pytest
from crewai import Agent, BaseLLM, Crew, Task
from crewai.events.event_bus import crewai_event_bus
from crewai.events.types.memory_events import MemoryQueryCompletedEvent, MemorySaveCompletedEvent

from memgrpc.errors import InvalidArgument, Unavailable
from memgrpc.integrations.crewai import MemgrpcMemory

FERRY = "The ferry to Hydra leaves at 09:40."
SAVING = "Thought: Save it\nAction: save_to_memory\nAction Input: " + json.dumps(
    {"contents": [FERRY]}
)


class Scripted(BaseLLM):
    replies: list
    prompts: list

    def call(self, messages, *more, **options):
        self.prompts.append(str(messages))
        return self.replies.pop(0)

    async def acall(self, messages, *more, **options):
        return self.call(messages)

    def supports_function_calling(self):
        return False


def scripted(*replies):
    return Scripted(model="scripted", replies=list(replies), prompts=[])


def crew_of(model, memory, agents_memory=None):
    agent = Agent(role="Guide", goal="Help", backstory="Local", llm=model, memory=agents_memory)
    task = Task(description="When is the ferry?", expected_output="A time", agent=agent)
    return Crew(agents=[agent], tasks=[task], memory=memory)


def contents(found):
    return sorted(getattr(one, "record", one).content for one in found)


def test_the_example(run_example):
    model = scripted("Final Answer: At 09:40.")
    run_example("CrewAI", model=model)
    assert "09:40" in model.prompts[0]


def test_a_crew_saves_with_its_tool_and_a_later_one_recalls(ana, ben, warned):
    MemgrpcMemory(ben).remember("The ferry leaves at 23:15.")
    crew_of(scripted(SAVING, "Final Answer: Saved."), MemgrpcMemory(ana)).kickoff()
    assert any(memory.content.endswith("Saved.") for memory in ana.memories())
    model = scripted(*["Final Answer: At 09:40."] * 3)
    crew = crew_of(model, MemgrpcMemory(ana))
    crew.kickoff_for_each([{}])
    asyncio.run(crew.akickoff())
    crew_of(model, False, MemgrpcMemory(ana)).kickoff()
    assert [FERRY in text and "23:15" not in text for text in model.prompts] == [True] * 3
    assert len(list(ana.memories())) == 3  # the same result is kept once
    ana.remember("Keeps bees")
    crew.reset_memories("memory")
    assert contents(ana.memories()) == ["Keeps bees"] and not warned()


def test_a_copy_of_an_agent_says_that_it_has_lost_its_memory(ana, warned):
    model = scripted("Final Answer: No idea.")
    memory = MemgrpcMemory(ana, llm=model, read_only=True)
    assert crew_of(model, False, memory).kickoff_for_each([{}])[0].raw == "No idea."
    assert "give it to the crew" in warned()[0]


def test_an_llm_picks_out_the_facts_of_a_result(ana):
    memory = MemgrpcMemory(ana, llm=scripted(json.dumps({"memories": [FERRY]})), root_scope="/trip")
    crew_of(scripted("Final Answer: At 09:40."), memory).kickoff()
    assert [(r.content, r.scope) for r in memory.list_records()] == [(FERRY, "/trip/agent/guide")]


@pytest.fixture
def memory(ana):
    memory = MemgrpcMemory(ana)
    memory.remember("Ferry one", "/trip", ["boats"], {"n": 1}, 0.9)
    memory.remember_many(["Ferry two", " "], scope="/trip/hydra", categories=["boats", "times"])
    memory.remember("Ferry three", scope="/trips", source="ana", private=True)
    return memory


def test_recall_heeds_scopes_categories_privacy_and_the_limit(memory):
    one, two, three = "Ferry one", "Ferry two", "Ferry three"
    assert contents(memory.recall("ferry", source="ben")) == [one, two]
    assert contents(memory.recall("ferry", source="ana")) == [one, three, two]
    assert contents(memory.recall("ferry", "/trip", include_private=True)) == [one, two]
    assert contents(memory.recall("ferry", "/trips", include_private=True)) == [three]
    assert contents(memory.recall("ferry", categories=["times", "other"])) == [two]
    assert contents(memory.scope("/trip/hydra").recall("ferry")) == [two]
    assert contents(memory.slice(["/trip/hydra", "/trip"]).recall("ferry one", limit=1)) == [one]
    best, other = asyncio.run(memory.arecall("ferry one"))
    assert 1 >= best.score >= other.score >= 0
    assert (best.record.metadata, best.record.importance) == ({"n": 1}, 0.9)
    assert memory.recall("") == memory.recall("ferry", limit=0) == []


def test_records_are_listed_and_updated(memory, ana):
    assert memory.list_scopes() == ["/trip", "/trips"]
    assert memory.list_categories() == {"boats": 2, "times": 1}
    info = memory.info("/trip")
    assert (info.record_count, info.child_scopes) == (2, ["/trip/hydra"])
    assert "/trip/hydra (1 records)" in memory.tree()
    (record,) = memory.list_records(limit=1, offset=1)
    assert record.content == "Ferry two"
    memory.update(record.id, content="Bus two", scope="/land")
    assert contents(memory.recall("bus", "/land", ["times"])) == ["Bus two"]
    assert memory.remember("Ferry two", "/trip/hydra").id != record.id
    with pytest.raises(ValueError, match="no record"):
        memory.update(ana.remember("Keeps bees").id, content="Keeps wasps")
    reader = MemgrpcMemory(ana, read_only=True)
    assert reader.remember("More") is None and reader.update(record.id, "X").content == "Bus two"


def test_forget_deletes_only_what_passes_every_condition(memory):
    newest = memory.list_records()[0].id
    assert memory.forget(categories=[]) == 0
    assert memory.forget(record_ids=[]) == memory.forget("/trip", record_ids=[newest]) == 0
    assert memory.forget(older_than=datetime(2020, 1, 1, tzinfo=UTC).replace(tzinfo=None)) == 0
    assert memory.forget(metadata_filter={"n": 1}) == memory.forget(record_ids=[newest]) == 1
    assert contents(memory.list_records()) == ["Ferry two"]
    assert memory.forget(categories=["times"], older_than=datetime.now(UTC)) == 1


def test_a_text_with_other_metadata_or_categories_replaces_nothing(ana):
    memory = MemgrpcMemory(ana)
    for categories, order in [([], 1), ([], 2), (["post"], 2), ([], 1)]:
        memory.remember("The order was sent", categories=categories, metadata={"order": order})
    kept = sorted((own.categories, own.metadata["order"]) for own in memory.list_records())
    assert kept == [([], 1), ([], 2), (["post"], 2)]


@pytest.mark.parametrize("name", ["embedder", "storage", "recency_weight", "read_onyl"])
def test_an_option_that_would_do_nothing_is_refused(ana, name):
    with pytest.raises(InvalidArgument, match=f"{name} would have no effect"):
        MemgrpcMemory(ana, **{name: 1})


def test_listeners_hear_of_saves_and_searches(ana):
    heard = []
    with crewai_event_bus.scoped_handlers():
        for kind in (MemorySaveCompletedEvent, MemoryQueryCompletedEvent):
            crewai_event_bus.on(kind)(lambda source, event: heard.append(event.type))
        asyncio.run(MemgrpcMemory(ana).aremember(FERRY))
        MemgrpcMemory(ana).recall("ferry")
        crewai_event_bus.flush()
    assert sorted(heard) == ["memory_query_completed", "memory_save_completed"]


def test_without_a_server_a_crew_goes_on_but_a_deletion_raises(down, warned):
    memory, model = (
        MemgrpcMemory(down.scope("ana", "m")),
        scripted(SAVING, "Final Answer: No idea."),
    )
    assert crew_of(model, memory).kickoff().raw == "No idea."
    assert "127.0.0.1" in model.prompts[1]
    for consequence in ("without memory", "memory was not saved", "memories were not saved"):
        assert any(consequence in text and "127.0.0.1" in text for text in warned())
    with pytest.raises(Unavailable):
        memory.reset()


def test_the_loop_is_not_blocked(leaves_the_loop_free):
    leaves_the_loop_free(lambda client: MemgrpcMemory(client.scope("a", "m")).arecall("ferry"))
