// One user's scope, as a row that opens it.

import { el, facts } from "../core/dom.js";
import { address } from "../core/route.js";
import { count, countMemories } from "../core/words.js";

/** Takes a ScopeSummary, whose counts may be missing. */
export function scopeLink({ scope, recordCounts: counts = {} }) {
  const href = address("memories", scope);
  const sizes = [
    counts.memory > 0 && countMemories(counts.memory),
    counts.message > 0 && count(counts.message, "message"),
    counts.entry > 0 && count(counts.entry, "profile entry", "profile entries"),
    counts.tool_call > 0 && count(counts.tool_call, "tool call"),
  ];
  const namespace = scope.namespace !== "default" && `in ${scope.namespace}`;
  return el(
    "a.item",
    { href, data: { id: href } },
    el("strong", scope.userId),
    " ",
    facts(scope.modelId, namespace, sizes),
  );
}
