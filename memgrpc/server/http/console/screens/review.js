// What needs a decision: memories that repeat or contradict each other, and work that was set aside.

import {
  chip,
  dim,
  el,
  empty,
  facts,
  fill,
  keepingFocus,
  link,
  section,
  storedText,
  warnings,
} from "../core/dom.js";
import { checkHealth } from "../core/health.js";
import { button, paged, panel } from "../core/loading.js";
import { address } from "../core/route.js";
import { canWrite } from "../core/session.js";
import { count, countMemories, scopeName, when, word } from "../core/words.js";
import { filterOf, memoryFilters } from "../parts/filters.js";
import { memoryCard, memoryFacts } from "../parts/memory.js";

export function review(route) {
  const noUser = empty(
    "No user is open",
    link(address("users"), "Choose one"),
    " to review their memories.",
  );
  return [
    section("Duplicates and conflicts", route.scope ? groups(route) : noUser),
    section("Set aside", setAside()),
  ];
}

/** It follows no changes, since a review reads up to 50,000 memories. */
function groups(route) {
  const { scope } = route;
  const again = () => element.reload();
  const element = panel(async (call) => {
    const filter = filterOf(route.params);
    const reply = await call("MemoryService/ReviewMemories", { scope, filter });
    const { groups: found = [], totalSize = 0, reviewedCount } = reply;
    const shown = found.length < totalSize ? `, of which the first ${found.length} are shown` : "";
    return [
      warnings(reply.warnings),
      el(
        "div.actions",
        facts(`${count(totalSize, "group")} among ${countMemories(reviewedCount)}${shown}`),
        button("Review again", again),
      ),
      found.length
        ? el(
            "div.list",
            found.map((group) => groupCard(scope, group)),
          )
        : empty("Nothing repeats or conflicts"),
    ];
  });
  return [memoryFilters(route, element), element];
}

function groupCard(scope, { kind, reason, memories }) {
  const card = el("div.card", { role: "group", ariaLabel: word(kind) });
  const merge = async (write, keep) => {
    const request = {
      scope,
      keep,
      memoryIds: memories.map(({ id }) => id),
      etags: memories.map(({ etag }) => etag),
    };
    try {
      const { memory } = await write("MemoryService/MergeMemories", request);
      keepingFocus(card, () =>
        fill(
          card,
          el("p.dim", { role: "status" }, "Merged. The rest is in its history."),
          memoryCard(scope, memory),
        ),
      );
    } catch (error) {
      const isStale = ["aborted", "not_found"].includes(error.code);
      if (isStale)
        error.message =
          "One of these has changed since the review, so nothing was merged. Review again to see it.";
      throw error;
    }
  };
  const side = (memory) =>
    el(
      "article.record.card",
      storedText(memory.content),
      memoryFacts(memory),
      el(
        "div.actions",
        canWrite() && button("Merge into this one", (write) => merge(write, memory.id)),
        link(address("memories", scope, { id: memory.id }), "Open"),
      ),
    );
  const heading = el(
    "div.row",
    chip(word(kind), kind === "GROUP_KIND_CONFLICT" ? "bad" : "warn"),
    facts(reason),
  );
  return fill(card, heading, el("div.side-by-side", memories.map(side)));
}

function setAside() {
  const item = ({ id, scope, job, kind, recordId, reason, createTime }) => {
    const retry = async (write) => {
      await write("AdminService/RetrySetAsideItem", {
        namespace: scope.namespace,
        userId: scope.userId,
        itemId: id,
      });
      element.reload();
      checkHealth();
    };
    return el(
      "article.record.card",
      el(
        "div.row",
        chip(word(job.replace("SET_ASIDE", "ASIDE")), "warn"),
        el("strong", scopeName(scope)),
        facts(kind, recordId, when(createTime)),
      ),
      storedText(reason),
      canWrite() && el("div.actions", button("Retry", retry)),
    );
  };
  const element = panel(async (call) => {
    const { list } = await paged(call, "AdminService/ListSetAsideItems", {}, "items", item);
    const about =
      "A job sets a record aside after failing on it twice. This covers every user that you can reach.";
    return list ? [dim(about), list] : empty("Nothing is set aside", about);
  });
  return element;
}
