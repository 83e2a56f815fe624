// A bar chart that is also a table.

import { el } from "../core/dom.js";

/** Each row has a `label`, a `value` and that value's `text`. */
export function chart(title, rows, tone = "gain") {
  const most = Math.max(...rows.map((row) => row.value)) || 1;
  const lines = rows.map(({ label, value, text }) =>
    el(
      "tr",
      el("th", { scope: "row" }, label),
      el("td.track", el(`div.bar.${tone}`, { style: { width: `${(100 * value) / most}%` } })),
      el("td.figure", text),
    ),
  );
  return el("table.bars", el("caption", title), el("tbody", lines));
}
