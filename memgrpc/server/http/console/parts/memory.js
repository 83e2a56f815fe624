// A memory, with the means to mend it wherever it is shown.

import { chip, dim, el, facts, fill, keepingFocus, link, storedText } from "../core/dom.js";
import { draftOf } from "../core/forms.js";
import { button, disclosure, panel } from "../core/loading.js";
import { address } from "../core/route.js";
import { canWrite } from "../core/session.js";
import { when, word } from "../core/words.js";
import { memoryEditor } from "./memory-editor.js";
import { differences, memoryHistory } from "./memory-history.js";
import { forgetButton, sources } from "./message.js";

export function memoryFacts(memory) {
  const { source, agent, trust } = memory.provenance;
  const timed = (label, time) => time && `${label} ${when(time)}`;
  return el(
    "div.row",
    chip(memory.pinned && "pinned", "accent"),
    chip(memory.category),
    (memory.tags ?? []).map((tag) => chip(`#${tag}`)),
    chip(memory.key && `key ${memory.key}`),
    chip(timed("expires", memory.expireTime), "warn"),
    chip(timed("starts", memory.startTime)),
    chip(timed("ends", memory.endTime), "warn"),
    chip(timed("done", memory.completeTime) ?? timed("due", memory.dueTime), "warn"),
    facts(
      when(memory.eventTime),
      memory.bank !== "general" && `bank ${memory.bank}`,
      `importance ${memory.importance}`,
      `trust ${word(trust)}`,
      source && `from ${source}`,
      agent && `by ${agent}`,
    ),
  );
}

const pinLabel = (pinned) => (pinned ? "Unpin" : "Pin");

/** A view of the past goes on showing the old version, so without this a change would look lost. */
function changesSince(scope, past, onCurrent) {
  return panel(async (call) => {
    try {
      const { memory } = await call("MemoryService/GetMemory", { scope, memoryId: past.id });
      onCurrent(memory);
      return el("div.step", facts("Changed since then"), differences(past, memory));
    } catch (error) {
      if (error.code !== "not_found") throw error;
      return dim("It no longer holds.");
    }
  });
}

/** `text` takes the place of the content, as a search's extract does. */
export function memoryCard(scope, memory, { text, showHistory = false } = {}) {
  const card = el("article.record", { data: { id: memory.id } });

  function show(shown, content = storedText(shown.content)) {
    const key = ["memory", scope, shown.id];
    const editor = disclosure("Edit", () =>
      memoryEditor(scope, shown, key, (latest) => show(latest).focus()),
    );
    const versions = shown.versionCount > 1 ? `History (${shown.versionCount})` : "History";
    const history = disclosure(versions, () => memoryHistory(scope, shown.id));
    const origin =
      shown.sourceIds &&
      sources(
        scope,
        shown.sourceIds.map((messageId) => ({ messageId })),
      );
    let { pinned } = shown;
    const pin = async (write) => {
      const request = {
        scope,
        memory: { id: shown.id, pinned: !pinned },
        updateMask: "pinned",
      };
      const reply = await write("MemoryService/UpdateMemory", request);
      keepingFocus(card, () => show(reply.memory));
    };
    const forget = (write) => write("MemoryService/DeleteMemory", { scope, memoryId: shown.id });
    const pinner = button(pinLabel(pinned), pin, "button.quiet");
    const onCurrent = (current) => fill(pinner, pinLabel((pinned = current.pinned)));
    const changes = canWrite() && [
      editor.toggle,
      pinner,
      forgetButton(card, "Forget this memory and all its versions?", forget),
    ];
    fill(
      card,
      content,
      memoryFacts(shown),
      shown.metadataJson && el("p.text.dim.code", shown.metadataJson),
      !shown.versionCount && changesSince(scope, shown, onCurrent),
      el(
        "div.actions",
        changes,
        history.toggle,
        origin?.toggle,
        link(address("memories", scope, { id: shown.id }), "Link"),
      ),
      editor.area,
      history.area,
      origin?.area,
    );
    editor.setOpen(Boolean(draftOf(key)));
    history.setOpen(showHistory);
    return editor.toggle;
  }

  show(memory, text);
  return card;
}
