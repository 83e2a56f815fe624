"""ToolLogService."""

import math

import numpy as np

from memgrpc.search.selection import Selection
from memgrpc.services import reflection
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.checks import Checks, check_range
from memgrpc.services.core.paging import Page
from memgrpc.services.core.reader import Source, fill_page, record_at
from memgrpc.services.core.transaction import Transaction, new_record
from memgrpc.services.kinds import TOOL_CALL
from memgrpc.services.summaries import summarise
from memgrpc.v1 import tool_log_pb2 as pb
from memgrpc.v1.common_pb2 import TOOL_STATUS_ERROR, TOOL_STATUS_OK

_CALLS = Source(TOOL_CALL)
_MAX_MILLISECONDS = 1e12


class ToolLogService:
    def __init__(self, core: Core) -> None:
        self._core, self._checks = core, core.checks

    def log_tool_call(self, request: pb.LogToolCallRequest, call: Call) -> pb.LogToolCallResponse:
        checks, given = self._checks, request.tool_call
        scope = checks.scope(request.scope)
        check_tool_call(checks, "tool_call", given)

        def plan(transaction: Transaction) -> pb.LogToolCallResponse:
            record = with_status(new_record(given))
            transaction.insert(TOOL_CALL, record, None, "tool_call.id")
            return pb.LogToolCallResponse(tool_call=record)

        return self._core.writer.write(call, scope, request, plan)

    def list_tool_calls(
        self, request: pb.ListToolCallsRequest, call: Call
    ) -> pb.ListToolCallsResponse:
        page, reply = Page(self._checks, request), pb.ListToolCallsResponse()
        with self._core.reader.requested(request, _CALLS) as selection:
            fill_page(page, reply, reply.tool_calls, selection, newest_first=True)
        return reply

    def delete_tool_calls(
        self, request: pb.DeleteToolCallsRequest, call: Call
    ) -> pb.DeleteToolCallsResponse:
        scope = self._checks.scope(request.scope)
        self._checks.deletion_filter(request)

        def plan(transaction: Transaction) -> pb.DeleteToolCallsResponse:
            doomed = self._core.reader.matching(transaction, TOOL_CALL, request.filter)
            for record in doomed:
                transaction.delete(TOOL_CALL, record)
            return pb.DeleteToolCallsResponse(deleted_count=len(doomed))

        return self._core.writer.write(call, scope, request, plan, alone=True)

    def search_tool_calls(
        self, request: pb.SearchToolCallsRequest, call: Call
    ) -> pb.SearchToolCallsResponse:
        found = self._core.searcher.search(call, request.scope, request.query, [_CALLS])
        reply = pb.SearchToolCallsResponse(info=found.info)
        for hit in found.hits:
            reply.hits.add(tool_call=hit.record, match=hit.match)
        return reply

    def get_tool_stats(
        self, request: pb.GetToolStatsRequest, call: Call
    ) -> pb.GetToolStatsResponse:
        with self._core.reader.requested(request, _CALLS) as selection:
            tools = _stats(selection)
        return pb.GetToolStatsResponse(
            tools=tools,
            call_count=sum(tool.call_count for tool in tools),
            error_count=sum(tool.error_count for tool in tools),
        )

    def reflect(self, request: pb.ReflectRequest, call: Call) -> pb.ReflectResponse:
        limit = self._checks.count("limit", request.limit, 5)
        check_range("max_calls", request.max_calls, 0, 1e6)
        check_range("slow_ms", request.slow_ms, 0, _MAX_MILLISECONDS)
        slow_ms = request.slow_ms if request.HasField("slow_ms") else 1000
        with self._core.reader.requested(request, _CALLS) as selection:
            total = int(np.count_nonzero(selection.allowed))
            rows = selection.in_order(request.max_calls or 10_000, newest_first=True)[::-1]
            selection.allowed[:] = False
            selection.allowed[rows] = True
            calls = (record_at(selection, row) for row in rows.tolist())
            reply = reflection.reflect(calls, _stats(selection), total, limit, slow_ms)
        if request.summarize:
            task = (
                "These are findings about an agent's tool calls. Say what it should do differently."
            )
            reply.summary = summarise(self._core, call, task, reply.text.splitlines())
        return reply


def check_tool_call(checks: Checks, field: str, given: pb.ToolCall) -> None:
    checks.name(f"{field}.tool_name", given.tool_name, required=True)
    checks.name(f"{field}.conversation_id", given.conversation_id)
    checks.text(f"{field}.error", given.error, "max_content_bytes")
    for name in ("arguments_json", "result_json"):
        if text := getattr(given, name):
            checks.json(f"{field}.{name}", text, "max_content_bytes")
    check_range(f"{field}.duration_ms", given.duration_ms, 0, _MAX_MILLISECONDS)
    checks.record(field, given)


def with_status(record: pb.ToolCall) -> pb.ToolCall:
    record.status = TOOL_STATUS_ERROR if record.HasField("error") else TOOL_STATUS_OK
    return record


def _stats(selection: Selection) -> list[pb.ToolStats]:
    view, mask = selection.views[0], selection.allowed
    tools = view.facet("tool")
    failed = view.facet("status").having([TOOL_STATUS_ERROR], view.size)
    errors = tools.counts(mask & failed)
    nanoseconds = view.numbers(
        "duration", lambda c: round(c.duration_ms * 1e6) if c.HasField("duration_ms") else -1
    )
    timed = mask & (nanoseconds >= 0)
    codes, nanoseconds = tools.code_by_row(view.size)[timed], nanoseconds[timed]
    by_tool = np.lexsort((nanoseconds, codes))
    codes, durations = codes[by_tool], nanoseconds[by_tool] / 1e6

    all_stats = []
    for name, count in sorted(tools.counts(mask).items(), key=lambda item: (-item[1], item[0])):
        failures, code = errors.get(name, 0), tools.code_of[name]
        stats = pb.ToolStats(
            tool_name=name, call_count=count, error_count=failures, error_rate=failures / count
        )
        own = durations[slice(*np.searchsorted(codes, [code, code + 1]))]
        for percent in (50, 95, 99) if len(own) else ():
            setattr(stats, f"p{percent}_ms", own[math.ceil(percent * len(own) / 100) - 1])
        all_stats.append(stats)
    return all_stats
