"""ToolLogService."""

from dataclasses import dataclass

from memgrpc.engine import (
    Call,
    Checks,
    Reader,
    Searcher,
    Transaction,
    Writer,
    check_range,
    new_record,
)
from memgrpc.engine.deletion import delete_matching
from memgrpc.engine.kinds import MAX_MILLISECONDS, TOOL_CALL, Source
from memgrpc.engine.summaries import summarise
from memgrpc.models.llm import Llm
from memgrpc.search import Order
from memgrpc.services.tool_log.reflection import reflect, tool_stats
from memgrpc.v1 import tool_log_pb2 as pb

_CALLS = Source(TOOL_CALL)


@dataclass
class ToolLogService:
    checks: Checks
    writer: Writer
    reader: Reader
    searcher: Searcher
    llm: Llm | None

    def log_tool_call(self, request: pb.LogToolCallRequest, call: Call) -> pb.LogToolCallResponse:
        checks, given = self.checks, request.tool_call
        scope = checks.scope(request.scope)
        TOOL_CALL.check(checks, "tool_call", given)

        def plan(transaction: Transaction) -> pb.LogToolCallResponse:
            record = TOOL_CALL.completed(new_record(given))
            transaction.insert(TOOL_CALL, record, None, "tool_call.id")
            return pb.LogToolCallResponse(tool_call=record)

        return self.writer.write(call, scope, request, plan)

    def list_tool_calls(
        self, request: pb.ListToolCallsRequest, call: Call
    ) -> pb.ListToolCallsResponse:
        return self.reader.page(
            request, pb.ListToolCallsResponse, [_CALLS], Order(newest_first=True)
        )

    def delete_tool_calls(
        self, request: pb.DeleteToolCallsRequest, call: Call
    ) -> pb.DeleteToolCallsResponse:
        self.checks.deletion_filter(request)
        return delete_matching(
            self.writer,
            self.reader,
            call,
            request,
            pb.DeleteToolCallsResponse,
            TOOL_CALL,
            request.filter,
        )

    def search_tool_calls(self, request: pb.SearchToolCallsRequest, call: Call) -> bytes:
        found = self.searcher.search(call, request.scope, request.query, [_CALLS])
        return found.reply(pb.SearchToolCallsResponse, "tool_call")

    def get_tool_stats(
        self, request: pb.GetToolStatsRequest, call: Call
    ) -> pb.GetToolStatsResponse:
        calls, failed = self.reader.groups(request, _CALLS, ["tool", "failed tool"], "nanoseconds")
        tools = tool_stats(
            {name: group.numbers for name, group in calls.items()},
            {name: group.size for name, group in failed.items()},
        )
        return pb.GetToolStatsResponse(
            tools=tools,
            call_count=sum(tool.call_count for tool in tools),
            error_count=sum(tool.error_count for tool in tools),
        )

    def reflect(self, request: pb.ReflectRequest, call: Call) -> pb.ReflectResponse:
        limit = self.checks.count("limit", request.limit, 5)
        check_range("max_calls", request.max_calls, 0, 1e6)
        check_range("slow_ms", request.slow_ms, 0, MAX_MILLISECONDS)
        slow_ms = request.slow_ms if request.HasField("slow_ms") else 1000
        calls, total = self.reader.latest(request, TOOL_CALL, request.max_calls or 10_000)
        reply = reflect(calls, total, limit, slow_ms)
        if request.summarize:
            task = (
                "These are findings about an agent's tool calls. Say what it should do differently."
            )
            reply.summary = summarise(self.llm, call, task, reply.text.splitlines())
        return reply
