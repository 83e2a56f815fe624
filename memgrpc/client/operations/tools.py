from typing import Any, Unpack

from memgrpc.client import requests
from memgrpc.client.methods import Scoped, listing, operation
from memgrpc.client.requests import Filters, Origin, SearchOptions
from memgrpc.client.results import Hit, Hits, Result, ToolCall, hits_of
from memgrpc.client.steps import Pages, Steps
from memgrpc.client.values import build, optional_json, positive
from memgrpc.v1 import tool_log_pb2 as pb


class ToolLogOperations(Scoped):
    @operation
    def log_tool_call(
        self,
        tool_name: str,
        arguments: Any = None,
        result: Any = None,
        error: str | BaseException | None = None,
        *,
        conversation_id: str | None = None,
        duration_ms: float | None = None,
        id: str | None = None,
        request_id: str | None = None,
        **fields: Unpack[Origin],
    ) -> Steps[ToolCall]:
        """Logs a call. Arguments and result may be anything that JSON can hold."""
        requests.known(fields, Origin)
        call = build(
            pb.ToolCall,
            **requests.origin_of({**fields, "id": id}),
            tool_name=tool_name,
            arguments_json=optional_json("arguments", arguments),
            result_json=optional_json("result", result),
            error=f"{type(error).__name__}: {error}" if isinstance(error, BaseException) else error,
            conversation_id=conversation_id,
            duration_ms=duration_ms,
        )
        reply = yield self._request(pb.LogToolCallRequest, tool_call=call, request_id=request_id)
        return ToolCall(reply.tool_call)

    @listing
    def tool_calls(
        self, /, tool_name: str | None = None, *, page_size: int = 500, **filters: Any
    ) -> Pages[ToolCall]:
        """Iterates over the calls that pass the filters, newest first."""
        wanted = requests.filter_of({**filters, "tool_name": tool_name})
        request = self._request(pb.ListToolCallsRequest, filter=wanted, page_size=page_size)
        return Pages(request, "tool_calls")

    @operation
    def delete_tool_calls(
        self, *, all: bool = False, request_id: str | None = None, **filters: Unpack[Filters]
    ) -> Steps[int]:
        """Deletes the calls that pass the filters, and returns how many. None needs all=True."""
        wanted = requests.deletion_filter(filters)
        reply = yield self._request(
            pb.DeleteToolCallsRequest, filter=wanted, all=all, request_id=request_id
        )
        return int(reply.deleted_count)

    @operation
    def search_tool_calls(
        self, query: str = "", limit: int = 10, **options: Unpack[SearchOptions]
    ) -> Steps[Hits[Hit]]:
        """Finds calls by their name, arguments, result or error."""
        wanted = requests.query_of(query, limit, options)
        return hits_of((yield pb.SearchToolCallsRequest(scope=self.ids, query=wanted)))

    @operation
    def tool_stats(self, **filters: Unpack[Filters]) -> Steps[Result]:
        """`call_count`, `error_count`, and in `tools` the counts and latencies of each tool."""
        wanted = requests.filter_of(filters)
        return Result((yield pb.GetToolStatsRequest(scope=self.ids, filter=wanted)))

    @operation
    def reflect(
        self,
        *,
        limit: int | None = None,
        max_calls: int | None = None,
        slow_ms: float | None = None,
        summarize: bool = False,
        **filters: Unpack[Filters],
    ) -> Steps[Result]:
        """`sequences`, `repeated_failures`, `retry_loops` and `slow_tools`, also as `text`."""
        reply = yield self._request(
            pb.ReflectRequest,
            filter=requests.filter_of(filters),
            limit=positive("limit", limit),
            max_calls=positive("max_calls", max_calls),
            slow_ms=slow_ms,
            summarize=summarize,
        )
        return Result(reply)
