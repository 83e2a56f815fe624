// Lists and adds memories. With an `id`, it shows that one with its history.

import { dim, el, empty, link } from "../core/dom.js";
import { apiTime, field, form, input, submitButton } from "../core/forms.js";
import { paged, panel } from "../core/loading.js";
import { address } from "../core/route.js";
import { canWrite } from "../core/session.js";
import { countMemories } from "../core/words.js";
import { asOfField, filterOf, memoryFilters } from "../parts/filters.js";
import { memoryCard } from "../parts/memory.js";

export function remember(write, scope, content) {
  return write("MemoryService/CreateMemory", {
    scope,
    write: { memory: { content, provenance: { source: "console" } } },
  });
}

export function memories(route) {
  const { scope } = route;
  if (route.params.id) return oneMemory(scope, route.params.id);
  const listed = panel((call) => load(call, route), { follows: ["memory"] });

  const content = input("content", {
    required: true,
    placeholder: "Something to keep about this user",
  });
  const add = async (values, write) => {
    await remember(write, scope, values.content);
    if (content.value === values.content) content.value = "";
    listed.reload();
  };
  return [
    canWrite() &&
      form(
        { key: ["add", scope], submit: add },
        field("A new memory", content, "wide"),
        submitButton("Remember"),
      ),
    memoryFilters(route, listed, asOfField()),
    listed,
  ];
}

async function load(call, { scope, params }) {
  const request = { scope, filter: filterOf(params), asOf: apiTime(params.asOf) };
  const show = (memory) => el("div.card", memoryCard(scope, memory));
  const { reply, list } = await paged(
    call,
    "MemoryService/ListMemories",
    request,
    "memories",
    show,
  );
  if (list) return [dim(countMemories(reply.totalSize)), list];
  if (Object.values(params).some(Boolean)) return empty("No memory passes these filters");
  const said = link(address("conversations", scope), "Conversations");
  return empty(
    "No memories yet",
    "A memory is a fact that was stored on purpose. What was said is under ",
    said,
    ".",
  );
}

function oneMemory(scope, memoryId) {
  const loadOne = async (call) => {
    try {
      const { memory } = await call("MemoryService/GetMemory", { scope, memoryId });
      return el("div.card", memoryCard(scope, memory, { showHistory: true }));
    } catch (error) {
      if (error.code !== "not_found") throw error;
      return empty("No such memory holds now", "It was forgotten or merged, or its time is over.");
    }
  };
  return [
    el("p", link(address("memories", scope), "All memories")),
    panel(loadOne, { follows: ["memory"] }),
  ];
}
