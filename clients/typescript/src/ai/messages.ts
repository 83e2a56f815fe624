// The AI SDK's messages as those of OpenAI's chats, which memgrpc stores, and back.

import type { LanguageModelMiddleware } from "ai";
import type { ChatMessage } from "../turn.js";

type Wrapped = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
export type Prompt = Wrapped["params"]["prompt"];
export type PromptMessage = Prompt[number];
export type ReplyPart = Awaited<ReturnType<Wrapped["doGenerate"]>>["content"][number];
type Part = Exclude<PromptMessage["content"], string>[number];
type ToolResult = Extract<Part, { type: "tool-result" }>;

interface ToolCall {
  id: string;
  type: "function";
  function?: { name: string; arguments: string };
}

/** A message in both forms. */
export interface Said {
  chat: ChatMessage;
  original: PromptMessage;
}

/** A chat has a message for each result of a tool, and none for one that says nothing. */
export function saidIn(prompt: Prompt): Said[] {
  return prompt.flatMap((original): Said[] => {
    if (original.role === "system") {
      return [{ chat: { role: "system", content: original.content }, original }];
    }
    if (original.role === "user") {
      return [{ chat: { role: "user", content: textOf(original.content, "\n") }, original }];
    }
    if (original.role === "assistant") {
      return assistantSaying(original.content).map((chat) => ({ chat, original }));
    }
    return original.content
      .filter((part) => part.type === "tool-result")
      .map((result) => ({
        chat: { role: "tool", tool_call_id: result.toolCallId, content: outputOf(result) },
        original: { ...original, content: [result] },
      }));
  });
}

/** The reply as the SDK will send it back in the next step, so that it is not stored twice. */
export function replyOf(parts: readonly ReplyPart[]): ChatMessage[] {
  const asSentBack = parts.map((part) =>
    part.type === "tool-call" ? { ...part, input: parsed(part.input) } : part,
  );
  return assistantSaying(asSentBack as Part[]);
}

/**
 * The stored messages for a model. Those that the caller sent go as they were sent, with the files,
 * reasoning and provider's options that are not stored.
 */
export function promptOf(stored: readonly ChatMessage[], sent: readonly Said[]): Prompt {
  const originals = new Map<string, PromptMessage[]>();
  for (const { chat, original } of sent) {
    const key = JSON.stringify(chat);
    if (!originals.get(key)?.push(original)) originals.set(key, [original]);
  }
  const toolNames = new Map(stored.flatMap(callsOf).map((call) => [call.id, call.function.name]));
  // From the end, since the window is the end of the chat and a message may have been said twice.
  const messages = stored
    .toReversed()
    .map((chat) => originals.get(JSON.stringify(chat))?.pop() ?? restored(chat, toolNames))
    .reverse();
  const prompt: Prompt = [];
  for (const message of messages) {
    const last = prompt.at(-1);
    // Some providers want the results of one step in one message.
    if (message?.role === "tool" && last?.role === "tool") last.content.push(...message.content);
    else if (message) prompt.push(message);
  }
  return prompt;
}

function assistantSaying(parts: readonly Part[]): ChatMessage[] {
  // A provider's own tools have their results in the same message, which a chat has no form for.
  const calls = parts
    .filter((part) => part.type === "tool-call")
    .filter((call) => !call.providerExecuted)
    .map(({ toolCallId, toolName, input }): ToolCall => {
      const called = { name: toolName, arguments: JSON.stringify(input ?? {}) };
      return { id: toolCallId, type: "function", function: called };
    });
  const content = textOf(parts, "");
  if (calls.length) return [{ role: "assistant", content: content || null, tool_calls: calls }];
  return content ? [{ role: "assistant", content }] : [];
}

/** A file is stored as a mention, since a photograph is larger than a message may be. */
function textOf(parts: readonly { type: string }[], separator: string): string {
  const texts = (parts as Part[]).flatMap((part) => {
    if (part.type === "file") return `[${part.filename ?? part.mediaType}]`;
    return part.type === "text" ? part.text : [];
  });
  return texts.join(separator);
}

function outputOf({ output }: ToolResult): string {
  if (output.type === "execution-denied") return output.reason ?? "The call was denied.";
  if (output.type === "content") return textOf(output.value, "\n");
  return typeof output.value === "string" ? output.value : JSON.stringify(output.value);
}

/** What another program stored in another provider's form is given as its text. */
function restored(chat: ChatMessage, toolNames: Map<string, string>): PromptMessage | undefined {
  const { role, content } = chat;
  const text = Array.isArray(content) ? textOf(content.filter(isText), "\n") : `${content ?? ""}`;
  const texts = text ? [{ type: "text" as const, text }] : [];
  const toolCallId = String(chat.tool_call_id);
  const toolName = toolNames.get(toolCallId);
  if (role === "tool" && toolName) {
    const output = { type: "text" as const, value: text };
    return { role, content: [{ type: "tool-result", toolCallId, toolName, output }] };
  }
  if (role === "assistant") {
    const calls = callsOf(chat).map(({ id, function: { name, arguments: input } }) => {
      return { type: "tool-call" as const, toolCallId: id, toolName: name, input: parsed(input) };
    });
    return text || calls.length ? { role, content: [...texts, ...calls] } : undefined;
  }
  if (text && role === "user") return { role, content: texts };
  if (text && (role === "system" || role === "developer")) return { role: "system", content: text };
  return undefined;
}

function isText(part: { type: string }): boolean {
  return part.type === "text";
}

function callsOf(chat: ChatMessage): Required<ToolCall>[] {
  return ((chat.tool_calls ?? []) as Required<ToolCall>[]).filter((call) => call.function);
}

/** A model may write arguments that are not JSON. The SDK then sends back none. */
function parsed(input: string): unknown {
  try {
    return JSON.parse(input);
  } catch {
    return {};
  }
}
