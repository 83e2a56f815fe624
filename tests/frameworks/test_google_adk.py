import asyncio

import pytest
from google.adk.agents import Agent
from google.adk.events import Event, EventActions
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService, Session
from google.adk.tools import load_memory
from google.genai.types import Content, Part

import memgrpc
from memgrpc.errors import InvalidArgument, Unavailable
from memgrpc.integrations.google_adk import MemgrpcMemoryService

FERRY = "The ferry to Hydra leaves at 09:40."
LOOK_UP = Part.from_function_call(name="load_memory", args={"query": "ferry"})


class Scripted(BaseLlm):
    model: str = "scripted"
    replies: list
    prompts: list = []  # noqa: RUF012

    async def generate_content_async(self, llm_request, stream=False):
        self.prompts.append(str([content.model_dump() for content in llm_request.contents]))
        yield LlmResponse(content=Content(role="model", parts=[self.replies.pop(0)]))


def event(text, author="user", invocation="i1", **fields):
    content = Content(parts=[Part(text=text)])
    return Event(author=author, invocation_id=invocation, content=content, **fields)


class User:
    """The service's methods, for one scope."""

    def __init__(self, client, scope):
        self.service = MemgrpcMemoryService(client)
        self.ids = {"app_name": scope.ids.model_id, "user_id": scope.ids.user_id}

    def call(self, method, **arguments):
        return asyncio.run(getattr(self.service, method)(**self.ids | arguments))

    def add(self, events, session="chat"):
        whole = Session(id=session, events=events, **self.ids)
        asyncio.run(self.service.add_session_to_memory(whole))

    def search(self, query, **ids):
        return self.call("search_memory", query=query, **ids).memories

    def ask(self, model, text):
        async def save(callback_context):
            await callback_context.add_session_to_memory()

        runner = Runner(
            app_name=self.ids["app_name"],
            agent=Agent(name="guide", model=model, tools=[load_memory], after_agent_callback=save),
            session_service=InMemorySessionService(),
            memory_service=self.service,
        )
        events = asyncio.run(runner.run_debug(text, user_id=self.ids["user_id"], quiet=True))
        return events[-1].content.parts[0].text


def texts(scope):
    return [message.content for message in scope.messages()]


def test_the_example(run_example):
    model = Scripted(replies=[Part(text="Noted."), Part(text="At 09:40.")])
    run_example("Google ADK", model=model)
    assert "09:40" in model.prompts[1]


@pytest.mark.parametrize("connect", [memgrpc.connect, memgrpc.connect_async])
def test_an_agent_looks_up_an_earlier_session(connect, address, ana, ben, warned):
    user = User(connect(address), ana)
    user.add([event(FERRY, timestamp=1_700_000_000)], "monday")
    model = Scripted(replies=[LOOK_UP, Part(text="At 09:40.")])
    assert user.ask(model, "When do we sail?") == "At 09:40."
    assert FERRY in model.prompts[1] and texts(ana) == [FERRY, "When do we sail?", "At 09:40."]
    found = {entry.content.parts[0].text: entry for entry in user.search("ferry")}
    assert (found[FERRY].author, found[FERRY].timestamp) == ("user", "2023-11-14T22:13:20+00:00")
    assert (found["At 09:40."].author, found["At 09:40."].content.role) == ("guide", "model")
    assert not user.search("ferry", user_id=ben.ids.user_id)
    assert not user.search("ferry", app_name="another") and not user.search(" ") and not warned()


def test_only_what_is_new_and_was_said_is_added(client, ana, warned):
    user, said = User(client, ana), [event("yes"), event("Good", "guide"), event("yes")]
    thought = Content(parts=[Part(text="Hmm", thought=True), LOOK_UP])
    unsaid = [Event(author="guide", content=thought), event("Go", partial=True), Event(author="x")]
    for events in (said[:2], said + unsaid, said[:1]):
        user.add(events)
    more = [said[1], event("Bye", "guide")]
    user.call("add_events_to_memory", events=more, session_id="chat", custom_metadata={"a": 1})
    assert texts(ana) == ["yes", "Good", "yes", "Bye"]
    assert user.search("Bye")[0].custom_metadata["a"] == 1 and not warned()


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_rewind_deletes_what_it_undoes(client, ana, is_whole):
    user = User(client, ana)
    events = [event(f"Step {n}", invocation=f"i{n}", timestamp=1e9 + n) for n in range(4)]
    user.add(events[:3])
    back = EventActions(rewind_before_invocation_id="i1")
    later = [events[3], Event(author="user", actions=back), event("Again", invocation="i5")]
    for _ in range(2):
        added = events[:3] * is_whole + later
        user.call("add_events_to_memory", events=added, session_id="chat")
        assert texts(ana) == ["Step 0", "Again"]


def test_a_deleted_event_stays_deleted(client, ana):
    user, events = User(client, ana), [event(FERRY), event("Noted.", "guide")]
    user.add(events)
    for memory_id in (user.search("ferry")[0].id, "unknown", None):
        user.call("delete_memory", memory_id=memory_id)
    user.add(events)
    assert [entry.content.parts[0].text for entry in user.search("ferry")] == ["Noted."]


def test_memories_are_added_replaced_and_deleted(client, ana):
    def add(text, **fields):
        entry = MemoryEntry(content=Content(parts=[Part(text=text)]), id="home", **fields)
        user.call("add_memory", memories=[entry], custom_metadata={"a": 1})

    user = User(client, ana)
    add("Lives in Porto", timestamp="2024-01-01T10:00:00")
    add("Lives in Faro", author="planner", custom_metadata={"b": 2})
    (found,) = user.search("Where does she live?")
    assert (found.id, found.author, found.custom_metadata) == ("home", "planner", {"a": 1, "b": 2})
    assert found.content.parts[0].text == "Lives in Faro"
    with pytest.raises(InvalidArgument, match="ISO 8601"):
        add("Lives in Rome", timestamp="last week")
    user.call("delete_memory", memory_id="home")
    assert not user.search("Where does she live?")


def test_without_a_server_an_agent_goes_on_but_a_deletion_raises(down, ana, warned):
    user = User(down, ana)
    assert user.ask(Scripted(replies=[LOOK_UP, Part(text="No idea.")]), "When?") == "No idea."
    first, second = warned()
    assert "finds nothing" in first and "not saved" in second and "127.0.0.1" in second
    with pytest.raises(Unavailable):
        user.call("delete_memory", memory_id="home")


def test_the_loop_is_not_blocked(leaves_the_loop_free):
    asked = {"app_name": "m", "user_id": "a", "query": "ferry"}
    leaves_the_loop_free(lambda client: MemgrpcMemoryService(client).search_memory(**asked))
