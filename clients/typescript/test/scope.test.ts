import assert from "node:assert/strict";
import { test } from "node:test";
import type { SearchOptions } from "memgrpc";
import { all, newScope } from "./support.js";

test("a memory comes back as plain values", async () => {
  const ana = newScope();
  const fields = { metadata: { floor: 3 }, importance: 7, trust: "verified", key: "home" } as const;
  const text = "Lives in Porto 🏠 波尔图";
  const first = await ana.remember(text, { ...fields, tags: "home", eventTime: "2025-03-09" });
  const found = await ana.get({ key: "home" });
  const { content, metadata, importance, trust, key } = found;
  assert.deepEqual({ content, metadata, importance, trust, key }, { content: text, ...fields });
  assert.deepEqual([found.tags, found.eventTime], [["home"], new Date("2025-03-09T00:00Z")]);
  const second = await ana.remember("Lives in Faro", { key: "home", trust: "verified" });
  assert.deepEqual([first.outcome, second.outcome, second.id], ["created", "superseded", first.id]);
  assert.equal((await ana.get(first.id, { asOf: "2025-04-01T12:00+01:00" })).content, text);
  await assert.rejects(ana.forget(first.id, { etag: first.etag }), { code: "ABORTED" });
  await ana.forget(first.id);
  await assert.rejects(ana.get(first.id), { code: "NOT_FOUND", field: "memory_id" });
});

test("a search goes by meaning, and heeds its filters", async () => {
  const [ana, team] = [newScope(), newScope()];
  const oboe = "Plays the oboe";
  const fields = { tags: ["music"], bank: "arts", source: "chat", agent: "planner", key: "k" };
  const more = { category: "preference", importance: 9, pinned: true, trust: "system" } as const;
  const metadata = { years: 4, since: { city: "Faro" }, day: "2020-05-01" };
  await ana.remember(oboe, { ...fields, ...more, metadata, eventTime: "2021-01-01" });
  await ana.remember("Keeps bees", { metadata: { years: 1 } });
  await team.remember("The office has a bassoon");
  const found = async (options: SearchOptions) =>
    (await ana.search("woodwind music", options)).map((hit) => hit.content);
  const [best, next] = await ana.search("woodwind music");
  assert.ok(best.content === oboe && best.score > next.score && best.similarity! > 0.2);
  const narrow: SearchOptions[] = [
    ...Object.entries({ ...fields, category: "preference" }).map(([name, v]) => ({ [name]: v })),
    ...[{ limit: 1 }, { anyTags: ["music", "food"] }, { minImportance: 8 }, { pinned: true }],
    ...[{ until: new Date("2022-01-01") }, { minSimilarity: best.similarity! - 0.001 }],
    { trust: ["system"] },
    { minTrust: "verified" },
    { where: { years: 4 } },
    { where: { years: { gt: 1, lte: 4 } } },
    { where: { "since.city": { in: ["Faro"] } } },
    { where: { day: { exists: true, lt: new Date("2021-01-01") } } },
  ];
  for (const options of narrow) assert.deepEqual(await found(options), [oboe]);
  assert.deepEqual(await found({ since: "2022-01-01" }), ["Keeps bees"]);
  assert.equal((await found({ furtherScopes: [team] })).length, 3);
  assert.deepEqual(await ana.search("zither", { mode: "keyword" }), []);
});

test("a list runs through its pages", async () => {
  const ana = newScope();
  for (const day of "12345") await ana.remember(day, { eventTime: `2025-01-0${day}` });
  const listed = await all(ana.memories({ pageSize: 2, since: "2025-01-02" }));
  assert.equal(listed.map((memory) => memory.content).join(""), "5432");
});

test("bad input is refused by name, and stores nothing", async () => {
  const ana = newScope();
  const calls: [string, () => Promise<unknown>][] = [
    ["write.memory.importance", () => ana.remember("x", { importance: 11 })],
    ["", () => ana.remember("x", { importance: 1.5 })],
    ["content", () => ana.remember({} as never)],
    ["write.memory.tags[0]", () => ana.remember("x", { tags: new Set(["a"]) as never })],
    ["write.memory.key", () => ana.remember("x", { key: {} as never })],
    ["write.memory.pinned", () => ana.remember("x", { pinned: "false" as never })],
    ["options", () => ana.remember("x", null as never)],
    ["options", () => ana.search("x", 5 as never)],
    ["where", () => ana.search("x", { where: new Map([["n", 1]]) as never })],
    ["furtherScopes", () => ana.search("x", { furtherScopes: [ana.ids as never] })],
    ["timeoutMs", () => ana.search("x", { timeoutMs: NaN })],
    ["timeoutMs", () => ana.search("x", { timeoutMs: "5000" as never })],
    ["profile", () => ana.turn("chat", [question], { profile: "false" as never })],
    ["tag", () => ana.remember("x", { tag: "a" } as never)],
    ["trust", () => ana.remember("x", { trust: "high" as never })],
    ["metadata", () => ana.remember("x", { metadata: { n: NaN } })],
    ["metadata", () => ana.remember("x", { metadata: { n: 1n } })],
    ["eventTime", () => ana.remember("x", { eventTime: "2025-03-09T12:00" })],
    ["eventTime", () => ana.remember("x", { eventTime: "2025-02-30" })],
    ["eventTime", () => ana.remember("x", { eventTime: new Date("soon") })],
    ["banks", () => ana.search("x", { banks: "a" } as never)],
    ["bank", () => ana.search("x", { bank: [] })],
    ["limit", () => ana.search("x", { limit: 0 })],
    ['where["n"]', () => ana.search("x", { where: { n: { over: 1 } as never } })],
    ['where["n"]', () => ana.search("x", { where: { n: undefined as never } })],
    ["messages[0]", () => ana.turn("chat", ["Hello" as never])],
    ["messages[0].tool_call_id", () => ana.turn("chat", [{ role: "tool", content: "x", a: 1 }])],
  ];
  for (const [field, call] of calls) await assert.rejects(call, { code: "INVALID_ARGUMENT", field });
  assert.deepEqual([await all(ana.memories()), (await ana.turn("chat")).window], [[], []]);
});

const ferry = { role: "user", content: "The ferry to Hydra leaves at 09:40." };
const question = { role: "user", content: "When is the ferry?" };

test("a turn's prompt has what stands first, and what is recalled before the question", async () => {
  const ana = newScope();
  await ana.remember("Answer in British English", { pinned: true });
  await ana.turn("monday", [ferry]);
  const call = { id: "c1", type: "function", function: { name: "times", arguments: "{}" } };
  const hello = [{ role: "user", content: "Hello" }, { role: "assistant", content: "" }];
  const asked = { role: "assistant", content: null, tool_calls: [call] };
  const result = { role: "tool", tool_call_id: "c1", content: "None today" };
  const parsedCall = { ...call, function: { ...call.function, parsed_arguments: {} } };
  const turn = await ana.turn("friday", [
    { role: "developer", content: "Be brief." },
    ...hello,
    { ...question, id: "q1", speaker: "Ana" },
    { ...asked, tool_calls: [parsedCall], parsed: null },
    result,
  ]);
  assert.match(turn.standing, /British English/);
  assert.match(turn.recalled, /09:40/);
  assert.equal(turn.storedIds[2], "q1");
  assert.deepEqual(turn.messages(), [
    { role: "developer", content: `Be brief.\n\n${turn.standing}` },
    ...hello,
    ...[{ role: "user", content: turn.recalled }, question, asked, result],
  ]);
  assert.deepEqual(turn.messages("Hi")[0], { role: "system", content: `Hi\n\n${turn.standing}` });
  const quiet = await ana.turn("friday", [{ role: "assistant", content: "No" }], { storeOnly: true });
  assert.throws(() => quiet.messages(), { field: "storeOnly" });
});

test("Anthropic's results are not taken for the question", async () => {
  const ana = newScope();
  await ana.turn("monday", [ferry]);
  const use = { role: "assistant", content: [{ type: "tool_use", id: "t", name: "f", input: {} }] };
  const result = { role: "user", content: [{ type: "tool_result", tool_use_id: "t", content: "" }] };
  const reply = { ...use, type: "message", model: "any", id: "msg_1", usage: {} };
  const turn = await ana.turn("friday", [question, reply, result]);
  assert.deepEqual(turn.forAnthropic("Be brief."), {
    system: [{ type: "text", text: "Be brief." }],
    messages: [{ role: "user", content: turn.recalled }, question, use, result],
  });
});

test("a pinned memory that does not fit is warned of", async () => {
  const ana = newScope();
  await ana.remember("Never book anything without asking first. ".repeat(9), { pinned: true });
  const turn = await ana.turn("chat", [question], { maxTokens: 20 });
  assert.equal(turn.omittedPinnedIds.length, 1);
  assert.match(ana.warnings.join(), /pinned/);
});
