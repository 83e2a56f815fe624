"""Uses a 1.x or 0.1.x Python client, which calls the v1 and v2 routes."""

import mem0

client = mem0.MemoryClient(host="http://127.0.0.1:8019")


def texts(reply):
    """0.1.x returns the server's list, and 1.x wraps it."""
    memories = reply if mem0.__version__.startswith("0.") else reply["results"]
    return [memory["memory"] for memory in memories]


chat = [{"role": "user", "content": "I keep bees"}]
(added,) = client.add(chat, user_id="ana", agent_id="bot", metadata={"n": 1})["results"]
assert added["event"] == "ADD"
assert texts(client.search("insects", user_id="ana", limit=3)) == ["I keep bees"]
assert texts(client.get_all(user_id="ana", metadata={"n": 1})) == ["I keep bees"]
filters = {"AND": [{"user_id": "ana"}, {"agent_id": "*"}]}
assert texts(client.search("insects", version="v2", filters=filters)) == ["I keep bees"]
assert client.get_all(version="v2", filters=filters, page=1, page_size=10)["count"] == 1
client.update(added["id"], "I keep wasps")
assert client.get(added["id"])["memory"] == client.history(added["id"])[-1]["new_memory"]
client.delete(added["id"])
assert texts(client.get_all(user_id="ana")) == []
for delete in (client.delete_all, client.delete_users):
    client.add(chat, user_id="ana")
    assert client.users()["count"] == 1
    delete(user_id="ana")
    assert client.users()["count"] == 0
print(mem0.__version__)
