// Charts of tool use, what stands out in it, and the latest calls.

import { el, empty, section, storedText } from "../core/dom.js";
import { paged, panel } from "../core/loading.js";
import { milliseconds, number } from "../core/words.js";
import { chart } from "../parts/chart.js";
import { toolCallCard } from "../parts/hit.js";

const MOST_TOOLS = 15;
// Each chart ranks all the tools by its own `value`, and leaves out those that have none.
const CHARTS = [
  {
    title: "Calls",
    value: (tool) => Number(tool.callCount),
    text: (tool) => number(tool.callCount),
  },
  {
    title: "Error rate",
    tone: "bad",
    value: (tool) => tool.errorRate,
    text: (tool) =>
      `${(100 * tool.errorRate).toFixed(1)}% (${number(tool.errorCount)} of ${number(tool.callCount)})`,
  },
  {
    title: "Latency, 95th percentile",
    value: (tool) => tool.p95Ms,
    text: (tool) => `${milliseconds(tool.p95Ms)} (median ${milliseconds(tool.p50Ms)})`,
  },
];

export function tools({ scope }) {
  const load = async (call) => {
    const show = (toolCall) => el("div.card", toolCallCard(scope, toolCall));
    const [stats, reflection, { list }] = await Promise.all([
      call("ToolLogService/GetToolStats", { scope }),
      call("ToolLogService/Reflect", { scope }),
      paged(call, "ToolLogService/ListToolCalls", { scope }, "toolCalls", show),
    ]);
    if (!stats.tools)
      return empty("No tool calls yet", "They appear once your agent calls log_tool_call.");
    return [
      el(
        "div.charts",
        CHARTS.map((measure) => ranking(stats.tools, measure)),
      ),
      section("What stands out", el("div.card", storedText(reflection.text))),
      section("Latest calls", list),
    ];
  };
  return panel(load, { follows: ["tool_call"] });
}

function ranking(all, { title, tone, value, text }) {
  const ranked = all
    .filter((tool) => value(tool) !== undefined)
    .sort((a, b) => value(b) - value(a));
  const rows = ranked
    .slice(0, MOST_TOOLS)
    .map((tool) => ({ label: tool.toolName, value: value(tool), text: text(tool) }));
  const cut = ranked.length > MOST_TOOLS ? `: the top ${MOST_TOOLS} of ${ranked.length} tools` : "";
  return rows.length > 0 && el("div.card", chart(title + cut, rows, tone));
}
