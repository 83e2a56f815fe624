"""Who is asking, for how long, and where the time goes."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from memgrpc.errors import DeadlineExceeded
from memgrpc.times import Stopwatch
from memgrpc.v1.access_pb2 import Token

BACKGROUND = "memgrpc"  # the actor of the server's own work


@dataclass(slots=True)
class Call:
    deadline: float = math.inf  # on the monotonic clock
    is_wanted: Callable[[], bool] = lambda: True
    actor: str = "local"
    is_owner: bool = False  # it came by the private socket, or from within the process
    secret: str = field(default="", repr=False)  # the bearer value that it sent
    size: int = 0  # of the request, in bytes
    token: Token | None = None  # that it was admitted with
    watch: Stopwatch = field(default_factory=Stopwatch)

    def checkpoint(self) -> None:
        """Long work calls this between steps, to stop once nobody waits for it."""
        if time.monotonic() > self.deadline or not self.is_wanted():
            raise DeadlineExceeded("the call ran out of time or was cancelled; nothing was stored")
