// A search that explains itself.

import { el, empty, warnings } from "../core/dom.js";
import {
  apiTime,
  checkbox,
  field,
  form,
  input,
  listOf,
  select,
  submitButton,
} from "../core/forms.js";
import { panel } from "../core/loading.js";
import { setParams } from "../core/route.js";
import { count, milliseconds, timeZone } from "../core/words.js";
import { chart } from "../parts/chart.js";
import { OF_ALL_KINDS, asOfField, filterFields, filterOf } from "../parts/filters.js";
import { hitList } from "../parts/hit.js";
import { SWITCHES, glossary } from "../parts/signals.js";

const MODES = { "": "Hybrid", SEARCH_MODE_KEYWORD: "Keyword", SEARCH_MODE_SEMANTIC: "Meaning" };
const KINDS = {
  "": "Everything",
  RECORD_KIND_MEMORY: "Memories",
  RECORD_KIND_MESSAGE: "Messages",
  RECORD_KIND_ENTRY: "Profile",
  RECORD_KIND_EVENT: "Events",
  RECORD_KIND_TOOL_CALL: "Tool calls",
};

export function search(route) {
  const results = panel((call) => load(call, route), {
    follows: ["memory", "message", "entry", "event", "tool_call"],
  });
  const searchWith = (changes) => {
    setParams(route, { ...route.params, ...changes });
    results.reload();
  };
  const query = form(
    { key: ["search", route.scope], values: route.params, submit: searchWith },
    field(
      "Query",
      input("text", { type: "search", required: true, placeholder: "What would the agent ask?" }),
      "wide",
    ),
    field("In", select("kind", KINDS)),
    field("Mode", select("mode", MODES)),
    submitButton("Search"),
    filterFields(
      OF_ALL_KINDS,
      route.params,
      "Filters and options",
      asOfField(),
      field("Previous turn", input("previous")),
      field("Most hits", input("limit", { type: "number", min: 1, max: 1000, placeholder: "10" })),
      field(
        "Least cosine",
        input("minSimilarity", { type: "number", min: -1, max: 1, step: "any" }),
      ),
      field("Workspaces", input("workspaces", { placeholder: "a, b or *" })),
      checkbox("rerank", "Rerank"),
    ),
  );
  return [
    query,
    switches(listOf(route.params.off), (off) => searchWith({ off: off.join(",") })),
    results,
  ];
}

function switches(off, change) {
  const boxes = Object.keys(SWITCHES).map((value) =>
    el("input", { type: "checkbox", value, checked: !off.includes(value) }),
  );
  const onchange = () => change(boxes.filter((box) => !box.checked).map((box) => box.value));
  const labels = boxes.map((box) =>
    el("label.switch", { title: SWITCHES[box.value] }, box, box.value),
  );
  const open = off.length > 0 || matchMedia("(width >= 46rem)").matches;
  return el(
    "details",
    { ariaLabel: "Signals", open, onchange },
    el("summary", "Signals"),
    el("div.row.switches", labels),
    glossary(),
  );
}

async function load(call, { scope, params }) {
  if (!params.text)
    return empty(
      "Search as the agent would",
      "Each hit shows how its signals add up to its score.",
    );
  const query = {
    text: params.text,
    mode: params.mode || undefined,
    limit: params.limit || undefined,
    minSimilarity: params.minSimilarity || undefined,
    rerank: Boolean(params.rerank),
    history: params.previous ? [params.previous] : [],
    filter: filterOf(params),
    disabledSignalNames: listOf(params.off),
    timeZone,
    timeStages: true,
  };
  const request = {
    scope,
    query,
    kinds: listOf(params.kind),
    workspaces: listOf(params.workspaces),
    asOf: apiTime(params.asOf),
  };
  const { hits = [], info = {} } = await call("RecallService/Recall", request);
  const stages = (info.stages ?? []).map(({ name, milliseconds: value = 0 }) => ({
    label: name,
    value,
    text: milliseconds(value),
  }));
  const total = stages.reduce((sum, stage) => sum + stage.value, 0);
  const summary = el("summary", `${count(hits.length, "hit")} in ${milliseconds(total)}`);
  return [
    warnings(info.warnings),
    el("details", summary, el("div.card.narrow", chart("Time in the server", stages))),
    hits.length
      ? hitList(scope, hits)
      : empty("Nothing found", "Try other words, or fewer filters."),
  ];
}
