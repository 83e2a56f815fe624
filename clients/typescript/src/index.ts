export { type Client, type ClientOptions, connect } from "./client.js";
export { type ErrorCode, MemgrpcError } from "./errors.js";
export type { Hit, Hits, Memory, NewMemory, Remembered } from "./memories.js";
export { paginate } from "./paging.js";
export type { Filters, Operators, SearchOptions } from "./queries.js";
export type { CallOptions, ListOptions, Scope, ScopeIds, WriteOptions } from "./scope.js";
export type { ChatMessage, NewMessage, Turn, TurnOptions } from "./turn.js";
export type { Origin, Time, Trust } from "./values.js";
