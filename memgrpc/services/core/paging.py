"""Page sizes and page tokens."""

import base64
from collections.abc import Iterable
from hashlib import blake2b

from memgrpc.api import Proto
from memgrpc.errors import invalid
from memgrpc.services.core.checks import Checks
from memgrpc.services.core.transaction import copy_of

DEFAULT_PAGE_SIZE = 100
PAGE_BYTES = 3 << 20  # gRPC clients take 4 MiB unless told otherwise
_CURSOR_BYTES = 16


class Page:
    """A token holds the position of the last item, so writes between pages shift nothing."""

    def __init__(self, checks: Checks, request: Proto) -> None:
        asked = min(request.page_size, checks.settings.max_results)  # the rest is on later pages
        self.size = checks.count("page_size", asked, DEFAULT_PAGE_SIZE)
        constant = copy_of(request)
        constant.page_size, constant.page_token = 0, ""
        self._request = type(request).__name__.encode() + constant.SerializeToString()
        self.after = self._cursor(request.page_token) if request.page_token else b""

    def fill(self, target: Proto, items: Iterable[tuple[bytes, Proto]]) -> str:
        """Appends (position, message) items to a repeated field; returns the next page's token."""
        used, last = 0, b""
        for position, item in items:
            used += item.ByteSize()
            if len(target) == self.size or (target and used > PAGE_BYTES):
                return self._token(last)
            target.append(item)
            last = position
        return ""

    def _token(self, cursor: bytes) -> str:
        seal = blake2b(self._request + cursor, digest_size=8).digest()
        return base64.urlsafe_b64encode(cursor + seal).decode()

    def _cursor(self, token: str) -> bytes:
        try:
            cursor = base64.urlsafe_b64decode(token)[:_CURSOR_BYTES]
        except ValueError:
            cursor = b""
        if len(cursor) != _CURSOR_BYTES or token != self._token(cursor):
            raise invalid("page_token", "is not from an earlier page of this same request")
        return cursor
