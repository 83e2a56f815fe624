// The API's filters as fields of a form, and that form's values as a Filter.

import { el } from "../core/dom.js";
import { apiTime, field, form, input, listOf, select, submitButton } from "../core/forms.js";
import { setParams } from "../core/route.js";

const TRUST = {
  "": "Any",
  TRUST_LEVEL_UNTRUSTED: "Untrusted",
  TRUST_LEVEL_USER: "User",
  TRUST_LEVEL_VERIFIED: "Verified",
  TRUST_LEVEL_SYSTEM: "System",
};
const list = (label) => ({
  label,
  control: (name) => input(name, { placeholder: "a, b" }),
  read: listOf,
});
const choice = (label, labels, read = String) => ({
  label,
  control: (name) => select(name, labels),
  read,
});
const timeInput = (name) => input(name, { type: "datetime-local" });

// By their names in a Filter.
const OF_MEMORIES = {
  tags: list("All of these tags"),
  anyTags: list("Any of these tags"),
  categories: list("Categories"),
  banks: list("Banks"),
  keys: list("Keys"),
  pinned: choice("Pinned", { "": "Either", yes: "Yes", no: "No" }, (value) => value === "yes"),
  minImportance: {
    label: "Least importance",
    control: (name) => input(name, { type: "number", min: 1, max: 10 }),
    read: Number,
  },
  minTrust: choice("Least trust", TRUST),
  trustLevels: choice("Exact trust", TRUST, listOf),
  sources: list("Sources"),
  agents: list("Agents"),
  startTime: { label: "Since", control: timeInput, read: apiTime },
  endTime: { label: "Before", control: timeInput, read: apiTime },
};
export const OF_ALL_KINDS = {
  ...OF_MEMORIES,
  conversationIds: list("Conversations"),
  roles: list("Roles"),
  speakers: list("Speakers"),
  toolNames: list("Tools"),
  toolStatus: choice("Tool status", {
    "": "Either",
    TOOL_STATUS_OK: "Succeeded",
    TOOL_STATUS_ERROR: "Failed",
  }),
};

export const asOfField = () => field("As of", timeInput("asOf"));

/** A form that keeps the filters of memories in the address, and reloads the panel they narrow. */
export function memoryFilters(route, narrowed, ...more) {
  const submit = (values) => {
    setParams(route, values);
    narrowed.reload();
  };
  const filters = filterFields(OF_MEMORIES, route.params, "Filters", more);
  filters.append(submitButton("Apply"));
  const key = ["filters", route.screen, route.scope];
  return form({ key, values: route.params, submit }, filters);
}

/** A folded part of a form, which is open if any of its fields is set in `params`. */
export function filterFields(filters, params, title, ...more) {
  const fields = el(
    "div.fields",
    more,
    Object.entries(filters).map(([name, { label, control }]) => field(label, control(name))),
    field("Metadata key", input("metadataKey", { placeholder: "trip.city" })),
    field("Its value, as JSON", input("metadataValue", { placeholder: '"Porto"' })),
  );
  const open = [...fields.querySelectorAll("[name]")].some(({ name }) => params[name]);
  return el("details.whole", { open }, el("summary", title), fields);
}

export function filterOf(params) {
  const given = Object.entries(OF_ALL_KINDS).filter(([name]) => params[name]);
  const filter = Object.fromEntries(given.map(([name, { read }]) => [name, read(params[name])]));
  const { metadataKey: key, metadataValue: equalsJson } = params;
  if (key || equalsJson)
    filter.metadata = [equalsJson ? { key, equalsJson } : { key, exists: true }];
  return filter;
}
