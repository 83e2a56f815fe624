// Records of any kind that a search found, each beside the reasons for its score.

import { chip, el, facts, storedText } from "../core/dom.js";
import { milliseconds, when, word } from "../core/words.js";
import { entryCard, eventCard } from "./entry.js";
import { memoryCard } from "./memory.js";
import { messageCard } from "./message.js";
import { scaleOf, signalBars } from "./signals.js";

// By the name of the hit's field that holds the record.
const CARDS = {
  memory: memoryCard,
  message: messageCard,
  entry: entryCard,
  event: eventCard,
  gist: eventCard,
  toolCall: toolCallCard,
  passage: passageCard,
};

export function hitList(scope, hits) {
  const scale = scaleOf(hits.map((hit) => hit.match?.signals ?? {}));
  return el(
    "ol.hits",
    hits.map((hit, at) => hitItem(scope, hit, at + 1, scale)),
  );
}

function hitItem(scope, { kind, match = {}, ...found }, place, scale) {
  const [[name, record]] = Object.entries(found);
  const ranks = [
    match.keywordRank && `keyword #${match.keywordRank}`,
    match.semanticRank && `meaning #${match.semanticRank}`,
    "similarity" in match && `cosine ${match.similarity.toFixed(2)}`,
  ];
  return el(
    "li.hit.card",
    el(
      "div",
      el(
        "div.row",
        match.signals && el("strong", `${place}.`),
        chip(word(kind), "accent"),
        facts(ranks),
      ),
      CARDS[name](scope, record, { text: extract(match, record) }),
    ),
    match.signals && signalBars(match, scale),
  );
}

/** The snippet with its matches marked, and the whole text too if the snippet is only a part. */
function extract({ snippetParts: parts = [] }, record) {
  if (parts.length < 2) return undefined;
  const marked = storedText(parts.map((part, at) => (at % 2 ? el("mark", part) : part)));
  const whole = record.content ?? record.summary;
  if (!whole || whole === parts.join("")) return marked;
  return [marked, el("details", el("summary", "The whole text"), storedText(whole))];
}

export function toolCallCard(
  _,
  { id, toolName, argumentsJson, resultJson, error, durationMs, eventTime },
) {
  const line = (label, json) => json && el("p.text.code", el("span.dim", `${label} `), json);
  return el(
    "article.record",
    { data: { id } },
    el(
      "div.row",
      el("strong", toolName),
      chip(error !== undefined && "failed", "bad"),
      facts(when(eventTime), durationMs !== undefined && milliseconds(durationMs)),
    ),
    line("arguments", argumentsJson),
    line("result", resultJson),
    line("error", error),
  );
}

function passageCard(_, passage, { text }) {
  return el(
    "article.record",
    facts(passage.workspace, passage.path),
    text ?? storedText(passage.content),
  );
}
