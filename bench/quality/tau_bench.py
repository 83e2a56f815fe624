"""Loads tau-bench's airline runs into the tool log, and checks the answers known for them."""

import json

from bench.harness import arguments, report, workplace
from bench.quality import datasets
from tests.support.server import Server

KNOWN = {
    "calls": 1164,
    "calls of get_reservation_details": 377,
    "commonest pair": ["get_user_details", "get_reservation_details", 97],
    "errors": 73,
    "most failures": ["update_reservation_flights", 42],
}


def main() -> None:
    options = arguments(__doc__).parse_args()
    with workplace(None) as folder, Server(folder) as server:
        scope = server.client.scope("airline", "gpt-4o")
        for number, run in enumerate(datasets.tau_runs(options.data)):
            calls = [call["function"] for m in run for call in m.get("tool_calls") or ()]
            results = [m["content"] for m in run if m["role"] == "tool"]
            for call, result in zip(calls, results, strict=True):
                outcome = {"error" if result.startswith("Error") else "result": result}
                arguments_ = json.loads(call["arguments"])
                scope.log_tool_call(
                    call["name"], arguments_, conversation_id=f"run-{number}", **outcome
                )
        stats, reflection = scope.tool_stats(), scope.reflect()
    pair = next(found for found in reflection.sequences if len(found.tool_names) == 2)
    failure = reflection.repeated_failures[0]
    counts = {tool.tool_name: tool.call_count for tool in stats.tools}
    figures = {
        "calls": stats.call_count,
        "calls of get_reservation_details": counts["get_reservation_details"],
        "commonest pair": [*pair.tool_names, pair.count],
        "errors": stats.error_count,
        "most failures": [failure.tool_name, failure.count],
    }
    print(reflection.text)
    report("tau_bench", figures)
    if figures != KNOWN:
        raise SystemExit(f"the known answers are {KNOWN}")


if __name__ == "__main__":
    main()
