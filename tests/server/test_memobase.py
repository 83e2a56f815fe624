"""Memobase's own client, unmodified, against a real server."""

import asyncio
import inspect

import httpx
import memobase
import openai
import pytest
from memobase import ChatBlob
from memobase.core import async_entry, entry
from memobase.core.blob import BlobType, DocBlob, SummaryBlob
from memobase.error import ServerError
from memobase.patch.openai import openai_memory

from tests.support import eventually
from tests.support.scripted_llm import ScriptedLlm
from tests.support.server import Server


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("memobase"), http="127.0.0.1:0") as server:
        yield server.http_url


class Driven:
    """Calls either client's methods as plain ones, and notes which."""

    def __init__(self, target, runner, used):
        self.target, self.runner, self.used = target, runner, used

    def __getattr__(self, name):
        def call(*arguments, **options):
            self.used.add(name)
            result = getattr(self.target, name)(*arguments, **options)
            result = self.runner.run(result) if inspect.iscoroutine(result) else result
            return (
                Driven(result, self.runner, self.used)
                if hasattr(result, "insert") and hasattr(result, "user_id")
                else result
            )

        return call


@pytest.mark.parametrize(
    "classes",
    [(entry.MemoBaseClient, entry.User), (async_entry.AsyncMemoBaseClient, async_entry.AsyncUser)],
    ids=["sync", "async"],
)
def test_every_call(url, classes):
    used = set()
    with asyncio.Runner() as runner:
        client = Driven(classes[0](project_url=url, api_key="any"), runner, used)
        assert client.ping()
        config = "event_tags:\n  - name: emotion\n    description: The user's emotional state\n"
        assert client.update_config(config) and client.get_config() == config
        user_id = client.add_user({"a": 1})
        assert client.update_user(user_id, {"b": 2}) == user_id
        assert client.get_user(user_id).target.fields["data"] == {"b": 2}
        user = client.get_or_create_user(user_id)

        said = [
            {
                "role": "user",
                "content": "I'm Gus. I live in Porto. I feel very sad today.",
                "created_at": "2021/08/10",
            }
        ]
        chat = ChatBlob(messages=[*said, {"role": "assistant", "content": "Sorry to hear it."}])
        chat_id, doc_id = user.insert(chat), user.insert(DocBlob(content="x", fields={"f": 1}))
        assert user.get(chat_id).messages == chat.messages and user.get(doc_id).fields == {"f": 1}
        assert user.get_all(BlobType.chat) == user.buffer(BlobType.chat) == [chat_id]
        assert user.flush(BlobType.doc) and user.buffer(BlobType.chat) == [chat_id]
        assert user.delete(doc_id) and user.get_all(BlobType.doc) == []
        assert user.flush(sync=True) and user.get_all(BlobType.chat) == []
        assert user.buffer(BlobType.chat, "done") == [chat_id]
        assert {p.describe for p in user.profile()} == {
            "basic_info: name - Gus",
            "contact_info: city - Porto",
        }

        entry_id = user.add_profile("Pilot", "work", "title")
        assert user.update_profile(entry_id, "Captain", "work", "title")
        chats = [{"role": "user", "content": "Which town is home? Q&A #1"}]
        assert [
            p.content for p in user.profile(only_topics=["work", "x"], topic_limits={"work": 1})
        ] == ["Captain"]
        assert (
            user.profile(chats=chats)[0].content
            == user.profile(prefer_topics=["contact_info"])[0].content
            == "Porto"
        )
        context = user.context(
            chats=[{"role": "user", "content": "I am unhappy"}], fill_window_with_events=True
        )
        assert (
            "- work::title: Captain" in context
            and "sad today" in context.partition("## Past Events:")[2]
        )
        assert (
            user.context(only_topics=["work"], customize_context_prompt="<{profile_section}>")
            == "<- work::title: Captain>"
        )
        assert user.delete_profile(entry_id)

        (event,) = user.event()
        assert [tag.tag for tag in event.event_data.event_tags] == ["emotion"]
        assert len(event.event_data.profile_delta) == 2
        assert [found.id for found in user.search_event("sadness in Porto")] == [event.id]
        assert user.search_event_gist("unhappy")[0].gist_data.content == "I feel very sad today."
        assert user.update_event(
            str(event.id), {"event_tags": [{"tag": "emotion", "value": "sad"}]}
        )
        if hasattr(user.target, "search_event_by_tags"):
            assert len(user.search_event_by_tags(["emotion"], {"emotion": "sad"})) == 1
            assert user.search_event_by_tags(tag_values={"emotion": "glad"}) == []
        (listed,) = client.get_all_users(search=user_id)
        assert (listed["profile_count"], listed["event_count"]) == (2, 1)
        assert user.delete_event(str(event.id)) and user.event() == []

        user.insert(SummaryBlob(summary="User works at Siemens."))
        user.flush(BlobType.summary)
        eventually(lambda: len(user.profile()) == 3)
        assert client.get_daily_usage()[0]["total_insert"] >= 3
        assert client.get_usage()["project_token_cost_month"] == 0
        assert client.delete_user(user_id)
        for call in (lambda: client.get_user(user_id), lambda: user.insert(chat), user.profile):
            with pytest.raises(ServerError, match="CODE 404"):
                call()
        if hasattr(client.target, "close"):
            client.close()
    assert used == {
        name
        for own in classes
        for name, _ in inspect.getmembers(own, inspect.isfunction)
        if name[0] != "_"
    }


def test_the_openai_patch(url):
    with ScriptedLlm("Nice to meet you") as llm:
        memory = memobase.MemoBaseClient(project_url=url, api_key="any")
        client = openai_memory(openai.OpenAI(base_url=llm.url, api_key="none"), memory)

        def say(text):
            client.chat.completions.create(
                messages=[{"role": "user", "content": text}], model="m", user_id="gus"
            )

        say("My name is Gus")
        eventually(lambda: client.flush("gus") and client.get_profile("gus"))
        say("Who am I?")
        assert "basic_info::name: Gus" in llm.requests[-1]["messages"][0]["content"]


def test_the_error_habits_and_web_pages(url):
    with httpx.Client(base_url=f"{url}/api/v1", trust_env=False) as http:
        user = http.post("/users", json={}).json()["data"]["id"]
        for reply, status, errno in [
            (http.post("/users", json={"id": user}), 200, 409),
            (http.post("/users/buffer/nobody/doc"), 200, 404),
            (http.post(f"/users/buffer/{user}/song"), 422, 422),
            (http.post("/users", content="{"), 422, 422),
            (http.get(f"/users/event/{user}?topk=many"), 422, 422),
            (http.get("/nothing"), 404, 404),
            (http.post("/users", headers={"Origin": "http://page.example"}), 403, 403),
            (http.get("/project/users", headers={"Host": "page.example"}), 403, 403),
        ]:
            assert (reply.status_code, reply.json()["errno"], reply.json()["data"]) == (
                status,
                errno,
                None,
            )


def test_text_that_the_embedder_cannot_read_is_found_by_keyword(url):
    client = memobase.MemoBaseClient(project_url=url, api_key="any")
    user, chats = client.get_user(client.add_user()), [{"role": "user", "content": "烤鸭"}]
    user.insert(ChatBlob(messages=[{"role": "user", "content": "我昨天吃了烤鸭"}]))
    user.flush(sync=True)
    assert [event.similarity for event in user.search_event("烤鸭")] == [None]
    assert "烤鸭" in user.context(chats=chats)


@pytest.mark.parametrize(("said", "count"), [("Hello", 0), ("Hello, I'm Ana", 1)])
def test_a_greeting_makes_an_event_only_if_it_tells_something(url, said, count):
    client = memobase.MemoBaseClient(project_url=url, api_key="any")
    user = client.get_user(client.add_user())
    chat_id = user.insert(ChatBlob(messages=[{"role": "user", "content": said}]))
    user.flush(sync=True)
    assert user.buffer(BlobType.chat, "done") == [chat_id]
    assert len(user.event()) == count
