// Read conversations.

import { button, el, nothing, paged, when } from "./dom.js";

export function messageCard({ role, speaker, content, eventTime }) {
  const label = [speaker, role, when(eventTime)].filter(Boolean).join(" · ");
  return el("article", el("div.dim", label), el("p.text", content));
}

export async function conversations(scope) {
  const turns = el("div", nothing("Choose a conversation."));
  const item = ({ id, messageCount, endTime }) => {
    const open = async (pressed) => {
      for (const other of pressed.parentNode.querySelectorAll(".item")) other.ariaPressed = other === pressed;
      const request = { scope, conversationId: id };
      const messages = await paged("ConversationService/ListMessages", request, "messages", messageCard, "It is gone.");
      if (pressed.ariaPressed === "true") turns.replaceChildren(messages);
    };
    return button([id, el("div.dim", `${messageCount} messages · ${when(endTime)}`)], open, "button.item");
  };
  const list = await paged("ConversationService/ListConversations", { scope }, "conversations", item, "No conversations.");
  return [list.matches("p") ? list : el("div.split", list, turns)];
}
