// Edits a memory, and offers a choice if someone else has changed it meanwhile.

import { send } from "../core/api.js";
import { el, fill } from "../core/dom.js";
import { apiTime, draftOf, field, input, listOf, localTime, textarea } from "../core/forms.js";
import { panel } from "../core/loading.js";
import { conflict, editForm } from "./editing.js";
import { differences } from "./memory-history.js";

const TO_API = { tags: listOf, importance: Number, expireTime: apiTime };

/** `close` gets the memory as it then is. */
export function memoryEditor(scope, shown, key, close) {
  const request = { scope, memoryId: shown.id };
  const isResumed = Boolean(draftOf(key));
  const load = async (call) => {
    const current = shown.versionCount
      ? shown
      : (await call("MemoryService/GetMemory", request)).memory;
    return editor(scope, draftOf(key)?.base ?? current, key, (latest = current) => close(latest));
  };
  return panel(load, { shown: (body) => isResumed || body.querySelector("textarea").focus() });
}

function editor(scope, base, key, close) {
  const choice = el("div");

  // Only what was touched is sent: a field cannot show every value, such as a tag with a comma.
  async function save(touched, write, over = base) {
    const changes = Object.fromEntries(
      Object.entries(touched).map(([name, value]) => [name, (TO_API[name] ?? String)(value)]),
    );
    const memory = { id: base.id, etag: over.etag, ...changes };
    try {
      const updateMask = Object.keys(changes).join(",");
      element.finish(
        (await write("MemoryService/UpdateMemory", { scope, memory, updateMask })).memory,
      );
    } catch (error) {
      if (error.code !== "aborted") throw error;
      const { memory: theirs } = await send("MemoryService/GetMemory", {
        scope,
        memoryId: base.id,
      });
      const offer = conflict(
        { shown: differences(base, theirs), keep: () => element.finish(theirs) },
        {
          shown: differences(base, { ...base, ...changes }),
          keep: (again) => save(element.touched(), again, theirs),
        },
      );
      fill(choice, offer);
      offer.focus();
    }
  }

  const values = {
    ...base,
    tags: (base.tags ?? []).join(", "),
    expireTime: localTime(base.expireTime),
  };
  const element = editForm(
    { key, base, values, save, close },
    field("Content", textarea("content", { required: true, rows: 3 }), "whole"),
    field("Category", input("category")),
    field("Tags, with commas", input("tags")),
    field("Importance", input("importance", { type: "number", min: 1, max: 10, required: true })),
    field("Expires", input("expireTime", { type: "datetime-local" })),
    field("Metadata, as JSON", textarea("metadataJson", { rows: 1 }), "whole"),
  );
  return [element, choice];
}
