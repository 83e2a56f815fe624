// JavaScript's values as protobuf's, and back.

import { inspect } from "node:util";
import type { DescEnum } from "@bufbuild/protobuf";
import { type Timestamp, timestampFromDate } from "@bufbuild/protobuf/wkt";
import { invalid } from "./errors.js";
import { TrustLevelSchema } from "./gen/memgrpc/v1/common_pb.js";

/** A date, or ISO 8601 text with a time zone. A day alone means midnight in UTC. */
export type Time = Date | string;
export type Trust = "untrusted" | "user" | "verified" | "system";
export type OneOrMore<T> = T | readonly T[];
export type Vector = readonly number[] | Float32Array | Float64Array;

/** What every kind of record may have. */
export interface Origin {
  id?: string;
  metadata?: Record<string, unknown>;
  /** When it happened. Default: now. */
  eventTime?: Time;
  source?: string;
  agent?: string;
  /** Default "user". */
  trust?: Trust;
}

/** The record's fields, and what else was given. */
export function splitOrigin<T extends Origin>(given: T) {
  const { id, metadata, eventTime, source, agent, trust, ...rest } = given;
  const provenance = { source, agent, trust: choice("trust", TrustLevelSchema, trust) };
  const origin = {
    id,
    metadataJson: metadata == null ? undefined : json("metadata", metadata),
    eventTime: timestamp("eventTime", eventTime),
    provenance: source || agent || trust ? provenance : undefined,
  };
  return [origin, rest] as const;
}

/** A misspelt filter would otherwise match everything, and types do not guard plain JavaScript. */
export function refuseOthers(others: object): void {
  for (const name of Object.keys(others)) throw invalid(name, "is not an option here");
}

/** Such as String, Array or Map. */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function text(field: string, value: string): string {
  if (typeof value !== "string") throw invalid(field, `must be text, not ${kindOf(value)}`);
  return value;
}

export function flag(field: string, value: boolean): boolean {
  if (typeof value !== "boolean") throw invalid(field, `must be a boolean, not ${kindOf(value)}`);
  return value;
}

/** A number or a Map has no fields to read, so it would pass as an empty object. */
export function object<T extends object>(field: string, value: T): T {
  if (kindOf(value) === "Object") return value;
  throw invalid(field, `must be an object with named fields, not ${kindOf(value)}`);
}

/** Text from the environment would be joined to a time, where a number is added. */
export function duration(field: string, ms: number, least: number): number {
  if (typeof ms === "number" && ms >= least) return ms;
  throw invalid(field, `is ${inspect(ms)}; it must be a number of milliseconds from ${least}`);
}

/** On the wire, zero would mean the default. */
export function positive(field: string, value: number | undefined): number | undefined {
  if (value == null || (Number.isInteger(value) && value > 0)) return value;
  throw invalid(field, `is ${inspect(value)}; it must be a whole number above 0`);
}

export function listed<T>(value: OneOrMore<T> | undefined): T[] | undefined {
  return value == null ? undefined : ([value].flat() as T[]);
}

export function json(field: string, value: unknown): string {
  try {
    return JSON.stringify(value, (_, part) => {
      // Each of these would silently become null or {}.
      const isLost = typeof part === "number" && !Number.isFinite(part);
      if (isLost || part instanceof Map || part instanceof Set) throw new Error(`it has ${part}`);
      return part;
    });
  } catch (error) {
    throw invalid(field, `cannot be written as JSON: ${(error as Error).message}`);
  }
}

const UNAMBIGUOUS_TIME = /^(\d{4}-\d\d-\d\d)([T ][\d:.]+(Z|[+-]\d\d:?\d\d))?$/;

export function timestamp(field: string, time: Time | undefined): Timestamp | undefined {
  if (time == null) return undefined;
  const date = new Date(time);
  if (Number.isNaN(date.getTime()) || !(time instanceof Date || isPlainTime(time))) {
    throw invalid(field, `is ${time}; it must be a Date, a day, or ISO 8601 text with a time zone`);
  }
  return timestampFromDate(date);
}

/** Date would read a time with no zone as local, and 30 February as a day in March. */
function isPlainTime(time: string): boolean {
  const day = UNAMBIGUOUS_TIME.exec(time)?.[1];
  return day !== undefined && new Date(day).toISOString().startsWith(day);
}

/** The number of an enum's value, from a word such as "verified". */
export function choice(field: string, choices: DescEnum, word: string): number;
export function choice(field: string, choices: DescEnum, word?: string): number | undefined;
export function choice(field: string, choices: DescEnum, word?: string): number | undefined {
  if (word == null) return undefined;
  const values = choices.values.slice(1);
  const found = values.find((value) => value.localName.toLowerCase() === word);
  if (found) return found.number;
  const words = values.map((value) => value.localName.toLowerCase()).join(", ");
  throw invalid(field, `is ${JSON.stringify(word)}; it must be one of ${words}`);
}

export function wordOf<Word extends string>(choices: DescEnum, number: number): Word {
  return (choices.value[number]?.localName.toLowerCase() ?? String(number)) as Word;
}
