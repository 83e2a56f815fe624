// Middleware for Vercel's AI SDK, which sends each step of a model through `turn`.

import type { LanguageModelMiddleware } from "ai";
import { invalid } from "../errors.js";
import { TurnRequestSchema } from "../gen/memgrpc/v1/turn_pb.js";
import { checkRequest } from "../requests.js";
import type { Scope } from "../scope.js";
import {
  type ChatMessage,
  instructionsIn,
  isQuestion,
  joined,
  type Turn,
  type TurnOptions,
  turnRequest,
} from "../turn.js";
import { duration, object } from "../values.js";
import { type Prompt, promptOf, type ReplyPart, replyOf, type Said, saidIn } from "./messages.js";

const MOST_SENT = 900; // of a longer chat, whose start is stored already; a turn takes 1,000

export interface MemoryOptions extends Omit<TurnOptions, "storeOnly" | "conversationId"> {
  /** The conversation that the messages join. Default "default". */
  conversationId?: string;
  /** Allowed for each call to memgrpc. Default 5,000. */
  timeoutMs?: number;
}

/**
 * Gives a model the scope's memory, and stores the chat. If a call to memgrpc fails, the model gets
 * just the messages that were sent, and the client's `onWarning` is told why.
 */
export function memoryMiddleware(
  scope: Scope,
  options: MemoryOptions = {},
): LanguageModelMiddleware {
  const { conversationId = "default", timeoutMs = 5000, ...how } = object("options", options);
  // A mistake here would otherwise be only a warning, and leave the model with no memory for good.
  if (!scope?.ids) throw invalid("scope", "must come from `client.scope`");
  if ("storeOnly" in how) throw invalid("storeOnly", "is not an option here");
  duration("timeoutMs", timeoutMs, 1);
  checkRequest(TurnRequestSchema, { conversationId, ...turnRequest([], how) });

  async function turn(chat: ChatMessage[], more: TurnOptions, loss: string, signal?: AbortSignal) {
    try {
      const latest = chat.slice(-MOST_SENT);
      return await scope.turn(conversationId, latest, { ...more, timeoutMs, signal });
    } catch (error) {
      signal?.throwIfAborted();
      scope.client.warn(`${loss}: ${(error as Error).message}`);
      return undefined;
    }
  }

  /** The model's prompt, and how to save its reply. */
  async function begin(given: Prompt, signal: AbortSignal | undefined) {
    const sent = saidIn(given.slice(instructionsIn(given)));
    const chat = sent.map((said) => said.chat);
    const loss = "the model goes on without its memory";
    const taken = await turn(chat, { fromStart: true, ...how }, loss, signal);
    async function save(reply: readonly ReplyPart[]) {
      const unsaved = [...(taken ? [] : chat), ...replyOf(reply)];
      const storing = { storeOnly: true, profile: how.profile };
      if (unsaved.length) await turn(unsaved, storing, "the model's reply was not stored");
    }
    return { prompt: taken ? withMemory(given, sent, taken) : given, save };
  }

  return {
    specificationVersion: "v3", // which later versions of the SDK take too

    async wrapGenerate({ model, params }) {
      const { prompt, save } = await begin(params.prompt, params.abortSignal);
      const result = await model.doGenerate({ ...params, prompt });
      await save(result.content);
      return result;
    },

    async wrapStream({ model, params }) {
      const { prompt, save } = await begin(params.prompt, params.abortSignal);
      const result = await model.doStream({ ...params, prompt });
      const reply: ReplyPart[] = [];
      const stream = watched(
        result.stream,
        (part) => {
          if (part.type === "text-delta") reply.push({ type: "text", text: part.delta });
          if (part.type === "tool-call" || part.type === "file") reply.push(part);
        },
        () => save(reply),
      );
      return { ...result, stream };
    },
  };
}

/** The latest exchange goes as it was sent, since a model wants its reasoning back. */
function withMemory(given: Prompt, sent: Said[], turn: Turn): Prompt {
  const leading = given.slice(0, instructionsIn(given));
  const asked = given.findLastIndex(({ role }) => role === "user");
  const latest = given.slice(asked < 0 ? leading.length : asked);
  if (turn.standing) {
    const last = leading.pop();
    const content = joined(last?.content, turn.standing) as string;
    leading.push({ ...last, role: "system", content });
  }
  const stored = [...turn.overflow, ...turn.window];
  const before = stored.slice(0, asked < 0 ? 0 : Math.max(0, stored.findLastIndex(isQuestion)));
  const earlier = promptOf(before, sent.slice(0, sent.length - saidIn(latest).length));
  const recalled: Prompt = [{ role: "user", content: [{ type: "text", text: turn.recalled }] }];
  return [...leading, ...earlier, ...(turn.recalled ? recalled : []), ...latest];
}

/** The same stream. However it ends, it waits for `finish`, so the next step finds the reply. */
function watched<T>(source: ReadableStream<T>, see: (part: T) => void, finish: () => Promise<void>) {
  const reader = source.getReader();
  let finishing: Promise<void> | undefined;
  const finished = () => (finishing ??= finish());
  return new ReadableStream<T>({
    async pull(controller) {
      const { done, value } = await reader.read().catch(async (error) => {
        await finished();
        throw error;
      });
      if (done) return finished().then(() => controller.close());
      see(value);
      controller.enqueue(value);
    },
    async cancel(reason) {
      await Promise.all([reader.cancel(reason), finished()]);
    },
  });
}
