"""What the gRPC and HTTP ports decide from a request's headers, before they read its body.

The door only saves the work and memory of reading. The pipeline checks every call again.
"""

import logging
import threading
import time
from collections import Counter
from typing import NamedTuple

from memgrpc.errors import Internal, MemgrpcError
from memgrpc.logs import log_fault
from memgrpc.server.pipeline import Pipeline
from memgrpc.server.room import Room, overloaded

log = logging.getLogger(__name__)
GREETING_SECONDS = 10  # for a handshake, for headers, and for a body that comes with no token
_REMEMBERED_SECONDS = 10
_MOST_REMEMBERED = 4096


class Caller(NamedTuple):
    """Both are empty on a server that has no tokens."""

    namespace: str = ""
    token_id: str = ""


class Door:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.room = Room(pipeline.settings.max_message_bytes)
        self._most_unsent = 4 * pipeline.settings.max_message_bytes
        # By secret, with when to look again: on PostgreSQL a look costs a round trip.
        self._remembered: dict[str, tuple[Caller, float]] = {}
        self._lock = threading.Lock()
        self._unsent: Counter[Caller] = Counter()

    def recall(self, secret: str) -> Caller | None:
        """A caller that was identified a moment ago. This never waits."""
        caller, until = self._remembered.get(secret, (None, 0))
        return caller if time.monotonic() < until else None

    def identify(self, secret: str) -> Caller:
        """Raises only MemgrpcError."""
        try:
            token = self._pipeline.tokens.find(secret)
        except MemgrpcError:
            raise
        except Exception as error:
            log_fault(log, "checking a token failed", error)
            raise Internal("checking the token failed; the server's log says where") from error
        if len(self._remembered) >= _MOST_REMEMBERED:
            self._remembered.clear()
        caller = Caller(token.namespace, token.id) if token else Caller()
        self._remembered[secret] = caller, time.monotonic() + _REMEMBERED_SECONDS
        return caller

    def forget(self, secret: str) -> None:
        """For a secret that the pipeline has refused."""
        self._remembered.pop(secret, None)

    def admit(self, caller: Caller) -> None:
        self._pipeline.rates.check(caller.token_id)
        if self._unsent.get(caller, 0) > self._most_unsent:
            raise overloaded("too many large replies wait for this caller to read them")

    def count_unsent(self, caller: Caller, change: int) -> None:
        with self._lock:
            self._unsent[caller] += change
            if not self._unsent[caller]:
                del self._unsent[caller]
