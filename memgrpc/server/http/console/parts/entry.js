// An entry of the profile, with its sources and what it used to say; and an event.

import { send } from "../core/api.js";
import { chip, el, facts, fill, storedText } from "../core/dom.js";
import { draftOf, field, textarea } from "../core/forms.js";
import { disclosure } from "../core/loading.js";
import { canWrite } from "../core/session.js";
import { count, when } from "../core/words.js";
import { conflict, editForm } from "./editing.js";
import { forgetButton, sources } from "./message.js";

export function entryCard(scope, entry, { text } = {}) {
  const card = el("article.record", { data: { id: entry.id } });

  function show(shown, content = shown.content && storedText(shown.content)) {
    const key = ["entry", scope, shown.id];
    const close = (latest = shown) => show(latest).focus();
    const editor = disclosure("Edit", () =>
      entryEditor(scope, draftOf(key)?.base ?? shown, key, close),
    );
    editor.toggle.addEventListener("click", () => editor.area.querySelector("textarea")?.focus());
    const origin = shown.content && shown.sources && sources(scope, shown.sources);
    const forget = (write) => write("ProfileService/DeleteEntry", { scope, entryId: shown.id });
    fill(
      card,
      el(
        "div.row",
        el("strong", `${shown.topic} / ${shown.subTopic}`),
        chip(!shown.content && "taken back", "warn"),
        facts(when(shown.eventTime), shown.content && !origin && "written directly"),
      ),
      content,
      earlierValues(scope, shown.history ?? []),
      el(
        "div.actions",
        origin?.toggle,
        canWrite() && [
          shown.content && editor.toggle,
          forgetButton(card, "Forget this entry and its past?", forget),
        ],
      ),
      origin?.area,
      editor.area,
    );
    editor.setOpen(Boolean(draftOf(key)));
    return editor.toggle;
  }

  show(entry, text);
  return card;
}

function earlierValues(scope, history) {
  const [latest, ...older] = history.toReversed().map((value) => earlierValue(scope, value));
  return [
    latest,
    older.length > 0 && el("details", el("summary", count(older.length, "older value")), older),
  ];
}

function earlierValue(scope, { content, eventTime, sources: said, endedBy }) {
  const parts = [
    said && sources(scope, said, "Said in"),
    endedBy && sources(scope, endedBy, "Taken back or replaced in"),
  ];
  return el(
    "div.step",
    facts("Earlier", when(eventTime)),
    storedText(endedBy ? el("del", content) : content),
    el(
      "div.actions",
      parts.map((part) => part?.toggle),
    ),
    parts.map((part) => part?.area),
  );
}

function entryEditor(scope, base, key, close) {
  const choice = el("div");

  // An entry has no etag, so the page compares it just before it writes.
  async function save({ content }, write, over = base) {
    const choose = { onlyTopics: [base.topic] };
    const { entries = [] } = await send("ProfileService/GetProfile", {
      scope,
      choice: choose,
      includeEnded: true,
    });
    const theirs = entries.find(({ id }) => id === base.id) ?? over;
    if (theirs.content === over.content) {
      const reply = await write("ProfileService/UpdateEntry", {
        scope,
        entry: { id: base.id, content },
      });
      return element.finish(reply.entry);
    }
    const offer = conflict(
      { shown: storedText(theirs.content ?? "(taken back)"), keep: () => element.finish(theirs) },
      {
        shown: storedText(content),
        keep: (again) => save({ content, ...element.touched() }, again, theirs),
      },
    );
    fill(choice, offer);
    offer.focus();
  }

  const content = field("Content", textarea("content", { required: true }), "whole");
  const element = editForm({ key, base, values: base, save, close }, content);
  return [element, choice];
}

/** An event, or a gist, which is one line of an event. */
export function eventCard(scope, record, { text } = {}) {
  const card = el("article.record", { data: { id: record.id } });
  const origin = record.sources && sources(scope, record.sources);
  const takenBack = (record.changes ?? []).filter((change) => change.removed);
  const forget = (write) =>
    write("ProfileService/DeleteEvent", { scope, eventId: record.eventId ?? record.id });
  return fill(
    card,
    el(
      "div.row",
      facts(when(record.eventTime)),
      (record.tags ?? []).map(({ name, value }) => chip(value ? `${name}: ${value}` : name)),
      takenBack.map(({ subTopic, content }) => chip(`took back ${subTopic}: ${content}`, "warn")),
    ),
    text ?? storedText(record.summary ?? record.content),
    el(
      "div.actions",
      origin?.toggle,
      canWrite() && forgetButton(card, "Forget this event, with all its lines?", forget),
    ),
    origin?.area,
  );
}
