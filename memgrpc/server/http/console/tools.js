// Charts of tool use, errors and latency.

import { call } from "./api.js";
import { chart, el, nothing } from "./dom.js";

const MOST_TOOLS = 30;
const ms = (value) => `${value.toLocaleString([], { maximumSignificantDigits: 3 })} ms`;

export async function tools(scope) {
  const [stats, reflection] = await Promise.all([
    call("ToolLogService/GetToolStats", { scope }),
    call("ToolLogService/Reflect", { scope }),
  ]);
  if (!stats.tools) return [nothing("No tool calls.")];
  const shown = stats.tools.slice(0, MOST_TOOLS);
  const calls = shown.map(({ toolName, callCount }) => [toolName, Number(callCount), callCount]);
  const errors = shown.map((t) => [t.toolName, t.errorRate ?? 0, `${(100 * (t.errorRate ?? 0)).toFixed(1)}% (${t.errorCount ?? 0})`]);
  const times = shown.filter((t) => "p95Ms" in t).map((t) => [t.toolName, t.p95Ms, `${ms(t.p95Ms)}; median ${ms(t.p50Ms)}`]);
  const cut = stats.tools.length > MOST_TOOLS ? `, of the ${MOST_TOOLS} most used tools` : "";
  return [
    chart(`Calls${cut}`, calls),
    chart("Error rate", errors, "div.bar.bad"),
    times.length ? chart("Latency, 95th percentile", times) : nothing("No call has a duration."),
    el("article", el("p.text", reflection.text)),
  ];
}
