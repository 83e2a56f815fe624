import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http2";
import { type AddressInfo, createServer as createSilentServer } from "node:net";
import { test } from "node:test";
import { inspect, promisify } from "node:util";
import { connect, MemgrpcError, paginate } from "memgrpc";
import { MemoryService } from "memgrpc/v1/memory_pb";
import { ToolLogService } from "memgrpc/v1/tool_log_pb";
import { WatchService } from "memgrpc/v1/watch_pb";
import { all, env, newScope } from "./support.js";

const tls = { caFile: env.TEST_CERT, certFile: env.TEST_CERT, keyFile: env.TEST_KEY };
const strict = { ...tls, token: env.TEST_STRICT_TOKEN, retryMs: 60_000 };

test("a write whose reply is lost is sent again, and stored once", async () => {
  const ana = newScope(env.TEST_LOSING, { retryMs: 60_000 });
  await ana.remember("lose-typescript.");
  assert.equal((await all(ana.memories())).length, 1);
  const [log, scope] = [ana.client.service(ToolLogService), ana.ids];
  const request = Object.freeze({ scope, toolCall: { toolName: "lose-typescriptStub." } });
  await log.logToolCall(request);
  await log.logToolCall(request);
  const page = (pageToken: string) => log.listToolCalls({ scope, pageToken, pageSize: 1 });
  assert.equal((await all(paginate(page, (reply) => reply.toolCalls))).length, 2);
});

test("a caller's own request id is kept", async () => {
  const [ana, once] = [newScope(), { requestId: "order-1" }];
  assert.equal((await ana.remember("Bike", once)).id, (await ana.remember("Bike", once)).id);
  await assert.rejects(ana.remember("Car", once), { code: "ALREADY_EXISTS" });
});

test("a token is sent, and is not printed", async () => {
  const failed = (token: string) => newScope(undefined, { token }).remember("x");
  await assert.rejects(failed(""), { name: "MemgrpcError", code: "UNAUTHENTICATED" });
  await assert.rejects(failed(`${env.TEST_READ_TOKEN}\n`), { code: "PERMISSION_DENIED" });
  assert.ok(!inspect(newScope(), { depth: null }).includes(env.MEMGRPC_TOKEN));
});

test("a unix socket serves", async () => {
  assert.equal((await newScope(env.TEST_SOCKET).remember("Near")).content, "Near");
});

test("mutual TLS serves, and a search with no embedder warns once", async () => {
  const ana = newScope(env.TEST_STRICT, strict);
  await ana.remember("Keeps bees");
  await ana.search("bees");
  const hits = await ana.search("bees");
  assert.equal(hits[0].content, "Keeps bees");
  assert.deepEqual([ana.warnings.length, ana.warnings], [1, hits.warnings]);
});

test("a server that cannot be reached says what to check", async () => {
  for (const [address, files, message] of [
    [env.TEST_REFUSING, {}, /answers at 127.0.0.1.*ECONNREFUSED/],
    [`${env.TEST_SOCKET}-not`, {}, /ENOENT/],
    [env.TEST_STRICT, {}, /use tls:/],
    [`tls://${env.TEST_STRICT}`, {}, /signed by caFile/],
    [env.TEST_STRICT, { caFile: tls.caFile }, /demands a certFile/],
  ] as const) {
    const ana = newScope(address, { retryMs: 50, ...files });
    await assert.rejects(ana.search("x"), { code: "UNAVAILABLE", message });
  }
});

test("a call past the rate limit is tried again", async () => {
  const burst = (retryMs: number, length: number) => {
    const ana = newScope(env.TEST_STRICT, { ...strict, retryMs });
    return Promise.all(Array.from({ length }, () => ana.search("x")));
  };
  await assert.rejects(burst(0, 100), { code: "RESOURCE_EXHAUSTED", reason: "RATE_LIMITED" });
  assert.equal((await burst(60_000, 6)).length, 6);
});

test("a request past the server's size is bad input", async () => {
  const refused = { code: "INVALID_ARGUMENT", reason: "LIMIT_EXCEEDED", message: /max_message/ };
  await assert.rejects(newScope(env.TEST_STRICT, strict).remember("x".repeat(3 << 20)), refused);
});

test("a call ends at its deadline, at its signal, and when the client closes", async () => {
  const ana = newScope(env.TEST_SILENT, { timeoutMs: 30 });
  await assert.rejects(ana.search("x"), { code: "DEADLINE_EXCEEDED" });
  const patient = { timeoutMs: Infinity };
  const signal = AbortSignal.timeout(60);
  await assert.rejects(ana.search("x", { ...patient, signal }), { name: "TimeoutError" });
  const waiting = ana.search("x", patient);
  setImmediate(() => ana.client.close());
  await assert.rejects(waiting, { code: "FAILED_PRECONDITION" });
  await assert.rejects(ana.search("x"), { message: "the client is closed" });
});

test("a stream has the token and our errors", async () => {
  const ana = newScope();
  const watch = ana.client.service(WatchService);
  const { id } = await ana.remember("Seen");
  const request = { scope: ana.ids, start: { case: "after", value: 0n } } as const;
  for await (const { changes } of watch.watch(request)) {
    if (changes.some((change) => change.id === id)) break;
  }
  await assert.rejects(all(watch.watch({ ...request, kinds: ["none"] })), MemgrpcError);
});

test("a stream takes any timeout, and ends at its signal", async () => {
  const ana = newScope();
  const watch = ana.client.service(WatchService);
  for (const timeoutMs of [Infinity, 60_000.5]) {
    const ending = new AbortController();
    const read = async () => {
      const options = { timeoutMs, signal: ending.signal };
      for await (const _ of watch.watch({ scope: ana.ids }, options)) ending.abort(new Error("Done"));
    };
    await assert.rejects(read, { message: "Done" });
  }
});

test("a stub refuses what the encoder would drop or change", async () => {
  const { client, ids: scope } = newScope();
  const list = client.service(MemoryService).listMemories;
  for (const [field, wrong] of [
    ["filtre", { filtre: { tags: ["a"] } }],
    ["scope.user_id", { scope: { user_id: "ana" } }],
    ["as_of", { asOf: new Date() }],
    ["filter.tags", { filter: { tags: "music" } }],
    ["page_size", { pageSize: true }],
    ["filter.metadata[0].test", { filter: { metadata: [{ test: { exists: true } }] } }],
  ] as const) {
    await assert.rejects(list({ scope, ...wrong } as never), { code: "INVALID_ARGUMENT", field });
  }
  const watching = client.service(WatchService).watch({ scope, after: 0n } as never);
  await assert.rejects(all(watching), { field: "after" });
});

test("a process exits by itself, without closing its clients", async () => {
  const program = `
    import { connect } from "memgrpc";
    import { WatchService } from "memgrpc/v1/watch_pb";
    const ana = connect().scope({ userId: "leaving", modelId: "typescript" });
    await ana.search("x");
    const watch = ana.client.service(WatchService);
    for await (const _ of watch.watch({ scope: ana.ids }, { timeoutMs: 600_000 })) break;
    for (const address of ["${env.TEST_SILENT}", "tls://${env.TEST_SILENT}"]) {
      const stuck = connect(address, { timeoutMs: 50 }).scope(ana.ids);
      await stuck.search("x").catch((error) => console.log(error.code));
    }
    // Or the limit on connecting would end the wait in the end.
    setTimeout(() => console.log("still alive"), 15_000).unref();`;
  const running = promisify(execFile)("node", ["--input-type=module", "-e", program], {
    timeout: 100_000,
  });
  assert.equal((await running).stdout, "DEADLINE_EXCEEDED\n".repeat(2));
});

test("a handshake that never ends is given up", async (t) => {
  const silent = createSilentServer((socket) => socket.resume()).listen(0, "127.0.0.1");
  t.after(() => silent.close());
  await once(silent, "listening");
  const ana = newScope(`tls://127.0.0.1:${(silent.address() as AddressInfo).port}`, { retryMs: 0 });
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const failing = assert.rejects(ana.search("x"), { code: "UNAVAILABLE", message: /too long/ });
  await once(silent, "connection");
  t.mock.timers.tick(20_000);
  await failing;
});

test("a proxy gets the same route as from Python", async () => {
  const proxy = createServer((_, reply) => reply.end()).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  const client = connect(`127.0.0.1:${(proxy.address() as AddressInfo).port}`, { retryMs: 0 });
  const failing = assert.rejects(client.scope({ userId: "ana" }).search("x"));
  const [[request]] = await Promise.all([once(proxy, "request"), failing]);
  client.close();
  proxy.close();
  assert.equal(request.headers["memgrpc-route"], env.TEST_ROUTE);
});

test("bad options are refused by name", () => {
  for (const [field, address, options] of [
    ["address", "http://127.0.0.1:50051", {}],
    ["address", "127.0.0.1:99999", {}],
    ["address", { token: "t" }, {}],
    ["token", undefined, { token: "a\nb" }],
    ["timeout", undefined, { timeout: 5 }],
    ["timeoutMs", undefined, { timeoutMs: 0 }],
    ["timeoutMs", undefined, { timeoutMs: "5000" }],
    ["retryMs", undefined, { retryMs: "5000" }],
    ["options", undefined, "a-token"],
    ["caFile", undefined, { caFile: "missing.pem" }],
    ["caFile", undefined, { caFile: "package.json" }],
    ["certFile", undefined, { certFile: tls.certFile }],
    ["certFile", undefined, { certFile: tls.keyFile, keyFile: tls.certFile }],
  ] as const) {
    assert.throws(() => connect(address as never, options as never), { field });
  }
  for (const id of ["ana", 42]) assert.throws(() => connect().scope(id as never), { field: "ids" });
  assert.throws(() => connect().scope({ user_id: "ana" } as never), { field: "user_id" });
  assert.throws(() => connect().scope({ userId: {} as never }), { field: "userId" });
});
