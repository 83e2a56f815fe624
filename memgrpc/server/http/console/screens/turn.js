// What a turn gives the model, and from which records. It previews a new message, or a stored one.

import { ApiError } from "../core/api.js";
import { dim, el, empty, facts, link, section, warnings } from "../core/dom.js";
import { checkbox, field, form, input, select, submitButton } from "../core/forms.js";
import { panel } from "../core/loading.js";
import { address, setParams } from "../core/route.js";
import { count, timeZone } from "../core/words.js";
import { entryCard } from "../parts/entry.js";
import { hitList } from "../parts/hit.js";
import { messageCard } from "../parts/message.js";

const NEW_CONVERSATION = "console-preview"; // a turn needs an id, and a preview stores nothing under it
const MOMENTS = { "": "That turn", now: "Now" };

export function turn(route) {
  const { scope, params } = route;
  const preview = panel((call) => load(call, route), {
    follows: ["memory", "message", "entry", "event"],
  });
  const submit = (values) => {
    setParams(route, { ...route.params, ...values });
    preview.reload();
  };
  const budget = (name, placeholder) =>
    input(name, { type: "number", min: 1, max: 1e6, placeholder });
  const subject = params.message
    ? field("Records as of", select("moment", MOMENTS))
    : [
        field("The user's message", input("text", { placeholder: "When is my ferry?" }), "wide"),
        field("Conversation", input("conversation", { placeholder: "A new one" })),
      ];
  const asking = form(
    { key: ["turn", scope, params.message], values: params, submit },
    subject,
    field("Memory tokens", budget("maxTokens", "1000")),
    field("Window tokens", budget("windowTokens", "2000")),
    checkbox("fill", "Recall weak matches too"),
    submitButton("Preview"),
  );
  const stored = params.message && [
    " This turn is worked out again with the options below, which may differ from your agent's. ",
    "It lacks what has since been deleted. ",
    link(address("turn", scope, { conversation: params.conversation }), "Try a new message"),
  ];
  return [dim("A preview stores nothing.", stored), asking, preview];
}

async function load(call, { scope, params }) {
  if (!params.text && !params.conversation) {
    const stored = link(address("conversations", scope), "a conversation");
    return empty(
      "See what the model would be told",
      "Type a message, or open ",
      stored,
      " and explain one of its turns.",
    );
  }
  const question = params.message && (await storedMessage(call, scope, params.message));
  const asOf = params.moment ? undefined : question?.eventTime;
  const reply = await call("TurnService/PreviewTurn", {
    scope,
    conversationId: params.conversation || NEW_CONVERSATION,
    messages: params.text ? [{ message: { role: "user", content: params.text } }] : [],
    lastMessageId: params.message,
    asOf,
    maxTokens: params.maxTokens || undefined,
    windowTokens: params.windowTokens || undefined,
    onlyRelevant: !params.fill,
    query: { timeZone },
  });
  const {
    standing,
    recalled,
    window = [],
    overflow = [],
    tokenCount = 0,
    windowTokenCount,
    counter,
    info,
  } = reply.turn;
  const { standingTokenCount = 0 } = reply;
  const messages = [...overflow, ...window].map((message) =>
    el("div.card", messageCard(scope, message)),
  );
  return [
    warnings(info?.warnings),
    reply.query &&
      el("blockquote.text", { dir: "auto", ariaLabel: "What was searched for" }, reply.query),
    part(
      "Recalled",
      "found for this message",
      tokenCount - standingTokenCount,
      recalled ? given(scope, recalled, reply.recalledHits) : silence(scope, reply),
    ),
    part(
      "Standing",
      "given on every turn",
      standingTokenCount,
      standing
        ? given(scope, standing, reply.standingHits)
        : dim("No pinned memory or profile entry is given."),
    ),
    asOf && (await changedEntries(call, scope, asOf)),
    part(
      "Window",
      "the latest messages",
      windowTokenCount,
      messages.length ? el("div.list", messages) : dim("The conversation has no messages."),
    ),
    dim(`Tokens are counted by ${counter}.`),
  ];
}

async function storedMessage(call, scope, id) {
  const { messages } = await call("ConversationService/GetMessages", { scope, messageIds: [id] });
  if (!messages) throw new ApiError("not_found", "That message is no longer stored.");
  return messages[0];
}

/** A preview leaves these out, though the value that one had then may be the one at fault. */
async function changedEntries(call, scope, asOf) {
  const { entries = [] } = await call("ProfileService/GetProfile", { scope, includeEnded: true });
  const wasSaid = ({ eventTime }) => new Date(eventTime) <= new Date(asOf);
  const cards = entries
    .filter((entry) => !wasSaid(entry) && entry.history?.some(wasSaid))
    .map((entry) => el("div.card", entryCard(scope, entry)));
  return (
    cards.length > 0 &&
    section(
      "Profile entries changed since",
      dim("They are left out above, but the agent may have been told their earlier values."),
      el("div.list", cards),
    )
  );
}

function part(title, about, tokens, content) {
  return el(
    "section",
    { ariaLabel: title },
    el("div.row", el("h2", title), facts(about, count(tokens, "token"))),
    content,
  );
}

const given = (scope, text, hits) => [el("pre", text), hitList(scope, hits)];

function silence(scope, { silence: reason, closestHits }) {
  return [
    el("div.empty", el("strong", "It stays silent"), dim(reason)),
    closestHits && [el("h3", "What came closest"), hitList(scope, closestHits)],
  ];
}
