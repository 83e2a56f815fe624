"""Who is asking, for how long, and where the time goes."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from memgrpc.errors import Aborted, DeadlineExceeded
from memgrpc.pacing import give_way
from memgrpc.store.contract import Head
from memgrpc.times import Stopwatch
from memgrpc.v1.access_pb2 import Token
from memgrpc.v1.conversation_pb2 import Message

BACKGROUND = "memgrpc"  # the actor of the server's own work


@dataclass(slots=True, eq=False)
class Call:
    deadline: float = math.inf  # on the monotonic clock
    is_wanted: Callable[[], bool] = lambda: True
    actor: str = "local"
    is_owner: bool = False  # it came by the private socket, or from within the process
    secret: str = field(default="", repr=False)  # the bearer value that it sent
    size: int = 0  # of the request, in bytes
    token: Token | None = None  # that it was admitted with
    owner: tuple[str, str] = ("", "")  # the namespace and user whose data it works on
    admitted_at: Head | None = None  # of the system partition
    is_erased: bool = False  # its owner has been, since then
    is_paid: bool = False  # it is part of a request that the rate limit has counted
    at_hand: Sequence[Message] = ()  # of its scope, which a search of its history need not look up
    watch: Stopwatch = field(default_factory=Stopwatch)

    def checkpoint(self) -> None:
        """Long work calls this between steps, to stop once nobody waits for it."""
        if self.is_erased:
            raise user_erased()
        if time.monotonic() > self.deadline or not self.is_wanted():
            raise DeadlineExceeded("the call ran out of time or was cancelled; nothing was stored")
        give_way()


def user_erased() -> Aborted:
    return Aborted(
        "the user was erased while this call ran; nothing was kept", reason="USER_ERASED"
    )
