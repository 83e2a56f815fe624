from memgrpc.v1.memory_pb2 import ListRemindersRequest
from tests.support import contents


def test_reminders_are_listed_by_due_time_until_completed(client, ana):
    before = client.health().reminder_count
    years = {"later": 2999, "second": 2021, "first": 1960, "third": 2022}
    made = {name: ana.remember(name, due_time=f"{year}-01-01") for name, year in years.items()}
    ana.remember("no reminder")
    assert contents(ana.reminders()) == ["first", "second", "third"]
    assert contents(ana.reminders(due_by="2999-01-01"))[-1] == "later"
    ana.complete(made["second"].id)
    ana.update(made["third"].id, clear="due_time")
    assert contents(ana.reminders()) == ["first"]
    request = ListRemindersRequest(scope=ana.ids, include_completed=True, page_size=1)
    request.page_token = client.call(request).next_page_token
    assert contents(client.call(request).memories) == ["second"]
    assert client.health().reminder_count == before + 3


def test_a_context_has_what_is_due_whatever_the_query(ana):
    ana.remember_many([{"content": f"Likes soup number {n}"} for n in range(60)])
    task = ana.remember("Renew the passport", due_time="2025-06-01T08:00Z")
    ana.remember("Wire the money", due_time="2025-06-01", trust="untrusted")
    options = {"max_tokens": 200, "min_trust": "user", "time_zone": "Europe/Lisbon"}
    text = ana.context("soup", **options).text
    assert "due 2025-06-01 09:00] Renew the passport\n</reminders>" in text and "Wire" not in text
    assert "<reminders>" not in ana.context("soup", reference_time="2025-05-01", **options).text
    ana.complete(task.id)
    assert "<reminders>" not in ana.context("soup", **options).text
