// The profile, what was taken back from it, and the timeline of events.

import { el, empty, section, warnings } from "../core/dom.js";
import { button, paged, panel } from "../core/loading.js";
import { canWrite } from "../core/session.js";
import { count } from "../core/words.js";
import { entryCard, eventCard } from "../parts/entry.js";

export function profile({ scope }) {
  return [
    panel((call) => buffer(call, scope), { follows: ["blob", "entry", "event"] }),
    panel((call) => entries(call, scope), { follows: ["entry"] }),
    panel((call) => events(call, scope), { follows: ["event"] }),
  ];
}

async function buffer(call, scope) {
  const { blobs, jobs = [] } = await call("ProfileService/GetBuffer", { scope });
  if (!blobs) return null;
  const flush = async (write, pressed) => {
    const { jobId } = await write("ProfileService/FlushBuffer", { scope });
    if (jobId) await call("ProfileService/GetJob", { scope, jobId, wait: true });
    pressed.closest(".panel").reload();
  };
  const waiting = `${count(blobs.length, "chat is", "chats are")} not yet in the profile.`;
  const failure = jobs.at(-1)?.reason;
  return [
    el("div.actions", el("span.dim", waiting), canWrite() && button("Flush now", flush)),
    failure && warnings([`The last flush failed: ${failure}`]),
  ];
}

async function entries(call, scope) {
  const { entries: all } = await call("ProfileService/GetProfile", { scope, includeEnded: true });
  if (!all)
    return empty(
      "No profile yet",
      "It is drawn from the user's chats each time that their buffer is flushed.",
    );
  const name = (entry) => `${entry.topic} ${entry.subTopic}`;
  all.sort((a, b) => name(a).localeCompare(name(b)));
  const group = (title, own) =>
    own.length > 0 &&
    section(
      title,
      el(
        "div.list",
        own.map((entry) => el("div.card", entryCard(scope, entry))),
      ),
    );
  return [
    group(
      "Entries",
      all.filter((entry) => entry.content),
    ),
    group(
      "Taken back",
      all.filter((entry) => !entry.content),
    ),
  ];
}

async function events(call, scope) {
  const show = (event) => el("div.card", eventCard(scope, event));
  const { list } = await paged(call, "ProfileService/ListEvents", { scope }, "events", show);
  return list && section("Events", list);
}
