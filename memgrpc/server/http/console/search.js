// Search, with the reasons for each rank; and the context that a prompt would get.

import { call } from "./api.js";
import { chart, chips, el, form, nothing, select, warnings, when, word } from "./dom.js";

const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const MODES = { SEARCH_MODE_HYBRID: "Hybrid", SEARCH_MODE_KEYWORD: "Keyword", SEARCH_MODE_SEMANTIC: "Semantic" };
const KINDS = {
  "": "Everything",
  RECORD_KIND_MEMORY: "Memories",
  RECORD_KIND_MESSAGE: "Messages",
  RECORD_KIND_TOOL_CALL: "Tool calls",
  RECORD_KIND_ENTRY: "Profile",
  RECORD_KIND_EVENT: "Events",
};
const queryField = (more) => el("input.wide", { name: "text", type: "search", ariaLabel: "Query", ...more });
const historyField = () => el("input", { name: "previous", ariaLabel: "Previous turn", placeholder: "Previous turn, if any" });
const historyOf = (previous) => (previous ? [previous] : []);

export function search(scope) {
  const results = el("div.split.aside", { ariaLive: "polite" });
  const submit = async ({ text, previous, mode, kind }) => {
    const query = { text, history: historyOf(previous), mode, limit: 20, timeZone, timeStages: true };
    const { hits = [], info } = await call("RecallService/Recall", { scope, query, kinds: kind ? [kind] : [] });
    const stages = info.stages.map(({ name, milliseconds = 0 }) => [name, milliseconds, `${milliseconds.toFixed(2)} ms`]);
    const total = stages.reduce((sum, [, milliseconds]) => sum + milliseconds, 0);
    results.replaceChildren(
      el("div", warnings(info), hits.length ? hits.map(hitCard) : nothing("Nothing found.")),
      chart(`${total.toFixed(1)} ms in the server`, stages),
    );
  };
  const field = queryField({ required: true, placeholder: "What would the agent ask?" });
  const controls = [field, historyField(), select("mode", "Mode", MODES), select("kind", "Kind of record", KINDS)];
  return [form(submit, controls, el("button.primary", "Search")), results];
}

function hitCard({ kind, match, ...found }, place) {
  const [record] = Object.values(found);
  const ranker = (name, rank, score) => (rank ? `${name} #${rank} (${(score ?? 0).toFixed(2)})` : `no ${name} rank`);
  const signals = Object.entries(match.signals ?? {}).sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
  const heading = record.speaker ?? record.role ?? record.toolName ?? record.subTopic ?? record.category;
  return el(
    "article",
    el("div.dim", [`${place + 1}. ${word(kind)}`, heading, when(record.eventTime)].filter(Boolean).join(" · ")),
    el("p.text", (match.snippetParts ?? []).map((part, at) => (at % 2 ? el("mark", part) : part))),
    el("div.row", chips(
      `score ${(match.score ?? 0).toFixed(3)}`,
      ranker("keyword", match.keywordRank, match.keywordScore),
      ranker("semantic", match.semanticRank, match.similarity),
    )),
    el("div.dim", signals.map(([name, part]) => `${name} ${part > 0 ? "+" : ""}${part.toFixed(3)}`).join(" · ")),
  );
}

export function context(scope) {
  const preview = el("div", { ariaLive: "polite" });
  const submit = async ({ text, previous, maxTokens }) => {
    const query = { text, history: historyOf(previous), timeZone };
    const reply = await call("RecallService/BuildContext", { scope, query, maxTokens });
    const size = `${reply.tokenCount ?? 0} of ${maxTokens} tokens, from ${reply.ids?.length ?? 0} records, counted by ${reply.counter}`;
    preview.replaceChildren(...warnings(reply.info), el("p.dim", size), el("pre", reply.text ?? "Nothing."));
  };
  const budget = el("input", { name: "maxTokens", type: "number", min: 1, required: true, value: 500 });
  const controls = [queryField({ placeholder: "The user's message" }), historyField(), el("label", "Budget in tokens ", budget)];
  return [form(submit, controls, el("button.primary", "Preview")), preview];
}
