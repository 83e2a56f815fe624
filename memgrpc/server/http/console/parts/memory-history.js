// A memory's versions, each with what it changed.

import { dim, el, facts, storedText } from "../core/dom.js";
import { paged, panel } from "../core/loading.js";
import { when, word } from "../core/words.js";

// Every field that a write can change, as text.
const FIELDS = {
  content: (memory) => memory.content,
  category: (memory) => memory.category,
  bank: (memory) => memory.bank,
  tags: (memory) => memory.tags?.map((tag) => `#${tag}`).join(" "),
  importance: (memory) => String(memory.importance),
  pinned: (memory) => (memory.pinned ? "yes" : "no"),
  key: (memory) => memory.key,
  metadata: (memory) => memory.metadataJson,
  trust: (memory) => word(memory.provenance.trust),
  source: (memory) => memory.provenance.source,
  agent: (memory) => memory.provenance.agent,
  "source messages": (memory) => memory.sourceIds?.join(", "),
  happened: (memory) => when(memory.eventTime),
  expires: (memory) => when(memory.expireTime),
  due: (memory) => when(memory.dueTime),
  done: (memory) => when(memory.completeTime),
  starts: (memory) => when(memory.startTime),
  ends: (memory) => when(memory.endTime),
};

export function differences(before, after) {
  const rows = Object.entries(FIELDS)
    .map(([name, read]) => [name, read(before) || "", read(after) || ""])
    .filter(([, was, is]) => was !== is)
    .map(([name, was, is]) => [
      el("dt", name),
      el("dd.text", was ? el("del", was) : "none", " → ", is ? el("ins", is) : "none"),
    ]);
  return rows.length ? el("dl.differences", rows) : dim("It was stored again as it was.");
}

export function memoryHistory(scope, memoryId) {
  const load = async (call) => {
    let before;
    const show = (memory) => {
      const { version, validFrom, validUntil, writer, mergedFrom, resumes } = memory;
      const span = validUntil
        ? `${when(validFrom)} to ${when(validUntil)}`
        : `from ${when(validFrom)}`;
      const notes = [
        mergedFrom && "merged in from another memory",
        resumes && `version ${resumes} holds again`,
      ];
      const change = before ? differences(before, memory) : storedText(memory.content);
      before = memory;
      return el("div.step", facts(`Version ${version}`, span, `by ${writer}`, notes), change);
    };
    return (
      await paged(call, "MemoryService/ListMemoryVersions", { scope, memoryId }, "versions", show)
    ).list;
  };
  return panel(load, { follows: ["memory"] });
}
