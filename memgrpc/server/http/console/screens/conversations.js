// Reads conversations. One opens at its latest message, or at the `message` that the address names.

import { el, empty, facts, link, warnings } from "../core/dom.js";
import { paged, panel } from "../core/loading.js";
import { address, setParams } from "../core/route.js";
import { count, number, when } from "../core/words.js";
import { messageCard } from "../parts/message.js";

const PAGE_SIZE = 50;
const BEFORE_A_MESSAGE = 10;

export function conversations(route) {
  const { scope } = route;
  const chosen = route.params.conversation;
  const item = ({ id, messageCount, endTime }) => {
    const properties = {
      href: address("conversations", scope, { conversation: id }),
      data: { id },
    };
    const ariaCurrent = id === chosen ? "true" : null;
    return el(
      "a.item",
      { ...properties, ariaCurrent },
      el("strong", id),
      " ",
      facts(count(messageCount, "message"), when(endTime)),
    );
  };
  const load = async (call) => {
    const { list } = await paged(
      call,
      "ConversationService/ListConversations",
      { scope },
      "conversations",
      item,
    );
    return (
      list ??
      empty("No conversations yet", "They appear once your agent calls turn or add_messages.")
    );
  };
  const listed = panel(load, { follows: ["message"] });
  if (!chosen) return listed;
  const heading = el(
    "div.row",
    el("h2", chosen),
    link(address("conversations", scope), "All conversations"),
  );
  return el(
    "div.master-detail",
    listed,
    el("section.reading", { ariaLabel: "Conversation" }, heading, transcript(route)),
  );
}

function transcript(route) {
  const { scope } = route;
  const conversationId = route.params.conversation;
  const goTo = (first, options) => {
    const from = first === undefined ? "" : String(first + 1);
    setParams(route, { conversation: conversationId, from }, options);
    element.reload();
  };

  async function load(call) {
    const { message, from } = route.params;
    let start = from ? { offset: from - 1 } : { last: PAGE_SIZE };
    const place = message ? await placeOf(call, scope, conversationId, message) : null;
    if (place !== null) start = { offset: Math.max(0, place - BEFORE_A_MESSAGE) };
    const request = { scope, conversationId, pageSize: PAGE_SIZE, ...start };
    const { messages = [], totalSize = 0 } = await call(
      "ConversationService/ListMessages",
      request,
    );
    if (!totalSize) return empty("This conversation has no messages");
    // The address is past the end, as after a deletion.
    if (!messages.length && from) return goTo(undefined, { replace: true });
    const total = Number(totalSize);
    const first = start.offset ?? Math.max(0, total - PAGE_SIZE);
    const end = first + messages.length;
    const question = messages[0]?.role !== "user" && (await questionBefore(call, request, first));
    const step = (label, to, isUseful) =>
      el("button", { disabled: !isUseful, onclick: () => goTo(to) }, label);
    return [
      message && place === null && warnings(["That message is no longer in this conversation."]),
      messages.length < total &&
        el(
          "div.row.pager",
          step("First", 0, first > 0),
          step("Earlier", Math.max(0, first - PAGE_SIZE), first > 0),
          step("Later", end, end < total),
          step("Latest", undefined, true),
          facts(`${number(first + 1)} to ${number(end)} of ${number(total)}`),
        ),
      el(
        "div.transcript",
        { tabIndex: 0, role: "group", ariaLabel: "Messages" },
        cards(scope, messages, message, question),
      ),
    ];
  }

  function shown(body) {
    const pane = body.querySelector(".transcript");
    if (!pane) return;
    const named = pane.querySelector("[aria-current]");
    if (named) pane.scrollTop = named.offsetTop - pane.clientHeight / 3;
    else if (!route.params.from) pane.scrollTop = pane.scrollHeight;
    // The keyboard starts at the message in view, and not a hundred controls before it.
    const inView = named ?? (route.params.from ? pane.firstChild : pane.lastChild);
    if (inView && document.activeElement.matches("main"))
      Object.assign(inView, { tabIndex: -1 }).focus({ preventScroll: true });
    // New messages must not move what someone has scrolled to.
    const opened = pane.scrollTop;
    pane.onscroll = () =>
      pane.toggleAttribute("data-in-use", Math.abs(pane.scrollTop - opened) > 1);
  }

  const element = panel(load, { follows: ["message"], shown });
  return element;
}

/** The user's last message on the page before this one. */
async function questionBefore(call, { scope, conversationId }, first) {
  if (!first) return undefined;
  const pageSize = Math.min(first, PAGE_SIZE);
  const request = { scope, conversationId, offset: first - pageSize, pageSize };
  const { messages = [] } = await call("ConversationService/ListMessages", request);
  return messages.findLast(({ role }) => role === "user");
}

/** A reply leads to the turn of the question before it. */
function cards(scope, messages, namedId, question) {
  return messages.map((message) => {
    if (message.role === "user") question = message;
    const turn =
      question &&
      address("turn", scope, { conversation: question.conversationId, message: question.id });
    const card = messageCard(scope, message, {
      links: turn ? link(turn, "Explain this turn") : [],
    });
    return Object.assign(card, { ariaCurrent: message.id === namedId ? "true" : null });
  });
}

/** How many messages come before this one, some of which may share its time. Null if it is gone. */
async function placeOf(call, scope, conversationId, id) {
  const { messages: [message] = [] } = await call("ConversationService/GetMessages", {
    scope,
    messageIds: [id],
  });
  if (message?.conversationId !== conversationId) return null;
  const list = (more) =>
    call("ConversationService/ListMessages", { scope, conversationId, ...more });
  let place = Number(
    (await list({ filter: { endTime: message.eventTime }, pageSize: 1 })).totalSize ?? 0,
  );
  for (let pageSize = PAGE_SIZE; ; pageSize = 1000) {
    const { messages } = await list({ offset: place, pageSize });
    if (!messages) return null;
    const at = messages.findIndex((other) => other.id === id);
    if (at >= 0) return place + at;
    place += messages.length;
  }
}
