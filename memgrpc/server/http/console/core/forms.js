// Forms and their fields. What was typed is kept as a draft until it is sent, whatever is shown meanwhile.

import { el } from "./dom.js";
import { act, isRepeat } from "./loading.js";

const drafts = new Map();
let lastId = 0;

export const draftOf = (key) => drafts.get(JSON.stringify(key));
export const dropDraft = (key) => drafts.delete(JSON.stringify(key));

const fieldsOf = (element) => [...element.querySelectorAll("[name]")];

/** By name. A checkbox gives "yes" or nothing. */
export function valuesOf(element) {
  const value = (field) => (field.type === "checkbox" && !field.checked ? "" : field.value);
  return Object.fromEntries(fieldsOf(element).map((field) => [field.name, value(field)]));
}

export function setValues(element, values) {
  for (const field of fieldsOf(element).filter(({ name }) => name in values)) {
    if (field.type === "checkbox") field.checked = Boolean(values[field.name]);
    else field.value = values[field.name];
  }
}

/**
 * `submit(values, write)` runs as an action. The form starts with `values`, or with the draft that
 * is kept under `key`. A draft also keeps `base`, the record that it is a change to.
 */
export function form({ key, values = {}, base, submit }, ...children) {
  const element = el("form", children);
  const submitter = element.querySelector("button.primary");
  setValues(element, values);
  element.initialValues = valuesOf(element);
  setValues(element, draftOf(key)?.values ?? {});
  if (key)
    element.oninput = () => drafts.set(JSON.stringify(key), { values: valuesOf(element), base });
  submitter.onclick = (click) => !isRepeat(click);
  element.onkeydown = (press) => {
    if (press.key !== "Enter" || !(press.ctrlKey || press.metaKey)) return;
    press.preventDefault();
    element.requestSubmit();
  };
  element.onsubmit = (event) => {
    event.preventDefault();
    act(submitter, async (write) => {
      const sent = draftOf(key);
      const isDone = (await submit(valuesOf(element), write)) !== false;
      if (isDone && draftOf(key) === sent) dropDraft(key);
    });
  };
  // A field in a closed <details> could not say what is wrong with it.
  element.addEventListener(
    "invalid",
    ({ target }) => target.closest("details")?.setAttribute("open", ""),
    true,
  );
  return element;
}

export const submitButton = (label) => el("button.primary", label);

/** A control with its label. The size is "small", "wide" or "whole". */
export function field(label, control, size = "small") {
  control.id = `field-${++lastId}`;
  return el(`div.field.${size}`, el("label", { htmlFor: control.id }, label), control);
}

export const input = (name, properties) =>
  el("input", { name, autocomplete: "off", ...properties });
export const textarea = (name, properties) =>
  el("textarea", { name, rows: 2, dir: "auto", ...properties });
export const checkbox = (name, label) =>
  el("label.check", input(name, { type: "checkbox", value: "yes" }), label);

export function select(name, labels) {
  return el(
    "select",
    { name },
    Object.entries(labels).map(([value, label]) => el("option", { value }, label)),
  );
}

export const listOf = (text = "") =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

/** From a datetime-local field to the API, and back. */
export const apiTime = (local) => (local ? (new Date(local).toJSON() ?? local) : undefined);

export function localTime(time) {
  if (!time) return "";
  const date = new Date(time);
  return new Date(date - 60_000 * date.getTimezoneOffset()).toISOString().slice(0, 16);
}
