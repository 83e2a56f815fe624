"""Page sizes and page tokens."""

import base64
from collections.abc import Iterable
from hashlib import blake2b
from typing import TypeVar

from memgrpc.api import Proto
from memgrpc.descriptors import is_repeated
from memgrpc.engine.checks import Checks
from memgrpc.engine.transaction import copy_of
from memgrpc.errors import invalid
from memgrpc.store import keys

R = TypeVar("R", bound=Proto)
DEFAULT_PAGE_SIZE = 100
PAGE_BYTES = 3 << 20  # gRPC clients take 4 MiB unless told otherwise
_SEAL_BYTES = 8
_POSITION_SIZES = (keys.POSITION_BYTES, keys.POSITION_BYTES + 8)  # the longer breaks ties


class Page:
    """A token holds the position of the last item, so writes between pages shift nothing."""

    def __init__(self, checks: Checks, request: Proto, by_name: bool = False) -> None:
        self._cursor_sizes = range(1, 1 << 16) if by_name else _POSITION_SIZES
        asked = min(request.page_size, checks.settings.max_results)  # the rest is on later pages
        self.size = checks.count("page_size", asked, DEFAULT_PAGE_SIZE)
        constant = copy_of(request)
        constant.page_size, constant.page_token = 0, ""
        self._request = type(request).__name__.encode() + constant.SerializeToString()
        self.after = self._cursor(request.page_token) if request.page_token else b""

    @property
    def after_partition(self) -> int:
        """For a list of scopes, each at `keys.position(0, partition)`."""
        return keys.time_and_sequence(self.after[: keys.POSITION_BYTES])[1] if self.after else 0

    def later(self, items: Iterable[tuple[bytes, Proto]]) -> Iterable[tuple[bytes, Proto]]:
        """Of items in rising order, those that no earlier page had."""
        return (item for item in items if item[0] > self.after)

    def fill(self, reply: R, items: Iterable[tuple[bytes, Proto]]) -> R:
        """Puts (position, message) items in a reply's one repeated field, and sets its token."""
        (target,) = (getattr(reply, f.name) for f in reply.DESCRIPTOR.fields if is_repeated(f))
        used, last = 0, b""
        for position, item in items:
            used += item.ByteSize()
            if len(target) == self.size or (target and used > PAGE_BYTES):
                reply.next_page_token = self._token(last)
                break
            target.append(item)
            last = position
        return reply

    def _token(self, cursor: bytes) -> str:
        seal = blake2b(self._request + cursor, digest_size=_SEAL_BYTES).digest()
        return base64.urlsafe_b64encode(cursor + seal).decode()

    def _cursor(self, token: str) -> bytes:
        try:
            cursor = base64.urlsafe_b64decode(token)[:-_SEAL_BYTES]
        except ValueError:
            cursor = b""
        if len(cursor) not in self._cursor_sizes or token != self._token(cursor):
            raise invalid("page_token", "is not from an earlier page of this same request")
        return cursor
