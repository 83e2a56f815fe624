// Code or a command, with a button that copies it.

import { el } from "../core/dom.js";
import { button } from "../core/loading.js";

export function snippet(title, code) {
  const shown = el("pre", code);
  const note = el("span.dim", { role: "status" });
  async function copy() {
    try {
      await navigator.clipboard.writeText(code);
      note.textContent = "Copied.";
    } catch {
      getSelection().selectAllChildren(shown); // only a secure page may write to the clipboard
      note.textContent = "Selected. Copy it with your keyboard.";
    }
  }
  const heading = el("div.row", el("h3", title), note, button("Copy", copy, "button.quiet"));
  return el("div.snippet", { role: "group", ariaLabel: title }, heading, shown);
}
