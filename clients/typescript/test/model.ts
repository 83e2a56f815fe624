import { simulateReadableStream } from "ai";
import { MockLanguageModelV3 } from "ai/test";

type Reply = string | { call: string };
type Streamed = Awaited<ReturnType<MockLanguageModelV3["doStream"]>>["stream"];
type StreamPart = Streamed extends ReadableStream<infer Part> ? Part : never;

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};

/** A model that gives these replies in order, and then the last one again. */
export function scripted(...replies: Reply[]) {
  function next() {
    const reply = replies.length > 1 ? replies.shift()! : replies[0];
    const part =
      typeof reply === "string"
        ? ({ type: "text", text: reply } as const)
        : ({
            type: "tool-call",
            toolCallId: reply.call,
            toolName: "tides",
            input: '{ "port":  "Hydra" }',
          } as const);
    const unified = part.type === "text" ? "stop" : "tool-calls";
    return { part, finishReason: { unified, raw: undefined } as const };
  }
  return new MockLanguageModelV3({
    async doGenerate() {
      const { part, finishReason } = next();
      return { content: [part], finishReason, usage, warnings: [] };
    },
    async doStream() {
      const { part, finishReason } = next();
      const chunks: StreamPart[] =
        part.type === "text"
          ? [
              { type: "text-start", id: "1" },
              ...[...part.text].map((delta) => ({ type: "text-delta", id: "1", delta }) as const),
              { type: "text-end", id: "1" },
            ]
          : [part];
      chunks.push({ type: "finish", finishReason, usage });
      const delays = { initialDelayInMs: null, chunkDelayInMs: null };
      return { stream: simulateReadableStream({ chunks, ...delays }) };
    },
  });
}
