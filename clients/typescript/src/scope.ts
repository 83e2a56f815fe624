import type { Client } from "./client.js";
import { MemoryService } from "./gen/memgrpc/v1/memory_pb.js";
import type { SearchInfo } from "./gen/memgrpc/v1/search_pb.js";
import { TurnService } from "./gen/memgrpc/v1/turn_pb.js";
import {
  type Hits,
  hitOf,
  type Memory,
  memoryOf,
  type NewMemory,
  type Remembered,
  rememberedOf,
  writeOf,
} from "./memories.js";
import { paginate } from "./paging.js";
import { type Filters, filterOf, queryOf, type SearchOptions } from "./queries.js";
import { type NewMessage, Turn, type TurnOptions, turnRequest } from "./turn.js";
import { object, positive, refuseOthers, type Time, text, timestamp } from "./values.js";

export interface ScopeIds {
  userId?: string;
  modelId?: string;
  /** Default "default". */
  namespace?: string;
}

export interface CallOptions {
  /** Ends the call, which then throws the signal's reason. */
  signal?: AbortSignal;
  /** In place of the client's. */
  timeoutMs?: number;
}

export interface WriteOptions extends CallOptions {
  /** The same id within 24 hours gives the first reply again. Default: a random one. */
  requestId?: string;
}

interface AsOf {
  /** Read the versions that held at this time. Default: now. */
  asOf?: Time;
}

export interface ListOptions extends Filters, AsOf, CallOptions {
  /** Default 500. */
  pageSize?: number;
}

/** One user's memory with one model. Get it from `client.scope`. */
export class Scope {
  /** The `scope` of a request to a generated stub. */
  readonly ids: ScopeIds;
  readonly client: Client;

  /** @internal */
  constructor(client: Client, ids: ScopeIds) {
    for (const [name, id] of Object.entries(ids)) if (id !== undefined) text(name, id);
    this.client = client;
    this.ids = ids;
  }

  /** Stores a memory. Under a `key` in use, or with `supersedes`, it adds a version. */
  async remember(content: string, options: NewMemory & WriteOptions = {}): Promise<Remembered> {
    const { signal, timeoutMs, requestId, ...fields } = object("options", options);
    const request = { scope: this.ids, write: writeOf(content, fields), requestId };
    const reply = await this.#memories.createMemory(request, { signal, timeoutMs });
    return rememberedOf(reply.result!);
  }

  /** A memory by its id or its key. Throws NOT_FOUND if there is none. */
  async get(which: string | { key: string }, options: AsOf & CallOptions = {}): Promise<Memory> {
    const { signal, timeoutMs, asOf, ...others } = object("options", options);
    refuseOthers(others);
    const name = typeof which === "string" ? { memoryId: which } : { key: which?.key };
    const request = { scope: this.ids, ...name, asOf: timestamp("asOf", asOf) };
    return memoryOf((await this.#memories.getMemory(request, { signal, timeoutMs })).memory!);
  }

  /** Deletes a memory with all its versions. Throws NOT_FOUND if there is none. */
  async forget(memoryId: string, options: { etag?: string } & WriteOptions = {}): Promise<void> {
    const { signal, timeoutMs, requestId, etag, ...others } = object("options", options);
    refuseOthers(others);
    const request = { scope: this.ids, memoryId: text("memoryId", memoryId), etag, requestId };
    await this.#memories.deleteMemory(request, { signal, timeoutMs });
  }

  /** The memories that best match a query. */
  async search(query: string, options: SearchOptions & AsOf & CallOptions = {}): Promise<Hits> {
    const { signal, timeoutMs, asOf, ...how } = object("options", options);
    const request = { scope: this.ids, query: queryOf(query, how), asOf: timestamp("asOf", asOf) };
    const { hits, info } = await this.#memories.searchMemories(request, { signal, timeoutMs });
    this.#warnIfKeywordOnly(info);
    // Not enumerable, so that the hits compare and print as any array does.
    const warnings = { value: info?.warnings ?? [] };
    return Object.defineProperty(hits.map(hitOf), "warnings", warnings) as Hits;
  }

  /** Iterates over the memories that pass the filters, newest first. */
  memories(options: ListOptions = {}): AsyncGenerator<Memory, void> {
    const { signal, timeoutMs, asOf, pageSize = 500, ...filters } = object("options", options);
    const request = {
      scope: this.ids,
      filter: filterOf(filters),
      asOf: timestamp("asOf", asOf),
      pageSize: positive("pageSize", pageSize),
    };
    return paginate(
      (pageToken) => this.#memories.listMemories({ ...request, pageToken }, { signal, timeoutMs }),
      (page) => page.memories.map(memoryOf),
    );
  }

  /** Stores a chat's new messages, and returns what the model should read next. */
  async turn<M extends NewMessage>(
    conversationId: string,
    messages: readonly M[] = [],
    options: TurnOptions & WriteOptions = {},
  ): Promise<Turn> {
    const { signal, timeoutMs, requestId, ...how } = object("options", options);
    const parts = turnRequest(messages, how);
    const place = { scope: this.ids, conversationId: text("conversationId", conversationId) };
    const turns = this.client.service(TurnService);
    const reply = await turns.turn({ ...place, ...parts, requestId }, { signal, timeoutMs });
    this.#warnIfKeywordOnly(reply.info);
    if (reply.omittedPinnedIds.length) {
      this.client.warn("some pinned memories do not fit in a turn's maxTokens");
    }
    return new Turn(parts, reply);
  }

  get #memories() {
    return this.client.service(MemoryService);
  }

  #warnIfKeywordOnly(info: SearchInfo | undefined): void {
    if (info?.keywordOnly) this.client.warnOnce(info.warnings[0]);
  }
}
