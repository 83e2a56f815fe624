// Connect's Node client, on the HTTP port and on the gRPC port.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import {
  compressionGzip,
  createConnectTransport,
  createGrpcTransport,
} from "@connectrpc/connect-node";

const api = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync("api.binpb")));
const http = { baseUrl: process.env.HTTP_URL, httpVersion: "1.1" };
const gzip = { sendCompression: compressionGzip, compressMinBytes: 0 };
const transports = {
  binary: createConnectTransport(http),
  json: createConnectTransport({ ...http, useBinaryFormat: false }),
  gzip: createConnectTransport({ ...http, ...gzip }),
  "HTTP/2": createGrpcTransport({ baseUrl: `http://${process.env.GRPC_ADDRESS}` }),
};

for (const [name, transport] of Object.entries(transports)) {
  test(`a write, a stream, a search and an error: ${name}`, async () => {
    const service = (type) => createClient(api.getService(`memgrpc.v1.${type}`), transport);
    const memories = service("MemoryService");
    const scope = { userId: name, modelId: "node" };
    const content = "Plays the oboe. ".repeat(200);
    const { result } = await memories.createMemory({ scope, write: { memory: { content } } });

    const start = { case: "after", value: 0n };
    const changed = [];
    for await (const reply of service("WatchService").watch({ scope, start, once: true })) {
      changed.push(...reply.changes.map((change) => change.id));
    }
    assert.deepEqual(changed, [result.memory.id]);

    const { hits } = await memories.searchMemories({ scope, query: { text: "woodwind" } });
    assert.equal(hits[0].memory.content, content);
    await assert.rejects(memories.getMemory({ scope, memoryId: "x" }), { code: Code.NotFound });
  });
}
