// The signals of a search: what each means, and their parts in a score as bars that add up.

import { el } from "../core/dom.js";

/** Those that can be switched off. A name also stands for the signals that begin with it. */
export const SWITCHES = {
  keyword: "The words that it shares with the query, by BM25",
  meaning: "How close it is in meaning",
  overlap: "Takes off what keyword and meaning both counted",
  related_words: "Words that are near those of the query, as puppy is to dog",
  time: "How near it is to a date that the query names",
  mentioned_dates: "Whether its text mentions that date",
  history: "How well it matches the earlier turns",
  speaker: "Whether the query names its speaker",
  role: "Whether the user said it, or the assistant if the query asks for that",
  length: "Long replies count for less",
  neighbours: "How well the messages around it match",
  bursts: "How well the question that it answers matches",
  conversation: "How well its conversation matches",
  opening: "Whether it opens its conversation",
  first_person: "Whether it has a word such as I or our",
  when: "Whether it has a time, if the query asks for one",
  amount: "Whether it has a number, if the query asks for one",
  freshness: "How recent the message is",
  margin: "Uses the rankers' scores, and not only their ranks",
  recency: "Raises the newer of two statements about the same thing",
  readability: "Meaning counts for less if the embedder knows few of the query's words",
};
const MEANINGS = {
  ...SWITCHES,
  rrf: "The two rankings, fused",
  kind: "Puts messages and other records on one scale",
  first_order: "Its place before the reranker read it",
  rerank: "Its place by the reranker",
};

/** A tooltip cannot be reached by keyboard or by touch. */
export function glossary() {
  const rows = Object.entries(MEANINGS).map(([name, about]) => [el("dt", name), el("dd", about)]);
  return el("details", el("summary", "What they mean"), el("dl.differences.card", rows));
}

/** The largest gain first, and the losses last. Each part starts where the one before it ended. */
function stepsOf(signals) {
  let sum = 0;
  const parts = Object.entries(signals).sort(([, a], [, b]) => b - a);
  return parts.map(([name, value]) => ({ name, value, from: sum, to: (sum += value) }));
}

/** One scale for all the hits of a search, so that their bars can be compared. */
export function scaleOf(allSignals) {
  const ends = [0, ...allSignals.flatMap(stepsOf).map((step) => step.to)];
  const low = Math.min(...ends);
  return { low, span: Math.max(...ends) - low || 1 };
}

export function signalBars({ signals, score = 0 }, { low, span }) {
  const percent = (value) => `${(100 * value) / span}%`;
  const row = ({ name, value, from, to }, tone, sign) => {
    const style = {
      marginLeft: percent(Math.min(from, to) - low),
      width: percent(Math.abs(value)),
    };
    return el(
      "tr",
      { title: MEANINGS[name] ?? MEANINGS[name.split("_")[0]] ?? "" },
      el("th", { scope: "row" }, name),
      el("td.track", el(`div.bar.${tone}`, { style })),
      el("td.figure", sign + value.toFixed(3)),
    );
  };
  const parts = stepsOf(signals).map((step) =>
    step.value < 0 ? row(step, "bad", "") : row(step, "gain", "+"),
  );
  const total = row({ name: "score", value: score, from: 0, to: score }, "total", "");
  return el(
    "table.bars.signals",
    { ariaLabel: "How the score adds up" },
    el("tbody", parts),
    el("tfoot", total),
  );
}
