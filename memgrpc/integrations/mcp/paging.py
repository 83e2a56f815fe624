"""Gives a long list a page at a time."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Annotated, Any, TypeVar

from pydantic import Field

from memgrpc.client.blocking import Scope
from memgrpc.client.steps import Pages
from memgrpc.errors import invalid
from memgrpc.integrations.scopes import Scopes

T = TypeVar("T")
PageToken = Annotated[str | None, Field(description="From the page before, to get the next.")]


def offset_in(token: str | None) -> int:
    if token is not None and not (token.isdecimal() and len(token) < 10):
        raise invalid("page_token", "is not from an earlier page")
    return int(token or 0)


def page_of(items: Iterable[T], limit: int, token: str | None) -> tuple[list[T], str | None]:
    """A page by its offset, and the next one's token."""
    start = offset_in(token)
    found = list(islice(items, start, start + limit + 1))
    return found[:limit], str(start + limit) if len(found) > limit else None


def page_across(
    scopes: Scopes, listing: Callable[[Scope], Pages[Any]], limit: int, token: str | None
) -> tuple[list[tuple[Scope, Any]], str | None]:
    """Lists one scope after another by the server's tokens, so a deletion shifts no page."""
    first, _, cursor = (token or "0").partition(".")
    found: list[tuple[Scope, Any]] = []
    for place, scope in islice(enumerate(scopes.named.values()), offset_in(first), None):
        pages, more = listing(scope), True
        pages.request.page_token, cursor = cursor, ""
        while more:
            room, resume = limit - len(found), f"{place}.{pages.request.page_token}"
            pages.request.page_size = room or 1
            items, more = pages.turn(scope.call(pages.request))
            if items and not room:
                return found, resume
            found += [(scope, item) for item in items]
    return found, None
