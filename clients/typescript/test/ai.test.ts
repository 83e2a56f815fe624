import assert from "node:assert/strict";
import { test } from "node:test";
import {
  generateText,
  type ModelMessage,
  stepCountIs,
  streamText,
  tool,
  wrapLanguageModel,
} from "ai";
import { MockLanguageModelV3 } from "ai/test";
import type { Scope } from "memgrpc";
import { type MemoryOptions, memoryMiddleware } from "memgrpc/ai";
import { ConversationService } from "memgrpc/v1/conversation_pb";
import { z } from "zod";
import { scripted } from "./model.js";
import { env, newScope } from "./support.js";

const tools = {
  tides: tool({ inputSchema: z.object({ port: z.string() }), execute: () => ({ high: "noon" }) }),
};

function remembering(model: MockLanguageModelV3, scope: Scope, options?: MemoryOptions) {
  return wrapLanguageModel({ model, middleware: memoryMiddleware(scope, options) });
}

async function stored(scope: Scope, conversationId = "default") {
  const stub = scope.client.service(ConversationService);
  const { messages } = await stub.listMessages({ scope: scope.ids, conversationId });
  return messages.map(({ role, content }) => `${role}: ${content}`);
}

/** The prompt of the model's latest call, and the same with a line for each message. */
function promptOf(model: MockLanguageModelV3) {
  const { prompt } = [...model.doGenerateCalls, ...model.doStreamCalls].at(-1)!;
  const lines = prompt.map(({ role, content }) => {
    if (typeof content === "string") return `${role}: ${content}`;
    return `${role}: ${content.map((part) => (part.type === "text" ? part.text : part.type))}`;
  });
  return { prompt, lines };
}

for (const [name, run] of Object.entries({ generateText, streamText })) {
  async function ask(model: ReturnType<typeof remembering>, said: string | ModelMessage[]) {
    const settings = { system: "Be brief.", tools, stopWhen: stepCountIs(3) };
    return await (await run({ model, prompt: said, ...settings })).text;
  }

  test(`${name}: the model reads what stands and what is recalled`, async () => {
    const [ana, model] = [newScope(), scripted("At 09:40.")];
    await ana.remember("Answer in British English", { pinned: true });
    await ana.turn("monday", [{ role: "user", content: "The ferry to Hydra leaves at 09:40." }]);
    assert.equal(await ask(remembering(model, ana), "When is the ferry?"), "At 09:40.");
    const [system, recalled, ...rest] = promptOf(model).lines;
    assert.match(system, /^system: Be brief\.\n\n.*British English/s);
    assert.match(recalled, /^user: .*leaves at 09:40/s);
    assert.deepEqual(rest, ["user: When is the ferry?"]);
    assert.deepEqual(await stored(ana), ["user: When is the ferry?", "assistant: At 09:40."]);
    assert.deepEqual(ana.warnings, []);
  });

  test(`${name}: tool steps are stored once, and come back in a later window`, async () => {
    const [ana, model] = [newScope(), scripted({ call: "c1" }, "At noon.", "Welcome.")];
    const wrapped = remembering(model, ana, { conversationId: "beach" });
    await ask(wrapped, "High tide?");
    await ask(wrapped, "Thanks");
    const { prompt, lines } = promptOf(model);
    const exchange = ["user: High tide?", "assistant: tool-call", "tool: tool-result"];
    assert.deepEqual(lines.slice(1), [...exchange, "assistant: At noon.", "user: Thanks"]);
    const tides = { toolCallId: "c1", toolName: "tides" };
    assert.deepEqual(prompt[2].content, [{ type: "tool-call", ...tides, input: { port: "Hydra" } }]);
    const output = { type: "text", value: '{"high":"noon"}' };
    assert.deepEqual(prompt[3].content, [{ type: "tool-result", ...tides, output }]);
    assert.equal((await stored(ana, "beach")).length, 6);
    assert.deepEqual(ana.warnings, []);
  });

  test(`${name}: a whole chat keeps its files, and a new reply replaces the last`, async () => {
    const [ana, model] = [newScope(), scripted("A cat.", "Grey.", "Silver.")];
    const photo = { data: new Uint8Array(2 << 20), mediaType: "image/png", filename: "pet.png" };
    const chat: ModelMessage[] = [
      { role: "user", content: [{ type: "text", text: "What?" }, { type: "file", ...photo }] },
      { role: "assistant", content: "A cat." },
      { role: "user", content: "Colour?" },
    ];
    for (const sent of [chat.slice(0, 1), chat, chat]) await ask(remembering(model, ana), sent);
    const later = ["assistant: A cat.", "user: Colour?"];
    assert.deepEqual(promptOf(model).lines.slice(1), ["user: What?,file", ...later]);
    assert.deepEqual(await stored(ana), ["user: What?\n[pet.png]", ...later, "assistant: Silver."]);
  });

  test(`${name}: if memory fails, the agent goes on and a warning says why`, async () => {
    for (const [ana, why, timeoutMs] of [
      [newScope(env.TEST_REFUSING, { retryMs: 0 }), /no memgrpc server answers/, 60_000],
      [newScope(undefined, { token: "wrong" }), /token/, 60_000],
      [newScope(env.TEST_SILENT), /timed out/, 50],
    ] as const) {
      const model = scripted("Hello.");
      assert.equal(await ask(remembering(model, ana, { timeoutMs }), "Hi"), "Hello.");
      assert.deepEqual(promptOf(model).lines, ["system: Be brief.", "user: Hi"]);
      assert.equal(ana.warnings.length, 2);
      for (const warning of ana.warnings) assert.match(warning, why);
      ana.client.close();
    }
  });
}

test("bad options are refused when the middleware is made", () => {
  const ana = newScope();
  for (const [field, options] of [
    ["maxToken", { maxToken: 5 }],
    ["conversation_id", { conversationId: 7 }],
    ["storeOnly", { storeOnly: true }],
    ["timeoutMs", { timeoutMs: "5000" }],
  ] as const) {
    assert.throws(() => memoryMiddleware(ana, options as never), { field });
  }
  assert.throws(() => memoryMiddleware(ana.client as never), { field: "scope" });
});

test("a chat's only question, sent again, gets a new reply unless fromStart is off", async () => {
  const first = ["user: A joke", "assistant: One"];
  for (const [options, kept] of [[{}, []], [{ fromStart: false }, first]] as [object, string[]][]) {
    const ana = newScope();
    const model = remembering(scripted("One", "Two"), ana, options);
    for (const prompt of ["A joke", "A joke"]) await generateText({ model, prompt });
    assert.deepEqual(await stored(ana), [...kept, "user: A joke", "assistant: Two"]);
  }
});

test("the results of one step stay in one message", async () => {
  const [ana, model] = [newScope(), scripted("Welcome.")];
  const called = { name: "tides", arguments: "{}" };
  const calls = ["c1", "c2"].map((id) => ({ id, type: "function", function: called }));
  await ana.turn("default", [
    { role: "user", content: "Tides?" },
    { role: "assistant", content: null, tool_calls: calls },
    ...calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "Noon" })),
  ]);
  await generateText({ model: remembering(model, ana), prompt: "Thanks" });
  const step = ["assistant: tool-call,tool-call", "tool: tool-result,tool-result"];
  assert.deepEqual(promptOf(model).lines, ["user: Tides?", ...step, "user: Thanks"]);
});

test("a stream that is cancelled or breaks keeps what was said", async () => {
  for (const ending of ["cancel", "break"]) {
    let source!: ReadableStreamDefaultController;
    const stream = new ReadableStream({ start: (controller) => void (source = controller) });
    const [ana, model] = [newScope(), new MockLanguageModelV3({ doStream: { stream } })];
    const reply = await remembering(model, ana).doStream({
      prompt: [{ role: "user", content: [{ type: "text", text: "A story" }] }],
    });
    const reader = reply.stream.getReader();
    source.enqueue({ type: "text-delta", id: "1", delta: "Once" });
    await reader.read();
    if (ending === "cancel") await reader.cancel();
    else await assert.rejects((source.error(new Error("cut")), reader.read()), /cut/);
    assert.deepEqual(await stored(ana), ["user: A story", "assistant: Once"]);
  }
});
