// A message, and the messages that another record came from.

import { dim, el, facts, fill, keepingFocus, link, storedText } from "../core/dom.js";
import { button, disclosure, panel } from "../core/loading.js";
import { address } from "../core/route.js";
import { canWrite } from "../core/session.js";
import { count, when } from "../core/words.js";

/** Asks first, and leaves a note in the record's card. */
export function forgetButton(card, question, forget) {
  const action = async (write) => {
    if (!confirm(question)) return;
    await forget(write);
    keepingFocus(card, () => fill(card, el("p.dim", { role: "status" }, "Forgotten.")));
  };
  return button("Forget", action, "button.quiet.danger");
}

/** `links` take the place of the one to the message's conversation. */
export function messageCard(scope, message, { text, links } = {}) {
  const { id, conversationId, role, speaker, content, chatJson, eventTime } = message;
  const card = el("article.record.message", { data: { id: id ?? "", role } });
  const place = address("conversations", scope, { conversation: conversationId, message: id });
  const forget = (write) =>
    write("ConversationService/DeleteMessages", { scope, messageIds: [id] });
  const question = "Forget this message, and whatever was learned from it alone?";
  return fill(
    card,
    el("div.row", el("strong", speaker ?? role), facts(speaker && role, when(eventTime))),
    text ?? (content ? storedText(content) : el("p.text.code.dim", chatJson)),
    el(
      "div.actions",
      links ?? (conversationId && link(place, "Open in its conversation")),
      id && canWrite() && forgetButton(card, question, forget),
    ),
  );
}

/** A disclosure of the messages, or summaries, that these EntrySources name. */
export function sources(scope, cited, label = "Sources") {
  const messageIds = [...new Set(cited.flatMap((source) => source.messageId ?? []))];
  const blobIds = [
    ...new Set(cited.filter((source) => !source.messageId).map((source) => source.blobId)),
  ];

  const load = async (call) => {
    const found = messageIds.length
      ? await call("ConversationService/GetMessages", { scope, messageIds })
      : {};
    const summaries = await Promise.all(blobIds.map((blobId) => summaryCard(call, scope, blobId)));
    const missing = found.missingIds && [
      `The text of ${count(found.missingIds.length, "message")} is not stored. `,
      "A chat that is only observed is dropped after its flush, unless persistent_chat_blobs is set.",
    ];
    return [
      (found.messages ?? []).map((message) => messageCard(scope, message)),
      summaries,
      missing && dim(missing),
    ];
  };
  return disclosure(`${label} (${messageIds.length + blobIds.length})`, () => panel(load));
}

async function summaryCard(call, scope, blobId) {
  try {
    const { blob } = await call("ProfileService/GetBlob", { scope, blobId });
    return messageCard(scope, {
      role: "summary",
      content: blob.summary,
      eventTime: blob.eventTime,
    });
  } catch (error) {
    if (error.code !== "not_found") throw error;
    return dim("A summary that is no longer stored.");
  }
}
