// What `turn` takes and returns, and how its parts make a prompt.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { invalid, MemgrpcError } from "./errors.js";
import type { Message, MessageWriteSchema } from "./gen/memgrpc/v1/conversation_pb.js";
import { RecordKindSchema } from "./gen/memgrpc/v1/recall_pb.js";
import type { TurnRequestSchema, TurnResponse } from "./gen/memgrpc/v1/turn_pb.js";
import { queryOf, type SearchOptions } from "./queries.js";
import {
  choice,
  flag,
  json,
  listed,
  type OneOrMore,
  type Origin,
  positive,
  splitOrigin,
  type Vector,
} from "./values.js";

/** A message as OpenAI or Anthropic write it. */
export interface ChatMessage {
  role: string;
  content?: unknown;
  [field: string]: unknown;
}

/** A chat's message, which may also have memgrpc's own fields. Any other is the provider's. */
export interface NewMessage extends Origin {
  role: string;
  content?: unknown;
  speaker?: string;
  vector?: Vector;
}

export interface TurnOptions extends SearchOptions {
  /** The budget of `standing` and `recalled` together. Default 1,000. */
  maxTokens?: number;
  /** The budget of the window. Default 2,000. */
  windowTokens?: number;
  /** With false, `recalled` fills its budget with the best records, however weak they are. */
  onlyRelevant?: boolean;
  /** With false, the messages do not feed the user's profile. */
  profile?: boolean;
  /** Stores the messages and searches nothing, so the turn has no prompt. */
  storeOnly?: boolean;
  /** The latest question is being answered again, so the replies to it are deleted. */
  regenerate?: boolean;
  /** The messages are the chat from its start. */
  fromStart?: boolean;
  /** Text to search for instead of the user's latest message. */
  query?: string;
  kinds?: OneOrMore<"memory" | "message" | "tool_call" | "passage" | "entry" | "event" | "gist">;
  workspaces?: OneOrMore<string>;
  collection?: string;
  lenientFilter?: boolean;
}

export function turnRequest(messages: readonly NewMessage[], options: TurnOptions) {
  const { maxTokens, windowTokens, onlyRelevant, profile, storeOnly, ...rest } = options;
  const { regenerate, fromStart, query = "", kinds, workspaces, ...last } = rest;
  const { collection, lenientFilter, ...search } = last;
  if (!Array.isArray(messages)) throw invalid("messages", "must be a list of messages");
  return {
    messages: messages.map(placedWrite),
    maxTokens: positive("maxTokens", maxTokens),
    windowTokens: positive("windowTokens", windowTokens),
    onlyRelevant,
    skipProfile: !flag("profile", profile ?? true),
    storeOnly,
    regenerate,
    fromStart,
    query: queryOf(query, search),
    kinds: listed(kinds)?.map((kind) => choice("kinds", RecordKindSchema, kind)),
    workspaces: listed(workspaces),
    collection,
    lenientFilter,
  } satisfies MessageInitShape<typeof TurnRequestSchema>;
}

function placedWrite(given: NewMessage, at: number) {
  const field = `messages[${at}]`;
  if (typeof given !== "object" || !given) throw invalid(field, "must be an object with a role");
  try {
    return writeOf(given);
  } catch (error) {
    if (!(error instanceof MemgrpcError)) throw error;
    throw new MemgrpcError(error.code, `${field}: ${error.message}`, { field });
  }
}

function writeOf(given: NewMessage) {
  // Anthropic's whole reply also has its id, model and usage.
  const isWholeReply = "model" in given && "type" in given && given.type === "message";
  const said: NewMessage = isWholeReply ? { role: given.role, content: given.content } : given;
  const [origin, { speaker, vector, ...chat }] = splitOrigin(said);
  const { role, content, ...more } = chat;
  const isText = typeof content === "string" && content.trim() && !Object.keys(more).length;
  const body = isText ? { role, content } : { chatJson: json("message", withoutParsed(chat)) };
  return {
    message: { ...origin, speaker, ...body },
    vector: vector && Array.from(vector),
  } satisfies MessageInitShape<typeof MessageWriteSchema>;
}

/** OpenAI's `parse` helpers add these to a reply, and providers do not take them back. */
function withoutParsed({ parsed, ...chat }: Record<string, unknown>): object {
  if (!Array.isArray(chat.tool_calls)) return chat;
  const calls = chat.tool_calls.map((call) =>
    call?.function ? { ...call, function: { ...call.function, parsed_arguments: undefined } } : call,
  );
  return { ...chat, tool_calls: calls };
}

export function chatOf({ role, content, chatJson }: Partial<Message>): ChatMessage {
  return chatJson ? JSON.parse(chatJson) : { role: role ?? "", content };
}

/** How many system and developer messages a chat begins with. */
export function instructionsIn(chat: readonly { role: string }[]): number {
  const first = chat.findIndex(({ role }) => role !== "system" && role !== "developer");
  return first < 0 ? chat.length : first;
}

/** The parts of the next prompt. */
export class Turn {
  /** The pinned memories and the profile. It is the same text until one of them changes. */
  readonly standing: string;
  /** What bears on the user's latest message, and is in neither `standing` nor the window. */
  readonly recalled: string;
  /** The latest messages that fit, as they were given. */
  readonly window: ChatMessage[];
  /** Those of the latest exchange that do not fit in the window. */
  readonly overflow: ChatMessage[];
  /** The records in `standing` and `recalled`. */
  readonly ids: string[];
  readonly storedIds: string[];
  readonly replacedIds: string[];
  readonly omittedPinnedIds: string[];
  readonly tokenCount: number;
  readonly windowTokenCount: number;
  /** What was left out, and why. */
  readonly warnings: string[];
  readonly #instructions: ChatMessage[];
  readonly #hasPrompt: boolean;

  /** @internal */
  constructor(request: ReturnType<typeof turnRequest>, reply: TurnResponse) {
    this.standing = reply.standing;
    this.recalled = reply.recalled;
    this.window = reply.window.map(chatOf);
    this.overflow = reply.overflow.map(chatOf);
    this.ids = reply.ids;
    this.storedIds = reply.storedIds;
    this.replacedIds = reply.replacedIds;
    this.omittedPinnedIds = reply.omittedPinnedIds;
    this.tokenCount = reply.tokenCount;
    this.windowTokenCount = reply.windowTokenCount;
    this.warnings = reply.info?.warnings ?? [];
    const sent = request.messages.map(({ message: { provenance, ...message } }) => chatOf(message));
    this.#instructions = sent.slice(0, instructionsIn(sent));
    this.#hasPrompt = !request.storeOnly;
  }

  /**
   * The messages of a chat completion, with what seldom changes first. `system` defaults to the
   * system or developer messages that the turn began with. `M` is your SDK's type of message.
   */
  messages<M = ChatMessage>(system?: string): M[] {
    if (!this.#hasPrompt) throw invalid("storeOnly", "was set, so this turn has no prompt");
    const leading = system ? [{ role: "system", content: system }] : [...this.#instructions];
    if (this.standing) {
      const last: ChatMessage = leading.pop() ?? { role: "system" };
      leading.push({ ...last, content: joined(last.content, this.standing) });
    }
    const chat = [...this.overflow, ...this.window];
    // It has the user's role, since stored text must not gain the authority of the system's.
    const recalled = this.recalled ? [{ role: "user", content: this.recalled }] : [];
    const asked = Math.max(0, chat.findLastIndex(isQuestion));
    return [...leading, ...chat.toSpliced(asked, 0, ...recalled)] as M[];
  }

  /** The same as `system` and `messages`, the arguments of Anthropic's `messages.create`. */
  forAnthropic<M = ChatMessage>(system?: string): { system?: TextPart[]; messages: M[] } {
    const messages = this.messages(system);
    const parts = messages
      .splice(0, instructionsIn(messages))
      .flatMap(({ content }) => (typeof content === "string" ? textPart(content) : content));
    return { ...(parts.length > 0 && { system: parts as TextPart[] }), messages: messages as M[] };
  }
}

type TextPart = { type: "text"; text: string };

function textPart(text: string): TextPart {
  return { type: "text", text };
}

/** A message's content with a paragraph added. */
export function joined<Content>(content: Content, text: string): string | unknown[] {
  if (Array.isArray(content)) return [...content, textPart(`\n\n${text}`)];
  return content ? `${content}\n\n${text}` : text;
}

/** Anthropic sends the results of tools in the user's name. */
export function isQuestion({ role, content }: ChatMessage): boolean {
  const hasResults = Array.isArray(content) && content.some(({ type }) => type === "tool_result");
  return role === "user" && !hasResults;
}
