// Remembers, searches, logs a tool call and reads a typed error.

import { Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport, createGrpcTransport } from "@connectrpc/connect-node";
import { MemoryService } from "./gen/memgrpc/v1/memory_pb.js";
import { ToolLogService } from "./gen/memgrpc/v1/tool_log_pb.js";

const { MEMGRPC_ADDRESS: address = "127.0.0.1:50051", MEMGRPC_TOKEN: token = "" } = process.env;
const authorize: Interceptor = (next) => (request) => {
  request.header.set("authorization", `Bearer ${token}`);
  return next(request);
};
const options = { interceptors: [authorize], defaultTimeoutMs: 60_000 };

// gRPC; or, given the URL of the server's --http port, JSON.
const transport = address.startsWith("http")
  ? createConnectTransport({ ...options, baseUrl: address, httpVersion: "1.1", useBinaryFormat: false })
  : createGrpcTransport({ ...options, baseUrl: `http://${address}` });
const memories = createClient(MemoryService, transport);
const tools = createClient(ToolLogService, transport);
const scope = { userId: "ana", modelId: "typescript" };

for (const content of ["Plays the oboe", "Lives in Porto"]) {
  await memories.createMemory({ scope, write: { memory: { content }, skipDuplicate: true } });
}

const { hits } = await memories.searchMemories({ scope, query: { text: "woodwind music" } });
console.log("found:", hits[0].memory?.content);

const toolCall = { toolName: "weather", argumentsJson: JSON.stringify({ city: "Porto" }) };
console.log("logged:", (await tools.logToolCall({ scope, toolCall })).toolCall?.toolName);

try {
  await memories.getMemory({ scope, memoryId: "missing" });
} catch (error) {
  if (!(error instanceof ConnectError) || error.code !== Code.NotFound) throw error;
  console.log("error:", error.metadata.get("memgrpc-reason"), error.metadata.get("memgrpc-field"));
}
