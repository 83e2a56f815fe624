"""Holds each token to the rate_limit. A second's worth of calls may come at once."""

import threading
import time

from memgrpc.errors import ResourceExhausted


class Rates:
    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._lock = threading.Lock()
        self._busy_until: dict[str, float] = {}  # by token: when its allowance is whole again
        self._next_tidying = 0.0

    def __len__(self) -> int:
        return len(self._busy_until)

    def check(self, token_id: str) -> None:
        """Raises if the token has nothing left to spend."""
        if self._rate:
            owed = self._busy_until.get(token_id, 0) - time.monotonic()
            if owed > 0 and owed + 1 / self._rate > 1:
                problem = f"the token is past its rate_limit of {self._rate:g} calls a second"
                raise ResourceExhausted(problem, reason="RATE_LIMITED")

    def spend(self, token_id: str) -> None:
        if not self._rate:
            return
        with self._lock:
            self.check(token_id)
            now = time.monotonic()
            if now > self._next_tidying:
                self._busy_until = {id: t for id, t in self._busy_until.items() if t > now}
                self._next_tidying = now + 1
            began = max(now, self._busy_until.get(token_id, now))
            self._busy_until[token_id] = began + 1 / self._rate
