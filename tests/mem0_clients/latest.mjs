// Uses each supported method of the latest npm client.
import assert from "node:assert/strict";
import { MemoryClient, MemoryNotFoundError, ValidationError } from "mem0ai";

const client = new MemoryClient({ apiKey: process.env.MEM0_API_KEY, host: "http://127.0.0.1:8019" });
const userId = "ana maría/1";
const filters = { user_id: userId };
const texts = (reply) => reply.results.map((memory) => memory.memory);
const add = async (content, options) =>
  (await client.add([{ role: "user", content }], { userId, ...options })).results[0];

await client.ping();
const nuts = await add("I am allergic to peanuts", { metadata: { snake_case: 1, camelCase: 2 } });
const oboe = await add("I play the oboe", { runId: "r1", infer: false, timestamp: 86400 });
assert.deepEqual((await client.get(nuts.id)).metadata, { snake_case: 1, camelCase: 2 });

assert.deepEqual(texts(await client.search("what can't I eat?", { filters, topK: 1 })), [nuts.memory]);
const page = await client.getAll({ filters, page: 2, pageSize: 1 });
assert.deepEqual([page.count, page.next, page.results[0].runId], [2, null, "r1"]);

await client.update(oboe.id, { text: "I play the cello", expirationDate: "2020-01-01" });
assert.deepEqual(texts(await client.getAll({ filters })), [nuts.memory]);
assert.equal((await client.getAll({ filters, showExpired: true })).count, 2);
await client.batchUpdate([{ memoryId: oboe.id, text: "I play the harp" }]);
assert.deepEqual(
  (await client.history(oboe.id)).map((entry) => entry.oldMemory),
  [null, "I play the oboe", "I play the cello"],
);
const [user] = (await client.users({ page: 1, pageSize: 1 })).results;
assert.deepEqual([user.name, user.totalMemories], [userId, 2]);

await client.delete(nuts.id, { deleteLinked: true });
await client.batchDelete([oboe.id]);
for (const { id } of [nuts, oboe]) await assert.rejects(client.get(id), MemoryNotFoundError);
for (const remove of [
  () => client.deleteAll({ userId }),
  () => client.deleteUser({ entity_id: user.id }),
  () => client.deleteUsers({ userId }),
  () => client.deleteUsers(),
]) {
  await add("I keep bees", { appId: "shop" });
  await remove();
  assert.equal((await client.users()).count, 0);
}

await assert.rejects(client.search("x", { filters, enableGraph: true }), ValidationError);
await assert.rejects(client.getProject({}), /not supported/);
console.log("npm");
