// Every call of Memobase's npm client. Its own tests replace fetch, and so reach no server.

import assert from "node:assert/strict";
import { test } from "node:test";

import { MemoBaseClient } from "@memobase/memobase";

const client = new MemoBaseClient(process.env.HTTP_URL, "any");
const chat = (content) => ({ type: "chat", messages: [{ role: "user", content }] });

async function userWhoSaid(content) {
  const user = await client.getUser(await client.addUser());
  await user.insert(chat(content));
  await user.flush("chat", true);
  return user;
}

test("the project and its users", async () => {
  assert.ok(await client.ping());
  assert.ok(await client.updateConfig("language: en"));
  assert.equal(await client.getConfig(), "language: en");
  const id = await client.addUser({ plan: "free" });
  await client.updateUser(id, { plan: "paid" });
  assert.deepEqual((await client.getOrCreateUser(id)).fields.data, { plan: "paid" });
  assert.equal((await client.getUsers(id)).count, 1);
  assert.ok(Array.isArray(await client.getUsage()));
  assert.ok(await client.deleteUser(id));
  await assert.rejects(client.getUser(id), /404/);
});

test("blobs", async () => {
  const user = await client.getUser(await client.addUser());
  const id = await user.insert({ type: "doc", content: "A packing list", fields: { trip: 1 } });
  assert.ok(await user.flush("doc"));
  assert.equal((await user.get(id)).blob_data.content, "A packing list");
  assert.deepEqual(await user.getAll("doc"), [id]);
  await user.delete(id);
  assert.deepEqual(await user.getAll("doc"), []);
});

test("the profile and a context", async () => {
  const user = await userWhoSaid("I live in Porto.");
  const id = await user.addProfile("Pilot", "work", "title");
  await user.updateProfile(id, "Captain", "work", "title");
  const limited = await user.profile(1000, undefined, undefined, undefined, { contact_info: 0 });
  assert.deepEqual(limited.map((entry) => entry.content), ["Captain"]);
  assert.match(await user.context(), /Captain/);
  await user.deleteProfile(id);
  assert.deepEqual((await user.profile()).map((entry) => entry.content), ["Porto"]);
});

test("events", async () => {
  const user = await userWhoSaid("I sailed to Hydra with my sister.");
  const [event] = await user.event();
  assert.equal((await user.searchEvent("a boat trip"))[0].id, event.id);
  assert.match((await user.searchEventGist("a boat trip"))[0].gist_data.content, /Hydra/);
  await user.updateEvent(event.id, { ...event, event_data: { event_tip: "Went sailing" } });
  assert.equal((await user.event())[0].event_data.event_tip, "Went sailing");
  await user.deleteEvent(event.id);
  assert.deepEqual(await user.event(), []);
});

test("a gist that only its words find", async () => {
  const user = await userWhoSaid("我昨天吃了烤鸭");
  assert.equal((await user.searchEventGist("烤鸭")).length, 1);
});
