"""The routes that list and search memories."""

from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any, NamedTuple
from urllib.parse import urlencode

from memgrpc import times
from memgrpc.client.values import build
from memgrpc.engine import copy_of
from memgrpc.errors import FailedPrecondition, invalid, quoted
from memgrpc.server.http.mem0.records import FIELDS, Stored, stamp_of
from memgrpc.server.http.mem0.request import Request, route
from memgrpc.server.http.mem0.selection import OPTIONS, Selection
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.memory_pb2 import SearchMemoriesRequest
from memgrpc.v1.search_pb2 import SEARCH_MODE_HYBRID, SEARCH_MODE_SEMANTIC, Match, Query

# latest_only holds either way, since only a memory's current version is ever returned.
_READING = (*OPTIONS, "fields", "top_k", "limit", "show_expired", "latest_only")
_PAGE_SIZE, _TOP_K = 100, 10  # mem0's defaults
_DEEPER = 10  # how many times more hits to ask for, when too few have passed the filters


class Found(NamedTuple):
    score: float
    stored: Stored


@route("GET", "/v(?P<version>1)/memories")
@route("POST", "/v(?P<version>[23])/memories")
def list_memories(request: Request) -> Any:
    request.accept(*_READING, "page", "page_size")
    selection, fields = _selection(request), _fields(request)
    asks_for_page = not {"page", "page_size"}.isdisjoint(request.options)
    if asks_for_page or request.path["version"] == "3":
        count, size = selection.count(), _top_k(request, _PAGE_SIZE)
        page = page_of(request, selection.newest_first(), count, size)
        return page | {"results": [own.shown(fields) for own in page["results"]]}
    found = islice(selection.newest_first(), _top_k(request, 0) or None)
    return request.reply([own.shown(fields) for own in found])


def page_of(request: Request, items: Iterator[Any], count: int, default_size: int) -> Any:
    page = request.positive("page", 1)
    size = request.positive("page_size", default_size, request.settings.max_results)

    def link(number: int) -> str:
        query = request.query | {"page": [str(number)], "page_size": [str(size)]}
        return f"{request.url_path}?{urlencode(query, doseq=True)}"

    return {
        "count": count,
        "next": link(page + 1) if page * size < count else None,
        "previous": link(page - 1) if page > 1 else None,
        "results": list(islice(items, (page - 1) * size, page * size)),
    }


@route("POST", "/v(?P<version>[123])/memories/search")
def search(request: Request) -> Any:
    request.accept(*_READING, "query", "threshold", "rerank", "keyword_search", "reference_date")
    query, fields = _query(request), _fields(request, "score")
    searching = _Search(request, _selection(request), query)
    best = searching.best(_top_k(request, _TOP_K))
    # Callers sort and cut by the score, so it must never rise down the list.
    scores = reversed(list(accumulate((found.score for found in reversed(best)), max)))
    results = [
        found.stored.shown(fields) | {"score": score}
        for found, score in zip(best, scores, strict=True)
    ]
    return request.reply(results, searching.warnings)


class _Search:
    def __init__(self, request: Request, selection: Selection, query: Query) -> None:
        self._request, self._selection, self._query = request, selection, query
        self._most = request.settings.max_results
        self.warnings: dict[str, None] = {}

    def best(self, top_k: int) -> list[Found]:
        users, step = self._selection.users, self._request.settings.max_further_scopes + 1
        groups = (users[at : at + step] for at in range(0, len(users), step))
        return _merged([self._best_of(group, top_k) for group in groups])[:top_k]

    def _best_of(self, users: list[str], top_k: int) -> list[Found]:
        """Looks deeper until enough hits pass what the native filter could not test."""
        limit = top_k
        while True:
            passing, is_all = self._ask(users, self._selection.native, limit)
            if is_all or len(passing) >= top_k:
                return passing[:top_k]
            if limit >= self._most:
                periods = ((user, period) for user in users for period in self._periods(user))
                return _merged([self._ask([u], period, limit)[0] for u, period in periods])[:top_k]
            limit = min(limit * _DEEPER, self._most)

    def _periods(self, user: str) -> Iterator[Filter]:
        """Spans of time that hold all that passes, each with few enough memories for one search."""
        memories = self._request.memories(user, self._selection.native)
        while some := list(islice(memories, max(self._most // 2, 1))):
            if moments := [
                times.micros(s.proto.event_time) for s in some if self._selection.holds(s)
            ]:
                period: Filter = copy_of(self._selection.native)
                times.set_time(period.start_time, min(moments))
                times.set_time(period.end_time, max(moments) + 1)
                yield period

    def _ask(self, users: list[str], wanted: Filter, limit: int) -> tuple[list[Found], bool]:
        """The hits that pass, and whether a higher limit would find no more."""
        scope, *others = map(self._request.scope, users)
        query = Query(filter=wanted, limit=limit, further_scopes=others)
        query.MergeFrom(self._query)
        try:
            reply = self._request.call(SearchMemoriesRequest, scope=scope, query=query)
        except FailedPrecondition as error:
            problem = str(error).replace("query.min_similarity", "threshold")
            raise FailedPrecondition(problem, reason=error.reason) from None
        self.warnings |= dict.fromkeys(reply.info.warnings)
        is_all = len(reply.hits) < limit
        if not is_all and wanted.HasField("start_time"):
            self.warnings["too many memories share one timestamp for all to be searched"] = None
        hits = (
            Found(_score(hit.match), Stored(users[hit.match.scope_index], hit.memory))
            for hit in reply.hits
        )
        return [hit for hit in hits if self._selection.holds(hit.stored)], is_all


def _merged(rankings: list[list[Found]]) -> list[Found]:
    """Hybrid scores compare only within one search, so several are merged by similarity."""
    if len(rankings) == 1:
        return rankings[0]
    by_id = {found.stored.id: found for ranking in rankings for found in ranking}
    return sorted(by_id.values(), key=lambda found: -found.score)


def _score(match: Match) -> float:
    """From 0 to 1, as mem0's are."""
    if match.HasField("similarity"):
        return min(max(match.similarity, 0), 1)
    return match.keyword_score / (match.keyword_score + 1)


def _query(request: Request) -> Query:
    text, threshold = request.option("query", str) or "", request.options.get("threshold")
    if not text.strip():
        raise invalid("query", "is required")
    if threshold is not None and not (type(threshold) in (int, float) and 0 <= threshold <= 1):
        raise invalid("threshold", f"is {quoted(threshold)}; it must be from 0 to 1")
    return build(
        Query,
        text=text,
        mode=SEARCH_MODE_HYBRID if request.is_on("keyword_search", True) else SEARCH_MODE_SEMANTIC,
        min_similarity=threshold or None,
        rerank=request.is_on("rerank"),
        reference_time=stamp_of("reference_date", request.options.get("reference_date")),
    )


def _selection(request: Request) -> Selection:
    return Selection.asked_for(request, request.is_on("show_expired"))


def _top_k(request: Request, default: int) -> int:
    most = request.settings.max_results
    return request.positive("top_k", request.positive("limit", min(default, most), most), most)


def _fields(request: Request, *others: str) -> list[str]:
    names = request.names("fields")
    if unknown := set(names) - {*FIELDS, *others}:
        raise invalid("fields", f"names {quoted(min(unknown))}; choose from {', '.join(FIELDS)}")
    return [name for name in FIELDS if not names or name in ("id", *names)]
