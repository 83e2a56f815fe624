"""Who is asking, and for how long."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from memgrpc.errors import DeadlineExceeded


@dataclass(frozen=True)
class Call:
    deadline: float = math.inf  # on the monotonic clock
    is_wanted: Callable[[], bool] = lambda: True
    actor: str = "local"
    is_owner: bool = False  # it came by the private socket, or from within the process

    def checkpoint(self) -> None:
        """Long work calls this between steps, to stop once nobody waits for it."""
        if time.monotonic() > self.deadline or not self.is_wanted():
            raise DeadlineExceeded("the call ran out of time or was cancelled; nothing was stored")
