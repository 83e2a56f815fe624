"""Mixed load on several nodes, recorded; and a checker of what each read was allowed to see."""

import itertools
import math
import random
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import memgrpc
from memgrpc.errors import MemgrpcError, NotFound

_SECONDS_PER_USER = 5  # all callers share a user, and move on so that reading it whole stays cheap


class Span(NamedTuple):
    began: float
    ended: float  # when it was acknowledged


class Read(NamedTuple):
    user: str
    span: Span
    seen: list[str]
    only: str | None = None  # a search for this text, or else a list of all


@dataclass
class History:
    writes: dict[str, dict[str, Span]] = field(default_factory=lambda: defaultdict(dict))
    deletes: dict[str, Span] = field(default_factory=dict)
    reads: list[Read] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)

    def violations(self) -> Iterator[str]:
        never = Span(math.inf, math.inf)
        for user, span, seen, only in self.reads:
            counts = Counter(seen)
            yield from (f"duplicate {text}" for text, count in counts.items() if count > 1)
            yield from (f"from nowhere {text}" for text in counts.keys() - self.writes[user].keys())
            for text in [only] if only else self.writes[user]:
                written, deleted = self.writes[user][text], self.deletes.get(text, never)
                if text in counts and deleted.ended < span.began:
                    yield f"stale: {text} was deleted"
                if text not in counts and written.ended < span.began and deleted.began > span.ended:
                    yield f"lost or stale: {text} is missing"

    def figures(self) -> dict[str, Any]:
        ends = sorted(span.ended for writes in self.writes.values() for span in writes.values())
        return {
            "writes": len(ends),
            "deletes": len(self.deletes),
            "reads": len(self.reads),
            "errors": dict(self.errors),
            "longest pause in writes, s": max(b - a for a, b in itertools.pairwise(ends)),
            "violations": list(self.violations())[:10],
        }


@contextmanager
def recorded_load(clients: list[memgrpc.Client], callers: int = 4) -> Iterator[History]:
    """Each try goes to any node. A failed call is sent again, under the same request id."""
    history, stop, numbers, start = (
        History(),
        threading.Event(),
        itertools.count(),
        time.monotonic(),
    )

    def until_done(user: str, call: Callable[[memgrpc.Scope], Any]) -> tuple[Span, Any]:
        began = time.monotonic()
        while True:
            try:
                reply = call(random.choice(clients).scope(user, "m"))
                return Span(began, time.monotonic()), reply
            except MemgrpcError as error:
                history.errors[error.code] += 1
                if isinstance(error, NotFound) or time.monotonic() > began + 120:
                    raise
                time.sleep(0.05)

    def read(user: str, only: str | None = None) -> None:
        span, found = until_done(
            user,
            lambda s: s.search(only, mode="keyword") if only else list(s.memories(page_size=1000)),
        )
        history.reads.append(Read(user, span, [memory.content for memory in found], only))

    def step(rng: random.Random) -> None:
        user = f"user{int((time.monotonic() - start) / _SECONDS_PER_USER)}"
        text, alone = f"n{next(numbers)}", rng.random() < 0.2
        history.writes[user][text], memory = until_done(
            user, lambda s: s.remember(text, request_id=text, skip_duplicate=alone)
        )
        read(user, text)
        if rng.random() < 0.3:
            history.deletes[text], _ = until_done(
                user, lambda s: s.forget(memory.id, request_id=f"forget {text}")
            )
            read(user, text)
        if rng.random() < 0.2:
            until_done(user, lambda s: s.log_tool_call(text, request_id=f"log {text}"))
            read(user)

    def keep_calling(seed: int) -> None:
        rng = random.Random(seed)
        while not stop.is_set():
            step(rng)

    with ThreadPoolExecutor(callers) as pool:
        running = [pool.submit(keep_calling, seed) for seed in range(callers)]
        try:
            yield history
        finally:
            stop.set()
        for caller in running:
            caller.result()
    for user in list(history.writes):
        read(user)
