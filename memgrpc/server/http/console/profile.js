// The profile, where each entry came from, and the timeline.

import { call } from "./api.js";
import { messageCard } from "./conversations.js";
import { button, chips, el, nothing, paged, when } from "./dom.js";

export async function profile(scope) {
  const [{ entries = [] }, { blobs = [] }, events] = await Promise.all([
    call("ProfileService/GetProfile", { scope }),
    call("ProfileService/GetBuffer", { scope }),
    paged("ProfileService/ListEvents", { scope }, "events", eventCard, "No events."),
  ]);
  const topics = [...Map.groupBy(entries, (entry) => entry.topic)];
  return [
    ...(blobs.length ? [nothing(`Chats that wait for extraction: ${blobs.length}`)] : []),
    ...(entries.length ? [] : [nothing("No profile entries.")]),
    ...topics.map(([topic, own]) => el("section", el("h2", topic), own.map((entry) => entryCard(scope, entry)))),
    el("section", el("h2", "Events"), events),
  ];
}

function entryCard(scope, { subTopic, content, sources = [], history = [] }) {
  const more = el("div");
  const showSources = async () => more.replaceChildren(...(await Promise.all(sources.map((s) => sourceCard(scope, s)))));
  const origin = sources.length ? button(`Sources (${sources.length})`, showSources, "button.push") : el("span.dim.push", "Written directly");
  const earlier = history.map((old) => el("p.dim.text", `Earlier, ${when(old.eventTime)}: ${old.content}`));
  return el("article", el("div.row", chips(subTopic), el("p.text", content), origin), earlier, more);
}

/** The message is in its blob if that was kept, or in a conversation if it was also stored there. */
async function sourceCard(scope, { blobId, messageId, eventTime }) {
  const kept = await call("ProfileService/GetBlob", { scope, blobId }).catch(() => null);
  let messages = kept?.blob.messages;
  if (kept?.blob.summary) return messageCard({ role: "summary", content: kept.blob.summary, eventTime });
  if (!messages) {
    const moment = Date.parse(eventTime);
    const filter = { startTime: new Date(moment - 60_000), endTime: new Date(moment + 60_000) };
    ({ messages = [] } = await call("ConversationService/ListMessages", { scope, filter, pageSize: 1000 }));
  }
  const message = messages.find(({ id }) => id === messageId);
  if (message) return messageCard(message);
  return el("article.dim", `Message ${messageId} of ${when(eventTime)}. Its text was not kept: see persistent_chat_blobs.`);
}

function eventCard({ summary, eventTime, tags = [] }) {
  const labels = tags.map(({ name, value }) => (value ? `${name}: ${value}` : name));
  return el("article", el("div.row", el("span.dim", when(eventTime)), chips(labels)), el("p.text", summary));
}
