from collections.abc import Iterable
from typing import Generic, TypeVar

from memgrpc.client.methods import Scoped
from memgrpc.client.watching import AsyncWatch, Watch
from memgrpc.errors import invalid, quoted
from memgrpc.v1.watch_pb2 import WatchRequest

W = TypeVar("W", Watch, AsyncWatch)


class WatchOperations(Scoped, Generic[W]):
    _watch_class: type[W]

    def watch(
        self,
        after: int | str | None = None,
        *,
        kinds: str | Iterable[str] | None = None,
        seconds: float | None = None,
    ) -> W:
        """Iterates over the scope's changes: from now, or `after` a revision or a resume token.

        It waits for more until it is closed, or until so many `seconds` have passed.
        """
        if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
            raise invalid("seconds", f"must be a number above zero, not {quoted(seconds)}")
        start = {"resume_token" if isinstance(after, str) else "after": after}
        request = self._request(
            WatchRequest, kinds=[kinds] if isinstance(kinds, str) else kinds, **start
        )
        return self._watch_class(self._client, request, seconds)
