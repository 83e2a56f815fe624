from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from memgrpc.client import requests
from memgrpc.client.methods import Scoped, operation
from memgrpc.client.requests import Choice, ContextOptions, Filters, SearchOptions
from memgrpc.client.results import (
    Context,
    Hit,
    Hits,
    Result,
    Themes,
    hits_of,
    log,
    warn_if_keyword_only,
)
from memgrpc.client.steps import Steps
from memgrpc.client.values import Names, Time, build, choice, choices, listed, positive, timestamp
from memgrpc.errors import invalid, quoted
from memgrpc.v1 import recall_pb2 as pb


class RecallOperations(Scoped):
    @operation
    def recall(
        self,
        query: str = "",
        limit: int = 10,
        *,
        kinds: Names | None = None,
        as_of: Time | None = None,
        workspaces: Names | None = None,
        collection: str | None = None,
        lenient_filter: bool = False,
        **options: Unpack[SearchOptions],
    ) -> Steps[Hits[Hit]]:
        """Searches all kinds of record, or those in `kinds`, as one list. A hit has its `kind`."""
        reply = yield self._request(
            pb.RecallRequest,
            query=requests.query_of(query, limit, options),
            kinds=choices("kinds", pb.RecordKind, kinds),
            as_of=timestamp("as_of", as_of),
            workspaces=listed("workspaces", workspaces),
            collection=collection,
            lenient_filter=lenient_filter,
        )
        return hits_of(reply)

    @operation
    def context(
        self,
        query: str = "",
        max_tokens: int = 1000,
        *,
        limit: int | None = None,
        kinds: Names | None = None,
        as_of: Time | None = None,
        workspaces: Names | None = None,
        collection: str | None = None,
        lenient_filter: bool = False,
        only_relevant: bool = False,
        known: Iterable[Result | Mapping[str, Any]] = (),
        **options: Unpack[ContextOptions],
    ) -> Steps[Context]:
        """The profile and what is relevant to the query, as `text` for a prompt, with the `ids`.

        Pinned memories come first. With `only_relevant` it holds nothing else that does not bear on
        the query, and is often empty. It leaves out what is `known`: earlier contexts' `items`.
        """
        requests.known(options, ContextOptions)
        given: dict[str, Any] = dict(options)
        profile = build(
            pb.ProfileOptions,
            choice=requests.choice_of(
                {name: given.pop(name, None) for name in Choice.__annotations__}
            ),
            ratio=given.pop("profile_ratio", None),
            include_buffer=given.pop("include_buffer", None),
        )
        reply = yield self._request(
            pb.BuildContextRequest,
            profile=profile,
            template=given.pop("template", None),
            query=requests.query_of(query, limit, given),
            kinds=choices("kinds", pb.RecordKind, kinds),
            as_of=timestamp("as_of", as_of),
            workspaces=listed("workspaces", workspaces),
            collection=collection,
            lenient_filter=lenient_filter,
            only_relevant=only_relevant,
            known=[_item(each) for each in known],
            max_tokens=positive("max_tokens", max_tokens),
        )
        warn_if_keyword_only(reply.info)
        return Context(reply)

    @operation
    def themes(
        self,
        count: int | None = None,
        *,
        central: int | None = None,
        summarize: bool = False,
        kinds: Names | None = None,
        **filters: Unpack[Filters],
    ) -> Steps[Themes]:
        """Groups records by subject. A theme has `terms`, `size`, times and `central` records."""
        reply = yield self._request(
            pb.FindThemesRequest,
            filter=requests.filter_of(filters),
            kinds=choices("kinds", pb.RecordKind, kinds),
            summarize=summarize,
            count=positive("count", count),
            central_count=positive("central", central),
        )
        for warning in reply.warnings:
            log.warning("%s", warning)
        return Themes(reply)


def _item(given: Result | Mapping[str, Any]) -> pb.ContextItem:
    fields = given.to_dict() if isinstance(given, Result) else given
    if not isinstance(fields, Mapping):
        raise invalid("known", f"must hold a context's items, not {quoted(given)}")
    named = {name: fields.get(name) for name in ("id", "etag", "scope_index")}
    return build(pb.ContextItem, kind=choice("known", pb.RecordKind, fields.get("kind")), **named)
