// Filters and the options of a search.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { invalid } from "./errors.js";
import {
  type FilterSchema,
  type MetadataConditionSchema,
  TrustLevelSchema,
} from "./gen/memgrpc/v1/common_pb.js";
import { type QuerySchema, SearchModeSchema } from "./gen/memgrpc/v1/search_pb.js";
import type { Scope, ScopeIds } from "./scope.js";
import {
  choice,
  json,
  listed,
  type OneOrMore,
  object,
  positive,
  refuseOthers,
  type Time,
  type Trust,
  text,
  timestamp,
  type Vector,
} from "./values.js";

type Bound = number | string | Date;
type Condition = MessageInitShape<typeof MetadataConditionSchema>;

/** Tests of one value of a record's metadata. */
export interface Operators {
  eq?: unknown;
  in?: readonly unknown[];
  gt?: Bound;
  gte?: Bound;
  lt?: Bound;
  lte?: Bound;
  exists?: boolean;
}

/** All that are given must hold. A list matches any of its values, but `tags` needs them all. */
export interface Filters {
  tags?: OneOrMore<string>;
  anyTags?: OneOrMore<string>;
  since?: Time;
  /** Itself left out. */
  until?: Time;
  /** By a key of the metadata or a dotted path: `{ floor: 3 }`, or `{ floor: { gte: 2 } }`. */
  where?: Record<string, Operators | Bound | boolean | null | readonly unknown[]>;
  bank?: OneOrMore<string>;
  category?: OneOrMore<string>;
  key?: OneOrMore<string>;
  pinned?: boolean;
  minImportance?: number;
  source?: OneOrMore<string>;
  agent?: OneOrMore<string>;
  trust?: OneOrMore<Trust>;
  minTrust?: Trust;
  conversationId?: OneOrMore<string>;
  role?: OneOrMore<string>;
  speaker?: OneOrMore<string>;
}

export interface SearchOptions extends Filters {
  /** Default 10. */
  limit?: number;
  /** Default "hybrid". */
  mode?: "hybrid" | "keyword" | "semantic";
  minSimilarity?: number;
  /** What was said before the query, oldest first, so that a follow-up finds its subject. */
  history?: readonly string[];
  /** Used in place of the query's embedding. */
  vector?: Vector;
  /** More scopes to search, such as a team's. */
  furtherScopes?: readonly Scope[];
  rerank?: boolean;
  /** What "yesterday" and the like count from. Default: now. */
  referenceTime?: Time;
  /** Such as "Europe/Lisbon" or "+05:30". */
  timeZone?: string;
}

export function queryOf(query: string, given: SearchOptions): MessageInitShape<typeof QuerySchema> {
  const { limit, mode, minSimilarity, history, vector, furtherScopes, ...rest } = given;
  const { rerank, referenceTime, timeZone, ...filters } = rest;
  return {
    text: text("query", query),
    limit: positive("limit", limit),
    mode: choice("mode", SearchModeSchema, mode),
    filter: filterOf(filters),
    minSimilarity,
    history: listed(history),
    vector: vector && Array.from(vector),
    furtherScopes: listed(furtherScopes)?.map(idsOf),
    rerank,
    referenceTime: timestamp("referenceTime", referenceTime),
    timeZone,
  };
}

function idsOf(scope: Scope): ScopeIds {
  if (!scope?.ids) throw invalid("furtherScopes", "must hold scopes from `client.scope`");
  return scope.ids;
}

export function filterOf(given: Filters): MessageInitShape<typeof FilterSchema> | undefined {
  if (Object.values(given).every((value) => value == null)) return undefined;
  const { tags, anyTags, since, until, where, bank, category, key, pinned, ...rest } = given;
  const { minImportance, source, agent, trust, minTrust, conversationId, ...last } = rest;
  const { role, speaker, ...others } = last;
  refuseOthers(others);
  return {
    tags: listed(tags),
    anyTags: anyOf("anyTags", anyTags),
    startTime: timestamp("since", since),
    endTime: timestamp("until", until),
    metadata: Object.entries(object("where", where ?? {})).flatMap(conditions),
    banks: anyOf("bank", bank),
    categories: anyOf("category", category),
    keys: anyOf("key", key),
    pinned,
    minImportance,
    sources: anyOf("source", source),
    agents: anyOf("agent", agent),
    trustLevels: anyOf("trust", trust)?.map((word) => choice("trust", TrustLevelSchema, word)),
    minTrust: choice("minTrust", TrustLevelSchema, minTrust),
    conversationIds: anyOf("conversationId", conversationId),
    roles: anyOf("role", role),
    speakers: anyOf("speaker", speaker),
  };
}

function anyOf<T>(field: string, given: OneOrMore<T> | undefined): T[] | undefined {
  const values = listed(given);
  // On the wire, that would match everything.
  if (values?.length === 0) throw invalid(field, "is an empty list, which nothing matches");
  return values;
}

function conditions([key, test]: [string, unknown]): Condition[] {
  const field = `where[${JSON.stringify(key)}]`;
  if (/^\$(and|or|not|nor)$/.test(key)) {
    throw invalid(field, "is not supported: all conditions must hold, and `in` gives a choice");
  }
  const operators = typeof test === "object" && !Array.isArray(test) && Object.entries(test ?? {});
  return (operators && operators.length ? operators : [["eq", test] as const]).map(
    ([operator, value]): Condition => {
      if (value === undefined) throw invalid(field, "is compared with undefined");
      const written = json(field, value);
      if (operator === "eq") return { key, test: { case: "equalsJson", value: written } };
      if (operator === "in") return { key, test: { case: "inJson", value: written } };
      if (operator === "exists" && typeof value === "boolean") {
        return { key, test: { case: "exists", value } };
      }
      if (["gt", "gte", "lt", "lte"].includes(operator)) {
        return { key, test: { case: "range", value: { [`${operator}Json`]: written } } };
      }
      const names = "eq, in, gt, gte, lt, lte and exists (true or false)";
      throw invalid(field, `has the operator ${JSON.stringify(operator)}; there are ${names}`);
    },
  );
}
