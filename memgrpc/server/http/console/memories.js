// Browse, add, edit and forget memories, and see their history.

import { call } from "./api.js";
import { button, chips, el, form, paged, when, word } from "./dom.js";

export async function memories(scope) {
  const list = el("div");
  const load = async () => {
    const cards = (memory) => card(scope, memory);
    list.replaceChildren(await paged("MemoryService/ListMemories", { scope }, "memories", cards, "No memories."));
  };
  const input = el("input.wide", { name: "content", required: true, ariaLabel: "A new memory", placeholder: "A new memory" });
  const add = async ({ content }) => {
    await call("MemoryService/CreateMemory", { scope, write: { memory: { content, provenance: { source: "console" } } } });
    input.value = "";
    await load();
  };
  await load();
  return [form(add, input, el("button", "Remember")), list];
}

function card(scope, memory) {
  const more = el("div");
  const { source, agent, trust } = memory.provenance;
  const due = memory.dueTime && (memory.completeTime ? "done" : `due ${when(memory.dueTime)}`);
  const facts = [when(memory.eventTime), `bank ${memory.bank}`, `importance ${memory.importance}`, `trust ${word(trust)}`, source, agent];

  const history = async () => {
    const request = { scope, memoryId: memory.id };
    more.replaceChildren(await paged("MemoryService/ListMemoryVersions", request, "versions", version));
  };
  const edit = () => {
    more.replaceChildren(editor(scope, memory, (changed) => {
      const next = card(scope, changed);
      article.replaceWith(next);
      next.querySelector("button").focus();
    }));
    more.querySelector("textarea").focus();
  };
  const forget = async () => {
    if (!confirm("Forget this memory and all its versions?")) return;
    await call("MemoryService/DeleteMemory", { scope, memoryId: memory.id, etag: memory.etag });
    (article.nextElementSibling?.querySelector("button") ?? document.querySelector("main")).focus();
    article.remove();
  };
  const article = el(
    "article",
    el("p.text", memory.content),
    el(
      "div.row",
      chips(memory.category, (memory.tags ?? []).map((tag) => `#${tag}`), memory.key && `key ${memory.key}`, due),
      el("span.dim", { title: memory.id }, facts.filter(Boolean).join(" · ")),
      el("span.row.push", button("Edit", edit), button(`History (${memory.versionCount})`, history), button("Forget", forget)),
    ),
    memory.metadataJson && el("p.dim.text", memory.metadataJson),
    more,
  );
  return article;
}

function version(memory) {
  const span = `${when(memory.validFrom)} to ${memory.validUntil ? when(memory.validUntil) : "now"}`;
  return el("article", el("div.dim", `Version ${memory.version} · ${span} · by ${memory.writer}`), el("p.text", memory.content));
}

function editor(scope, memory, done) {
  const fields = {
    content: el("textarea", { required: true, rows: 3, value: memory.content }),
    category: el("input", { value: memory.category }),
    tags: el("input", { value: (memory.tags ?? []).join(", "), placeholder: "with commas between" }),
    importance: el("input", { type: "number", min: 1, max: 10, required: true, value: memory.importance }),
    metadataJson: el("textarea", { rows: 1, value: memory.metadataJson ?? "" }),
  };
  const before = Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value]));
  const save = async () => {
    // Only what was touched: a field cannot show every value, such as a tag with a comma.
    const names = Object.keys(fields).filter((name) => fields[name].value !== before[name]);
    if (!names.length) return done(memory);
    const changes = Object.fromEntries(names.map((name) => [name, fields[name].value]));
    if ("tags" in changes) changes.tags = changes.tags.split(",").map((tag) => tag.trim()).filter(Boolean);
    const request = { scope, memory: { id: memory.id, etag: memory.etag, ...changes }, updateMask: names.join(",") };
    done((await call("MemoryService/UpdateMemory", request)).memory);
  };
  const element = form(
    save,
    el("label.whole", "Content ", fields.content),
    el("label", "Category ", fields.category),
    el("label", "Tags ", fields.tags),
    el("label", "Importance ", fields.importance),
    el("label.whole", "Metadata, as JSON ", fields.metadataJson),
    el("button.primary", "Save"),
    button("Cancel", () => done(memory)),
  );
  element.addEventListener("keydown", (event) => event.key === "Escape" && done(memory));
  return element;
}
