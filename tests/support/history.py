"""A record of calls with their times, and a checker of what each of them was allowed to see."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Span(NamedTuple):
    began: float
    ended: float  # when it was answered

    def meets(self, other: "Span") -> bool:
        return self.began < other.ended and other.began < self.ended


class Read(NamedTuple):
    user: str
    span: Span
    seen: list[str]
    only: str | None = None  # a search for this text, or else a list of all


class Refusal(NamedTuple):
    """A call that failed in a way that only an erasure explains."""

    user: str
    span: Span  # from the making of the token or memory that it needed, if it needed one
    why: str
    text: str | None = None  # that it tried to write


_NEVER = Span(math.inf, math.inf)


@dataclass
class History:
    writes: dict[str, dict[str, Span]] = field(default_factory=lambda: defaultdict(dict))
    deletes: dict[str, Span] = field(default_factory=dict)
    reads: list[Read] = field(default_factory=list)
    erasures: dict[str, list[Span]] = field(default_factory=lambda: defaultdict(list))
    tokens: dict[str, Span] = field(default_factory=dict)  # by text: when its token was made
    refusals: list[Refusal] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)  # of tries that were repeated

    def violations(self) -> Iterator[str]:
        gone = self._erased_by()
        for read in self.reads:
            yield from self._wrong_in(read, gone)
        for writes in self.writes.values():
            for text, written in writes.items():
                if gone[text] < written.began:
                    yield f"revoked: {text} was accepted"
        for user, span, why, _ in self.refusals:
            if not self._meets_erasure(user, span):
                yield f"refused with no erasure: {why}"

    def _erased_by(self) -> dict[str, float]:
        """For each text that was sent, the time after which an erasure forbids reading it."""
        gone = {}
        for user, writes in self.writes.items():
            for text, written in writes.items():
                doomed_from = min(written.ended, self.tokens.get(text, _NEVER).ended)
                ends = (e.ended for e in self.erasures.get(user, []) if doomed_from < e.began)
                gone[text] = min(ends, default=math.inf)
        for user, span, _, text in self.refusals:
            if text:  # an earlier try may have stored it, until the erasure that refused this one
                ends = (e.ended for e in self.erasures.get(user, []) if e.meets(span))
                gone[text] = max([span.ended, *ends])
        return gone

    def _wrong_in(self, read: Read, gone: dict[str, float]) -> Iterator[str]:
        user, span, seen, only = read
        counts, writes = Counter(seen), self.writes.get(user, {})
        refused = {refusal.text for refusal in self.refusals if refusal.user == user}
        for text, count in counts.items():
            if count > 1:
                yield f"duplicate {text}"
            if text not in writes and text not in refused:
                yield f"from nowhere {text}"
            elif self.deletes.get(text, _NEVER).ended < span.began:
                yield f"stale: {text} was deleted"
            elif gone[text] < span.began:
                yield f"back: {text} was erased"
        for text in {only} - counts.keys() if only else writes.keys() - counts.keys():
            written = writes[text]
            if (
                written.ended < span.began
                and self.deletes.get(text, _NEVER).began > span.ended
                and not self._meets_erasure(user, Span(written.began, span.ended))
            ):
                yield f"lost or stale: {text} is missing"

    def _meets_erasure(self, user: str, span: Span) -> bool:
        return any(span.meets(erasure) for erasure in self.erasures.get(user, []))

    def figures(self) -> dict[str, Any]:
        ends = sorted(span.ended for writes in self.writes.values() for span in writes.values())
        return {
            "writes": len(ends),
            "deletes": len(self.deletes),
            "reads": len(self.reads),
            "erasures": sum(map(len, self.erasures.values())),
            "refusals": dict(Counter(refusal.why for refusal in self.refusals)),
            "errors": dict(self.errors),
            "longest pause in writes, s": max(b - a for a, b in itertools.pairwise(ends)),
            "violations": list(self.violations())[:10],
        }
