// What a turn gives the model, and from which records. It previews a new message, or a stored one.

import { ApiError } from "../core/api.js";
import { dim, el, empty, link, warnings } from "../core/dom.js";
import { checkbox, field, form, input, select, submitButton } from "../core/forms.js";
import { panel } from "../core/loading.js";
import { address, setParams } from "../core/route.js";
import { count, timeZone } from "../core/words.js";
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
    " It is worked out again with these options, which may not be your agent's, ",
    "and lacks what has since been deleted. ",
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
  const reply = await call("TurnService/PreviewTurn", {
    scope,
    conversationId: params.conversation || NEW_CONVERSATION,
    messages: params.text ? [{ message: { role: "user", content: params.text } }] : [],
    lastMessageId: params.message,
    asOf: params.moment ? undefined : question?.eventTime,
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
      tokenCount - standingTokenCount,
      recalled ? given(scope, recalled, reply.recalledHits) : silence(scope, reply),
    ),
    part(
      "Standing",
      standingTokenCount,
      standing
        ? given(scope, standing, reply.standingHits)
        : dim("No pinned memory or profile entry is given."),
    ),
    part(
      "Window",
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

function part(title, tokens, content) {
  return el(
    "section",
    { ariaLabel: title },
    el("div.row", el("h2", title), el("span.dim", count(tokens, "token"))),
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
