// What the editors of memories and of profile entries share.

import { el } from "../core/dom.js";
import { dropDraft, form, submitButton, valuesOf } from "../core/forms.js";
import { button } from "../core/loading.js";

/**
 * `save(touched, write)` gets the fields that were changed, and calls the form's `finish(record)`
 * once they are stored. That drops the draft and passes the record to `close`, as Cancel does with none.
 */
export function editForm({ key, base, values, save, close }, ...fields) {
  function finish(record) {
    dropDraft(key);
    close(record);
  }
  function touched() {
    const all = Object.entries(valuesOf(element));
    return Object.fromEntries(all.filter(([name, value]) => value !== element.initialValues[name]));
  }
  async function submit(_, write) {
    if (Object.keys(touched()).length) await save(touched(), write);
    else finish();
    return false; // the draft stays while a conflict is open
  }
  const element = form(
    { key, base, values, submit },
    fields,
    submitButton("Save"),
    button("Cancel", () => finish()),
  );
  element.addEventListener("keydown", (press) => press.key === "Escape" && finish());
  return Object.assign(element, { finish, touched });
}

/** Two versions side by side. Each has what is `shown` of it, and the action to `keep` it. */
export function conflict(theirs, mine) {
  const side = (title, { shown, keep }, label) =>
    el("div.card", el("h3", title), shown, el("div.actions", button(label, keep)));
  return el(
    "div.conflict",
    { role: "group", ariaLabel: "Conflict", tabIndex: -1 },
    el(
      "p.warning",
      "This was changed elsewhere while you edited it. Nothing of yours is saved yet.",
    ),
    el(
      "div.side-by-side",
      side("Their change", theirs, "Keep theirs"),
      side("Your change", mine, "Save mine"),
    ),
  );
}
