// Memories as plain objects.

import type { Message, MessageInitShape } from "@bufbuild/protobuf";
import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import { TrustLevelSchema } from "./gen/memgrpc/v1/common_pb.js";
import * as pb from "./gen/memgrpc/v1/memory_pb.js";
import type { Match } from "./gen/memgrpc/v1/search_pb.js";
import {
  listed,
  type OneOrMore,
  type Origin,
  refuseOthers,
  splitOrigin,
  type Time,
  type Trust,
  text,
  timestamp,
  type Vector,
  wordOf,
} from "./values.js";

type Fields<T> = Omit<T, keyof Message>;
type WithDates<T> = { [K in keyof T]: NonNullable<T[K]> extends Timestamp ? Date : T[K] };

/** The fields of the API's Memory, with times as dates and the metadata parsed. */
export interface Memory extends WithDates<Omit<Fields<pb.Memory>, "provenance">> {
  /** `metadataJson` has the exact text, for integers too large for a number. */
  metadata: Record<string, unknown>;
  source: string;
  agent: string;
  trust: Trust;
}

/** A memory that a search found, with its `score`, `similarity` and `snippet`. */
export interface Hit extends Memory, Fields<Match> {}

/** Best first. */
export interface Hits extends Array<Hit> {
  /** Anything that makes the answer less than was asked for, as sentences. */
  warnings: string[];
}

export interface Remembered extends Memory {
  outcome: "created" | "superseded" | "backdated" | "duplicate" | "scheduled";
  /** The most similar other memories, if `similar` asked for them. */
  similar: Hit[];
}

export interface NewMemory extends Origin {
  bank?: string;
  category?: string;
  tags?: OneOrMore<string>;
  /** From 1 to 10. Default 5. */
  importance?: number;
  /** Names a fact that can change. A write under a key in use adds a version to that memory. */
  key?: string;
  /** Puts it in every prompt. A new version of a pinned memory is pinned unless this is false. */
  pinned?: boolean;
  /** The messages that it was learned from. */
  sourceIds?: OneOrMore<string>;
  expireTime?: Time;
  /** Makes it a reminder. */
  dueTime?: Time;
  startTime?: Time;
  endTime?: Time;
  vector?: Vector;
  /** The id of a memory that this one replaces. */
  supersedes?: string;
  skipDuplicate?: boolean;
  /** Fail rather than replace a memory with more trust. */
  protectTrusted?: boolean;
  /** How many of the most similar memories to return. */
  similar?: number;
}

export function writeOf(
  content: string,
  given: NewMemory,
): MessageInitShape<typeof pb.MemoryWriteSchema> {
  const [origin, own] = splitOrigin(given);
  const { bank, category, tags, importance, key, pinned, sourceIds, ...rest } = own;
  const { expireTime, dueTime, startTime, endTime, ...how } = rest;
  const { vector, supersedes, skipDuplicate, protectTrusted, similar, ...others } = how;
  refuseOthers(others);
  return {
    memory: {
      ...origin,
      content: text("content", content),
      bank,
      category,
      tags: listed(tags),
      importance,
      key,
      pinned,
      sourceIds: listed(sourceIds),
      expireTime: timestamp("expireTime", expireTime),
      dueTime: timestamp("dueTime", dueTime),
      startTime: timestamp("startTime", startTime),
      endTime: timestamp("endTime", endTime),
    },
    vector: vector && Array.from(vector),
    supersedes,
    skipDuplicate,
    protectTrusted,
    similarLimit: similar,
    unpin: pinned === false,
  };
}

const TIMES = pb.MemorySchema.fields
  .filter((field) => field.message?.name === "Timestamp")
  .map((field) => field.localName);

export function memoryOf({ $typeName, $unknown, provenance, ...fields }: pb.Memory): Memory {
  const memory: Record<string, unknown> = fields;
  for (const name of TIMES) {
    if (memory[name]) memory[name] = timestampDate(memory[name] as Timestamp);
  }
  memory.metadata = fields.metadataJson ? JSON.parse(fields.metadataJson) : {};
  memory.source = provenance?.source ?? "";
  memory.agent = provenance?.agent ?? "";
  memory.trust = provenance?.trust ? wordOf(TrustLevelSchema, provenance.trust) : "user";
  return memory as unknown as Memory;
}

export function hitOf({ memory, match }: pb.MemoryHit): Hit {
  const { $typeName, $unknown, ...scores } = match!;
  return Object.assign(memoryOf(memory!), scores);
}

export function rememberedOf({ memory, outcome, similar }: pb.WriteResult): Remembered {
  return {
    ...memoryOf(memory!),
    outcome: wordOf(pb.WriteOutcomeSchema, outcome),
    similar: similar.map(hitOf),
  };
}
